#include "ops/complex_functions.h"

#include <cfloat>
#include <cmath>
#include <numbers>

#include "ops/formula.h"

namespace sorus {
namespace {

Num SignTo(Num x, double size) { return x.Like(size)(kCopysign, x); }
/// The greatest finite number of x's type.
double Greatest(Num x) { return x.dtype() == DType::kF32 ? FLT_MAX : DBL_MAX; }

struct Z {
  Num x, y;

  Z TimesI() const { return {-y, x}; }
  Z OverI() const { return {y, -x}; }
  Z operator*(Z w) const { return {(x * w.x) - (y * w.y), (x * w.y) + (y * w.x)}; }
  Z operator*(double factor) const { return {x * factor, y * factor}; }
  Z operator-() const { return {-x, -y}; }
  Z operator+(double real) const { return {x + real, y}; }
  Z Where(Num condition, Z other) const { return {condition.Pick(x, other.x), condition.Pick(y, other.y)}; }
  Z Like(double re, double im) const { return {x.Like(re), x.Like(im)}; }
  Num IsZero() const { return x.Is(0.0) & y.Is(0.0); }
  Num IsNan() const { return x.IsNan() | y.IsNan(); }
  Num IsInfinite() const { return x.IsInfinite() | y.IsInfinite(); }
};

/// A product in which a factor of 0 wins over one that has overflowed.
Num Scaled(Num large, Num factor) {
  Num sign = (large < 0.0).Pick(large.Like(-1), 1.0);
  return (factor.Is(0.0) & ~large.IsFinite()).Pick(sign, large) * factor;
}

/// C's product, which is infinite if a factor is, even where the plain one is NaN in both parts.
Z ProductKeepingInfinity(Z z, Z w) {
  auto direction = [](Z v) {
    auto of_part = [&](Num part) {
      Num is_negligible = v.IsInfinite() | part.IsNan();
      return part.IsInfinite().Pick(SignTo(part, 1), is_negligible.Pick(0.0, part));
    };
    return Z{of_part(v.x), of_part(v.y)};
  };
  Z plain = z * w, rough = direction(z) * direction(w);
  Num is_infinite = z.IsInfinite() | w.IsInfinite() | rough.IsInfinite();
  return (rough * HUGE_VAL).Where(plain.x.IsNan() & plain.y.IsNan() & is_infinite, plain);
}

/// Smith's method, which squares nothing, and so overflows only if the result does. It rounds as NumPy does.
Z Divide(Z z, Z w) {
  Num turn = w.x(kAbs) < w.y(kAbs);
  z = z.OverI().Where(turn, z), w = w.OverI().Where(turn, w);
  Num by_zero = w.IsZero(), ratio = w.y / by_zero.Pick(1.0, w.x);
  Num scale = w.x.Like(1) / by_zero.Pick(0.0, w.x + (w.y * ratio));
  Z turned = z.Where(by_zero, {z.x + (z.y * ratio), z.y - (z.x * ratio)});
  return {turned.x * scale, turned.y * scale};
}

Z Sqrt(Z z) {
  // A power of 4 keeps the sum from overflow, and the halves from underflow.
  Num most = z.x(kAbs)(kMaximum, z.y(kAbs));
  Num root = (most < 1.0).Pick(most.Like(0x1p30), (most < Greatest(z.x) / 4).Pick(most.Like(1), 0.5));
  Num factor = root * root * 0.5, left = z.x < 0.0;
  Z half{z.x * factor, z.y * factor};
  Num large = (half.x(kAbs) + half.x(kHypot, half.y))(kSqrt);
  large = z.y.IsInfinite().Pick(HUGE_VAL, large);
  Num small = z.y.IsInfinite().Pick(z.y, half.y / large.Is(0.0).Pick(1.0, large));
  large = large / root;
  small = small / root;
  return Z{small(kAbs), large(kCopysign, z.y)}.Where(left, {large, small});
}

Z Exp(Z z) {
  Num has_no_angle = ~z.y.IsFinite();
  z.y = (z.x.Is(-HUGE_VAL) & has_no_angle).Pick(SignTo(z.y, 0), z.y);  // 0 needs no direction.
  // A part may be finite where the size is not, so that then comes as two factors.
  Num is_split = z.x.Like(std::log(Greatest(z.x)) - 1) < z.x;
  Num size = is_split.Pick(z.x * 0.5, z.x)(kExp), again = is_split.Pick(size, 1.0);
  return {(z.x.Is(HUGE_VAL) & has_no_angle).Pick(HUGE_VAL, size * z.y(kCos) * again),
          Scaled(again, Scaled(size, z.y(kSin)))};
}

Z Expm1(Z z) {
  Num half = (z.y * 0.5)(kSin);
  return {(z.x(kExpm1) * z.y(kCos)) - (half * half * 2.0), z.x(kExp) * z.y(kSin)};
}

/// Scales down a number whose magnitude may overflow. Also gives the logarithm of the factor, or 0.
std::pair<Z, Num> Shrunk(Z z) {
  double greatest = Greatest(z.x);
  Num is_huge = z.x.Like(greatest / 4) < z.x(kAbs)(kMaximum, z.y(kAbs));
  Num is_infinite = z.IsInfinite();
  auto direction = [&](Num part) { return part.IsInfinite().Pick(SignTo(part, greatest / 4), part * 0.0); };
  return {Z{direction(z.x), direction(z.y)}.Where(is_infinite, (z * 0.25).Where(is_huge, z)),
          is_infinite.Pick(HUGE_VAL, is_huge.Pick(z.x.Like(2 * std::numbers::ln2), 0.0))};
}

/// NumPy's log1p takes this of 1 + z.
Z PlainLog(Z z) { return {z.x(kHypot, z.y)(kLog), z.y(kAtan2, z.x)}; }

Z Log(Z z) {
  auto [small, excess] = Shrunk(z);
  Num most = z.x(kAbs)(kMaximum, z.y(kAbs)), least = z.x(kAbs)(kMinimum, z.y(kAbs));
  // A subnormal size would have too few bits.
  Num is_tiny = most < 4 / Greatest(z.x);
  small = (z * 0x1p54).Where(is_tiny, small);
  excess = is_tiny.Pick(-54 * std::numbers::ln2, excess);
  Num size = z.IsInfinite().Pick(HUGE_VAL, small.x(kHypot, small.y));
  // Near the unit circle, rounding the size would lose all that its logarithm depends on.
  Num near_one = (((most - 1.0) * (most + 1.0)) + (least * least))(kLog1p) * 0.5;
  return {((size - 1.0)(kAbs) < 0.25).Pick(near_one, size(kLog) + excess), z.y(kAtan2, z.x)};
}

/// sinh(x) and cosh(x), divided by a common factor. That is 1 unless they come near overflow.
struct Hyperbolic {
  Num sinh, cosh, factor;
};

Hyperbolic HyperbolicOf(Num x) {
  Num is_split = x.Like(std::log(Greatest(x)) - 1) < x(kAbs);
  x = is_split.Pick(x * 0.5, x);
  Num cosh = x(kCosh);
  return {x(kSinh), cosh, is_split.Pick(cosh * 2.0, 1.0)};
}

// Where a part is not finite, the functions below give what Annex G of the C standard says. Signs that it
// leaves open are those of the GNU library.
Z Sinh(Z z) {
  Hyperbolic h = HyperbolicOf(z.x);
  Num without_angle = z.x.IsInfinite().Pick(HUGE_VAL, z.x.Is(0.0).Pick(z.x, NAN));
  return {z.y.IsFinite().Pick(h.sinh * z.y(kCos) * h.factor, without_angle),
          Scaled(h.factor, Scaled(h.cosh, z.y(kSin)))};
}

Z Sin(Z z) {
  Z sine = Sinh(z.TimesI()).OverI();
  return {sine.x, (z.y.IsInfinite() & ~z.x.IsFinite()).Pick(HUGE_VAL, sine.y)};
}

Z Cosh(Z z) {
  Hyperbolic h = HyperbolicOf(z.x);
  Z usual{h.cosh * z.y(kCos) * h.factor, Scaled(h.factor, Scaled(h.sinh, z.y(kSin)))};
  Z without_angle{z.x.IsInfinite().Pick(z.x(kAbs), NAN), z.x.Is(0.0).Pick(z.x(kAbs), NAN)};
  return usual.Where(z.y.IsFinite(), without_angle);
}

// The next five follow Kahan's "Branch cuts for complex elementary functions".
Z Tanh(Z z) {
  // Past 20 the real part has rounded to 1, and the imaginary one falls as exp(-2 |x|).
  Num y = (z.x.IsInfinite() & ~z.y.IsFinite()).Pick(SignTo(z.y, 0), z.y);
  Num t = y(kTan), s = z.x(kMinimum, 20.0)(kMaximum, -20.0)(kSinh), beta = (t * t) + 1.0;
  Num scale = (beta * s * s) + 1.0, decay = ((z.x(kAbs) - 20.0)(kMaximum, 0.0) * -2.0)(kExp);
  return {z.x.Is(0.0).Pick(z.x, beta * ((s * s) + 1.0)(kSqrt)*s / scale),
          y.Is(0.0).Pick(y, t / scale * decay)};
}

/// The inverse hyperbolic sine of what x was before it was shrunk.
Num AsinhOfShrunk(Num x, Num excess, Num sign) {
  return excess.IsInfinite().Pick(excess, x(kAsinh)(kAbs) + excess)(kCopysign, sign);
}

Z Asin(Z whole) {
  auto [z, excess] = Shrunk(whole);
  Z a = Sqrt(-z + 1), b = Sqrt(z + 1);
  return {whole.x.Is(0.0).Pick(whole.x, z.x(kAtan2, (a.x * b.x) - (a.y * b.y))),
          AsinhOfShrunk((a.x * b.y) - (a.y * b.x), excess, whole.y)};
}

Z Acos(Z whole) {
  auto [z, excess] = Shrunk(whole);
  Z a = Sqrt(-z + 1), b = Sqrt(z + 1);
  return {whole.x.Is(0.0).Pick(std::numbers::pi / 2, a.x(kAtan2, b.x) * 2.0),
          AsinhOfShrunk((b.x * a.y) - (b.y * a.x), excess, -whole.y)};
}

Z Acosh(Z z) {
  Z angle = Acos(z);
  return {angle.y(kAbs), z.y.IsNan().Pick(angle.x, angle.x(kCopysign, z.y))};
}

Z Atanh(Z whole) {
  auto [z, excess] = Shrunk(whole);
  // The function is odd, and its formula is accurate on the right.
  Num sign = z.x.Like(1)(kCopysign, z.x), x = z.x * sign, gap = -x + 1.0, distance = gap(kHypot, z.y);
  // So near the pole, the square of the distance would underflow.
  Num is_close = distance < 4 / std::sqrt(Greatest(x));
  Num near_pole = (distance(kLog) - std::numbers::ln2) * -0.5;
  Num real = is_close.Pick(near_pole, (x / distance * 4.0 / distance)(kLog1p) * 0.25);
  real = excess.Is(0.0).Pick(real, real * 0.25);  // So far out it falls as 1 / |z|.
  Num imaginary = (z.y * 2.0)(kAtan2, (gap * (x + 1.0)) - (z.y * z.y)) * 0.5;
  return {(whole.IsInfinite() | whole.x.Is(0.0)).Pick(0.0, real)(kCopysign, whole.x),
          whole.y.IsInfinite().Pick(SignTo(whole.y, std::numbers::pi / 2), imaginary)};
}

/// For a whole exponent below this, NumPy multiplies by repeated squaring. Unless the exponent is 1, 2 or 3,
/// it starts from 1 + 0j, which affects the signs of zeros and the infinities.
constexpr double kMostByProducts = 100;

Z WholePower(Z z, int exponent) {
  Z one = z.Like(1, 0);
  std::optional<Z> power = exponent < 1 || exponent > 3 ? std::optional(one) : std::nullopt;
  for (int rest = std::abs(exponent); rest > 0; rest /= 2) {
    if (rest % 2) power = power ? *power * z : z;
    if (rest > 1) z = z * z;
  }
  return exponent < 0 ? Divide(one, power.value_or(one)) : power.value_or(one);
}

/// WholePower for a run-time exponent. It computes no unused square, which might overflow.
Z WholePower(Z z, Num exponent) {
  Z one = z.Like(1, 0), power = one, square = z;
  Num rest = exponent(kAbs);
  for (int bit = 1; bit < kMostByProducts; bit *= 2) {
    Num half = (rest * 0.5)(kFloor);
    power = (power * square).Where(half * 2.0 < rest, power);
    square = square.Where(half.Like(0) < half, one);
    square = square * square;
    rest = half;
  }
  for (int small : {1, 2, 3}) power = WholePower(z, small).Where(exponent.Is(1.0 * small), power);
  Num is_negative = exponent < 0.0;
  return Divide(one, power.Where(is_negative, one)).Where(is_negative, power);
}

Z Power(Z z, Z w, Type exponent) {
  const auto* constant = exponent->literal<Number>();
  auto [n, imaginary] = constant ? constant->As<Complex<double>>() : Complex<double>{};
  Z undefined = z.Like(NAN, NAN);
  if (imaginary == 0 && n != 0 && std::abs(n) < kMostByProducts && n == std::trunc(n)) {
    Z power = WholePower(z, static_cast<int>(n));
    // The sums clear the signs of zeros, and keep their derivatives.
    return (n < 0 ? undefined : Z{power.x + 0.0, power.y + 0.0}).Where(z.IsZero(), power);
  }
  Z power = Exp(ProductKeepingInfinity(w, Log(z)));
  if (!constant) {
    Num is_whole = w.y.Is(0.0) & w.x.Is(w.x(kFloor)) & (w.x(kAbs) < kMostByProducts);
    power = WholePower(z, w.x).Where(is_whole, power);
  }
  Z of_zero = z.Like(0, 0).Where(z.x.Like(0) < w.x, undefined);
  return z.Like(1, 0).Where(w.IsZero(), of_zero.Where(z.IsZero(), power));
}

/// NumPy orders by the real parts, and then by the imaginary ones.
Num Before(const OpDef& op, Z z, Z w) {
  return ((z.x < w.x) & z.y.Is(z.y) & w.y.Is(w.y)) | (z.x.Is(w.x) & z.y(op, w.y));
}

std::optional<Z> Compose(const OpDef& op, Z z, Z w, Type exponent) {
  using enum ScalarOp;
  switch (*op.scalar) {
    case kDivide: return Divide(z, w);
    case kPower: return Power(z, w, exponent);
    case kMinimum: return z.Where(z.IsNan() | Before(sorus::kLessEqual, z, w), w);
    case kMaximum: return z.Where(z.IsNan() | Before(sorus::kLessEqual, w, z), w);
    case kRint: return Z{z.x(op), z.y(op)};
    case kSqrt: return Sqrt(z);
    case kExp: return Exp(z);
    case kExpm1: return Expm1(z);
    case kLog: return Log(z);
    case kLog1p: return PlainLog(z + 1);
    case kLog2: return Log(z) * std::numbers::log2e;
    case kLog10: return Log(z) * std::numbers::log10e;
    case kSinh: return Sinh(z);
    case kCosh: return Cosh(z);
    case kTanh: return Tanh(z);
    case kSin: return Sin(z);
    case kCos: return Cosh(z.TimesI());
    case kTan: return Tanh(z.TimesI()).OverI();
    case kAsin: return Asin(z);
    case kAcos: return Acos(z);
    case kAtan: return Atanh(z.TimesI()).OverI();
    case kAsinh: return Asin(z.TimesI()).OverI();
    case kAcosh: return Acosh(z);
    case kAtanh: return Atanh(z);
    default: return std::nullopt;
  }
}

}  // namespace

Node* ApplyToComplex(GraphBuilder& b, const OpDef& op, ArrayRef<Node*> operands, Type exponent) {
  if (llvm::is_contained(
          {&kAdd, &kSubtract, &kMultiply, &kNegative, &kEqual, &kNotEqual, &kReal, &kImag, &kCast}, &op))
    return b.Call(op, operands);
  auto split = [&](Node* operand) { return Z{Num(b, operand)(kReal), Num(b, operand)(kImag)}; };
  Z z = split(operands.front()), w = operands.size() > 1 ? split(operands.back()) : z;
  if (&op == &kAbs) return z.x(kHypot, z.y);
  if (&op == &kLess || &op == &kLessEqual) return Before(op, z, w);
  std::optional<Z> result = Compose(op, z, w, exponent);
  return result ? result->x(kMakeComplex, result->y) : b.Call(op, operands);
}

}  // namespace sorus
