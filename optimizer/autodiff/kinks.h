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

/// Runs just before a derivative is expanded. `order` counts that derivative and those that will be taken of
/// it. At order 1 the term matters only for a root of something other than a sum of squares: cos(sqrt(x)) has
/// slope -1/2 at 0. At order 3 the term is not enough, so its second derivative is made NaN.
Status AddCurvatureOfKinks(Workspace& w, Apply* marker, int order);
/// Runs after the expansion, and replaces each remaining `heading` by zeros.
void DropHeadings(Workspace& w);

}  // namespace sorus::autodiff
