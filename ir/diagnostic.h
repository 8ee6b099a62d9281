// Errors as values: typed message templates, the diagnostics made from them, and results that may fail.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/source.h"
#include "ir/support.h"

namespace sorus {

struct Note {
  std::string message;
  Span span;
};

/// What an error says of its program. Code that handles errors tests this, and never a message.
enum class ErrorKind : uint8_t {
  kInvalid,       ///< The program or its input is wrong.
  kUnsupported,   ///< It is valid, but beyond Sorus. The message starts with "unsupported".
  kConsequence,   ///< It follows from an error that has been reported.
  kNeedsCapture,  ///< The analysis has reached a value that the host of a live program left out.
  kInternal,      ///< An invariant of Sorus's own is broken.
};

/// The class of exception for a run that meets what is beyond Sorus. It is no ValueError or the like, so that
/// a caller's `except` does not take it for the program's own.
inline constexpr const char* kRefusal = "CompileError";

struct Diagnostic {
  std::string name;  ///< "concat-mismatch", or at run time the same as `exception`.
  std::string message;
  Span span;  ///< Has null data until a caller that knows the place fills it in.
  std::vector<Note> notes;
  bool is_warning = false;
  ErrorKind kind = ErrorKind::kInvalid;
  std::string exception = "TypeError";  ///< What a run raises if it gets to the error.
  int64_t uncaptured = 0;               ///< For kNeedsCapture, the host's number for the value.

  StringRef severity() const { return is_warning ? "warning" : "error"; }
};

/// A failure on its way to a caller. It converts to any Result.
class [[nodiscard]] Error {
 public:
  explicit Error(Diagnostic diagnostic) : diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

  /// Places the error, unless it has a place.
  Error At(Span span) const;
  /// Like At(Span), with a note for each call that the place was inlined through.
  Error At(const Location* location) const;
  /// Notes a call that led to the error, and those that it was inlined through.
  Error CalledFrom(const Location* call) const;
  Error WithNote(std::string message, Span span) const;

  const Diagnostic& operator*() const { return *diagnostic_; }
  const Diagnostic* operator->() const { return diagnostic_.get(); }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;
};

/// An error from the form that it has in a graph: a name, a class of exception and a message.
Error ErrorOf(StringRef name, StringRef exception, std::string message);
/// The error of a run that raises an exception.
inline Error Raised(StringRef exception, std::string message) {
  return ErrorOf(exception, exception, std::move(message));
}

/// Thrown where no Result can be given: at a limit, or a broken invariant. Unlike an Error it is never
/// deferred or retried, and ends the whole step (driver/guard.h).
struct FatalError : std::exception {
  explicit FatalError(Error cause) : error(std::move(cause)) {}
  const char* what() const noexcept override { return error->message.c_str(); }

  Error error;
};

[[noreturn]] void FailInternally(const char* invariant, const char* file, int line);
[[noreturn]] void FailInternally(const Error& unhandled);

/// States an invariant. Every build checks it, and a broken one ends the step with an internal error.
#define SORUS_ASSERT(holds, invariant) \
  ((holds) ? void() : ::sorus::FailInternally(invariant, __FILE_NAME__, __LINE__))

/// Replaces {0}, {1}, ... in `pattern`. Other braces stay as they are.
std::string Substitute(StringRef pattern, ArrayRef<std::string> arguments);

/// "; did you mean 'NEAREST'?", or nothing if `name` is no likely slip for any that is known.
std::string Suggestion(StringRef name, ArrayRef<StringRef> known);

/// Makes the errors of one name. Python would raise `exception` for an invalid program.
template <typename... Arguments>
struct Diag {
  constexpr Diag(const char* name, const char* pattern, const char* exception = "TypeError")
      : name(name), pattern(pattern), exception(exception) {}
  constexpr Diag(const char* name, const char* pattern, ErrorKind kind)
      : name(name), pattern(pattern), exception(kRefusal), kind(kind) {}

  Error operator()(const Arguments&... arguments) const {
    std::string message = Substitute(pattern, std::vector<std::string>{Str(arguments)...});
    return Error({.name = name, .message = std::move(message), .kind = kind, .exception = exception});
  }

  const char* name;
  const char* pattern;
  const char* exception;
  ErrorKind kind = ErrorKind::kInvalid;
};

/// A Diag for the errors of a run, which are named for their exceptions.
template <typename... Arguments>
struct RunTimeDiag : Diag<Arguments...> {
  constexpr RunTimeDiag(const char* exception, const char* pattern)
      : Diag<Arguments...>(exception, pattern, exception) {}
};

inline constexpr Diag<std::string> kUnsupported{"unsupported", "unsupported: {0}", ErrorKind::kUnsupported};

template <typename T>
class [[nodiscard]] Result {
 public:
  template <typename U = T>
    requires std::is_convertible_v<U, T>
  Result(U value) : value_(std::in_place, std::move(value)) {}
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return !error_; }
  bool fails_as(ErrorKind kind) const { return error_ && (*error_)->kind == kind; }
  const Error& error() const {
    if (!error_) FailInternally("only a failure has an error", __FILE_NAME__, __LINE__);
    return *error_;
  }
  // NOLINTBEGIN(bugprone-unchecked-optional-access): there is a value just when there is no error.
  T& operator*() {
    if (error_) FailInternally(*error_);
    return *value_;
  }
  const T& operator*() const {
    if (error_) FailInternally(*error_);
    return *value_;
  }
  // NOLINTEND(bugprone-unchecked-optional-access)
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }

 private:
  std::optional<T> value_;
  std::optional<Error> error_;
};

struct Ok {};
using Status = Result<Ok>;

#define SORUS_JOIN_NAMES(a, b) a##b
#define SORUS_NAME(a, b) SORUS_JOIN_NAMES(a, b)

/// Returns the error of a failed Result.
#define SORUS_CHECK(...) \
  if (auto sorus_status = (__VA_ARGS__); !sorus_status.ok()) return sorus_status.error()

/// Like SORUS_CHECK, but on success assigns the value: SORUS_TRY(int axis, CheckAxis(...)).
#define SORUS_TRY(target, ...)                                                               \
  auto SORUS_NAME(sorus_try, __LINE__) = (__VA_ARGS__);                                      \
  if (!SORUS_NAME(sorus_try, __LINE__).ok()) return SORUS_NAME(sorus_try, __LINE__).error(); \
  target = std::move(*SORUS_NAME(sorus_try, __LINE__)) /* NOLINT(bugprone-macro-parentheses) */

/// "FILE:LINE:COLUMN: error: MESSAGE [NAME]", the source line, a caret, and the notes. For a model,
/// "FILE: error: node 'NAME' (OPERATOR): MESSAGE [NAME]".
std::string Render(const Diagnostic& diagnostic, const Sources& sources, bool in_colour = false);

}  // namespace sorus
