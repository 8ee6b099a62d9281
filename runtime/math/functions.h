// The scalar math functions, which the interpreter, constant folding and compiled code all use.
//
// They give the same bits as vector code (formulas.h). A processor without fused multiply-add has the C
// library's functions instead, and compiled code for one calls these for each lane.
#pragma once

#include <cstdint>

// Our name for each function, and the C library's.
// clang-format off
#define SORUS_UNARY_MATH(F)                                                                            \
  F(Exp, exp) F(Expm1, expm1) F(Log, log) F(Log1p, log1p) F(Log2, log2) F(Log10, log10) F(Erf, erf)    \
  F(Sin, sin) F(Cos, cos) F(Tan, tan) F(Asin, asin) F(Acos, acos) F(Atan, atan)                        \
  F(Sinh, sinh) F(Cosh, cosh) F(Tanh, tanh) F(Asinh, asinh) F(Acosh, acosh) F(Atanh, atanh)
#define SORUS_BINARY_MATH(F) F(Power, pow) F(Hypot, hypot) F(Atan2, atan2)
// clang-format on

namespace sorus {

// sorus_exp and sorus_expf, and so on.
#define SORUS_DECLARE_UNARY(Name, name) \
  double sorus_##name(double x);        \
  float sorus_##name##f(float x);
#define SORUS_DECLARE_BINARY(Name, name)   \
  double sorus_##name(double x, double y); \
  float sorus_##name##f(float x, float y);

extern "C" {

SORUS_UNARY_MATH(SORUS_DECLARE_UNARY)
SORUS_BINARY_MATH(SORUS_DECLARE_BINARY)

/// a / b, rounded once, as Python divides its ints.
double sorus_divide_ints(int64_t a, int64_t b);

/// Replaces each x[i] by f(x[i], y[i]), or by f(x[i]) if `y` is null.
void sorus_map_lanes(void (*f)(), double* x, const double* y, int64_t count);
void sorus_map_lanesf(void (*f)(), float* x, const float* y, int64_t count);

}  // extern "C"

#undef SORUS_DECLARE_UNARY
#undef SORUS_DECLARE_BINARY

}  // namespace sorus
