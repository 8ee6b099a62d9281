// Elementwise arithmetic.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/elementwise.h"
#include "ops/markers.h"
#include "runtime/math/functions.h"

namespace sorus {
namespace {

constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();

/// Integers are computed as unsigned, where C++ lets them wrap.
template <typename T>
auto Wrapping(T x) {
  return static_cast<std::conditional_t<std::integral<T>, uint64_t, T>>(x);
}

template <Integer T>
std::pair<T, T> DivMod(T a, T b) {
  if (b == 0) return {0, 0};
  if (Signed<T> && b == T(-1)) return {-Wrapping(a), 0};
  T quotient = a / b, remainder = a % b;
  bool down = Signed<T> && remainder != 0 && (remainder > 0) != (b > 0);
  return {quotient - down, down ? remainder + b : remainder};
}

/// The quotient comes from the exact remainder, and not from a / b: 2.0 // 0.2 is 9.0.
template <Real T>
std::pair<T, T> DivMod(T a, T b) {
  T remainder = std::fmod(a, b);
  if (b == 0) return {a / b, remainder};
  T quotient = (a - remainder) / b;
  if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b, quotient -= 1;
  T whole = std::floor(quotient);
  if (quotient - whole > T(0.5)) whole += 1;
  return {quotient == 0 ? std::copysign(T(0), a / b) : whole,
          remainder == 0 ? std::copysign(T(0), b) : remainder};
}

template <typename T>
concept Divisible = Real<T> || std::same_as<T, int64_t>;

template <Real T>
T Ratio(T a, T b) {
  return a / b;
}
double Ratio(int64_t a, int64_t b) { return sorus_divide_ints(a, b); }

/// An integer's exponent is read as unsigned.
template <NotBool T>
T Power(T base, T exponent) {
  if constexpr (std::same_as<T, float>) {
    return sorus_powf(base, exponent);
  } else if constexpr (std::same_as<T, double>) {
    return sorus_pow(base, exponent);
  } else {
    uint64_t result = 1, square = base;
    for (auto rest = static_cast<std::make_unsigned_t<T>>(exponent); rest; rest >>= 1, square *= square)
      if (rest & 1) result *= square;
    return result;
  }
}

bool PowerOverflows(int64_t base, int64_t exponent) {
  if (base >= -1 && base <= 1) return false;
  int64_t result = 1;
  for (uint64_t rest = exponent; rest; --rest)
    if (__builtin_mul_overflow(result, base, &result)) return true;
  return false;
}

Dim SymbolicPower(Dim base, Dim exponent) {
  constexpr int64_t kMaxDegree = 4;
  std::optional<int64_t> degree = exponent.constant();
  return degree >= 0 && degree <= kMaxDegree ? Product(Shape(*degree, base)) : Dim::Unknown();
}

// GCC 12 ends a list of template arguments at a `>` in a lambda, so these compare with `<`.
using Negative = Elementwise<[]<Negatable T>(T x) -> T { return -Wrapping(x); },
                             [](Dim x, Dim) { return -x; }, [](int64_t x, int64_t) { return x == kLeast; }>;
using Abs =
    Elementwise<[]<NotBool T>(T x) -> T {
      if constexpr (Real<T>) return std::fabs(x);
      return 0 < x ? Wrapping(x) : -Wrapping(x);
    },
                [](Dim x, Dim) { return Max(x, -x); }, [](int64_t x, int64_t) { return x == kLeast; }>;
using Add = Elementwise<[]<typename T>(T a, T b) -> T { return Wrapping(a) + Wrapping(b); },
                        [](Dim a, Dim b) { return a + b; },
                        [](int64_t a, int64_t b) { return __builtin_add_overflow(a, b, &a); }>;
using Subtract = Elementwise<[]<Negatable T>(T a, T b) -> T { return Wrapping(a) - Wrapping(b); },
                             [](Dim a, Dim b) { return a - b; },
                             [](int64_t a, int64_t b) { return __builtin_sub_overflow(a, b, &a); }>;
using Multiply =
    Elementwise<[]<typename T>(T a, T b) -> T { return static_cast<T>(Wrapping(a) * Wrapping(b)); },
                [](Dim a, Dim b) { return a * b; },
                [](int64_t a, int64_t b) { return __builtin_mul_overflow(a, b, &a); }>;
using Divide = Elementwise<[]<Divisible T>(T a, T b) { return Ratio(a, b); }>;
using FloorDivide = Elementwise<[]<NotBool T>(T a, T b) { return DivMod(a, b).first; }, FloorDiv,
                                [](int64_t a, int64_t b) { return a == kLeast && b == -1; }>;
using Remainder = Elementwise<[]<NotBool T>(T a, T b) { return DivMod(a, b).second; }, Mod>;
using Fmod = Elementwise<[]<NotBool T>(T a, T b) -> T {
  if constexpr (Real<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || (Signed<T> && b == T(-1)) ? 0 : a % b;
  }
}>;
using Raise = Elementwise<[]<NotBool T>(T a, T b) { return Power(a, b); }, SymbolicPower, PowerOverflows>;
using Minimum = Elementwise<[]<Ordered T>(T a, T b) { return a < b || a != a ? a : b; }, Min>;
using Maximum = Elementwise<[]<Ordered T>(T a, T b) { return b < a || a != a ? a : b; }, Max>;

/// NumPy takes the square root of an array for a scalar exponent of 0.5, which differs at -0.0 and -inf.
Status EvalPower(Datum& out, ArrayRef<Datum> in) {
  bool is_root = out.array() && in[1].number() && in[1].number()->As<double>() == 0.5;
  return is_root ? kSqrt.eval(out, in[0]) : Raise::kRules.Eval(out, in);
}

Element GeneratePower(Lowering& l, const Apply& op, Index index) {
  DType dtype = op.type->dtype();
  Type exponent = op.operand(1)->type;
  const auto* known = exponent->literal<Number>();
  if (!op.type->is_tensor() || !exponent->is_scalar() || !IsFloat(dtype) ||
      (known && known->As<double>() != 0.5))
    return GenerateElementwise(l, op, index);
  Element root = l.Compute(ScalarOp::kSqrt, dtype, l.At(op.operand(0), index));
  if (known) return root;
  Element is_root =
      l.Compute(ScalarOp::kEqual, DType::kBool, {l.At(op.operand(1), {}), l.Constant({{dtype}, 0.5})});
  return l.Compute(ScalarOp::kSelect, dtype, {is_root, root, GenerateElementwise(l, op, index)});
}

Num AbsSlope(Slope s) { return s.x().Is(0.0)(kSelect, s.g.Like(0), s.g * s.g.Like(1)(kCopysign, s.x())); }
Num ProductSlope(Slope s) { return s.Steep(s.backward ? s.other().Conjugate() : s.other()); }

bool GrowsExponentially(const Node* x, int depth = 3) {
  const OpDef* op = OperatorOf(x);
  if (op == &kExp || op == &kExpm1 || op == &kCosh || op == &kSinh) return true;
  return depth > 0 && llvm::is_contained({&kAdd, &kSubtract, &kMultiply, &kPower}, op) &&
         llvm::any_of(cast<Apply>(x)->operands(),
                      [&](Node* part) { return GrowsExponentially(part, depth - 1); });
}

/// Where exp overflows in 1 / (1 + exp(-x)), the slope is made 0, not NaN. That would be wrong for other
/// infinite divisors, as in 1 / (1 / x) at 0, and for an infinite cotangent, as from a logarithm.
Num QuotientSlope(Slope s) {
  if (s.operand == 0) return s.Steep(s.other().Reciprocal());
  if (GrowsExponentially(s.site.op.operand(1)))
    s.g = s.x()(kAbs).Is(HUGE_VAL)(kSelect, s.backward ? s.g * 0.0 : s.g.Like(0), s.g);
  return s.Steep(-s.y() / s.x());
}

Num RemainderSlope(Slope s) { return s.operand == 0 ? s.g : -s.Steep(s.other()(kFloorDivide, s.x())); }
Num FmodSlope(Slope s) { return s.operand == 0 ? s.g : -s.Steep(((s.other() - s.y()) / s.x())(kRint)); }

/// x ** 0 and 0 ** n are constant, although their formulas would give NaN. But 0 ** n jumps at n = 0.
Num PowerSlope(Slope s) {
  Num other = s.other();
  const auto* exponent = s.site.op.operand(1)->type->literal<Number>();
  if (s.operand == 0 && s.site.type()->is_tensor() && exponent && exponent->As<double>() == 0.5)
    return s.Steep(s.y().Like(0.5) / (s.y() + 0.0));  // That of sqrt, as in EvalPower.
  if (s.operand == 1) {
    Num slope = s.y() * other.Is(0.0)(kSelect, other.Like(1), other)(kLog);
    return s.Steep(other.Is(0.0)(kAnd, s.x().Is(0.0))(kSelect, slope.Like(-HUGE_VAL), slope));
  }
  return s.Steep(other(kStrongMultiply, s.x()(kPower, other - 1.0), s.site.b.Int(0)));
}

/// The operand that loses gets nothing, even of an infinite derivative: sqrt(maximum(x, 0)) is flat below 0.
Num ExtremeSlope(Slope s, Num share) { return share(kStrongMultiply, s.g, s.site.b.Int(0)); }

}  // namespace

constinit const OpDef kNegative =
    Negative::Define<[](Slope s) { return -s.g; }>(ScalarOp::kNegative, "negative", "(x): -x.");
constinit const OpDef kAbs = Abs::Define<AbsSlope>(ScalarOp::kAbs, "abs", "(x): the magnitude of x.");
constinit const OpDef kAdd = Add::Define<[](Slope s) { return s.g; }>(
    ScalarOp::kAdd, "add", "(a, b): a + b, which for bools is a or b.");
constinit const OpDef kSubtract = Subtract::Define<[](Slope s) { return s.operand == 0 ? s.g : -s.g; }>(
    ScalarOp::kSubtract, "subtract", "(a, b): a - b.");
constinit const OpDef kMultiply =
    Multiply::Define<ProductSlope>(ScalarOp::kMultiply, "multiply", "(a, b): a * b.");
constinit const OpDef kDivide = Divide::Define<QuotientSlope>(
    ScalarOp::kDivide, "divide",
    "(a, b): a / b, for floats. Two i64 give their ratio as an f64, rounded once.");
constinit const OpDef kFloorDivide = FloorDivide::Define(ScalarOp::kFloorDivide, "floor_divide",
                                                         "(a, b): a // b. An integer divided by 0 gives 0.");
constinit const OpDef kRemainder =
    Remainder::Define<RemainderSlope>(ScalarOp::kRemainder, "remainder",
                                      "(a, b): a % b, with the sign of b. An integer divided by 0 leaves 0.");
constinit const OpDef kFmod =
    Fmod::Define<FmodSlope>(ScalarOp::kFmod, "fmod", "(a, b): the remainder with the sign of a.");
constinit const OpDef kPower = [] {
  OpDef op = Raise::Define<PowerSlope>(ScalarOp::kPower, "power",
                                       "(a, b): a ** b. An integer exponent must not be negative.");
  op.eval = EvalPower;
  op.generate = GeneratePower;
  return op;
}();
constinit const OpDef kMinimum =
    Minimum::Define<[](Slope s) { return ExtremeSlope(s, ShareOfGreater(s.other(), s.x())); }>(
        ScalarOp::kMinimum, "minimum", "(a, b): the lesser, or NaN if either is.");
constinit const OpDef kMaximum =
    Maximum::Define<[](Slope s) { return ExtremeSlope(s, ShareOfGreater(s.x(), s.other())); }>(
        ScalarOp::kMaximum, "maximum", "(a, b): the greater, or NaN if either is.");

}  // namespace sorus
