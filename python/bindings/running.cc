#include "python/bindings/running.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>

#include "api/report.h"

namespace sorus::bindings {
namespace {

/// Lets Ctrl-C stop a run of the main thread's. Python's own handler still sees the signal.
class InterruptWatch {
 public:
  InterruptWatch() {
    // A signal's handler may itself call compiled code.
    if (depth++ > 0) return;
    sigaction(SIGINT, nullptr, &previous);
    if (previous.sa_handler == SIG_IGN || previous.sa_handler == SIG_DFL || previous.sa_flags & SA_SIGINFO)
      return;
    struct sigaction own = previous;
    own.sa_handler = Notice;
    flag = false;
    is_set_ = sigaction(SIGINT, &own, nullptr) == 0;
  }
  InterruptWatch(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    --depth;
    if (is_set_) sigaction(SIGINT, &previous, nullptr);
  }

  static inline std::atomic<bool> flag = false;

 private:
  static void Notice(int signal) {
    flag = true;
    previous.sa_handler(signal);
  }

  static inline struct sigaction previous = {};
  static inline int depth = 0;
  bool is_set_ = false;
};

/// Asking the system would cost as much as a small call does. After a fork, the only thread is the main one.
bool IsMainThread() {
  thread_local bool is_main = gettid() == getpid();
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] { is_main = true; });
  return is_main;
}

nb::object Errors() { return nb::module_::import_("sorus._errors"); }
nb::str Text(StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

[[noreturn]] void Raise(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

void Print(std::string_view text) {
  nb::gil_scoped_acquire lock;
  if (PyFile_WriteObject(Text(text).ptr(), PySys_GetObject("stdout"), Py_PRINT_RAW) < 0)
    PyErr_WriteUnraisable(nullptr);
}

}  // namespace

Status Origin::Load(Compilation& compilation) const {
  if (live) return compilation.LoadLive(*live, options.for_report);
  return text ? compilation.LoadText(name, *text, options) : compilation.LoadFile(name, options);
}

void RaiseCompileError(const Compilation& compilation, ArrayRef<Diagnostic> errors) {
  std::string text;
  for (const Diagnostic& error : errors) text += Render(error, compilation.sources());
  Raise(Errors().attr("compile_error")(Text(text),
                                       Text(ToJson(Report{.diagnostics = errors}, compilation.sources()))));
}

void Attempt(const Compilation& compilation, function_ref<Status()> stage) {
  Status status = [&] {
    nb::gil_scoped_release unlocked;
    return stage();
  }();
  if (NeedsCapture(status)) throw Uncaptured{std::stoll(status.error()->message)};
  if (!status.ok()) RaiseCompileError(compilation, *status.error());
}

void Adapt(Adaptive& program, const Origin& origin, const Adaptive::Example& example,
           std::shared_ptr<Adaptive::Variant> loaded) {
  auto variant = loaded ? loaded : std::make_shared<Adaptive::Variant>();
  auto likely = std::make_shared<Adaptive::Variant>();
  Attempt(variant->compilation, [&]() -> Status {
    if (!loaded) SORUS_CHECK(origin.Load(variant->compilation));
    SORUS_CHECK(program.Compile(*variant, example));
    // A model's own symbols already say which of its sizes go together.
    if (!variant->is_general || variant->compilation.model() || !origin.Load(likely->compilation).ok() ||
        !program.CompileForLikelySizes(*likely, example).ok())
      likely = nullptr;
    return Ok();
  });
  if (likely) program.Add(std::move(likely));
  program.Add(std::move(variant));
}

Result<Outcome> Run(const Adaptive::Variant& variant, ArrayRef<Datum> values, Ending& ending) {
  std::optional<InterruptWatch> watch;
  RunOptions options{.print = Print, .effects = &ending.effects};
  if (variant.may_loop && IsMainThread()) {
    watch.emplace();
    options.interrupt = &InterruptWatch::flag;
    // A handler that does not raise wants the call to go on.
    options.resume = [&] {
      nb::gil_scoped_acquire lock;
      InterruptWatch::flag = false;
      if (PyErr_CheckSignals() < 0) ending.interruption.emplace();
      return !ending.interruption;
    };
  }
  // Giving the lock up would take longer than a brief run does.
  std::optional<nb::gil_scoped_release> unlocked;
  if (!variant.is_brief) unlocked.emplace();
  return variant.compilation.RunArranged(values, options);
}

void RaiseRunError(const Adaptive::Variant& variant, const Diagnostic& error, Ending& ending,
                   nb::handle exceptions, nb::handle thrown) {
  if (ending.interruption) throw nb::python_error(std::move(*ending.interruption));
  Raise(Errors().attr("run_error")(Text(error.name), Text(error.message),
                                   Text(Render(error, variant.compilation.sources())), exceptions, thrown));
}

}  // namespace sorus::bindings
