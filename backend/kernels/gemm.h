// The product of two matrices on one thread, for each instruction set.
#pragma once

#include <cstdint>
#include <span>

#include "backend/kernels/kernels.h"

#include "runtime/call.h"

namespace sorus {

template <typename T>
struct Matrix {
  T* data;
  int64_t row_stride, column_stride;

  T& operator()(int64_t row, int64_t column) const {
    return data[(row * row_stride) + (column * column_stride)];
  }
  Matrix From(int64_t row, int64_t column) const {
    return {&(*this)(row, column), row_stride, column_stride};
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

/// c = a b, where the rows of `c` are contiguous and no size is 0.
template <typename T>
struct MatrixProduct {
  Matrix<T> c;
  Matrix<const T> a, b;
  int64_t rows, depth, columns;
  /// If not 0, `b` is packed in panels that are kPanelBytes wide, and lie this many elements apart.
  int64_t panel_stride = 0;
  /// Set for a long product, which is left unfinished if an interrupt stops this run.
  Call* polled = nullptr;

  bool ShouldStop() const { return polled && polled->ShouldStop(); }
};

/// Cutting a product into blocks of rows or columns does not change any element's rounding.
template <typename T>
struct Gemm {
  static constexpr int64_t kTileRows = 6;
  static constexpr int64_t kLeastLength = 64 / sizeof(T);
  static constexpr int64_t kDepthBlock = 256;
  static constexpr int64_t kColumnBlock = 1024 / sizeof(T);
  static constexpr int64_t kScratchBytes = (kColumnBlock + kTileRows) * kDepthBlock * sizeof(T);

  int64_t tile_columns;
  /// Adds up outer products in tiles of registers.
  void (*tiles)(const MatrixProduct<T>& product, T* scratch);
  /// Takes a dot product for each element, which is better for a few columns. Needs contiguous rows in `a`,
  /// of kLeastLength or more.
  void (*dots)(const MatrixProduct<T>& product, T* scratch);
  /// Adds up multiples of the rows of `b`, which is better for one row of `a`. Needs contiguous rows in `b`,
  /// of kLeastLength or more.
  void (*rows)(const MatrixProduct<T>& product, T* scratch);

  /// The versions that this machine can run, fastest first.
  static std::span<const Gemm> Available();
};

}  // namespace sorus
