// Loop versioning. In
//
//     for i in 0 to n { check i < 100 ... }
//
// the check holds on every trip if n <= 100. So the nest gets a copy without it, behind that test. The other
// arm is the nest as it was, which raises what it should.
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

class CheckGuarder {
 public:
  CheckGuarder(Routine& routine, Inst* nest) : routine_(routine), nest_(nest), guard_(routine, nest) {}

  void Run() {
    Walk(nest_, [&](Inst* inst) {
      if (!inst->is(Kind::kCheck) && !IsWrapOfIndex(*inst)) return;
      // A proof that needs no test serves both arms.
      Guard alone(routine_, nest_), more = guard_;
      if (!Decide(inst, alone)) return;
      if (alone.empty()) {
        inst->operands[0] = routine_.Constant(Number::Bool(inst->is(Kind::kCheck)));
      } else if (HasPlainPath(routine_, inst, nest_) && Decide(inst, more)) {
        guard_ = more;
        decided_.push_back(inst);
      }
    });
    if (decided_.empty()) return;
    Replace(routine_, nest_, [&](Builder& b) {
      auto fast = [&] {
        Cloner copy(b);
        copy.Clone(nest_);
        for (Inst* inst : decided_) copy[inst]->operands[0] = b.Bool(inst->is(Kind::kCheck));
      };
      b.If(guard_.Emit(b), fast, [&] { b.Append(nest_); });
    });
    nest_->is_cold = true;
  }

 private:
  bool Decide(Inst* inst, Guard& guard) const {
    Inst* condition = inst->operands[0];
    bool is_check = inst->is(Kind::kCheck);
    if (is_check && condition->computes(kInvert) && condition->operands[0]->is(Kind::kOverflows))
      return guard.RulesOut(*condition->operands[0]);
    SmallVector<Inequality, 2> needed = InequalitiesOf(routine_, condition, is_check);
    if (needed.empty()) return is_check && inst->parent->is_loop() && guard.Require(*inst);
    return llvm::all_of(needed, [&](const Inequality& each) {
      std::optional<Dim> least = guard.Least(each.margin(), inst);
      if (!least || !guard.IsExact(each)) return false;
      // An index such as i - k may well be meant to count from the end.
      bool subtracts = llvm::any_of(least->terms(), [](const Term& term) { return term.coefficient < 0; });
      return (is_check || !subtracts) && guard.Require(*least);
    });
  }

  Routine& routine_;
  Inst* nest_;
  Guard guard_;
  SmallVector<Inst*> decided_;
};

/// Drops the tests for overflow of a variable that starts small and only counts. No run is long enough.
void TrustCounters(Routine& routine) {
  Users users(routine, routine.root());
  auto is_step = [&](const Inst* step, const Inst* variable) {
    return (step->op == kAdd || step->op == kSubtract) && step->operands[0]->is(Kind::kGet) &&
           step->operands[0]->target == variable && Partials::HasSmallTerm(routine, step);
  };
  Walk(routine.root(), [&](Inst* test) {
    const Inst* variable = test->is(Kind::kOverflows) ? test->operands[0]->target : nullptr;
    if (!variable || !is_step(test, variable)) return;
    bool only_counts = llvm::all_of(users.of(variable), [&](const Inst* access) {
      if (access->is(Kind::kGet)) return true;
      Inst* value = access->operands[0];
      Guard guard(routine, routine.root());
      return (value->is(Kind::kCompute) && is_step(value, variable)) ||
             (guard.Fits(routine.DimOf(value), 60) && guard.empty());
    });
    if (only_counts) Become(test, routine.Constant(Number::Bool(false)));
  });
}

}  // namespace

void GuardChecks(const PassContext& cx) {
  TrustCounters(cx.routine);
  for (Inst* nest : OutermostLoops(cx.routine)) CheckGuarder(cx.routine, nest).Run();
  // Bounds that a nest reads as it goes can be tested only just before their loop.
  SmallVector<Inst*> rows;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (inst->is(Kind::kFor) && !HasLoop(inst) && !IsCold(inst) && HasLengthOfData(cx.routine, inst))
      rows.push_back(inst);
  });
  for (Inst* row : rows) CheckGuarder(cx.routine, row).Run();
}

}  // namespace sorus::native
