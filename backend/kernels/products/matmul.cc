// Chooses how to compute a stack of matrix products, from the sizes and the strides of the operands.
#include <algorithm>
#include <bit>
#include <functional>
#include <optional>
#include <utility>

#include "backend/kernels/kernels.h"
#include "backend/kernels/products/blocks.h"
#include "backend/kernels/products/epilogue.h"
#include "backend/kernels/tasks.h"

namespace sorus {
namespace {

template <typename T>
Matrix<T> LastAxes(const SorusTensor& x) {
  // The stride of an axis of size 1 is free, and 1 suits every fast path.
  auto stride = [&](int axis) { return x.shape[axis] == 1 ? 1 : x.strides[axis]; };
  return {static_cast<T*>(x.data), stride(x.rank - 2), stride(x.rank - 1)};
}

Stack MatricesOf(const SorusTensor& x) { return {x, x.rank - 2}; }

/// The distance between the rows of a whole stack, if it is the same everywhere.
std::optional<int64_t> StrideOfAllRows(const Stack& stack, int64_t rows, int64_t stride) {
  for (int axis = stack.rank - 1; axis >= 0; rows *= stack.shape[axis--]) {
    if (stack.shape[axis] == 1) continue;
    if (rows == 1) stride = stack.strides[axis];
    if (stack.strides[axis] != rows * stride) return std::nullopt;
  }
  return stride;
}

/// Copies a block of whole columns of the upper triangle to the rows that mirror it.
template <typename T>
void Mirror(const Tiles<T>& tiles, const MatrixProduct<T>& block) {
  constexpr int64_t kBand = 32;
  int64_t first = block.subdiagonals, end = first + block.columns;
  Matrix<T> c = block.c.From(0, -first);
  for (int64_t band = first; band < end; band += kBand) {
    int64_t last = std::min(band + kBand, end);
    tiles.copy(c.From(band, 0), c.From(0, band).Transposed(), last - band, band);
    for (int64_t i = band; i < last; ++i)
      for (int64_t j = band; j < i; ++j) c(i, j) = c(j, i);
  }
}

template <typename T>
class Job {
 public:
  Job(const SorusTensor* tensors, bool has_panels)
      : c_(MatricesOf(tensors[0])),
        a_(MatricesOf(tensors[1])),
        b_(MatricesOf(tensors[2])),
        count_(c_.size()) {
    const SorusTensor &c = tensors[0], &a = tensors[1], &b = tensors[2];
    whole_ = {LastAxes<T>(c),      LastAxes<const T>(a), LastAxes<const T>(b),
              c.shape[c.rank - 2], a.shape[a.rank - 1],  c.shape[c.rank - 1]};
    if (has_panels) whole_.panel_stride = b.strides[0], b_.rank = 0;
  }

  int32_t Run(SorusCall* call, const Epilogue* epilogue) {
    int64_t rows = count_ * whole_.rows, columns = whole_.columns;
    int32_t status = Multiply(call, epilogue);
    return status == 0 && epilogue && !whole_.epilogue ? epilogue->RunAll(call, rows, columns) : status;
  }

 private:
  /// Gives the product the epilogue if it finishes whole blocks of the result.
  int32_t Multiply(SorusCall* call, const Epilogue* epilogue) {
    bool is_matrix = whole_.rows > 1 && whole_.columns > 1;
    int64_t size = whole_.rows * whole_.columns;
    if (count_ * size == 0 || whole_.depth == 0) {
      std::fill_n(whole_.c.data, count_ * size, 0);
      return 0;
    }
    if (count_ > 1) FoldStack();
    if (!whole_.panel_stride) ChooseMethod();
    if (int64_t slices = CountSlices(); slices > 1) return RunInSlices(*static_cast<Call*>(call), slices);
    if (is_matrix && whole_.method == Method::kTiles && whole_.subdiagonals != 0) {
      whole_.epilogue = epilogue;
      whole_.origin = whole_.c.data;
    }
    return RunEach(call, whole_, count_, [&](MatrixProduct<T>& block, int64_t index) {
      block.c.data += index * size;
      block.a.data += a_.Offset(c_, index);
      block.b.data += b_.Offset(c_, index);
    });
  }

  /// `move(block, index)` turns a block of the first product into one of a later product.
  static int32_t RunEach(SorusCall* call, const MatrixProduct<T>& first, int64_t count, auto move) {
    return Blocks<T>(call, first, count)
        .ForEach([&](const Gemm<T>& gemm, MatrixProduct<T> block, int64_t index) {
          if (index > 0) move(block, index);
          gemm.Multiply(block);
          if (first.subdiagonals == 0) Mirror(gemm.tiles, block);
        });
  }

  /// A small result of long sums is cut along its depth, so that each thread reads a part of memory that is
  /// its own. That changes the rounding, so only the sizes decide.
  int64_t CountSlices() const {
    constexpr int64_t kMost = 16, kSmallBytes = 32 << 10;
    const MatrixProduct<T>& p = whole_;
    if (count_ > 1 || p.panel_stride || Work(p) < 2 * kMultiplicationsPerThread) return 1;
    if (p.rows * p.columns * int64_t{sizeof(T)} > kSmallBytes) return 1;
    // Adding up the slices is serial, so they are few. Two still beat two blocks of columns for a vector.
    int64_t slices =
        p.depth / std::max<int64_t>(512, p.method == Method::kRows ? 0 : 16 * std::max(p.rows, p.columns));
    int64_t fewest = p.method == Method::kRows && p.depth >= 128 ? 2 : 1;
    return std::bit_floor<uint64_t>(std::clamp(slices, fewest, kMost));
  }

