// The precompiled kernels, which operators name in OpDef::kernel.
#pragma once

#include <string_view>
#include <type_traits>

#include "runtime/kernel_abi.h"
#include "runtime/values/dtype.h"

namespace sorus {

/// Each does what the operator of its name does.
using Kernel = std::remove_pointer_t<SorusKernel>;
extern "C" {
Kernel sorus_matmul, sorus_fft, sorus_sort, sorus_argsort, sorus_searchsorted, sorus_nonzero;
Kernel sorus_solve, sorus_det, sorus_adjugate, sorus_slogdet, sorus_cholesky, sorus_qr, sorus_eigh, sorus_eig,
    sorus_svd;
/// A matmul whose second operand is one matrix, cut into panels: [panels, depth, kPanelBytes of columns]. The
/// last is padded with zeros. An Epilogue (products/epilogue.h) may follow the operands.
Kernel sorus_matmul_panels;
/// A matmul whose operands an Epilogue follows.
Kernel sorus_matmul_epilogue;
/// The result and the operands of one product with a vector, those of another, and perhaps the first's
/// Epilogue.
Kernel sorus_matmul_pair;
}
/// A smaller matrix stays in the cache from one product to the next.
inline constexpr int64_t kLeastBytesOfPair = 1 << 20;
inline constexpr int64_t kPanelBytes = 256;

/// What sorus_matmul does with 16-bit elements.
int32_t MatmulConverted(SorusCall* call, const SorusTensor* tensors);
/// What sorus_matmul does given a third operand, which says whose zeros win over an infinity or a NaN.
int32_t MatmulStrong(SorusCall* call, const SorusTensor* tensors);

struct PrecompiledKernel {
  const char* name;
  const char* symbol;
  SorusKernel function;
  bool (*serves)(DType result) = [](DType) { return true; };
};

inline constexpr PrecompiledKernel kPrecompiledKernels[] = {
    {"matmul", "sorus_matmul", sorus_matmul, IsInexact},
    {"matmul.panels", "sorus_matmul_panels", sorus_matmul_panels},
    {"matmul.epilogue", "sorus_matmul_epilogue", sorus_matmul_epilogue},
    {"matmul.pair", "sorus_matmul_pair", sorus_matmul_pair},
    {"fft", "sorus_fft", sorus_fft},
    {"sort", "sorus_sort", sorus_sort},
    {"argsort", "sorus_argsort", sorus_argsort},
    {"searchsorted", "sorus_searchsorted", sorus_searchsorted},
    {"solve", "sorus_solve", sorus_solve},
    {"det", "sorus_det", sorus_det},
    {"adjugate", "sorus_adjugate", sorus_adjugate},
    {"slogdet", "sorus_slogdet", sorus_slogdet},
    {"cholesky", "sorus_cholesky", sorus_cholesky},
    {"qr", "sorus_qr", sorus_qr},
    {"eigh", "sorus_eigh", sorus_eigh},
    {"eig", "sorus_eig", sorus_eig},
    {"svd", "sorus_svd", sorus_svd},
    {"nonzero", "sorus_nonzero", sorus_nonzero, IsInteger},
};

/// Null if there is none for results of this dtype.
inline const PrecompiledKernel* FindKernel(std::string_view name, DType result) {
  for (const PrecompiledKernel& kernel : kPrecompiledKernels)
    if (kernel.name == name && kernel.serves(result)) return &kernel;
  return nullptr;
}

}  // namespace sorus
