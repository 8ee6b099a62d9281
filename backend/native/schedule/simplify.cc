// Cleans the control flow of a routine, and removes what nothing needs.
#include "backend/native/schedule/passes.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// Whether control never reaches the end of a body.
bool Leaves(const Body& body) {
  const Inst* last = body.empty() ? nullptr : body.back();
  return last && (last->is(Kind::kExit) ||
                  (last->is(Kind::kCheck) && !last->mask && last->operands[0]->integer() == 0));
}

/// Whether it costs less to run both arms of a branch under masks than to mispredict it now and then.
bool IsWorthMasking(const Inst& branch) {
  constexpr int kMispredictionShare = 10;
  if (branch.is_cold) return false;
  int cost = 0;
  for (const Inst* inst : llvm::concat<Inst* const>(branch.body, branch.otherwise)) {
    bool may_run_anyway = inst->is_pure() || inst->is(Kind::kGet) || inst->is(Kind::kVariable);
    if (!may_run_anyway && !inst->is(Kind::kSet) && !inst->is(Kind::kCheck)) return false;
    if (inst->is(Kind::kCompute))
      cost += CostOf(inst->op) == 1 || inst->operands.back()->integer() ? 1 : kMispredictionShare;
  }
  return cost < kMispredictionShare;
}

class ControlSimplifier {
 public:
  explicit ControlSimplifier(Routine& routine) : b_(routine) {}

  /// `following` has the blocks that end where this body does.
  void Visit(Inst* parent, Body& body, SmallVector<const Inst*, 4> following) {
    if (!body.empty() && body.back()->is(Kind::kExit) && llvm::is_contained(following, body.back()->target)) {
      body.pop_back();
      changed = true;
    }
    Body old = std::exchange(body, {});
    b_.Inside(parent, body, [&] {
      for (Inst* inst : old) {
        if (inst->kind >= Kind::kIf) {
          bool is_last = inst == old.back() && (inst->is(Kind::kIf) || inst->is(Kind::kBlock));
          VisitControl(inst, is_last ? following : SmallVector<const Inst*, 4>());
        } else {
          b_.Append(inst);
        }
        if (Leaves(body)) break;
      }
    });
  }

  bool changed = false;

 private:
  void VisitControl(Inst* inst, SmallVector<const Inst*, 4> following) {
    if (inst->is(Kind::kBlock)) following.push_back(inst);
    Visit(inst, inst->body, following);
    Visit(inst, inst->otherwise, following);
    if (inst->is(Kind::kIf)) return VisitIf(inst);
    auto exits_here = [&](const Inst* inner) { return inner->target == inst; };
    if (inst->is(Kind::kBlock) && !Find(inst, exits_here)) return Splice(inst->body);
    b_.Append(inst);
  }

  void Splice(Body& body) {
    for (Inst* inst : std::exchange(body, {})) b_.Append(inst);
    changed = true;
  }

  void VisitIf(Inst* branch) {
    if (!branch->otherwise.empty() && !Leaves(branch->body) &&
        (branch->body.empty() || Leaves(branch->otherwise))) {
      std::swap(branch->body, branch->otherwise);
      branch->operands[0] = b_.Not(branch->operands[0]);
      changed = true;
    }
    Body rest = Leaves(branch->body) ? std::exchange(branch->otherwise, {}) : Body();
    Inst* store = JoinStores(branch);
    if (IsWorthMasking(*branch)) {
      Mask(branch->body, branch->operands[0]);
      if (!branch->otherwise.empty()) Mask(branch->otherwise, b_.Not(branch->operands[0]));
    } else {
      b_.Append(branch);
    }
    if (store) {
      store->operands[0] = b_.Get(store->operands[0]);
      b_.Append(store);
    }
    if (!rest.empty()) Splice(rest);
  }

  void Mask(const Body& arm, Inst* condition) {
    for (Inst* inst : arm) {
      if (inst->is(Kind::kSet) || inst->is(Kind::kCheck)) inst->mask = b_.And(condition, inst->mask);
      b_.Append(inst);
    }
    changed = true;
  }

  /// If both arms end by storing to one element, makes them set a variable instead. Gives one of the stores,
  /// with that variable as its operand.
  Inst* JoinStores(Inst* branch) {
    if (branch->body.empty() || branch->otherwise.empty()) return nullptr;
    // In a vector loop, it is too late to find out whether the variable needs lanes.
    for (const Inst* around = LoopAround(branch); around; around = LoopAround(around))
      if (around->lanes) return nullptr;
    Inst *first = branch->body.back(), *second = branch->otherwise.back();
    auto is_plain_store = [](const Inst* inst) { return inst->is(Kind::kStore) && !inst->mask; };
    auto is_local = [&](Dim dim) { return !dim.is_unknown() && b_.routine.VariesIn(dim, branch); };
    if (!is_plain_store(first) || !is_plain_store(second) || first->target != second->target ||
        first->index != second->index || first->dtype != second->dtype || is_local(first->index) ||
        llvm::any_of(first->position, is_local) || llvm::any_of(first->shape, is_local))
      return nullptr;
    Inst* variable = b_.Variable(b_.Constant(Number({first->dtype})));
    for (Body* arm : {&branch->body, &branch->otherwise}) {
      Inst* value = arm->back()->operands[0];
      arm->pop_back();
      b_.Inside(branch, *arm, [&] { b_.Set(variable, value); });
    }
    first->operands[0] = variable;
    changed = true;
    return first;
  }

  Builder b_;
};

}  // namespace

bool SimplifyControl(Routine& routine, Inst* scope) {
  ControlSimplifier simplifier(routine);
  simplifier.Visit(scope, scope->body, {scope});
  return simplifier.changed;
}

void RemoveDeadInstructions(Routine& routine, Inst* scope, bool loops_end) {
  // A write matters once something reads its variable or its scratch, and an exit once its block does
  // anything.
  llvm::DenseMap<const Inst*, SmallVector<Inst*, 2>> writes;
  llvm::DenseSet<const Inst*> live;
  SmallVector<Inst*, 32> waiting;
  auto keep = [&](Inst* inst) {
    if (inst && !inst->is_global() && live.insert(inst).second) waiting.push_back(inst);
  };
  Walk(scope, [&](Inst* inst) {
    bool is_write = inst->is(Kind::kSet) || inst->writes_memory() || inst->is(Kind::kExit);
    if (is_write && scope->Contains(inst->target) && !inst->target->is(Kind::kRotation)) {
      writes[inst->target].push_back(inst);
    } else if (is_write || inst->is(Kind::kCheck) || inst->is(Kind::kPoll) ||
               (inst->is(Kind::kWhile) && !loops_end) || (inst->is(Kind::kParallel) && inst->target)) {
      keep(inst);
    }
  });
  llvm::for_each(routine.results, keep);
  while (!waiting.empty()) {
    Inst* inst = waiting.pop_back_val();
    routine.ForEachUse(*inst, keep);
    keep(inst->parent);
    keep(inst->target);
    if (auto found = writes.find(inst); found != writes.end()) llvm::for_each(found->second, keep);
  }
  EraseIf(scope, [&](const Inst* inst) { return !live.contains(inst); });
}

void Simplify(Routine& routine, Inst* scope) {
  constexpr int kMaxRounds = 6;
  for (int round = 0; round < kMaxRounds; ++round) {
    NumberValues(routine, scope);
    RemoveDeadInstructions(routine, scope);
    if (!SimplifyControl(routine, scope)) return;
  }
}

}  // namespace sorus::native
