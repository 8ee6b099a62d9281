// `abs` and the norms have slope 0 at 0, so the chain rule gives cos(abs(x)) no curvature there. What it
// drops is the part of r = |u| that is odd about the kink: k = |du|. That cancels between the two sides to
// first order, but not to second. So a function y that is differentiated twice becomes
//
//   y + (the second derivative of y along k, at all its kinks) / 2
//
// whose new term is 0, and has slope 0. Two sweeps of forward mode make the term, so it follows r wherever a
// tangent can go. Where y is smooth its second derivatives are then exact, and where it is linear in r, as an
// L1 penalty is, there is no term.
#pragma once

#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// These steer the sweeps, and are gone before any pass runs.
///
///   bend(r, p, q)    r, whose tangent gains p in the first sweep and q in the second
///   one_sided(u)     u plus its tangent in the first sweep, and a constant to both
///   heading(u)       the tangent of u in the jvp that is being expanded
extern const OpDef kBend, kOneSided, kHeading;

/// Runs just before a derivative is expanded, if another will be taken of it. `order` counts them all. At
/// order 3 the term is not enough, so its second derivative is made NaN.
void AddCurvatureOfKinks(Workspace& w, Apply* marker, int order);
/// Replaces each `bend` and `one_sided` by its first operand.
void DropBends(FuncGraph* root);
/// Runs after the expansion, and replaces each remaining `heading` by zeros.
void DropHeadings(Workspace& w);

}  // namespace sorus::autodiff
