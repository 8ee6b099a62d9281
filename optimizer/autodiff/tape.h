// The tape on which a forward pass leaves values for the backward one. It becomes ordinary lists, one for
// each type of entry, so the back ends and any further transform need to know nothing of it.
//
//   for i in range(n):      forward:  for i in range(n): tape.append((x,)); x = sin(x)
//       x = sin(x)          backward: for i in reversed(range(n)): (x,) = tape.pop(); dx = dx * cos(x)
#pragma once

#include "optimizer/surgery.h"

namespace sorus::autodiff {

/// `entry` is a tuple made in the forward pass, and `restored` a stand-in for it in the backward pass.
struct Saved {
  Apply *entry, *restored;
};

class Tape {
 public:
  explicit Tape(Workspace& w) : w_(w) {}

  void Connect(Saved saved);
  /// Threads the lists through these functions as extra parameters and results. functions[0] makes them.
  void Thread(ArrayRef<FuncGraph*> functions);

 private:
  void ThreadBlock(FuncGraph* block, SmallVector<Node*>& lists, ArrayRef<FuncGraph*> functions);

  Workspace& w_;
  SmallVector<Type> types_;                             // Of the lists.
  llvm::DenseMap<const Apply*, size_t> pushes_, pops_;  // Indices into types_.
};

}  // namespace sorus::autodiff
