// One program on its way through the pipeline: load, analyse, optimise, compile. This is the only place that
// puts the stages together.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "abstract/engine/engine.h"
#include "api/library.h"
#include "backend/executable.h"
#include "backend/native/native.h"
#include "frontend/model/model.h"
#include "optimizer/passes.h"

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
};

class Compilation {
 public:
  Compilation();

  /// Reads a model (api/models.h), IR text if the name ends in ".sir", and otherwise Python.
  Status LoadFile(StringRef path, const LoadOptions& options = {});
  Status LoadText(StringRef name, StringRef text, const LoadOptions& options = {});

  /// Types the program. A parameter that `types` leaves out takes its annotation or its default.
  Status Analyse(ArrayRef<NamedType> types);
  /// Types the program for these arguments. It serves any that have the same shapes, unless a number or a
  /// small array among them turns out to decide its structure. An error on a path that the data may avoid is
  /// left to the run.
  Status AnalyseFor(ArrayRef<NamedValue> arguments);
  /// After loading or analysis has failed: that error, and any others that do not depend on it.
  std::vector<Diagnostic> AllErrors(const Error& first);
  Status Optimize(const OptimizeOptions& options = {});
  Status Compile(Backend backend, const NativeOptions& options = {});
  /// Takes arguments like those that the program was analysed for.
  Result<Outcome> Run(ArrayRef<NamedValue> arguments, const RunOptions& options = {}) const;
  /// The values in the order of the typed entry's parameters, whose types they must have.
  Result<std::vector<Datum>> Arrange(ArrayRef<NamedValue> arguments) const;

  /// The typed module once there is one, and until then the source graphs.
  const Module& module() const { return typed_ ? *typed_ : source_; }
  Module& module() { return typed_ ? *typed_ : source_; }
  bool is_typed() const { return typed_; }
  const Analysis& analysis() const { return analysis_; }
  /// Null unless the program is one.
  const model::Model* model() const { return model_ ? &*model_ : nullptr; }
  const Sources& sources() const { return context_.sources; }
  const SourceFile& file() const { return *file_; }
  StandardLibrary& library() { return library_; }

 private:
  Status LoadGraphs(StringRef entry);
  Status LoadPython(const LoadOptions& options);
  Status LoadModel(StringRef path, std::optional<StringRef> bytes, const LoadOptions& options);
  /// The arguments as the program takes them.
  Result<std::vector<NamedValue>> Fit(ArrayRef<NamedValue> arguments) const;
  Status AnalyseModelFor(std::vector<EntryArgument> arguments, ArrayRef<NamedValue> values);
  Result<Type> ParseType(Span text);
  Status Analyse(ArrayRef<EntryArgument> arguments, bool defer_errors);

  mutable Context context_;  // Describing an argument interns its type.
  Module source_{context_};
  StandardLibrary library_{source_};
  const SourceFile* file_ = nullptr;
  FuncGraph* entry_ = nullptr;
  std::optional<model::Model> model_;
  bool is_survey_ = false;
  std::vector<Span> annotations_;
  std::vector<EntryArgument> arguments_;
  std::unique_ptr<Module> specialised_;
  Module* typed_ = nullptr;  // That one, or the source if it came typed.
  Analysis analysis_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace sorus
