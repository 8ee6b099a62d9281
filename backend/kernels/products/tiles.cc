#include "backend/kernels/products/tiles.h"

#include <algorithm>

#include "backend/kernels/simd.h"

namespace sorus {
namespace {

template <typename T, typename Set>
struct Loops : Simd<T, Set> {
  using Base = Simd<T, Set>;
  using Base::kCount, Base::kLanes, Base::kParts, Base::Load, Base::Part, Base::Store, Base::Total;
  using typename Base::Joiner;
  using typename Base::Vector;
  static constexpr int64_t kColumns = Set::kWidth * kCount, kLine = 64 / sizeof(T);

  /// The tile that starts at `column`. With IsEdge its last vector may be partial. If the strip has a row
  /// less than `Rows`, its last row is computed twice.
  template <int Rows, int Vectors, bool IsEdge>
  SORUS_INLINE void Tile(const Strip<T>& strip, int64_t column) {
    const MatrixProduct<T>& p = strip.product;
    int64_t tile = column / kColumns, rest = p.columns - column - ((Vectors - 1) * kCount);
    int64_t rows = kIsReal<T> ? p.rows : Rows, offsets[Rows];
    T* c = p.c.data + column;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
      int64_t row = i < Rows - 1 ? i : rows - 1;
      offsets[i] = row * p.a.row_stride;
#pragma GCC unroll 4
      for (int j = kLine - 1; j < Vectors * kCount; j += kLine)
        __builtin_prefetch(c + (row * p.c.row_stride) + j, 1);
    }
    Vector sums[Rows][Vectors][kParts] = {};
    const T *a = p.a.data, *b = p.b.data + (tile * strip.tile_stride);
    const T* soon = tile < strip.soon_rows ? &strip.soon(tile, 0) : a;
    int64_t soon_stride = tile < strip.soon_rows ? strip.soon.column_stride : 0;
    auto step = [&](const T* column_of_a, const T* row_of_b) __attribute__((always_inline)) {
      Vector row[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j)
        row[j] =
            IsEdge && j == Vectors - 1 ? Load(row_of_b + (j * kCount), rest) : Load(row_of_b + (j * kCount));
#pragma GCC unroll 6
      for (int i = 0; i < Rows * kParts; ++i)
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j)
          sums[i / kParts][j][i % kParts] += Part(column_of_a + offsets[i / kParts], i % kParts) * row[j];
    };
    int64_t k = p.depth;
    auto steps_by_four = [&](int64_t b_stride) __attribute__((always_inline)) {
      for (; k >= 4; k -= 4, a += 4, soon += 4 * soon_stride) {
        __builtin_prefetch(soon, 0, 2);
#pragma GCC unroll 4
        for (int d = 0; d < 4; ++d, b += b_stride) {
          step(a + d, b);
          asm volatile("" ::: "memory");  // Loads that move up would spill the sums.
        }
      }
    };
    // Most tiles have these strides, and take a fifth fewer instructions for knowing them.
    if (!IsEdge && Rows == Strip<T>::kRows && p.a.column_stride == 1 && soon_stride <= 1)
      p.b.row_stride == kColumns ? steps_by_four(kColumns) : steps_by_four(p.b.row_stride);
    for (; k > 0; --k, a += p.a.column_stride, b += p.b.row_stride, soon += soon_stride) {
      __builtin_prefetch(soon, 0, 2);
      step(a, b);
    }
    Joiner join(p.conjugates_a, p.conjugates_b);
    RealOf<T> sign = p.update == Update::kSubtract ? -1 : 1;
    bool adds = p.update != Update::kAssign;
    int64_t stride = p.c.row_stride;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i, c += stride) {
      if (i == Rows - 1 && i == rows) break;
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        T* at = c + (j * kCount);
        Vector sum = join(sums[i][j]);
        if (IsEdge && j == Vectors - 1)
          Store(at, adds ? Load(at, rest) + (sign * sum) : sum, rest);
        else
          Store(at, adds ? Load(at) + (sign * sum) : sum);
      }
    }
  }

  template <int Rows, int Vectors = Set::kWidth>
  SORUS_INLINE void LastTile(const Strip<T>& strip, int64_t column) {
    if constexpr (Vectors > 1)
      if (strip.product.columns - column <= (Vectors - 1) * kCount)
        return LastTile<Rows, Vectors - 1>(strip, column);
    Tile<Rows, Vectors, true>(strip, column);
  }

  template <int Rows = Strip<T>::kRows>
  SORUS_INLINE void AllTiles(const Strip<T>& strip) {
    constexpr int kFewer = Rows - (2 / kParts);
    if constexpr (kFewer > 0)
      if (strip.product.rows <= kFewer) return AllTiles<kFewer>(strip);
    int64_t column = 0, columns = strip.product.columns;
    for (; column + kColumns <= columns; column += kColumns) Tile<Rows, Set::kWidth, false>(strip, column);
    if (column < columns) LastTile<Rows>(strip, column);
  }

  /// Takes several rows at once, to keep more loads in flight.
  template <int Rows>
  SORUS_INLINE void Dot(const MatrixProduct<T>& p, int64_t first, const Joiner& join) {
    // The two sums of a real row are those of its even and its odd vectors.
    Vector sums[Rows][2] = {};
    const T *a = &p.a(first, 0), *b = p.b.data;
    int64_t k = 0, depth = p.depth, stride = p.a.row_stride;
    auto step = [&](int chain, auto... count) __attribute__((always_inline)) {
      Vector y = Load(b + k, count...);
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) {
        Vector x = Load(a + (i * stride) + k, count...);
        sums[i][kIsReal<T> ? chain : 0] += x * y;
        if constexpr (!kIsReal<T>) sums[i][1] += x * Base::Swap(y);
      }
      k += kCount;
    };
    while (k + (2 * kCount) <= depth) step(0), step(1);
    if (k + kCount <= depth) step(0);
    if (k < depth) step(1, depth - k);
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      T sum;
      if constexpr (kIsReal<T>) {
        sum = Total(sums[i][0] + sums[i][1]);
      } else {
        T like = Total(sums[i][0]), unlike = Total(sums[i][1]);
        sum = {like.real() + (join.crossed[0] * like.imag()),
               (join.straight[1] * unlike.real()) + (join.crossed[1] * unlike.imag())};
      }
      T& c = p.c(first + i, 0);
      c = p.update == Update::kAdd ? c + sum : sum;
    }
  }

  SORUS_INLINE void Dots(const MatrixProduct<T>& p) {
    Joiner join(p.conjugates_a, p.conjugates_b);
    int64_t i = 0;
    for (; i + 4 <= p.rows; i += 4) Dot<4>(p, i, join);
    for (; i < p.rows; ++i) Dot<1>(p, i, join);
  }

  template <int Count>
  SORUS_INLINE void AddRows(T* sums, const MatrixProduct<T>& p, int64_t first) {
    T factors[Count];
#pragma GCC unroll 8
    for (int k = 0; k < Count; ++k) factors[k] = p.a(0, first + k);
    const T* b = &p.b(first, 0);
    int64_t j = 0, columns = p.columns, stride = p.b.row_stride;
    auto step = [&](auto... count) __attribute__((always_inline)) {
      Vector parts[kParts] = {first ? Load(sums + j) : Vector()};
#pragma GCC unroll 8
      for (int k = 0; k < Count; ++k) {
        Vector x = Load(b + (k * stride) + j, count...);
#pragma GCC unroll 2
        for (int part = 0; part < kParts; ++part) parts[part] += Part(factors + k, part) * x;
      }
      Store(sums + j, Joiner()(parts));
    };
    for (; j + kCount <= columns; j += kCount) step();
    if (j < columns) step(columns - j);
  }

  SORUS_INLINE void Rows(const MatrixProduct<T>& p, T* sums) {
    constexpr int kTogether = 8 / kParts;
    int64_t k = 0, j = 0;
    for (; k + kTogether <= p.depth; k += kTogether) AddRows<kTogether>(sums, p, k);
    for (; k < p.depth; ++k) AddRows<1>(sums, p, k);
    auto step = [&](auto... count) __attribute__((always_inline)) {
      Vector sum = Load(sums + j);
      Store(p.c.data + j, p.update == Update::kAdd ? sum + Load(p.c.data + j, count...) : sum, count...);
    };
    for (; j + kCount <= p.columns; j += kCount) step();
    if (j < p.columns) step(p.columns - j);
  }

  /// The lane of two vectors that goes to `lane`, when their elements from `first` on are taken in turns.
  static constexpr int Interleaved(int lane, int first) {
    int element = lane / kParts;
    return ((first + (element / 2)) * kParts) + (lane % kParts) + (element % 2 * kLanes);
  }

  /// Transposes a square of vectors: interleaving the two halves log2(kCount) times does that.
  template <size_t... Lane>
  SORUS_INLINE void Transpose(Vector (&square)[kCount], std::index_sequence<Lane...> /*lanes*/) {
#pragma GCC unroll 4
    for (int round = 1; round < kCount; round *= 2) {
      Vector next[kCount];
#pragma GCC unroll 8
      for (int i = 0; i < kCount / 2; ++i) {
        Vector low = square[i], high = square[i + (kCount / 2)];
        next[2 * i] = __builtin_shufflevector(low, high, Interleaved(Lane, 0)...);
        next[(2 * i) + 1] = __builtin_shufflevector(low, high, Interleaved(Lane, kCount / 2)...);
      }
      std::memcpy(square, next, sizeof next);
    }
  }

  /// The last square of each row and column ends at the edge, and so may overlap the one before. A band is a
  /// cache line wide, and prefetches the next in both matrices.
  SORUS_INLINE void CopySquares(Matrix<T> to, Matrix<const T> from, int64_t rows, int64_t columns) {
    constexpr int64_t kHeight = 128;
    for (int64_t top = 0; top < rows; top += kHeight) {
      for (int64_t band = 0; band < columns; band += kLine) {
        bool is_last = band + (2 * kLine) > columns;
        for (int64_t row = top; row < std::min(top + kHeight, rows); row += kCount) {
          int64_t i = std::min(row, rows - kCount);
#pragma GCC unroll 16
          for (int d = 0; d < kCount; ++d) {
            if (is_last) break;
            __builtin_prefetch(&to(i + d, band + (2 * kLine) - 1), 1);
            __builtin_prefetch(&from(i, band + kLine + ((row + d) % kLine)));
          }
          for (int64_t column = band; column < std::min(band + kLine, columns); column += kCount) {
            int64_t j = std::min(column, columns - kCount);
            Vector square[kCount];
#pragma GCC unroll 16
            for (int d = 0; d < kCount; ++d) square[d] = Load(from.data + i + ((j + d) * from.column_stride));
            Transpose(square, std::make_index_sequence<kLanes>());
#pragma GCC unroll 16
            for (int d = 0; d < kCount; ++d) Store(to.data + ((i + d) * to.row_stride) + j, square[d]);
          }
        }
      }
    }
  }

  SORUS_INLINE void CopyRow(T* to, const T* from, int64_t columns) {
    int64_t j = 0;
    for (; j + kCount <= columns; j += kCount) Store(to + j, Load(from + j));
    if (j < columns) Store(to + j, Load(from + j, columns - j), columns - j);
  }

  SORUS_INLINE void Copy(Matrix<T> to, Matrix<const T> from, int64_t rows, int64_t columns) {
    if (from.column_stride == 1 && columns >= kCount) {
      for (int64_t i = 0; i < rows; ++i) CopyRow(&to(i, 0), &from(i, 0), columns);
    } else if (from.row_stride == 1 && std::min(rows, columns) >= kCount) {
      CopySquares(to, from, rows, columns);
    } else {
      for (int64_t i = 0; i < rows; ++i)
#pragma GCC unroll 1
        for (int64_t j = 0; j < columns; ++j) to(i, j) = from(i, j);
    }
  }

  SORUS_INLINE void Pack(T* to, int64_t tile_stride, Matrix<const T> from, int64_t rows, int64_t columns) {
    // Whole rows are read in order, which the processor prefetches.
    constexpr int64_t kTogether = 8;
    int64_t whole = from.column_stride == 1 ? columns / kColumns : 0;
    for (int64_t first = 0; whole && first < rows; first += kTogether)
      for (int64_t tile = 0; tile < whole; ++tile)
        for (int64_t k = first; k < std::min(first + kTogether, rows); ++k)
          CopyRow(to + (tile * tile_stride) + (k * kColumns), &from(k, 0) + (tile * kColumns), kColumns);
    // More columns at once than L1 has ways could evict each other.
    constexpr int64_t kPart = std::min(kColumns, std::max<int64_t>(kCount, 8));
    for (int64_t j = whole * kColumns; j < columns; j += kPart)
      kTable.copy({to + (j / kColumns * tile_stride) + (j % kColumns), kColumns, 1}, from.From(0, j), rows,
                  std::min(kPart, columns - j));
  }

  static constexpr Tiles<T> kTable{kColumns,
                                   Set::template Compiled<AllTiles<>>,
                                   Set::template Compiled<Dots>,
                                   Set::template Compiled<Rows>,
                                   Set::template Compiled<Copy>,
                                   Set::template Compiled<Pack>};
};

}  // namespace

template <typename T>
std::span<const Tiles<T>> Tiles<T>::Available() {
  return ForThisMachine<Tiles, Loops, T>();
}

template struct Tiles<float>;
template struct Tiles<double>;
template struct Tiles<std::complex<float>>;
template struct Tiles<std::complex<double>>;

}  // namespace sorus
