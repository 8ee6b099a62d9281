#include "optimizer/expand.h"

#include <cmath>

#include "ir/blocks.h"
#include "ops/formula.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/batching/batching.h"
#include "optimizer/singularities/kinks.h"
#include "optimizer/singularities/poles.h"
#include "optimizer/singularities/roots.h"
#include "optimizer/singularities/seldom.h"
#include "optimizer/singularities/singularities.h"
#include "optimizer/singularities/squares.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

bool EndsDerivative(const Apply& apply) { return apply.is(kGradient) || apply.is(kTangents); }
bool EndsTransform(const Apply& apply) { return EndsDerivative(apply) || apply.is(kStackLanes); }
bool IsOfRareTerm(const Apply& apply) { return apply.is(kSeldom) || apply.is(kKink); }

SmallVector<Apply*> Find(ArrayRef<FuncGraph*> roots, bool (*test)(const Apply&)) {
  SmallVector<Apply*> found;
  for (FuncGraph* graph : ReachableGraphs(roots))
    for (Apply& apply : graph->body())
      if (test(apply)) found.push_back(&apply);
  return found;
}

bool IsInnermost(Apply* marker) {
  SmallVector<FuncGraph*> callees;
  for (Apply* apply : ApplicationsOf(marker->parent()->function())) {
    if (apply != marker && EndsTransform(*apply)) return false;
    if (FuncGraph* callee = CalledFunction(*apply)) callees.push_back(callee);
  }
  return Find(callees, EndsTransform).empty();
}

/// The functions that hold these markers, and all that they call.
SmallVector<FuncGraph*> FunctionsUnder(ArrayRef<Apply*> markers) {
  SmallVector<FuncGraph*> roots =
      llvm::map_to_vector(markers, [](Apply* marker) { return marker->parent()->function(); });
  return llvm::filter_to_vector(ReachableGraphs(roots), [](FuncGraph* graph) { return !graph->is_block(); });
}

/// The functions that outer derivatives will differentiate again, once the ready markers are expanded.
struct Later {
  Later(ArrayRef<Apply*> ready, ArrayRef<Apply*> pending) {
    SmallVector<Apply*> outer = llvm::filter_to_vector(pending, [&](Apply* marker) {
      return EndsDerivative(*marker) && !llvm::is_contained(ready, marker);
    });
    once = FunctionsUnder(outer);
    for (Apply* marker : outer) {
      SmallVector<FuncGraph*> under = FunctionsUnder(marker);
      for (Apply* middle : outer)
        if (middle != marker && llvm::is_contained(under, middle->parent()->function()))
          twice.append(FunctionsUnder(middle));
    }
  }

  /// How many derivatives are taken of a function, up to 3.
  int OrderOf(FuncGraph* function) const {
    return 1 + llvm::is_contained(once, function) + llvm::is_contained(twice, function);
  }

  SmallVector<FuncGraph*> once, twice;
};

/// Runs just before the ready derivatives are expanded, when the transforms inside them are plain code.
void SmoothSquares(Workspace& w, ArrayRef<Apply*> ready, const Later& later) {
  auto is_derivative = [](Apply* marker) { return EndsDerivative(*marker); };
  for (FuncGraph* function : FunctionsUnder(llvm::filter_to_vector(ready, is_derivative)))
    autodiff::SmoothSquares(w, function, later.OrderOf(function) > 1);
}

void Expand(Workspace& w, Apply* marker, const Later& later) {
  FuncGraph* function = marker->parent()->function();
  function->never_inline = false;
  if (marker->is(kStackLanes)) return ExpandLanes(w, marker);
  autodiff::SeparateStores(w);
  int order = later.OrderOf(function);
  if (order > 1) autodiff::AddCurvatureOfKinks(w, marker, order);
  if (order == 1 && marker->is(kGradient)) autodiff::AddSlopesOfRoots(w, marker);
  autodiff::BypassPoles(w, marker, order);
  return marker->is(kGradient) ? autodiff::ExpandGradient(w, marker) : autodiff::ExpandTangents(w, marker);
}

