// Where the elements of an array lie in memory, as NumPy would lay them out. Each view operator has a rule
// that turns the geometry of its base into its own:
//
//   x: f64[4,6]    offset 0,  strides (48, 8)
//   x[1:, ::2]     offset 48, strides (48, 16)
//   x[1:, ::2].T   offset 48, strides (16, 48)
#pragma once

#include "abstract/types/abstract.h"
#include "ir/graph.h"

namespace sorus {

struct Geometry {
  /// The depth of an axis along which the same elements repeat.
  static constexpr int kRepeats = -1;

  struct Axis {
    Dim size;
    Dim stride;  ///< In bytes. Unknown if the analysis has not followed it.
    /// Orders the axes by their strides, the longest first. Unlike symbolic strides, these always compare.
    int depth = kRepeats;
  };

  /// Row-major, without gaps.
  static Geometry Dense(DType dtype, ArrayRef<Dim> shape);

  Shape shape() const;
  /// The axes from the longest stride to the shortest. An axis of size 1 or stride 0 constrains nothing.
  SmallVector<size_t, 4> Order() const;
  /// Whether the elements lie in row-major order without gaps. Nothing if that depends on the run.
  std::optional<bool> IsContiguous() const;

  /// Gives the same elements another shape, and sets `is_view`.
  void Reshape(ArrayRef<Dim> shape);
  /// Sees the bytes as another dtype. A last axis holds the parts of the wider one.
  void Reinterpret(DType to);

  DType dtype;
  Dim offset;
  SmallVector<Axis, 4> axes;
  bool is_writable = true;
  /// False where NumPy would have to copy, and nothing if that depends on the run.
  std::optional<bool> is_view = true;
};

/// The order in which NumPy lays out the result of an elementwise operation on arrays, which are aligned at
/// their last axes. Where they disagree, row-major order wins.
SmallVector<size_t, 4> CommonOrder(ArrayRef<Geometry> operands, size_t rank);

/// An application of a view operator, as its rule sees it.
struct ViewSite {
  ArrayRef<Node*> operands;  ///< The first, which is the base, may be null.
  Type result;
  /// The value of an int operand. Unknown if the analysis has not followed it.
  function_ref<Dim(size_t operand)> value;
};

/// The fewest leading axes of each shape that hold equally many elements: (2, 1) for [2,3,4] and [6,2,2].
std::pair<size_t, size_t> ShortestRuns(ArrayRef<Dim> from, ArrayRef<Dim> to);

}  // namespace sorus
