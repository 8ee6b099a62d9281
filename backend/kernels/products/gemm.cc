// A block of `b` is packed to stay in the L2 cache, and each strip of `a` passes over it from L1, while the
// next strip is prefetched. So `a` is copied only if its strides do not suit the cache.
#include "backend/kernels/products/gemm.h"

#include <algorithm>
#include <cstdlib>

#include "backend/kernels/kernels.h"
#include "backend/kernels/products/epilogue.h"
#include "backend/kernels/tasks.h"

namespace sorus {
namespace {

constexpr int64_t kL1Bytes = 32 << 10, kDepthBlock = 256;
/// So tall that packing `b` again for each block costs next to nothing. A copy of `a` has to stay in L3.
constexpr int64_t kRowBlock = 3072, kCopiedRowBlock = 768;

template <typename T>
constexpr int64_t kLine = 64 / sizeof(T);
template <typename T>
constexpr int64_t kPanel = kPanelBytes / sizeof(T);
template <typename T>
constexpr int64_t kColumnBlock = 1024 / sizeof(T);

/// The size of the fewest equal blocks of at most `most`, which is a multiple of `unit`, as the size is.
int64_t EvenBlock(int64_t size, int64_t most, int64_t unit = 1) {
  return size <= most ? size : RoundUp(CeilDivide(size, CeilDivide(size, most)), unit);
}

/// The terms from `first` on, which go on top of the earlier ones.
template <typename T>
MatrixProduct<T> Terms(MatrixProduct<T> p, int64_t first, int64_t count) {
  p.a = p.a.From(0, first);
  p.b = p.b.From(first, 0);
  if (first + count < p.depth) p.epilogue = nullptr;
  p.depth = std::min(count, p.depth - first);
  if (first > 0 && p.update == Update::kAssign) p.update = Update::kAdd;
  return p;
}

/// The elements of a packed block of `b`. A spare row for each tile spreads the tiles over the cache's sets.
template <typename T>
int64_t PackedSize(int64_t depth, int64_t columns) {
  return (std::min(depth, kDepthBlock) + 1) * std::min(RoundUp(columns, kPanel<T>), kColumnBlock<T>);
}

template <typename T>
int64_t CopyStride(int64_t depth) {
  return RoundUp(std::min(depth, kDepthBlock), kLine<T>) + kLine<T>;
}

template <typename T>
int64_t CopiedSize(int64_t rows, int64_t depth) {
  return std::min(rows, kCopiedRowBlock) * CopyStride<T>(depth);
}

template <typename T>
bool FitsL1(int64_t lines, int64_t stride) {
  return lines * std::abs(stride) * int64_t{sizeof(T)} <= kL1Bytes;
}

/// Packing does not pay for a block that is read once, or that fits L1 as it is.
template <typename T>
bool PacksB(const MatrixProduct<T>& p) {
  return p.b.column_stride != 1 || (p.rows > Strip<T>::kRows && !FitsL1<T>(p.depth, p.b.row_stride));
}

/// L1 cannot keep a strip that takes a cache line for each step, nor one whose six rows share their sets.
template <typename T>
bool CopiesA(const MatrixProduct<T>& p) {
  if (p.a.column_stride != 1) return !FitsL1<T>(p.depth, p.a.column_stride);
  constexpr int64_t kWay = 4096 / sizeof(T), kLeastColumns = 512;
  return kIsReal<T> && p.a.row_stride % kWay == 0 && p.columns >= kLeastColumns && p.rows > Strip<T>::kRows;
}

/// Calls `visit(row, rows, strips_left)`. The last two strips share their rows, since a thin one would stall
/// on its loads of `b`.
template <typename T>
void ForEachStrip(int64_t rows, auto visit) {
  constexpr int64_t kRows = Strip<T>::kRows;
  for (int64_t i = 0, count = 0; i < rows; i += count) {
    int64_t left = rows - i;
    count = left <= kRows ? left : left <= 4 * kRows / 3 ? 2 * kRows / 3 : kRows;
    visit(i, count, CeilDivide(left, kRows));
  }
}

/// Runs the epilogue, if there is one, on some rows of a block.
template <typename T>
void Finish(const MatrixProduct<T>& p, int64_t row, int64_t rows) {
  if (!p.epilogue) return;
  auto [first_row, first_column] = std::div(&p.c(row, 0) - p.origin, p.c.row_stride);
  p.epilogue->Run(first_row, rows, first_column, p.columns);
}

/// For at most one block of depth and of columns.
template <typename T>
void MultiplyBlock(const Gemm<T>& gemm, const MatrixProduct<T>& p) {
  int64_t width = gemm.tiles.width;
  Strip<T> strip{p, width};
  Matrix<const T> b = p.b;
  if (PacksB(p)) {
    strip.tile_stride = (p.depth + 1) * width;
    gemm.tiles.pack(static_cast<T*>(gemm.scratch), strip.tile_stride, b, p.depth, p.columns);
    b = {static_cast<T*>(gemm.scratch), width, 1};
  }
  strip.product.b = b;
  ForEachStrip<T>(p.rows, [&](int64_t i, int64_t rows, int64_t) {
    int64_t skipped = i > p.subdiagonals ? (i - p.subdiagonals) / width : 0;
    strip.product.c.data = &p.c(i, skipped * width);
    strip.product.a.data = &p.a(i, 0);
    strip.product.b.data = b.data + (skipped * strip.tile_stride);
    strip.product.rows = rows;
    strip.product.columns = p.columns - (skipped * width);
    strip.soon = p.a.From(i + rows, 0);
    strip.soon_rows = std::min(Strip<T>::kRows, p.rows - i - rows);
    gemm.tiles.strip(strip);
    Finish(p, i, rows);
  });
}

/// For at most one block of rows.
template <typename T>
void MultiplyRowBlock(const Gemm<T>& gemm, const MatrixProduct<T>& p, bool copies_a) {
  int64_t depth = EvenBlock(p.depth, kDepthBlock);
  int64_t columns = EvenBlock(p.columns, kColumnBlock<T>, gemm.tiles.width);
  for (int64_t k = 0; k < p.depth; k += depth) {
    MatrixProduct<T> terms = Terms(p, k, depth);
    if (copies_a) {
      Matrix<T> copy{static_cast<T*>(gemm.scratch) + PackedSize<T>(p.depth, p.columns),
                     CopyStride<T>(p.depth), 1};
      gemm.tiles.copy(copy, terms.a, p.rows, terms.depth);
      terms.a = copy;
    }
    for (int64_t j = 0; j < p.columns && !gemm.call.ShouldStop(); j += columns)
      if (MatrixProduct<T> block = terms.Block(0, j, p.rows, columns); block.rows > 0)
        MultiplyBlock(gemm, block);
    if (gemm.call.is_stopped()) return;
  }
}

template <typename T>
void MultiplyByTiles(const Gemm<T>& gemm, const MatrixProduct<T>& p) {
  bool copies_a = CopiesA(p) && p.columns > 2 * gemm.tiles.width;
  int64_t rows = EvenBlock(p.rows, copies_a ? kCopiedRowBlock : kRowBlock, Strip<T>::kRows);
  for (int64_t i = 0; i < p.rows; i += rows)
    if (MatrixProduct<T> block = p.Block(i, 0, rows, p.columns); block.rows > 0)
      MultiplyRowBlock(gemm, block, copies_a);
}

/// For at most one block of rows and of columns. `next` is the first panel of the block that follows.
template <typename T>
void MultiplyByPanels(const Gemm<T>& gemm, const MatrixProduct<T>& p, const T* next) {
  constexpr int64_t kLines = kPanel<T> / kLine<T>;
  int64_t depth = EvenBlock(p.depth, kDepthBlock);
  for (int64_t k = 0; k < p.depth && !gemm.call.ShouldStop(); k += depth) {
    MatrixProduct<T> terms = Terms(p, k, depth);
    const T* later = k + depth < p.depth ? &p.b(k + depth, 0) : next;
    Strip<T> strip{terms, gemm.tiles.width};
    ForEachStrip<T>(p.rows, [&](int64_t i, int64_t rows, int64_t strips_left) {
      strip.product.a.data = &terms.a(i, 0);
      strip.product.rows = rows;
      // The last strips prefetch the panels' next terms: a line for each step of each tile.
      int64_t tiles = kPanel<T> / gemm.tiles.width, first_line = (strips_left - 1) * tiles;
      strip.soon_rows = first_line < kLines ? tiles : 0;
      for (int64_t j = 0, offset = 0; j < p.columns; j += kPanel<T>, offset += p.panel_stride) {
        strip.product.c.data = &p.c(i, j);
        strip.product.b.data = terms.b.data + offset;
        strip.product.columns = std::min(kPanel<T>, p.columns - j);
        if (strip.soon_rows)
          strip.soon = {later + offset + (first_line * depth * kLine<T>), depth * kLine<T>, kLine<T>};
        gemm.tiles.strip(strip);
      }
      Finish(terms, i, rows);
    });
  }
}

template <typename T>
void MultiplyByPanels(const Gemm<T>& gemm, const MatrixProduct<T>& p) {
  for (int64_t j = 0; j < p.columns; j += kColumnBlock<T>) {
    const T* next = p.Block(0, j + kColumnBlock<T> < p.columns ? j + kColumnBlock<T> : j, 0, 0).b.data;
    for (int64_t i = 0; i < p.rows; i += kRowBlock)
      MultiplyByPanels(gemm, p.Block(i, j, kRowBlock, kColumnBlock<T>), next);
  }
}

template <typename T>
void MultiplyByDots(const Gemm<T>& gemm, const MatrixProduct<T>& p) {
  int64_t depth = EvenBlock(p.depth, Tiles<T>::kVectorBytes / sizeof(T), kLine<T>);
  for (int64_t j = 0; j < p.columns; ++j) {
    for (int64_t k = 0; k < p.depth && !gemm.call.ShouldStop(); k += depth) {
      MatrixProduct<T> terms = Terms(p.Block(0, j, p.rows, 1), k, depth);
      if (p.b.row_stride != 1) {
        Matrix<T> column{static_cast<T*>(gemm.scratch), 1, 1};
        gemm.tiles.copy(column, terms.b.Transposed(), 1, terms.depth);
        terms.b = column;
      }
      gemm.tiles.dots(terms);
    }
  }
}

template <typename T>
void MultiplyByRows(const Gemm<T>& gemm, const MatrixProduct<T>& p) {
  int64_t columns = EvenBlock(p.columns, Tiles<T>::kVectorBytes / sizeof(T), kLine<T>);
  for (int64_t j = 0; j < p.columns; j += columns)
    for (int64_t k = 0; k < p.depth && !gemm.call.ShouldStop(); k += kDepthBlock)
      gemm.tiles.rows(Terms(p.Block(0, j, 1, columns), k, kDepthBlock), static_cast<T*>(gemm.scratch));
}

}  // namespace

template <typename T>
int64_t Gemm<T>::ScratchBytes(const MatrixProduct<T>& p) {
  auto vector = [](int64_t size) {
    return std::min<int64_t>(RoundUp(size * sizeof(T), 64), Tiles<T>::kVectorBytes);
  };
  if (p.method == Method::kDots) return p.b.row_stride == 1 ? 0 : vector(p.depth);
  if (p.method == Method::kRows) return vector(p.columns);
  if (p.panel_stride || (!PacksB(p) && !CopiesA(p))) return 0;
  return (PackedSize<T>(p.depth, p.columns) + (CopiesA(p) ? CopiedSize<T>(p.rows, p.depth) : 0)) * sizeof(T);
}

template <typename T>
int64_t Gemm<T>::ScratchBytes(int64_t size) {
  return (PackedSize<T>(size, size) + CopiedSize<T>(size, size)) * sizeof(T);
}

template <typename T>
void Gemm<T>::Multiply(const MatrixProduct<T>& p) const {
  if (p.rows <= 0 || p.columns <= 0) return;
  switch (p.method) {
    case Method::kTiles: return p.panel_stride ? MultiplyByPanels(*this, p) : MultiplyByTiles(*this, p);
    case Method::kDots: return MultiplyByDots(*this, p);
    case Method::kRows: return MultiplyByRows(*this, p);
  }
}

template struct Gemm<float>;
template struct Gemm<double>;
template struct Gemm<std::complex<float>>;
template struct Gemm<std::complex<double>>;

}  // namespace sorus
