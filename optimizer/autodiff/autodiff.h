// Replaces the markers of a derivative (ops/markers.h) by ordinary code. The function that holds them, and
// those that it calls, must hold no other transform that is still to be expanded.
#pragma once

#include "optimizer/autodiff/activity.h"
#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// Computes a tangent beside each active value.
void ExpandTangents(Workspace& w, Apply* marker);
/// Likewise, with tangents that start at operand `seed` of each `bend` (kinks.h). Gives the tangents of these
/// outputs, with null for 0.
SmallVector<Node*> TangentsAlongBends(Workspace& w, FuncGraph* root, ArrayRef<Node*> outputs, size_t seed);
/// An application, and the tangents of the operands that a sweep reads, with null for 0 and for the others.
struct Reading {
  Apply* apply;
  SmallVector<Node*> tangents;
};
/// Likewise from operand 1 of each `bend`. Gives the applications at which any tangent is read.
SmallVector<Reading> ReadAlongBends(Workspace& w, FuncGraph* root, const Sweep& sweep);
/// Follows the code with a mirror image of its control flow, which carries cotangents backward. In the
/// replay of a loop's trip (replay.h), the values of a branch are computed again and not saved.
void ExpandGradient(Workspace& w, Apply* marker, bool is_replay = false);

/// Leaves only the forward part of a custom_vjp.
void DropAttachment(Workspace& w, Apply* attach);
/// The backward rule of a custom_vjp: the applications from the preceding `cotangents` up to `attach`.
SmallVector<Apply*> DeferredCode(Apply* attach);

inline Error NoDerivative(const Apply& apply) {
  return kUnsupported(Str("the derivative of ", apply.primitive()->name)).At(apply.location);
}

}  // namespace sorus::autodiff
