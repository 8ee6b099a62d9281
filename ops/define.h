// Makes an OpDef from a struct of static rules. The parameter types of its Infer are the operator's
// signature, so the count and kinds of operands are checked here, once.
#pragma once

#include <tuple>

#include "abstract/builders/builder.h"
#include "abstract/operators/infer.h"
#include "ops/transform_rules.h"

namespace sorus {

/// A tensor, or a scalar as a tensor of rank 0.
struct TensorType {
  Type type;
  Type operator->() const { return type; }
  operator Type() const { return type; }
  static Result<TensorType> Read(InferContext& cx, size_t i);
};

/// An int that becomes a size.
struct SizeValue : Dim {
  static Result<SizeValue> Read(InferContext& cx, size_t i);
};

/// An int that decides structure, and so must be a constant.
struct StaticInt {
  int64_t value;
  operator int64_t() const { return value; }
  static Result<StaticInt> Read(InferContext& cx, size_t i);
};

/// A constant number type.
struct StaticType : NumberType {
  static Result<StaticType> Read(InferContext& cx, size_t i);
};

/// All the operands that the other parameters leave.
template <typename T>
struct Variadic : SmallVector<T, 4> {};

namespace signature {

template <typename T>
constexpr size_t Width() {
  if constexpr (requires { T::kWidth; }) return T::kWidth;
  return 1;
}

template <typename T>
constexpr bool kIsVariadic = false;
template <typename T>
constexpr bool kIsVariadic<Variadic<T>> = true;

template <typename T>
Status Read(InferContext& cx, size_t& next, size_t /*spare*/, T& out) {
  SORUS_TRY(out, T::Read(cx, std::exchange(next, next + Width<T>())));
  return Ok();
}

template <typename T>
Status Read(InferContext& cx, size_t& next, size_t spare, Variadic<T>& out) {
  if (spare % Width<T>()) return cx.WrongCount();
  out.resize(spare / Width<T>());
  for (T& item : out) SORUS_CHECK(Read(cx, next, 0, item));
  return Ok();
}

template <typename... Parameters>
Result<Type> Apply(InferContext& cx, Result<Type> (*rule)(InferContext&, Parameters...)) {
  constexpr size_t kFixed = (0 + ... + !kIsVariadic<std::decay_t<Parameters>>);
  if (cx.size() < kFixed || (cx.size() > kFixed && kFixed == sizeof...(Parameters))) return cx.WrongCount();
  auto read_and_infer = [&](std::decay_t<Parameters>... values) -> Result<Type> {
    size_t next = 0;
    Status status = Ok();
    bool all_read = ((status = Read(cx, next, cx.size() - kFixed, values)).ok() && ...);
    if (!all_read) return status.error();
    return rule(cx, values...);
  };
  return read_and_infer(std::decay_t<Parameters>()...);
}

}  // namespace signature

template <typename Op>
constexpr OpDef Define(const char* name, const char* doc) {
  OpDef op{{Primitive::Form::kOperator, Effect::kNone, name, doc}};
  op.infer = [](InferContext& cx) { return signature::Apply(cx, &Op::Infer); };
  if constexpr (requires { &Op::Eval; }) op.eval = &Op::Eval;
  if constexpr (requires { &Op::Generate; }) op.generate = &Op::Generate;
  if constexpr (requires { &Op::Scatter; }) op.scatter = &Op::Scatter;
  if constexpr (requires { &Op::WriteBack; }) op.write_back = &Op::WriteBack;
  if constexpr (requires { &Op::View; }) op.view = &Op::View;
  if constexpr (requires { &Op::Tangent; }) op.tangent = &Op::Tangent, op.adjoint = &Backward::FromTangent;
  if constexpr (requires { Op::kLinear; }) op.tangent = &Forward::Linear;
  if constexpr (requires { &Op::Adjoint; }) op.adjoint = &Op::Adjoint;
  if constexpr (requires { &Op::Batch; }) op.batch = &Op::Batch;
  if constexpr (requires { Op::kStacked; }) op.batch = &Batching::Stacked;
  if constexpr (requires { Op::kKernel; }) op.kernel = Op::kKernel;
  if constexpr (requires { Op::kScalar; }) op.scalar = Op::kScalar;
  if constexpr (requires { Op::kUpdatesFirst; }) op.updates_first = Op::kUpdatesFirst;
  if constexpr (requires { Op::kReinterprets; }) op.reinterprets = Op::kReinterprets;
  return op;
}

/// Defines the in-place form of an update, such as `write` for `update`. It may change the caller's memory.
template <typename Op>
constexpr OpDef DefineWrite(const char* name, const char* doc) {
  OpDef op = Define<Op>(name, doc);
  op.writes = true;
  op.effect = Effect::kOrdered;
  return op;
}

/// A constant axis that inference has accepted, counted from the front.
inline size_t AxisOf(int64_t axis, size_t rank) { return axis < 0 ? axis + rank : axis; }
inline size_t AxisOf(const Node* axis, size_t rank) { return AxisOf(axis->type->value().offset(), rank); }
inline size_t AxisOf(const Datum& axis, size_t rank) { return AxisOf(axis.number()->As<int64_t>(), rank); }

/// Requires sizes not to be negative.
Result<Shape> CheckShape(InferContext& cx, ArrayRef<SizeValue> sizes);
/// Requires that `x` can be broadcast to just this shape.
Status CheckBroadcast(InferContext& cx, Type x, ArrayRef<Dim> shape);
/// Checks that axes are in bounds and distinct, and counts them from the front.
Result<SmallVector<size_t>> CheckAxes(ArrayRef<StaticInt> axes, size_t rank);

}  // namespace sorus
