// NumPy's advanced indexing, which gives copies. An index is a tuple that may hold arrays of integers and
// masks beside the basic items. It may also hold a pair (positions, sizes), which stands for as many axes as
// it has sizes: row-major positions in those axes, which the caller vouches are in bounds.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// pick_array(x, index) is x[index].
Node* GeneratePick(GraphBuilder& b, ArrayRef<Node*> arguments);
/// scatter_array(x, index, value, op) writes a value of x's dtype to x[index], by `scatter` or a relative.
Node* GenerateScatter(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
