// The functions of complex numbers, made from functions of their parts. So they fuse, vectorise and
// differentiate as those do.
#pragma once

#include "abstract/builders/builder.h"

namespace sorus {

/// Applies an elementwise operator to operands of a complex type. `exponent` is the last one's type before it
/// became complex. An operator that has no meaning for them is left for its infer rule to reject.
Node* ApplyToComplex(GraphBuilder& b, const OpDef& op, ArrayRef<Node*> operands, Type exponent);

}  // namespace sorus
