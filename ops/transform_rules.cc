#include "ops/transform_rules.h"

#include "llvm/ADT/MapVector.h"
#include "ops/define.h"

namespace sorus {

size_t RuleSite::axis(size_t i) const { return AxisOf(op.operand(i), op.operand(0)->type->rank()); }

SmallVector<size_t> RuleSite::axes_from(size_t first) const {
  return llvm::map_to_vector(llvm::seq(first, op.size()), [&](size_t i) { return axis(i); });
}

Num RuleSite::CallWith(const OpDef& other, ArrayRef<Node*> leading, size_t first) {
  SmallVector<Node*> operands(leading);
  for (size_t i = first; i < op.size(); ++i) operands.push_back(x(i));
  return Call(other, operands);
}

Num Forward::Sum(function_ref<Node*(size_t, Num)> term) {
  Num sum;
  for (size_t i = 0; i < op.size(); ++i)
    if (Node* each = tangents_[i] ? term(i, dx(i)) : nullptr) sum = sum.node() ? sum + each : (*this)(each);
  return sum;
}

Node* Forward::Linear(Forward& f) {
  SmallVector<Node*> operands = f.op.operands();
  for (auto [i, operand] : llvm::enumerate(operands))
    if (operand->type->is_numeric() && IsInexact(operand->type->dtype())) operand = f.dx(i);
  return f.Call(*f.op.primitive(), operands);
}

Node* Backward::FromTangent(Backward& b, size_t i) {
  struct Step final : Backward {
    using Backward::Backward;
    Node* Take(size_t /*i*/) override { return nullptr; }
  };
  SmallVector<Node*> tangents(b.op.size());
  Apply* input = b.b.Emit(kUndefined, {}, b.type(i));
  tangents[i] = input;
  Forward forward(b, tangents);
  Node* output = OperatorOf(&b.op)->tangent(forward);

  // The nodes that depend on the input, each with its cotangent.
  llvm::MapVector<Node*, Node*> linear;
  linear[input] = nullptr;
  for (Apply& apply : llvm::make_range(input->getIterator(), input->parent()->body().end()))
    if (llvm::any_of(apply.operands(), [&](Node* x) { return linear.contains(x); })) linear[&apply] = nullptr;
  linear[output] = b.Fit(b.dy, output->type);
  for (auto [node, cotangent] : llvm::reverse(llvm::drop_begin(linear))) {
    Step step(b.b, cast<Apply>(*node), cotangent);
    for (size_t k = 0; cotangent && k < step.op.size(); ++k) {
      auto* sum = linear.find(step.op.operand(k));
      if (sum == linear.end()) continue;
      Node* term = step.op.is(kBind) ? cotangent : OperatorOf(node)->adjoint(step, k);
      if (term) sum->second = b.Fit(sum->second ? b(sum->second) + term : term, sum->first->type);
    }
    step.op.Erase();
  }
  input->Erase();
  return linear[input];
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
