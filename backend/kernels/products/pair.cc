// Two products of one matrix with vectors, as in `(a @ x) @ a`. Each is bound by memory, so both take a few
// rows at a time, and the second finds those in the cache.
#include <algorithm>
#include <bit>
#include <functional>
#include <optional>

#include "backend/kernels/kernels.h"
#include "backend/kernels/products/epilogue.h"
#include "backend/kernels/products/gemm.h"
#include "backend/kernels/tasks.h"

namespace sorus {
namespace {

/// A product of a vector with a matrix whose rows are contiguous.
template <typename T>
struct VectorProduct {
  /// Nothing unless these operands of a matmul are that.
  static std::optional<VectorProduct> Match(const SorusTensor* tensors) {
    bool is_column = tensors[0].shape[1] == 1;
    const SorusTensor &matrix = tensors[is_column ? 1 : 2], &vector = tensors[is_column ? 2 : 1];
    int along = matrix.strides[1] == 1 ? 1 : 0, summed = is_column ? 1 : 0;
    if (matrix.strides[along] != 1 || (!is_column && tensors[0].shape[0] != 1)) return std::nullopt;
    int64_t step = vector.strides[1 - summed];
    return VectorProduct{static_cast<T*>(tensors[0].data),
                         {static_cast<const T*>(matrix.data), matrix.strides[1 - along], 1},
                         {static_cast<const T*>(vector.data), step, step},
                         matrix.shape[1 - along],
                         matrix.shape[along],
                         along == summed};
  }

  /// The part that some rows have. Unless this `takes_dots`, that is added to `sums`.
  MatrixProduct<T> Part(int64_t row, int64_t count, T* sums) const {
    if (takes_dots)
      return {.c = {result + row, 1, 1},
              .a = matrix.From(row, 0),
              .b = vector,
              .rows = count,
              .depth = columns,
              .columns = 1,
              .method = Method::kDots};
    return {.c = {sums, columns, 1},
            .a = vector.From(0, row),
            .b = matrix.From(row, 0),
            .rows = 1,
            .depth = count,
            .columns = columns,
            .update = Update::kAdd,
            .method = Method::kRows};
  }

  T* result;
  Matrix<const T> matrix, vector;
  int64_t rows, columns;
  bool takes_dots;  ///< The result has an element for each row, and otherwise one for each column.
};

/// The rows are cut into slices, each with sums of its own. That changes the rounding, so only sizes decide.
template <typename T>
int32_t MultiplyTogether(Call& call, const std::array<VectorProduct<T>, 2>& products,
                         const Epilogue* epilogue) {
  constexpr int64_t kPartBytes = 128 << 10, kSliceBytes = 1 << 20, kMostSlices = 32, kRowsTogether = 8;
  int64_t rows = products[0].rows, columns = products[0].columns, row_bytes = columns * sizeof(T);
  int64_t part = RoundUp(CeilDivide(kPartBytes, 2 * row_bytes), kRowsTogether);
  int64_t slices = std::bit_floor<uint64_t>(std::clamp(
      std::min(rows * row_bytes / kSliceBytes, rows / (8 * kRowsTogether)), int64_t{2}, kMostSlices));
  int64_t slice = RoundUp(CeilDivide(rows, slices), kRowsTogether),
          stride = RoundUp(columns, 128 / sizeof(T));
  Buffer* buffer = call.heap.Allocate(2 * slices * stride * sizeof(T));
  if (!buffer) return 1;
  auto sums = [&](int64_t which, int64_t index) {
    return static_cast<T*>(buffer->data) + (((which * slices) + index) * stride);
  };
  int64_t scratch_bytes = std::max(Gemm<T>::ScratchBytes(products[0].Part(0, part, nullptr)),
                                   Gemm<T>::ScratchBytes(products[1].Part(0, part, nullptr)));
  int32_t status = ForEachTask(&call, slices, scratch_bytes, [&](int64_t index, void* scratch) {
    Gemm<T> gemm{call, scratch};
    for (int which : {0, 1})
      if (!products[which].takes_dots) std::fill_n(sums(which, index), columns, T());
    for (int64_t row = index * slice, end = std::min(rows, row + slice); row < end && !call.is_stopped();
         row += part) {
      int64_t count = std::min(part, end - row);
      gemm.Multiply(products[0].Part(row, count, sums(0, index)));
      if (epilogue) epilogue->Run(row, count);
      gemm.Multiply(products[1].Part(row, count, sums(1, index)));
    }
  });
  for (int which : {0, 1}) {
    if (products[which].takes_dots) continue;
    T* result = products[which].result;
    std::copy_n(sums(which, 0), columns, result);
    for (int64_t index = 1; index < slices; ++index)
      std::transform(result, result + columns, sums(which, index), result, std::plus());
  }
  call.heap.Release(buffer);
  return status;
}

template <typename T>
int32_t MultiplyPair(SorusCall* call, const SorusTensor* tensors, const Epilogue* epilogue) {
  constexpr int64_t kLeastRows = 32, kLeastColumns = 16;
  auto first = VectorProduct<T>::Match(tensors), second = VectorProduct<T>::Match(tensors + 3);
  if (first && second && first->matrix.data == second->matrix.data &&
      first->matrix.row_stride == second->matrix.row_stride && first->rows == second->rows &&
      first->columns == second->columns && first->rows >= kLeastRows && first->columns >= kLeastColumns &&
      first->rows * first->columns * int64_t{sizeof(T)} >= kLeastBytesOfPair) {
    bool depends = epilogue || second->vector.data == first->result;
    if (!depends || (first->takes_dots && !second->takes_dots))
      return MultiplyTogether<T>(*static_cast<Call*>(call), {*first, *second}, epilogue);
  }
  int32_t status = sorus_matmul(call, tensors, 3);
  if (status == 0 && epilogue) status = epilogue->RunAll(call, tensors[0].shape[0] * tensors[0].shape[1], 0);
  return status == 0 ? sorus_matmul(call, tensors + 3, 3) : status;
}

}  // namespace

int32_t sorus_matmul_pair(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  const Epilogue* epilogue = count == 7 ? Epilogue::Of(tensors[6]) : nullptr;
  switch (DTypeOf(tensors[0])) {
    case DType::kF32: return MultiplyPair<float>(call, tensors, epilogue);
    case DType::kF64: return MultiplyPair<double>(call, tensors, epilogue);
    case DType::kC64: return MultiplyPair<std::complex<float>>(call, tensors, epilogue);
    default: return MultiplyPair<std::complex<double>>(call, tensors, epilogue);
  }
}

}  // namespace sorus
