// The order in which a record's attributes were first set, which a caller in Python sees in `vars()`.
//
// A record lists its attributes in that order, until paths meet that have set different ones. From then on
// hidden attributes count the stores, and stamp each attribute with the count at its first one:
//
//   if c: s.a = x      a: x or unbound    "<#>a": 1 or 0    "<#>": 1 or 0
//   s.b = y            b: y               "<#>b": 2 or 1    "<#>": 2 or 1
//
// Boxed records share one layout, so they are stamped from the start if their box can reach the caller. The
// caller sorts by the stamps (python/bindings/results.h). Its own virtual records need none, since their
// stores are published in order.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// Whether a key of a record is that of a stamp, or of the count.
bool IsStamp(Val key);
/// The stamp of an attribute that has not been set.
Val NoStamp(AbstractHeap& heap);
/// A record's content, with stamps.
Val WithStamps(AbstractHeap& heap, Val content);
/// Call before a store to an attribute.
Status Stamp(AbstractHeap& heap, Val record, Val name);
/// Stamps the boxed records that have been exported, from the next analysis on.
void StampExportedBoxes(AbstractHeap& heap);
bool HasStamps(AbstractHeap& heap, const Box& box);

}  // namespace sorus::engine
