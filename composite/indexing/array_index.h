// NumPy's basic indexing, which gives views: integers, slices, None and the ellipsis.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

bool IsBasicItem(Type type);
bool IsBasicIndex(Type index);

/// Leaves exactly one ellipsis among items that take `used` axes of x.
void AddEllipsis(GraphBuilder& b, SmallVectorImpl<Node*>& items, size_t used, Type x);

/// index_array(x, index) is x[index].
Node* GenerateArrayRead(GraphBuilder& b, ArrayRef<Node*> arguments);
/// assign_array(x, index, value) does x[index] = value.
Node* GenerateArrayWrite(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
