// Adding a border to a tensor, or cutting one off.
#pragma once

#include "ops/formula.h"

namespace sorus {

struct Margins {
  Dim before, after;
};

/// Reads an int for all sides, or for each of `count` axes an int or a pair (before, after).
SmallVector<Margins> MarginsOf(Type argument, size_t count, StringRef op);

/// Puts margins of `fill`, which has x's dtype, around the last axes of x. No margin may be negative.
Num PadWith(Num x, ArrayRef<Margins> margins, Node* fill);

/// pad_origins(positions, length, mode): the positions along an axis that those beyond its ends repeat, in
/// the mode 'edge', 'reflect', 'symmetric' or 'wrap'.
Node* GeneratePadOrigins(GraphBuilder& b, ArrayRef<Node*> arguments);
/// pad(x, padding, mode, value). A negative margin crops, before the others are added.
Node* GeneratePad(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
