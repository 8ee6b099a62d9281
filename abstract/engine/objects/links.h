// Mutable objects inside run-time lists.
//
// Such a list holds values, not objects. An array or container that is read from it is a new object whose
// content is a link: reading it reads the list, and writing it writes the list, so `table[i][j] = x` works.
// That is exact while the list holds no object twice, and its items stay in place. Otherwise the object gets
// a copy of the item, and a write to either clobbers the other. If the clobbered one is then read, the items
// are boxed.
#pragma once

#include "abstract/engine/objects/pack.h"

namespace sorus::engine {

/// The value of an item that `read`, a list_get, took from a list.
Val ReadItem(AbstractHeap& heap, Val list, Apply* read, Val position);
/// The content of a list, as a run-time list after a list_set or a list_push. `position` may be null.
Result<Val> WithItem(AbstractHeap& heap, Val list, const Primitive& change, Val position, Val item);
/// The content of a list, as a run-time list.
Result<Val> AsRunTimeList(AbstractHeap& heap, Val list);
/// Replaces each link into a list by a copy of the item. Call it before the list's items move.
Status DetachItems(AbstractHeap& heap, Val list);

Result<Val> LoadLinked(AbstractHeap& heap, Val link);
/// False if the write cannot go through to the list.
Result<bool> StoreLinked(AbstractHeap& heap, Val link, Val content);

/// Notes the aliases that come of putting an object or a view into a list, or of reading one from it.
void NoteStored(AbstractHeap& heap, Val value, Storing& storing);
void NoteRead(AbstractHeap& heap, Val object, Val list);

}  // namespace sorus::engine
