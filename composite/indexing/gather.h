// The gather family and concatenation as models have them. Indices may be of any integer dtype, and each is
// checked on its own axis. A negative one counts from the end if `wraps`, and is otherwise an error.
#pragma once

#include "ops/formula.h"

namespace sorus {

/// The shape with `count` axes, from `first` on, made into one.
Shape MergeAxes(ArrayRef<Dim> shape, size_t first, size_t count);
/// The position in that merged axis for each row of the indices, whose length must be a constant.
Num MergeIndices(Num indices, Type array, size_t first, bool wraps);

/// gather(params, indices, axis, batch_dims, wraps) has the shape
/// params[:axis] + indices[batch_dims:] + params[axis + 1:].
Node* GenerateGather(GraphBuilder& b, ArrayRef<Node*> arguments);
/// gather_nd(params, indices, batch_dims, wraps) has the shape indices[:-1] + params[batch_dims + k:], where
/// k is the last size of the indices.
Node* GenerateGatherNd(GraphBuilder& b, ArrayRef<Node*> arguments);
/// concat(tensors, axis), for a tuple or a list of known length.
Node* GenerateConcat(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
