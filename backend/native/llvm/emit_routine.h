// Translates the loop IR to LLVM's.
#pragma once

#include "backend/native/llvm/function_context.h"
#include "backend/native/loops/ir.h"

namespace sorus::native {

/// Emits a routine in place, with a function of its own for each parallel. Gives the values of its results.
Values EmitRoutine(FunctionContext& f, const Routine& routine);
/// For a routine from LowerEpilogue. `call` emits the kernel's call, given the address of an Epilogue.
void EmitEpilogue(FunctionContext& f, const Routine& routine, function_ref<void(Value*)> call);

}  // namespace sorus::native
