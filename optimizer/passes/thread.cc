// Jump threading: if a block only switches on a parameter, a jump that passes it a constant goes straight to
// the arm. Such blocks are what `and`, `or` and inlined predicates leave behind.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

constexpr int kMaxSearch = 32;  // Levels of scope between an arm and a use.

/// The arm of the block's switch that a use lies under, or null.
FuncGraph* ArmAbove(const Use& use, FuncGraph* block) {
  auto* inner = isa<FuncGraph>(use.user()) ? cast<FuncGraph>(use.user()) : use.user()->parent();
  for (int level = 0; inner != block && level < kMaxSearch; ++level, inner = inner->parent())
    if (inner->parent() == block) return llvm::is_contained(Targets(*block->tail()), inner) ? inner : nullptr;
  return nullptr;
}

bool Thread(Workspace& w, FuncGraph* block) {
  Apply* branch = MatchApply(block->result(), kSwitch);
  if (!branch || branch != &block->body().front() || !block->is_block() || w.StartsCycle(block)) return false;
  ArrayRef<Parameter*> parameters = block->parameters();
  size_t tested = llvm::find(parameters, branch->operand(0)) - parameters.begin();
  if (tested == parameters.size()) return false;
  SmallVector<Apply*, 4> jumps = Callers(block);
  llvm::erase_if(jumps, [&](Apply* jump) { return !jump->operand(tested)->integer(); });
  SmallVector<FuncGraph*, 2> arms = Targets(*branch);
  if (jumps.empty() || !arms[0]->has_one_use() || !arms[1]->has_one_use()) return false;

  // The block will no longer dominate the arms, so each gets its own copy of the parameters.
  SmallVector<std::tuple<Use*, FuncGraph*, size_t>> uses;
  for (auto [i, parameter] : llvm::enumerate(parameters)) {
    if (parameter->type->newest_local()) return false;
    for (Use& use : parameter->uses())
      if (use.user() != branch && !std::get<1>(uses.emplace_back(&use, ArmAbove(use, block), i)))
        return false;
  }
  for (auto [i, arm] : llvm::enumerate(arms)) {
    for (Parameter* parameter : parameters) w.module().AddParameter(arm, parameter->name, parameter->type);
    FuncGraph* passer = w.module().NewBlock(arm->name, block);
    passer->location = arm->location;
    w.Jump(passer, arm, llvm::to_vector_of<Node*>(parameters));
    branch->SetOperand(i + 1, passer);
  }
  for (auto [use, arm, i] : uses) use->Set(arm->parameters()[i]);
  for (Apply* jump : jumps) jump->inputs()[0].Set(arms[jump->operand(tested)->integer() == 0]);
  return true;
}

}  // namespace

bool ThreadJumps(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions())
    for (FuncGraph* block : function.blocks) changed |= Thread(w, block);
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
