// NumPy's file format for one array.
#pragma once

#include <span>
#include <string>

#include "ir/diagnostic.h"
#include "runtime/values/array.h"

namespace sorus {

inline constexpr Diag<StringRef, std::string> kBadArrayFile{"bad-input", "cannot read {0}: {1}"};

/// Takes format versions 1 to 3, in either byte order and either memory order. Errors do not name the file.
Result<Array> DecodeNpy(StringRef file);
Result<Array> ReadNpy(StringRef path);

/// What comes before the elements in a file, when they lie as in an Array.
std::string NpyHeader(DType dtype, std::span<const int64_t> shape);

}  // namespace sorus
