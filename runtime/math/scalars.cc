#include "runtime/math/scalars.h"

#include "runtime/math/formulas.h"

namespace sorus::math {
namespace {

/// A bool with the & and | of a mask of lanes.
struct Test {
  friend Test operator&(Test a, Test b) { return {a.holds && b.holds}; }
  friend Test operator|(Test a, Test b) { return {a.holds || b.holds}; }
  Test operator!() const { return {!holds}; }

  bool holds;
};

/// A number that rounds any constant to its own type, as a vector does.
template <typename T>
struct Real {
  using Element = T;
  using Bits = std::conditional_t<std::is_same_v<T, float>, uint32_t, uint64_t>;

  Real(double x) : value(static_cast<T>(x)) {}

  Bits bits() const { return std::bit_cast<Bits>(value); }
  Real FromBits(Bits bits) const { return std::bit_cast<T>(bits); }

  friend Real operator+(Real a, Real b) { return a.value + b.value; }
  friend Real operator-(Real a, Real b) { return a.value - b.value; }
  friend Real operator*(Real a, Real b) { return a.value * b.value; }
  friend Real operator/(Real a, Real b) { return a.value / b.value; }
  friend Real operator-(Real x) { return -x.value; }
  friend Test operator<(Real a, Real b) { return {a.value < b.value}; }
  friend Test operator==(Real a, Real b) { return {a.value == b.value}; }

  friend Real Where(Test test, Real a, Real b) { return test.holds ? a.value : b.value; }
  friend Real Rarely(Test test, Real a, Real b) {
    return __builtin_expect(test.holds, 0) ? a.value : b.value;
  }
  friend Test HasSign(Real x) { return {std::signbit(x.value)}; }
  friend Real Abs(Real x) { return std::fabs(x.value); }
  friend Real CopySign(Real x, Real sign) { return std::copysign(x.value, sign.value); }
  friend Real Sqrt(Real x) { return std::sqrt(x.value); }
  friend Real Trunc(Real x) { return std::trunc(x.value); }
  friend Real Fma(Real a, Real b, Real c) { return std::fma(a.value, b.value, c.value); }
  friend Real Scale(Real x, Real n) { return ScaleScalar(x, n); }

  T value;
};

}  // namespace

#define SORUS_UNARY(Name)                \
  template <typename T>                  \
  T Scalars<T>::Name(T x) {              \
    return math::Name<Real<T>>(x).value; \
  }
#define SORUS_BINARY(Name)                  \
  template <typename T>                     \
  T Scalars<T>::Name(T x, T y) {            \
    return math::Name<Real<T>>(x, y).value; \
  }
#define SORUS_PERIODIC(Name, name)                                              \
  template <typename T>                                                         \
  T Scalars<T>::Name(T x) {                                                     \
    return IsHugeAngle<Real<T>>(x).holds ? static_cast<T>(std::name(double{x})) \
                                         : math::Name<Real<T>>(x).value;        \
  }

// clang-format off
SORUS_UNARY(Exp) SORUS_UNARY(Expm1) SORUS_UNARY(Erf)
SORUS_UNARY(Log) SORUS_UNARY(Log1p) SORUS_UNARY(Log2) SORUS_UNARY(Log10)
SORUS_PERIODIC(Sin, sin) SORUS_PERIODIC(Cos, cos) SORUS_PERIODIC(Tan, tan)
SORUS_UNARY(Asin) SORUS_UNARY(Acos) SORUS_UNARY(Atan) SORUS_BINARY(Atan2) SORUS_BINARY(Hypot)
SORUS_UNARY(Sinh) SORUS_UNARY(Cosh) SORUS_UNARY(Tanh) SORUS_UNARY(Asinh) SORUS_UNARY(Acosh) SORUS_UNARY(Atanh)
    // clang-format on

    template <typename T>
    T Scalars<T>::Power(T x, T y) {
  if (IsSimpleExponent(y)) return SimplePower<Real<T>>(x, y).value;
  if (0 < x && x < kInfinity && std::abs(y) < kOrdinaryExponents) return OrdinaryPower<Real<T>>(x, y).value;
  return GeneralPower<Real<T>>(x, y).value;
}

template struct Scalars<float>;
template struct Scalars<double>;

}  // namespace sorus::math
