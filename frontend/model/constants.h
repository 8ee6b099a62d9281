// Memory for a model's constants.
#pragma once

#include "ir/diagnostic.h"
#include "runtime/values/array.h"

namespace sorus::model {

inline constexpr Diag<std::string> kBadTensor{"bad-tensor", "the tensor {0}"};

/// In bytes. This and the next throw for a shape that no tensor can have.
int64_t SizeOfConstant(DType dtype, ArrayRef<int64_t> shape, const Location* where);
/// Zeros, which take no memory until they are written to.
Array NewConstant(DType dtype, ArrayRef<int64_t> shape, const Location* where);

}  // namespace sorus::model
