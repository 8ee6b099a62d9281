#include "backend/native/vector_math.h"

#include <cmath>
#include <numbers>

#include "backend/native/arithmetic.h"
#include "backend/native/polynomial.h"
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

/// A vector of floats, or a constant that becomes one, so that formulas read as formulas.
class Real {
 public:
  Real(double constant) : constant_(constant) {}
  Real(Emitter& e, Value* value) : e_(&e), value_(value) {}

  Emitter& e() const { return *e_; }
  Value* value() const { return value_; }
  Real With(Value* value) const { return {*e_, value}; }
  /// This as a vector of the other's type.
  Value* Like(Real other) const {
    return value_ ? value_ : llvm::ConstantFP::get(other.value_->getType(), constant_);
  }
  /// This or the other, whichever is not a constant.
  Real Or(Real other) const { return value_ ? *this : other; }

  bool single() const { return value_->getType()->getScalarType()->isFloatTy(); }
  /// The bits after the point.
  int precision() const { return single() ? 23 : 52; }
  double Round(Long x) const { return single() ? static_cast<float>(x) : static_cast<double>(x); }
  Value* bits() const {
    return e_->CreateBitCast(value_, value_->getType()->getWithNewType(e_->getIntNTy(single() ? 32 : 64)));
  }
  Real FromBits(Value* bits) const { return With(e_->CreateBitCast(bits, value_->getType())); }

 private:
  Emitter* e_ = nullptr;
  Value* value_ = nullptr;
  double constant_ = 0;
};

Real Binary(llvm::Instruction::BinaryOps op, Real a, Real b) {
  Real x = a.Or(b);
  return x.With(x.e().CreateBinOp(op, a.Like(x), b.Like(x)));
}
Real operator+(Real a, Real b) { return Binary(llvm::Instruction::FAdd, a, b); }
Real operator-(Real a, Real b) { return Binary(llvm::Instruction::FSub, a, b); }
Real operator*(Real a, Real b) { return Binary(llvm::Instruction::FMul, a, b); }
Real operator/(Real a, Real b) { return Binary(llvm::Instruction::FDiv, a, b); }
Real operator-(Real x) { return x.With(x.e().CreateFNeg(x.value())); }

/// A mask of lanes.
struct Test {
  Emitter& e;
  Value* mask;
};
Test operator<(Real a, Real b) { return {a.Or(b).e(), a.Or(b).e().CreateFCmpOLT(a.Like(b), b.Like(a))}; }
Test operator==(Real a, Real b) { return {a.e(), a.e().CreateFCmpOEQ(a.value(), b.Like(a))}; }
Test operator&(Test a, Test b) { return {a.e, a.e.CreateAnd(a.mask, b.mask)}; }
Test operator|(Test a, Test b) { return {a.e, a.e.CreateOr(a.mask, b.mask)}; }
Test operator!(Test a) { return {a.e, a.e.CreateNot(a.mask)}; }

Real Where(Test test, Real a, Real b) {
  return {test.e, test.e.CreateSelect(test.mask, a.Like(b), b.Like(a))};
}
Real Unary(intrinsic::ID id, Real x) { return x.With(x.e().CreateUnaryIntrinsic(id, x.value())); }
Real Abs(Real x) { return Unary(intrinsic::fabs, x); }
Real CopySign(Real x, Real sign) { return x.With(x.e().CreateCopySign(x.value(), sign.value())); }
/// These keep a NaN.
Real AtMost(Real x, double limit) { return Where(limit < x, limit, x); }
Real AtLeast(Real x, double limit) { return Where(x < limit, limit, x); }

/// a b + c, rounded once.
Real Fma(Real a, Real b, Real c) {
  Real x = a.Or(b);
  return x.With(x.e().CreateFMA(a.Like(x), b.Like(x), c.Like(x)));
}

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

/// Both are +-sin(r), where r = |x| - n pi is at most pi / 2, and n is whole for the sine and half for the
/// cosine.
Real SinOrCos(Real x, ScalarOp op) {
  Emitter& e = x.e();
  bool sine = op == ScalarOp::kSin;
  Real a = Abs(x);
  Real shifted =
      sine ? Fma(a, std::numbers::inv_pi, Shifter(x)) : Fma(a, std::numbers::inv_pi, 0.5) + Shifter(x);
  Real n = sine ? shifted - Shifter(x) : shifted - Shifter(x) - 0.5;
  double first = x.Round(kPi[0]), second = x.Round(kPi[0] - first + kPi[1]);
  Real r = Fma(n, -(kPi[0] - first - second + kPi[1] + kPi[2]), Fma(n, -second, Fma(n, -first, a))),
       z = r * r;
  Real p =
      Approximate(z, 0, 2.5, 0.125, [](Long z) { return (std::sin(std::sqrt(z)) / std::sqrt(z) - 1) / z; });
  Value* sign = e.CreateShl(shifted.bits(), x.single() ? 31 : 63);
  if (sine) sign = e.CreateXor(sign, e.CreateXor(x.bits(), a.bits()));
  Real result = x.FromBits(e.CreateXor(Fma(r * z, p, r).bits(), sign));
  // Three parts of pi are not enough for a huge argument.
  Test huge = (x.single() ? 0x1p16 : 0x1p36) < a;
  return x.With(e.Unless(e.CreateOrReduce(huge.mask), result.value(),
                         [&] { return Where(huge, x.With(CallLibm(e, op, {x.value()})), result).value(); }));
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
    case ScalarOp::kErf: return Erf(a).value();
    default: return nullptr;
  }
}

}  // namespace sorus::native
