#include "abstract/engine/pack.h"

#include "abstract/engine/links.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

/// Also stops at a list that contains itself.
constexpr int kMaxParts = 1'000'000;
constexpr int kMaxDepth = 100;

/// Spells a record or a function as {marker: what it captures, attributes...}. Null for any other value.
Val AsDict(Heap& heap, Val value) {
  bool is_bare =
      value->is_leaf() ? isa<FuncGraph>(value->node) || value->literal<Name>() : value->is(Compound::kClass);
  if (!is_bare && !value->is(Compound::kRecord) && !value->is(Compound::kClosure)) return nullptr;
  Val identity = is_bare ? value : value->items[0];
  if (!identity->is_static()) return nullptr;
  Val& marker = heap.markers[identity];
  if (!marker) {
    StringRef name = identity->is_leaf() ? identity->node->name : *identity->items[0]->literal<StringRef>();
    marker = heap.Const(StringRef(Str('<', name, ' ', heap.markers.size(), '>')));
  }
  Vals items{marker,
             value->is(Compound::kClosure) ? heap.Tuple(value->items.drop_front()) : heap.Bool(is_bare)};
  if (value->is(Compound::kRecord))
    items[1] = heap.Const(None()), llvm::append_range(items, value->items.drop_front());
  return heap.Aggregate(Compound::kDict, items);
}

/// The reverse, from the dict's items.
Val FromDict(Heap& heap, ArrayRef<Val> items) {
  auto found =
      llvm::find_if(heap.markers, [&](auto entry) { return !items.empty() && entry.second == items[0]; });
  if (found == heap.markers.end()) return heap.Make(Compound::kDict, items);
  if (items[1]->is_number()) return found->first;
  bool is_record = items[1]->is_leaf();
  Vals parts{found->first};
  llvm::append_range(parts, is_record ? items.drop_front(2) : items[1]->items);
  return heap.Make(is_record ? Compound::kRecord : Compound::kClosure, parts);
}

class Describer {
 public:
  Describer(Heap& heap, bool for_storage) : heap_(heap), types_(heap.types), for_storage_(for_storage) {}

  Result<Type> Run(Val value, int depth) {
    if (depth > kMaxDepth || ++parts_ > kMaxParts)
      return kUnsupported("a value that is so large, so deeply nested, or part of itself");
    value = heap_.Narrowed(value);
    if (value->is_array()) return heap_.ArrayType(value);
    SORUS_TRY(value, heap_.Load(value));
    if (value->kind == Kind::kUnknown) return kDependsOnError();
    if (value->kind == Kind::kUnbound) return types_.Never();
    if (Val marked = for_storage_ ? AsDict(heap_, value) : nullptr) value = marked;
    if (value->is_leaf()) {
      const auto* graph = dyn_cast<FuncGraph>(value->node);
      return graph ? types_.Graph(graph) : value->node->type;
    }
    bool opaque = value->is(Compound::kClosure) || value->is(Compound::kRecord) ||
                  value->is(Compound::kClass) || value->is(Compound::kMethod);
    SmallVector<Type> items;
    if (value->is_union()) items.push_back(types_.Int());
    for (Val item : opaque ? value->items.take_front() : value->items) {
      if (!item || (value->is_union() && item->kind == Kind::kUnbound)) continue;
      SORUS_TRY(items.emplace_back(), Run(item, depth + 1));
    }
    if (value->is_union() && items.size() == 2) return items[1];
    return types_.Aggregate(value->is_union() ? Compound::kUnion : value->compound, items);
  }

 private:
  Heap& heap_;
  Context& types_;
  bool for_storage_;
  int parts_ = 0;
};

bool IsList(Type type) { return type->is_list() || type->is(Compound::kList); }

/// Whether two types, neither a union, join without making one.
bool Alike(Type a, Type b) {
  if (IsList(a) && IsList(b)) return true;
  if (a->kind() != b->kind()) return false;
  if (a->is_tensor()) return a->dtype() == b->dtype() && a->rank() == b->rank();
  if (!a->is_aggregate()) return a == b || a->is_scalar();
  if (a->compound() != b->compound() || a->items().size() != b->items().size()) return false;
  for (size_t i = 0; a->is(Compound::kDict) && i < a->items().size(); i += 2)
    if (a->item(i) != b->item(i)) return false;
  return true;
}

ArrayRef<Type> Alternatives(const Type& type) {
  return type->is(Compound::kUnion) ? type->items().drop_front() : type;
}

Error NotStorable(Type type) {
  return kUnsupported(Str("holding ", type, " in a value that exists at run time"));
}

