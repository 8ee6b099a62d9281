// Quantised tensors, in which an integer q stands for (q - zero) * scale.
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// A scale or a zero point, which is one number, one for each position along an axis, or one for each block
/// of positions. Gives it in a shape that broadcasts against x.
Tensor Spread(Tensor values, Tensor x, int64_t axis, int64_t block = 0) {
  if (values.count() == 1) return values.Scalar();
  if (block <= 0) return values.rank() == 1 ? values.Insert(1, x.rank() - 1 - x.axis(axis)) : values;
  Require(x.tracer(), Equal(values.OfRank(x.rank()).dim(axis), FloorDiv(x.dim(axis) + block - 1, block)),
          values, " does not hold one number for each block of ", x);
  return values.Take(Iota(x.tracer(), x.dim(axis))(kFloorDivide, x.Int(block)), axis);
}

Tensor SpreadInput(const Operation& o, size_t i) {
  return Spread(o[i], o[0], o.Int("axis", 1), o.Int("block_size", 0));
}

/// Input i, less its zero point.
Tensor Centred(const Operation& o, size_t i, size_t zero, int64_t axis) {
  Tensor x = o[i].As(DType::kI32);
  return o.has(zero) ? x - Spread(o[zero], x, axis).As(DType::kI32) : x;
}

Tensor Round(Tensor steps, Tensor zero) {
  Tensor whole = steps(kRint).Widened();
  return Saturate(whole + zero.As(whole.dtype()), zero.dtype());
}

Tensor Quantize(Operation& o) {
  o.Flag("saturate");  // It matters only to floats of 8 bits.
  if (o.has(2) && o.DTypeOr("output_dtype", o[2].dtype()) != o[2].dtype())
    Invalid("the output_dtype does not fit the zero point ", o[2]);
  DType precision = o.DTypeOr("precision", IsFloat(o[1].dtype()) ? o[1].dtype() : DType::kF32);
  Tensor zero = o.has(2) ? SpreadInput(o, 2) : o[0].Like(0).As(o.DTypeOr("output_dtype", DType::kU8));
  return Round(o[0].As(precision) / SpreadInput(o, 1).As(precision), zero);
}

Tensor Dequantize(Operation& o) {
  Tensor steps = o[0].As(DType::kI32);
  if (o.has(2)) steps = steps - SpreadInput(o, 2).As(DType::kI32);
  return (steps.As(DType::kF32) * SpreadInput(o, 1).As(DType::kF32))
      .As(o.DTypeOr("output_dtype", o[1].dtype()));
}

Results DynamicQuantize(Operation& o) {
  Tensor x = o[0], low = x.ReduceAll(kReduceMin)(kMinimum, 0), high = x.ReduceAll(kReduceMax)(kMaximum, 0);
  Tensor scale = ((high - low) / 255).Where(high > low, 1),
         zero = Saturate((-low / scale)(kRint), DType::kU8);
  return {Round(x / scale, zero), scale, zero};
}

/// For the inputs of QLinearMatMul and QLinearConv. The axes are those of `sums` that the scales run along.
Tensor Requantize(const Operation& o, Tensor sums, int64_t first_axis, int64_t second_axis) {
  Tensor scale = Spread(o[1], sums, first_axis).Widened() * Spread(o[4], sums, second_axis).Widened() /
                 o[6].Scalar().Widened();
  return Round(sums.As(DType::kF32) * scale, o[7].Scalar());
}

constexpr Translator kRows[] = {
    {"ConvInteger", [](Operation& o) { return Convolve(o, Centred(o, 0, 2, 1), Centred(o, 1, 3, 0), {}); },
     "i32"},
    {"DequantizeLinear", Dequantize, "output_dtype|1"},
    {"DynamicQuantizeLinear", DynamicQuantize, "u8 f32 u8"},
    {"MatMulInteger", [](Operation& o) { return Matmul(Centred(o, 0, 2, -2), Centred(o, 1, 3, -1)); }, "i32"},
    {"QLinearConv",
     [](Operation& o) {
       return Requantize(o, Convolve(o, Centred(o, 0, 2, 1), Centred(o, 3, 5, 0), o.Optional(8)), 1, 1);
     },
     "7"},
    {"QLinearMatMul",
     [](Operation& o) { return Requantize(o, Matmul(Centred(o, 0, 2, -2), Centred(o, 3, 5, -1)), -2, -1); },
     "7"},
    {"QuantizeLinear", Quantize, "2|output_dtype|u8"},
};

}  // namespace

Family QuantisedOperators() { return kRows; }

}  // namespace sorus::onnx
