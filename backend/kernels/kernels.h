// The precompiled kernels, which operators name in OpDef::kernel.
#pragma once

#include <string_view>

#include "runtime/dtype.h"
#include "runtime/kernel_abi.h"

namespace sorus {

/// The product of two stacks of f32 or f64 matrices, whose other axes are broadcast.
extern "C" int32_t sorus_matmul(SorusCall* call, const SorusTensor* tensors, int64_t count);
/// The positions of a mask's true elements.
extern "C" int32_t sorus_nonzero(SorusCall* call, const SorusTensor* tensors, int64_t count);

struct PrecompiledKernel {
  const char* name;
  const char* symbol;
  SorusKernel function;
  bool (*serves)(DType result);
};

inline constexpr PrecompiledKernel kPrecompiledKernels[] = {
    {"matmul", "sorus_matmul", sorus_matmul, [](DType t) { return IsFloat(t) && !IsHalf(t); }},
    {"nonzero", "sorus_nonzero", sorus_nonzero, IsInteger},
};

/// Null if there is none for results of this dtype.
inline const PrecompiledKernel* FindKernel(std::string_view name, DType result) {
  for (const PrecompiledKernel& kernel : kPrecompiledKernels)
    if (kernel.name == name && kernel.serves(result)) return &kernel;
  return nullptr;
}

}  // namespace sorus
