// The loops over contiguous vectors that factorisations need beside products, for each instruction set. An
// element's rounding does not depend on its place in the vector.
#pragma once

#include <cstdint>
#include <span>

#include "backend/kernels/matrix.h"

namespace sorus {

template <typename T>
struct Elimination {
  /// The sum of factors[k * stride] times row k of `rows`, for each k below `count`.
  struct Combination {
    const T* factors;
    int64_t stride;
    Matrix<const T> rows;
    int64_t count;
    bool conjugates_factors = false;
  };

  void (*subtract)(T* x, int64_t length, const Combination& combination);
  void (*multiply)(T* x, int64_t length, T factor);
  void (*divide)(T* x, int64_t length, double divisor);
  /// The first place of the largest |re| + |im|, as in BLAS. A NaN wins only in place 0.
  int64_t (*largest)(const T* x, int64_t length);

  /// Multiplies by the reciprocal, unless that overflows.
  void Scale(T* x, int64_t length, T divisor) const {
    T reciprocal = 1. / divisor;
    if (!std::isinf(std::abs(std::real(reciprocal)) + std::abs(std::imag(reciprocal))))
      return multiply(x, length, reciprocal);
    for (int64_t i = 0; i < length; ++i) x[i] /= divisor;
  }

  /// The versions that this machine can run, fastest first.
  static std::span<const Elimination> Available();
  static const Elimination& Best() { return Available().front(); }
};

}  // namespace sorus
