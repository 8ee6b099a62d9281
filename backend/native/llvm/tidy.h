// The little optimisation that our code gets. Each thing that it removes would cost the code generator more
// than it costs to find.
#pragma once

namespace llvm {
class Function;
}  // namespace llvm

namespace sorus::native {

/// Shares equal values, joins straight runs of blocks, and removes needless phis and unused values.
void Tidy(llvm::Function& function);

}  // namespace sorus::native
