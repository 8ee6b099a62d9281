// The derivatives of values of any type, and their zeros and sums. Tangents and cotangents share their types.
#pragma once

#include "ops/formula.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {

/// The same structure, with None in the place of each integer and each reference.
Type TangentType(Types& types, Type type);

/// The tangents of some values, along one direction.
using Channel = llvm::DenseMap<const Node*, Node*>;

class Tangents : public Formulas {
 public:
  using Formulas::Formulas;

  /// The zero derivative of a value of this type. Only a list needs `value`, for its length and its sizes.
  Node* ZeroOf(Type type, function_ref<Node*()> value);
  Node* ZeroOf(Node* value) {
    return ZeroOf(value->type, [&] { return value; });
  }
  Node* Add(Node* x, Node* y);
  /// Converts a derivative to exactly this type, whose sizes must equal its own at run time.
  Node* Respell(Node* derivative, Type type);
  Node* Aggregate(Type type, ArrayRef<Node*> items) {
    return b.Emit(type->is(Compound::kTuple) ? kMakeTuple : kPack, items, type);
  }
  Node* Last(Node* list) { return Call(kListGet, {list, Call(kListLength, list) - 1.0}); }

  /// Forward mode through one operator, which must come before the builder's position in its block.
  void Push(Channel& channel, Apply& apply);
  /// Likewise along `first`, and then along `second` through the code that this has made.
  void PushTwice(Channel& first, Channel& second, Apply& apply);

 private:
  /// Calls a new function that makes a list from the items of equally long ones.
  Node* MapLists(ArrayRef<Node*> lists, Type type,
                 function_ref<Node*(Tangents&, ArrayRef<Node*> items)> make);
};

}  // namespace sorus::autodiff
