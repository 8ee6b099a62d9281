// The few optimisations that our LLVM IR gets. Each saves the code generator more time than it takes.
#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace sorus::native {

/// Removes common subexpressions, trivial phis and dead code, and merges straight runs of blocks.
/// `has_masks` is as in Machine.
void Tidy(llvm::Function& function, bool has_masks);

/// The step of that which keeps masks in vector registers.
void WidenMasks(llvm::Function& function);

}  // namespace sorus::native
