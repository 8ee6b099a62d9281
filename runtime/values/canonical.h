// Copies of arrays, also of those whose bytes come from a file.
#pragma once

#include "runtime/values/array.h"

namespace sorus {

/// The same elements in new memory. Throws std::bad_alloc.
Array CopyOf(const Array& array);

/// The array, or a copy of it, in the form that all code assumes: its elements are aligned, and a bool is 0
/// or 1. Throws std::bad_alloc.
Array Canonical(const Array& array);

}  // namespace sorus
