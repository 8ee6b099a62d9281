// The eigenvectors of a repeated eigenvalue have no derivative, though those of a simple one do. A cotangent
// of 0 does not show that they went unused: in (v * log(w)) @ v.T at the identity it is 0, and the true
// gradient is not. So this tracks at run time which elements come from such vectors, for as long as the
// program may still pick among them or sum over all of them (ties.h). The derivative then raises if any such
// element remains:
//
//   f(v[:, -1])    =>    f(v[:, -1] + 0 * differentiable(sum(v), not repeated[-1], 1, "eigenvectors ..."))
#pragma once

#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// Must come once, before any derivative of the function.
void GuardSingularities(Workspace& w, FuncGraph* function);

}  // namespace sorus::autodiff
