// At a repeated eigenvalue the vectors have no derivative, but y = (v * f(w)) @ v.T has one. The rule of eigh
// divides the rotation ("turn") of two vectors by the gap between their values, and leaves out the pairs
// whose gap is 0. If y stays the same when such a pair turns, the term that was left out is 0 / 0, and
// l'Hôpital's rule gives it: the derivative of y along that turn, and then along a split of the gap. Likewise
// for singular vectors.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// The matrix functions of one factorisation: on each path from it, the first sum of products of two vectors.
class MatrixFunctions {
 public:
  struct Sum {
    Apply* corrected = nullptr;  ///< The sum, with the term that the rules leave out of its derivative.
    Node* is_smooth = nullptr;   ///< Where that derivative exists, as bools that broadcast to it.
  };

  /// Finds the sums and adds the code of their corrections, which nothing uses until Correct.
  static MatrixFunctions Of(Workspace& w, Apply& source);

  const Sum* Find(Apply* value) const {
    const auto* found = sums_.find(value);
    return found == sums_.end() ? nullptr : &found->second;
  }
  /// Whether a node is part of that code.
  bool Made(const Node* node) const { return node->id() >= first_made_ && node->id() < end_made_; }
  /// Puts each corrected sum in the place of the plain one.
  void Correct() const;

 private:
  llvm::MapVector<Apply*, Sum> sums_;
  uint32_t first_made_ = 0, end_made_ = 0;
};

}  // namespace sorus::autodiff
