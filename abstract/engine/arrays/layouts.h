// The memory order of the results of particular NumPy functions. views.h has the rule for elementwise
// operations. Nothing here fails if an array's order is known only at run time.
#pragma once

#include "abstract/engine/arrays/views.h"

namespace sorus::engine {

/// Whether an array is known to be column-major without gaps, and not row-major too.
bool IsColumnMajor(AbstractHeap& heap, Val array);

/// A new array for a tensor, laid out as NumPy would a copy of the one model, or the models' concatenation.
Result<Val> InSortedOrderOf(AbstractHeap& heap, Node* result, ArrayRef<Val> models);

/// A view in which the last two axes, which are equally long, have become their diagonal.
Result<Val> Diagonal(Evaluator& e, Val array);

}  // namespace sorus::engine
