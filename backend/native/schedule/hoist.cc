// Loop-invariant code motion, for values and for elements that a loop updates at a fixed place.
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// Whether a loop makes a trip. Null if it always does.
Inst* HasTrips(Builder& b, const Inst* loop) {
  if (loop->is(Kind::kWhile) || RangeOf(loop->begin).high < RangeOf(loop->index).low) return nullptr;
  return b.Less(loop->begin, loop->index);
}

bool MayLeave(const Inst* inst) {
  auto leaves = [&](const Inst* inner) { return inner->is(Kind::kCheck) || inner->is(Kind::kWhile); };
  return leaves(inst) || inst->is(Kind::kExit) || Find(inst, leaves) || FindExitFrom(inst);
}

class Hoister {
 public:
  Hoister(Builder& b, Inst* loop) : b_(b), loop_(loop), has_exit_(FindExitFrom(loop) != nullptr) {
    Walk(loop, [&](const Inst* inst) {
      if (inst->is(Kind::kSet) || inst->writes_memory()) ++writes_[inst->target];
      if (inst->is(Kind::kGet)) read_.insert(inst->target);
    });
  }

  /// `always` says that each trip reaches the start of this body.
  void Visit(Body& body, bool always) {
    for (Inst* inst : std::exchange(body, {})) {
      if (MayMove(*inst, always)) {
        if (inst->is(Kind::kLoad) && IsSafe(*inst)) {
          inst->mask = nullptr;
        } else if (!inst->is_pure() && !inst->is(Kind::kGet)) {
          inst->mask = b_.And(HasTrips(b_, loop_), inst->mask);
        }
        b_.Append(inst);
        continue;
      }
      body.push_back(inst);
      if (inst->is(Kind::kIf) || inst->is(Kind::kBlock)) {
        Visit(inst->body, always && inst->is(Kind::kBlock));
        Visit(inst->otherwise, false);
      }
      always = always && !MayLeave(inst);
    }
  }

 private:
  /// Whether a load may run where the program would not have run it. In lanes, idle ones would take part.
  bool IsSafe(const Inst& load) const {
    bool is_in_lanes = false;
    for (const Inst* outer = loop_; outer; outer = outer->parent)
      is_in_lanes |= outer->is(Kind::kFor) && outer->lanes;
    return !is_in_lanes && !load.target->may_be_absent && IsAlwaysInBounds(b_.routine, &load);
  }

  bool MayMove(const Inst& inst, bool always) const {
    bool is_invariant = true;
    b_.routine.ForEachUse(inst,
                          [&](const Inst* used) { is_invariant &= used != loop_ && !loop_->Contains(used); });
    if (!is_invariant || loop_->Contains(inst.target) || inst.is(Kind::kAny)) return false;
    if (inst.is(Kind::kGet)) return !writes_.contains(inst.target);
    if (inst.parent->is_cold && inst.parent != loop_) return false;
    if (inst.is_pure()) return inst.parent == loop_ || CostOf(inst.op) == 1;
    if (inst.is(Kind::kLoad)) return !writes_.contains(inst.target) && (always || IsSafe(inst));
    // A variable that every trip only sets, and to one value.
    return inst.is(Kind::kSet) && always && !has_exit_ && writes_.lookup(inst.target) == 1 &&
           !read_.contains(inst.target) && !inst.target->lanes;
  }

  Builder& b_;
  Inst* loop_;
  bool has_exit_;
  llvm::SmallDenseMap<const Inst*, int, 8> writes_;  // How many the loop has of each variable and memory.
  llvm::SmallDenseSet<const Inst*, 8> read_;         // Variables.
};

/// The loops inside `scope`, each after those inside it.
SmallVector<Inst*> InnerLoopsFirst(const Inst* scope) {
  SmallVector<Inst*> loops;
  Walk(scope, [&](Inst* inst) {
    if (inst->is_loop()) loops.push_back(inst);
  });
  std::ranges::reverse(loops);
  return loops;
}

