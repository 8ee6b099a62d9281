#include "optimizer/autodiff/activity.h"

#include <map>

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"

namespace sorus::autodiff {

Activity::Activity(Workspace& w, FuncGraph* root, const OpDef& start, function_ref<void(FuncGraph*)> prepare)
    : reverse_(&start == &kWatch) {
  CopyCallees(w, root);
  if (prepare) llvm::for_each(functions_, prepare);
  SmallVector<Node*> inputs, outputs;
  for (Apply* apply : ApplicationsOf(root)) {
    if (apply->is(start)) inputs.push_back(apply);
    if (apply->is(kSeed)) outputs.push_back(apply->operand(0));
    if (apply->is(kTangents)) outputs.append(apply->operands());
  }
  FindVaried(inputs);
  FindActive(outputs);

  llvm::SetVector<FuncGraph*> called;
  called.insert(root);
  for (size_t i = 0; i < called.size(); ++i) {
    for (Apply* call : ApplicationsOf(called[i])) {
      FuncGraph* callee = CalledFunction(*call);
      if (callee) (*this)(call) ? void(called.insert(callee)) : call->inputs()[0].Set(OriginalOf(callee));
    }
  }
  functions_ = called.takeVector();
}

/// A checkpoint runs twice, so its second run has copies of its own, which print nothing.
void Activity::CopyCallees(Workspace& w, FuncGraph* root) {
  std::map<std::pair<FuncGraph*, bool>, FuncGraph*> copies;
  SmallVector<bool> repeated{false};
  functions_ = {root};
  for (size_t i = 0; i < functions_.size(); ++i) {
    for (Apply* apply : ApplicationsOf(functions_[i])) {
      if (FuncGraph* callee = CalledFunction(*apply)) {
        bool repeats = repeated[i] || (reverse_ && FindIn(callee, kCheckpoint));
        FuncGraph*& copy = copies[{callee, repeats}];
        if (!copy)
          copy = functions_.emplace_back(Clone(w, callee)), repeated.push_back(repeats),
          originals_[copy] = callee;
        apply->inputs()[0].Set(copy);
      } else if (repeated[i] && apply->is(kPrint)) {
        Workspace::Replace(apply, w.Const(None()));
      }
    }
  }
}

bool Activity::Passes(const Apply& apply, size_t operand) const {
  if (!IsMarker(apply)) return !apply.is(kSwitch);
  if (apply.is(kAttach)) return operand == 0 || (operand == 1 && reverse_);
  return apply.is(kDetach) && !reverse_;
}

bool Activity::Carries(const Apply& apply, size_t operand) const {
  if (!(*this)(apply.operand(operand))) return false;
  if (apply.is(kSeed)) return operand == 0;
  auto* callee = dyn_cast<FuncGraph>(apply.callee());
  if (callee && !(*this)(callee->parameters()[operand])) return false;
  return (callee && callee->is_block()) || ((*this)(&apply) && Passes(apply, operand));
}

void Activity::FindVaried(SmallVector<Node*> work) {
  auto is_varied = [&](const Node* node) { return varied_.contains(node); };
  while (!work.empty()) {
    Node* node = work.pop_back_val();
    if (!HasTangent(node->type) || !varied_.insert(node).second) continue;
    for (Use& use : node->uses()) {
      auto* apply = dyn_cast<Apply>(use.user());
      if (!apply) {
        work.push_back(cast<FuncGraph>(use.user())->function());
        continue;
      }
      auto* callee = dyn_cast<FuncGraph>(apply->callee());
      size_t operand = &use - apply->inputs().data() - 1;
      if (callee && callee != node) work.push_back(callee->parameters()[operand]);
      if (callee ? is_varied(callee) && llvm::any_of(apply->operands(), is_varied) : Passes(*apply, operand))
        work.push_back(apply);
    }
  }
}

void Activity::FindActive(SmallVector<Node*> work) {
  while (!work.empty()) {
    Node* node = work.pop_back_val();
    if (!varied_.contains(node) || !active_.insert(node).second) continue;
    if (auto* function = dyn_cast<FuncGraph>(node)) {
      for (FuncGraph* block : BlocksOf(function)) work.push_back(block->result());
    } else if (auto* apply = dyn_cast<Apply>(node)) {
      FuncGraph* callee = CalledFunction(*apply);
      if (callee) work.push_back(callee);
      for (size_t i = 0; i < apply->size(); ++i)
        if (callee ? (*this)(callee->parameters()[i]) : Passes(*apply, i)) work.push_back(apply->operand(i));
    } else {
      FuncGraph* graph = node->parent();
      size_t index = llvm::find(graph->parameters(), node) - graph->parameters().begin();
      for (Apply* call : Callers(graph))
        if (graph->is_block() || (*this)(call)) work.push_back(call->operand(index));
    }
  }
}

}  // namespace sorus::autodiff
