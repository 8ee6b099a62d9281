#include "abstract/engine/objects/boxes.h"

#include "abstract/builders/meta_graph.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/mappings.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/objects/stamps.h"
#include "ir/checkpoint.h"
#include "ir/limits.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

Node* ReferenceOf(Val boxed) { return boxed->items[1]->node; }

/// Makes the objects that a value leads to escape, and gives whether all of them are boxed already.
class EscapeMarker {
 public:
  explicit EscapeMarker(AbstractHeap& heap) : heap_(heap) {}

  bool Run(Val value) {
    CheckStack();
    if (!value) return true;
    value = heap_.Narrowed(value)->root();
    if (value->is_leaf() || value->is_boxed() || (value->is_static() && !value->is_object())) return true;
    if (!value->is_object()) return llvm::count_if(value->items, [&](Val item) { return !Run(item); }) == 0;
    if (!seen_.insert(value).second) return false;
    heap_.escapes.Escape(value);
    Val content = heap_.Content(value);
    if (value->is(Compound::kList)) heap_.escapes.EscapeItems(value);
    if (content->kind == Kind::kAggregate) Run(content);
    return false;
  }

 private:
  AbstractHeap& heap_;
  llvm::SmallPtrSet<Val, 8> seen_;
};

/// Gives false if the store has to wait for the next analysis, in which the value's objects are boxed.
Result<bool> MakeEscape(AbstractHeap& heap, Val value) {
  if (EscapeMarker(heap).Run(value)) return true;
  if (heap.escapes.has_changed()) return false;
  return kUnsupported("keeping a constant array in an object that exists at run time");
}

bool HoldsObjects(Type type) {
  return type->is_tensor() || type->is_list() || type->is(Compound::kList) || type->is(Compound::kDict) ||
         TagOf(type) == Tag::kInstance || llvm::any_of(type->items(), HoldsObjects);
}

void EmitStore(AbstractHeap& heap, Node* reference, size_t field, Node* value) {
  heap.b.Emit(kRefStore, {reference, heap.b.Int(field), value}, heap.types.TypeOf(None()));
}

Status StoreList(AbstractHeap& heap, Val list, Val content) {
  if (content->is_leaf() && HoldsObjects(content->node->type->item(0)))
    return kUnsupported("sharing a list that came with arrays or objects inside it");
  SORUS_TRY(bool is_ready, MakeEscape(heap, content));
  if (!is_ready) return Ok();
  SORUS_TRY(Type item, ItemTypeOf(heap, content, Constants::kKeep));
  Type type = heap.escapes.Widen(BoxOf(heap, list), Box::kBody, heap.types.List(item));
  if (heap.escapes.has_changed()) return Ok();
  Storing unowned;
  SORUS_TRY(Node * items, PackList(heap, content, type->item(0), &unowned));
  EmitStore(heap, ReferenceOf(list), Box::kBody, items);
  return Ok();
}

/// Unbinds all other keys of a dict whose keys vary, and notes the order of these.
Status StoreKeyOrder(AbstractHeap& heap, Val dict, ArrayRef<Val> keys) {
  constexpr Site kSiteOfKeyOrders = 1;
  Vals possible = KeysOfBoxed(heap, dict), positions;
  for (Val key : possible)
    if (!llvm::is_contained(keys, key)) SORUS_CHECK(StoreKey(heap, dict, key, heap.Unbound()));
  for (Val key : keys) positions.push_back(heap.Int(llvm::find(possible, key) - possible.begin()));
  Val order = NewBoxed(heap, kSiteOfKeyOrders, Compound::kList, heap.Aggregate(Compound::kList, positions));
  return StoreField(heap, dict, Box::kBody, order);
}

Status Fill(AbstractHeap& heap, Val boxed, Val content) {
  if (boxed->is(Compound::kList)) return StoreList(heap, boxed, content);
  if (HasStamps(heap, BoxOf(heap, boxed))) content = WithStamps(heap, content);
  ArrayRef<Val> pairs = content->items.drop_front(!boxed->is(Compound::kDict));
  Vals keys;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    keys.push_back(pairs[i]);
    SORUS_CHECK(StoreKey(heap, boxed, pairs[i], pairs[i + 1]));
  }
  if (BoxOf(heap, boxed).keys_vary()) return StoreKeyOrder(heap, boxed, keys);
  return StoreField(heap, boxed, Box::kBody,
                    boxed->is(Compound::kDict) ? KeysConstant(heap, keys) : content->items[0]);
}

