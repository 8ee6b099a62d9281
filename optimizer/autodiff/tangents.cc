#include "optimizer/autodiff/tangents.h"

#include "ops/transform_rules.h"
#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {

Type TangentType(Types& types, Type type) {
  if (type->is_ref() || (type->is_numeric() && !HasTangent(type))) return types.TypeOf(None());
  if (type->is_scalar()) return types.Scalar(type->number_type());
  if (type->is_list()) return Loosen(types, types.List(TangentType(types, type->item(0))));
  if (!type->is_aggregate()) return type;
  SmallVector<Type> items =
      llvm::map_to_vector(type->items(), [&](Type item) { return TangentType(types, item); });
  bool is_labelled = type->is(Compound::kUnion) || type->is(Compound::kTagged);
  return types.Aggregate(is_labelled ? Compound::kTuple : type->compound(), items);
}

Node* Tangents::ZeroOf(Type type, function_ref<Node*()> value) {
  Type tangent = TangentType(b.types(), type);
  if (tangent->literal()) return b.Const(*tangent->literal());
  if (tangent->is_numeric()) return Zeros(tangent);
  if (tangent->is_list() && type->item(0)->is_never()) return b.Emit(kListNew, {}, tangent);
  if (tangent->is_list())
    return MapLists(value(), tangent, [](Tangents& t, ArrayRef<Node*> items) { return t.ZeroOf(items[0]); });
  SmallVector<Node*> items;
  for (auto [i, item] : llvm::enumerate(type->items()))
    items.push_back(ZeroOf(item, [&, at = i] { return b.Item(value(), at); }));
  return Aggregate(tangent, items);
}

Node* Tangents::Add(Node* x, Node* y) {
  if (!x || !y || !HasTangent(x->type)) return x ? x : y;
  if (x->type->is_numeric()) return Fit((*this)(x) + Fit(y, x->type), x->type);
  if (x->type->is_list())
    return MapLists({x, y}, x->type,
                    [](Tangents& t, ArrayRef<Node*> items) { return t.Add(items[0], items[1]); });
  SmallVector<Node*> items;
  for (size_t i = 0; i < x->type->items().size(); ++i) items.push_back(Add(b.Item(x, i), b.Item(y, i)));
  return Aggregate(x->type, items);
}

Node* Tangents::Respell(Node* derivative, Type type) {
  if (type->is_numeric()) return Fit(derivative, type);
  if (CanStandFor(derivative->type, type)) return derivative;
  if (!HasTangent(type)) return ZeroOf(type, [] { return nullptr; });
  if (type->is_list()) return b.Emit(kBind, derivative, type);
  SmallVector<Node*> items;
  for (auto [i, item] : llvm::enumerate(type->items())) items.push_back(Respell(b.Item(derivative, i), item));
  return Aggregate(type, items);
}

void Tangents::Push(Channel& channel, Apply& apply) {
  SmallVector<Node*> tangents =
      llvm::map_to_vector(apply.operands(), [&](Node* x) { return channel.lookup(x); });
  if (!IsInexactValue(&apply) || llvm::count(tangents, nullptr) == std::ssize(tangents)) return;
  Forward site(b, apply, tangents);
  Node* tangent = apply.is(kBind) ? tangents[0] : OperatorOf(&apply)->tangent(site);
  if (tangent) channel[&apply] = Fit(tangent, TangentType(b.types(), apply.type));
}

void Tangents::PushTwice(Channel& first, Channel& second, Apply& apply) {
  uint32_t first_new = b.module().node_count();
  Push(first, apply);
  SmallVector<Apply*> made;
  for (Apply& next : llvm::make_range(apply.getIterator(), apply.parent()->body().end()))
    if (next.id() >= first_new) made.push_back(&next);
  for (Apply* next : made) Push(second, *next);
}

Node* Tangents::MapLists(ArrayRef<Node*> lists, Type type,
                         function_ref<Node*(Tangents&, ArrayRef<Node*>)> make) {
  Module& module = b.module();
  FuncGraph *function = module.NewFunction("each_item"), *loop = module.NewBlock("loop", function);
  function->type = type;
  for (Node* list : lists) module.AddParameter(function, "", Loosen(b.types(), list->type));
  Node *index = module.AddParameter(loop, "", b.types().Int()), *made = module.AddParameter(loop, "", type);

  GraphBuilder inner(module);
  Tangents t(inner);
  inner.location = b.location;
  inner.MoveTo(function);
  JumpTo(inner, loop, {b.Int(0), inner.Emit(kListNew, {}, type)});
  inner.MoveTo(loop);
  auto [next, done] = Branch(inner, t(index) < t.Call(kListLength, function->parameters()[0]));
  done->SetResult(made);
  inner.MoveTo(next);
  SmallVector<Node*> items;
  for (Node* list : function->parameters()) items.push_back(t.Call(kListGet, {list, index}));
  Node* longer = inner.Emit(kListPush, {made, make(t, items)}, type);
  JumpTo(inner, loop, {t(index) + 1.0, longer});
  return b.Emit(function, lists, type);
}

}  // namespace sorus::autodiff