/// Replaces the accesses to the element that `store` writes, if no other access of the loop can meet it.
/// With `keeps_stores`, only the loads go.
///
/// Others may meet it if all of them only add, as in `f[i] += d; f[j] -= d`. The variable is then added back
/// at the end.
void Promote(const PassContext& cx, Inst* loop, const Inst store, bool keeps_stores) {
  Routine& routine = cx.routine;
  SmallVector<Inst*> same;
  bool is_alone = true;
  Walk(loop, [&](Inst* inst) {
    if (inst->target != store.target) return;
    if (inst->index == store.index && inst->dtype == store.dtype && !inst->is(Kind::kAccumulate)) {
      same.push_back(inst);
    } else {
      is_alone = is_alone && NeverMeet(routine, loop, &store, inst);
    }
  });
  auto is_load = [](const Inst* access) { return access->is(Kind::kLoad); };
  auto only_adds = [&] {
    std::optional<Histogram> histogram = MatchHistogram(store.target, Users(routine, loop), cx.strict_fp);
    return histogram && histogram->op == ScalarOp::kAdd && !keeps_stores && !store.target->is_visible;
  };
  if ((!is_alone && !only_adds()) || (keeps_stores && llvm::none_of(same, is_load))) return;
  bool is_certain = store.parent == loop && !store.mask;
  bool is_reached = is_certain && !Find(loop, Kind::kCheck) && !FindExitFrom(loop);
  // Bounds say nothing of an array that exists only where the program gets to it.
  if (!is_reached && store.target->may_be_absent) return;
  Replace(routine, loop, [&](Builder& b) {
    auto copy = [&](Kind kind, Inst* mask) {
      Inst* access = b.Add(store);
      access->kind = kind;
      access->mask = mask;
      access->operands.clear();
      return access;
    };
    Inst* exists = HasTrips(b, loop);
    if (!is_reached)
      for (auto [index, size] : llvm::zip(store.position, store.shape))
        exists = b.And(exists, b.And(b.AtMost(0, index), b.Less(index, size)));
    Inst* zero = is_alone ? nullptr : b.Constant(IdentityOf(ScalarOp::kAdd, store.dtype));
    Inst* variable = b.Variable(is_alone || is_certain ? copy(Kind::kLoad, exists) : zero);
    // This keeps the user's order if nothing else does meet the element.
    if (!is_alone && is_certain) copy(Kind::kStore, exists)->operands = {zero};
    Inst* written = is_certain || keeps_stores ? nullptr : b.Variable(b.Bool(false));
    for (Inst* access : same) {
      if (written && access->is(Kind::kStore))
        InsertBefore(routine, access, [&](Builder& at) { at.Set(written, at.Bool(true), access->mask); });
      if (keeps_stores && !is_load(access))
        InsertBefore(routine, access, [&](Builder& at) { at.Add(*access); });
      BecomeVariableAccess(access, variable);
    }
    b.Append(loop);
    if (keeps_stores) return;
    Inst* last = b.Get(variable);
    Inst* changes = written ? b.Get(written) : exists;
    if (!is_alone) last = b.Compute(ScalarOp::kAdd, {last, copy(Kind::kLoad, changes)});
    copy(Kind::kStore, changes)->operands = {last};
  });
}

}  // namespace

void Hoist(Routine& routine, Inst* scope) {
  for (Inst* loop : InnerLoopsFirst(scope))
    InsertBefore(routine, loop, [&](Builder& b) { Hoister(b, loop).Visit(loop->body, true); });
}

void PromoteElements(const PassContext& cx, Inst* scope) {
  Routine& routine = cx.routine;
  for (Inst* loop : InnerLoopsFirst(scope)) {
    if (loop->is_product || Find(loop, Kind::kParallel)) continue;
    SmallVector<Inst*> stores;
    auto varies = [&](Dim dim) { return routine.VariesIn(dim, loop); };
    Walk(loop, [&](Inst* inst) {
      if (inst->is(Kind::kStore) && !inst->shape.empty() && !loop->Contains(inst->target) &&
          !varies(inst->index) && llvm::none_of(inst->position, varies) && llvm::none_of(inst->shape, varies))
        stores.push_back(inst);
    });
    for (const Inst* store : stores) {
      // The caller must find each write made, whatever ends the loop.
      bool keeps_stores =
          FindExitFrom(loop) || (store->target->is_visible && (Find(loop, Kind::kCheck) || MayRunLong(loop)));
      if (store->is(Kind::kStore)) Promote(cx, loop, *store, keeps_stores);
    }
  }
}

}  // namespace sorus::native
