// Lists of tensors, whose length may be known now or only to the run. Each change gives a new list.
#pragma once

#include "composite/tensor.h"

namespace sorus::traced {

class List {
 public:
  List(Tracer& tracer, Node* node);
  static List Of(Tracer& t, ArrayRef<Node*> items) { return {t, t.Make(Compound::kList, items)}; }

  Node* node() const { return node_; }
  Tensor length() const { return {*t_, t_->Call("core.length", node_)}; }
  /// Whether it cannot have an item on any path that has been followed so far.
  bool is_empty() const { return node_->type->items().empty() || node_->type->item(0)->is_never(); }

  /// A negative position counts from the end.
  Node* At(Tensor position) const { return t_->Call(kTupleGetItem, {node_, position.node()}); }
  List Put(Tensor position, Node* item) const;
  List Append(Node* item) const { return {*t_, t_->Changed("core.append", {node_, item})}; }
  /// This, followed by item(i) for each i from `first` up to `end`.
  List Extend(Tensor first, Tensor end, function_ref<Node*(Tensor)> item) const;

  /// Stacks the items along a new first axis. `count`, unless it is unknown, is the length. If there may be
  /// no items, the sizes that differ among them are then 0.
  Tensor Stack(Dim count = Dim::Unknown()) const;
  Tensor Concat(int64_t axis) const;
  /// A tensor of zeros, with the type that all items have. Sizes that may differ are those of the first.
  Tensor Blank() const;

 private:
  Tracer* t_;
  Node* node_;
};

}  // namespace sorus::traced
