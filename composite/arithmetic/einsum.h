// Einsum, for NumPy and the models alike, as a series of products of two terms.
#pragma once

#include "ops/formula.h"

namespace sorus {

/// The operands have one dtype. Without a sum or a product, the result is a view.
Num Einsum(StringRef equation, ArrayRef<Num> operands);

/// einsum(subscripts, arrays...). The subscripts are an equation, or a tuple with one of ints and ellipses
/// for each array and then perhaps for the result. Gives the result, and each array with an axis for every
/// label: those of the result, and then the summed ones.
Node* GenerateEinsum(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
