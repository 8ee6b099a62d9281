// Elementwise functions of floats. Each means what the C library's function of the same name does.
#include <cmath>
#include <numbers>

#include "ops/elementwise.h"
#include "ops/markers.h"
#include "runtime/math/functions.h"

namespace sorus {
namespace {

template <auto OfDoubles, auto OfFloats>
struct Overloads {
  template <Real... T>
    requires std::invocable<decltype(OfDoubles), T...>
  auto operator()(T... x) const {
    if constexpr (std::same_as<std::common_type_t<T...>, float>) {
      return OfFloats(x...);
    } else {
      return OfDoubles(x...);
    }
  }
};

template <double (*OfDouble)(double), float (*OfFloat)(float)>
using Unary = Elementwise<Overloads<OfDouble, OfFloat>{}>;
template <double (*OfDoubles)(double, double), float (*OfFloats)(float, float)>
using Binary = Elementwise<Overloads<OfDoubles, OfFloats>{}>;

Num Square(Num x) { return x * x; }
/// 1 - x * x. The value is (1 - x)(1 + x), which is accurate near 1. The derivatives are those of the plain
/// difference, which are accurate near 0.
Num OneLessSquare(Num x) { return ((-x + 1.0) * (x + 1.0))(kSurrogate, -Square(x) + 1.0); }

/// For a function that has no bound, though its slope tends to 0. At infinity that slope is NaN, since a 0
/// would hide the slope of whatever overflowed, as in log(1 + exp(x)).
Num Unbounded(Slope s, Num size, Num slope) {
  return s.Steep(size.Is(HUGE_VAL)(kSelect, slope.Like(NAN), slope));
}

/// Whether each element may be made of exponentials, and so be 0 by underflow. What a loop, a call or a list
/// gives may be anything.
bool IsExponential(const Node* x, int depth = 6) {
  if (isa<Constant>(x) || (x->type->is_numeric() && !IsInexact(x->type->dtype()))) return false;
  const OpDef* op = OperatorOf(x);
  if (!op || op == &kExp || depth == 0) return true;
  auto holds = [&](const Node* operand) { return IsExponential(operand, depth - 1); };
  Nodes operands(cast<Apply>(x)->operands());
  return op == &kAdd ? llvm::all_of(operands, holds) : op != &kPerturb && llvm::any_of(operands, holds);
}

/// Where exp underflows in log(exp(x)), so does its tangent. That 0 must not win over the infinite slope.
Num LogSlope(Slope s, Num divisor) {
  if (!s.backward && IsExponential(s.site.op.operand(0))) s.g = s.x().Is(0.0)(kSelect, s.g.Like(NAN), s.g);
  return Unbounded(s, s.x(), divisor.Reciprocal());
}

/// Adding 0.0 turns sqrt(-0.0) into 0.0, so that its infinite slope is positive.
Num SqrtSlope(Slope s) { return Unbounded(s, s.y(), s.y().Like(0.5) / (s.y() + 0.0)); }

/// With e = exp(-2 |x|), the slope is 4 e / (1 + e)², which stays accurate where tanh(x) has rounded to 1.
/// Near 0 its derivatives would cancel, so there they come from 1 - tanh(x)².
Num TanhSlope(Slope s) {
  auto from_tail = [](Num size) {
    Num e = (size * -2.0)(kExp);
    return e * 4.0 / Square(e + 1.0);
  };
  // The twin has no `abs`, whose kink a further derivative would have to follow.
  Num x = s.x(), size = x(kAbs), tail = from_tail((x < 0.0)(kSelect, -x, x));
  return s.Steep(from_tail(size)(kSurrogate, (size < 1.0)(kSelect, -Square(x(kTanh)) + 1.0, tail)));
}

/// Two roots, since x * x may overflow.
Num AcoshSlope(Slope s) {
  return Unbounded(s, s.x(), ((s.x() - 1.0)(kSqrt) * (s.x() + 1.0)(kSqrt)).Reciprocal());
}

/// As the slope nears 1 its derivatives would cancel, so the twin uses the small ratio of the operands.
Num HypotSlope(Slope s) {
  Num slope = s.x() / s.y(), ratio = s.other() / s.x();
  Num twin = s.g.Like(1)(kCopysign, s.x()) / (Square(ratio) + 1.0)(kSqrt);
  slope = slope(kSurrogate, (ratio(kAbs) < 1.0)(kSelect, twin, slope));
  return s.y().Is(0.0)(kSelect, s.g.Like(0), s.Steep(slope));
}

Num CopysignSlope(Slope s) {
  return s.operand == 0 ? s.g * s.x().Is(0.0)(kSelect, s.g.Like(0), s.g.Like(1)(kCopysign, s.x() * s.y()))
                        : Num();
}

Num Atan2Slope(Slope s) {
  Num length = s.x()(kHypot, s.other());
  return s.Steep((s.operand == 0 ? s.other() : -s.other()) / length / length);
}

}  // namespace

constinit const OpDef kFloor =
    Unary<floor, floorf>::Define(ScalarOp::kFloor, "floor", "(x): the greatest whole number not above x.");
constinit const OpDef kCeil =
    Unary<ceil, ceilf>::Define(ScalarOp::kCeil, "ceil", "(x): the least whole number not below x.");
constinit const OpDef kTrunc =
    Unary<trunc, truncf>::Define(ScalarOp::kTrunc, "trunc", "(x): x rounded towards 0.");
constinit const OpDef kRint =
    Unary<rint, rintf>::Define(ScalarOp::kRint, "rint", "(x): the nearest whole number, with ties to even.");
constinit const OpDef kSqrt =
    Unary<sqrt, sqrtf>::Define<SqrtSlope>(ScalarOp::kSqrt, "sqrt", "(x): the square root.");
constinit const OpDef kExp = Unary<sorus_exp, sorus_expf>::Define<[](Slope s) { return s.Steep(s.y()); }>(
    ScalarOp::kExp, "exp", "(x): e to the power x.");
constinit const OpDef kExpm1 =
    Unary<sorus_expm1, sorus_expm1f>::Define<[](Slope s) { return s.Steep(s.x()(kExp)); }>(
        ScalarOp::kExpm1, "expm1", "(x): exp(x) - 1, accurate near 0.");
constinit const OpDef kLog = Unary<sorus_log, sorus_logf>::Define<[](Slope s) { return LogSlope(s, s.x()); }>(
    ScalarOp::kLog, "log", "(x): the natural logarithm.");
constinit const OpDef kLog1p = Unary<sorus_log1p, sorus_log1pf>::Define<[](Slope s) {
  return Unbounded(s, s.x(), (s.x() + 1.0).Reciprocal());
}>(ScalarOp::kLog1p, "log1p", "(x): log(1 + x), accurate near 0.");
constinit const OpDef kLog2 =
    Unary<sorus_log2, sorus_log2f>::Define<[](Slope s) { return LogSlope(s, s.x() * std::numbers::ln2); }>(
        ScalarOp::kLog2, "log2", "(x): the logarithm to base 2.");
constinit const OpDef kLog10 =
    Unary<sorus_log10, sorus_log10f>::Define<[](Slope s) { return LogSlope(s, s.x() * std::numbers::ln10); }>(
        ScalarOp::kLog10, "log10", "(x): the logarithm to base 10.");
constinit const OpDef kErf = Unary<sorus_erf, sorus_erff>::Define<[](Slope s) {
  return s.Steep((-Square(s.x()))(kExp) * (2 * std::numbers::inv_sqrtpi));
}>(ScalarOp::kErf, "erf", "(x): the error function.");
constinit const OpDef kSin =
    Unary<sorus_sin, sorus_sinf>::Define<[](Slope s) { return s.Steep(s.x()(kCos)); }>(ScalarOp::kSin, "sin",
                                                                                       "(x): the sine.");
constinit const OpDef kCos =
    Unary<sorus_cos, sorus_cosf>::Define<[](Slope s) { return -s.Steep(s.x()(kSin)); }>(ScalarOp::kCos, "cos",
                                                                                        "(x): the cosine.");
constinit const OpDef kTan =
    Unary<sorus_tan, sorus_tanf>::Define<[](Slope s) { return s.Steep(Square(s.y()) + 1.0); }>(
        ScalarOp::kTan, "tan", "(x): the tangent.");
constinit const OpDef kAsin = Unary<sorus_asin, sorus_asinf>::Define<[](Slope s) {
  return s.Steep(OneLessSquare(s.x())(kSqrt).Reciprocal());
}>(ScalarOp::kAsin, "asin", "(x): the inverse sine.");
constinit const OpDef kAcos = Unary<sorus_acos, sorus_acosf>::Define<[](Slope s) {
  return -s.Steep(OneLessSquare(s.x())(kSqrt).Reciprocal());
}>(ScalarOp::kAcos, "acos", "(x): the inverse cosine.");
constinit const OpDef kAtan = Unary<sorus_atan, sorus_atanf>::Define<[](Slope s) {
  return s.Steep((Square(s.x()) + 1.0).Reciprocal());
}>(ScalarOp::kAtan, "atan", "(x): the inverse tangent.");
constinit const OpDef kSinh =
    Unary<sorus_sinh, sorus_sinhf>::Define<[](Slope s) { return s.Steep(s.x()(kCosh)); }>(
        ScalarOp::kSinh, "sinh", "(x): the hyperbolic sine.");
constinit const OpDef kCosh =
    Unary<sorus_cosh, sorus_coshf>::Define<[](Slope s) { return s.Steep(s.x()(kSinh)); }>(
        ScalarOp::kCosh, "cosh", "(x): the hyperbolic cosine.");
constinit const OpDef kTanh = Unary<sorus_tanh, sorus_tanhf>::Define<TanhSlope>(
    ScalarOp::kTanh, "tanh", "(x): the hyperbolic tangent.");
constinit const OpDef kAsinh = Unary<sorus_asinh, sorus_asinhf>::Define<[](Slope s) {
  return Unbounded(s, s.x()(kHypot, 1.0), s.x()(kHypot, 1.0).Reciprocal());
}>(ScalarOp::kAsinh, "asinh", "(x): the inverse hyperbolic sine.");
constinit const OpDef kAcosh = Unary<sorus_acosh, sorus_acoshf>::Define<AcoshSlope>(
    ScalarOp::kAcosh, "acosh", "(x): the inverse hyperbolic cosine.");
constinit const OpDef kAtanh = Unary<sorus_atanh, sorus_atanhf>::Define<[](Slope s) {
  return s.Steep(OneLessSquare(s.x()).Reciprocal());
}>(ScalarOp::kAtanh, "atanh", "(x): the inverse hyperbolic tangent.");
constinit const OpDef kCopysign = Binary<copysign, copysignf>::Define<CopysignSlope>(
    ScalarOp::kCopysign, "copysign", "(a, b): a with the sign of b.");
constinit const OpDef kHypot = Binary<sorus_hypot, sorus_hypotf>::Define<HypotSlope>(
    ScalarOp::kHypot, "hypot", "(a, b): the length of the vector (a, b).");
constinit const OpDef kAtan2 = Binary<sorus_atan2, sorus_atan2f>::Define<Atan2Slope>(
    ScalarOp::kAtan2, "atan2", "(y, x): the angle of the vector (x, y).");

}  // namespace sorus
