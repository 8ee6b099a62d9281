#include "composite/sequences/lists.h"

#include "composite/indexing/shapes.h"

namespace sorus::traced {

List::List(Tracer& tracer, Node* node) : t_(&tracer), node_(node) {
  if (node->type->literal<Opaque>()) throw kOpaque(node->type);
  if (!node->type->is_list() && !node->type->is(Compound::kList))
    Invalid("expected a sequence, not ", node->type);
}

List List::Put(Tensor position, Node* item) const {
  return {*t_, t_->Changed("core.set_item", {node_, position.node(), item})};
}

List List::Extend(Tensor first, Tensor end, function_ref<Node*(Tensor)> item) const {
  // A short list of known length keeps the type of each item.
  constexpr int64_t kMaxUnrolled = 256;
  if (std::optional<int64_t> count = (end - first).node()->integer(); count && *count <= kMaxUnrolled) {
    List list = *this;
    for (int64_t i = 0; i < *count; ++i) list = list.Append(item(first + i));
    return list;
  }
  auto goes_on = [&](ArrayRef<Node*> now) { return (first.With(now[1]) < end).node(); };
  return {*t_, t_->While({node_, first.node()}, goes_on, [&](ArrayRef<Node*> now) -> Nodes {
            return {List(*t_, now[0]).Append(item(first.With(now[1]))).node(),
                    (first.With(now[1]) + 1).node()};
          })[0]};
}

Tensor List::Blank() const {
  if (is_empty()) Invalid("the sequence is empty");
  Type item = node_->type->item(0);
  if (!item->is_numeric()) throw kOpaque(item);
  Shape shape(item->shape());
  Tensor zero(*t_, t_->Const(Number({item->dtype()})));
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (!size.is_unknown()) continue;
    auto own = [&](bool has_items) { return t_->Size(has_items ? zero.With(At(zero.Int(0))).dim(axis) : 0); };
    size = zero.With(t_->If((length() > 0).node(), own)).Size();
  }
  return zero.Broadcast(shape);
}

Tensor List::Stack(Dim count) const {
  if (!node_->type->is_list()) return traced::Stack(TensorsOf(*t_, t_->Items(node_)), 0);
  Tensor blank = Blank();
  if (count.is_unknown()) count = length().Size();
  return For(count, blank.Broadcast(Joined({count, blank.shape()})),
             [&](Tensor i, ArrayRef<Tensor> all) -> Tensors {
               Tensor item = i.With(At(i));
               for (auto [size, own] : llvm::zip(blank.shape(), item.shape()))
                 Require(*t_, Equal(size, own), "tensors of different shapes cannot be stacked");
               return {all[0].Put(0, i, item)};
             })[0];
}

Tensor List::Concat(int64_t axis) const {
  if (!node_->type->is_list()) return traced::Concat(TensorsOf(*t_, t_->Items(node_)), axis);
  Tensor blank = Blank();
  Dim count = length().Size();
  Tensor total = For(count, blank.Int(0), [&](Tensor i, ArrayRef<Tensor> sum) -> Tensors {
    return {sum[0] + i.Int(i.With(At(i)).dim(axis))};
  })[0];
  Tensor whole = blank.Like(0).Broadcast(blank.ShapeWith(axis, total.Size()));
  return For(count, {whole, blank.Int(0)}, [&](Tensor i, ArrayRef<Tensor> now) -> Tensors {
    Tensor item = i.With(At(i));
    for (auto [size, own] : llvm::zip(blank.ShapeWith(axis, item.dim(axis)), item.shape()))
      Require(*t_, Equal(size, own), "the tensors may differ in size only on axis ", axis);
    return {now[0].PutAlong(axis, now[1].Dims()[0], item), now[1] + i.Int(item.dim(axis))};
  })[0];
}

}  // namespace sorus::traced
