// Applies a function across containers whose structure is known.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// map(f, (a, b), (x, y)) is (f(a, x), f(b, y)).
class Map final : public MetaFuncGraph {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

/// hyper_map(f, trees...) applies f to the leaves of equally nested tuples, lists and dicts. The first tree
/// decides what is a leaf, and the kinds of container in the result.
class HyperMap final : public MetaFuncGraph {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> arguments) const override;
};

}  // namespace sorus
