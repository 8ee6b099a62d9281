#include "backend/kernels/kernels.h"

#include "backend/builtin_kernels.h"

namespace sorus {

SorusKernel FindBuiltinKernel(std::string_view name, DType result) {
  const PrecompiledKernel* kernel = FindKernel(name, result);
  return kernel ? kernel->function : nullptr;
}

}  // namespace sorus
