// The definition of an operator: all its rules in one place. ops/define.h makes one from a struct.
#pragma once

#include <optional>

#include "abstract/operators/lowering.h"
#include "abstract/types/abstract.h"
#include "ir/diagnostic.h"
#include "ir/graph.h"

namespace sorus {

class Backward;
class Batching;
class GraphBuilder;
class Forward;
class InferContext;
struct Geometry;
struct ViewSite;

struct OpDef : Primitive {
  Result<Type> (*infer)(InferContext& cx) = nullptr;
  /// Plain evaluation. `out` comes with the inferred type and shape, and with no elements set unless
  /// `updates_first`. An error is named after Python's exception.
  Status (*eval)(Datum& out, ArrayRef<Datum> operands) = nullptr;

  /// Gives one element of the result. An operator has either this rule or `scatter`.
  Element (*generate)(Lowering& l, const Apply& op, Index index) = nullptr;
  /// Fills the result by calls of Lowering::Store.
  void (*scatter)(Lowering& l, const Apply& op) = nullptr;
  /// Names a precompiled kernel, which a back end may prefer for the dtypes that it serves.
  const char* kernel = nullptr;
  /// Set for an elementwise operator.
  std::optional<ScalarOp> scalar;
  /// The result starts as the first operand, so it can take that operand's memory if nothing else needs it.
  bool updates_first = false;
  /// The operator writes to its first operand, and if that is the caller's memory then the caller sees the
  /// change. Its effect is kOrdered.
  bool writes = false;
  /// The result is the first operand's bytes, in the same memory, so it needs no rule to lower it.
  bool reinterprets = false;

  // The rules of the transforms, as ops/transform_rules.h describes them.
  Node* (*tangent)(Forward& f) = nullptr;
  Node* (*adjoint)(Backward& b, size_t operand) = nullptr;
  Node* (*batch)(Batching& b) = nullptr;

  /// Set if a tensor result is a view of the first operand, as in NumPy. Gives that operand as it is after
  /// the view's elements are set to `value`.
  Node* (*write_back)(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) = nullptr;
  /// Turns the geometry of the base (abstract/types/geometry.h) into that of such a view.
  void (*view)(const ViewSite& site, Geometry& geometry) = nullptr;

  static bool classof(const Primitive* primitive) { return primitive->form == Form::kOperator; }
};

/// Null unless the node applies an operator.
inline const OpDef* OperatorOf(const Node* node) {
  const auto* apply = dyn_cast<Apply>(node);
  return apply ? dyn_cast_if_present<OpDef>(apply->primitive()) : nullptr;
}

/// The effect of a typed application. Calls are ordered. Arithmetic on Python's ints may overflow, and an
/// operator on tensors may rely on the checks before it.
Effect EffectOf(const Apply& apply);

}  // namespace sorus
