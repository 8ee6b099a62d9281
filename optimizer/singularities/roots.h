// A square root r has an infinite slope at 0, but y = cos(r) is 1 - r * r / 2 + ..., and so has a finite
// slope along the radicand. The chain rule gives 0 * inf. So for a gradient, each elementwise function of a
// root gains
//
//   (its second derivative along r) * radicand / 2,    where the radicand is 0
//
// Likewise for `asin`, `acos` and `acosh`, which leave their values at 1 and -1 as the root of |1 - x * x|
// does.
#pragma once

#include "optimizer/autodiff/activity.h"

namespace sorus::autodiff {

/// Runs just before a gradient is expanded, unless another derivative will be taken of it (kinks.h).
void AddSlopesOfRoots(Workspace& w, Apply* marker);

/// Whether a cotangent of 0 may win over the infinite slope of such a root: either it gets the term above, or
/// it is a distance, whose slope at 0 is 0.
bool MayLoseToZero(const Apply& root, const Activity& active);

}  // namespace sorus::autodiff
