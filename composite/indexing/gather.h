// The gather family and concatenation as models have them. Indices may be of any integer dtype, and each is
// checked on its own axis. A negative one counts from the end if `wraps`, and is otherwise an error.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// gather(params, indices, axis, batch_dims, wraps) has the shape
/// params[:axis] + indices[batch_dims:] + params[axis + 1:].
Result<Node*> GenerateGather(GraphBuilder& b, ArrayRef<Node*> arguments);
/// gather_nd(params, indices, batch_dims, wraps) has the shape indices[:-1] + params[batch_dims + k:], where
/// k is the last size of the indices.
Result<Node*> GenerateGatherNd(GraphBuilder& b, ArrayRef<Node*> arguments);
/// concat(tensors, axis), for a tuple or a list of known length.
Result<Node*> GenerateConcat(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
