// Finding elements, for NumPy's functions and the operators of models alike.
#pragma once

#include "composite/composites.h"
#include "ops/formula.h"

namespace sorus {

/// The row-major positions of the elements that are not 0.
Num FlatNonzero(Num x);
/// The index on each axis, for row-major positions in an array of these sizes.
SmallVector<Num, 4> Unravel(Num positions, ArrayRef<Num> sizes);
/// The position of each element that equals its extreme or is NaN, and `none` for the others. The least of
/// these is an argmax or an argmin.
Num FindExtremes(Num x, Num extremes, Num positions, Num none);

/// Adds those as the meta-graphs flat_nonzero, unravel and find_extremes.
void AddSearches(Composites& composites);

}  // namespace sorus
