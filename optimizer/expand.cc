#include "optimizer/expand.h"

#include "ir/blocks.h"
#include "llvm/Support/SaveAndRestore.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/batching/batching.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

bool EndsTransform(const Apply& apply) {
  return apply.is(kGradient) || apply.is(kTangents) || apply.is(kStackLanes);
}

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

Status Expand(Workspace& w, Apply* marker) {
  marker->parent()->function()->never_inline = false;
  if (marker->is(kStackLanes)) return ExpandLanes(w, marker);
  autodiff::SeparateStores(w);
  return marker->is(kGradient) ? autodiff::ExpandGradient(w, marker) : autodiff::ExpandTangents(w, marker);
}

/// What is left matters to no derivative, or starts one whose function always raises.
void DropMarkers(Workspace& w) {
  for (Apply* attach : Find(w.module().roots, [](const Apply& apply) { return apply.is(kAttach); }))
    autodiff::DropAttachment(w, attach);
  for (Apply* marker : Find(w.module().roots, IsMarker)) {
    if (marker->is(kCheckpoint)) marker->parent()->function()->never_inline = false;
    w.MoveBefore(marker);
    bool passes = marker->size() > 0 && CanStandFor(marker->operand(0)->type, marker->type);
    Workspace::Replace(marker, passes ? marker->operand(0) : w.Emit(kUndefined, {}, marker->type));
  }
  w.Refresh();
}

}  // namespace

bool HasMarkers(const Module& module) { return !Find(module.roots, IsMarker).empty(); }

Status ExpandTransforms(Workspace& w, function_ref<Status()> simplify) {
  for (SmallVector<Apply*> pending; !(pending = Find(w.module().roots, EndsTransform)).empty();) {
    llvm::SaveAndRestore keep(w.awaits_derivatives,
                              llvm::any_of(pending, [](Apply* marker) { return !marker->is(kStackLanes); }));
    SORUS_CHECK(simplify());
    pending = Find(w.module().roots, EndsTransform);
    SmallVector<Apply*> ready = llvm::filter_to_vector(pending, IsInnermost);
    if (ready.empty() && !pending.empty())
      return kUnsupported(
                 "a transform of a function that applies it again, to a depth that only the run decides")
          .At(pending[0]->location);
    for (Apply* marker : ready) SORUS_CHECK(Expand(w, marker));
    w.Refresh();
  }
  return DropMarkers(w), Ok();
}

}  // namespace sorus
