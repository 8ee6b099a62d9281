// A Python index costs two checks and a wrap:
//
//     check i < n    check -n <= i    %j = i + select(i < 0, n, 0)
//
// Nearly always none of them does anything. This puts all three behind one test, `cold if not 0 <= i < n`.
// A vector loop then leaves the trips that take this branch to its scalar loop.
#include "backend/native/schedule/guard.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

void Wrap(Routine& routine, Inst* wrap) {
  Inst *index = wrap->operands[0]->operands[0], *size = wrap->operands[1];
  Dim i = routine.DimOf(index), n = routine.DimOf(size);
  Body& siblings = wrap->siblings();
  SmallVector<Inst*, 2> checks;
  for (Inst* earlier : llvm::reverse(llvm::make_range(siblings.begin(), llvm::find(siblings, wrap)))) {
    if (earlier->is_pure()) continue;
    if (!earlier->is(Kind::kCheck) || earlier->mask) break;
    SmallVector<Inequality, 2> tested = InequalitiesOf(routine, earlier->operands[0], true);
    auto is = [&](Dim low, Dim high, int64_t gap) {
      return tested[0].low == low && tested[0].high == high && tested[0].gap == gap;
    };
    if (tested.size() != 1 || !(is(i, n, 1) || is(-n, i, 0))) break;
    checks.insert(checks.begin(), earlier);
  }
  if (checks.empty()) return;
  // With both checks passed, the sum of the index and the wrap is in [0, n).
  for (Inst* later : siblings)
    if (checks.size() == 2 && later->is(Kind::kOverflows) && later->op == kAdd &&
        llvm::equal(later->operands, std::array{index, wrap}))
      Become(later, routine.Constant(Number::Bool(false)));
  std::erase_if(siblings, [&](const Inst* inst) { return llvm::is_contained(checks, inst); });
  const Inst* source = index->computes(kCast) ? index->operands[0] : index;
  if (source->is(Kind::kLoad) && RangeOf(n).low >= 0) {
    // Data may well have many negative indices, so the wrap stays, and the test is of its result.
    InsertAfter(routine, wrap, [&](Builder& b) {
      Inst* wrapped = b.Compute(kAdd, {index, wrap});
      b.If(b.Not(b.And(b.Compute(kLessEqual, {b.Index(0), wrapped}), b.Compute(kLess, {wrapped, size}))),
           [&] {
             for (Inst* check : checks) b.Append(check);
           })
          ->is_cold = true;
    });
    return;
  }
  InsertBefore(routine, wrap, [&](Builder& b) {
    Inst* wrapped = b.Variable(index);
    Inst* is_plain = b.And(b.Compute(kLessEqual, {b.Index(0), index}), b.Compute(kLess, {index, size}));
    b.If(b.Not(is_plain), [&] {
       for (Inst* check : checks) b.Append(check);
       b.Set(wrapped, b.Compute(kAdd, {index, b.Select(wrap->operands[0], size, b.Index(0))}));
     })->is_cold = true;
    Become(wrap, b.Index(routine.DimOf(b.Get(wrapped)) - i));
  });
}

}  // namespace

void WrapIndices(const PassContext& cx) {
  SmallVector<Inst*> wraps;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (IsWrapOfIndex(*inst)) wraps.push_back(inst);
  });
  for (Inst* wrap : wraps) Wrap(cx.routine, wrap);
}

}  // namespace sorus::native
