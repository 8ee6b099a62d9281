// Translators that more than one format uses.
#pragma once

#include "frontend/model/operation.h"

namespace sorus::model {

/// The operators that importers add, under "model.":
/// - call(function, arguments) follows a function in place, so that the elements of shapes are not lost.
/// - refuse("what", TEXT) stands for a value that is beyond Sorus.
/// - unknown("operator", NAME, "types", TYPES) stands for a node, in a shape-only analysis. TYPES is a tuple,
/// as text.
const Table& CommonOperators();

template <const OpDef& Op>
Tensor Unary(Operation& o) {
  return o[0](Op);
}
template <const OpDef& Op>
Tensor Binary(Operation& o) {
  return o[0](Op, o[1]);
}
template <const OpDef& Op>
Tensor Swapped(Operation& o) {
  return o[1](Op, o[0]);
}
/// Combines any number of inputs.
Tensor Combine(const Operation& o, const OpDef& op);
template <const OpDef& Op>
Tensor Combined(Operation& o) {
  return Combine(o, Op);
}
/// Applies a formula of several steps.
template <Tensor (*Formula)(Tensor)>
Tensor Widely(Operation& o) {
  return Formula(o.Wide(0));
}
inline Results Identity(Operation& o) { return Nodes(o.inputs()); }

/// The sizes of an input, which may be opaque, as a vector.
Tensor ShapeOf(const Operation& o, size_t i, DType dtype, int64_t start = 0, int64_t end = INT64_MAX);
Tensor CountOf(const Operation& o, DType dtype);
/// Reshapes the first input, which may be opaque, to the second.
Tensor ReshapeInput(const Operation& o, bool copy_zeros);
/// The first `count` inputs, for an operator that needs their ranks to be equal.
Tensors OfOneRank(const Operation& o, size_t count);
/// Calls a graph that an attribute holds, and gives its outputs.
Nodes CallGraph(const Operation& o, StringRef name, ArrayRef<Node*> arguments);
/// Only a shape-only analysis can give a random tensor, since a compiled program is a function of its
/// arguments.
Tensor Random(const Operation& o, DType dtype, ArrayRef<Dim> shape);

}  // namespace sorus::model
