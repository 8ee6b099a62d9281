// Kinds of values and applications that the steps before a derivative look for.
#pragma once

#include "ops/formula.h"
#include "ops/markers.h"

namespace sorus::autodiff {

inline bool IsInexactValue(const Node* node) {
  return node->type && node->type->is_numeric() && IsInexact(node->type->dtype());
}

inline bool IsReal(const Node* node) { return IsInexactValue(node) && IsFloat(node->type->dtype()); }

inline bool IsAny(const Apply& apply, std::initializer_list<const OpDef*> ops) {
  return llvm::is_contained(ops, OperatorOf(&apply));
}

inline bool IsConstant(const Node* node, double value) {
  const auto* number = node->type->literal<Number>();
  return number && number->As<double>() == value;
}

inline bool IsSquareRoot(const Apply& apply) {
  return apply.is(kSqrt) || (apply.is(kPower) && IsConstant(apply.operand(1), 0.5));
}

inline bool IsArc(const Apply& apply) { return IsAny(apply, {&kAsin, &kAcos, &kAcosh}); }

inline bool IsPlainSquare(const Apply& apply) {
  return (apply.is(kMultiply) && apply.operand(0) == apply.operand(1)) ||
         (apply.is(kPower) && IsConstant(apply.operand(1), 2));
}

bool IsSumOfSquares(const Node* x, int depth = 0);
/// Whether a value is above 0 but for underflow, or with `or_zero` not below it.
bool IsPositive(const Node* x, bool or_zero = false, int depth = 0);

/// x, as a constant to every derivative.
inline Num Frozen(Num x) { return x(kSurrogate, Formulas(x.builder()).Zeros(x.type())); }

inline bool MovesElements(const Apply& apply) {
  return IsAny(apply, {&kReshape, &kTranspose, &kSlice, &kBroadcast, &kCast});
}

/// Whether each float of the result is a float of an operand. Whatever is known of each element can then
/// follow it, through the same operator on other arrays.
inline bool SelectsElements(const Apply& apply) {
  return llvm::is_contained({&kSlice, &kStrided, &kGather, &kReshape, &kAlias, &kTranspose, &kBroadcast,
                             &kConcat, &kStack, &kSelect, &kUpdate, &kUpdateStrided, &kScatter, &kPrivate},
                            OperatorOf(&apply));
}

}  // namespace sorus::autodiff
