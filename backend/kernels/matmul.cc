// Cuts a stack of matrix products into blocks for the threads.
#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/kernels/gemm.h"
#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/call.h"

namespace sorus {
namespace {

/// The multiplications that are worth handing to another thread.
constexpr int64_t kProductsPerThread = 1 << 18;
/// A block with more multiplications than this polls for interrupts.
constexpr double kProductsBetweenPolls = 1 << 30;

template <typename T>
Matrix<T> LastAxes(const SorusTensor& x) {
  // The stride of an axis of size 1 is free, and 1 suits every fast path.
  auto stride = [&](int axis) { return x.shape[axis] == 1 ? 1 : x.strides[axis]; };
  return {static_cast<T*>(x.data), stride(x.rank - 2), stride(x.rank - 1)};
}

/// The product for a block of the result, clipped to the result's edges.
template <typename T>
MatrixProduct<T> BlockOf(const MatrixProduct<T>& whole, int64_t row, int64_t column, int64_t rows,
                         int64_t columns) {
  return {whole.c.From(row, column),
          whole.a.From(row, 0),
          whole.b.From(0, whole.panel_stride ? column * whole.depth : column),
          std::min(rows, whole.rows - row),
          whole.depth,
          std::min(columns, whole.columns - column),
          whole.panel_stride,
          whole.polled};
}

template <typename T>
class Job {
 public:
  Job(const SorusTensor* tensors, bool has_panels) : c_(tensors[0]), a_(tensors[1]), b_(tensors[2]) {
    whole_ = {LastAxes<T>(c_),       LastAxes<const T>(a_), LastAxes<const T>(b_),
              c_.shape[c_.rank - 2], a_.shape[a_.rank - 1], c_.shape[c_.rank - 1]};
    if (has_panels) whole_.panel_stride = b_.strides[0], b_.rank = 2;
    batches_ = Stack(c_, c_.rank - 2).size();
    // A stack whose matrices follow each other is one tall matrix.
    bool is_tall = b_.rank == 2 && a_.strides[a_.rank - 2] == whole_.a.row_stride;
    for (int axis = 0; axis < a_.rank - 2; ++axis)
      is_tall &= a_.strides[axis] == a_.strides[axis + 1] * a_.shape[axis + 1];
    if (is_tall) whole_.rows *= std::exchange(batches_, 1);
  }

  int32_t Run(SorusCall* call) {
    call_ = static_cast<Call*>(call);
    int64_t elements = batches_ * whole_.rows * whole_.columns;
    if (elements == 0 || whole_.depth == 0) {
      std::fill_n(whole_.c.data, elements, 0);
      return 0;
    }
    // A vector result is the same in memory when transposed, so take the form that reads the matrix in order.
    if (!whole_.panel_stride && (whole_.rows == 1 ? whole_.b.column_stride != 1
                                                  : whole_.columns == 1 && whole_.a.column_stride != 1)) {
      std::swap(a_, b_);
      whole_ = {whole_.c.Transposed(), whole_.b.Transposed(), whole_.a.Transposed(),
                whole_.columns,        whole_.depth,          whole_.rows};
    }
    bool thin = !whole_.panel_stride && whole_.columns <= 2 && whole_.a.column_stride == 1 &&
                whole_.depth >= Gemm<T>::kLeastLength;
    bool flat = !whole_.panel_stride && whole_.rows == 1 && whole_.b.column_stride == 1;
    multiply_ = thin ? gemm_.dots : flat ? gemm_.rows : gemm_.tiles;

    // A product with a vector is bound by memory, so each of its multiplications counts for more.
    double work = double(elements) * whole_.depth * (std::min(whole_.rows, whole_.columns) <= 2 ? 8 : 1);
    if (work > kProductsBetweenPolls) whole_.polled = call_;
    int64_t threads = work < 2 * kProductsPerThread ? 1 : sorus_thread_count(call);
    int64_t wanted = threads == 1 || flat
                         ? threads
                         : threads * static_cast<int64_t>(std::clamp(
                                         work / ((whole_.panel_stride ? 16 : 64) * kProductsPerThread), 1.,
                                         whole_.panel_stride ? 8. : 4.));
    // Columns are cut first, since each block of rows packs its own copy of `b`. Panels need no packing, and
    // then each thread had better read only a part of the larger operand.
    int64_t unit = whole_.panel_stride ? kPanelBytes / sizeof(T) : gemm_.tile_columns;
    int64_t each = CeilDivide(wanted, batches_), panels = CeilDivide(whole_.columns, unit);
    int64_t column_cuts = whole_.panel_stride && whole_.rows > whole_.columns ? 1
                          : panels >= 4 * each || panels % each == 0 || whole_.rows == 1
                              ? each
                              : std::gcd(panels, each);
    block_columns_ = CeilDivide(panels, column_cuts) * unit;
    block_rows_ = CeilDivide(whole_.rows, CeilDivide(each, column_cuts));
    column_blocks_ = CeilDivide(whole_.columns, block_columns_);
    row_blocks_ = CeilDivide(whole_.rows, block_rows_);
    blocks_ = batches_ * column_blocks_ * row_blocks_;
    blocks_per_task_ = CeilDivide(blocks_, wanted);
    auto task = [](void* job, int64_t index, void* scratch) {
      static_cast<Job*>(job)->RunTask(index, static_cast<T*>(scratch));
    };
    return sorus_parallel_for(call, CeilDivide(blocks_, blocks_per_task_), Gemm<T>::kScratchBytes, task,
                              this);
  }

