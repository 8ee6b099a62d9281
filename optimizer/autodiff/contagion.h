// Finds the values of a gradient's own function in which an infinity or a NaN always reaches the loss. There
// is no derivative to keep then, so the backward pass need not guard against such a factor: it takes a plain
// product for a strong one (ops/markers.h). What a mask, an index or a branch may leave out is not among
// them.
#pragma once

#include "llvm/ADT/DenseSet.h"
#include "optimizer/autodiff/activity.h"

namespace sorus::autodiff {

class Contagion {
 public:
  /// `end` is the block of the gradient's marker.
  Contagion(const Activity& active, FuncGraph* end);

  /// Whether the loss is finite only if an application's slopes are.
  bool HasFiniteSlopes(const Apply& apply) const;

 private:
  bool Spreads(const Use& use) const;
  bool SpreadsOnEachPath(const Node* value) const;

  const FuncGraph* end_;
  llvm::DenseSet<const Node*> values_;
};

}  // namespace sorus::autodiff
