// What the kernels share: indexing a stack of rows or matrices, and spreading it over the threads.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "runtime/kernel_abi.h"
#include "runtime/values/dtype.h"

namespace sorus {

inline int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }
inline int64_t RoundUp(int64_t a, int64_t unit) { return CeilDivide(a, unit) * unit; }

inline DType DTypeOf(const SorusTensor& x) { return static_cast<DType>(x.dtype); }
/// The value of an operand that is an int.
inline int64_t IntOf(const SorusTensor& x) { return *static_cast<const int64_t*>(x.data); }

/// The first axes of a tensor, which number its rows or its matrices.
struct Stack {
  Stack(const SorusTensor& x, int rank) : shape(x.shape), strides(x.strides), rank(rank) {}

  int64_t size() const { return std::accumulate(shape, shape + rank, int64_t{1}, std::multiplies()); }
  /// The offset of row or matrix number `index` of `whole`, a stack that this one is broadcast to.
  int64_t Offset(const Stack& whole, int64_t index) const {
    int64_t offset = 0;
    for (int axis = rank - 1, full = whole.rank - 1; axis >= 0; index /= whole.shape[full--], --axis)
      if (shape[axis] != 1) offset += index % whole.shape[full] * strides[axis];
    return offset;
  }
  int64_t Offset(int64_t index) const { return Offset(*this, index); }

  const int64_t *shape, *strides;
  int rank;
};

/// The elements along the last axis of a tensor, at one position in the others.
template <typename T>
struct Row {
  Row(const SorusTensor& x, int64_t index)
      : data(static_cast<T*>(x.data) + Stack(x, x.rank - 1).Offset(index)),
        size(x.shape[x.rank - 1]),
        stride(x.strides[x.rank - 1]) {}

  T& operator[](int64_t i) const { return data[i * stride]; }

  T* data;
  int64_t size, stride;
};

/// Runs `body(index, scratch)` as a task for each index below `count`, and returns as a kernel does.
template <typename Body>
int32_t ForEachTask(SorusCall* call, int64_t count, int64_t scratch_bytes, Body body) {
  auto task = [](void* closure, int64_t index, void* scratch) {
    (*static_cast<Body*>(closure))(index, scratch);
  };
  return count ? sorus_parallel_for(call, count, scratch_bytes, task, &body) : 0;
}

/// The same for `body(begin, end, scratch)`, and ranges that make up [0, count). An
/// index takes about `nanoseconds`, which decides how many make a range.
template <typename Body>
int32_t ForEachRange(SorusCall* call, int64_t count, double nanoseconds, int64_t scratch_bytes, Body body) {
  constexpr double kTaskNanoseconds = 20'000;
  auto each = static_cast<int64_t>(1 + (kTaskNanoseconds / (nanoseconds + 1)));
  return ForEachTask(call, CeilDivide(count, each), scratch_bytes, [&](int64_t task, void* scratch) {
    body(task * each, std::min(count, (task + 1) * each), scratch);
  });
}

/// The same for `body(index, scratch)`.
template <typename Body>
int32_t ForEachPart(SorusCall* call, int64_t count, double nanoseconds, int64_t scratch_bytes, Body body) {
  return ForEachRange(call, count, nanoseconds, scratch_bytes,
                      [&](int64_t begin, int64_t end, void* scratch) {
                        for (int64_t i = begin; i < end; ++i) body(i, scratch);
                      });
}

}  // namespace sorus
