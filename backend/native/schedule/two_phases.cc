#include "backend/native/schedule/two_phases.h"

#include "backend/native/schedule/cost.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// Takes from a copy of a loop all that it does to the world, but for what `stays`.
void KeepOnly(Inst* copy, function_ref<bool(const Inst*)> stays) {
  EraseIf(copy, [&](const Inst* inst) {
    bool writes = (inst->writes_memory() || inst->is(Kind::kSet)) && !copy->Contains(inst->target);
    return (writes || inst->is(Kind::kCheck) || inst->is(Kind::kPoll)) && !stays(inst);
  });
}

/// Whether a part of a loop can run by itself, and in less than this share of the loop's time.
bool IsCheapSlice(const PassContext& cx, const Inst* slice, const Inst* loop, double share) {
  bool reads_stale = Find(slice, [&](const Inst* read) {
    auto changes_it = [&](const Inst* inst) { return inst->writes_memory() && inst->target == read->target; };
    return !slice->Contains(read->target) &&
           (read->is(Kind::kGet) || (read->is(Kind::kLoad) && Find(loop, changes_it)));
  });
  auto cost = [&](const Inst* each) { return CostModel(cx.routine, cx.target).Trip(each); };
  return !reads_stale && (cost(slice) < share * cost(loop) || Grain() == 1);
}

}  // namespace

void Speculate(const Inst* loop) {
  Walk(loop, [](Inst* inst) {
    if (!inst->is(Kind::kCheck)) return;
    inst->origin = nullptr;
    inst->operands.truncate(1);
  });
}

Inst* MakeRehearsal(const PassContext& cx, Inst* loop) {
  Inst* copy = TrialCopy(cx.routine, loop);
  KeepOnly(copy, [](const Inst* inst) { return inst->is(Kind::kCheck) || inst->is(Kind::kPoll); });
  Speculate(copy);
  Simplify(cx.routine, copy);
  return IsCheapSlice(cx, copy, loop, 0.6) ? copy : nullptr;
}

std::optional<Deferral> Deferral::Make(const PassContext& cx, Inst* loop,
                                       function_ref<bool(const Inst*)> is_deferred) {
  Deferral deferral{TrialCopy(cx.routine, loop)};
  KeepOnly(deferral.commit, is_deferred);
  SmallVector<Inst*> stores;
  Walk(deferral.commit, [&](Inst* inst) {
    if (is_deferred(inst)) stores.push_back(inst);
  });
  for (Inst* store : stores) {
    Dim size = Product(store->shape);
    Inst*& scratch = deferral.scratch[store->target];
    if (!scratch)
      scratch = cx.routine.New(
          {.kind = Kind::kScratch, .dtype = store->dtype, .index = size, .origin = store->origin});
    if (store->shape.empty() || scratch->index != size || scratch->dtype != store->dtype ||
        cx.routine.VariesIn(size, deferral.commit))
      return std::nullopt;
    InsertBefore(cx.routine, store, [&](Builder& b) {
      store->operands[0] = b.Load(scratch, store->dtype, store->index, store->mask);
    });
  }
  RemoveDeadInstructions(cx.routine, deferral.commit, /*loops_end=*/true);
  Simplify(cx.routine, deferral.commit);
  return IsCheapSlice(cx, deferral.commit, loop, 0.5) ? std::optional(deferral) : std::nullopt;
}

void Deferral::Redirect(Builder& b, Inst* loop) const {
  for (auto [buffer, own] : scratch) b.Append(own);
  Walk(loop, [&](Inst* inst) {
    if (Inst* own = inst->is(Kind::kStore) ? scratch.lookup(inst->target) : nullptr) inst->target = own;
  });
}

}  // namespace sorus::native
