// The math functions of f32 and f64, written once so that scalars and vectors give the same bits.
//
// Each formula is straight-line code over a type R, every operation of which is exact or rounds as IEEE 754
// says. In scalars.cc R holds a number, and in backend/native/llvm/real.h it emits the code for a vector. All
// are within 4 ULP. In f64, exp, the logarithms, pow, sin, cos and hypot carry the rounding errors of their
// leading terms. So they nearly always round correctly, as the C library's do, and log10(1000) is 3. The
// exception is a whole power up to the sixth, which is a plain product.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "runtime/math/polynomials.h"

namespace sorus::math {

inline constexpr double kInfinity = HUGE_VAL;
/// Each is the exact sum of its parts, to 100 bits or more.
inline constexpr double kLn2[] = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr double kPi[] = {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53, -0x1.f1976b7ed8fbcp-109};

template <typename R>
using Coefficients = Polynomials<typename R::Element>;
template <typename R>
constexpr bool kSingle = std::is_same_v<typename R::Element, float>;
/// The bits after the point.
template <typename R>
constexpr int kPrecision = kSingle<R> ? 23 : 52;
template <typename R>
constexpr int kSignBit = kSingle<R> ? 31 : 63;
/// Adding this rounds x to an integer, which is left in the low bits of the sum. Such a sum is "shifted".
template <typename R>
constexpr double kShifter = kSingle<R> ? 0x1.8p23 : 0x1.8p52;
/// Past this, e^x is infinite and e^-x is 0.
template <typename R>
constexpr double kExpLimit = kSingle<R> ? 110 : 750;

template <typename R>
constexpr double Round(long double x) {
  return static_cast<typename R::Element>(x);
}

template <typename R>
constexpr auto BitsOf(double x) {
  return std::bit_cast<std::conditional_t<kSingle<R>, uint32_t, uint64_t>>(
      static_cast<typename R::Element>(x));
}

/// These keep a NaN.
template <typename R>
R AtMost(R x, double limit) {
  return Rarely(limit < x, limit, x);
}
template <typename R>
R AtLeast(R x, double limit) {
  return Rarely(x < limit, limit, x);
}

// Polynomials.

template <size_t Power, typename R>
R BySquaring(R x) {
  if constexpr (Power == 1) {
    return x;
  } else {
    R root = BySquaring<Power / 2>(x);
    return root * root;
  }
}

/// Estrin's scheme, which evaluates the two halves of the coefficients side by side.
template <size_t Count, typename R>
R Estrin(R x, const double* coefficients) {
  if constexpr (Count == 1) {
    return coefficients[0];
  } else {
    constexpr size_t kLower = std::bit_floor(Count - 1);
    R lower = Estrin<kLower>(x, coefficients);
    R upper = Estrin<Count - kLower>(x, coefficients + kLower);
    return Fma(BySquaring<kLower>(x), upper, lower);
  }
}

/// Horner's rule rounds less and multiplies less, so it takes the first term and all of a short polynomial.
template <const auto& Terms, size_t First = 0, typename R>
R Polynomial(R x) {
  constexpr size_t kShort = 5, kRest = Terms.size() - First - 1;
  if constexpr (kRest == 1 || kRest >= kShort) {
    return Fma(x, Estrin<kRest>(x, &Terms[First + 1]), Terms[First]);
  } else {
    return Fma(x, Polynomial<Terms, First + 1>(x), Terms[First]);
  }
}

/// x + x^3 p(z), where z = x^2.
template <const auto& Terms, typename R>
R OddSeries(R x, R z) {
  return Fma(x * z, Polynomial<Terms>(z), x);
}

// Double-word arithmetic.

/// A number as the sum of two, of which the second holds what the first rounds off.
template <typename R>
struct Pair {
  R high, low;
};

/// Dekker's fast two-sum of a and b, plus the small term `low`. Needs |a| >= |b|, or a = 0.
template <typename R>
Pair<R> Sum(R a, R b, R low) {
  R high = a + b;
  return {high, (a - high) + b + low};
}

/// a b + c, which must be within a factor of 2 of c.
template <typename R>
Pair<R> NearSum(R a, R b, R c) {
  R high = Fma(a, b, c);
  return {high, Fma(a, b, c - high)};
}

template <typename R>
Pair<R> Product(R a, R b) {
  R high = a * b;
  return {high, Fma(a, b, -high)};
}

template <typename R>
Pair<R> Product(Pair<R> a, R b) {
  Pair<R> product = Product(a.high, b);
  return {product.high, Fma(a.low, b, product.low)};
}

template <typename R>
Pair<R> Product(Pair<R> a, Pair<R> b) {
  Pair<R> product = Product(a, b.high);
  return {product.high, Fma(a.high, b.low, product.low)};
}

template <typename R>
Pair<R> Split(long double constant) {
  return {Round<R>(constant), Round<R>(constant - Round<R>(constant))};
}

// Exponentials.

/// 2^n, given n + kShifter. The result must be a normal number.
template <typename R>
R TwoTo(R shifted) {
  return shifted.FromBits((shifted.bits() << kPrecision<R>)+BitsOf<R>(1));
}

/// x 2^n for a whole n, even if 2^n is out of range. R's own Scale gives the same bits, and may be faster.
template <typename R>
R ScaleInTwoSteps(R x, R n) {
  R half = Fma(n, 0.5, kShifter<R>);
  return x * TwoTo(half) * TwoTo(n - (half - kShifter<R>)+kShifter<R>);
}

/// As ScaleInTwoSteps, with a fast path of one step where 2^n is a normal number.
template <typename R>
R ScaleScalar(R x, R n) {
  constexpr double kNormal = kSingle<R> ? 127 : 1023;
  return Rarely(!(Abs(n) < kNormal), ScaleInTwoSteps(x, n), x * TwoTo(n + kShifter<R>));
}

/// x = n log(2) + r.
template <typename R>
struct ReducedExponent {
  explicit ReducedExponent(R x)
      : shifted(Fma(x, std::numbers::log2e, kShifter<R>)),
        n(shifted - kShifter<R>),
        exact(Fma(n, -kFirst, x)) {}

