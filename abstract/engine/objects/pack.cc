#include "abstract/engine/objects/pack.h"

#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/links.h"
#include "abstract/types/symbols.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

using Kind = Value::Kind;

/// Limits on the size of a value. They also end the walk of a list that contains itself.
constexpr int kMaxParts = 1'000'000;
constexpr int kMaxDepth = 100;

constexpr Diag<> kDependsOnError{"depends-on-error", "this depends on an earlier error",
                                 ErrorKind::kConsequence};

class Describer {
 public:
  Describer(AbstractHeap& heap, bool is_stored) : heap_(heap), types_(heap.types), is_stored_(is_stored) {}

  Result<Type> Run(Val value, int depth) {
    // Only a reference can lead back to the object that holds it.
    if (depth > kMaxDepth && innermost_) return heap_.escapes.EscapeOnFailure(innermost_);
    if (depth > kMaxDepth || ++parts_ > kMaxParts)
      return kUnsupported("a value that is so large, so deeply nested, or part of itself");
    value = heap_.Narrowed(value);
    if (value->is_array() && !(is_stored_ && value->root()->is_boxed())) return heap_.ArrayType(value);
    if (value->kind == Kind::kBoxed && !is_stored_)
      return Untagged(heap_.escapes,
                      types_.Aggregate(Compound::kTagged, {TypeOfConstant(heap_, value->items[0]),
                                                           value->items[1]->node->type}));
    if (value->traits.sealed != Traits::kOpen)
      return is_stored_ ? Result<Type>(NeedsCapture(value->traits.sealed)) : types_.List(types_.Never());
    if (value->is_object()) {
      innermost_ = value;
      SORUS_TRY(value, heap_.Load(value));
      if (value->is_leaf() && !is_stored_) return Untagged(heap_.escapes, value->node->type);
    }
    if (value->kind == Kind::kUnknown) return kDependsOnError();
    SORUS_TRY(Val tagged, is_stored_ ? Tagged(heap_, value) : nullptr);
    if (tagged) value = tagged;
    if (value->kind == Kind::kUnbound) return types_.Never();
    if (value->is_leaf()) {
      const auto* graph = dyn_cast<FuncGraph>(value->node);
      return graph ? types_.Graph(graph) : value->node->type;
    }
    bool shows_only_head = value->is(Compound::kClosure) || value->is(Compound::kRecord) ||
                           value->is(Compound::kClass) || value->is(Compound::kMethod);
    SmallVector<Type> items;
    if (value->is_union()) items.push_back(types_.Int());
    for (auto [i, item] : llvm::enumerate(shows_only_head ? value->items.take_front() : value->items)) {
      if (!item || (value->is_union() && !is_stored_ && item->kind == Kind::kUnbound)) continue;
      InAlternative inside(heap_, value, i);
      SORUS_TRY(items.emplace_back(), Run(item, depth + 1));
    }
    if (value->is_union() && items.size() == 2) return items[1];
    return types_.Aggregate(value->is_union() ? Compound::kUnion : value->compound, items);
  }

 private:
  AbstractHeap& heap_;
  Context& types_;
  bool is_stored_;
  int parts_ = 0;
  Val innermost_ = nullptr;
};

Error NotStorable(Type type) {
  return kUnsupported(Str("holding ", type, " in a value that exists at run time"));
}

/// A value of a type that is never read.
Node* Filler(AbstractHeap& heap, Type type) {
  if (type->literal()) return heap.b.Const(*type->literal());
  Type empty = heap.types.MapDims(type, [](Dim dim) { return dim.is_unknown() ? 0 : dim; });
  return heap.b.Emit(kUndefined, {}, type->is_list() ? type : empty);
}

/// The alternatives that a value may have, with their tags. Plain data has no unbound one.
SmallVector<std::pair<int64_t, Val>> PresentAlternatives(const Val& value, bool is_stored) {
  SmallVector<std::pair<int64_t, Val>> present;
  for (auto [tag, alternative] : llvm::enumerate(value->is_union() ? value->items : ArrayRef(value)))
    if (alternative && (is_stored || alternative->kind != Kind::kUnbound))
      present.emplace_back(tag, alternative);
  return present;
}

bool IsPromotedTo(Types& types, Type own, Type promoted) {
  if (own->is_scalar() || Alike(own, promoted)) return own->is_scalar() == promoted->is_scalar();
  return !Promoted(types, types.Aggregate(Compound::kUnion, {types.Int(), own, promoted}))
              ->is(Compound::kUnion);
}

/// The item of a union that best holds values of a type, among those that are still free, or 0.
size_t SlotFor(AbstractHeap& heap, Type own, Type type, ArrayRef<Node*> taken) {
  auto first = [&](function_ref<bool(Type)> fits) -> size_t {
    for (size_t slot = 1; slot < taken.size(); ++slot)
      if (!taken[slot] && fits(type->item(slot))) return slot;
    return 0;
  };
  auto holds = [&](Type candidate) {
    return Alike(own, candidate) && JoinItems(heap.escapes, own, candidate, Constants::kKeep) == candidate;
  };
  if (size_t slot = first([&](Type candidate) { return candidate == own; })) return slot;
  if (size_t slot = first(holds)) return slot;
  // An int must not turn into a float only because its own place is taken.
  if (llvm::any_of(Alternatives(type), holds)) return 0;
  return first([&](Type candidate) { return IsPromotedTo(heap.types, own, candidate); });
}

