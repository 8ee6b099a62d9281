#include "backend/native/loops/function_facts.h"

#include <utility>

#include "abstract/types/symbols.h"

namespace sorus::native {
namespace {

/// Follows the tensors of unknown origin through jumps and updates.
llvm::DenseSet<Cell> FindAbsent(const Plan& plan, const Bodies& bodies, bool is_entry) {
  llvm::DenseSet<Cell> absent;
  for (const Parameter* parameter : plan.regions.all().front()->parameters())
    if (!is_entry || !parameter->type->is_tensor()) absent.insert_range(plan.cells(parameter));
  for (size_t known = SIZE_MAX; std::exchange(known, absent.size()) != absent.size();) {
    for (const Step& step : plan.steps) {
      auto is_absent = [&](Cell cell) { return absent.contains(cell); };
      if (step.kind != Step::Kind::kEnter &&
          (step.kind == Step::Kind::kApply || llvm::any_of(step.takes, is_absent)))
        absent.insert_range(step.makes);
      const FuncGraph* target =
          step.kind == Step::Kind::kApply ? MatchBlock(cast<Apply>(step.node)->callee()) : nullptr;
      if (!target) continue;
      const Cells& parameters = bodies.lookup(target).front().makes;
      for (auto [i, parameter] : llvm::enumerate(parameters))
        if (parameters.size() != step.takes.size() || is_absent(step.takes[i])) absent.insert(parameter);
    }
  }
  return absent;
}

}  // namespace

FunctionFacts::FunctionFacts(Plan& plan, bool lends, bool is_entry) : plan(plan), bodies(BodiesOf(plan)) {
  if (bodies.empty()) return;
  maybe_absent = FindAbsent(plan, bodies, is_entry);
  WalkBinders(plan.regions.all().front(),
              [&](const Node* node, ArrayRef<const Atom*> bound, const SymbolSet&) {
                if (bound.empty()) return;
                bound_symbols[node].assign(bound.begin(), bound.end());
                const auto* bind = dyn_cast<Apply>(node);
                if (bind && bind->is(kBind) && bind->type->is_scalar() && bind->type->dtype() == DType::kI64)
                  binds[plan.cells(bind)[0]] = bind;
              });
  for (const Step& step : plan.steps)
    if (lends && step.kind != Step::Kind::kAllocate && step.kind != Step::Kind::kZeros &&
        step.kind != Step::Kind::kPrivate)
      maybe_lent.insert_range(step.makes);
}

}  // namespace sorus::native
