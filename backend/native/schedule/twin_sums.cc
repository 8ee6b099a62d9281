#include "backend/native/schedule/twin_sums.h"

#include <cmath>

#include "llvm/ADT/DenseSet.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// No loop runs long enough for a sum of terms so scaled to overflow.
constexpr double kTwinScale = 0x1p-64;

bool IsNeverBelowZero(const Inst* value, int depth = 6) {
  if (IsComplex(value->dtype)) return false;
  if (value->is(Kind::kConstant)) return value->constant.As<double>() >= 0;
  if (!value->is(Kind::kCompute) || !IsFloat(value->dtype) || depth == 0) return false;
  if (llvm::is_contained({kAbs, kSqrt, kExp}, value->op)) return true;
  if (value->op == kMultiply && value->operands[0] == value->operands[1]) return true;
  return llvm::is_contained({kAdd, kMultiply, kDivide, kCast}, value->op) &&
         llvm::all_of(value->operands,
                      [&](const Inst* operand) { return IsNeverBelowZero(operand, depth - 1); });
}

/// Applies a function to real numbers, or to each part of complex ones.
Inst* OnParts(Builder& b, ArrayRef<Inst*> numbers, function_ref<Inst*(ArrayRef<Inst*>)> function) {
  if (!IsComplex(numbers[0]->dtype)) return function(numbers);
  auto on = [&](ScalarOp part) {
    return function(llvm::map_to_vector(numbers, [&](Inst* number) { return b.Compute(part, number); }));
  };
  Inst* real = on(kReal);
  return b.Compute(kMakeComplex, {real, on(kImag)});
}

/// total + scale * term
Inst* AddScaled(Builder& b, Inst* total, Inst* term, double scale) {
  return OnParts(b, {term, total}, [&](ArrayRef<Inst*> x) {
    return b.Add({.kind = Kind::kMultiplyAdd,
                  .dtype = x[0]->dtype,
                  .operands = {x[0], b.Constant({{x[0]->dtype}, scale}), x[1]}});
  });
}

}  // namespace

bool MayCancel(const Inst* loop, const Inst* variable) {
  llvm::SmallDenseSet<const Inst*, 8> totals{variable};
  return Find(loop, [&](const Inst* inst) {
    auto is_total = [&](const Inst* operand) { return totals.contains(operand); };
    if (inst->is(Kind::kGet) ? !is_total(inst->target) : llvm::none_of(inst->operands, is_total))
      return false;
    totals.insert(inst->is(Kind::kSet) ? inst->target : inst);
    return inst->computes(kSubtract) ||
           (inst->computes(kAdd) && !IsNeverBelowZero(inst->operands[is_total(inst->operands[0]) ? 1 : 0]));
  });
}

void Mirror(Routine& routine, Inst* loop, Inst* sum, Inst* twin) {
  llvm::SmallDenseMap<const Inst*, Inst*, 8> twins{{sum, twin}};
  SmallVector<Inst*> all;
  Walk(loop, [&](Inst* inst) { all.push_back(inst); });
  for (Inst* inst : all) {
    auto has_twin = [&](const Inst* operand) { return twins.contains(operand); };
    if (inst->is(Kind::kGet) ? !has_twin(inst->target) : llvm::none_of(inst->operands, has_twin)) continue;
    if (inst->is(Kind::kSet) && !has_twin(inst->target))
      InsertAfter(routine, inst->target, [&](Builder& b) { twins[inst->target] = b.Add(*inst->target); });
    InsertAfter(routine, inst, [&](Builder& b) {
      Inst copy = *inst;
      copy.target = twins.lookup(inst->target);
      for (Inst*& operand : copy.operands) operand = twins.lookup_or(operand, operand);
      if (!inst->computes(kAdd) && !inst->computes(kSubtract)) return void(twins[inst] = b.Add(copy));
      size_t total = has_twin(inst->operands[0]) ? 0 : 1;
      twins[inst] = AddScaled(b, copy.operands[total], copy.operands[1 - total],
                              inst->op == kAdd ? kTwinScale : -kTwinScale);
    });
  }
}

Inst* SumInRange(Builder& b, Inst* plain, Inst* before, Inst* twin) {
  return OnParts(b, {plain, AddScaled(b, twin, before, kTwinScale)}, [&](ArrayRef<Inst*> x) {
    auto number = [&](double value) { return b.Constant({{x[0]->dtype}, value}); };
    return b.Select(b.Compute(kLess, {b.Compute(kAbs, x[0]), number(HUGE_VAL)}), x[0],
                    b.Compute(kMultiply, {x[1], number(1 / kTwinScale)}));
  });
}

}  // namespace sorus::native
