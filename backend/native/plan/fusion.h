// Decides which tensors are stored. The rest are lazy: whoever needs an element computes it.
#pragma once

#include "backend/kernels/kernels.h"
#include "backend/native/plan/folding.h"
#include "backend/native/plan/stage.h"
#include "backend/native/plan/walk.h"

namespace sorus::native {

enum class Placement : uint8_t {
  kUnused,
  kLazy,
  kStored,
  kAlias,  ///< Has the elements of its first operand in the same order, and so shares that buffer.
  kFolded,
};

struct Placements {
  llvm::DenseMap<const Node*, Placement> of;
  /// The value of a folded operation, and the panels of a stored matmul's second operand.
  llvm::DenseMap<const Node*, const Array*> arrays;
};

/// Whether this is an operator that reads or makes a tensor.
bool IsTensorOperation(const Apply& apply);
/// The symbol of the precompiled kernel that serves a tensor operation, or null.
const char* KernelOf(const Apply& apply);

/// Places each tensor operation of a function.
Placements PlaceTensors(ArrayRef<Event> events, Stager& stager, Folder& folder);

}  // namespace sorus::native