 private:
  void RunTask(int64_t task, T* scratch) const {
    for (int64_t i = task * blocks_per_task_; i < std::min(blocks_, (task + 1) * blocks_per_task_); ++i) {
      if (call_->ShouldStop()) return;
      int64_t batch = i / row_blocks_ / column_blocks_, row = i % row_blocks_ * block_rows_,
              column = i / row_blocks_ % column_blocks_ * block_columns_;
      MatrixProduct<T> part = BlockOf(whole_, row, column, block_rows_, block_columns_);
      part.c.data += batch * whole_.rows * whole_.columns;
      part.a.data += Stack(a_, a_.rank - 2).Offset({c_, c_.rank - 2}, batch);
      part.b.data += Stack(b_, b_.rank - 2).Offset({c_, c_.rank - 2}, batch);
      if (multiply_ == gemm_.tiles && double(part.rows) * part.depth * part.columns > kProductsBetweenPolls) {
        MultiplyInPieces(part, scratch);
        continue;
      }
      // A block too narrow for `rows` falls back on `tiles`, which adds in the same order.
      (multiply_ == gemm_.rows && part.columns < Gemm<T>::kLeastLength ? gemm_.tiles : multiply_)(part,
                                                                                                  scratch);
    }
  }

  /// `tiles` polls only between blocks of columns and of depth. This also cuts the rows, into blocks so tall
  /// that packing `b` again for each costs next to nothing.
  void MultiplyInPieces(const MatrixProduct<T>& whole, T* scratch) const {
    constexpr int64_t kRows = 3072, kColumns = Gemm<T>::kColumnBlock;
    for (int64_t column = 0; column < whole.columns; column += kColumns)
      for (int64_t row = 0; row < whole.rows && !call_->ShouldStop(); row += kRows)
        gemm_.tiles(BlockOf(whole, row, column, kRows, kColumns), scratch);
  }

  Call* call_ = nullptr;
  const Gemm<T>& gemm_ = Gemm<T>::Available().front();
  SorusTensor c_, a_, b_;
  MatrixProduct<T> whole_{};
  void (*multiply_)(const MatrixProduct<T>&, T*) = nullptr;
  int64_t batches_ = 1, block_rows_ = 0, block_columns_ = 0, row_blocks_ = 0, column_blocks_ = 0;
  int64_t blocks_ = 0, blocks_per_task_ = 0;
};

}  // namespace

int32_t sorus_matmul(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  if (count == 4) return MatmulStrong(call, tensors);
  switch (DTypeOf(tensors[0])) {
    case DType::kF32: return Job<float>(tensors, false).Run(call);
    case DType::kF64: return Job<double>(tensors, false).Run(call);
    default: return MatmulConverted(call, tensors);
  }
}

int32_t sorus_matmul_panels(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return DTypeOf(tensors[0]) == DType::kF32 ? Job<float>(tensors, true).Run(call)
                                            : Job<double>(tensors, true).Run(call);
}

}  // namespace sorus