  int32_t RunInSlices(Call& call, int64_t slices) const {
    int64_t size = whole_.rows * whole_.columns, stride = RoundUp(size, 128 / sizeof(T));
    Buffer* buffer = call.heap.Allocate(slices * stride * sizeof(T));
    if (!buffer) return 1;
    T* sums = static_cast<T*>(buffer->data);
    MatrixProduct<T> first = whole_;
    first.c.data = sums;
    first.depth = CeilDivide(whole_.depth, slices);
    int32_t status = RunEach(&call, first, slices, [&](MatrixProduct<T>& block, int64_t index) {
      block.c.data += index * stride;
      block.a = block.a.From(0, index * first.depth);
      block.b = block.b.From(index * first.depth, 0);
      block.depth = std::min(first.depth, whole_.depth - (index * first.depth));
    });
    std::copy_n(sums, size, whole_.c.data);
    for (int64_t slice = 1; slice < slices; ++slice)
      std::transform(whole_.c.data, whole_.c.data + size, sums + (slice * stride), whole_.c.data,
                     std::plus());
    call.heap.Release(buffer);
    return status;
  }

  /// For a vector result, which is the same in memory when transposed.
  void Transpose() {
    std::swap(a_, b_);
    whole_ = {{whole_.c.data, whole_.rows, 1},
              whole_.b.Transposed(),
              whole_.a.Transposed(),
              whole_.columns,
              whole_.depth,
              whole_.rows};
  }

  /// A stack times one matrix is one tall product, and so is one matrix times a stack of columns.
  void FoldStack() {
    if (whole_.columns == 1 && a_.size() == 1 && !whole_.panel_stride) Transpose();
    std::optional<int64_t> stride = StrideOfAllRows(a_, whole_.rows, whole_.a.row_stride);
    if (!stride || b_.size() != 1) return;
    whole_.a.row_stride = *stride;
    whole_.c.row_stride = whole_.columns;
    whole_.rows *= std::exchange(count_, 1);
  }

  void ChooseMethod() {
    constexpr int64_t kLeastLength = 64 / sizeof(T);
    // Take the form that reads the matrix in order.
    if (whole_.rows == 1 ? whole_.b.column_stride != 1 : whole_.columns == 1 && whole_.a.column_stride != 1)
      Transpose();
    if (whole_.columns <= (whole_.depth < kLeastLength ? 1 : 2) && whole_.a.column_stride == 1)
      whole_.method = Method::kDots;
    else if (whole_.rows == 1 && whole_.b.column_stride == 1 && whole_.columns >= kLeastLength)
      whole_.method = Method::kRows;
    else if (IsWorthMirroring())
      whole_.subdiagonals = 0;
  }

  /// Whether this is x @ x.T, and large. A small one comes out exactly symmetric too, since the elements
  /// (i, j) and (j, i) add up the same terms in the same order.
  bool IsWorthMirroring() const {
    constexpr int64_t kLeast = 32;
    const MatrixProduct<T>& p = whole_;
    auto same = [&](const int64_t* x, const int64_t* y) {
      return std::equal(x, x + a_.rank, y, y + b_.rank);
    };
    return p.a.data == p.b.data && p.rows == p.columns && p.a.row_stride == p.b.column_stride &&
           p.a.column_stride == p.b.row_stride && same(a_.shape, b_.shape) && same(a_.strides, b_.strides) &&
           std::min(p.rows, p.depth) >= kLeast;
  }

  Stack c_, a_, b_;
  int64_t count_;
  MatrixProduct<T> whole_{};
};

int32_t Multiply(SorusCall* call, const SorusTensor* tensors, bool has_panels, const Epilogue* epilogue) {
  switch (DTypeOf(tensors[0])) {
    case DType::kF32: return Job<float>(tensors, has_panels).Run(call, epilogue);
    case DType::kF64: return Job<double>(tensors, has_panels).Run(call, epilogue);
    case DType::kC64: return Job<std::complex<float>>(tensors, has_panels).Run(call, epilogue);
    case DType::kC128: return Job<std::complex<double>>(tensors, has_panels).Run(call, epilogue);
    default: return MatmulConverted(call, tensors);
  }
}

}  // namespace

int32_t sorus_matmul(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  return count == 4 ? MatmulStrong(call, tensors) : Multiply(call, tensors, /*has_panels=*/false, nullptr);
}

int32_t sorus_matmul_epilogue(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Multiply(call, tensors, /*has_panels=*/false, Epilogue::Of(tensors[3]));
}

int32_t sorus_matmul_panels(SorusCall* call, const SorusTensor* tensors, int64_t count) {
  return Multiply(call, tensors, /*has_panels=*/true, count == 4 ? Epilogue::Of(tensors[3]) : nullptr);
}

}  // namespace sorus
