// What the engine needs to know of a source function before it runs it.
#pragma once

#include "ir/blocks.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::engine {

struct Outline {
  explicit Outline(FuncGraph* function);

  Regions regions;
  /// The nodes of enclosing functions that this one needs, with their places in its closure.
  llvm::SmallMapVector<const Node*, uint32_t, 4> captures;
  /// The place in a frame of each parameter and application.
  llvm::SmallDenseMap<const Node*, uint32_t, 16> slots;
  /// The loop headers and other blocks with several predecessors, in reverse post-order, keyed by the
  /// application that dominates those predecessors. Any other block is simply followed when it is reached.
  llvm::DenseMap<const Apply*, SmallVector<FuncGraph*, 2>> joins;
};

}  // namespace sorus::engine
