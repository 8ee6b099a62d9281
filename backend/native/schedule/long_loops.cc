// What long loops need: sums that stay accurate, and polls for an interrupt.
#include "backend/native/schedule/cost.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// A sum adds this many terms in a row, and then adds that block to its total by Knuth's two-sum.
constexpr int64_t kSumBlock = 16;

/// `step` adds a term to a tensor's total.
void Compensate(Routine& routine, Inst* step) {
  Inst *total = step->target, *inner = LoopAround(step), *outer = inner;
  if (!total->is_tensor_total || !inner || inner->Contains(total) || !inner->is(Kind::kFor)) return;
  // BLAS does not compensate a product either, and f64 has digits to spare.
  if (total->dtype == DType::kF64 && step->operands[0]->is(Kind::kMultiplyAdd)) return;
  auto stride = static_cast<int64_t>(std::max(inner->lanes, 1U));
  // Most rows of a sparse matrix then fit in one block, and so end with one mispredicted branch.
  int64_t block = total->dtype == DType::kF64 && HasLengthOfData(routine, inner) ? 4 * kSumBlock : kSumBlock;
  double steps =
      std::ceil(static_cast<double>(RangeOf(TripsOf(routine, inner)).high) / static_cast<double>(stride));
  for (Inst* around = LoopAround(outer); around && !around->Contains(total); around = LoopAround(outer)) {
    steps *= around->is(Kind::kFor) ? static_cast<double>(RangeOf(TripsOf(routine, around)).high) : HUGE_VAL;
    outer = around;
  }
  if (steps <= 2 * kSumBlock) return;

  Inst* error = nullptr;
  Inst* zero = routine.Constant(Number({total->dtype}));
  InsertBefore(routine, outer, [&](Builder& b) { error = b.Variable(zero, total->lanes); });
  InsertAfter(routine, outer, [&](Builder& b) {
    // An infinite sum has NaN for its error.
    auto known = [&](Inst* x) {
      return b.Select(b.Compute(kEqual, {x, x}), x, b.Constant({{x->dtype}, -0.0}));
    };
    Inst* lost = b.Get(error);
    lost = IsComplex(lost->dtype)
               ? b.Compute(kMakeComplex, {known(b.Compute(kReal, lost)), known(b.Compute(kImag, lost))})
               : known(lost);
    b.Set(total, b.Compute(kAdd, {b.Get(total), lost}));
  });
  Dim begin = inner->begin, end = inner->index, length = block * stride;
  Replace(routine, inner, [&](Builder& b) {
    b.For(0, FloorDiv(end - begin + (length - 1), length), [&](Dim number) {
      Inst* part = b.Variable(b.Constant({{total->dtype}, 0}), total->lanes);
      Walk(inner, [&](Inst* inst) {
        if (inst->target == total) inst->target = part;
      });
      inner->begin = begin + number * length;
      inner->index = routine.DimOf(b.Compute(kMinimum, {b.Index(inner->begin + length), b.Index(end)}));
      b.Append(inner);
      auto subtract = [&](Inst* x, Inst* y) { return b.Compute(kSubtract, {x, y}); };
      Inst *sum = b.Get(total), *term = b.Get(part), *next = b.Compute(kAdd, {sum, term}),
           *taken = subtract(next, sum);
      Inst* lost = subtract(sum, subtract(next, taken));
      b.Set(error, b.Compute(kAdd, {b.Get(error), b.Compute(kAdd, {lost, subtract(term, taken)})}));
      b.Set(total, next);
    });
  });
}

void PlacePolls(Routine& routine, Inst* scope) {
  if (scope->is(Kind::kParallel) && !scope->is_user_loop &&
      RangeOf(routine.DimOf(scope->operands[0])).high < kLongWork)
    return;
  if (scope->is_product) return;
  if (scope->is_loop()) {
    if (!MayRunLong(scope)) return;
    Builder b(routine, scope, scope->body);
    b.Add({.kind = Kind::kPoll, .origin = scope->origin});
    std::ranges::rotate(scope->body, scope->body.end() - 1);
  }
  for (Inst* inst : llvm::concat<Inst*>(scope->body, scope->otherwise))
    if (inst->kind >= Kind::kIf) PlacePolls(routine, inst);
}

}  // namespace

void CompensateSums(const PassContext& cx) {
  SmallVector<Inst*> steps;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (!inst->is(Kind::kSet) || !inst->target->is_tensor_total || !IsInexact(inst->dtype)) return;
    const Inst* value = inst->operands[0];
    bool adds = value->is(Kind::kMultiplyAdd) || value->computes(kAdd);
    // The merge of a vector's lanes is no step of the sum.
    if (adds && !value->operands.back()->is(Kind::kFold)) steps.push_back(inst);
  });
  for (Inst* step : steps) Compensate(cx.routine, step);
}

void PlacePolls(const PassContext& cx) { PlacePolls(cx.routine, cx.routine.root()); }

}  // namespace sorus::native
