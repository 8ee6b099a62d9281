// The description of a product of matrices, which every level of the kernel takes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/kernels/matrix.h"

namespace sorus {

enum class Update : uint8_t { kAssign, kAdd, kSubtract };

/// The order in which an element's terms are added follows from the method and the depth alone. So cutting a
/// product into blocks of rows or columns does not change any element's rounding.
enum class Method : uint8_t {
  /// Adds up outer products in tiles of registers.
  kTiles,
  /// Takes a dot product for each element, which is better for a few columns. Needs contiguous rows in `a`,
  /// and only assigns.
  kDots,
  /// Adds up multiples of the rows of `b`, which must be contiguous. Assigns or adds, for one row of `a`, and
  /// does not conjugate.
  kRows,
};

struct Epilogue;

/// c = a b, where the rows of `c` are contiguous and the depth is not 0.
template <typename T>
struct MatrixProduct {
  static constexpr int64_t kEverything = INT64_MAX / 2;

  /// The product for a block of `c`, clipped to its edges and to the rows that are needed.
  MatrixProduct Block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    MatrixProduct block = *this;
    block.c = c.From(row, column);
    block.a = a.From(row, 0);
    block.b = b.From(0, panel_stride ? column * depth : column);
    block.subdiagonals += column - row;
    block.columns = std::min(width, columns - column);
    block.rows = std::min({height, rows - row, block.columns + block.subdiagonals});
    return block;
  }
  double multiplications() const { return double(rows) * depth * columns * (kIsReal<T> ? 1 : 4); }

  Matrix<T> c;
  Matrix<const T> a, b;
  int64_t rows, depth, columns;
  Update update = Update::kAssign;
  bool conjugates_a = false, conjugates_b = false;
  Method method = Method::kTiles;
  /// How many diagonals below the main one are needed: 0 for the upper triangle. Elements further down may or
  /// may not be computed.
  int64_t subdiagonals = kEverything;
  /// If not 0, `b` is packed in panels that are kPanelBytes wide, and lie this many elements apart.
  int64_t panel_stride = 0;
  /// For a product by tiles, what to run on each finished block. `origin` is the start of the whole result.
  const Epilogue* epilogue = nullptr;
  const T* origin = nullptr;
};

}  // namespace sorus
