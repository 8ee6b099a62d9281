#include "abstract/types/abstract.h"

namespace sorus {

void ForEachDim(Type type, function_ref<void(Dim)> visit) {
  if (type->is_scalar() && type->is_symbolic()) visit(type->value());
  for (Dim dim : type->shape()) visit(dim);
  for (Type item : type->items()) ForEachDim(item, visit);
}

bool Conforms(Type actual, Type formal, function_ref<bool(Dim, Dim)> match) {
  if (actual->is_never() || (actual == formal && !formal->is_symbolic())) return true;
  if (actual->kind() != formal->kind() || formal->literal() || formal->graph() || formal->is_ref())
    return false;
  if (actual->number_type() != formal->number_type() || actual->compound() != formal->compound())
    return false;
  if (formal->is_scalar()) return !formal->is_symbolic() || match(formal->value(), actual->value());
  return llvm::equal(formal->shape(), actual->shape(), match) &&
         llvm::equal(actual->items(), formal->items(), [&](Type a, Type f) { return Conforms(a, f, match); });
}

}  // namespace sorus
