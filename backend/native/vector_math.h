// Math functions of f32 and f64 vectors as straight-line code, each within 4 ULP. They rely on fused
// multiply-add.
#pragma once

#include "abstract/lowering.h"
#include "backend/native/emitter.h"

namespace sorus::native {

/// Null for a function that is left to the C library. One of a single operand ignores `y`.
Value* VectorMath(Emitter& e, ScalarOp op, Value* x, Value* y);

}  // namespace sorus::native
