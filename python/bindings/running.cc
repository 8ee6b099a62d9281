#include "python/bindings/running.h"

#include <unistd.h>

#include <chrono>

#include "driver/guard.h"
#include "driver/report.h"
#include "ir/checkpoint.h"
#include "python/bindings/signals.h"
#include "runtime/fork.h"
#include "runtime/stack.h"
#include "runtime/values/format.h"

namespace sorus::bindings {
namespace {

nb::object Errors() { return nb::module_::import_("sorus._errors"); }
nb::str Text(StringRef text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

[[noreturn]] void Raise(nb::handle exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

/// Ends a run or a compilation from within a callback. The Python exception waits in the ReleasedGil.
struct PythonRaised {};

/// Lets work that does not hold the GIL call back into Python.
class ReleasedGil {
 public:
  /// Releases the GIL for as long as it lives, if `unlocks` is set.
  ReleasedGil(bool unlocks, std::optional<nb::python_error>& raised)
      : raised_(raised), watches_signals_(unlocks && IsMainThread()) {
    if (watches_signals_) RestartSignalClock();
    if (unlocks) thread_ = PyEval_SaveThread();
  }
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    if (thread_) PyEval_RestoreThread(thread_);
  }

  bool watches_signals() const { return watches_signals_; }

  /// Runs the handlers of pending signals. Gives whether the work is to go on, which it is unless one raises.
  bool HandleSignals() {
    // While other threads are busy the GIL takes milliseconds to get. So the next check is put off by a
    // multiple of this one's wait.
    constexpr int kPatience = 50;
    constexpr Clock::duration kLongestPause = std::chrono::milliseconds(500);
    if (Clock::time_point asked = Clock::now(); asked >= next_check_) {
      bool goes_on = WithLock([&] {
        Clock::time_point now = Clock::now();
        next_check_ = now + std::min(kPatience * (now - asked), kLongestPause);
        return PyErr_CheckSignals();
      });
      if (!goes_on) return false;
    }
    RestartSignalClock();
    return true;
  }

  void Print(std::string_view text) {
    if (!WithLock([&] { return WriteToStdout(text); })) throw PythonRaised();
  }

  std::optional<std::string> Show(const Array& array, bool is_repr) {
    std::optional<std::string> text;
    auto ask = [&] {
      try {
        text = ShowWithPrintOptions(array, is_repr);
      } catch (nb::python_error& error) {
        error.restore();
        return -1;
      }
      return 0;
    };
    bool succeeds = false;
    LargeStack::Leave([&] { succeeds = WithLock(ask); });
    if (!succeeds) throw PythonRaised();
    return text;
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// As the builtin `print` does it. Gives -1 for an exception.
  static int WriteToStdout(std::string_view text) {
    nb::object file = nb::borrow(PySys_GetObject("stdout"));
    if (!file) {
      PyErr_SetString(PyExc_RuntimeError, "lost sys.stdout");
      return -1;
    }
    if (file.is_none()) return 0;
    if (text.empty()) return nb::steal(PyObject_CallMethod(file.ptr(), "flush", nullptr)) ? 0 : -1;
    nb::str line = Text(text);
    return line ? PyFile_WriteObject(line.ptr(), file.ptr(), Py_PRINT_RAW) : -1;
  }

  /// `work` fails as Python's C functions do. Gives whether it succeeded, and otherwise keeps the exception.
  bool WithLock(function_ref<int()> work) {
    // Unlike PyGILState_Ensure, this is safe on a daemon thread after Python has ended.
    if (thread_) PyEval_RestoreThread(thread_);
    if (work() < 0) raised_.emplace();
    if (thread_) thread_ = PyEval_SaveThread();
    return !raised_;
  }

  std::optional<nb::python_error>& raised_;
  bool watches_signals_;
  PyThreadState* thread_ = nullptr;  // Null while the lock is kept.
  Clock::time_point next_check_;
};

Status CompileUnlocked(function_ref<Status()> stages) {
  std::optional<nb::python_error> raised;
  try {
    ReleasedGil python(/*unlocks=*/true, raised);
    auto listen = [&] {
      bool is_due = python.watches_signals() && SignalsAreDue();
      if (!is_due && !ForkGuard::IsAwaited()) return;
      ForkWindow window;
      if (is_due) LargeStack::Leave([&] { python.HandleSignals(); });
      if (raised) throw PythonRaised();
    };
    CheckpointListener listener(listen);
    return GuardOnLargeStack(stages);
  } catch (const PythonRaised&) {
    throw nb::python_error(
        std::move(*raised));  // NOLINT(bugprone-unchecked-optional-access): as PythonRaised says.
  }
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
  Status status = CompileUnlocked(stage);
  if (status.fails_as(ErrorKind::kNeedsCapture)) throw Uncaptured{status.error()->uncaptured};
  if (!status.ok() && status.error()->exception == "MemoryError") throw std::bad_alloc();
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
  // Releasing the GIL would take longer than a brief run does.
  ReleasedGil python(/*unlocks=*/!variant.is_brief, ending.interruption);
  RunOptions options{.threads = wanted_threads.load(std::memory_order_relaxed),
                     .print = [&](std::string_view text) { python.Print(text); },
                     .effects = &ending.effects};
  if (python.watches_signals()) {
    options.interrupt = &SignalsAreDue();
    options.resume = [&] {
      pid_t process = getpid();
      bool goes_on = python.HandleSignals();
      ending.has_forked |= getpid() != process;
      return goes_on;
    };
  }
  auto show = [&](const Array& array, bool is_repr) { return python.Show(array, is_repr); };
  HostArrayFormat format(show);
  try {
    return variant.compilation.RunArranged(values, options);
  } catch (const PythonRaised&) {
    // The effects so far must still reach the caller. RaiseRunError then finds the exception itself.
    return Raised("OSError", "printing failed");
  }
}

void RaiseRunError(const Adaptive::Variant& variant, const Diagnostic& error, Ending& ending,
                   nb::handle exceptions, nb::handle thrown) {
  if (ending.interruption) throw nb::python_error(std::move(*ending.interruption));
  // No handler has raised, so only a fork can have stopped the run.
  if (error.exception == "KeyboardInterrupt" && ending.has_forked)
    RefuseAtCaller(
        "going on with a call in the child of a fork, which lacks the threads that had part of its work");
  Raise(Errors().attr("run_error")(Text(error.exception), Text(error.message),
                                   Text(Render(error, variant.compilation.sources())), exceptions, thrown));
}

}  // namespace sorus::bindings
