#include "ops/ops.h"

#include "abstract/types/context.h"
#include "ops/markers.h"

namespace sorus {

ArrayRef<const OpDef*> BuiltinOperators() {
  static constexpr const OpDef* kAll[] = {
#define SORUS_OP(Id) &k##Id,
#include "ops/ops.def"
  };
  return kAll;
}

void RegisterBuiltinOperators(Context& context) {
  for (ArrayRef<const OpDef*> family : {BuiltinOperators(), Markers()})
    for (const OpDef* op : family) context.operators[op->name] = op;
}

}  // namespace sorus
