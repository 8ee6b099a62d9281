// Finds the values of a gradient's own function from which an infinity or a NaN always reaches the loss. The
// gradient is meaningless in that case anyway, so the backward pass can use `multiply` for them instead of
// `strong_multiply` (ops/markers.h). A value that a mask, an index or a branch may leave out is not one.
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
