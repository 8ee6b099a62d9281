#include "abstract/operators/lowering.h"

#include "abstract/types/abstract.h"

namespace sorus {

Dim Lowering::IndexFrom(Node* integer) {
  Dim known = integer->type->value();
  return known.is_unknown() ? ToIndex(At(integer, {})) : known;
}

Element Lowering::BroadcastAt(Node* operand, ArrayRef<Dim> shape, Index index) {
  return At(operand, BroadcastIndex(operand->type->shape(), shape, index));
}

Shape BroadcastIndex(ArrayRef<Dim> from, ArrayRef<Dim> to, Index index) {
  Shape result;
  for (auto [size, full, i] : llvm::zip(from, to.take_back(from.size()), index.take_back(from.size()))) {
    // Where only the run can tell, the step is 0 for a size of 1, and otherwise 1.
    bool never_stretched = size != 1 && (ProvablyEqual(size, full) || ProvablyDifferent(size, 1));
    result.push_back(never_stretched ? i : i * Min(Max(size - 1, 0), 1));
  }
  return result;
}

}  // namespace sorus
