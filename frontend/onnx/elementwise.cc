// The operators that work on each element alone.
#include <cmath>
#include <numbers>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// A float's missing bound is the greatest finite number of its dtype, or of f32 where bounds are attributes.
template <bool HasAttributes>
Tensor Clip(Operation& o) {
  Tensor x = o[0], low = o.Either(1, "min"), high = o.Either(2, "max");
  if (IsFloat(x.dtype())) {
    double greatest = GreatestFinite(HasAttributes ? DType::kF32 : x.dtype());
    if (!low) low = x.Like(-greatest);
    if (!high) high = x.Like(greatest);
  }
  if (low) x = x(kMaximum, low.Scalar().As(x.dtype()));
  if (high) x = x(kMinimum, high.Scalar().As(x.dtype()));
  return x;
}

/// The attributes matter only to floats of 8 bits, which Sorus lacks.
Tensor CastTo(const Operation& o, DType dtype) {
  o.Flag("saturate");
  o.Choice("round_mode", {"up", "down", "nearest"});
  return o[0].As(dtype);
}

Tensor CastLike(Operation& o) {
  const auto* opaque = o.Input(1)->literal<Opaque>();
  return CastTo(o, opaque && opaque->dtype ? *opaque->dtype : o[1].dtype());
}

Tensor BitCast(Operation& o) {
  Tensor x = o[0];
  DType to = o.DTypeOr("to");
  if (ByteSize(to) != ByteSize(x.dtype()))
    Invalid(x, " cannot be seen as ", ShortName(to), ", whose width differs");
  return to == DType::kBool ? x.As(to) : Reinterpret(x, to);
}

Tensor BitShift(Operation& o) {
  o.Required("direction");
  return o[0](o.Choice("direction", {"LEFT", "RIGHT"}) ? kRightShift : kLeftShift, o[1]);
}

Tensor Modulo(Operation& o) {
  CheckDivisor(o[1]);
  return o[0](o.Flag("fmod") ? kFmod : kRemainder, o[1]);
}

Tensor IsInf(Operation& o) {
  Tensor x = o[0];
  // Nothing equals NaN.
  return x.Is(o.Flag("detect_positive", true) ? HUGE_VAL : NAN) |
         x.Is(o.Flag("detect_negative", true) ? -HUGE_VAL : NAN);
}

Tensor Gelu(Operation& o) {
  using namespace std::numbers;
  Tensor x = o.Wide(0);
  Tensor curve = o.Choice("approximate", {"none", "tanh"})
                     ? ((x + (x * x * x * 0.044715)) * (sqrt2 * inv_sqrtpi))(kTanh)
                     : (x * (1 / sqrt2))(kErf);
  return x * 0.5 * (curve + 1);
}

Tensor Celu(Operation& o) {
  Tensor x = o.Wide(0);
  double alpha = o.Float("alpha", 1);
  return x(kMaximum, 0) + ((x / alpha)(kExpm1)*alpha)(kMinimum, 0);
}

Tensor Shrink(Operation& o) {
  Tensor x = IsInexact(o[0].dtype()) ? o[0] : o[0].As(DType::kF64);
  double bias = o.Float("bias", 0), limit = o.Float("lambd", 0.5);
  return (x + bias).Where(x < -limit, (x - bias).Where(x > limit, 0)).As(o[0].dtype());
}

Tensor Swish(Operation& o) { return o.Wide(0) * Sigmoid(o.Wide(0) * o.Float("alpha", 1)); }

template <Tensor (*Activation)(Operation&)>
Tensor Gated(Operation& o) {
  return Activation(o) * OfShape(o[1], o[0].shape()).Widened();
}

/// Up to opset 6 nothing is broadcast, and exporters meant one slope for each channel.
Tensor OldPRelu(Operation& o) {
  Tensor x = o[0], slope = o[1];
  return LeakyRelu(x, slope.rank() == 1 && x.rank() > 2 ? slope.Insert(1, x.rank() - 2) : slope);
}

Tensor HardSwish(Tensor x) { return x * ((x * (1.0 / 6)) + 0.5).Clamp(0, 1); }
Tensor Mish(Tensor x) { return x * Softplus(x)(kTanh); }

