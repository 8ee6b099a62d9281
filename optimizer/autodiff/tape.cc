#include "optimizer/autodiff/tape.h"

#include "ir/blocks.h"
#include "ops/formula.h"

namespace sorus::autodiff {

void Tape::Connect(Saved saved) {
  Type type = w_.types().List(Loosen(w_.types(), saved.entry->type));
  if (!llvm::is_contained(types_, type)) types_.push_back(type);
  pushes_[saved.entry] = pops_[saved.restored] = llvm::find(types_, type) - types_.begin();
}

void Tape::Thread(ArrayRef<FuncGraph*> functions) {
  if (types_.empty()) return;
  for (FuncGraph* function : functions) {
    llvm::DenseMap<const Node*, SmallVector<Node*>> at_end;
    for (FuncGraph* block : BlocksOf(function)) {
      SmallVector<Node*> lists;
      if (block == functions[0]) {
        w_.MoveToStart(block);
        for (Type type : types_) lists.push_back(w_.Emit(kListNew, {}, type));
      } else if (Apply* entry = Callers(block)[0]; entry->is(kSwitch)) {
        lists = at_end[entry->parent()];
      } else {
        for (Type type : types_) lists.push_back(w_.module().AddParameter(block, "tape", type));
      }
      ThreadBlock(block, lists, functions);
      at_end[block] = lists;
      if (function == functions[0] || IsJump(block->result()) || block->result()->type->is_never()) continue;
      w_.MoveTo(block);
      lists.insert(lists.begin(), block->result());
      block->SetResult(w_.Tuple(lists));
    }
    SmallVector<Type> results{function->type};
    results.append(types_);
    if (function != functions[0]) function->type = w_.types().Tuple(results);
  }
}

void Tape::ThreadBlock(FuncGraph* block, SmallVector<Node*>& lists, ArrayRef<FuncGraph*> functions) {
  Formulas f(w_);
  for (Apply* apply : llvm::to_vector(llvm::make_pointer_range(block->body()))) {
    w_.MoveBefore(apply);
    if (auto push = pushes_.find(apply); push != pushes_.end()) {
      Node*& list = lists[push->second];
      list = w_.Emit(kListPush, {list, w_.Tuple(apply->operands())}, list->type);
    } else if (auto pop = pops_.find(apply); pop != pops_.end()) {
      Node*& list = lists[pop->second];
      Node* entry = w_.Emit(kListGet, {list, f.Call(kListLength, list) - 1.0}, apply->type);
      list = w_.Emit(kListPop, list, list->type);
      Workspace::Replace(apply, entry);
    } else if (MatchBlock(apply->callee())) {
      AddOperands(w_, apply, lists);
    } else if (llvm::is_contained(functions, apply->callee())) {
      Apply* call = AddResults(w_, AddOperands(w_, apply, lists), types_);
      w_.MoveBefore(&*std::next(call->getIterator()));
      for (auto [i, list] : llvm::enumerate(lists)) list = w_.Item(call, i + 1);
    }
  }
}

}  // namespace sorus::autodiff
