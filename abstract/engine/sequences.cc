#include "abstract/engine/sequences.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/links.h"
#include "abstract/engine/pack.h"

namespace sorus::engine {
namespace {

constexpr Diag<Type, StringRef> kWrongKind{"wrong-operand", "{0} is not {1}"};

Error NotA(Evaluator& e, Val value, StringRef wanted) {
  Result<Type> type = TypeOf(e.heap, value);
  return type.ok() ? kWrongKind(*type, wanted) : type.error();
}

/// An aggregate, or the leaf of a run-time list.
Result<Val> ContentOf(Evaluator& e, Val sequence) {
  if (sequence->kind != Value::Kind::kAggregate && sequence->kind != Value::Kind::kContainer)
    return NotA(e, sequence, "a sequence");
  return e.heap.Load(sequence);
}

Result<Val> ListContent(Evaluator& e, Val list) {
  return list->is(Compound::kList) ? e.heap.Load(list) : NotA(e, list, "a list");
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

Result<Val> Replace(Evaluator& e, Val container, Val content) {
  SORUS_CHECK(e.heap.Store(container, content));
  return e.heap.Const(None());
}

}  // namespace

Result<Val> Length(Evaluator& e, Val sequence) {
  if (const auto* text = sequence->literal<StringRef>()) return e.heap.Int(CountCharacters(*text));
  SORUS_TRY(Val content, ContentOf(e, sequence));
  if (!content->is_leaf()) return e.heap.Int(std::ssize(content->items));
  return e.heap.Leaf(e.b.Emit(kListLength, content->node, e.heap.types.Int()));
}

Result<Val> GetItem(Evaluator& e, Val sequence, Val index) {
  SORUS_TRY(Val content, ContentOf(e, sequence));
  SORUS_TRY(Val position, Position(e, sequence, content, index));
  if (!position) return nullptr;
  if (!content->is_leaf() && position->integer()) return content->items[*position->integer()];
  // Lists inside a list can still be written to once the outer one is a run-time list.
  if (sequence->is(Compound::kList) && !content->is_leaf() && !content->items.empty() &&
      llvm::all_of(content->items, [](Val each) { return each->is(Compound::kList); })) {
    e.flow.PreferUnrolling();
    SORUS_TRY(content, AsRunTimeList(e.heap, sequence));
    SORUS_CHECK(e.heap.Store(sequence, content));
  }
  // Numbers are looked up in a table, and other items by a branch.
  bool is_table = llvm::all_of(content->items, [](Val each) { return each->is_number(); });
  SORUS_TRY(Type item, is_table ? ItemTypeOf(e.heap, content) : nullptr);
  if (item && item->is_never())
    return e.Raise("IndexError", Str(NameOf(sequence->compound), " index out of range"));
  if (!content->is_leaf() && !llvm::all_of(content->items, [&](Val each) {
        return item && each->node->type->number_type() == item->number_type();
      }))
    e.flow.PreferUnrolling();
  if (!item) {
    auto positions = llvm::to_vector(llvm::seq<int64_t>(std::ssize(content->items)));
    return e.flow.Select(position->node, positions, [&](int64_t i) { return content->items[i]; });
  }
  SORUS_TRY(Node * list, PackList(e.heap, content, item, nullptr));
  SORUS_TRY(Node * node, e.b.Call(kListGet, {list, position->node}));
  return ReadItem(e.heap, sequence, cast<Apply>(node), position);
}

Result<Val> SetItem(Evaluator& e, Val container, Val index, Val item) {
  if (container->kind != Value::Kind::kContainer) return NotA(e, container, "mutable");
  SORUS_TRY(Val content, e.heap.Load(container));
  SORUS_TRY(Val position, Position(e, container, content, index));
  if (!position) return nullptr;
  if (!content->is_leaf() && position->integer()) {
    Vals items(content->items);
    items[*position->integer()] = item;
    return Replace(e, container, e.heap.Aggregate(content->compound, items));
  }
  SORUS_CHECK(ListContent(e, container));
  SORUS_CHECK(DetachItems(e.heap, container));
  SORUS_TRY(content, WithItem(e.heap, container, position, item));
  return Replace(e, container, content);
}

Result<Val> Append(Evaluator& e, Val list, Val item) {
  SORUS_TRY(Val content, ListContent(e, list));
  if (!content->is_leaf()) {
    Vals items(content->items);
    items.push_back(item);
    return Replace(e, list, e.heap.Aggregate(Compound::kList, items));
  }
  SORUS_TRY(content, WithItem(e.heap, list, nullptr, item));
  return Replace(e, list, content);
}

Result<Val> RemoveLast(Evaluator& e, Val list) {
  SORUS_TRY(Val content, ListContent(e, list));
  if (content->is_leaf()) {
    SORUS_CHECK(DetachItems(e.heap, list));
    Node* shorter = e.b.Emit(kListPop, content->node, content->node->type);
    if (e.heap.repeating_lists.contains(content->node)) e.heap.repeating_lists.insert(shorter);
    return Replace(e, list, e.heap.Leaf(shorter));
  }
  if (content->items.empty()) return e.Raise("IndexError", "pop from empty list");
  return Replace(e, list, e.heap.Aggregate(Compound::kList, content->items.drop_back()));
}

}  // namespace sorus::engine
