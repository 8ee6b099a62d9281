// The operators that make tensors from nothing but sizes and attributes.
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Results Constant(Operation& o) {
  for (StringRef name : {"value", "sparse_value", "value_float", "value_floats", "value_int", "value_ints"})
    if (Node* value = o.Attribute(name)) return value;
  if (o.Attribute("value_string") || o.Attribute("value_strings")) Unsupported("tensors of type string");
  return o.Required("value");
}

Tensor ConstantOfShape(Operation& o) {
  Tensor value =
      o.Attribute("value") ? o.Data("value").Scalar() : Tensor(o.t, o.t.Const(Number({DType::kF32})));
  return value.Broadcast(o[0].Sizes());
}

Tensor EyeLike(Operation& o) {
  Tensor x = o.Ranked(0, 2).OfRank(2);
  return (x.Positions(1) - x.Positions(0)).Is(x.Int(o.Int("k", 0))).As(o.DTypeOr("dtype", x.dtype()));
}

Tensor RandomOfShape(Operation& o) {
  return Random(o, o.DTypeOr("dtype", DType::kF32), Tensor(o.t, o.Required("shape")).Sizes());
}

Tensor RandomLike(Operation& o) { return Random(o, o.DTypeOr("dtype", o[0].dtype()), o[0].shape()); }

Tensor Multinomial(Operation& o) {
  return Random(o, o.DTypeOr("dtype", DType::kI32), {o.Ranked(0, 2).dim(0), o.Int("sample_size", 1)});
}

/// The count of a float range is a quotient in f64.
Tensor Steps(Operation& o) {
  o.result_rank = 1;
  Tensor start = o.Ranked(0, 0), limit = o.Ranked(1, 0), step = o.Ranked(2, 0);
  if (!IsInexact(start.dtype())) return Range(start, limit, step);
  DType dtype = start.dtype(), stash = IsHalf(dtype) ? o.DTypeOr("stash_type", DType::kF32) : dtype;
  if (!IsFloat(stash)) Unsupported("the value ", ShortName(stash), " of the attribute 'stash_type'");
  Tensor distance = (limit.As(stash) - start.As(stash)).As(DType::kF64);
  return (Range(distance.Like(0), distance, step.As(DType::kF64)).As(stash) + start.Scalar().As(stash))
      .As(dtype);
}

constexpr Translator kRows[] = {
    {"Bernoulli", RandomLike, "dtype"},
    {"Constant", Constant, "?"},
    {"ConstantOfShape", ConstantOfShape, "value|f32"},
    {"EyeLike", EyeLike, "dtype"},
    {"Multinomial", Multinomial, "dtype|i32"},
    {"RandomNormal", RandomOfShape, "dtype|f32"},
    {"RandomNormalLike", RandomLike, "dtype"},
    {"RandomUniform", RandomOfShape, "dtype|f32"},
    {"RandomUniformLike", RandomLike, "dtype"},
    {"Range", Steps},
};

}  // namespace

Family GeneratorOperators() { return kRows; }

}  // namespace sorus::onnx