bool IsFinite(Node* x) {
  if (const Apply* cast = MatchApply(x, kCast)) return !IsInexact(cast->operand(0)->type->dtype());
  const auto* number = x->type->literal<Number>();
  return number && !IsComplex(number->dtype()) && std::isfinite(number->As<double>());
}

void LowerStrongProduct(Workspace& w, Apply* marker) {
  w.MoveBefore(marker);
  Formulas f(w);
  Num a = f(marker->operand(0)), b = f(marker->operand(1)), product = a * b;
  if (!IsFinite(b)) product = a.Is(0.0)(kSelect, product.Like(0), product);
  if (!IsFinite(a) && marker->operand(2)->integer() != 0)
    product = b.Is(0.0)(kSelect, product.Like(0), product);
  Workspace::Replace(marker, f.Fit(product, marker->type));
}

/// Removes the remaining markers, except `seldom`. Each either matters to no derivative, or starts a
/// derivative whose function always raises.
void DropMarkers(Workspace& w) {
  for (Apply* product : Find(w.module().roots, [](const Apply& apply) { return apply.is(kStrongMultiply); }))
    LowerStrongProduct(w, product);
  for (Apply* attach : Find(w.module().roots, [](const Apply& apply) { return apply.is(kAttach); }))
    autodiff::DropAttachment(w, attach);
  for (Apply* marker : Find(w.module().roots, IsMarker)) {
    if (marker->is(kSeldom)) continue;
    if (marker->is(kCheckpoint)) marker->parent()->function()->never_inline = false;
    w.MoveBefore(marker);
    if (!IsBoundary(*marker)) {
      Workspace::Replace(marker, w.Respell(marker->operand(0), marker->type));
      continue;
    }
    bool passes = marker->size() > 0 && CanStandFor(marker->operand(0)->type, marker->type);
    Workspace::Replace(marker, passes ? marker->operand(0) : w.Emit(kUndefined, {}, marker->type));
  }
  w.Refresh();
}

}  // namespace

bool HasMarkers(const Module& module) { return !Find(module.roots, IsMarker).empty(); }

bool HasDerivatives(const Module& module) { return !Find(module.roots, EndsDerivative).empty(); }

void ExpandTransforms(Workspace& w, function_ref<void()> simplify) {
  bool is_first = true;
  for (SmallVector<Apply*> pending; !(pending = Find(w.module().roots, EndsTransform)).empty();) {
    w.awaits_derivatives = HasDerivatives(w.module());
    simplify();
    pending = Find(w.module().roots, EndsTransform);
    SmallVector<Apply*> ready = llvm::filter_to_vector(pending, IsInnermost);
    if (ready.empty() && !pending.empty())
      throw kUnsupported(
          "a transform of a function that applies it again, to a depth that only the run decides")
          .At(pending[0]->location);
    if (std::exchange(is_first, false))
      for (FuncGraph* function : FunctionsUnder(Find(w.module().roots, EndsDerivative)))
        autodiff::GuardSingularities(w, function);
    Later later(ready, pending);
    SmoothSquares(w, ready, later);
    for (Apply* marker : ready) Expand(w, marker, later);
    autodiff::DropHeadings(w);
    w.Refresh();
  }
  if (Find(w.module().roots, IsOfRareTerm).empty()) return DropMarkers(w);
  simplify();
  autodiff::FoldInfinitesimals(w);
  DropMarkers(w);
  simplify();
  // In reverse order, so that the code which a marker moves under its branch is still in its block.
  for (auto markers = Find(w.module().roots, IsMarker); Apply* marker : llvm::reverse(markers))
    autodiff::LowerSeldom(w, marker);
  w.Refresh();
}

}  // namespace sorus
