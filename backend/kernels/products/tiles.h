// The innermost loops of products, for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "backend/kernels/products/product.h"

namespace sorus {

/// A few rows of a product, which are computed a tile of registers at a time, from left to right.
template <typename T>
struct Strip {
  /// The parts of a complex element of `a` count as two rows.
  static constexpr int64_t kRows = kIsReal<T> ? 6 : 3;

  MatrixProduct<T> product;
  /// How far apart the columns of `b` for successive tiles start.
  int64_t tile_stride;
  /// Step k of tile t prefetches soon(t, k), if t < soon_rows.
  Matrix<const T> soon;
  int64_t soon_rows;
};

template <typename T>
struct Tiles {
  /// The bytes of scratch memory that `dots` and `rows` need at most.
  static constexpr int64_t kVectorBytes = 16384;

  /// The columns of a tile.
  int64_t width;
  /// `b` must have contiguous rows.
  void (*strip)(const Strip<T>& strip);
  /// Method::kDots, for one contiguous column of `b`. This can also add.
  void (*dots)(const MatrixProduct<T>& product);
  /// Method::kRows. This can also add.
  void (*rows)(const MatrixProduct<T>& product, T* scratch);
  /// The rows of `to` must be contiguous.
  void (*copy)(Matrix<T> to, Matrix<const T> from, int64_t rows, int64_t columns);
  /// Copies each `width` columns to a dense matrix of their own. Those start `tile_stride` apart.
  void (*pack)(T* to, int64_t tile_stride, Matrix<const T> from, int64_t rows, int64_t columns);

  /// The versions that this machine can run, fastest first.
  static std::span<const Tiles> Available();
  static const Tiles& Best() { return Available().front(); }
};

}  // namespace sorus
