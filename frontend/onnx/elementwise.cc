// The operators that work on each element alone.
#include <cmath>
#include <numbers>

#include "composite/traced/arithmetic.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Tensor Clip(Operation& o) {
  Tensor x = o[0];
  if (Tensor low = o.Either(1, "min")) x = x(kMaximum, low.Scalar().As(x.dtype()));
  if (Tensor high = o.Either(2, "max")) x = x(kMinimum, high.Scalar().As(x.dtype()));
  return x;
}

Tensor CastLike(Operation& o) {
  const auto* opaque = o.Input(1)->literal<Opaque>();
  return o[0].As(opaque && opaque->dtype ? *opaque->dtype : o[1].dtype());
}

Tensor BitCast(Operation& o) {
  Tensor x = o[0];
  DType to = o.DTypeOr("to");
  if (ByteSize(to) != ByteSize(x.dtype()))
    Invalid(x, " cannot be seen as ", ShortName(to), ", whose width differs");
  if (to == DType::kBool) return x.As(to);
  return x.With(o.t.Call(kBitcast, {x.Insert(0).node(), o.t.Const(NumberType{to})})).Reshape(x.shape());
}

Tensor IsInf(Operation& o) {
  Tensor x = o[0];
  // Nothing equals NaN.
  return x.Is(o.Int("detect_positive", 1) ? HUGE_VAL : NAN) |
         x.Is(o.Int("detect_negative", 1) ? -HUGE_VAL : NAN);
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
    {"Floor", Unary<kFloor>},
    {"Log", Unary<kLog>},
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
    {"BitShift",
     [](Operation& o) {
       return o[0](o.Choice("direction", {"LEFT", "RIGHT"}) ? kRightShift : kLeftShift, o[1]);
     }},
    {"BitwiseAnd", Binary<kAnd>},
    {"BitwiseOr", Binary<kOr>},
    {"BitwiseXor", Binary<kXor>},
    {"Cast", [](Operation& o) { return o[0].As(o.DTypeOr("to")); }, "to"},
    {"CastLike", CastLike, "1"},
    {"Celu", Celu},
    {"Clip", Clip},
    {"Div", [](Operation& o) { return Divide(o[0], o[1]); }},
    {"Elu", [](Operation& o) { return Elu(o.Wide(0), o.Float("alpha", 1)); }},
    {"Equal", Binary<kEqual>, "bool"},
    {"Gelu", Gelu},
    {"Greater", Swapped<kLess>, "bool"},
    {"GreaterOrEqual", Swapped<kLessEqual>, "bool"},
    {"HardSigmoid",
     [](Operation& o) { return ((o.Wide(0) * o.Float("alpha", 0.2)) + o.Float("beta", 0.5)).Clamp(0, 1); }},
    {"HardSwish", Widely<HardSwish>},
    {"Identity", Identity},
    {"IsInf", IsInf, "bool"},
    {"IsNaN", [](Operation& o) { return IsNan(o[0]); }, "bool"},
    {"LeakyRelu", [](Operation& o) { return LeakyRelu(o.Wide(0), o.Float("alpha", 0.01)); }},
    {"Less", Binary<kLess>, "bool"},
    {"LessOrEqual", Binary<kLessEqual>, "bool"},
    {"Max", Combined<kMaximum>},
    {"Mean", [](Operation& o) { return Combine(o, kAdd) / o.size(); }},
    {"Min", Combined<kMinimum>},
    {"Mish", Widely<Mish>},
    {"Mod", [](Operation& o) { return o[0](o.Int("fmod", 0) ? kFmod : kRemainder, o[1]); }},
    {"Mul", Binary<kMultiply>},
    {"Or", Binary<kOr>},
    {"Pow", [](Operation& o) { return Power(o[0], o[1]); }},
    {"PRelu", [](Operation& o) { return LeakyRelu(o[0], o[1]); }},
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
    {"Swish", [](Operation& o) { return o.Wide(0) * Sigmoid(o.Wide(0) * o.Float("alpha", 1)); }},
    {"ThresholdedRelu", [](Operation& o) { return o[0].Where(o[0] > o.Float("alpha", 1), 0); }},
    {"Where", [](Operation& o) { return o[1].Where(o[0], o[2]); }, "1"},
    {"Xor", Binary<kXor>},
};

}  // namespace

Family ElementwiseOperators() { return kRows; }

}  // namespace sorus::onnx
