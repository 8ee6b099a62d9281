// Elementwise formulas, totals and products.
#pragma once

#include "composite/tensor.h"

namespace sorus::traced {

/// Of a dtype of floats.
double GreatestFinite(DType dtype);

/// Raises for an integer 0.
void CheckDivisor(Tensor divisor);
/// Rounds a quotient of integers toward 0.
Tensor Divide(Tensor a, Tensor b);
/// Has the base's dtype, whatever the exponent's.
Tensor Power(Tensor base, Tensor exponent);
/// Casts whole floats to an integer dtype, with its least or greatest value for those beyond it.
Tensor Saturate(Tensor x, DType dtype);
Tensor Sign(Tensor x);
Tensor Sigmoid(Tensor x);
Tensor Softplus(Tensor x);
Tensor Elu(Tensor x, double alpha);
inline Tensor Softsign(Tensor x) { return x / (x(kAbs) + 1); }
inline Tensor LeakyRelu(Tensor x, auto slope) { return (x * slope).Where(x < 0, x); }

/// The pth root of a sum of pth powers. As NumPy's norms do here, it has slope 0 at 0.
Tensor NormOfSum(Tensor sum, int64_t p = 2);
Tensor Mean(Tensor x, ArrayRef<int64_t> axes, bool keep_axes);
Tensor LogSumExp(Tensor x, ArrayRef<int64_t> axes, bool keep_axes);
Tensor Softmax(Tensor x, int64_t axis, bool log = false);
/// Runs `scan_sum` or `scan_prod`. An exclusive total leaves out the element at its own position.
Tensor Accumulate(const OpDef& scan, Tensor x, int64_t axis, bool exclusive, bool reverse);
/// For each position along an axis, the sum of those from `before` places before it to `after` places after.
Tensor MovingSum(Tensor x, int64_t axis, Dim before, Dim after);

/// As NumPy's, which also takes vectors.
Tensor Matmul(Tensor a, Tensor b);

}  // namespace sorus::traced
