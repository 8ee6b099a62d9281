#include "abstract/engine/objects/mappings.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/sequences.h"
#include "abstract/engine/objects/stamps.h"
#include "ir/checkpoint.h"

namespace sorus::engine {
namespace {

Status CheckKey(Val key) {
  return key->is_static() ? Status(Ok()) : kUnsupported("a key that is known only at run time");
}

/// The place of a key's value in the content of a dict, a record or a class.
std::optional<size_t> PlaceOf(Val content, Val key) {
  for (int64_t i = std::ssize(content->items) - 2, first = content->is(Compound::kClass) ? 2 : 0; i >= first;
       i -= 2)
    if (SameKey(content->items[i], key)) return i + 1;
  return std::nullopt;
}

/// The key that a boxed dict has or may have, and that is equal to this one. Null if there is none.
Val FindKey(AbstractHeap& heap, Val dict, Val key) {
  Vals keys = KeysOfBoxed(heap, dict);
  const Val* found = llvm::find_if(keys, [&](Val each) { return SameKey(each, key); });
  return found == keys.end() ? nullptr : *found;
}

Status PutBoxed(AbstractHeap& heap, Val mapping, Val key, Val value) {
  Box& box = BoxOf(heap, mapping);
  box.is_changed = true;
  if (mapping->is(Compound::kRecord) || box.keys_vary()) return StoreKey(heap, mapping, key, value);
  if (Val known = FindKey(heap, mapping, key)) return StoreKey(heap, mapping, known, value);
  // From now on the keys vary.
  Vals more = KeysOfBoxed(heap, mapping);
  more.push_back(key);
  SORUS_CHECK(StoreField(heap, mapping, Box::kBody, KeysConstant(heap, more)));
  return StoreKey(heap, mapping, key, value);
}

}  // namespace

bool SameKey(Val a, Val b) {
  CheckStack();
  const auto *x = a->literal<Number>(), *y = b->literal<Number>();
  if (x && y) return x->As<Complex<long double>>() == y->As<Complex<long double>>();
  return a == b ||
         (a->is(Compound::kTuple) && b->is(Compound::kTuple) && llvm::equal(a->items, b->items, SameKey));
}

Result<Val> ItemsOf(Evaluator& e, Val container) {
  SORUS_TRY(Val content, ContentOf(e, container));
  if (content->is_leaf()) return kUnsupported("this use of a list whose length is known only at run time");
  Vals items;
  for (size_t i = 0; i < content->items.size(); ++i)
    if (!content->is(Compound::kRecord) || i == 0 || !IsStamp(content->items[(i - 1) | 1]))
      items.push_back(content->items[i]);
  return e.heap.Tuple(items);
}

Result<Val> KeysOf(Evaluator& e, Val dict) {
  if (dict->is_boxed()) return e.heap.Tuple(KeysOfBoxed(e.heap, dict));
  SORUS_TRY(Val content, ContentOf(e, dict));
  Vals keys;
  for (size_t i = 0; i < content->items.size(); i += 2) keys.push_back(content->items[i]);
  return e.heap.Tuple(keys);
}

Result<Val> KeyOrderOf(AbstractHeap& heap, Val dict) {
  if (!dict->is_boxed() || !BoxOf(heap, dict).keys_vary()) return heap.Const(None());
  SORUS_TRY(Val body, LoadField(heap, dict, Box::kBody));
  const Val* order = llvm::find_if(body->items, std::mem_fn(&Value::is_boxed));
  // An analysis that has only just found that the keys vary is repeated, so any list will do.
  return order == body->items.end() ? heap.Make(Compound::kList, {}) : *order;
}

Result<Val> GetEntry(Evaluator& e, Val mapping, Val key) {
  SORUS_CHECK(CheckKey(key));
  if (!mapping->is_boxed()) {
    SORUS_TRY(Val content, ContentOf(e, mapping));
    std::optional<size_t> place = PlaceOf(content, key);
    return place ? content->items[*place] : e.heap.Unbound();
  }
  Val known = mapping->is(Compound::kRecord) ? key : FindKey(e.heap, mapping, key);
  return known ? LoadKey(e.heap, mapping, known) : e.heap.Unbound();
}

Result<Val> PutEntry(Evaluator& e, Val mapping, Val key, Val value) {
  SORUS_CHECK(CheckKey(key));
  if (mapping->is(Compound::kRecord)) SORUS_CHECK(Stamp(e.heap, mapping, key));
  if (mapping->is_boxed()) {
    SORUS_CHECK(PutBoxed(e.heap, mapping, key, value));
    return e.heap.Const(None());
  }
  SORUS_TRY(Val content, ContentOf(e, mapping));
  Vals items(content->items);
  if (std::optional<size_t> place = PlaceOf(content, key)) {
    items[*place] = value;
  } else {
    items.append({key, value});
  }
  return Replace(e, mapping, e.heap.Aggregate(mapping->compound, items));
}

}  // namespace sorus::engine
