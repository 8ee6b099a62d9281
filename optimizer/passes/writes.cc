// Turns the writes that never reach the caller's memory into their pure forms, which rules may then merge and
// drop. `private` and `alias` are removed too, unless they reach a remaining write or a field.
//
//   %y = private(%x)                 %z = update(%x, ...)
//   %z = write(%y, ...)        =>
#include "ops/ops.h"
#include "optimizer/analyses/provenance.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

Node* PureTwinOf(Workspace& w, Apply* apply) {
  if (apply->is(kPrivate)) return apply->operand(0);
  w.MoveBefore(apply);
  SmallVector<Node*, 4> operands = apply->operands();
  if (apply->is(kWriteAt)) operands.append({w.Int(0), w.Int(0)});
  const OpDef& twin = apply->is(kAlias)     ? kReshape
                      : apply->is(kWrite)   ? kUpdate
                      : apply->is(kWriteAt) ? kScatter
                                            : kUpdateStrided;
  return w.Emit(twin, operands, apply->type);
}

}  // namespace

bool PurifyWrites(Workspace& w) {
  SmallVector<Apply*> candidates;
  for (const OpDef* op : {&kWrite, &kWriteStrided, &kWriteAt, &kPrivate, &kAlias})
    candidates.append(w.ApplicationsOf(*op));
  if (candidates.empty()) return false;

  // The host recognises the caller's arrays in fields by their memory, so each stored value is a sink.
  SmallVector<const void*> sinks;
  for (const Primitive* primitive : {&kRefNew, &kRefStore})
    for (const Apply* store : w.ApplicationsOf(*primitive)) llvm::append_range(sinks, store->operands());
  Provenance provenance(w.module().roots);
  Provenance::Values given = provenance.Given();
  for (const Apply* apply : candidates)
    if (IsWrite(*apply) && given.contains(apply)) sinks.push_back(apply);
  // A pure form may simplify to an argument, so even a write to a new array stays if it reaches a sink.
  Provenance::Values observed = provenance.Reaching(sinks);
  llvm::erase_if(candidates, [&](const Apply* apply) { return observed.contains(apply); });
  for (Apply* apply : candidates) Workspace::Replace(apply, PureTwinOf(w, apply));
  return !candidates.empty();
}

}  // namespace sorus
