// Kinds of values and applications that the steps before a derivative look for.
#pragma once

#include "ops/formula.h"
#include "ops/markers.h"

namespace sorus::autodiff {

inline bool IsInexactValue(const Node* node) {
  return node->type && node->type->is_numeric() && IsInexact(node->type->dtype());
}

inline bool IsReal(const Node* node) { return IsInexactValue(node) && IsFloat(node->type->dtype()); }

inline bool IsConstant(const Node* node, double value) {
  const auto* number = node->type->literal<Number>();
  return number && number->As<double>() == value;
}

inline bool IsSquareRoot(const Apply& apply) {
  return apply.is(kSqrt) || (apply.is(kPower) && IsConstant(apply.operand(1), 0.5));
}

inline bool IsPlainSquare(const Apply& apply) {
  return (apply.is(kMultiply) && apply.operand(0) == apply.operand(1)) ||
         (apply.is(kPower) && IsConstant(apply.operand(1), 2));
}

/// x, as a constant to every derivative.
inline Num Frozen(Num x) { return x(kSurrogate, x.formulas->Zeros(x.node->type)); }

/// Whether each float of the result is a float of an operand. Whatever is known of each element can then
/// follow it, through the same operator on other arrays.
inline bool SelectsElements(const Apply& apply) {
  return llvm::is_contained({&kSlice, &kStrided, &kGather, &kReshape, &kAlias, &kTranspose, &kBroadcast,
                             &kConcat, &kStack, &kSelect, &kUpdate, &kUpdateStrided, &kScatter, &kPrivate},
                            OperatorOf(&apply));
}

}  // namespace sorus::autodiff
