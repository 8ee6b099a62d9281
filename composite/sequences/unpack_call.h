// Calls that spread sequences and dicts into arguments.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// unpack_call(f, (a, b), {"k": c}) is f(a, b, k=c).
class UnpackCall final : public MetaFuncGraph {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

}  // namespace sorus
