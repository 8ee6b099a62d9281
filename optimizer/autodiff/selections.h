// Operators that compute nothing: each float of their result is a float of an operand. So whatever is known
// of each element can follow it, through the same operator on other arrays.
#pragma once

#include "ops/ops.h"

namespace sorus::autodiff {

inline bool IsInexactValue(const Node* node) {
  return node->type && node->type->is_numeric() && IsInexact(node->type->dtype());
}

inline bool SelectsElements(const Apply& apply) {
  return llvm::is_contained({&kSlice, &kStrided, &kGather, &kReshape, &kAlias, &kTranspose, &kBroadcast,
                             &kConcat, &kStack, &kSelect, &kUpdate, &kUpdateStrided, &kScatter, &kPrivate},
                            OperatorOf(&apply));
}

}  // namespace sorus::autodiff
