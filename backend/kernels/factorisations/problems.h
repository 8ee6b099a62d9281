// The stack of problems that a kernel of ops/linalg.cc is given.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "backend/kernels/matrix.h"
#include "backend/kernels/tasks.h"

namespace sorus {

/// One matrix of each operand's stack, and the place for its result.
template <typename T, typename Result = T>
struct Problem {
  /// A NaN that no arithmetic makes. The prelude's numpy.linalg looks for it.
  static constexpr uint64_t kFailedBits = 0x7FF8'0000'000F'A11D;

  /// The first problem. Each one's result takes the last `item_rank` axes.
  Problem(const SorusTensor* tensors, int item_rank)
      : tensors(tensors), stack(tensors[0], tensors[0].rank - item_rank) {
    for (int axis = stack.rank; axis < tensors[0].rank; ++axis) result_size *= tensors[0].shape[axis];
    if (item_rank > 0) width = tensors[0].shape[tensors[0].rank - 1];
  }

  int64_t count() const { return result_size ? stack.size() : 0; }
  int64_t rows() const { return tensors[1].shape[tensors[1].rank - 2]; }
  int64_t columns() const { return tensors[1].shape[tensors[1].rank - 1]; }
  /// A rough estimate for the slowest kind of problem.
  double nanoseconds() const {
    return 100. + ((result_size + (double(rows()) * columns())) * std::min(rows(), columns()) / 2) +
           result_size;
  }

  Matrix<const T> Operand(int which) const {
    const SorusTensor& x = tensors[1 + which];
    int last = x.rank - 1;
    return {static_cast<T*>(x.data) + Stack(x, last - 1).Offset(stack, index), x.strides[last - 1],
            x.strides[last]};
  }
  int64_t Option(int which) const { return IntOf(tensors[2 + which]); }
  Matrix<Result> result() const {
    return {static_cast<Result*>(tensors[0].data) + (index * result_size), width, 1};
  }
  void Fail() const { std::fill_n(result().data, result_size, std::bit_cast<double>(kFailedBits)); }

  const SorusTensor* tensors;
  Stack stack;
  int64_t result_size = 1, width = 1, index = 0;
};

}  // namespace sorus
