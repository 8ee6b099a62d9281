#include "abstract/engine/objects/links.h"

namespace sorus::engine {
namespace {

using enum Alias::Relation;

bool IsLinked(const AbstractHeap& heap, Val object) {
  return heap.Content(object)->kind == Value::Kind::kLink;
}

Result<Val> Put(AbstractHeap& heap, Val list, const Primitive& change, Val position, Val item,
                bool is_addition) {
  SORUS_TRY(Val content, heap.Load(list));
  SORUS_TRY(Type held, ItemTypeOf(heap, content));
  SORUS_TRY(Type added, StoredTypeOf(heap, item));
  Type type = JoinItems(heap.escapes, held, added);
  if (type != held && is_addition) SORUS_CHECK(DetachItems(heap, list));
  Storing storing{list};
  SORUS_TRY(Node * items, PackList(heap, content, type, &storing));
  storing.is_addition = is_addition;
  SORUS_TRY(Node * packed, Pack(heap, item, type, &storing));
  Node* result = position ? heap.b.Emit(change, {items, position->node, packed}, items->type)
                          : heap.b.Emit(change, {items, packed}, items->type);
  if (storing.may_repeat) heap.repeating_lists.insert(result);
  return heap.Leaf(result);
}

/// Empties an item's place in its list just before the item is changed, so that the change can be made in
/// place.
void Vacate(AbstractHeap& heap, Apply* set) {
  auto* change = dyn_cast<Apply>(set->operand(2));
  Apply* read = change && change->size() > 0 ? MatchApply(change->operand(0), kListGet) : nullptr;
  if (!read || change->parent() != set->parent() || read->operand(0) != set->operand(0) ||
      set->type->item(0) != read->type)
    return;
  heap.b.MoveTo(set->parent(), change);
  set->SetOperand(
      0, heap.b.Emit(kListSet, {set->operand(0), set->operand(1), heap.b.Emit(kUndefined, {}, read->type)},
                     set->type));
  heap.b.MoveTo(set->parent());
}

}  // namespace

Val ReadItem(AbstractHeap& heap, Val list, Apply* read, Val position) {
  Val item = Unpack(heap, read, list);
  if (heap.repeating_lists.contains(read->operand(0))) {
    if (read->type->is_list()) heap.repeating_lists.insert(read);
  } else if (item->is_object()) {
    heap.SetContent(item, heap.Link(list, position, item->is_array() ? read->type : nullptr));
  }
  return item;
}

Result<Val> WithItem(AbstractHeap& heap, Val list, const Primitive& change, Val position, Val item) {
  return Put(heap, list, change, position, item, true);
}

Result<Val> AsRunTimeList(AbstractHeap& heap, Val list) {
  SORUS_TRY(Val content, heap.Load(list));
  SORUS_TRY(Type item, ItemTypeOf(heap, content));
  Storing storing{list};
  SORUS_TRY(Node * items, PackList(heap, content, item, &storing));
  if (storing.may_repeat) heap.repeating_lists.insert(items);
  return heap.Leaf(items);
}

Status DetachItems(AbstractHeap& heap, Val list) {
  for (auto [item, relation] : heap.SelfAndAliases(list)) {
    if (relation != kHeld || !IsLinked(heap, item) || heap.Content(item)->items[0] != list) continue;
    SORUS_TRY(Val content, heap.Load(item));
    heap.SetContent(item, content);
  }
  return Ok();
}

Result<Val> LoadLinked(AbstractHeap& heap, Val link) {
  Val list = link->items[0];
  SORUS_TRY(Val items, heap.Load(list));
  Node* operands[] = {items->node, link->items[1]->node};
  SORUS_TRY(Node * read, heap.Guarded([&] { return heap.b.Call(kListGet, operands); }));
  if (link->type) return heap.Leaf(read->type == link->type ? read : heap.b.Emit(kBind, read, link->type));
  if (heap.repeating_lists.contains(items->node)) heap.repeating_lists.insert(read);
  return read->type->is_list() ? heap.Leaf(read) : heap.Content(Unpack(heap, read, list));
}

Result<bool> StoreLinked(AbstractHeap& heap, Val link, Val content) {
  Val list = link->items[0];
  SORUS_TRY(Val items, heap.Load(list));
  if (heap.repeating_lists.contains(items->node) || content->kind == Value::Kind::kClobbered) return false;
  SORUS_TRY(Val changed, Put(heap, list, kListSet, link->items[1], content, false));
  if (changed->node->type->item(0)->is(Compound::kUnion))
    return kUnsupported("giving new keys or attributes to an item of a run-time list");
  Vacate(heap, cast<Apply>(changed->node));
  for (auto [other, relation] : heap.SelfAndAliases(list))
    if (relation == kSibling || (relation == kHeld && !IsLinked(heap, other))) heap.Clobber(other);
  SORUS_CHECK(heap.Store(list, changed));
  return true;
}

void NoteStored(AbstractHeap& heap, Val value, Storing& storing) {
  Val object = value->root();
  heap.escapes.AddSource(heap.escapes.ItemsOf(storing.list->origin), object->origin,
                         object->is(Compound::kList));
  // A list of values would lose the caller's handle, and with it the writes.
  if (object->is_container() && object->traits.has_handle()) heap.escapes.Escape(object);
  SmallVector<Alias> aliases = heap.SelfAndAliases(object), lists = heap.SelfAndAliases(storing.list);
  storing.may_repeat |= value != object || object->traits.strides != Traits::Strides::kExact ||
                        !storing.seen.insert(object).second ||
                        (storing.is_addition && object->birth < heap.recurring);
  for (auto [inner, relation] : aliases) {
    bool is_known_item = inner == storing.list && !storing.is_addition;
    if (storing.is_addition && inner != object && relation != kHeld) storing.may_repeat = true;
    if (relation == kSame && storing.seen.contains(inner) && inner != object) storing.may_repeat = true;
    for (Alias outer : is_known_item ? ArrayRef<Alias>() : ArrayRef(lists))
      if (outer.relation == kSame || outer.relation == kHolder)
        heap.AddAlias(inner, {outer.object, relation == kSame || relation == kHeld ? kHolder : kSibling});
    // A sibling of any list that holds the object becomes a sibling of this list too.
    for (Alias further : relation == kHolder ? heap.SelfAndAliases(inner) : SmallVector<Alias>())
      if (further.relation == kSibling) heap.AddAlias(further.object, {storing.list, kSibling});
  }
}

void NoteRead(AbstractHeap& heap, Val object, Val list) {
  for (auto [other, relation] : heap.SelfAndAliases(list)) {
    heap.AddAlias(object, {other, relation == kHeld ? kSame : kHolder});
    if (relation == kHeld && other->is_array() && !object->is_array()) heap.AddAlias(object, {other, kHeld});
  }
}

}  // namespace sorus::engine
