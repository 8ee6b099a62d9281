// A norm has a kink at 0, where its slope is taken to be 0, but its square is smooth. The chain rule cannot
// see that: it gives abs(x) * abs(x) no curvature at 0. So such a square gets a surrogate without the norm:
//
//   %n = hypot(%a, %b)  %y = multiply(%n, %n)    =>    surrogate(%y, %a * %a + %b * %b)
//
// A norm is an abs, a hypot or a square root. It is followed through variables, loops and the elements of
// arrays, within one function.
#pragma once

#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// With `for_curvature`, also finds the squares that only a second derivative can tell from a kink, and whose
/// surrogates cost time: (r / s) ** 2, k * r * r, r ** p for an even p, and hypot(r, b).
void SmoothSquares(Workspace& w, FuncGraph* function, bool for_curvature);

}  // namespace sorus::autodiff
