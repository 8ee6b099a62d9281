#include "backend/native/llvm/tidy.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace sorus::native {
namespace {

void Share(llvm::Function& function) {
  thread_local llvm::FunctionAnalysisManager analyses = [] {
    llvm::FunctionAnalysisManager made;
    made.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
    made.registerPass([] { return llvm::TargetLibraryAnalysis(); });
    made.registerPass([] { return llvm::TargetIRAnalysis(); });
    made.registerPass([] { return llvm::DominatorTreeAnalysis(); });
    made.registerPass([] { return llvm::AssumptionAnalysis(); });
    return made;
  }();
  llvm::EarlyCSEPass().run(function, analyses);
  analyses.clear();
}

void JoinBlocks(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) llvm::ConstantFoldTerminator(&block);
  llvm::EliminateUnreachableBlocks(function);
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    for (llvm::PHINode& phi : llvm::make_early_inc_range(block.phis()))
      if (llvm::Value* only = phi.hasConstantValue()) phi.replaceAllUsesWith(only), phi.eraseFromParent();
    llvm::MergeBlockIntoPredecessor(&block);
  }
}

/// The code generator's time grows with the square of a block's length.
void SplitLongBlocks(llvm::Function& function) {
  constexpr size_t kLong = 2000;
  llvm::SmallVector<llvm::Instruction*> starts;
  for (llvm::BasicBlock& block : function) {
    size_t length = 0;
    for (llvm::Instruction& each : block)
      if (!llvm::isa<llvm::PHINode, llvm::AllocaInst>(each) && !each.isTerminator() && ++length % kLong == 0)
        starts.push_back(&each);
  }
  for (llvm::Instruction* start : llvm::reverse(starts)) start->getParent()->splitBasicBlock(start);
}

/// Copies each comparison to its branch or select. From another block, it would need a register, not flags.
void MoveTestsToBranches(llvm::Function& function) {
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& user : block) {
      auto* test = llvm::isa<llvm::BranchInst, llvm::SelectInst>(user)
                       ? llvm::dyn_cast<llvm::CmpInst>(user.getOperand(0))
                       : nullptr;
      if (!test || test->getParent() == &block || test->getType()->isVectorTy()) continue;
      llvm::Instruction* copy = test->clone();
      copy->insertBefore(user.getIterator());
      user.setOperand(0, copy);
    }
  }
}

}  // namespace

void Tidy(llvm::Function& function) {
  JoinBlocks(function);
  Share(function);
  JoinBlocks(function);
  SplitLongBlocks(function);
  MoveTestsToBranches(function);
  for (llvm::BasicBlock& block : llvm::reverse(function))
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block)))
      if (llvm::isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
}

}  // namespace sorus::native