/// Loads an attribute, with a run-time check that refuses the program if it has not been set.
Result<Val> LoadSetField(AbstractHeap& heap, Val record, size_t field) {
  SORUS_TRY(Val value, LoadField(heap, record, field));
  if (!value->is_union() || value->items[0] != heap.Unbound()) return value;
  GraphBuilder& b = heap.b;
  Node* is_set = b.Compute("not_equal", {value->node, b.Int(0)});
  if (heap.guards.empty()) {
    StringRef message = "unsupported: taking all the attributes of an object that lacks some of its class's";
    b.Call(kCheck, {is_set, b.Text(kRefusal), b.Const(message)});
  }
  return heap.Without(value, 0);
}

}  // namespace

Box& BoxOf(AbstractHeap& heap, Val boxed) { return heap.escapes.BoxOf(ReferenceOf(boxed)->type); }

Val NewBoxed(AbstractHeap& heap, Site site, Compound compound, Val content) {
  Vals label{heap.Text(NameOf(Tag::kBox)), heap.Text(NameOf(compound))};
  if (compound == Compound::kRecord) label.push_back(content->items[0]->items[0]);
  Box& box = compound == Compound::kRecord ? heap.escapes.BoxOfClass(*label[2]->literal<StringRef>())
                                           : heap.escapes.BoxOfSite(site, compound);
  Val boxed = heap.Boxed(compound, heap.Tuple(label), heap.Leaf(heap.b.Emit(kRefNew, {}, box.ref)));
  // Making an object fails only at a limit, which nothing short of the whole analysis can get around.
  if (Status status = Fill(heap, boxed, content); !status.ok() && !heap.escapes.has_changed())
    throw FatalError{status.error().At(heap.b.location)};
  return boxed;
}

void SetHandle(AbstractHeap& heap, Val reference, Val handle) {
  heap.escapes.Widen(heap.escapes.BoxOf(reference->node->type), Box::kHandle, heap.types.Int());
  EmitStore(heap, reference->node, Box::kHandle, heap.b.Compute("add", {handle->node, heap.b.Int(1)}));
}

Result<Val> LoadField(AbstractHeap& heap, Val boxed, size_t field) {
  Type type = BoxOf(heap, boxed).field(field);
  if (type->is_never()) return heap.Unbound();
  SORUS_TRY(Node * node, heap.Guarded([&]() -> Result<Node*> {
    return heap.b.Emit(kRefLoad, {ReferenceOf(boxed), heap.b.Int(field)}, type);
  }));
  return type->is_list() ? heap.Leaf(node) : Unpack(heap, node);
}

Status StoreField(AbstractHeap& heap, Val boxed, size_t field, Val value) {
  SORUS_TRY(bool is_ready, MakeEscape(heap, value));
  if (!is_ready) return Ok();
  SORUS_TRY(Type own, StoredTypeOf(heap, value));
  Type type = heap.escapes.Widen(BoxOf(heap, boxed), field, own);
  if (heap.escapes.has_changed()) return Ok();
  Storing unowned;
  SORUS_TRY(Node * packed, Pack(heap, value, type, &unowned));
  EmitStore(heap, ReferenceOf(boxed), field, packed);
  return Ok();
}

Result<Val> LoadKey(AbstractHeap& heap, Val boxed, Val key) {
  const Box& box = BoxOf(heap, boxed);
  std::optional<size_t> field = box.Find(TypeOfConstant(heap, key));
  if (!field) return heap.Unbound();
  SORUS_TRY(Val value, LoadField(heap, boxed, *field));
  bool is_always_set = boxed->is(Compound::kDict) && !box.keys_vary();
  return is_always_set && value->is_union() ? heap.Without(value, 0) : value;
}

