#include "ops/formula.h"

namespace sorus {

Num Num::Like(double value) const {
  return (*formulas)(formulas->b.Const(Number(node->type->number_type(), value)));
}
Num Num::Call(const OpDef& op, ArrayRef<Node*> operands) const { return formulas->Call(op, operands); }

Num Num::As(DType dtype) const {
  return node->type->dtype() == dtype ? *this : (*this)(kCast, formulas->b.Const(NumberType{dtype}));
}

Num Num::Conjugate() const {
  if (!IsComplex(node->type->dtype())) return *this;
  Num re = (*this)(kReal);
  return re(kMakeComplex, -(*this)(kImag));
}

Num Formulas::Call(const Primitive& primitive, ArrayRef<Node*> operands) {
  Result<Node*> node = b.Call(primitive, operands);
  if (!node.ok()) Fail(node.error());
  return {this, node.ok() ? *node : operands.back()};
}

void Formulas::Fail(const Error& error) {
  if (status_.ok()) status_ = error.At(b.location);
}

Num Formulas::WithSizes(const OpDef& op, Node* x, ArrayRef<Dim> shape) {
  if (x->type->is_tensor() && x->type->shape() == shape) return {this, x};
  SmallVector<Node*> operands{x};
  for (Dim dim : shape) operands.push_back(b.Size(dim));
  return Call(op, operands);
}

Num Formulas::Insert(Node* x, size_t axis, size_t count) {
  Shape shape(x->type->shape());
  shape.insert(shape.begin() + axis, count, 1);
  return Reshape(x, shape);
}

Num Formulas::WithAxes(const OpDef& op, Node* x, ArrayRef<size_t> axes) {
  SmallVector<Node*> operands{x};
  for (size_t axis : axes) operands.push_back(b.Int(axis));
  return Call(op, operands);
}

Num Formulas::Transposed(Node* x) {
  SmallVector<size_t> order = llvm::to_vector(llvm::seq(x->type->rank()));
  std::swap(order.back(), order.end()[-2]);
  return WithAxes(kTranspose, x, order);
}

Num Formulas::Along(Node* x, size_t axis, Dim start, Dim count, int64_t step) {
  SmallVector<Node*> operands{x};
  for (auto [i, dim] : llvm::enumerate(x->type->shape())) {
    bool own = i == axis;
    operands.append({b.Size(own ? start : 0), b.Size(own ? count : dim), b.Int(own ? step : 1)});
  }
  return Call(kSlice, operands);
}

Num Formulas::Shift(Num x, size_t axis, double fill) {
  Shape first(x->shape());
  first[axis] = Min(first[axis], 1);
  Node *head = Broadcast(x.Like(fill), first), *rest = Along(x, axis, 0, x->dim(axis) - first[axis]);
  return Fit(Call(kConcat, {head, rest, b.Int(axis)}), x.node->type);
}

Num Formulas::Fit(Node* x, Type type) {
  if (type->is_scalar()) {
    if (x->type->is_tensor()) x = Call(kReduceSum, x);
    return x->type->number_type() == type->number_type() ? Num{this, x}
                                                         : Call(kCast, {x, b.Const(type->number_type())});
  }
  Shape shape(type->shape());
  for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(x->type->shape())))
    if (own != 1) size = own;
  x = Broadcast(x, shape);
  return {this, x->type == type ? x : b.Emit(kBind, x, type)};
}

Num Formulas::Unbroadcast(Node* x, Type type) {
  size_t added = x->type->rank() - type->rank();
  Shape split(x->type->shape().take_front(added));
  SmallVector<size_t> summed = llvm::to_vector(llvm::seq(added));
  for (auto [size, wanted] : llvm::zip(x->type->shape().drop_front(added), type->shape())) {
    // If `wanted` may be 1 at run time, split the axis into (size / wanted, wanted), and sum the first.
    bool whole = size == wanted || ProvablyDifferent(wanted, 1);
    if (!whole) summed.push_back(split.size()), split.push_back(FloorDiv(size, Max(wanted, 1)));
    if (wanted != 1) split.push_back(whole ? size : wanted);
  }
  if (summed.empty()) return Fit(x, type);
  Node* sum = WithAxes(kReduceSum, Reshape(x, split), summed);
  return Fit(type->is_scalar() ? sum : Reshape(sum, type->shape()), type);
}

}  // namespace sorus
