// Adding a border to a tensor, or cutting one off.
#pragma once

#include "abstract/builders/meta_graph.h"

namespace sorus {

struct Margins {
  Dim before, after;
};

/// Reads an int for all sides, or for each of `count` axes an int or a pair (before, after).
Result<SmallVector<Margins>> MarginsOf(Type argument, size_t count, StringRef op);

/// Puts margins of `fill`, which has x's dtype, around the last axes of x. No margin may be negative.
Node* PadWith(GraphBuilder& b, Node* x, ArrayRef<Dim> shape, ArrayRef<Margins> margins, Node* fill);

/// pad(x, padding, mode, value). A negative margin crops, before the others are added.
Result<Node*> GeneratePad(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
