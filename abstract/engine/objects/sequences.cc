#include "abstract/engine/objects/sequences.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/exports.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/links.h"
#include "abstract/engine/objects/pack.h"

namespace sorus::engine {
namespace {

constexpr Diag<Type, StringRef> kWrongKind{"wrong-operand", "{0} is not {1}"};

Error NotA(Evaluator& e, Val value, StringRef wanted) {
  if (IsStub(value)) return StubError(value);
  Result<Type> type = TypeOf(e.heap, value);
  return type.ok() ? kWrongKind(*type, wanted) : type.error();
}

Result<Val> ListContent(Evaluator& e, Val list) {
  return list->is(Compound::kList) ? ContentOf(e, list) : NotA(e, list, "a list");
}

/// Counts a negative index from the end, and checks it. Null if it is certainly out of range.
Result<Val> Position(Evaluator& e, Val sequence, Val content, Val index) {
  if (!index->is_number() || !index->node->type->is_integer()) return NotA(e, index, "an integer");
  if (std::optional<int64_t> i = index->integer(); i && !content->is_leaf()) {
    int64_t length = std::ssize(content->items);
    if (-length <= *i && *i < length) return e.heap.Int(*i < 0 ? *i + length : *i);
  }
  SORUS_TRY(Val length, Length(e, sequence));
  SORUS_TRY(Val wrap, e.Lookup("wrap_index"));
  std::string message = Str(NameOf(sequence->compound), " index out of range");
  return e.Call(wrap, {index, length, e.heap.Const(StringRef(message))});
}

Result<Val> ChangeBoxed(Evaluator& e, Val list, const Primitive& change, Val position, Val item) {
  SORUS_CHECK(ChangeBoxedList(e.heap, list, change, position, item));
  return e.heap.Const(None());
}

}  // namespace

Result<Val> ContentOf(Evaluator& e, Val sequence) {
  if ((sequence->kind != Value::Kind::kAggregate && !sequence->is_container()) || IsStub(sequence))
    return NotA(e, sequence, "a sequence");
  if (sequence->traits.sealed != Traits::kOpen) return NeedsCapture(sequence->traits.sealed);
  return e.heap.Load(sequence);
}

Result<Val> Replace(Evaluator& e, Val container, Val content) {
  if (container->traits.has_handle()) {
    SORUS_TRY(Val before, e.heap.Load(container));
    SORUS_CHECK(PublishChanges(e.heap, container, before, content));
  }
  SORUS_CHECK(e.heap.Store(container, content));
  return e.heap.Const(None());
}

Result<Val> Length(Evaluator& e, Val sequence) {
  if (const auto* text = sequence->literal<StringRef>()) return e.heap.Int(CountCharacters(*text));
  SORUS_TRY(Val content, ContentOf(e, sequence));
  if (!content->is_leaf()) return e.heap.Int(std::ssize(content->items));
  return e.heap.Leaf(e.b.Emit(kListLength, content->node, e.heap.types.Int()));
}

Result<Val> GetItem(Evaluator& e, Val sequence, Val index) {
  if (sequence->is_boxed() && sequence->is(Compound::kRecord) && index->integer() == 0)
    return LoadField(e.heap, sequence, Box::kBody);
  SORUS_TRY(Val content, ContentOf(e, sequence));
  SORUS_TRY(Val position, Position(e, sequence, content, index));
  if (!position) return nullptr;
  if (!content->is_leaf() && position->integer()) return content->items[*position->integer()];
  if (sequence->is_boxed() && content->is_leaf()) {
    if (content->node->type->item(0)->is_never()) return e.Raise("IndexError", "list index out of range");
    return Unpack(e.heap, e.b.Call(kListGet, {content->node, position->node}));
  }
  // Lists inside a list can still be written to once the outer one is a run-time list.
  if (sequence->is(Compound::kList) && !content->is_leaf() && !content->items.empty() &&
      llvm::all_of(content->items,
                   [](Val each) {
                     return each->is_object() && each->is(Compound::kList) && each->traits == Traits();
                   }) &&
      sequence->traits == Traits()) {
    e.flow.PreferUnrolling();
    SORUS_TRY(content, AsRunTimeList(e.heap, sequence));
    SORUS_CHECK(e.heap.Store(sequence, content));
  }
  // Numbers are looked up in a table, and other items by a branch.
  bool is_table = llvm::all_of(content->items, [](Val each) { return each->is_number(); });
  SORUS_TRY(Type item, is_table ? ItemTypeOf(e.heap, content) : nullptr);
  if (item && item->is_never())
    return e.Raise("IndexError", Str(NameOf(sequence->compound), " index out of range"));
  if (!content->is_leaf() && !(item && item->is_scalar())) e.flow.PreferUnrolling();
  if (!item) {
    auto positions = llvm::to_vector(llvm::seq<int64_t>(std::ssize(content->items)));
    return e.flow.Select(position->node, positions, [&](int64_t i) { return content->items[i]; });
  }
  SORUS_TRY(Node * list, PackList(e.heap, content, item, nullptr));
  Node* node = e.b.Call(kListGet, {list, position->node});
  return ReadItem(e.heap, sequence, cast<Apply>(node), position);
}

Result<Val> SetItem(Evaluator& e, Val container, Val index, Val item) {
  if (!container->is_container()) return NotA(e, container, "mutable");
  SORUS_TRY(Val content, ContentOf(e, container));
  SORUS_TRY(Val position, Position(e, container, content, index));
  if (!position) return nullptr;
  if (!content->is_leaf() && position->integer()) {
    Vals items(content->items);
    items[*position->integer()] = item;
    return Replace(e, container, e.heap.Aggregate(content->compound, items));
  }
  SORUS_CHECK(ListContent(e, container));
  if (container->is_boxed()) return ChangeBoxed(e, container, kListSet, position, item);
  SORUS_CHECK(DetachItems(e.heap, container));
  SORUS_TRY(content, WithItem(e.heap, container, kListSet, position, item));
  return Replace(e, container, content);
}

Result<Val> Insert(Evaluator& e, Val list, Val position, Val item) {
  if (!list->is(Compound::kList)) return NotA(e, list, "a list");
  if (list->is_boxed()) return ChangeBoxed(e, list, kListPush, position, item);
  SORUS_TRY(Val content, position ? ContentOf(e, list) : e.heap.Load(list));
  if (!content->is_leaf() && (!position || position->integer())) {
    Vals items(content->items);
    items.insert(
        position ? items.begin() + std::min<size_t>(*position->integer(), items.size()) : items.end(), item);
    return Replace(e, list, e.heap.Aggregate(Compound::kList, items));
  }
  if (position) SORUS_CHECK(DetachItems(e.heap, list));
  SORUS_TRY(content, WithItem(e.heap, list, kListPush, position, item));
  return Replace(e, list, content);
}

Result<Val> Remove(Evaluator& e, Val list, Val position) {
  SORUS_TRY(Val content, ListContent(e, list));
  if (list->is_boxed()) return ChangeBoxed(e, list, kListPop, position, nullptr);
  if (!content->is_leaf()) {
    std::optional<size_t> at = position ? position->integer() : std::ssize(content->items) - 1;
    if (at.value_or(0) >= content->items.size()) return e.Raise("IndexError", "pop index out of range");
    if (at) {
      Vals items(content->items);
      items.erase(items.begin() + *at);
      return Replace(e, list, e.heap.Aggregate(Compound::kList, items));
    }
    SORUS_TRY(content, AsRunTimeList(e.heap, list));
  }
  SORUS_CHECK(DetachItems(e.heap, list));
  SmallVector<Node*, 2> operands{content->node};
  if (position) operands.push_back(position->node);
  Node* shorter = e.b.Emit(kListPop, operands, content->node->type);
  if (e.heap.repeating_lists.contains(content->node)) e.heap.repeating_lists.insert(shorter);
  return Replace(e, list, e.heap.Leaf(shorter));
}

}  // namespace sorus::engine