/// Packs each alternative in a branch of its own, for when several map to the same part of `type`.
Result<Node*> PackByBranches(AbstractHeap& heap, Val value, ArrayRef<std::pair<int64_t, Val>> alternatives,
                             Type type, Storing* storing) {
  if (alternatives.size() == 1) return Pack(heap, alternatives[0].second, type, storing);
  GraphBuilder& b = heap.b;
  FuncGraph* fork = b.graph();
  Nodes operands{b.Compute("equal", {value->node, b.Int(alternatives[0].first)})};
  for (auto part : {alternatives.take_front(), alternatives.drop_front()}) {
    FuncGraph* arm = b.module().NewBlock("alternative", fork);
    b.MoveTo(arm);
    SORUS_TRY(Node * packed, PackByBranches(heap, value, part, type, storing));
    arm->SetResult(packed);
    operands.push_back(arm);
  }
  b.MoveTo(fork);
  return b.Emit(kSwitch, operands, NameSizes(heap.types, type));
}

Result<Node*> PackUnion(AbstractHeap& heap, Val value, Type type, Storing* storing) {
  GraphBuilder& b = heap.b;
  SmallVector<Node*> parts(type->items().size());
  auto alternatives = PresentAlternatives(value, storing);
  for (auto [tag, alternative] : alternatives) {
    size_t slot = 0;
    {
      InAlternative inside(heap, value, tag);
      SORUS_TRY(Type own, storing ? StoredTypeOf(heap, alternative) : TypeOf(heap, alternative));
      slot = SlotFor(heap, own, type, parts);
      if (!slot && !parts[0]) return NotStorable(own);
      SORUS_TRY(parts[slot], slot ? Pack(heap, alternative, type->item(slot), storing) : nullptr);
    }
    if (!slot) return PackByBranches(heap, value, alternatives, type, storing);
    Node* number = b.Int(slot - 1);
    parts[0] = parts[0]
                   ? b.Compute("select", {b.Compute("equal", {value->node, b.Int(tag)}), number, parts[0]})
                   : number;
  }
  for (auto [part, item] : llvm::zip(parts, type->items()))
    if (!part) part = Filler(heap, item);
  return b.Emit(kPack, parts, type);
}

/// Emits a loop that copies a run-time list into one with another type of item.
Result<Node*> ConvertList(AbstractHeap& heap, Node* list, Type type, bool is_stored) {
  llvm::SaveAndRestore<decltype(heap.guards)> guards(heap.guards, {});
  GraphBuilder& b = heap.b;
  Module& module = b.module();
  FuncGraph *outer = b.graph(), *loop = module.NewBlock("convert", outer);
  FuncGraph *next = module.NewBlock("next", loop), *done = module.NewBlock("done", loop);
  Node *index = module.AddParameter(loop, "", heap.types.Int()),
       *result = module.AddParameter(loop, "", type);
  b.MoveTo(loop);
  Node* more = b.Compute("less", {index, b.Emit(kListLength, list, heap.types.Int())});
  loop->SetResult(b.Emit(kSwitch, {more, next, done}, type));
  done->SetResult(result);
  b.MoveTo(next);
  Node* item = b.Call(kListGet, {list, index});
  Storing unowned;
  SORUS_TRY(item, Pack(heap, Unpack(heap, item), type->item(0), is_stored ? &unowned : nullptr));
  Node* following = b.Compute("add", {index, b.Int(1)});
  next->SetResult(b.Emit(loop, {following, b.Emit(kListPush, {result, item}, type)}, type));
  b.MoveTo(outer);
  return b.Emit(loop, {b.Int(0), b.Emit(kListNew, {}, type)}, type);
}

/// An object that comes out of a run-time list may be any that went in.
Val NewObject(AbstractHeap& heap, std::optional<Compound> compound, Val content, Val owner) {
  if (!owner) return compound ? heap.Container(*compound, content) : heap.Array(content);
  using enum Traits::Strides;
  // A list that has been given a view counts as one that may hold an object twice.
  Val items = heap.Content(owner);
  bool is_exact = compound || (items->is_leaf() && !heap.repeating_lists.contains(items->node));
  Traits traits{.strides = is_exact                          ? kExact
                           : content->node->type->rank() > 1 ? kUnknown
                                                             : kOrdered,
                .owner = heap.in_place ? Traits::Owner::kUntracked : Traits::Owner::kProgram};
  Val object = heap.Derived(compound, traits, heap.escapes.ItemsOf(owner->origin));
  heap.SetContent(object, content);
  NoteRead(heap, object, owner);
  return object;
}

}  // namespace

