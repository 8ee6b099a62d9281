#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {

constexpr int kMaxDepth = 12;  // Of a formula.

bool IsSumOfSquares(const Node* x, int depth) {
  const auto* apply = dyn_cast<Apply>(x);
  if (!apply || depth == kMaxDepth || !IsReal(apply)) return false;
  auto holds_for = [&](size_t i) { return IsSumOfSquares(apply->operand(i), depth + 1); };
  if (IsPlainSquare(*apply)) return true;
  if (apply->is(kAdd)) return holds_for(0) && holds_for(1);
  if (apply->is(kMultiply)) return holds_for(0) || holds_for(1);
  bool is_linear = apply->is(kReduceSum) || apply->is(kDivide) || apply->is(kBind) || apply->is(kSurrogate);
  return (is_linear || MovesElements(*apply)) && holds_for(0);
}

bool IsPositive(const Node* x, bool or_zero, int depth) {
  if (const auto* number = x->type->literal<Number>()) return number->As<double>() > 0;
  const auto* apply = dyn_cast<Apply>(x);
  if (!apply || depth == kMaxDepth || !IsReal(apply)) return false;
  auto holds = [&](size_t i, bool weakly) { return IsPositive(apply->operand(i), weakly, depth + 1); };
  if (IsAny(*apply, {&kExp, &kCosh})) return true;
  if (or_zero && (IsPlainSquare(*apply) || IsAny(*apply, {&kAbs, &kSqrt}))) return true;
  if (apply->is(kMaximum)) return holds(0, or_zero) || holds(1, or_zero);
  if (apply->is(kMultiply)) return holds(0, or_zero) && holds(1, or_zero);
  // A constant beside a term of unknown sign may cancel it, as in 1 / (1 + x).
  if (apply->is(kAdd)) return (holds(0, or_zero) && holds(1, true)) || (holds(1, or_zero) && holds(0, true));
  if (apply->is(kDivide) && IsInexactValue(apply->operand(1)) && apply->operand(1)->type->is_tensor())
    return holds(0, or_zero) && holds(1, true);
  return IsAny(*apply,
               {&kSqrt, &kPower, &kDivide, &kReduceSum, &kReshape, &kBroadcast, &kCast, &kSurrogate}) &&
         holds(0, or_zero);
}

}  // namespace sorus::autodiff
