// How the interpreter reaches backend/kernels/, which a library may leave out.
#pragma once

#include <string_view>

#include "runtime/kernel_abi.h"
#include "runtime/values/dtype.h"

namespace sorus {

/// Null if there is none for results of this dtype.
SorusKernel FindBuiltinKernel(std::string_view name, DType result);

}  // namespace sorus
