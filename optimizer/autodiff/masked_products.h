// In (x @ w)[known], a NaN in a row of x that the mask leaves out meets a cotangent of 0 inside the product
// x.T @ dy, which has no strong form. To clear such rows first is a pass over x, so it is done only for the
// products that a mask follows.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/activity.h"

namespace sorus::autodiff {

llvm::DenseSet<const Node*> FindMaskedProducts(const Activity& active);

/// An operand of a matmul, with 0 for each infinity and NaN that meets only cotangents of 0.
Node* WithoutMaskedNans(Formulas& f, Node* factor, size_t operand, Node* cotangent);

}  // namespace sorus::autodiff
