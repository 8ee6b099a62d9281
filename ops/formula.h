// Lets the rules of the transforms be written as formulas. The first error is kept, and checked at the end.
#pragma once

#include "abstract/builders/builder.h"
#include "ops/ops.h"

namespace sorus {

class Formulas;

/// A number or a tensor, with operators. A plain constant beside it takes its dtype.
struct Num {
  operator Node*() const { return node; }
  Type operator->() const { return node->type; }
  Num Like(double value) const;
  /// Applies an operator to this and some more operands.
  template <typename... More>
  Num operator()(const OpDef& op, More... more) const {
    return Call(op, {node, NodeOf(more)...});
  }

  Num operator-() const { return (*this)(kNegative); }
  Num operator+(auto other) const { return (*this)(kAdd, other); }
  Num operator-(auto other) const { return (*this)(kSubtract, other); }
  Num operator*(auto other) const { return (*this)(kMultiply, other); }
  Num operator/(auto other) const { return (*this)(kDivide, other); }
  Num operator<(auto other) const { return (*this)(kLess, other); }
  Num Is(auto other) const { return (*this)(kEqual, other); }
  Num Reciprocal() const { return Like(1) / *this; }
  Num As(DType dtype) const;
  Num Conjugate() const;

  Formulas* formulas = nullptr;
  Node* node = nullptr;

 private:
  Num Call(const OpDef& op, ArrayRef<Node*> operands) const;
  Node* NodeOf(double value) const { return Like(value); }
  static Node* NodeOf(Node* other) { return other; }
};

class Formulas {
 public:
  explicit Formulas(Builder& builder) : b(builder) {}

  Num operator()(Node* node) { return {this, node}; }
  Num Call(const Primitive& primitive, ArrayRef<Node*> operands);
  void Fail(const Error& error);
  Status status() const { return status_; }

  Num Reshape(Node* x, ArrayRef<Dim> shape) { return WithSizes(kReshape, x, shape); }
  Num Broadcast(Node* x, ArrayRef<Dim> shape) { return WithSizes(kBroadcast, x, shape); }
  /// Puts axes of size 1 before an axis.
  Num Insert(Node* x, size_t axis, size_t count = 1);
  /// For a transpose or a reduction.
  Num WithAxes(const OpDef& op, Node* x, ArrayRef<size_t> axes);
  /// Swaps the last two axes.
  Num Transposed(Node* x);
  /// A slice of one axis.
  Num Along(Node* x, size_t axis, Dim start, Dim count, int64_t step = 1);
  Num Flip(Node* x, size_t axis) { return Along(x, axis, x->type->dim(axis) - 1, x->type->dim(axis), -1); }
  /// Moves each element one place along an axis, and fills the first place.
  Num Shift(Num x, size_t axis, double fill);

  Num Zeros(Type type) { return Fit(b.Const(Number(type->number_type())), type); }
  /// `x` with just this numeric type. It is broadcast along the axes that it lacks or that have size 1, and
  /// its other sizes must be equal at run time.
  Num Fit(Node* x, Type type);
  /// Sums `x` along the axes on which a value of this type was broadcast to it.
  Num Unbroadcast(Node* x, Type type);

  Builder& b;

 private:
  Num WithSizes(const OpDef& op, Node* x, ArrayRef<Dim> shape);

  Status status_ = Ok();
};

}  // namespace sorus
