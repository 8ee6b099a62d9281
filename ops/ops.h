// The built-in operators, by name: kAdd, kConcat, ...
#pragma once

#include "abstract/operators/op_def.h"

namespace sorus {

class Context;

#define SORUS_OP(Id) extern const OpDef k##Id;
#include "ops/ops.def"

ArrayRef<const OpDef*> BuiltinOperators();
void RegisterBuiltinOperators(Context& context);

}  // namespace sorus