Result<Node*> PackUnion(Heap& heap, Val value, Type type, Storing* owner) {
  Builder& b = heap.b;
  SmallVector<Node*> parts(type->items().size());
  for (auto [tag, alternative] : llvm::enumerate(value->is_union() ? value->items : value)) {
    if (!alternative || alternative->kind == Kind::kUnbound) continue;
    SORUS_TRY(Type own, owner ? StoredTypeOf(heap, alternative) : TypeOf(heap, alternative));
    size_t slot = 1;
    auto fits = [&](Type candidate) {
      return Alike(own, candidate) &&
             (!own->is_aggregate() || own == candidate || JoinItems(heap.types, own, candidate) == candidate);
    };
    while (slot < parts.size() && (parts[slot] || !fits(type->item(slot)))) ++slot;
    if (slot == parts.size()) return NotStorable(own);
    SORUS_TRY(parts[slot], Pack(heap, alternative, type->item(slot), owner));
    Node* number = b.Int(slot - 1);
    if (parts[0]) {
      SORUS_TRY(Node * chosen, b.Call("equal", {value->node, b.Int(tag)}));
      SORUS_TRY(number, b.Call("select", {chosen, number, parts[0]}));
    }
    parts[0] = number;
  }
  for (auto [part, item] : llvm::zip(parts, type->items())) {
    if (part) continue;
    Type empty = heap.types.MapDims(item, [](Dim dim) { return dim.is_unknown() ? 0 : dim; });
    part =
        item->literal() ? b.Const(*item->literal()) : b.Emit(kUndefined, {}, item->is_list() ? item : empty);
  }
  return b.Emit(kPack, parts, type);
}

/// Emits a loop that copies a run-time list into one with a wider type of item.
Result<Node*> ConvertList(Heap& heap, Node* list, Type type) {
  Builder& b = heap.b;
  Module& module = b.module();
  FuncGraph *outer = b.graph(), *loop = module.NewBlock("convert", outer);
  FuncGraph *next = module.NewBlock("next", loop), *done = module.NewBlock("done", loop);
  Node *index = module.AddParameter(loop, "", heap.types.Int()),
       *result = module.AddParameter(loop, "", type);
  b.MoveTo(loop);
  SORUS_TRY(Node * more, b.Call("less", {index, b.Emit(kListLength, list, heap.types.Int())}));
  loop->SetResult(b.Emit(kSwitch, {more, next, done}, type));
  done->SetResult(result);
  b.MoveTo(next);
  SORUS_TRY(Node * item, b.Call(kListGet, {list, index}));
  Storing unowned{};
  SORUS_TRY(item, Pack(heap, Unpack(heap, item), type->item(0), &unowned));
  SORUS_TRY(Node * following, b.Call("add", {index, b.Int(1)}));
  next->SetResult(b.Emit(loop, {following, b.Emit(kListPush, {result, item}, type)}, type));
  b.MoveTo(outer);
  return b.Emit(loop, {b.Int(0), b.Emit(kListNew, {}, type)}, type);
}

}  // namespace

Result<Type> TypeOf(Heap& heap, Val value) { return Describer(heap, false).Run(value, 0); }
Result<Type> StoredTypeOf(Heap& heap, Val value) { return Describer(heap, true).Run(value, 0); }

Type JoinItems(Context& types, Type a, Type b) {
  if (a->is_never()) std::swap(a, b);
  if (a->is_never()) return a;
  if (b->is_never()) b = a;
  if (a->is(Compound::kUnion) || b->is(Compound::kUnion) || !Alike(a, b)) {
    SmallVector<Type> items{types.Int()};
    for (Type each : llvm::concat<const Type>(Alternatives(a), Alternatives(b))) {
      auto* like =
          std::find_if(items.begin() + 1, items.end(), [&](Type known) { return Alike(known, each); });
      like == items.end() ? items.push_back(JoinItems(types, each, each))
                          : void(*like = JoinItems(types, *like, each));
    }
    return items.size() == 2 ? items[1] : types.Aggregate(Compound::kUnion, items);
  }
  if (a->is_scalar()) return types.Scalar(Promotion().Add(a->number_type()).Add(b->number_type()).result());
  if (IsList(a)) {
    Type item = types.Never();
    for (Type each : llvm::concat<const Type>(a->items(), b->items())) item = JoinItems(types, item, each);
    return types.List(item);
  }
  if (!a->is_aggregate()) return types.Join(a, b);
  SmallVector<Type> items;
  for (auto [i, x, y] : llvm::enumerate(a->items(), b->items()))
    items.push_back(a->is(Compound::kDict) && i % 2 == 0 ? x : JoinItems(types, x, y));
  return types.Aggregate(a->compound(), items);
}

