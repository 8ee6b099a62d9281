#include "abstract/engine/mappings.h"

#include "abstract/engine/boxes.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/labels.h"
#include "abstract/engine/sequences.h"

namespace sorus::engine {
namespace {

/// A boxed dict has an alternative for each sequence of keys that the program may give it.
constexpr size_t kMaxKeyOrders = 64;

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

/// Follows `arm` for each sequence of keys that a boxed dict may have.
Result<Val> WithKeys(Evaluator& e, Val dict, function_ref<Result<Val>(ArrayRef<Val>)> arm) {
  SORUS_TRY(Val keys, LoadField(e.heap, dict, Box::kBody));
  auto each = [&](Val constant) { return arm(constant->items[0]->items.drop_front()); };
  if (!keys->is_union()) return each(keys);
  if (keys->items.size() > kMaxKeyOrders)
    return kUnsupported("a dict that may have its keys in so many orders");
  return e.flow.Split(keys, each);
}

Result<Val> LoadKey(Heap& heap, Val boxed, Val key) {
  std::optional<size_t> field = BoxOf(heap, boxed).Find(TypeOfConstant(heap, key));
  return field ? LoadField(heap, boxed, *field) : heap.Unbound();
}

const Val* FindKey(ArrayRef<Val> keys, Val key) {
  const Val* found = llvm::find_if(keys, [&](Val each) { return SameKey(each, key); });
  return found == keys.end() ? nullptr : found;
}

Result<Val> PutBoxed(Evaluator& e, Val mapping, Val key, Val value) {
  Heap& heap = e.heap;
  BoxOf(heap, mapping).is_changed = true;
  auto store = [&](Val own_key) -> Result<Val> {
    SORUS_CHECK(StoreKey(heap, mapping, own_key, value));
    return heap.Const(None());
  };
  if (mapping->is(Compound::kRecord)) return store(key);
  return WithKeys(e, mapping, [&](ArrayRef<Val> keys) -> Result<Val> {
    if (const Val* known = FindKey(keys, key)) return store(*known);
    Vals more(keys);
    more.push_back(key);
    SORUS_CHECK(StoreField(heap, mapping, Box::kBody, KeysConstant(heap, more)));
    return store(key);
  });
}

}  // namespace

bool SameKey(Val a, Val b) {
  const auto *x = a->literal<Number>(), *y = b->literal<Number>();
  if (x && y) return x->As<Complex<long double>>() == y->As<Complex<long double>>();
  return a == b ||
         (a->is(Compound::kTuple) && b->is(Compound::kTuple) && llvm::equal(a->items, b->items, SameKey));
}

Result<Val> ItemsOf(Evaluator& e, Val container) {
  if (container->is_boxed() && container->is(Compound::kDict)) {
    return WithKeys(e, container, [&](ArrayRef<Val> keys) -> Result<Val> {
      Vals items;
      for (Val key : keys) {
        items.push_back(key);
        SORUS_TRY(items.emplace_back(), LoadKey(e.heap, container, key));
      }
      return e.heap.Tuple(items);
    });
  }
  SORUS_TRY(Val content, ContentOf(e, container));
  if (content->is_leaf()) return kUnsupported("this use of a list whose length is known only at run time");
  return e.heap.Tuple(content->items);
}

Result<Val> GetEntry(Evaluator& e, Val mapping, Val key) {
  SORUS_CHECK(CheckKey(key));
  if (!mapping->is_boxed()) {
    SORUS_TRY(Val content, ContentOf(e, mapping));
    std::optional<size_t> place = PlaceOf(content, key);
    return place ? content->items[*place] : e.heap.Unbound();
  }
  if (mapping->is(Compound::kRecord)) return LoadKey(e.heap, mapping, key);
  return WithKeys(e, mapping, [&](ArrayRef<Val> keys) -> Result<Val> {
    const Val* known = FindKey(keys, key);
    return known ? LoadKey(e.heap, mapping, *known) : e.heap.Unbound();
  });
}

Result<Val> PutEntry(Evaluator& e, Val mapping, Val key, Val value) {
  SORUS_CHECK(CheckKey(key));
  if (mapping->is_boxed()) return PutBoxed(e, mapping, key, value);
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
