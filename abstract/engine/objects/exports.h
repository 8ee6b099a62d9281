// What a caller that shares objects with the program is told: the result, and each store to its own objects.
//
// A store is published when it happens, so the caller sees it even if the run then raises. An object that the
// program made goes as a copy of its content, with a token for its identity:
//
//   self.rows = [y, x[1:]]    publish(%self, ("item", "rows"),
//                                     object(-1, %token, [object(-1, %other_token, %y), view(object(0), 1,
//                                     ...)]))
//
// That is exact as long as the object does not change afterwards. If it may, it is boxed, and goes as a
// reference.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// Marks a container as the caller's, and gives it. For an array, gives a new array over the same memory.
Result<Val> Adopt(AbstractHeap& heap, Val object, Val handle);
/// A list of the caller's, which starts out empty and may only be appended to.
Result<Val> NewSealedList(AbstractHeap& heap, Val handle);

/// Packs a value into one node for the caller, with its objects in the form shown above.
Result<Node*> Export(AbstractHeap& heap, Val value, bool is_result = false);
/// Publishes how a container's content has changed, if it may be the caller's.
Status PublishChanges(AbstractHeap& heap, Val container, Val before, Val after);
/// Tells the caller which exception the program is about to raise.
Status PublishException(AbstractHeap& heap, Val exception);
/// Notes that a callee has published an object, under a token of its own.
void NotePublishedByCallee(AbstractHeap& heap, Val object);
/// Fails if a type leads to a function or a class that the program made. Only at the end of an analysis are
/// the fields of boxes known.
Status CheckExported(Escapes& escapes, Type type);

}  // namespace sorus::engine
