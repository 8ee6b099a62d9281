// NumPy's file format for one array.
#pragma once

#include <span>
#include <string>

#include "ir/diagnostic.h"
#include "runtime/array.h"

namespace sorus {

/// Takes format versions 1 to 3, in either byte order and either memory order.
Result<Array> ReadNpy(StringRef path);

/// What comes before the elements in a file, when they lie as in an Array.
std::string NpyHeader(DType dtype, std::span<const int64_t> shape);

}  // namespace sorus
