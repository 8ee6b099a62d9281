// Prints values as Python does, with NumPy 2 and its default print options.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "runtime/datum.h"

namespace sorus {

/// The text of `repr`: "np.float32(1.5)", "array([1, 2], dtype=int8)", "('a', None)".
std::string Repr(const Datum& value);

/// The text of `print`: "1.5", "[1 2]", "a".
std::string Display(const Datum& value);

/// A shape as a tuple: "(2, 3)", "(2,)", "()".
std::string ShapeRepr(std::span<const int64_t> shape);

}  // namespace sorus
