// Emits the math functions of f32 and f64. A vector gets the formula of runtime/math/formulas.h in line, and
// a scalar calls the same formula in the runtime, or has its usual path in line.
#pragma once

#include "abstract/operators/lowering.h"
#include "backend/native/llvm/emitter.h"

namespace sorus::native {

/// The operands have one type.
Value* EmitMath(Emitter& e, ScalarOp op, const Values& operands);

}  // namespace sorus::native
