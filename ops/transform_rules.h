// What an operator's rules for jvp, grad and vmap are given. Each rule builds ordinary nodes, and its result
// is then fitted to the type that is due.
//
// For a real loss, the cotangent of z = x + iy is dL/dx + i dL/dy. So an adjoint is the conjugate transpose
// of the tangent rule.
#pragma once

#include "ops/formula.h"

namespace sorus {

/// One application, as the code that a rule builds sees it.
class RuleSite : public Formulas {
 public:
  RuleSite(GraphBuilder& builder, Apply& op) : Formulas(builder), op(op) {}

  /// An operand, and the result. A backward pass has to save those that a rule asks for.
  Num x(size_t i) { return (*this)(ValueOf(op.operand(i))); }
  Num y() { return (*this)(ValueOf(&op)); }
  /// Their types, which cost nothing.
  Type type(size_t i) { return Spell(op.operand(i)->type); }
  Type type() { return Spell(op.type); }
  /// A constant axis of the first operand, counted from the front.
  size_t axis(size_t i) const;
  SmallVector<size_t> axes_from(size_t first) const;

  /// Calls an operator on `leading`, and then on this application's operands from `first` on.
  Num CallWith(const OpDef& other, ArrayRef<Node*> leading, size_t first);

  Apply& op;

 protected:
  ~RuleSite() = default;

 private:
  friend Forward;
  virtual Node* ValueOf(Node* node) { return node; }
  virtual Type Spell(Type type) { return type; }
};

/// A tangent rule gives the result's tangent, or null for zero.
class Forward final : public RuleSite {
 public:
  Forward(GraphBuilder& builder, Apply& op, ArrayRef<Node*> tangents)
      : RuleSite(builder, op), tangents_(tangents) {}
  /// Takes its operands and its result from another site of the same application.
  Forward(RuleSite& primal, ArrayRef<Node*> tangents)
      : RuleSite(primal.b, primal.op), tangents_(tangents), primal_(&primal) {}

  /// The tangent of an operand, which may be zeros.
  Num dx(size_t i) { return tangents_[i] ? (*this)(tangents_[i]) : Zeros(type(i)); }
  /// Adds up a term, unless it is null, for each operand whose tangent is not zero.
  Num Sum(function_ref<Node*(size_t i, Num dx)> term);
  /// The rule of an operator that is linear in its float operands together: itself.
  static Node* Linear(Forward& f);

 private:
  Node* ValueOf(Node* node) override { return primal_ ? primal_->ValueOf(node) : node; }
  Type Spell(Type type) override { return primal_ ? primal_->Spell(type) : type; }

  ArrayRef<Node*> tangents_;
  RuleSite* primal_ = nullptr;
};

/// An adjoint rule gives what the result's cotangent adds to that of one operand, or null for zero.
class Backward : public RuleSite {
 public:
  Backward(GraphBuilder& builder, Apply& op, Node* cotangent)
      : RuleSite(builder, op), dy((*this)(cotangent)) {}

  /// Removes and returns the cotangent that an operand has accumulated so far, so that a rule can add to a
  /// part of it in place. Null if there is none.
  virtual Node* Take(size_t i) = 0;
  /// The adjoint of an operator that has only a tangent rule: emits that rule's nodes, and transposes them.
  static Node* FromTangent(Backward& b, size_t i);

  Num dy;

 protected:
  ~Backward() = default;
};

/// A batching rule gives the result for all elements, along a new first axis. Null asks for a loop instead.
class Batching final : public RuleSite {
 public:
  Batching(GraphBuilder& builder, Apply& op, ArrayRef<Node*> batched, Dim size)
      : RuleSite(builder, op), size(size), batched_(batched) {}

  bool varies(size_t i) const { return batched_[i] != nullptr; }
  /// An operand for all elements, even if they share it.
  Num all(size_t i);
  /// An operand that broadcasts against a batch of values of this rank.
  Num Aligned(size_t i, size_t rank);
  Shape Batched(ArrayRef<Dim> shape) const;
  /// The rule of an operator whose operands are `tensors` tensors and then axes, or nothing else.
  Node* ShiftAxes(size_t tensors = 1);
  /// The rule of an operator that works on the last axes of its first operand, and has no other tensor.
  static Node* Stacked(Batching& b) { return b.CallWith(*OperatorOf(&b.op), {b.all(0)}, 1); }

  Dim size;

 private:
  ArrayRef<Node*> batched_;
};

}  // namespace sorus
