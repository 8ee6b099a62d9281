#include "composite/arithmetic/formulas.h"

#include <cfloat>
#include <cmath>

#include "abstract/operators/contents.h"
#include "composite/indexing/pad.h"
#include "composite/indexing/shapes.h"

namespace sorus::traced {

void CheckDivisor(Tensor divisor) {
  if (!IsInexact(divisor.dtype())) Check(~divisor.Is(0), "ZeroDivisionError", "integer division by zero");
}

double GreatestFinite(DType dtype) {
  constexpr double kGreatestF16 = 65504, kGreatestBF16 = 0x1.FEp127;
  if (dtype == DType::kF16) return kGreatestF16;
  if (dtype == DType::kBF16) return kGreatestBF16;
  return dtype == DType::kF32 ? FLT_MAX : DBL_MAX;
}

Tensor Divide(Tensor a, Tensor b) {
  if (IsInexact(a.dtype())) return a / b;
  CheckDivisor(b);
  // Sizes cannot overflow, and this form keeps them symbolic.
  if (ContentsOf(a.node()) && !isa<Constant>(a.node()) &&
      (b > 0).ReduceAll(kReduceMin).Scalar().node()->integer() == 1)
    return a(kMaximum, 0)(kFloorDivide, b) - (-a(kMinimum, 0))(kFloorDivide, b);
  Tensor rounded_away = ~a(kRemainder, b).Is(0) & (a < 0)(kXor, b < 0);
  return a(kFloorDivide, b) + rounded_away.As(a.dtype());
}

Tensor Power(Tensor base, Tensor exponent) {
  std::optional<SmallVector<double>> known = exponent.rank() == 0 ? exponent.ConstantFloats() : std::nullopt;
  if (known && ((*known)[0] == 2 || (*known)[0] == 3)) {
    Tensor x = base.Widened();
    return ((*known)[0] == 2 ? x * x : x * x * x).As(base.dtype());
  }
  // Unlike a square root, the power is not negative or NaN at -0 or -inf.
  if (known && (*known)[0] == 0.5 && IsFloat(base.dtype()))
    return base(kSqrt)(kAbs).Where(~base.Is(-HUGE_VAL), HUGE_VAL);
  if (IsInexact(base.dtype()) && (exponent.dtype() == base.dtype() || !IsInexact(exponent.dtype()))) {
    // In f32, a large odd exponent would become even.
    Tensor x = IsFloat(base.dtype()) && !IsInexact(exponent.dtype()) ? base.As(DType::kF64) : base.Widened();
    return x(kPower, exponent.As(x.dtype())).As(base.dtype());
  }
  if (IsInexact(exponent.dtype()))
    return base.As(DType::kF64)(kPower, exponent.As(DType::kF64)).As(base.dtype());
  Check((exponent >= 0) | ~base.Is(0), "ZeroDivisionError", "0 cannot be raised to a negative power");
  // 1 / base ** n, rounded toward 0, is 0 unless the base is 1 or -1.
  Tensor power = base.As(DType::kI64)(kPower, exponent.As(DType::kI64)(kAbs)).As(base.dtype());
  return power.Where((exponent >= 0) | base(kAbs).Is(1), 0);
}

Tensor Saturate(Tensor x, DType dtype) {
  if (!IsInteger(dtype)) Invalid("expected an integer dtype, not ", ShortName(dtype));
  int bits = 8 * static_cast<int>(ByteSize(dtype));
  double beyond = std::ldexp(1, bits - IsSigned(dtype));
  x = bits > 16 ? x.As(DType::kF64) : x.Widened();
  return x.Clamp(IsSigned(dtype) ? -beyond : 0, std::floor(std::nextafter(beyond, 0))).As(dtype);
}

Tensor Sign(Tensor x) {
  if (IsComplex(x.dtype())) return x / x.Like(1).Where(x.Is(0), x(kAbs).As(x.dtype()));
  return x.Like(1).Where(x > 0, x.Like(IsUnsigned(x.dtype()) ? 0 : -1).Where(x < 0, x));
}

Tensor Sigmoid(Tensor x) { return x.Like(1) / ((-x)(kExp) + 1); }
/// Each side's formula is smooth at 0, as one with `abs` would not be.
Tensor Softplus(Tensor x) { return x.Like(0).Where(x < 0, x) + x.Where(x < 0, -x)(kExp)(kLog1p); }
Tensor Elu(Tensor x, double alpha) { return (x(kExpm1) * alpha).Where(x < 0, x); }

Tensor NormOfSum(Tensor sum, int64_t p) { return (p == 2 ? sum(kSqrt) : sum(kPower, 1.0 / p))(kAbs); }

Tensor Mean(Tensor x, ArrayRef<int64_t> axes, bool keep_axes) {
  Dim count = 1;
  for (int64_t axis : axes) count *= x.dim(axis);
  bool is_inexact = IsInexact(x.dtype());
  Tensor wide = is_inexact || x.dtype() == DType::kU64 ? x.Widened() : x.As(DType::kI64);
  // The mean of no integers is 0.
  return Divide(wide.Reduce(kReduceSum, axes, keep_axes), wide.Of(is_inexact ? count : Max(count, 1)))
      .As(x.dtype());
}

Tensor LogSumExp(Tensor x, ArrayRef<int64_t> axes, bool keep_axes) {
  Tensor wide = IsInexact(x.dtype()) ? x.Widened() : x.As(DType::kF64),
         top = wide.Reduce(kReduceMax, axes, true);
  top = top.Where(top(kAbs) < HUGE_VAL, 0);
  Tensor sum = (wide - top)(kExp).Reduce(kReduceSum, axes, keep_axes);
  return (sum(kLog) + top.Reshape(sum.shape())).As(x.dtype());
}

Tensor Softmax(Tensor x, int64_t axis, bool log) {
  return CallLibrary(x.tracer(), log ? "log_softmax" : "softmax", {x.node(), x.tracer().Int(axis)});
}

Tensor Accumulate(const OpDef& scan, Tensor x, int64_t axis, bool exclusive, bool reverse) {
  if (reverse) return Accumulate(scan, x.Flip(axis), axis, exclusive, false).Flip(axis);
  if (exclusive) {
    Tensor identity = x.Like(&scan == &kScanProd).Broadcast(x.ShapeWith(axis, 1));
    x = Concat({identity, x}, axis).Along(axis, 0, x.dim(axis));
  }
  return x(scan, x.Int(axis));
}

Tensor MovingSum(Tensor x, int64_t axis, Dim before, Dim after) {
  Tracer& t = x.tracer();
  SmallVector<Margins> margins(x.rank() - x.axis(axis));
  margins[0] = {t.AsSize(before), t.AsSize(after)};
  return PadWith(x, margins, x.Like(0))
      .WithSizes(kWindows, {x.axis(axis), before + 1 + after, 1, x.dim(axis), 1})
      .Reduce(kReduceSum, x.axis(axis));
}

Tensor Matmul(Tensor a, Tensor b) {
  if (a.rank() == 1) return Matmul(a.Insert(0), b).At(b.rank() == 1 ? -1 : -2, 0);
  return b.rank() == 1 ? a(kMatmul, b.Insert(1)).At(-1, 0) : a(kMatmul, b);
}

}  // namespace sorus::traced
