#include "ops/ops.h"

#include "abstract/context.h"

namespace sorus {

ArrayRef<const OpDef*> BuiltinOperators() {
  static constexpr const OpDef* kAll[] = {
#define SORUS_OP(Id) &k##Id,
#include "ops/ops.def"
  };
  return kAll;
}

void RegisterBuiltinOperators(Context& context) {
  for (const OpDef* op : BuiltinOperators()) context.operators[op->name] = op;
}

}  // namespace sorus
