// Compiling and running without the GIL, and turning errors into exceptions.
#pragma once

#include <atomic>

#include "driver/adaptive.h"
#include "python/bindings/values.h"

namespace sorus::bindings {

/// Where a program comes from: a file, the bytes or text of one, or the functions of this process.
struct Origin {
  Status Load(Compilation& compilation) const;

  std::string name;
  std::optional<std::string> text;
  LoadOptions options;
  std::optional<python::LiveProgram> live;
};

/// Reads a Description of python/sorus/_description.py.
Origin OriginOf(nb::handle description);

/// Raises sorus.CompileError.
[[noreturn]] void RaiseCompileError(const Compilation& compilation, ArrayRef<Diagnostic> errors);
/// Is thrown when the analysis reaches an object that its snapshot left out.
struct Uncaptured {
  int64_t handle;
};
/// Runs stages of compiling, and raises their error, or what a signal's handler raises meanwhile.
void Attempt(const Compilation& compilation, function_ref<Status()> stage);

/// Compiles a variant for these arguments, and adds it.
void Adapt(Adaptive& program, const Origin& origin, const Adaptive::Example& example,
           std::shared_ptr<Adaptive::Variant> loaded = nullptr);

/// The most threads that a run may use, or 0 for all cores.
inline constinit std::atomic<int> wanted_threads = 0;

/// What a run leaves, however it ends.
struct Ending {
  Effects effects;
  std::optional<nb::python_error> interruption;  ///< What a signal's handler or sys.stdout raised.
  bool has_forked = false;  ///< This is the child of a fork that a signal's handler made.
};
Result<Outcome> Run(const Adaptive::Variant& variant, ArrayRef<Datum> values, Ending& ending);
/// Raises what Python would. `exceptions` gives the user's classes by their keys, and `thrown` is the
/// exception that the program published, or None.
[[noreturn]] void RaiseRunError(const Adaptive::Variant& variant, const Diagnostic& error, Ending& ending,
                                nb::handle exceptions, nb::handle thrown = nb::none());

}  // namespace sorus::bindings