Result<Type> ItemTypeOf(Heap& heap, Val content) {
  SORUS_TRY(Type list, StoredTypeOf(heap, content));
  Type item = heap.types.Never();
  for (Type each : list->items()) item = JoinItems(heap.types, item, each);
  return item;
}

Result<Node*> PackList(Heap& heap, Val content, Type item, Storing* owner) {
  Type type = heap.types.List(item);
  if (content->is_leaf()) {
    Node* list = content->node;
    if (owner) owner->may_repeat |= heap.repeating_lists.contains(list);
    if (list->type == type) return list;
    if (list->type->item(0)->is_never()) return heap.b.Emit(kListNew, {}, type);
    if (Conforms(list->type, type, [](Dim, Dim) { return true; })) return heap.b.Emit(kBind, list, type);
    return ConvertList(heap, list, type);
  }
  SmallVector<Node*> items;
  for (Val each : content->items) {
    SORUS_TRY(items.emplace_back(), Pack(heap, each, item, owner));
  }
  return heap.b.Emit(kListNew, items, type);
}

Result<Node*> Pack(Heap& heap, Val value, Type type, Storing* owner) {
  value = heap.Narrowed(value);
  if (type->is(Compound::kUnion)) return PackUnion(heap, value, type, owner);
  if (value->is_union()) {
    auto bound =
        llvm::filter_to_vector(value->items, [](Val item) { return item && item->kind != Kind::kUnbound; });
    return bound.size() == 1 ? Pack(heap, bound[0], type, owner) : NotStorable(type);
  }
  if (owner && owner->list && value->root()->is_object()) NoteStored(heap, value, *owner);
  SORUS_TRY(value, heap.Load(value));
  if (Val marked = owner ? AsDict(heap, value) : nullptr) value = marked;
  if (type->is_list()) return PackList(heap, value, type->item(0), owner);
  if (type->is_scalar()) return Promote(heap.b, value->node, type->number_type());
  if (type->is_tensor() || (type->literal() && !type->literal<Name>() && !type->literal<const Primitive*>()))
    return value->node;
  if (!type->is_aggregate() || type->compound() > Compound::kText) return NotStorable(type);
  SmallVector<Node*> items;
  for (auto [item, item_type] : llvm::zip(value->items, type->items())) {
    SORUS_TRY(items.emplace_back(), Pack(heap, item, item_type, owner));
  }
  return type->is(Compound::kTuple) ? heap.b.Tuple(items) : heap.b.Emit(kPack, items, type);
}

Result<Node*> Pack(Heap& heap, Val value) {
  SORUS_TRY(Type type, TypeOf(heap, value));
  return Pack(heap, value, type);
}

Val Unpack(Heap& heap, Node* node, Val owner) {
  Type type = node->type;
  Val value = nullptr;
  if (type->literal()) return heap.Const(*type->literal());
  if (type->is_tensor()) {
    value = heap.Array(heap.Leaf(node), owner ? Layout::kAny : Layout::kDense);
  } else if (type->is_list()) {
    value = heap.Container(Compound::kList, heap.Leaf(node));
  } else if (type->is_aggregate()) {
    Vals items;
    for (size_t i = 0; i < type->items().size(); ++i)
      items.push_back(Unpack(heap, heap.b.Item(node, i), owner));
    value = type->is(Compound::kUnion)  ? heap.Union(items[0]->node, ArrayRef(items).drop_front())
            : type->is(Compound::kDict) ? FromDict(heap, items)
                                        : heap.Make(type->compound(), items);
  } else {
    value = heap.Leaf(node);
  }
  if (owner && value->is_object()) NoteRead(heap, value, owner);
  return value;
}

Result<Node*> Promote(Builder& b, Node* number, NumberType type) {
  SORUS_TRY(Node * result, b.Cast(number, type));
  if (number->type->number_type() != kPyInt || !IsInteger(type.dtype) || type.dtype == DType::kI64)
    return result;
  SORUS_TRY(Node * back, b.Cast(result, kPyInt));
  SORUS_TRY(Node * fits, b.Call("equal", {back, number}));
  std::string message = Str("Python integer {0} out of bounds for ", NumPyName(type.dtype));
  SORUS_CHECK(
      b.Call(kCheck, {fits, b.Const(StringRef("OverflowError")), b.Const(StringRef(message)), number}));
  return result;
}

}  // namespace sorus::engine
