// The blocks and loops of a plan.
#pragma once

#include "backend/native/plan/plan.h"

namespace sorus::native {

/// The steps of each block, from its kEnter to its jump. They come before those of the blocks inside it.
using Bodies = llvm::DenseMap<const Node*, llvm::MutableArrayRef<Step>>;

/// Empty if the function has regions, which the optimizer leaves none of.
Bodies BodiesOf(Plan& plan);

/// Takes away the nest that fills a buffer with a constant, if its only use is to be pinned as `pinned` by
/// the loop at `header`, which overwrites it.
void DropFill(Plan& plan, Cell pinned, const FuncGraph* header);

struct NaturalLoop {
  NaturalLoop(const Regions& regions, FuncGraph* header);

  /// The blocks are in reverse post-order, so the header is the first.
  SmallVector<FuncGraph*> entries, latches, blocks;
};

}  // namespace sorus::native
