// The formulas of formulas.h for scalars. Only a processor with fused multiply-add may call these.
#pragma once

#include "runtime/math/functions.h"

namespace sorus::math {

template <typename T>
struct Scalars {
#define SORUS_DECLARE_UNARY(Name, name) static T Name(T x);
#define SORUS_DECLARE_BINARY(Name, name) static T Name(T x, T y);
  SORUS_UNARY_MATH(SORUS_DECLARE_UNARY)
  SORUS_BINARY_MATH(SORUS_DECLARE_BINARY)
#undef SORUS_DECLARE_UNARY
#undef SORUS_DECLARE_BINARY
};

}  // namespace sorus::math
