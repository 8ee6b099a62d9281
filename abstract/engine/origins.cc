#include "abstract/engine/origins.h"

#include "llvm/ADT/SetVector.h"

namespace sorus::engine {

Error WithOrigins(AbstractHeap& heap, Error error, ArrayRef<Val> operands) {
  Vals values;
  for (Val operand : operands) {
    Val content = operand->is(Compound::kList) ? heap.Content(operand) : operand;
    llvm::append_range(
        values, content && content->kind == Value::Kind::kAggregate ? content->items : ArrayRef(operand));
  }
  llvm::SmallSetVector<Type, 2> noted;
  for (Val value : values) {
    if (!value->is_array() || (value->root()->is_object() && !heap.Content(value->root()))) continue;
    Type type = heap.ArrayType(value);
    const Node* node = value->is_object() ? heap.Content(value)->node : value->node;
    if (!node || !node->location || !StringRef(error->message).contains(Str(type)) || !noted.insert(type))
      continue;
    bool is_argument = isa<Parameter>(node) && !node->parent()->is_block();
    error = error.WithNote(
        is_argument ? Str(type, " is the argument '", node->name, '\'') : Str(type, " comes from here"),
        node->location->span);
  }
  return error;
}

}  // namespace sorus::engine
