// Emits arithmetic on scalars and vectors alike, with the same meaning as the operators' Eval.
#pragma once

#include "abstract/operators/lowering.h"
#include "backend/native/llvm/emitter.h"

namespace sorus::native {

/// Any operation but a cast. `dtype` is that of the last operand.
Value* Compute(Emitter& e, ScalarOp op, DType dtype, Values operands);
Value* Convert(Emitter& e, Value* x, DType from, DType to);

struct Checked {
  Value* value;
  Value* overflows;
};
/// As Compute, for Python's ints, with a test for overflow. Both operands are scalars, or both vectors.
Checked ComputeChecked(Emitter& e, ScalarOp op, const Values& operands);

}  // namespace sorus::native
