// The interface of precompiled kernels, ours and those of plugins. This header is also valid C.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Element (i, j, ...) lies i * strides[0] + j * strides[1] + ... elements from `data`.
struct SorusTensor {
  void* data;
  const int64_t* shape;
  const int64_t* strides;  ///< Of an operand, may be 0 or negative. The result is dense, in row-major order.
  int32_t rank;
  int32_t dtype;  ///< The place in sorus::DType.
};

/// One run of a compiled program.
struct SorusCall;

// NOLINTBEGIN(modernize-use-using)
/// `tensors` holds the result, then the numeric operands. Returns 0, or 1 if there was not enough memory.
typedef int32_t (*SorusKernel)(struct SorusCall* call, const struct SorusTensor* tensors, int64_t count);
typedef void (*SorusTask)(void* closure, int64_t index, void* scratch);
// NOLINTEND(modernize-use-using)

/// How many tasks may run at once. A kernel's result must not depend on it.
int32_t sorus_thread_count(const struct SorusCall* call);

/// Runs `task` for each index below `count`, on the program's threads. Each gets `scratch_bytes` of its own,
/// aligned to 64. Returns 0, or 1 if there was not enough memory or the run has been interrupted. Some tasks
/// have then not run, and the kernel should return 1. A task must not call this.
int32_t sorus_parallel_for(struct SorusCall* call, int64_t count, int64_t scratch_bytes, SorusTask task,
                           void* closure);

#ifdef __cplusplus
}
#endif
