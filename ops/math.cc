// Elementwise functions of floats. Each is the C library's function of the same name.
#include <cmath>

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

}  // namespace

constinit const OpDef kFloor =
    Unary<floor>::Define(ScalarOp::kFloor, "floor", "(x): the greatest whole number not above x.");
constinit const OpDef kCeil =
    Unary<ceil>::Define(ScalarOp::kCeil, "ceil", "(x): the least whole number not below x.");
constinit const OpDef kTrunc = Unary<trunc>::Define(ScalarOp::kTrunc, "trunc", "(x): x rounded towards 0.");
constinit const OpDef kRint =
    Unary<rint>::Define(ScalarOp::kRint, "rint", "(x): the nearest whole number, with ties to even.");
constinit const OpDef kSqrt = Unary<sqrt>::Define(ScalarOp::kSqrt, "sqrt", "(x): the square root.");
constinit const OpDef kExp = Unary<exp>::Define(ScalarOp::kExp, "exp", "(x): e to the power x.");
constinit const OpDef kExpm1 =
    Unary<expm1>::Define(ScalarOp::kExpm1, "expm1", "(x): exp(x) - 1, accurate near 0.");
constinit const OpDef kLog = Unary<log>::Define(ScalarOp::kLog, "log", "(x): the natural logarithm.");
constinit const OpDef kLog1p =
    Unary<log1p>::Define(ScalarOp::kLog1p, "log1p", "(x): log(1 + x), accurate near 0.");
constinit const OpDef kLog2 = Unary<log2>::Define(ScalarOp::kLog2, "log2", "(x): the logarithm to base 2.");
constinit const OpDef kLog10 =
    Unary<log10>::Define(ScalarOp::kLog10, "log10", "(x): the logarithm to base 10.");
constinit const OpDef kErf = Unary<erf>::Define(ScalarOp::kErf, "erf", "(x): the error function.");
constinit const OpDef kSin = Unary<sin>::Define(ScalarOp::kSin, "sin", "(x): the sine.");
constinit const OpDef kCos = Unary<cos>::Define(ScalarOp::kCos, "cos", "(x): the cosine.");
constinit const OpDef kTan = Unary<tan>::Define(ScalarOp::kTan, "tan", "(x): the tangent.");
constinit const OpDef kAsin = Unary<asin>::Define(ScalarOp::kAsin, "asin", "(x): the inverse sine.");
constinit const OpDef kAcos = Unary<acos>::Define(ScalarOp::kAcos, "acos", "(x): the inverse cosine.");
constinit const OpDef kAtan = Unary<atan>::Define(ScalarOp::kAtan, "atan", "(x): the inverse tangent.");
constinit const OpDef kSinh = Unary<sinh>::Define(ScalarOp::kSinh, "sinh", "(x): the hyperbolic sine.");
constinit const OpDef kCosh = Unary<cosh>::Define(ScalarOp::kCosh, "cosh", "(x): the hyperbolic cosine.");
constinit const OpDef kTanh = Unary<tanh>::Define(ScalarOp::kTanh, "tanh", "(x): the hyperbolic tangent.");
constinit const OpDef kAsinh =
    Unary<asinh>::Define(ScalarOp::kAsinh, "asinh", "(x): the inverse hyperbolic sine.");
constinit const OpDef kAcosh =
    Unary<acosh>::Define(ScalarOp::kAcosh, "acosh", "(x): the inverse hyperbolic cosine.");
constinit const OpDef kAtanh =
    Unary<atanh>::Define(ScalarOp::kAtanh, "atanh", "(x): the inverse hyperbolic tangent.");
constinit const OpDef kCopysign =
    Binary<copysign>::Define(ScalarOp::kCopysign, "copysign", "(a, b): a with the sign of b.");
constinit const OpDef kHypot =
    Binary<hypot>::Define(ScalarOp::kHypot, "hypot", "(a, b): the length of the vector (a, b).");
constinit const OpDef kAtan2 =
    Binary<atan2>::Define(ScalarOp::kAtan2, "atan2", "(y, x): the angle of the vector (x, y).");

}  // namespace sorus
