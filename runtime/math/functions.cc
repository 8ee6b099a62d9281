#include "runtime/math/functions.h"

#include <bit>
#include <cmath>

#include "runtime/math/scalars.h"

namespace sorus {
namespace {

bool HasFma() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

template <typename T>
void MapLanes(void (*f)(), T* x, const T* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    x[i] = y ? reinterpret_cast<T (*)(T, T)>(f)(x[i], y[i]) : reinterpret_cast<T (*)(T)>(f)(x[i]);
}

namespace library {

#define SORUS_USE(Name, name) using std::name;
SORUS_UNARY_MATH(SORUS_USE)
using std::atan2, std::hypot;

/// The optimizer turns these two powers into arithmetic, which the C library's pow does not always match.
double pow(double x, double y) { return y == 2 ? x * x : y == -1 ? 1 / x : std::pow(x, y); }

}  // namespace library
}  // namespace

#define SORUS_DEFINE_UNARY(Name, name)                                                                   \
  double sorus_##name(double x) { return HasFma() ? math::Scalars<double>::Name(x) : library::name(x); } \
  float sorus_##name##f(float x) {                                                                       \
    return HasFma() ? math::Scalars<float>::Name(x) : static_cast<float>(sorus_##name(x));               \
  }
#define SORUS_DEFINE_BINARY(Name, name)                                                          \
  double sorus_##name(double x, double y) {                                                      \
    return HasFma() ? math::Scalars<double>::Name(x, y) : library::name(x, y);                   \
  }                                                                                              \
  float sorus_##name##f(float x, float y) {                                                      \
    return HasFma() ? math::Scalars<float>::Name(x, y) : static_cast<float>(sorus_##name(x, y)); \
  }
SORUS_UNARY_MATH(SORUS_DEFINE_UNARY)
SORUS_BINARY_MATH(SORUS_DEFINE_BINARY)

double sorus_divide_ints(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return static_cast<double>(a) / static_cast<double>(b);
  auto magnitude = [](int64_t x) { return x < 0 ? -static_cast<uint64_t>(x) : static_cast<uint64_t>(x); };
  // The quotient gets 64 bits or more. The lowest is a sticky bit, which is set if there is a remainder.
  int shift = 64 + std::countl_zero(magnitude(a));
  __uint128_t dividend = static_cast<__uint128_t>(magnitude(a)) << shift;
  __uint128_t quotient = (dividend / magnitude(b)) | (dividend % magnitude(b) != 0);
  double size = std::ldexp(static_cast<double>(quotient), -shift);
  return (a < 0) == (b < 0) ? size : -size;
}

void sorus_map_lanes(void (*f)(), double* x, const double* y, int64_t count) { MapLanes(f, x, y, count); }
void sorus_map_lanesf(void (*f)(), float* x, const float* y, int64_t count) { MapLanes(f, x, y, count); }

}  // namespace sorus
