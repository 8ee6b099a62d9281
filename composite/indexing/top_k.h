// The greatest or least elements along an axis.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// top_k(x, k, axis, largest) gives the values, best first, and their positions. Of equal elements the first
/// wins, and NaN is greater than any number.
Node* GenerateTopK(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
