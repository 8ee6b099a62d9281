#include "backend/kernels/gemm.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

// All of this is inlined into one function for each instruction set, and so compiled for that set.
#define SORUS_INLINE [[gnu::always_inline]] static inline

namespace sorus {
namespace {

/// A tile is 6 rows of `Width` vectors, which with a row of `b` and one element of `a` fills the registers.
template <typename T, int VectorBytes, int Width>
struct Blocked {
  using Vector [[gnu::vector_size(VectorBytes)]] = T;
  static constexpr int64_t kLanes = VectorBytes / sizeof(T), kColumns = Width * kLanes;
  static constexpr int64_t kRows = Gemm<T>::kTileRows, kDepth = Gemm<T>::kDepthBlock;
  static constexpr int64_t kLine = 64, kPanel = kPanelBytes / sizeof(T);

  SORUS_INLINE void Load(Vector& to, const T* from) { std::memcpy(&to, from, sizeof to); }

  struct Tile {
    Matrix<T> c;
    Matrix<const T> a;
    const T* b;
    int64_t b_stride, depth, columns;
    bool accumulate;
    const char* soon;  // Each step prefetches one cache line, from here on.
  };

  template <int Rows, int Vectors>
  SORUS_INLINE void Multiply(const Tile& tile) {
    Vector sums[Rows][Vectors] = {};
    const T *a = tile.a.data, *b = tile.b;
    const char* soon = tile.soon;
    for (int64_t k = tile.depth; k > 0; --k, a += tile.a.column_stride, b += tile.b_stride, soon += kLine) {
      __builtin_prefetch(soon, 0, 2);
      Vector row[Vectors];
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) Load(row[j], b + (j * kLanes));
#pragma GCC unroll 6
      for (int i = 0; i < Rows; ++i)
#pragma GCC unroll 4
        for (int j = 0; j < Vectors; ++j) sums[i][j] += a[i * tile.a.row_stride] * row[j];
    }
    // A tile that overhangs the result goes by way of the stack.
    bool whole = tile.columns >= Vectors * kLanes, accumulate = whole && tile.accumulate;
    T edge[Rows * Vectors * kLanes];
    T* out = whole ? tile.c.data : edge;
    int64_t stride = whole ? tile.c.row_stride : Vectors * kLanes;
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Vectors; ++j) {
        T* at = out + (i * stride) + (j * kLanes);
        Vector sum = sums[i][j], old;
        if (accumulate) Load(old, at), sum += old;
        std::memcpy(at, &sum, sizeof sum);
      }
    }
    for (int64_t i = 0; !whole && i < Rows; ++i)
      for (int64_t j = 0; j < tile.columns; ++j)
        tile.c(i, j) = edge[(i * stride) + j] + (tile.accumulate ? tile.c(i, j) : 0);
  }

  /// Picks the smallest tile that covers what is left.
  template <int Rows = kRows, int Vectors = Width>
  SORUS_INLINE void MultiplyFitted(const Tile& tile, int64_t rows) {
    if constexpr (Rows > 1)
      if (rows < Rows) return MultiplyFitted<Rows - 1, Vectors>(tile, rows);
    if constexpr (Vectors > 1)
      if (tile.columns <= Vectors / 2 * kLanes) return MultiplyFitted<Rows, Vectors / 2>(tile, rows);
    Multiply<Rows, Vectors>(tile);
  }

  /// Transposes a square of vectors: interleaving the two halves log2(lanes) times does that.
  template <size_t... Lane>
  SORUS_INLINE void Transpose(Vector (&square)[kLanes], std::index_sequence<Lane...> /*lanes*/) {
#pragma GCC unroll 4
    for (int round = 1; round < kLanes; round *= 2) {
      Vector next[kLanes];
#pragma GCC unroll 8
      for (int i = 0; i < kLanes / 2; ++i) {
        Vector low = square[i], high = square[i + (kLanes / 2)];
        next[2 * i] = __builtin_shufflevector(low, high, ((Lane / 2) + (Lane % 2 * kLanes))...);
        next[(2 * i) + 1] =
            __builtin_shufflevector(low, high, (((Lane + kLanes) / 2) + (Lane % 2 * kLanes))...);
      }
      std::memcpy(square, next, sizeof next);
    }
  }

  /// Copies up to kColumns columns into contiguous rows, padded with zeros to whole tiles.
  SORUS_INLINE void PackPanel(T* panel, Matrix<const T> b, int64_t depth, int64_t columns) {
    for (int64_t j = 0; j < std::max(kLanes, 2 * columns - 2) && j < kColumns; j += kLanes) {
      int64_t k = 0, lanes = std::clamp<int64_t>(columns - j, 0, kLanes);
      if (lanes == kLanes && b.column_stride == 1) {
        for (; k < depth; ++k) std::memcpy(panel + (k * kColumns) + j, &b(k, j), VectorBytes);
      } else if (lanes == kLanes && b.row_stride == 1) {
        for (Vector square[kLanes]; k + kLanes <= depth; k += kLanes) {
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i) Load(square[i], &b(k, j + i));
          Transpose(square, std::make_index_sequence<kLanes>());
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            std::memcpy(panel + ((k + i) * kColumns) + j, &square[i], VectorBytes);
        }
      }
      for (; k < depth; ++k) {
        std::memset(panel + (k * kColumns) + j, 0, VectorBytes);
        for (int64_t i = 0; i < lanes; ++i) panel[(k * kColumns) + j + i] = b(k, j + i);
      }
    }
  }

  /// A block of `b` is packed to stay in the L2 cache, and a strip of `a` stays in L1.
  SORUS_INLINE void Tiles(const MatrixProduct<T>& p, T* scratch) {
    T* strip = scratch + (Gemm<T>::kColumnBlock * kDepth);
    for (int64_t first = 0; first < p.columns; first += Gemm<T>::kColumnBlock) {
      int64_t last = std::min(first + Gemm<T>::kColumnBlock, p.columns);
      for (int64_t k = 0; k < p.depth; k += kDepth) {
        if (p.ShouldStop()) return;
        int64_t depth = std::min(kDepth, p.depth - k);
        // Packing does not pay for a panel that is read once.
        auto packs = [&](int64_t j) {
          return !p.panel_stride && (p.rows > kRows || p.b.column_stride != 1 || last - j < kColumns);
        };
        auto panel = [&](int64_t j) { return scratch + ((j - first) * depth); };
        for (int64_t j = first; j < last; j += kColumns)
          if (packs(j)) PackPanel(panel(j), p.b.From(k, j), depth, last - j);
        // Rows are spread evenly over the last strips, since a thin strip would stall on its loads of `b`.
        for (int64_t i = 0, rows = 0, strips = (p.rows + kRows - 1) / kRows; i < p.rows;
             i += rows, --strips) {
          rows = std::min(kRows, (p.rows - i + strips - 1) / strips);
          Matrix<const T> a = p.a.From(i, k);
          if (a.row_stride == 1 && a.column_stride != 1 && rows == kRows && last - first > kColumns) {
            for (int64_t d = 0; d < depth; ++d) std::memcpy(strip + (d * kRows), &a(0, d), kRows * sizeof(T));
            a = {strip, 1, kRows};
          }
          for (int64_t j = first; j < last; j += kColumns) {
            const T* b = packs(j) ? panel(j) : Locate(p, k, j);
            const auto* soon = reinterpret_cast<const char*>(b);
            // The last four strips prefetch the next panel, a quarter each.
            if (int64_t next = j + Gemm<T>::kColumnBlock; p.panel_stride && strips <= kPanelBytes / kLine)
              soon = reinterpret_cast<const char*>(k + depth < p.depth
                                                       ? Locate(p, k + depth, j)
                                                       : Locate(p, 0, next < p.columns ? next : j)) +
                     ((strips - 1) * depth * kLine);
            MultiplyFitted(
                {p.c.From(i, j), a, b, packs(j) ? kColumns : p.b.row_stride, depth, last - j, k > 0, soon},
                rows);
          }
        }
      }
    }
  }

  SORUS_INLINE const T* Locate(const MatrixProduct<T>& p, int64_t k, int64_t j) {
    return p.panel_stride ? &p.b(k, j % kPanel) + (j / kPanel * p.panel_stride) : &p.b(k, j);
  }

  /// Takes several rows at once, to keep more loads in flight.
  template <int Rows>
  SORUS_INLINE void Dot(Matrix<T> c, Matrix<const T> a, const T* b, int64_t depth, bool accumulate) {
    constexpr int kChains = 2;
    Vector sums[Rows][kChains] = {}, x, y;
    int64_t k = 0;
    auto step = [&](int chain) __attribute__((always_inline)) {
      Load(y, b + k);
#pragma GCC unroll 4
      for (int i = 0; i < Rows; ++i) Load(x, a.data + (i * a.row_stride) + k), sums[i][chain] += x * y;
      k += kLanes;
    };
    while (k + (kChains * kLanes) <= depth) step(0), step(1);
    if (k + kLanes <= depth) step(0);
    // The last vector ends where the rows do, and leaves out what has been added already.
    Vector lane;
    for (int i = 0; i < kLanes; ++i) lane[i] = static_cast<T>(i);
    auto is_new = lane >= static_cast<T>(kLanes - (depth - k));
    Load(y, b + depth - kLanes);
#pragma GCC unroll 4
    for (int i = 0; i < Rows; ++i) {
      Load(x, a.data + (i * a.row_stride) + depth - kLanes);
      Vector sum = sums[i][0] + sums[i][1];
      c(i, 0) = Total<VectorBytes>(is_new ? sum + (x * y) : sum) + (accumulate ? c(i, 0) : 0);
    }
  }

  template <int Bytes>
  SORUS_INLINE T Total(const auto& vector) {
    if constexpr (Bytes == 2 * sizeof(T)) {
      return vector[0] + vector[1];
    } else {
      using Half [[gnu::vector_size(Bytes / 2)]] = T;
      Half halves[2];
      std::memcpy(halves, &vector, Bytes);
      return Total<Bytes / 2>(halves[0] + halves[1]);
    }
  }

  /// The last vector of sums ends where the rows do, and so may repeat some columns.
  template <int Count>
  SORUS_INLINE void AddRows(T* sums, Matrix<const T> a, Matrix<const T> b, int64_t columns) {
    T factors[Count];
    for (int k = 0; k < Count; ++k) factors[k] = a(0, k);
    for (int64_t j = 0; j < columns; j += kLanes) {
      const T* from = b.data + std::min(j, columns - kLanes);
      Vector sum, x;
      Load(sum, sums + j);
#pragma GCC unroll 8
      for (int k = 0; k < Count; ++k) Load(x, from + (k * b.row_stride)), sum += factors[k] * x;
      std::memcpy(sums + j, &sum, sizeof sum);
    }
  }

  SORUS_INLINE void Rows(const MatrixProduct<T>& p, T* sums) {
    constexpr int64_t kLength = 16384 / sizeof(T), kTogether = 8;
    for (int64_t j = 0, columns = 0; j < p.columns; j += columns) {
      columns = p.columns - j < kLength + kLanes ? p.columns - j : kLength;
      int64_t last = (columns - 1) / kLanes * kLanes;
      for (int64_t k = 0; k < p.depth;) {
        if (p.ShouldStop()) return;
        int64_t start = k, end = std::min(k + kDepth, p.depth);
        std::fill_n(sums, last + kLanes, 0);
        for (; k + kTogether <= end; k += kTogether)
          AddRows<kTogether>(sums, p.a.From(0, k), p.b.From(k, j), columns);
        for (; k < end; ++k) AddRows<1>(sums, p.a.From(0, k), p.b.From(k, j), columns);
        std::memmove(sums + columns - kLanes, sums + last, VectorBytes);
        T* c = &p.c(0, j);
        start ? std::transform(sums, sums + columns, c, c, std::plus()) : std::copy_n(sums, columns, c);
      }
    }
  }

  SORUS_INLINE void Dots(const MatrixProduct<T>& p, T* scratch) {
    constexpr int64_t kLength = 4096;
    for (int64_t j = 0; j < p.columns; ++j) {
      for (int64_t k = 0, depth = 0; k < p.depth; k += depth) {
        if (p.ShouldStop()) return;
        depth = p.depth - k < kLength + kLanes ? p.depth - k : kLength;
        for (int64_t d = 0; p.b.row_stride != 1 && d < depth; ++d) scratch[d] = p.b(k + d, j);
        const T* column = p.b.row_stride == 1 ? &p.b(k, j) : scratch;
        int64_t i = 0;
        for (; i + 4 <= p.rows; i += 4) Dot<4>(p.c.From(i, j), p.a.From(i, k), column, depth, k > 0);
        for (; i < p.rows; ++i) Dot<1>(p.c.From(i, j), p.a.From(i, k), column, depth, k > 0);
      }
    }
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SORUS_VERSION(Name, attribute, vector_bytes, width)                                         \
  template <typename T>                                                                             \
  struct Name {                                                                                     \
    using Code = Blocked<T, vector_bytes, width>;                                                   \
    attribute static void Tiles(const MatrixProduct<T>& p, T* scratch) { Code::Tiles(p, scratch); } \
    attribute static void Dots(const MatrixProduct<T>& p, T* scratch) { Code::Dots(p, scratch); }   \
    attribute static void Rows(const MatrixProduct<T>& p, T* scratch) { Code::Rows(p, scratch); }   \
    static constexpr Gemm<T> kGemm{Code::kColumns, Tiles, Dots, Rows};                              \
  }
// NOLINTEND(bugprone-macro-parentheses)

SORUS_VERSION(Portable, , 16, 2);
#ifdef __x86_64__
SORUS_VERSION(Avx2, [[gnu::target("avx2,fma")]], 32, 2);
SORUS_VERSION(Avx512, [[gnu::target("avx512f,fma")]], 64, 4);
#endif

}  // namespace

template <typename T>
std::span<const Gemm<T>> Gemm<T>::Available() {
#ifdef __x86_64__
  static constexpr Gemm kAll[] = {Avx512<T>::kGemm, Avx2<T>::kGemm, Portable<T>::kGemm};
  bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return std::span(kAll).subspan(__builtin_cpu_supports("avx512f") ? 0 : avx2 ? 1 : 2);
#else
  return {&Portable<T>::kGemm, 1};
#endif
}

template struct Gemm<float>;
template struct Gemm<double>;

}  // namespace sorus
