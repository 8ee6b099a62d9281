// The rules of memory order that single NumPy functions have, beside the one of elementwise operations in
// views.h. None of them fails where only the run could tell an array's order.
#pragma once

#include "abstract/engine/arrays/views.h"

namespace sorus::engine {

/// Whether an array is known to be column-major without gaps, and not row-major too.
bool IsColumnMajor(AbstractHeap& heap, Val array);

/// A new array for a tensor, laid out as a copy of one model is, or the concatenation of several.
Result<Val> InSortedOrderOf(AbstractHeap& heap, Node* result, ArrayRef<Val> models);

/// A view in which the last two axes, which are equally long, have become their diagonal.
Result<Val> Diagonal(Evaluator& e, Val array);

}  // namespace sorus::engine
