// Fits the polynomials of the vector math as they are needed, so that no table of coefficients is kept.
#pragma once

#include "ir/support.h"

namespace sorus::native {

/// A polynomial in x - centre that is within `tolerance` of a smooth `f` over [low, high], lowest power
/// first. It is a truncated Chebyshev series, whose error is close to the least for its degree. `f` is never
/// called at an end or the middle of the range, so it may be a quotient that is 0 / 0 there.
SmallVector<double, 16> FitPolynomial(long double (*f)(long double), double low, double high, double centre,
                                      double tolerance);

}  // namespace sorus::native
