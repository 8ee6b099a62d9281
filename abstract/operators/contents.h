// The elements of small integer tensors, such as the shapes that a model computes. They are not part of a
// type: such a tensor is a constant or a `stack` of scalars, whose types hold their values.
#pragma once

#include "abstract/builders/builder.h"

namespace sorus {

/// The value of an element of an integer or bool tensor, by its row-major position, or unknown. A size that
/// has been cast to i32 is taken to fit, so whoever folds one must check that it does.
Dim ElementValue(const Node* tensor, int64_t position);
/// All of them, if the node is a small tensor or a scalar and none is unknown.
std::optional<Shape> ContentsOf(const Node* tensor);

/// Whether a node is a tensor whose elements are never tracked or folded, so that only its type matters.
bool IsOnlyAType(const Node* node);

/// A tensor with these elements, none of them unknown. With an empty shape it is a scalar.
Node* FromContents(GraphBuilder& b, DType dtype, ArrayRef<Dim> shape, ArrayRef<Dim> elements);
/// An element of a tensor of constant shape, as a scalar. Repeated calls give the same node.
Node* ReadElement(GraphBuilder& b, Node* tensor, int64_t position);

/// Folds the builder's last application if its result is small, as far as its operands' elements are known.
/// It follows the operator's lowering rule, so no operator needs a rule of its own for this. Gives the
/// replacement, or null. `is_size` may vouch that a dim is not negative.
Node* FoldContents(GraphBuilder& b, Apply& op, function_ref<bool(Dim)> is_size);

}  // namespace sorus
