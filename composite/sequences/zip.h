// zip over sequences whose lengths are known.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

/// zip((a, b), (x, y, z)) is ((a, x), (b, y)): the shortest argument wins.
class ZipOperation final : public MetaFuncGraph {
 public:
  Result<Node*> Generate(GraphBuilder& b, ArrayRef<Node*> sequences) const override;
};

/// The items at each position that all the sequences have.
SmallVector<SmallVector<Node*>> Rows(GraphBuilder& b, StringRef caller, ArrayRef<Node*> sequences);

}  // namespace sorus
