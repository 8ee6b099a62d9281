#include "optimizer/autodiff/activity.h"

#include <map>

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/repeat.h"
#include "optimizer/singularities/kinks.h"

namespace sorus::autodiff {

Activity::Activity(Workspace& w, FuncGraph* root, const Flow& flow, function_ref<void(FuncGraph*)> prepare)
    : reverse_(flow.is_reverse), along_kinks_(&flow.start == &kBend), passes_(flow.sweep.passes) {
  if (w.Uses(kRefStore)) changed_ = Changes().Of(root);
  CopyCallees(w, root);
  if (prepare) llvm::for_each(functions_, prepare);
  if (!changed_.empty()) IndexAccesses(root);
  SmallVector<Node*> inputs, outputs(flow.outputs);
  for (FuncGraph* function : ArrayRef(functions_).take_front(along_kinks_ ? functions_.size() : 1)) {
    for (Apply* apply : ApplicationsOf(function)) {
      if (apply->is(flow.start)) inputs.push_back(apply);
      if (flow.sweep.reads) {
        if (CalledFunction(*apply)) outputs.push_back(apply);  // Its callee may read.
        for (size_t i = 0; i < apply->size(); ++i)
          if (flow.sweep.reads(*apply, i)) outputs.push_back(apply->operand(i));
        continue;
      }
      if (apply->is(kOneSided)) outputs.push_back(apply->operand(0));
      if (apply->is(kSeed) && flow.outputs.empty()) outputs.push_back(apply->operand(0));
      if (apply->is(kTangents) && flow.outputs.empty()) outputs.append(apply->operands());
    }
  }
  FindVaried(inputs);
  FindActive(outputs);

  llvm::SetVector<FuncGraph*> called;
  called.insert(root);
  for (size_t i = 0; i < called.size(); ++i) {
    for (Apply* call : ApplicationsOf(called[i])) {
      FuncGraph* callee = CalledFunction(*call);
      if (!callee) continue;
      if (!IsDeferred(*call) && MayChangeActiveField(callee)) changing_.insert(call);
      Follows(*call) ? void(called.insert(callee)) : call->inputs()[0].Set(OriginalOf(callee));
    }
  }
  functions_ = called.takeVector();
}

void Activity::Rename(const Apply* call, const Apply* other) {
  for (llvm::DenseSet<const Node*>* set : {&varied_, &active_, &changing_})
    if (set->erase(call)) set->insert(other);
}

/// A checkpointed function runs again in the backward pass, so it gets separate copies of its callees,
/// without their prints. If it cannot run again, it saves its values as any function does.
void Activity::CopyCallees(Workspace& w, FuncGraph* root) {
  std::map<std::pair<FuncGraph*, bool>, FuncGraph*> copies;
  SmallVector<bool> repeated{false};
  functions_ = {root};
  for (size_t i = 0; i < functions_.size(); ++i) {
    for (Apply* apply : ApplicationsOf(functions_[i])) {
      if (FuncGraph* callee = CalledFunction(*apply)) {
        bool is_checkpoint = reverse_ && FindIn(callee, kCheckpoint);
        bool repeats = repeated[i] || (is_checkpoint && CanRepeat(callee, changed_));
        FuncGraph*& copy = copies[{callee, repeats}];
        if (!copy) {
          copy = functions_.emplace_back(Clone(w, callee));
          repeated.push_back(repeats);
          originals_[copy] = callee;
          if (is_checkpoint && !repeats) {
            Workspace::Replace(FindIn(copy, kCheckpoint), w.Const(None()));
            copy->never_inline = false;
          }
        }
        apply->inputs()[0].Set(copy);
      } else if (repeated[i] && apply->is(kPrint)) {
        Workspace::Replace(apply, w.Const(None()));
      }
    }
  }
}

void Activity::IndexAccesses(FuncGraph* root) {
  for (FuncGraph* function : functions_) {
    for (Apply* apply : ApplicationsOf(function)) {
      if (apply->is(kAttach)) deferred_.insert_range(DeferredCode(apply));
      if (AccessesField(*apply) && HasTangent(apply->is(kRefStore) ? apply->operand(2)->type : apply->type))
        accesses_[FieldOf(*apply)].push_back(apply);
    }
  }
  Provenance provenance(root);
  ages_[0].first = provenance.Given();
  ages_[1].first = provenance.Made();
}

void Activity::VaryLoads(const Apply& store, SmallVector<Node*>& work) {
  for (auto& [refs, varied] : ages_) {
    if (IsDeferred(store) || !refs.contains(store.operand(0)) || !varied.insert(FieldOf(store)).second)
      continue;
    for (Apply* access : accesses_[FieldOf(store)])
      if (refs.contains(access->operand(0))) work.push_back(access);
  }
}

void Activity::ActivateStores(const Apply& load, SmallVector<Node*>& work) {
  if (!fields_.try_emplace(FieldOf(load), load.operand(0)->type).second) return;
  for (const Apply* access : accesses_[FieldOf(load)])
    if (access->is(kRefStore) && !IsDeferred(*access)) work.push_back(access->operand(2));
}

bool Activity::MayChangeActiveField(FuncGraph* function) {
  return !fields_.empty() &&
         llvm::any_of(changes_.Of(function), [&](Field field) { return fields_.contains(field); });
}

bool Activity::Passes(const Apply& apply, size_t operand) const {
  if (apply.is(kBend)) return operand == 0;
  if (passes_ && OperatorOf(&apply) && !passes_(apply, operand)) return false;
  if (apply.is(kSurrogate) || apply.is(kInfinitesimal)) return operand == 1;
  if (apply.is(kKinkAdjoint)) return varied_.contains(apply.operand(2));
  if (apply.is(kOneSided) || apply.is(kHeading)) return false;
  if (!IsBoundary(apply)) return !apply.is(kSwitch);
  if (apply.is(kAttach)) return operand == 0 || (operand == 1 && reverse_);
  return apply.is(kDetach) && !reverse_;
}

bool Activity::Carries(const Apply& apply, size_t operand) const {
  if (!(*this)(apply.operand(operand))) return false;
  if (apply.is(kSeed)) return operand == 0;
  if (apply.is(kRefStore)) return fields_.contains(FieldOf(apply)) && !IsDeferred(apply);
  auto* callee = dyn_cast<FuncGraph>(apply.callee());
  if (callee && !(*this)(callee->parameters()[operand])) return false;
  return (callee && callee->is_block()) || (Follows(apply) && Passes(apply, operand));
}

void Activity::FindVaried(SmallVector<Node*> work) {
  auto may_vary = [&](const Node* node) {
    return varied_.contains(node) || (!accesses_.empty() && HoldsReference(node->type));
  };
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
      if (apply->is(kRefStore)) VaryLoads(*apply, work);
      if (callee ? varied_.contains(callee) && (along_kinks_ || llvm::any_of(apply->operands(), may_vary))
                 : Passes(*apply, operand))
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
      if (AccessesField(*apply)) ActivateStores(*apply, work);
      for (size_t i = 0; i < apply->size(); ++i)
        if (callee ? (*this)(callee->parameters()[i]) : Passes(*apply, i)) work.push_back(apply->operand(i));
    } else {
      FuncGraph* graph = node->parent();
      size_t index = llvm::find(graph->parameters(), node) - graph->parameters().begin();
      bool always = graph->is_block() || (!accesses_.empty() && !changes_.Of(graph).empty());
      for (Apply* call : Callers(graph))
        if (always || (*this)(call)) work.push_back(call->operand(index));
    }
  }
}

}  // namespace sorus::autodiff