  /// e^r - 1
  R Rise() const {
    R r = Fma(n, -kSecond, exact);
    return Fma(Polynomial<Coefficients<R>::kExp>(r), r * r, r);
  }

  static constexpr double kFirst = Round<R>(kLn2[0]), kSecond = kLn2[0] - kFirst + kLn2[1];
  R shifted, n;
  R exact;  ///< r, but for the second part of log(2).
};

/// e^(x + tail), where only the last addition rounds much.
template <typename R>
R LongExp(R x, R tail) {
  ReducedExponent reduced(AtLeast(AtMost(x, kExpLimit<R>), -kExpLimit<R>));
  R low = Fma(reduced.n, -reduced.kSecond, tail), r = reduced.exact + low;
  Pair<R> line = Sum<R>(1, reduced.exact, low);
  return Scale(line.high + Fma(Polynomial<Coefficients<R>::kExp>(r), r * r, line.low), reduced.n);
}

template <typename R>
R Exp(R x) {
  if constexpr (!kSingle<R>) return LongExp<R>(x, -0.0);
  ReducedExponent reduced(AtLeast(AtMost(x, kExpLimit<R>), -kExpLimit<R>));
  return Scale(reduced.Rise() + 1, reduced.n);
}

template <typename R>
R Expm1(R x) {
  // Past 40, the 1 is lost in rounding.
  ReducedExponent reduced(AtLeast(AtMost(x, kExpLimit<R>), -40));
  R power = TwoTo(reduced.shifted), rise = reduced.Rise();
  R result = Rarely(40 < x, Scale(rise + 1, reduced.n), Fma(power, rise, power - 1));
  return Rarely(x == 0, x, result);
}

/// (e^2x - 1) / (e^2x + 1)
template <typename R>
R Tanh(R x) {
  R a = AtMost(Abs(x), 20);
  ReducedExponent reduced(a + a);
  R power = TwoTo(reduced.shifted), rise = Fma(power, reduced.Rise(), power - 1);
  return CopySign(rise / (rise + 2), x);
}

/// e^a / 2, which is in range a little longer than e^a.
template <typename R>
R HalfExp(R a) {
  ReducedExponent reduced(AtMost(a, kExpLimit<R>));
  return Scale(reduced.Rise() + 1, reduced.n - 1);
}

template <typename R>
R Sinh(R x) {
  R a = Abs(x), half = HalfExp(a);
  return CopySign(Where(a < 1, OddSeries<Coefficients<R>::kSinh>(a, a * a), half - 0.25 / half), x);
}

template <typename R>
R Cosh(R x) {
  R half = HalfExp(Abs(x));
  return half + 0.25 / half;
}

/// Away from 0 it is 1 - e^(-x^2) g(t), where g is smooth in t = 1 / (x + 2).
template <typename R>
R Erf(R x) {
  R a = AtMost(Abs(x), kSingle<R> ? 4 : 6), z = a * a;
  R near = Fma(a, Polynomial<Coefficients<R>::kErf>(z), a);
  ReducedExponent bell(-z);
  R g = Polynomial<Coefficients<R>::kErfc>(1 / (a + 2) - 0.25) * TwoTo(bell.shifted);
  return CopySign(Where(a < 1, near, 1 - Fma(g, bell.Rise(), g)), x);
}

// Logarithms. With s = f / (2 + f), log(1 + f) = 2 atanh(s).

/// x = 2^k (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
template <typename R>
struct Binade {
  R k, f;
};

/// For positive, finite x.
template <typename R>
Binade<R> BinadeOf(R x) {
  constexpr auto kOne = BitsOf<R>(1);
  constexpr double kBias = kSingle<R> ? 127 : 1023;
  auto tiny = x < (kSingle<R> ? 0x1p-126 : 0x1p-1022);
  x = Rarely(tiny, x * 0x1p60, x);
  // The exponent field, plus 1 if the significand is past sqrt(2).
  auto field = (x.bits() + (kOne - BitsOf<R>(std::numbers::sqrt2 / 2))) >> kPrecision<R>;
  R fraction = x.FromBits(x.bits() + kOne - (field << kPrecision<R>));
  R k = x.FromBits(field + BitsOf<R>(kShifter<R>)) - (kShifter<R> + kBias);
  return {Rarely(tiny, k - 60, k), fraction - 1};
}

template <typename R>
R WithLogsOfSpecials(R x, R log) {
  return Rarely(!(0 < x), Where(x == 0, R(-kInfinity), NAN), Rarely(x == kInfinity, x, log));
}

/// log(1 + f) = f - f^2 / 2 + s (f^2 / 2 + s^2 p(s^2)), in which s only scales a twentieth of the result.
template <typename R>
Pair<R> LogOfFraction(R f) {
  R s = f / (f + 2), z = s * s, half = f * -0.5;
  Pair<R> parabola = NearSum(half, f, f);
  return {parabola.high, Fma(s, Fma(z, Polynomial<Coefficients<R>::kLog>(z), -half * f), parabola.low)};
}

/// k per_doubling + rest. The constant's first part is so short that its product with k is exact.
template <typename R>
R AddDoublings(R k, long double per_doubling, Pair<R> rest) {
  constexpr long double kCoarse = kSingle<R> ? 0x1p8 : 0x1p11;
  double first = Round<R>(per_doubling + kCoarse) - kCoarse, second = per_doubling - first;
  Pair<R> sum = Sum(k * first, rest.high, k * second);
  return sum.high + (sum.low + rest.low);
}

/// Within 1 ULP, by 2 s = f - s f.
template <typename R>
R QuickLog(R x) {
  auto [k, f] = BinadeOf(x);
  R s = f / (f + 2), z = s * s;
  R rest = Fma(s, Fma(z, Polynomial<Coefficients<R>::kLog>(z), -f), f);
  Pair<R> ln2 = Split<R>(std::numbers::ln2_v<long double>);
  return WithLogsOfSpecials(x, Fma(k, ln2.high, Fma(k, ln2.low, rest)));
}

template <typename R>
R Log(R x) {
  if constexpr (kSingle<R>) return QuickLog(x);
  auto [k, f] = BinadeOf(x);
  return WithLogsOfSpecials(x, AddDoublings(k, std::numbers::ln2_v<long double>, LogOfFraction(f)));
}

template <typename R>
R LogToBase(R x, long double per_e) {
  auto [k, f] = BinadeOf(x);
  Pair<R> rest = Product(LogOfFraction(f), Split<R>(per_e));
  return WithLogsOfSpecials(x, AddDoublings(k, std::numbers::ln2_v<long double> * per_e, rest));
}

template <typename R>
R Log2(R x) {
  return LogToBase(x, std::numbers::log2e_v<long double>);
}

template <typename R>
R Log10(R x) {
  return LogToBase(x, std::numbers::log10e_v<long double>);
}

/// Corrects log(1 + x) to first order for the rounding of 1 + x.
template <typename R>
R Log1p(R x) {
  R u = x + 1, log = QuickLog(u);
  return Rarely(u == 1, x, Rarely(!((0 < u) & (u < 0x1p60)), log, log + (x - (u - 1)) / u));
}

/// log(1 + rise), where rise = a + sqrt(a^2 +- 1) - 1. A huge `a`, whose square may overflow, gives log(2 a).
template <typename R>
R Area(R a, R rise) {
  auto huge = 0x1p60 < a;
  R log = Log1p(Rarely(huge, a, rise));
  return Rarely(huge, log + std::numbers::ln2, log);
}

template <typename R>
R Asinh(R x) {
  R a = Abs(x);
  return CopySign(Area(a, Fma(a, a / (1 + Sqrt(Fma(a, a, 1))), a)), x);
}

template <typename R>
R Acosh(R x) {
  R t = x - 1;
  return Rarely(x < 1, NAN, Area(x, t + Sqrt(Fma(t, t, t + t))));
}

template <typename R>
R Atanh(R x) {
  R a = Abs(x);
  return CopySign(Log1p((a + a) / (1 - a)) * 0.5, x);
}

// Powers.

/// The exponential multiplies an error in y log x by up to 700, so the logarithm needs 10 more bits.
template <typename R>
Pair<R> LongLog(R x) {
  auto [k, f] = BinadeOf(x);
  R divisor = f + 2, inverse = 1 / divisor, s = f * inverse;
  R s_low = Fma(-s, (2 - divisor) + f, Fma(-s, divisor, f)) * inverse;
  Pair<R> square = Product(s, s), cube = Product(square, s), third = Split<R>(2.0L / 3);
  R z = square.high;
  Pair<R> factor = NearSum(z, Polynomial<Coefficients<R>::kLogTail>(z), third.high);
  factor.low = factor.low + third.low;
  Pair<R> rest = Product(cube, factor);
  // The terms that are known first are added first, since a scalar mostly waits for this chain.
  constexpr double kFirst = Round<R>(kLn2[0]);
  Pair<R> whole = Product(Pair<R>{kFirst, kLn2[0] - kFirst + kLn2[1]}, k);
  // The slope of 2 atanh(s) is 2 (1 + z + z^2 + ...).
  Pair<R> head = Sum(whole.high, s + s, Fma(s_low + s_low, Fma(z, z, z + 1), whole.low));
  return Sum(head.high, rest.high, head.low + rest.low);
}

inline constexpr double kGreatestHalfExponent = 4, kGreatestWholeExponent = 31;
/// Plain products are within 3.5 ULP up to this power. The next may err by more than 4.
inline constexpr double kGreatestPlainExponent = 6;

/// Whether an exponent is for SimplePower: a small whole number or a smaller multiple of 1/2, other than 0.
constexpr bool IsSimpleExponent(double y) {
  double size = y < 0 ? -y : y, units = size <= kGreatestHalfExponent ? 2 * size : size;
  return 0 < size && size <= kGreatestWholeExponent && static_cast<int>(units) == units;
}

template <typename R>
R PlainPower(R x, int n) {
  if (n == 1) return x;
  R root = PlainPower(x, n / 2);
  return n % 2 ? root * root * x : root * root;
}

/// For n >= 2, and an x that is a number or a Pair. The high part is the plain product.
template <typename Base>
auto LongPower(Base x, int n) {
  auto power = Product(x, x);
  for (int bit = std::bit_floor<unsigned>(n) / 2; bit > 0; bit /= 2) {
    if (n & bit) power = Product(power, x);
    if (bit > 1) power = Product(power, power);
  }
  return power;
}

template <typename R>
Pair<R> Reciprocal(Pair<R> x) {
  R inverse = 1 / x.high;
  return {inverse, inverse * Fma(-inverse, x.low, Fma(-inverse, x.high, 1))};
}

/// a b + low, rounded once, so that it overflows only if it must. A low part of 0 or infinity means nothing.
template <typename R>
R RoundedProduct(R a, R b, R low) {
  R plain = a * b;
  return Rarely(!(Abs(low) < Abs(plain)), plain, Fma(a, b, low));
}
template <typename R>
R RoundedProduct(Pair<R> a, R b) {
  return RoundedProduct(a.high, b, a.low * b);
}
template <typename R>
R RoundedProduct(Pair<R> a, Pair<R> b) {
  return RoundedProduct(a.high, b.high, Fma(a.high, b.low, a.low * b.high));
}

/// For n >= 3, or n = 2 and a Pair.
template <typename Base>
auto RoundedPower(Base x, int n) {
  if (n % 2) return RoundedProduct(LongPower(x, n - 1), x);
  if constexpr (requires { x.low; })
    if (n == 2) return RoundedProduct(x, x);
  auto root = LongPower(x, n / 2);
  return RoundedProduct(root, root);
}

/// x^y from a root, a reciprocal and products.
template <typename R>
R SimplePower(R x, double y) {
  if (y == -1) return 1 / x;
  bool takes_root = y != std::trunc(y);
  int n = static_cast<int>(std::abs(takes_root ? 2 * y : y));
  if (y > 0 && !takes_root) return y <= kGreatestPlainExponent ? PlainPower(x, n) : RoundedPower(x, n);
  Pair<R> base{x, 0};
  if (takes_root) {
    // Unlike the root, the power of -0 is 0 and that of -inf is inf.
    R root = Sqrt(Rarely(x == -kInfinity, kInfinity, x + 0));
    if (y == 0.5) return root;
    base = {root, Fma(-root, root, x) * (1 / root) * 0.5};
  }
  if (y < 0) base = Reciprocal(base);
  if (n == 1) return Rarely(!(Abs(base.low) < Abs(base.high)), base.high, base.high + base.low);
  return RoundedPower(base, n);
}

/// The bits of SimplePower, for whole exponents that may differ among lanes. A product with 1 is exact, so
/// the leading zeros of an exponent change nothing.
template <typename R>
R VariableWholePower(R x, R y) {
  auto choose = [](auto test, Pair<R> a, Pair<R> b) {
    return Pair<R>{Where(test, a.high, b.high), Where(test, a.low, b.low)};
  };
  constexpr int kTop = std::bit_floor(static_cast<unsigned>(kGreatestWholeExponent));
  Pair<R> base = choose(y < 0, Reciprocal<R>({x, 0}), {x, 0}), root{1, 0};
  R rest = Abs(y);
  for (int bit = kTop; bit > 1; bit /= 2) {
    if (bit < kTop) root = Product(root, root);
    auto is_clear = rest < bit;
    root = choose(is_clear, root, bit < kTop ? Product(root, base) : base);
    rest = Where(is_clear, rest, rest - bit);
  }
  auto is_even = rest < 1;
  Pair<R> a = choose(is_even, root, Product(root, root)), b = choose(is_even, root, base);
  return Where((y < -1) | (kGreatestPlainExponent < y), RoundedProduct(a, b), a.high * b.high);
}

inline constexpr double kOrdinaryExponents = 1000;

/// GeneralPower without its special cases: for a positive, finite x, and |y| below kOrdinaryExponents.
template <typename R>
R OrdinaryPower(R x, R y) {
  Pair<R> power = Product(LongLog(x), y);
  return LongExp(power.high, power.low);
}

/// For any exponent that is not simple.
template <typename R>
R GeneralPower(R x, R y) {
  R a = Abs(x);
  Pair<R> log = LongLog(a);
  Pair<R> power = Product(Pair<R>{WithLogsOfSpecials(a, log.high), log.low}, y);
  R result = LongExp(power.high, Rarely(!(Abs(power.high) < 1000), 0, power.low));
  result = Rarely((y == 0) | (x == 1) | ((a == 1) & (Abs(y) == kInfinity)), 1, result);
  auto whole = Trunc(y) == y, even = Trunc(y * 0.5) * 2 == y;
  R of_negative = Where(whole, Where(even, result, -result), Where((0 < a) & (a < kInfinity), NAN, result));
  return Rarely(HasSign(x), of_negative, result);
}

/// Scales by a power of two that brings the greater operand near 1. In f64, one Newton step on the exact
/// residual follows.
template <typename R>
R Hypot(R x, R y) {
  constexpr double kLimit = kSingle<R> ? 0x1p120 : 0x1p1000;
  R a = Abs(x), b = Abs(y), greater = Where(a < b, b, a), lesser = Where(a < b, a, b);
  auto exponent = AtLeast(AtMost(a + b, kLimit), 1 / kLimit).bits() & BitsOf<R>(kInfinity);
  R unit = x.FromBits(exponent), factor = x.FromBits(2 * BitsOf<R>(1) - exponent);
  R p = greater * factor, q = lesser * factor, length = Sqrt(Fma(p, p, q * q));
  if constexpr (!kSingle<R>) {
    Pair<R> found = Product(length, length), side = Product(p, p);
    R excess = Fma(-q, q, found.high - side.high) + (found.low - side.low);
    // Subtracting the bits from these gives -1 / (2 length) to within 6%, which is enough for a correction.
    constexpr uint64_t kReciprocal = 0xFFCE623800000000;
    length = Fma(excess, x.FromBits(kReciprocal - length.bits()), length);
  }
  return Rarely((a == kInfinity) | (b == kInfinity), kInfinity, length * unit);
}

// Trigonometry.

/// Whether x is too large for Sin, Cos and Tan, whose range reduction has only three parts of pi.
template <typename R>
auto IsHugeAngle(R x) {
  return (kSingle<R> ? 0x1p16 : 0x1p36) < Abs(x);
}

/// a - n pi, for an n that is a multiple of 1/2.
template <typename R>
R LessTurns(R a, R n) {
  constexpr double kFirst = Round<R>(kPi[0]), kSecond = Round<R>(kPi[0] - kFirst + kPi[1]);
  return Fma(n, -(kPi[0] - kFirst - kSecond + kPi[1] + kPi[2]), Fma(n, -kSecond, Fma(n, -kFirst, a)));
}

/// sin(a - n pi), where that angle is at most pi / 2.
template <typename R>
R ReducedSin(R a, R n, bool n_is_whole) {
  if constexpr (kSingle<R>) {
    R r = LessTurns(a, n);
    // Rounding may take the series past 1.
    return AtLeast(AtMost(OddSeries<Coefficients<R>::kSin>(r, r * r), 1), -1);
  } else {
    R first = Fma(n, -kPi[0], a);
    Pair<R> second = Product(Pair<R>{-kPi[1], -kPi[2]}, n);
    // Only the subtraction of pi / 2 from a small number rounds.
    if (!n_is_whole) second.low = second.low + (a - Fma(n, kPi[0], first));
    auto [r, r_low] = Sum(first, second.high, second.low);
    Pair<R> square = Product(r, r), cube = Product(square, r), sixth = Split<R>(-1.0L / 6);
    R z = square.high, tail = Polynomial<Coefficients<R>::kSinTail>(z);
    Pair<R> factor = NearSum(z, tail, sixth.high), sine = NearSum(cube.high, factor.high, r);
    R cosine = Fma(z, Fma(z, 0.037, -0.497), 1);
    R low = Fma(cube.high, factor.low + sixth.low, Fma(cube.low, factor.high, r_low * cosine));
    return sine.high + (sine.low + low);
  }
}

/// Negates x where n is odd, given n + kShifter.
template <typename R>
R Alternate(R x, R shifted) {
  return x.FromBits(x.bits() ^ (shifted.bits() << kSignBit<R>));
}

/// Negates x where the sign bit of `other` is set.
template <typename R>
R TimesSignOf(R x, R other) {
  return x.FromBits(x.bits() ^ (other.bits() & BitsOf<R>(-0.0)));
}

template <typename R>
R Sin(R x) {
  R a = Abs(x), shifted = Fma(a, std::numbers::inv_pi, kShifter<R>);
  return TimesSignOf(Alternate(ReducedSin(a, shifted - kShifter<R>, true), shifted), x);
}

template <typename R>
R Cos(R x) {
  R a = Abs(x), shifted = Fma(a, std::numbers::inv_pi, 0.5) + kShifter<R>;
  return Alternate(ReducedSin(a, shifted - kShifter<R> - 0.5, false), shifted);
}

/// tan(r) or -1 / tan(r), where r = |x| - n pi / 2 is at most pi / 4.
template <typename R>
R Tan(R x) {
  R a = Abs(x), shifted = Fma(a, 2 * std::numbers::inv_pi, kShifter<R>);
  R r = LessTurns(a, (shifted - kShifter<R>)*0.5), t = OddSeries<Coefficients<R>::kTan>(r, r * r);
  return TimesSignOf(Where(HasSign(Alternate(a, shifted)), -1 / t, t), x);
}

/// turns pi - x
template <typename R>
R FromTurns(double turns, R x) {
  double high = Round<R>(turns * kPi[0]);
  return high - (x - ((turns * kPi[0]) - high + (turns * kPi[1])));
}

/// For t from 0 to 1.
template <typename R>
R ReducedAtan(R t) {
  return Rarely(t == 1, kPi[0] / 4, OddSeries<Coefficients<R>::kAtan>(t, t * t));
}

template <typename R>
R Atan(R x) {
  R a = Abs(x), angle = ReducedAtan(Where(1 < a, 1 / a, a));
  return CopySign(Where(1 < a, FromTurns(0.5, angle), angle), x);
}

/// The angle from the nearest axis is added to that of the axis in one step, so a right angle is exact.
template <typename R>
R Atan2(R y, R x) {
  R a = Abs(y), b = Abs(x), t = Where(b < a, b, a) / Where(b < a, a, b);
  R angle = ReducedAtan(Rarely(a == b, Where(a == 0, a, 1), t));
  R flat = Where(HasSign(x), FromTurns(1, angle), angle);
  return CopySign(Where(b < a, FromTurns(0.5, CopySign(angle, x)), flat), y);
}

/// asin(a) up to 1/2. Past that it is acos(a) / 2 = asin(sqrt((1 - a) / 2)).
template <typename R>
R ReducedAsin(R a) {
  R z = Where(0.5 < a, Fma(a, -0.5, 0.5), a * a);
  return OddSeries<Coefficients<R>::kAsin>(Where(0.5 < a, Sqrt(z), a), z);
}

template <typename R>
R Asin(R x) {
  R a = Abs(x), r = ReducedAsin(a);
  return CopySign(Where(0.5 < a, FromTurns(0.5, r + r), r), x);
}

template <typename R>
R Acos(R x) {
  R a = Abs(x), r = ReducedAsin(a);
  return Where(0.5 < a, Where(x < 0, FromTurns(1, r + r), r + r), FromTurns(0.5, CopySign(r, x)));
}

}  // namespace sorus::math
