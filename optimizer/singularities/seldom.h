// The terms for kinks and ties (kinks.h, ties.h) are 0 at almost every point, and should cost nothing there.
// Once all derivatives are expanded, much of their code is multiplied by an `infinitesimal`, and folds to 0.
// The rest ends in a `seldom`, and moves under its condition:
//
//   %t = matmul(%a, %b)  %y = seldom(%t, %hit)    =>    %y = matmul(%a, %b) if %hit else 0
#pragma once

#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// Replaces by zeros what is a multiple of an `infinitesimal`, a `kink` or a `kink_adjoint`.
void FoldInfinitesimals(Workspace& w);
/// Replaces a `seldom` by a branch, and sinks into the taken arm the code that only the marker needs.
void LowerSeldom(Workspace& w, Apply* marker);

}  // namespace sorus::autodiff
