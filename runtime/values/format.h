// Prints values as Python does, with NumPy 2 and its default print options.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "runtime/values/datum.h"

namespace sorus {

/// The text of `repr`: "np.float32(1.5)", "array([1, 2], dtype=int8)", "('a', None)".
std::string Repr(const Datum& value);

/// The text of `print`: "1.5", "[1 2]", "a".
std::string Display(const Datum& value);

/// While this lives, `show` may override this thread's text of arrays, to follow the host's print options.
class HostArrayFormat {
 public:
  using Show = absl::FunctionRef<std::optional<std::string>(const Array& array, bool is_repr)>;

  explicit HostArrayFormat(Show show);
  HostArrayFormat(const HostArrayFormat&) = delete;
  ~HostArrayFormat();

  /// Nothing if the default is wanted.
  static std::optional<std::string> Ask(const Array& array, bool is_repr);

 private:
  Show show_;
  const HostArrayFormat* outer_;
};

/// A shape as a tuple: "(2, 3)", "(2,)", "()".
std::string ShapeRepr(std::span<const int64_t> shape);

}  // namespace sorus
