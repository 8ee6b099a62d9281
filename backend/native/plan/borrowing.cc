// Lets the result of `ref_load` borrow the field's reference, where that is sure to outlast it. In
//
//     %next = ref_load(%node, 1)    %x = ref_load(%next, 0)    %y = slice(%x, %i, None, 1)
//
// no count changes, and %node is kept until the slice has been read.
#include "backend/native/plan/plan.h"

namespace sorus::native {
namespace {

const Apply* ApplyOf(const Step& step) {
  return step.kind == Step::Kind::kApply ? cast<Apply>(step.node) : nullptr;
}

/// Whether a call, `ref_store` or `ref_take` may drop the reference in the field that `load` read.
bool MayEmpty(const Step& step, const Apply& load) {
  const Apply& apply = *ApplyOf(step);
  return step.is_call() || (apply.operand(0)->type == load.operand(0)->type &&
                            apply.operand(1)->type->value() == load.operand(1)->type->value());
}

}  // namespace

void BorrowFields(Plan& plan) {
  llvm::DenseMap<Cell, const Apply*> loads;
  for (const Step& step : plan.steps) {
    if (!ApplyOf(step) || !ApplyOf(step)->is(kRefLoad)) continue;
    for (Cell cell : step.makes)
      if (plan.is_counted(cell)) loads[cell] = ApplyOf(step);
  }
  if (loads.empty()) return;
  auto lender = [&](Cell cell) { return plan.cells(loads[cell]->operand(0))[0]; };

  llvm::DenseSet<Cell> borrowed(llvm::from_range, llvm::make_first_range(loads));
  PlaceRetainsAndReleases(plan, [&](const Step& step, const LiveCells& after) {
    for (Cell cell : step.takes) borrowed.erase(cell);
    const Apply* apply = ApplyOf(step);
    if (!apply || !(step.is_call() || apply->is(kRefStore) || apply->is(kRefTake))) return;
    // A borrowed cell depends on its lender too, and so on up to a cell that owns its reference.
    for (Cell live : after)
      for (Cell cell = live; loads.contains(cell); cell = lender(cell))
        if (MayEmpty(step, *loads[cell])) borrowed.erase(cell);
  });

  for (Step& step : plan.steps)
    for (Cell& cell : step.reads)
      while (borrowed.contains(cell)) cell = lender(cell);
  plan.borrowed = std::move(borrowed);
  PlaceRetainsAndReleases(plan);
}

}  // namespace sorus::native
