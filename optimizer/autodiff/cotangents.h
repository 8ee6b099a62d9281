// Carries cotangents backward through the applications of one block.
#pragma once

#include "optimizer/autodiff/activity.h"
#include "optimizer/autodiff/contagion.h"
#include "optimizer/autodiff/memory.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/autodiff/tangents.h"

namespace sorus::autodiff {

/// The backward pass of a function. It takes the cotangent of the result, and then for each parameter in
/// `gathered` a sum to add to. It gives the cotangents of the active parameters.
struct Pullback {
  FuncGraph* graph = nullptr;
  SmallVector<Node*> gathered;
  bool is_checkpoint = false;
};
using Pullbacks = llvm::MapVector<const Node*, Pullback>;

class Cotangents {
 public:
  Cotangents(Workspace& w, const Activity& active, const Contagion& contagion, Shadows& shadows,
             const Pullbacks& pullbacks, Memory& memory)
      : w_(w),
        t_(w),
        active_(active),
        contagion_(contagion),
        shadows_(shadows),
        pullbacks_(pullbacks),
        memory_(memory) {}

  void Add(Node* value, Node* term);
  /// Removes and returns the cotangent that has been accumulated for a value. Null if there is none.
  Node* Take(Node* value);
  Node* TakeOrZero(Node* value);

  void Reverse(Apply& apply);

 private:
  class Rule;

  Type TypeFor(Type type) { return memory_.Spell(TangentType(w_.types(), type)); }
  Node* ZeroFor(Node* value);
  void AddToItem(Node* aggregate, size_t index, Node* term);
  void ReverseValue(Apply& apply);
  void ReverseOperator(Apply& apply, Node* dy);
  Node* Weakened(Node* term, uint32_t first_new);
  void ReverseCall(Apply& call, Node* dy);
  void ReverseList(Apply& apply, Node* dy);
  void ReverseAttachment(Apply& attach, Node* dy);
  void ReverseAccess(Apply& access);
  Apply* LoadToLend(Apply& reader) const;
  Shadows::Place PlaceOf(const Apply& access);

  Workspace& w_;
  Tangents t_;
  const Activity& active_;
  const Contagion& contagion_;
  Shadows& shadows_;
  const Pullbacks& pullbacks_;
  Memory& memory_;
  /// An aggregate has a sum for each item, and any other value one. Null stands for zero.
  llvm::DenseMap<const Node*, SmallVector<Node*, 1>> sums_;
};

}  // namespace sorus::autodiff
