// Finds the values that a derivative has to follow: those that depend on an input, and on which an output
// depends.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {

class Activity {
 public:
  /// Gives the root copies of all the functions that it reaches, so that they can be changed. `prepare` may
  /// change each function first. `start` is the marker that makes inputs.
  Activity(Workspace& w, FuncGraph* root, const OpDef& start, function_ref<void(FuncGraph*)> prepare = {});

  bool operator()(const Node* node) const { return active_.contains(node); }
  /// Whether an application passes a derivative between its result, or its callee, and an operand.
  bool Carries(const Apply& apply, size_t operand) const;
  bool depends_on_input(const Node* node) const { return varied_.contains(node); }

  /// The root, and the copies that it actively calls. Any other call goes to the original again.
  ArrayRef<FuncGraph*> functions() const { return functions_; }
  FuncGraph* OriginalOf(const Node* copy) const { return originals_.lookup(copy); }

 private:
  void CopyCallees(Workspace& w, FuncGraph* root);
  bool Passes(const Apply& apply, size_t operand) const;
  void FindVaried(SmallVector<Node*> work);
  void FindActive(SmallVector<Node*> work);

  bool reverse_;
  SmallVector<FuncGraph*> functions_;
  llvm::DenseMap<const Node*, FuncGraph*> originals_;
  llvm::DenseSet<const Node*> varied_, active_;  // A function stands for its result.
};

}  // namespace sorus::autodiff
