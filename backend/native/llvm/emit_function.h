// Emits a planned function. Control flow, scalars, tensors, lists and objects each have a file.
#pragma once

#include "backend/native/llvm/function_context.h"

namespace sorus::native {

/// The entry of the program, which has C's calling convention, takes its arguments from the call's words.
void EmitFunction(Unit& unit, const Plan& plan, const RaisedLoops& loops, llvm::Function* function);

/// A step that is part of a tensor operation.
void EmitTensorStep(FunctionContext& f, const Step& step);

/// The tensors and their layouts are as sorus_call_kernel takes them.
void CallKernel(FunctionContext& f, const char* symbol, const Values& tensors, const Values& layouts,
                const Node* node);

void EmitListOperation(FunctionContext& f, const Apply& apply);
void EmitObjectOperation(FunctionContext& f, const Apply& apply);

}  // namespace sorus::native
