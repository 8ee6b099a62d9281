// Boxed lists, dicts, records and cells. Their contents lie in the fields of an object of the typed program,
// so every read is a `ref_load` and every write a `ref_store`. escape.h says which objects are boxed, and
// why.
//
// While all the dicts of a box have the same keys, its body is one constant that lists them. A second such
// constant makes the body a union, and the keys are then said to vary. The only alternative in use from then
// on is a boxed list, with the position in Box::keys of each key that the dict has:
//
//   d = {"a": x, "b": y}      a: x        b: y    body: [0, 1]
//   if c: del d["a"]          a: unbound  b: y    body: [1]
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

Box& BoxOf(AbstractHeap& heap, Val boxed);
Val NewBoxed(AbstractHeap& heap, Site site, Compound compound, Val content);
/// Makes a boxed object the caller's.
void SetHandle(AbstractHeap& heap, Val reference, Val handle);

/// Gives the unbound value if nothing is ever stored in this field.
Result<Val> LoadField(AbstractHeap& heap, Val boxed, size_t field);
/// The objects in the value escape.
Status StoreField(AbstractHeap& heap, Val boxed, size_t field, Val value);
/// An attribute or the value for a key. It is a union with the unbound value where there may be none.
Result<Val> LoadKey(AbstractHeap& heap, Val boxed, Val key);
/// Sets an attribute or the value for a key. It does not update a dict's body, which lists the keys.
Status StoreKey(AbstractHeap& heap, Val boxed, Val key, Val value);

/// All of the content, as a container that is not boxed would have it.
Result<Val> LoadBoxed(AbstractHeap& heap, Val boxed);
Status StoreBoxed(AbstractHeap& heap, Val boxed, Val content);
/// Applies list_set, list_push or list_pop in place. `position` and `item` are null where it takes none.
Status ChangeBoxedList(AbstractHeap& heap, Val list, const Primitive& change, Val position, Val item);

/// The keys of a dict, or if they vary, all that it may have.
Vals KeysOfBoxed(AbstractHeap& heap, Val dict);
/// A dict's keys as one constant, which field Box::kBody holds, and back.
Val KeysConstant(AbstractHeap& heap, ArrayRef<Val> keys);
ArrayRef<Type> KeysIn(Type constant);

}  // namespace sorus::engine
