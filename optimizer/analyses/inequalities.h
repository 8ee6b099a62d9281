// Linear inequalities over symbols, which hold from some point of a walk until their scope ends.
#pragma once

#include <vector>

#include "abstract/dims/dim.h"
#include "llvm/ADT/DenseMap.h"

namespace sorus {

/// An inequality is kept as a bound on its newest symbol. A proof puts bounds in the place of symbols, newest
/// first, until a number is left. The arithmetic is that of the true integers, and false means only that no
/// proof was found.
class Inequalities {
 public:
  void Open() { marks_.push_back(bounded_.size()); }
  /// Forgets what was learnt since the matching Open.
  void Close();

  /// a <= b
  void Learn(Dim a, Dim b) { Learn(a - b, true); }
  bool AtMost(Dim a, Dim b) const;
  /// Whether 64 bits hold a dim. As everywhere, the sizes of arrays are taken to be far below that limit.
  bool Fits(Dim dim) const;

 private:
  using Side = std::pair<const Atom*, int>;  // 1 for a symbol's upper bounds, and -1 for its lower ones.
  class Search;

  void Learn(Dim not_positive, bool derive);

  llvm::DenseMap<Side, SmallVector<Dim, 2>> bounds_;
  std::vector<Side> bounded_;
  std::vector<size_t> marks_;
};

}  // namespace sorus
