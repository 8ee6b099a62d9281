// Reading and writing by indices, and finding them. An index is checked on its own axis, and a negative one
// counts from the end if `wraps`.
#pragma once

#include "composite/indexing/search.h"
#include "composite/tensor.h"

namespace sorus::traced {

/// The indices as i64 positions along an axis of x.
Tensor CheckIndices(Tensor indices, Tensor x, int64_t axis, bool wraps);
Tensor Gather(Tensor x, Tensor indices, int64_t axis, int64_t batch_dims, bool wraps);
Tensor GatherNd(Tensor x, Tensor indices, int64_t batch_dims, bool wraps);
/// The inverse of GatherNd, by `scatter` or a relative.
Tensor ScatterNd(const OpDef& scatter, Tensor x, Tensor indices, Tensor values, bool wraps);
/// Each index replaces its own position along the axis.
Tensor GatherElements(Tensor x, Tensor indices, int64_t axis);
Tensor ScatterElements(const OpDef& scatter, Tensor x, Tensor indices, Tensor values, int64_t axis);
/// Whether each index equals each position along a new axis.
Tensor OneHot(Tensor indices, Dim depth, int64_t axis);
/// Reverses the first lengths[b] elements along one axis, for each position b along the other.
Tensor ReverseSequences(Tensor x, Tensor lengths, int64_t time_axis, int64_t batch_axis);

/// The indices of the elements that are not 0: a row for each axis of x.
Tensor Nonzero(Tensor x);
/// The first position, or the last, at which `reduction` finds its value.
Tensor ArgExtreme(const OpDef& reduction, Tensor x, int64_t axis, bool last = false);
/// The values and their positions.
Tensors TopK(Tensor x, Dim k, int64_t axis, bool largest);
/// Finds the distinct slices along the first axis, sorted or in order of first occurrence. Gives the index,
/// inverse and counts of `np.unique`.
Tensors FindUnique(Tensor x, bool sorted, bool equal_nan = false);

}  // namespace sorus::traced
