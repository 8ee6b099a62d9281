#include "abstract/engine/objects/stamps.h"

#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/item_types.h"

namespace sorus::engine {
namespace {

constexpr StringRef kCount = "<#>";

/// An int64 wraps, so stamps need no checks, and are dead code unless they are exported.
Val Int64(AbstractHeap& heap, int64_t value) { return heap.Const(Number(NumberType{DType::kI64}, value)); }

Val StampKey(AbstractHeap& heap, Val name) {
  const auto* text = name->literal<StringRef>();
  return heap.Text(Str(kCount, text ? *text : "?"));
}

using Attributes = llvm::SmallMapVector<Val, Val, 8>;

Attributes AttributesOf(Val content) {
  Attributes attributes;
  for (size_t i = 1; i < content->items.size(); i += 2) attributes[content->items[i]] = content->items[i + 1];
  return attributes;
}

Val ContentWith(AbstractHeap& heap, Val content, const Attributes& attributes) {
  Vals items{content->items[0]};
  for (auto [name, value] : attributes) items.append({name, value});
  return heap.Aggregate(Compound::kRecord, items);
}

/// Counts a store, and makes that count the stamp unless there is one.
void Advance(AbstractHeap& heap, Val& count, Val& stamp) {
  Node* next = heap.b.Compute("add", {count->node, Int64(heap, 1)->node});
  count = heap.Leaf(next);
  if (stamp && stamp != heap.Unbound()) {
    Node* is_first = heap.b.Compute("equal", {stamp->node, NoStamp(heap)->node});
    next = heap.b.Compute("select", {is_first, next, stamp->node});
  }
  stamp = heap.Leaf(next);
}

}  // namespace

bool IsStamp(Val key) { return key->literal<StringRef>() && key->literal<StringRef>()->starts_with(kCount); }

Val NoStamp(AbstractHeap& heap) { return Int64(heap, 0); }

bool HasStamps(AbstractHeap& heap, const Box& box) {
  return heap.is_watched && box.Find(heap.types.TypeOf(kCount));
}

Val WithStamps(AbstractHeap& heap, Val content) {
  Attributes attributes = AttributesOf(content);
  if (attributes.contains(heap.Text(kCount))) return content;
  int64_t count = 0;
  for (size_t i = 1; i < content->items.size(); i += 2)
    attributes[StampKey(heap, content->items[i])] = Int64(heap, ++count);
  attributes[heap.Text(kCount)] = Int64(heap, count);
  return ContentWith(heap, content, attributes);
}

Status Stamp(AbstractHeap& heap, Val record, Val name) {
  if (!heap.is_watched) return Ok();
  Val count_key = heap.Text(kCount);
  if (record->is_boxed()) {
    if (!HasStamps(heap, BoxOf(heap, record))) return Ok();
    SORUS_TRY(Val count, LoadKey(heap, record, count_key));
    SORUS_TRY(Val stamp, LoadKey(heap, record, StampKey(heap, name)));
    Advance(heap, count, stamp);
    SORUS_CHECK(StoreKey(heap, record, count_key, count));
    return StoreKey(heap, record, StampKey(heap, name), stamp);
  }
  SORUS_TRY(Val content, heap.Load(record));
  Attributes attributes = AttributesOf(content);
  if (!attributes.contains(count_key)) return Ok();
  Val old = heap.Narrowed(attributes.lookup(name) ? attributes[name] : heap.Unbound());
  if (!llvm::is_contained(old->is_union() ? old->items : old, heap.Unbound())) return Ok();
  Val stamp = attributes.lookup(StampKey(heap, name));
  Advance(heap, attributes[count_key], stamp);
  attributes[StampKey(heap, name)] = stamp;
  return heap.Store(record, ContentWith(heap, content, attributes));
}

void StampExportedBoxes(AbstractHeap& heap) {
  llvm::SetVector<Type> reached(llvm::from_range, heap.exported.keys());
  for (size_t i = 0; heap.is_watched && i < reached.size(); ++i) {
    Type type = reached[i];
    if (TagOf(type) == Tag::kKnown) continue;
    reached.insert_range(type->is_ref() ? ArrayRef(type->object()->fields) : type->items());
    Box* box = TagOf(type) == Tag::kBox ? &heap.escapes.BoxOf(type->item(1)) : nullptr;
    if (box && box->compound == Compound::kRecord && box->keys.size() > 1)
      heap.escapes.AddKey(*box, heap.types.TypeOf(kCount), heap.types.Scalar(NumberType{DType::kI64}));
  }
}

}  // namespace sorus::engine
