// Computes one application of an operator.
#pragma once

#include "abstract/operators/op_def.h"

namespace sorus::interpreter {

/// As OpDef::eval. An operator that has no plain evaluation is run by its precompiled kernel.
Status EvaluateOperator(const OpDef& op, Datum& out, ArrayRef<Datum> operands, int threads);

}  // namespace sorus::interpreter
