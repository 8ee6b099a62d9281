// Elementwise functions of floats. Each is the C library's function of the same name.
#include <cmath>
#include <numbers>

#include "ops/elementwise.h"

namespace sorus {
namespace {

// An f32 is computed as a double and then rounded, which makes this the more accurate back end.
template <auto F>
struct OfFloats {
  template <Real... T>
    requires std::invocable<decltype(F), T...>
  auto operator()(T... x) const {
    return static_cast<std::common_type_t<T...>>(F(x...));
  }
};

template <double (*F)(double)>
using Unary = Elementwise<OfFloats<F>{}>;
template <double (*F)(double, double)>
using Binary = Elementwise<OfFloats<F>{}>;

Num Square(Num x) { return x * x; }
/// 1 - x * x, without its cancellation near 1.
Num OneLessSquare(Num x) { return (-x + 1.0) * (x + 1.0); }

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
    Unary<floor>::Define(ScalarOp::kFloor, "floor", "(x): the greatest whole number not above x.");
constinit const OpDef kCeil =
    Unary<ceil>::Define(ScalarOp::kCeil, "ceil", "(x): the least whole number not below x.");
constinit const OpDef kTrunc = Unary<trunc>::Define(ScalarOp::kTrunc, "trunc", "(x): x rounded towards 0.");
constinit const OpDef kRint =
    Unary<rint>::Define(ScalarOp::kRint, "rint", "(x): the nearest whole number, with ties to even.");
constinit const OpDef kSqrt = Unary<sqrt>::Define<[](Slope s) { return s.Steep(s.y().Like(0.5) / s.y()); }>(
    ScalarOp::kSqrt, "sqrt", "(x): the square root.");
constinit const OpDef kExp = Unary<exp>::Define<[](Slope s) { return s.Steep(s.y()); }>(
    ScalarOp::kExp, "exp", "(x): e to the power x.");
constinit const OpDef kExpm1 = Unary<expm1>::Define<[](Slope s) { return s.Steep(s.y() + 1.0); }>(
    ScalarOp::kExpm1, "expm1", "(x): exp(x) - 1, accurate near 0.");
constinit const OpDef kLog = Unary<log>::Define<[](Slope s) { return s.Steep(s.x().Reciprocal()); }>(
    ScalarOp::kLog, "log", "(x): the natural logarithm.");
constinit const OpDef kLog1p =
    Unary<log1p>::Define<[](Slope s) { return s.Steep((s.x() + 1.0).Reciprocal()); }>(
        ScalarOp::kLog1p, "log1p", "(x): log(1 + x), accurate near 0.");
constinit const OpDef kLog2 =
    Unary<log2>::Define<[](Slope s) { return s.Steep((s.x() * std::numbers::ln2).Reciprocal()); }>(
        ScalarOp::kLog2, "log2", "(x): the logarithm to base 2.");
constinit const OpDef kLog10 =
    Unary<log10>::Define<[](Slope s) { return s.Steep((s.x() * std::numbers::ln10).Reciprocal()); }>(
        ScalarOp::kLog10, "log10", "(x): the logarithm to base 10.");
constinit const OpDef kErf =
    Unary<erf>::Define<[](Slope s) { return s.g * (-Square(s.x()))(kExp) * (2 * std::numbers::inv_sqrtpi); }>(
        ScalarOp::kErf, "erf", "(x): the error function.");
constinit const OpDef kSin =
    Unary<sin>::Define<[](Slope s) { return s.g * s.x()(kCos); }>(ScalarOp::kSin, "sin", "(x): the sine.");
constinit const OpDef kCos =
    Unary<cos>::Define<[](Slope s) { return -s.g * s.x()(kSin); }>(ScalarOp::kCos, "cos", "(x): the cosine.");
constinit const OpDef kTan = Unary<tan>::Define<[](Slope s) { return s.g * (Square(s.y()) + 1.0); }>(
    ScalarOp::kTan, "tan", "(x): the tangent.");
constinit const OpDef kAsin =
    Unary<asin>::Define<[](Slope s) { return s.Steep(OneLessSquare(s.x())(kSqrt).Reciprocal()); }>(
        ScalarOp::kAsin, "asin", "(x): the inverse sine.");
constinit const OpDef kAcos =
    Unary<acos>::Define<[](Slope s) { return -s.Steep(OneLessSquare(s.x())(kSqrt).Reciprocal()); }>(
        ScalarOp::kAcos, "acos", "(x): the inverse cosine.");
constinit const OpDef kAtan = Unary<atan>::Define<[](Slope s) { return s.g / (Square(s.x()) + 1.0); }>(
    ScalarOp::kAtan, "atan", "(x): the inverse tangent.");
constinit const OpDef kSinh = Unary<sinh>::Define<[](Slope s) { return s.Steep(s.x()(kCosh)); }>(
    ScalarOp::kSinh, "sinh", "(x): the hyperbolic sine.");
constinit const OpDef kCosh = Unary<cosh>::Define<[](Slope s) { return s.Steep(s.x()(kSinh)); }>(
    ScalarOp::kCosh, "cosh", "(x): the hyperbolic cosine.");
constinit const OpDef kTanh = Unary<tanh>::Define<[](Slope s) { return s.g * OneLessSquare(s.y()); }>(
    ScalarOp::kTanh, "tanh", "(x): the hyperbolic tangent.");
constinit const OpDef kAsinh = Unary<asinh>::Define<[](Slope s) { return s.g / s.x()(kHypot, 1.0); }>(
    ScalarOp::kAsinh, "asinh", "(x): the inverse hyperbolic sine.");
constinit const OpDef kAcosh =
    Unary<acosh>::Define<[](Slope s) { return s.Steep((-OneLessSquare(s.x()))(kSqrt).Reciprocal()); }>(
        ScalarOp::kAcosh, "acosh", "(x): the inverse hyperbolic cosine.");
constinit const OpDef kAtanh =
    Unary<atanh>::Define<[](Slope s) { return s.Steep(OneLessSquare(s.x()).Reciprocal()); }>(
        ScalarOp::kAtanh, "atanh", "(x): the inverse hyperbolic tangent.");
constinit const OpDef kCopysign =
    Binary<copysign>::Define<CopysignSlope>(ScalarOp::kCopysign, "copysign", "(a, b): a with the sign of b.");
constinit const OpDef kHypot =
    Binary<hypot>::Define<[](Slope s) { return s.g * (s.x() / s.y().Is(0.0)(kSelect, s.g.Like(1), s.y())); }>(
        ScalarOp::kHypot, "hypot", "(a, b): the length of the vector (a, b).");
constinit const OpDef kAtan2 =
    Binary<atan2>::Define<Atan2Slope>(ScalarOp::kAtan2, "atan2", "(y, x): the angle of the vector (x, y).");

}  // namespace sorus
