#include "backend/native/polynomial.h"

#include <array>
#include <cmath>
#include <numbers>
#include <utility>

namespace sorus::native {

SmallVector<double, 16> FitPolynomial(long double (*f)(long double), double low, double high, double centre,
                                      double tolerance) {
  constexpr int kNodes = 24;
  using Series = std::array<long double, kNodes>;
  long double middle = (low + static_cast<long double>(high)) / 2, radius = high - middle;

  // The polynomials obey T[n + 1] = 2 t T[n] - T[n - 1], and are orthogonal over the roots of T[kNodes].
  Series weights{};
  for (int node = 0; node < kNodes; ++node) {
    long double t = std::cos(std::numbers::pi_v<long double> * (node + 0.5L) / kNodes);
    long double y = f(middle + (radius * t)) * 2 / kNodes, previous = t, current = 1;
    for (long double& weight : weights) {
      weight += y * current;
      previous = std::exchange(current, (2 * t * current) - previous);
    }
  }
  weights[0] /= 2;
  int count = 1;
  while (count + 1 < kNodes && std::abs(weights[count]) + std::abs(weights[count + 1]) > tolerance) ++count;

  // The same recurrence on coefficients, with t = offset + (x - centre) / radius.
  long double offset = (centre - middle) / radius;
  Series sum{}, previous{offset, 1 / radius}, current{1};
  for (int n = 0; n < count; ++n) {
    Series next{};
    for (int i = 0; i < kNodes; ++i) {
      sum[i] += weights[n] * current[i];
      next[i] = (2 * ((offset * current[i]) + (i ? current[i - 1] / radius : 0))) - previous[i];
    }
    previous = std::exchange(current, next);
  }
  return {sum.begin(), sum.begin() + count};
}

}  // namespace sorus::native
