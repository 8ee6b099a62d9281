// Sorus for C++ hosts. docs/embedding.md is the manual.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abstract/types/abstract.h"
#include "backend/executable.h"
#include "driver/in_place/host_array.h"
#include "ir/module.h"

namespace sorus {

struct Plugin;

inline namespace v1 {

/// An input, a variable, a model's tensor or an output. It lasts until the program is next loaded, edited or
/// inferred.
struct Value {
  std::string name;
  Type type;
  std::optional<Datum> constant;
  /// The elements of a small tensor of integers, such as a shape, if all are known.
  std::optional<Shape> elements;
};

struct CompileOptions {
  bool interpret = false;  ///< Makes no native code. Sorus::analysis can do nothing else.
  bool strict_fp = false;  ///< Keeps the order of each sum of floats that is written as a loop.
};

/// One Python function, model or graph. Programs share nothing, so each may have its own thread.
class Program {
 public:
  Program();
  Program(Program&&) noexcept;
  Program& operator=(Program&&) noexcept;
  ~Program();

  /// Holds for what is loaded from now on.
  void Extend(const Plugin& plugin);

  /// Reads any file that the command does. `entry` names a function or a signature.
  Status Load(StringRef path, StringRef entry = "");
  /// The same from memory. The ending of the name tells the format.
  Status LoadText(StringRef name, StringRef text, StringRef entry = "");
  /// Takes the graph that a function makes. Compile calls it again, as it does each edit.
  Status Build(std::function<Result<FuncGraph*>(Module&)> build);
  /// The graph as it was loaded, whose nodes have their original names. Null if there is none.
  const FuncGraph* graph() const;
  /// Changes that graph. After a failure, the program must be loaded again.
  Status Edit(std::function<Status(Module&, FuncGraph& entry)> edit);

  /// Narrows a symbol of the inputs, as in Assume("B", {.low = 1}). A run refuses other sizes.
  Status Assume(StringRef symbol, Interval range);
  /// Finds every type. `types` gives those of inputs by name, as in {{"x", "f32[B,3]"}}.
  Status Infer(const std::map<std::string, std::string>& types = {});

  // What Infer found. ProvablyEqual compares two dims.
  ArrayRef<Value> inputs() const;
  ArrayRef<Value> outputs() const;
  ArrayRef<Value> values() const;
  /// A variable that is assigned more than once gives its last value. Null if there is none.
  const Value* Find(StringRef name) const;
  /// The errors and warnings, and all the rest as `sorus infer --format json` gives it.
  ArrayRef<Diagnostic> diagnostics() const;
  std::string Json() const;
  /// The typed graphs, or null.
  const Module* typed() const;

  /// Compiles for the types of the last Infer.
  Status Compile(const CompileOptions& options = {});
  /// Many threads may run one program at once. Arguments are never changed: a program that writes to some
  /// gives a tuple of its result and their last values.
  Result<Datum> Run(ArrayRef<Datum> arguments, const RunOptions& options = {}) const;

  /// Runs on the host's own arrays, which may have any strides and may overlap. Writes reach them as the
  /// program makes them, and a result that is a view of one lies in its memory. Tuples, lists and dicts are
  /// given and returned as their numbers and arrays, depth first. The first call with a new layout compiles
  /// for it. Many threads may call at once.
  Result<std::vector<HostValue>> Call(ArrayRef<HostValue> arguments, const RunOptions& options = {}) const;

  /// With its file, line and source text.
  std::string Explain(const Diagnostic& diagnostic) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A dim at given sizes. Nothing if it depends on another symbol, or overflows.
std::optional<int64_t> SizeAt(Dim dim, const std::map<std::string, int64_t>& sizes);

}  // namespace v1
}  // namespace sorus
