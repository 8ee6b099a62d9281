// Nested tuples, lists, dicts and records, as the transforms see them.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// A tuple of a tree's numbers, arrays and run-time lists. The integers in a record count as its structure.
Result<Val> LeavesOf(AbstractHeap& heap, Val tree);
/// The tree with one type for each number whose type depends on the path, as a transform needs.
Result<Val> WithPromotedNumbers(AbstractHeap& heap, Val tree);
/// A new tree of the same structure, with these values as its leaves.
Result<Val> WithLeaves(AbstractHeap& heap, Val tree, ArrayRef<Val> leaves);
/// A copy of a value and of all that it holds or captures, which later writes do not reach.
Result<Val> Snapshot(AbstractHeap& heap, Val value);

}  // namespace sorus::engine
