// A derivative of 0 wins over an infinite slope (`strong_multiply`), since the value may have gone unused.
// But in exp(log(x)) at 0 it is 0 because exp is flat at -inf, and the chain rule's 0 * inf has no value. So
// where a steep operator and a flat one follow each other, a bypass leads from the operand of the first to
// the result of the second. Its value is 0, and its slope is NaN for the elements at which both are at those
// points:
//
//   %y = exp(log(%x))    =>    surrogate(%y, %y + (%x * NaN if %x is 0 and %y is 0 else 0))
//
// Between the two it is a tangent, so it goes wherever the value does, and whatever drops the value drops it.
#pragma once

#include "optimizer/workspace.h"

namespace sorus::autodiff {

/// Runs just before a derivative is expanded. `order` counts it and those that will be taken of it.
void BypassPoles(Workspace& w, Apply* marker, int order);

}  // namespace sorus::autodiff
