#include "backend/native/llvm/tidy.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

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

void PromoteVariables(llvm::Function& function) {
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : function.getEntryBlock())
    if (auto* slot = llvm::dyn_cast<llvm::AllocaInst>(&instruction); slot && llvm::isAllocaPromotable(slot))
      variables.push_back(slot);
  if (variables.empty()) return;
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(variables, dominators);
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

/// The runtime is compiled for any processor, so what it keeps of a vector register is only its low 128 bits.
void SaveVectorsAtPolls(llvm::Function& function) {
  auto is_vector = [](const llvm::Instruction& each) {
    return each.getType()->isVectorTy() ||
           (each.getNumOperands() && each.getOperand(0)->getType()->isVectorTy());
  };
  if (llvm::none_of(llvm::instructions(function), is_vector)) return;
  for (llvm::Instruction& each : llvm::instructions(function))
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&each);
        call && call->getCallingConv() == llvm::CallingConv::PreserveAll)
      call->setCallingConv(llvm::CallingConv::PreserveMost);
}

/// LLVM would turn a load, a blend and a store back into the masked store that they are there to avoid.
void KeepBlends(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    auto* blend = store ? llvm::dyn_cast<llvm::SelectInst>(store->getValueOperand()) : nullptr;
    if (blend && blend->getCondition()->getType()->isVectorTy()) store->setVolatile(true);
  }
}

}  // namespace

void Tidy(llvm::Function& function, bool has_masks) {
  JoinBlocks(function);
  PromoteVariables(function);
  Share(function);
  JoinBlocks(function);
  SplitLongBlocks(function);
  if (!has_masks) {
    WidenMasks(function);
    KeepBlends(function);
  }
  MoveTestsToBranches(function);
  SaveVectorsAtPolls(function);
  for (llvm::BasicBlock& block : llvm::reverse(function))
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::reverse(block)))
      if (llvm::isInstructionTriviallyDead(&instruction)) instruction.eraseFromParent();
}

}  // namespace sorus::native
