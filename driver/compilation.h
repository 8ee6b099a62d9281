// One program on its way through the pipeline: load, analyse, optimise, compile. This is the only place that
// puts the stages together.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "abstract/engine/engine.h"
#include "backend/executable.h"
#include "backend/native/native.h"
#include "driver/library.h"
#include "frontend/model/model.h"
#include "frontend/python/live.h"
#include "optimizer/pipeline.h"

namespace sorus {

enum class Backend : uint8_t { kNative, kInterpreter };

/// An argument's name is empty if it is passed by position.
using NamedValue = std::pair<std::string, Datum>;
/// A parameter's name, and its type as text.
using NamedType = std::pair<std::string, std::string>;

struct Outcome {
  Datum result;
  std::vector<NamedValue> written;  ///< The last value of each argument that the program writes to.
};

struct LoadOptions {
  /// A function, or a model's signature. By default `main`, the only one, or the model's default.
  std::string entry;
  /// The values of a model to return in place of its outputs.
  std::vector<std::string> results;
  /// The program is only to be described, so the analysis keeps a fact for each named value. A model then
  /// need not be one that Sorus can run.
  bool for_report = false;
  /// Loads that share a snapshot get the same program. Without one, the files are mapped.
  std::shared_ptr<FileSnapshot> files;
};

/// What becomes of a result that is an int in some runs and a float in others.
enum class Results : uint8_t {
  kExact,
  kPromoted,  ///< It has one dtype, as a signature needs. A value that the dtype cannot hold is an error.
};

/// Which other arguments a compiled program must also accept.
struct Generality {
  /// The symbol that stands for an axis of an argument, or nothing to keep its size, as by default. The axes
  /// of a form are the sizes that SplitSizes gives.
  function_ref<std::string(size_t argument, size_t axis)> symbol_of;
  /// Whether a number is compiled as a constant. Otherwise it becomes one only if the analysis needs that.
  function_ref<bool(size_t argument)> is_constant;
  /// A list, whose items must then be alike, may have any length, and arrays in it any sizes.
  bool any_length = false;
  /// If set, the program writes in place. The arguments are a Loan's values, ending in this many bases.
  std::optional<size_t> bases;
};

class Compilation {
 public:
  /// Starts with the plugins that the process has loaded.
  Compilation();
  /// Comes before loading.
  Status Extend(const Plugin& plugin);

  /// Reads a model (driver/models.h), IR text if the name ends in ".sir", and otherwise Python.
  Status LoadFile(StringRef path, const LoadOptions& options = {});
  Status LoadText(StringRef name, StringRef text, const LoadOptions& options = {});
  /// Makes the program a call of the functions of a running process.
  Status LoadLive(const python::LiveProgram& program, bool for_report = false);
  /// Makes the program the graph that a meta-graph generates for arguments of these types.
  Status LoadMetaGraph(StringRef name, ArrayRef<std::string> types);

  /// Makes the program the graph that `build` gives.
  Status LoadBuilt(function_ref<Result<FuncGraph*>(Module&)> build);
  /// Changes the graphs that were loaded. What the analysis found is gone.
  Status Edit(function_ref<Status(Module&, FuncGraph& entry)> edit);
  /// Gives the entry one parameter for each number and array in arguments of these types, and makes it export
  /// its result (driver/in_place/exports.h).
  void Spread(ArrayRef<EntryArgument> arguments);
  /// Narrows a symbol of the arguments, for each later analysis. A run then refuses other sizes.
  void Assume(StringRef symbol, Interval range);

  /// Types the program. A parameter that `types` leaves out takes its annotation or its default.
  Status Analyse(ArrayRef<NamedType> types, Results results = Results::kExact);
  /// Types the program for these arguments. It serves any that have the same shapes, unless a number or a
  /// small array among them turns out to decide its structure. An error on a path that the data may avoid is
  /// left to the run.
  Status AnalyseFor(ArrayRef<NamedValue> arguments, const Generality& generality = {});
  /// After loading or analysis has failed: that error, and any others that do not depend on it.
  std::vector<Diagnostic> AllErrors(const Error& first);
  Status Optimize(const OptimizeOptions& options = {});
  Status Compile(Backend backend, const NativeOptions& options = {});
  /// Takes arguments like those that the program was analysed for.
  Result<Outcome> Run(ArrayRef<NamedValue> arguments, const RunOptions& options = {}) const;
  /// The values in the order of the typed entry's parameters, whose types they must have.
  Result<std::vector<Datum>> Arrange(ArrayRef<NamedValue> arguments) const;
  /// Whether the values, in the order that Arrange gives, have the types of the parameters.
  bool Accepts(ArrayRef<Datum> values) const { return FindMisfit(values) == values.size(); }
  /// The values must pass Accepts. Once compiled, a program may run on many threads at once.
  Result<Outcome> RunArranged(ArrayRef<Datum> values, const RunOptions& options = {}) const;

  /// The typed module once there is one, and until then the source graphs.
  const Module& module() const { return typed_ ? *typed_ : source_; }
  Module& module() { return typed_ ? *typed_ : source_; }
  bool is_typed() const { return typed_; }
  /// The entry as it was loaded.
  const FuncGraph* entry() const { return entry_; }
  /// What the last analysis was given.
  ArrayRef<EntryArgument> arguments() const { return arguments_; }
  /// Whether it was loaded with all its types, and so is never analysed.
  bool came_typed() const { return typed_ == &source_; }
  const Analysis& analysis() const { return analysis_; }
  /// Null unless the program is a model.
  const model::Model* model() const { return model_ ? &*model_ : nullptr; }
  const Sources& sources() const { return context_.sources; }
  const SourceFile& file() const { return *file_; }
  StandardLibrary& library() { return library_; }

 private:
  Status LoadGraphs(StringRef entry);
  Status LoadPython(const LoadOptions& options, FileSnapshot& files);
  Status LoadModel(StringRef path, std::optional<StringRef> bytes, const LoadOptions& options);
  /// The arguments as the program takes them.
  Result<std::vector<NamedValue>> Fit(ArrayRef<NamedValue> arguments) const;
  /// The first argument that does not fit the typed entry, or their count.
  size_t FindMisfit(ArrayRef<Datum> values) const;
  enum class Numbers : uint8_t { kVary, kIntsFixed, kFixed };
  std::vector<EntryArgument> Describe(ArrayRef<NamedValue> values, const Generality& generality,
                                      Numbers numbers);
  Status AnalyseModelFor(std::vector<EntryArgument> arguments, ArrayRef<NamedValue> values);
  Status AdoptGraphs();
  Result<Type> ParseType(Span text);
  AnalysisRequest Request(bool defer_errors);
  Status Analyse(ArrayRef<EntryArgument> arguments, bool defer_errors);

  Context context_;
  Module source_{context_};
  StandardLibrary library_{source_};
  std::vector<const Plugin*> plugins_;
  std::vector<Assumption> assumptions_;
  const SourceFile* file_ = nullptr;
  FuncGraph* entry_ = nullptr;
  std::optional<model::Model> model_;
  bool is_shape_only_ = false;
  bool strict_fp_ = false;  // The back end follows what Optimize was told.
  bool promote_result_ = false;
  bool in_place_ = false;
  std::vector<Span> annotations_;
  std::vector<EntryArgument> arguments_;
  std::unique_ptr<Module> specialised_;
  Module* typed_ = nullptr;  // `specialised_`, or the source if it came typed.
  Analysis analysis_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace sorus