Result<Type> TypeOf(AbstractHeap& heap, Val value) { return Describer(heap, false).Run(value, 0); }
Result<Type> StoredTypeOf(AbstractHeap& heap, Val value) { return Describer(heap, true).Run(value, 0); }

Result<Type> ItemTypeOf(AbstractHeap& heap, Val content, Constants constants) {
  SORUS_TRY(Type list, StoredTypeOf(heap, content));
  Type item = heap.types.Never();
  // The items of a run-time list have been joined before.
  if (list->is_list() && constants == Constants::kForget && list->item(0)->is(Compound::kUnion))
    return list->item(0);
  for (Type each : list->items()) item = JoinItems(heap.escapes, item, each, constants);
  return item;
}

Result<Node*> PackList(AbstractHeap& heap, Val content, Type item, Storing* storing) {
  Type type = heap.types.List(item);
  if (content->is_leaf()) {
    Node* list = content->node;
    if (storing) storing->may_repeat |= heap.repeating_lists.contains(list);
    if (list->type == type) return list;
    if (list->type->item(0)->is_never()) return heap.b.Emit(kListNew, {}, type);
    auto any_size = [](Dim, Dim) { return true; };
    // A constant takes no space, so a list of them has to be copied into one of numbers.
    if (Conforms(list->type, type, any_size) && Conforms(type, list->type, any_size))
      return heap.b.Emit(kBind, list, type);
    return ConvertList(heap, list, type, storing);
  }
  SmallVector<Node*> items;
  for (Val each : content->items) {
    SORUS_TRY(items.emplace_back(), Pack(heap, each, item, storing));
  }
  return heap.b.Emit(kListNew, items, type);
}

Result<Node*> Pack(AbstractHeap& heap, Val value, Type type, Storing* storing) {
  value = heap.Narrowed(value);
  if (value->is_leaf() && !value->is_static() && value->node->type == type && !type->is_list())
    return value->node;
  if (type->is(Compound::kUnion)) return PackUnion(heap, value, type, storing);
  if (type->is_scalar() && IsMixedNumber(value)) return CastExactly(heap.b, value, type->number_type());
  if (value->is_union()) {
    auto alternatives = PresentAlternatives(value, storing);
    return alternatives.empty() ? NotStorable(type)
                                : PackByBranches(heap, value, alternatives, type, storing);
  }
  if (value->traits.sealed != Traits::kOpen) return NeedsCapture(value->traits.sealed);
  if (!storing && IsStub(value)) return StubError(value);
  if (!storing && (type->is_ref() || type->compound() > Compound::kText)) return NotStorable(type);
  if (storing && storing->list && value->root()->is_object()) NoteStored(heap, value, *storing);
  if (!storing || !value->root()->is_boxed()) {
    SORUS_TRY(value, heap.Load(value));
  }
  SORUS_TRY(Val tagged, storing ? Tagged(heap, value) : nullptr);
  if (tagged) value = tagged;
  if (type->is_list()) return PackList(heap, value, type->item(0), storing);
  if (type->is_numeric()) return CastExactly(heap.b, value, type->number_type());
  if (type->is_ref() || (type->literal() && !type->literal<Name>() && !type->literal<const Primitive*>()))
    return value->node;
  if (!type->is_aggregate()) return NotStorable(type);
  SmallVector<Node*> items;
  for (auto [item, item_type] : llvm::zip(value->items, type->items())) {
    SORUS_TRY(items.emplace_back(), Pack(heap, item, item_type, storing));
  }
  return type->is(Compound::kTuple) ? heap.b.Tuple(items) : heap.b.Emit(kPack, items, type);
}

Result<Node*> Pack(AbstractHeap& heap, Val value) {
  SORUS_TRY(Type type, TypeOf(heap, value));
  return Pack(heap, value, type);
}

Result<Node*> PackStored(AbstractHeap& heap, Val value) {
  SORUS_TRY(Type type, StoredTypeOf(heap, value));
  Storing unowned;
  return Pack(heap, value, type, &unowned);
}

Val Unpack(AbstractHeap& heap, Node* node, Val owner) {
  Type type = node->type;
  if (type->literal()) return heap.Const(*type->literal());
  if (type->is_tensor()) return NewObject(heap, std::nullopt, heap.Leaf(node), owner);
  if (type->is_list()) return NewObject(heap, Compound::kList, heap.Leaf(node), owner);
  if (!type->is_aggregate()) return heap.Leaf(node);
  Vals items;
  for (auto [i, item] : llvm::enumerate(type->items())) {
    bool is_label = i == 0 && type->is(Compound::kTagged);
    items.push_back(is_label ? ConstantOfType(heap, item) : Unpack(heap, heap.b.Item(node, i), owner));
  }
  if (type->is(Compound::kUnion)) return heap.Union(items[0]->node, ArrayRef(items).drop_front());
  Val value = type->is(Compound::kTagged) ? FromTagged(heap, items) : heap.Aggregate(type->compound(), items);
  bool is_content = value->kind == Kind::kAggregate && IsMutable(value->compound);
  return is_content ? NewObject(heap, value->compound, value, owner) : value;
}

}  // namespace sorus::engine
