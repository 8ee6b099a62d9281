// NumPy's basic indexing, which gives views: integers, slices, None and the ellipsis.
#pragma once

#include "abstract/meta_graph.h"

namespace sorus {

bool IsBasicIndex(Type index);

/// index_array(x, index) is x[index].
Result<Node*> GenerateArrayRead(GraphBuilder& b, ArrayRef<Node*> arguments);
/// assign_array(x, index, value) does x[index] = value.
Result<Node*> GenerateArrayWrite(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
