#include "ops/transform_rules.h"

#include "ops/define.h"

namespace sorus {

size_t Site::axis(size_t i) const { return AxisOf(op.operand(i), op.operand(0)->type->rank()); }

SmallVector<size_t> Site::axes_from(size_t first) const {
  return llvm::map_to_vector(llvm::seq(first, op.size()), [&](size_t i) { return axis(i); });
}

Num Site::CallWith(const OpDef& other, ArrayRef<Node*> leading, size_t first) {
  SmallVector<Node*> operands(leading);
  for (size_t i = first; i < op.size(); ++i) operands.push_back(x(i));
  return Call(other, operands);
}

Num Forward::Sum(function_ref<Node*(size_t, Num)> term) {
  Num sum{this};
  for (size_t i = 0; i < op.size(); ++i)
    if (Node* each = tangents_[i] ? term(i, dx(i)) : nullptr) sum = sum.node ? sum + each : (*this)(each);
  return sum;
}

Node* Forward::Linear(Forward& f) {
  SmallVector<Node*> operands = f.op.operands();
  for (auto [i, operand] : llvm::enumerate(operands))
    if (operand->type->is_numeric() && IsInexact(operand->type->dtype())) operand = f.dx(i);
  return f.Call(*f.op.primitive(), operands);
}

Num Batching::all(size_t i) {
  return varies(i) ? (*this)(batched_[i]) : Broadcast(x(i), Batched(type(i)->shape()));
}

Num Batching::Aligned(size_t i, size_t rank) {
  return varies(i) ? Insert(all(i), 1, rank - type(i)->rank()) : x(i);
}

Shape Batching::Batched(ArrayRef<Dim> shape) const {
  Shape batched{size};
  batched.append(shape.begin(), shape.end());
  return batched;
}

Node* Batching::ShiftAxes(size_t tensors) {
  SmallVector<Node*> operands;
  for (size_t i = 0; i < op.size(); ++i) operands.push_back(i < tensors ? all(i) : b.Int(axis(i) + 1));
  return Call(*op.primitive(), operands);
}

}  // namespace sorus
