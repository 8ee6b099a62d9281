// Writes to the elements of arrays.
//
// A write to a virtual array gives it a new content, which passes are free to rearrange. A write to a view
// reaches the base by the view's WriteBack rule. But the caller's memory and the buffers of boxed arrays are
// shared, so there one ordered operator changes just the elements that the program names:
//
//   x.T[2][1:] = v     write(%x, %v, 1, N - 1, 1, 2, None, 1)
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

inline bool IsSeenByOthers(Val array) {
  return array->root()->is_boxed() || array->root()->traits.has_handle();
}

// Each gives None, or null if the array is read-only and the path raises.

/// Raises if the array is read-only. NumPy tests that before it looks at an index.
Result<Val> RequireWritable(Evaluator& e, Val array);
/// `ranges` are those of `update`. Without any, all of the array is set. The value is broadcast.
Result<Val> WriteBlock(Evaluator& e, Val array, Val value, ArrayRef<Val> ranges);
/// Applies `scatter` or one of its relatives along an axis of the array, as if that had the given shape.
Result<Val> WriteScattered(Evaluator& e, Val array, const OpDef& scatter, Val value, Val positions, Val axis,
                           ArrayRef<Val> shape);

}  // namespace sorus::engine
