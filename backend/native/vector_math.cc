#include "backend/native/vector_math.h"

#include <cmath>
#include <numbers>

#include "backend/native/arithmetic.h"
#include "backend/native/polynomial.h"
#include "backend/native/real.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"

namespace sorus::native {
namespace {

namespace intrinsic = llvm::Intrinsic;
using Long = long double;

constexpr double kInfinity = HUGE_VAL;
/// Each is the exact sum of its parts, to 100 bits or more.
constexpr double kLn2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
constexpr double kPi[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109};

/// f(x) for x in [low, high], to within `ulps` of 1.
Real Approximate(Real x, double low, double high, double ulps, Long (*f)(Long), double centre = 0) {
  auto coefficients = FitPolynomial(f, low, high, centre, std::ldexp(ulps, -x.precision()));
  if (centre != 0) x = x - centre;
  Real sum = coefficients.pop_back_val();
  for (double coefficient : llvm::reverse(coefficients)) sum = Fma(sum, x, coefficient);
  return sum;
}

/// Adding this rounds to a whole number, and leaves that in the low bits.
double Shifter(Real x) { return std::ldexp(1.5, x.precision()); }

/// 2^n, for a shifted n that gives a normal number.
Real TwoTo(Real shifted) {
  Emitter& e = shifted.e();
  return shifted.FromBits(e.CreateAdd(e.CreateShl(shifted.bits(), shifted.precision()),
                                      shifted.With(Real(1).Like(shifted)).bits()));
}

/// x 2^n for a whole n, which may take it out of range.
Real Scale(Real x, Real n) {
  Emitter& e = x.e();
  uint64_t bits = x.value()->getType()->getPrimitiveSizeInBits();
  if (e.machine.has_masks && bits > 512) {
    unsigned half = LanesOf(x.value()) / 2;
    auto scale = [&](unsigned first) {
      auto part = [&](Real y) {
        return y.With(e.CreateShuffleVector(y.value(), llvm::createSequentialMask(first, half, 0)));
      };
      return Scale(part(x), part(n)).value();
    };
    return x.With(llvm::concatenateVectors(e, {scale(0), scale(half)}));
  }
  if (e.machine.has_masks && bits == 512) {
    intrinsic::ID id =
        x.single() ? intrinsic::x86_avx512_mask_scalef_ps_512 : intrinsic::x86_avx512_mask_scalef_pd_512;
    Value *all = llvm::Constant::getAllOnesValue(e.getIntNTy(LanesOf(x.value()))),
          *current_rounding = e.getInt32(4);
    return x.With(e.CreateIntrinsic(id, {x.value(), n.value(), x.value(), all, current_rounding}));
  }
  Real half = Fma(n, 0.5, Shifter(x));
  return x * TwoTo(half) * TwoTo(n - (half - Shifter(x)) + Shifter(x));
}

/// e^x = 2^n (1 + rest).
struct Exponential {
  Real shifted, n, rest;
};

Exponential SplitExp(Real x, std::optional<Real> tail = {}) {
  Real shifted = Fma(x, std::numbers::log2e, Shifter(x)), n = shifted - Shifter(x);
  double ln2 = x.Round(kLn2[0]);
  Real r = Fma(n, ln2 - kLn2[0] - kLn2[1], Fma(n, -ln2, x));
  if (tail) r = r + *tail;
  Real p = Approximate(r, -0.347, 0.347, 1, [](Long r) { return (std::expm1(r) - r) / (r * r); });
  return {shifted, n, Fma(p, r * r, r)};
}

Real Exp(Real x, std::optional<Real> tail = {}) {
  double limit = x.single() ? 110 : 750;
  Exponential parts = SplitExp(AtLeast(AtMost(x, limit), -limit), tail);
  return Scale(parts.rest + 1, parts.n);
}

/// For x at which e^x is a normal number.
Real ModestExpm1(Real x) {
  Exponential parts = SplitExp(x);
  Real power = TwoTo(parts.shifted);
  return Fma(power, parts.rest, power - 1);
}

Real Expm1(Real x) {
  // Past the limit, the 1 is lost in rounding.
  Exponential parts = SplitExp(AtLeast(AtMost(x, x.single() ? 110 : 750), -40));
  Real power = TwoTo(parts.shifted);
  Real result = Where(40 < x, Scale(parts.rest + 1, parts.n), Fma(power, parts.rest, power - 1));
  return Where(x == 0, x, result);
}

/// (e^2x - 1) / (e^2x + 1)
Real Tanh(Real x) {
  Real a = AtMost(Abs(x), 20), rise = ModestExpm1(a + a);
  return CopySign(rise / (rise + 2), x);
}

/// x = 2^k (1 + f), with 1 + f between the roots of 1/2 and 2. For positive, finite x.
struct Logarithm {
  Real k, f;
};

Logarithm SplitLog(Real x) {
  Emitter& e = x.e();
  Test tiny = x < (x.single() ? 0x1p-126 : 0x1p-1022);
  x = Where(tiny, x * 0x1p60, x);
  auto bits = [&](double constant) { return x.With(Real(constant).Like(x)).bits(); };
  // The exponent's field, once a fraction past the root of 2 has carried into it.
  Value* field =
      e.CreateLShr(e.CreateAdd(x.bits(), e.CreateSub(bits(1), bits(std::sqrt(0.5)))), x.precision());
  Real fraction = x.FromBits(e.CreateSub(e.CreateAdd(x.bits(), bits(1)), e.CreateShl(field, x.precision())));
  Real k = x.FromBits(e.CreateOr(field, bits(Shifter(x)))) - (Shifter(x) + (x.single() ? 127 : 1023));
  return {Where(tiny, k - 60, k), fraction - 1};
}

/// The greatest s^2, where s = f / (2 + f) and so log(1 + f) = 2 (s + s^3 / 3 + s^5 / 5 + ...).
constexpr double kLogSpan = 0.02944;

/// 2 / First + 2 z / (First + 2) + ...
template <int First>
Long LogSeries(Long z) {
  Long sum = 0;
  for (int n = First + 28; n >= First; n -= 2) sum = (sum * z) + (2.0L / n);
  return sum;
}

Real WithLogsOfSpecials(Real x, Real log) {
  return Where(0 < x, Where(x < kInfinity, log, x), Where(x == 0, -kInfinity, x.With(Real(NAN).Like(x))));
}

/// k per_doubling + log(1 + f) per_e
Real Log(Real x, Long per_doubling, Long per_e) {
  auto [k, f] = SplitLog(x);
  Real s = f / (f + 2), z = s * s;
  // 2 s = f - s f, which keeps the rounding of s out of the leading term.
  Real rest = Fma(s, Fma(z, Approximate(z, 0, kLogSpan, 8, LogSeries<3>), -f), f);
  if (per_e != 1) rest = rest * x.Round(per_e);
  return WithLogsOfSpecials(
      x, Fma(k, x.Round(per_doubling), Fma(k, per_doubling - x.Round(per_doubling), rest)));
}

Real Log(Real x) { return Log(x, std::numbers::ln2_v<Long>, 1); }

/// Makes up for the rounding of 1 + x by the slope of the logarithm.
Real Log1p(Real x) {
  Real u = x + 1, log = Log(u);
  return Where(u == 1, x, Where((0 < u) & (u < 0x1p60), log + (x - (u - 1)) / u, log));
}

/// A number as the sum of two, of which the second holds what the first rounds off.
struct Pair {
  Real high, low;
};

/// The first must be the greater in magnitude, or 0.
Pair Sum(Real a, Real b, Real low) {
  Real high = a + b;
  return {high, (a - high) + b + low};
}

Pair Product(Pair a, Real b) {
  Real high = a.high * b;
  return {high, Fma(a.low, b, Fma(a.high, b, -high))};
}

/// The exponential multiplies an error in y log x by up to 700, so the logarithm needs 10 more bits.
Pair LongLog(Real x) {
  auto [k, f] = SplitLog(x);
  Real divisor = f + 2, inverse = 1 / divisor, s = f * inverse;
  Real s_low = Fma(-s, (2 - divisor) + f, Fma(-s, divisor, f)) * inverse;
  Real z = s * s;
  Pair cube = Product({z, Fma(s + s, s_low, Fma(s, s, -z))}, s);
  cube.low = Fma(z, s_low, cube.low);
  double third = x.Round(2.0L / 3);
  Pair factor = Sum(third, z * Approximate(z, 0, kLogSpan, 1, LogSeries<5>), std::fma(-3, third, 2) / 3);
  Pair rest = Product(cube, factor.high);
  Pair log = Sum(s + s, rest.high, Fma(cube.high, factor.low, Fma(s_low, 2, rest.low)));
  double ln2 = x.Round(kLn2[0]);
  Pair whole = Product({ln2, kLn2[0] - ln2 + kLn2[1]}, k);
  return Sum(whole.high, log.high, whole.low + log.low);
}

Real Pow(Real x, Real y) {
  Real a = Abs(x);
  Pair log = LongLog(a);
  Pair power = Product({WithLogsOfSpecials(a, log.high), log.low}, y);
  Real result = Exp(power.high, Where(Abs(power.high) < 1000, power.low, 0));
  result =
      Where((y == 0) | (x == 1) | ((a == 1) & (y == y)), 1, result);  // NOLINT(misc-redundant-expression)
  Test whole = Unary(intrinsic::trunc, y) == y, even = Unary(intrinsic::trunc, y * 0.5) * 2 == y;
  result = Where(whole & !even, CopySign(result, x), result);
  return Where((x < 0) & (a < kInfinity) & !whole, NAN, result);
}

/// a - n pi, for an n that is a multiple of 1/2.
Real LessTurns(Real a, Real n) {
  double first = a.Round(kPi[0]), second = a.Round(kPi[0] - first + kPi[1]);
  return Fma(n, -(kPi[0] - first - second + kPi[1] + kPi[2]), Fma(n, -second, Fma(n, -first, a)));
}

/// Three parts of pi are not enough for a huge argument, so those go to the C library.
Real UnlessHuge(Real x, ScalarOp op, Real result) {
  Emitter& e = x.e();
  Test huge = (x.single() ? 0x1p16 : 0x1p36) < Abs(x);
  return x.With(e.Unless(e.CreateOrReduce(huge.mask), result.value(),
                         [&] { return Where(huge, x.With(CallLibm(e, op, {x.value()})), result).value(); }));
}

/// Both are +-sin(r), where r = |x| - n pi is at most pi / 2, and n is whole for the sine and half for the
/// cosine.
Real SinOrCos(Real x, ScalarOp op) {
  Emitter& e = x.e();
  bool sine = op == ScalarOp::kSin;
  Real a = Abs(x);
  Real shifted =
      sine ? Fma(a, std::numbers::inv_pi, Shifter(x)) : Fma(a, std::numbers::inv_pi, 0.5) + Shifter(x);
  Real n = sine ? shifted - Shifter(x) : shifted - Shifter(x) - 0.5;
  Real r = LessTurns(a, n), z = r * r;
  Real p =
      Approximate(z, 0, 2.5, 0.125, [](Long z) { return (std::sin(std::sqrt(z)) / std::sqrt(z) - 1) / z; });
  Value* sign = e.CreateShl(shifted.bits(), x.single() ? 31 : 63);
  if (sine) sign = e.CreateXor(sign, e.CreateXor(x.bits(), a.bits()));
  return UnlessHuge(x, op, x.FromBits(e.CreateXor(Fma(r * z, p, r).bits(), sign)));
}

/// x + x^3 p(x^2), for an odd F with a slope of 1 at 0, where z = x^2 is at most `high`.
template <Long (*F)(Long)>
Real OddSeries(Real x, Real z, double high) {
  auto rest = [](Long z) { return (F(std::sqrt(z)) / std::sqrt(z) - 1) / z; };
  return Fma(x * z, Approximate(z, 0, high, 0.25, rest), x);
}

/// tan(r) or -1 / tan(r), where r = |x| - n pi / 2 is at most pi / 4.
Real Tan(Real x) {
  Emitter& e = x.e();
  Real a = Abs(x), shifted = Fma(a, 2 * std::numbers::inv_pi, Shifter(x));
  Real r = LessTurns(a, (shifted - Shifter(x)) * 0.5), t = OddSeries<tanl>(r, r * r, 0.625);
  Test odd{e, e.CreateIsNeg(e.CreateShl(shifted.bits(), x.single() ? 31 : 63))};
  t = Where(odd, -1 / t, t);
  return UnlessHuge(x, ScalarOp::kTan, Where(HasSign(x), -t, t));
}

/// turns pi - x
Real FromTurns(double turns, Real x) {
  double high = x.Round(turns * kPi[0]);
  return high - (x - ((turns * kPi[0]) - high + (turns * kPi[1])));
}

/// The angle of a point whose coordinates are not negative, where t is the lesser over the greater.
Real FirstQuadrant(Real y, Real x, Real t) {
  Real angle = OddSeries<atanl>(t, t * t, 1);
  return Where(x < y, FromTurns(0.5, angle), angle);
}

Real Atan(Real x) {
  Real a = Abs(x);
  return CopySign(FirstQuadrant(a, 1, Where(1 < a, 1 / a, a)), x);
}

Real Atan2(Real y, Real x) {
  Real a = Abs(y), b = Abs(x), t = Where(b < a, b, a) / Where(b < a, a, b);
  Real angle = FirstQuadrant(a, b, Where(a == b, Where(a == 0, a, 1), t));
  return CopySign(Where(HasSign(x), FromTurns(1, angle), angle), y);
}

/// Past 1/2, acos(a) = 2 asin(sqrt((1 - a) / 2)).
Real AsinOrAcos(Real x, ScalarOp op) {
  Real a = Abs(x);
  Test steep = 0.5 < a;
  Real z = Where(steep, Fma(a, -0.5, 0.5), a * a), r = OddSeries<asinl>(Where(steep, Sqrt(z), a), z, 0.25);
  if (op == ScalarOp::kAsin) return CopySign(Where(steep, FromTurns(0.5, r + r), r), x);
  return Where(steep, Where(x < 0, FromTurns(1, r + r), r + r), FromTurns(0.5, CopySign(r, x)));
}

/// h +- 1 / 4h, where h = e^|x| / 2 is in range a little longer than e^|x|.
Real SinhOrCosh(Real x, ScalarOp op) {
  Real a = AtMost(Abs(x), x.single() ? 110 : 750);
  Exponential parts = SplitExp(a);
  Real half = Scale(parts.rest + 1, parts.n - 1);
  if (op == ScalarOp::kCosh) return half + 0.25 / half;
  return CopySign(Where(a < 1, OddSeries<sinhl>(a, a * a, 1), half - 0.25 / half), x);
}

/// log(1 + rise), where rise = a + sqrt(a^2 +- 1) - 1. A huge `a`, whose square may overflow, gives log(2 a).
Real Area(Real a, Real rise) {
  Test huge = 0x1p60 < a;
  Real log = Log1p(Where(huge, a, rise));
  return Where(huge, log + std::numbers::ln2, log);
}

Real Asinh(Real x) {
  Real a = Abs(x);
  return CopySign(Area(a, Fma(a, a / (1 + Sqrt(Fma(a, a, 1))), a)), x);
}

Real Acosh(Real x) {
  Real t = x - 1;
  return Where(x < 1, NAN, Area(x, t + Sqrt(Fma(t, t, t + t))));
}

Real Atanh(Real x) {
  Real a = Abs(x);
  return CopySign(Log1p((a + a) / (1 - a)) * 0.5, x);
}

/// A power of two brings both within the range where the greater has an exact enough square.
Real Hypot(Real x, Real y) {
  double limit = x.single() ? 0x1p50 : 0x1p400, shift = x.single() ? 0x1p90 : 0x1p600;
  Real a = Abs(x), b = Abs(y), size = a + b, one = x.With(Real(1).Like(x));
  Test huge = limit < size, tiny = size < 1 / limit;
  Real factor = Where(huge, 1 / shift, Where(tiny, shift, one)), p = a * factor, q = b * factor;
  Real length = Sqrt(Fma(p, p, q * q)) * Where(huge, shift, Where(tiny, 1 / shift, one));
  return Where((a == kInfinity) | (b == kInfinity), kInfinity, length);
}

/// Away from 0 it is 1 - e^(-x^2) g(t), where g is smooth in t = 1 / (x + 2).
Real Erf(Real x) {
  double limit = x.single() ? 4 : 6, centre = x.single() ? 0.25 : 0.234375;
  Real a = AtMost(Abs(x), limit), z = a * a;
  Real near = Approximate(z, 0, 1, 0.25, [](Long z) { return (std::erf(std::sqrt(z)) / std::sqrt(z)) - 1; });
  auto scaled = [](Long t) { return std::erfc((1 / t) - 2) * std::exp(((1 / t) - 2) * ((1 / t) - 2)); };
  Exponential bell = SplitExp(-z);
  Real g = Approximate(1 / (a + 2), 1 / (limit + 2), 1. / 3, 0.5, scaled, centre) * TwoTo(bell.shifted);
  return CopySign(Where(a < 1, Fma(a, near, a), 1 - Fma(g, bell.rest, g)), x);
}

}  // namespace

Value* VectorMath(Emitter& e, ScalarOp op, Value* x, Value* y) {
  Real a(e, x);
  switch (op) {
    case ScalarOp::kExp: return Exp(a).value();
    case ScalarOp::kExpm1: return Expm1(a).value();
    case ScalarOp::kLog: return Log(a).value();
    case ScalarOp::kLog1p: return Log1p(a).value();
    case ScalarOp::kLog2: return Log(a, 1, std::numbers::log2e_v<Long>).value();
    case ScalarOp::kLog10: return Log(a, std::log10(2.0L), std::numbers::log10e_v<Long>).value();
    case ScalarOp::kPower: return Pow(a, a.With(y)).value();
    case ScalarOp::kTanh: return Tanh(a).value();
    case ScalarOp::kSin:
    case ScalarOp::kCos: return SinOrCos(a, op).value();
    case ScalarOp::kTan: return Tan(a).value();
    case ScalarOp::kAsin:
    case ScalarOp::kAcos: return AsinOrAcos(a, op).value();
    case ScalarOp::kAtan: return Atan(a).value();
    case ScalarOp::kAtan2: return Atan2(a, a.With(y)).value();
    case ScalarOp::kSinh:
    case ScalarOp::kCosh: return SinhOrCosh(a, op).value();
    case ScalarOp::kAsinh: return Asinh(a).value();
    case ScalarOp::kAcosh: return Acosh(a).value();
    case ScalarOp::kAtanh: return Atanh(a).value();
    case ScalarOp::kHypot: return Hypot(a, a.With(y)).value();
    case ScalarOp::kErf: return Erf(a).value();
    default: return nullptr;
  }
}

}  // namespace sorus::native
