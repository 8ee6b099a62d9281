// Boxed lists, dicts, records and cells. Their contents lie in the fields of an object of the typed program,
// so every read is a `ref_load` and every write a `ref_store`. escape.h says which objects are boxed, and
// why.
#pragma once

#include "abstract/engine/heap.h"

namespace sorus::engine {

Box& BoxOf(Heap& heap, Val boxed);
Val NewBoxed(Heap& heap, Site site, Compound compound, Val content);
/// Makes a boxed object the caller's.
void SetHandle(Heap& heap, Val reference, Val handle);

/// The unbound value if nothing has been stored there.
Result<Val> LoadField(Heap& heap, Val boxed, size_t field);
/// The objects in the value escape.
Status StoreField(Heap& heap, Val boxed, size_t field, Val value);
/// Sets an attribute, or the value for a key. A dict's tuple of keys is left as it is.
Status StoreKey(Heap& heap, Val boxed, Val key, Val value);

/// All of the content, as a container that is not boxed would have it.
Result<Val> LoadBoxed(Heap& heap, Val boxed);
Status StoreBoxed(Heap& heap, Val boxed, Val content);
/// Applies list_set, list_push or list_pop in place. `position` and `item` are null where it takes none.
Status ChangeBoxedList(Heap& heap, Val list, const Primitive& change, Val position, Val item);

/// A dict's keys as one constant, which field Box::kBody holds, and back.
Val KeysConstant(Heap& heap, ArrayRef<Val> keys);
ArrayRef<Type> KeysIn(Type constant);

}  // namespace sorus::engine