Status StoreKey(AbstractHeap& heap, Val boxed, Val key, Val value) {
  Box& box = BoxOf(heap, boxed);
  auto is_other_spelling = [&](Val known) { return known != key && SameKey(known, key); };
  if (box.keys_vary() && llvm::any_of(KeysOfBoxed(heap, boxed), is_other_spelling))
    return kUnsupported("equal keys of different types, in a dict whose keys only the run decides");
  // A new object's fields are undefined, and so are 0, or have the first alternative of their unions.
  SORUS_TRY(Type unset, StoredTypeOf(heap, IsStamp(key) ? NoStamp(heap) : heap.Unbound()));
  return StoreField(heap, boxed, heap.escapes.AddKey(box, TypeOfConstant(heap, key), unset), value);
}

Result<Val> LoadBoxed(AbstractHeap& heap, Val boxed) {
  const Box& box = BoxOf(heap, boxed);
  if (box.sealed != Traits::kOpen) return NeedsCapture(box.sealed);
  SORUS_TRY(Val body, LoadField(heap, boxed, Box::kBody));
  if (boxed->is(Compound::kList)) return body;
  if (boxed->is(Compound::kCell)) return heap.Aggregate(Compound::kCell, body);
  if (body->kind != Kind::kAggregate)
    return kUnsupported("this use of an object whose class or keys only the run decides");
  bool is_dict = boxed->is(Compound::kDict);
  Vals items(!is_dict, body);
  for (Type key : is_dict ? KeysIn(box.field(Box::kBody)) : ArrayRef(box.keys)) {
    SORUS_TRY(Val value, is_dict ? LoadKey(heap, boxed, ConstantOfType(heap, key))
                                 : LoadSetField(heap, boxed, *box.Find(key)));
    items.append({ConstantOfType(heap, key), value});
  }
  return heap.Aggregate(boxed->compound, items);
}

Status StoreBoxed(AbstractHeap& heap, Val boxed, Val content) {
  Box& box = BoxOf(heap, boxed);
  if (box.sealed != Traits::kOpen) return NeedsCapture(box.sealed);
  box.is_changed = true;
  return Fill(heap, boxed, content);
}

Status ChangeBoxedList(AbstractHeap& heap, Val list, const Primitive& change, Val position, Val item) {
  BoxOf(heap, list).is_changed = true;
  SmallVector<Node*, 3> operands{nullptr};
  if (position) operands.push_back(position->node);
  if (item) {
    SORUS_TRY(bool is_ready, MakeEscape(heap, item));
    if (!is_ready) return Ok();
    SORUS_TRY(Type own, StoredTypeOf(heap, item));
    Type type = heap.escapes.Widen(BoxOf(heap, list), Box::kBody, heap.types.List(own));
    if (heap.escapes.has_changed()) return Ok();
    Storing unowned;
    SORUS_TRY(operands.emplace_back(), Pack(heap, item, type->item(0), &unowned));
  }
  Type type = BoxOf(heap, list).field(Box::kBody);
  operands[0] = heap.b.Emit(kRefTake, {ReferenceOf(list), heap.b.Int(Box::kBody)}, type);
  EmitStore(heap, ReferenceOf(list), Box::kBody, heap.b.Emit(change, operands, type));
  return Ok();
}

Vals KeysOfBoxed(AbstractHeap& heap, Val dict) {
  const Box& box = BoxOf(heap, dict);
  ArrayRef<Type> keys = box.keys_vary() ? ArrayRef(box.keys) : KeysIn(box.field(Box::kBody));
  return llvm::map_to_vector<4>(keys, [&](Type key) { return ConstantOfType(heap, key); });
}

// The keys are a label, so that two tuples of them never join item by item.
Val KeysConstant(AbstractHeap& heap, ArrayRef<Val> keys) {
  Vals label{heap.Text(NameOf(Tag::kKeys))};
  llvm::append_range(label, keys);
  return WithLabel(heap, label);
}

ArrayRef<Type> KeysIn(Type constant) {
  return constant->is_never() ? ArrayRef<Type>() : constant->item(0)->items().drop_front();
}

}  // namespace sorus::engine
