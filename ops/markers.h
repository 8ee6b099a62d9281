// Markers say where a transform starts and ends, inside a function that is not inlined. They have types but
// no evaluation: optimizer/expand.cc replaces them all by ordinary code.
//
//   grad:        %x = watch(%given) ... seed(%y, %dy)  %dxs = gradient(%x, ...)
//   jvp:         %x = perturb(%given, %dx) ... %dys = tangents(%y, ...)
//   vmap:        %x = lane(%all) ... %ys = stack_lanes(%count, %y, ...)
//   custom_vjp:  %xs = detach(%given) ... %dys = cotangents(%ys) ... %result = attach(%ys, %given, %dxs)
//
// The others say how a value is differentiated. They have rules as operators do, and last until the outermost
// derivative is expanded, so they hold at every order.
#pragma once

#include "abstract/operators/op_def.h"
#include "ops/formula.h"

namespace sorus {

extern const OpDef kWatch, kSeed, kGradient, kPerturb, kTangents, kLane, kStackLanes;
extern const OpDef kDetach, kCotangents, kAttach, kStopGradient, kCheckpoint;
extern const OpDef kSurrogate, kStrongMultiply, kDifferentiable, kKink, kKinkSide, kKinkAdjoint,
    kInfinitesimal, kSeldom;

ArrayRef<const OpDef*> Markers();
bool IsMarker(const Apply& apply);
/// Whether a marker is one of those that have no derivative rules.
inline bool IsBoundary(const Apply& apply) { return IsMarker(apply) && !OperatorOf(&apply)->tangent; }

Num AnyOf(Num bools);
/// The length and direction of the vectors along a last axis. `length` and `is_nonzero` keep it, with size 1.
struct Polar {
  explicit Polar(Num x);
  Num length, is_nonzero, direction;
};

/// Whether a value of this type holds floats, other than through a reference.
bool HasTangent(Type type);
bool HoldsReference(Type type);

}  // namespace sorus
