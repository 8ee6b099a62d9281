// The joins of a function, as its backward pass needs them.
#pragma once

#include "optimizer/surgery.h"

namespace sorus::autodiff {

/// A function with one block that ends it, in which each join knows where control came from.
struct Joins {
  FuncGraph* end = nullptr;
  /// Each block's predecessors. With several, the block's last parameter is an index into this list.
  llvm::DenseMap<const FuncGraph*, SmallVector<FuncGraph*, 2>> sources;
};

/// Makes all the returns of a function jump to one new block, and gives that.
FuncGraph* JoinReturns(Workspace& w, FuncGraph* function);
/// Fills in `sources`, and adds the parameters that index them.
void NumberSources(Workspace& w, FuncGraph* function, Joins& joins);

/// Passes a value on to the end of the function, from a block that lies in no loop. It is `undefined` there
/// if that block did not run.
Node* PassToEnd(Workspace& w, const Joins& joins, Node* value);

}  // namespace sorus::autodiff