constexpr Translator kRows[] = {
    {"Abs", Unary<kAbs>},
    {"Acos", Unary<kAcos>},
    {"Acosh", Unary<kAcosh>},
    {"Asin", Unary<kAsin>},
    {"Asinh", Unary<kAsinh>},
    {"Atan", Unary<kAtan>},
    {"Atanh", Unary<kAtanh>},
    {"BitwiseNot", Unary<kInvert>},
    {"Ceil", Unary<kCeil>},
    {"Cos", Unary<kCos>},
    {"Cosh", Unary<kCosh>},
    {"Erf", Unary<kErf>},
    {"Exp", Unary<kExp>},
    {"Expm1", Unary<kExpm1>},
    {"Floor", Unary<kFloor>},
    {"Log", Unary<kLog>},
    {"Log1p", Unary<kLog1p>},
    {"Neg", Unary<kNegative>},
    {"Not", Unary<kInvert>},
    {"Round", Unary<kRint>},
    {"Sin", Unary<kSin>},
    {"Sinh", Unary<kSinh>},
    {"Sqrt", Unary<kSqrt>},
    {"Tan", Unary<kTan>},
    {"Tanh", Unary<kTanh>},
    {"Add", Binary<kAdd>},
    {"And", Binary<kAnd>},
    {"BitCast", BitCast, "to"},
    {"BitShift", BitShift},
    {"BitwiseAnd", Binary<kAnd>},
    {"BitwiseOr", Binary<kOr>},
    {"BitwiseXor", Binary<kXor>},
    {"Cast", [](Operation& o) { return CastTo(o, o.DTypeOr("to")); }, "to"},
    {"CastLike", CastLike, "1"},
    {"Celu", Celu},
    {"Clip", Clip<false>},
    {"Clip_10", Clip<true>},
    {"Div", [](Operation& o) { return Divide(o[0], o[1]); }},
    {"Elu", [](Operation& o) { return Elu(o.Wide(0), o.Float("alpha", 1)); }},
    {"Equal", Binary<kEqual>, "bool"},
    {"GeGLU", Gated<Gelu>},
    {"Gelu", Gelu},
    {"Greater", Swapped<kLess>, "bool"},
    {"GreaterOrEqual", Swapped<kLessEqual>, "bool"},
    {"HardSigmoid",
     [](Operation& o) { return ((o.Wide(0) * o.Float("alpha", 0.2)) + o.Float("beta", 0.5)).Clamp(0, 1); }},
    {"HardSwish", Widely<HardSwish>},
    {"Identity", Identity},
    {"IsInf", IsInf, "bool"},
    {"IsNaN", [](Operation& o) { return o[0].IsNan(); }, "bool"},
    {"LeakyRelu", [](Operation& o) { return LeakyRelu(o.Wide(0), o.Float("alpha", 0.01)); }},
    {"Less", Binary<kLess>, "bool"},
    {"LessOrEqual", Binary<kLessEqual>, "bool"},
    {"Max", Combined<kMaximum>},
    {"Mean", [](Operation& o) { return Combine(o, kAdd) / o.size(); }},
    {"Min", Combined<kMinimum>},
    {"Mish", Widely<Mish>},
    {"Mod", Modulo},
    {"Mul", Binary<kMultiply>},
    {"Or", Binary<kOr>},
    {"Pow", [](Operation& o) { return Power(o[0], o[1]); }},
    {"PRelu", [](Operation& o) { return LeakyRelu(o[0], o[1]); }},
    {"PRelu_6", OldPRelu},
    {"Reciprocal", [](Operation& o) { return o[0].Like(1) / o[0]; }},
    {"Relu", [](Operation& o) { return o[0](kMaximum, 0); }},
    {"Selu",
     [](Operation& o) {
       return Elu(o.Wide(0), o.Float("alpha", 1.67326319217681884765625)) *
              o.Float("gamma", 1.05070102214813232421875);
     }},
    {"Shrink", Shrink},
    {"Sigmoid", Widely<Sigmoid>},
    {"Sign", Widely<Sign>},
    {"Softplus", Widely<Softplus>},
    {"Softsign", Widely<Softsign>},
    {"Sub", Binary<kSubtract>},
    {"Sum", Combined<kAdd>},
    {"SwiGLU", Gated<Swish>},
    {"Swish", Swish},
    {"ThresholdedRelu", [](Operation& o) { return o[0].Where(o[0] > o.Float("alpha", 1), 0); }},
    {"Where", [](Operation& o) { return o[1].Where(o[0], o[2]); }, "1"},
    {"Xor", Binary<kXor>},
};

}  // namespace

Family ElementwiseOperators() { return kRows; }

}  // namespace sorus::onnx
