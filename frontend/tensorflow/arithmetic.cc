// Elementwise operators, reductions and products.
#include <cmath>
#include <numbers>

#include "composite/arithmetic/einsum.h"
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/shapes.h"
#include "frontend/tensorflow/operators.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::tensorflow {
namespace {

/// Applies an operator that divides, for which an integer 0 is an error.
template <const OpDef& Op>
Tensor Dividing(Operation& o) {
  CheckDivisor(o[1]);
  return &Op == &kFloorDivide && IsInexact(o[0].dtype()) ? (o[0] / o[1])(kFloor) : o[0](Op, o[1]);
}

Tensor Quotient(Operation& o) { return Divide(o[0], o[1]); }

Tensor Pow(Operation& o) {
  if (IsSigned(o[1].dtype())) Check(o[1] >= 0, "ValueError", "integers cannot be raised to negative powers");
  Tensor power = Power(o[0], o[1]);
  if (!IsComplex(power.dtype())) return power;
  // TensorFlow takes exp(y * log(x)) even for x = 0.
  Tensor real = o[1](kReal), nan = real.Like(NAN);
  Tensor of_zero = nan.Like(HUGE_VAL).Where(real < 0, nan)(kMakeComplex, nan);
  return of_zero.Where(o[0].Is(0) & ~(real > 0), power);
}

Tensor Log1p(Operation& o) {
  Tensor y = o[0](kLog1p);
  return IsComplex(y.dtype()) ? y(kReal)(kMakeComplex, y(kImag).Where(~o[0].Is(-1), NAN)) : y;
}

Tensor Round(Operation& o) {
  if (IsInexact(o[0].dtype())) return o[0](kRint);
  if (!o.t.is_shape_only()) Unsupported("rounding integers, for which TensorFlow's kernel gives zeros");
  return o[0];
}

Tensor DivNoNan(Operation& o) { return (o[0] / o[1]).Where(~o[1].Is(0), 0); }
Tensor MulNoNan(Operation& o) { return (o[0] * o[1]).Where(~o[1].Is(0), 0); }
Tensor TruncateDiv(Operation& o) { return IsInexact(o[0].dtype()) ? Quotient(o)(kTrunc) : Quotient(o); }
Tensor Xdivy(Operation& o) { return (o[0] / o[1]).Where(~o[0].Is(0), 0); }
Tensor Xlogy(Operation& o) { return (o[0] * o[1](kLog)).Where(~o[0].Is(0), 0); }

/// Far out, where 1 - erf(x) would cancel, this is a continued fraction.
Tensor Erfc(Tensor x) {
  Tensor far = x(kMaximum, 2), fraction = far;
  for (int k = x.dtype() == DType::kF64 ? 60 : 10; k > 0; --k) fraction = far + (x.Like(k / 2.0) / fraction);
  return ((-far * far)(kExp)*std::numbers::inv_sqrtpi / fraction).Where(x > 2, -x(kErf) + 1);
}

Tensor Inverse(Tensor x) { return Divide(x.Like(1), x); }
Tensor Rsqrt(Tensor x) { return Inverse(x(kSqrt)); }
Tensor Part(Tensor x, const OpDef& part) {
  return IsComplex(x.dtype()) ? x(part) : &part == &kReal ? x : x.Like(0).Broadcast(x.shape());
}

/// Clears the bits of each significand that a narrower float has no room for.
Tensor Truncated(Tensor x, DType narrow) {
  if (IsComplex(x.dtype())) return Truncated(x(kReal), narrow)(kMakeComplex, Truncated(x(kImag), narrow));
  auto digits = [](DType dtype) {
    return dtype == DType::kF64 ? 53 : dtype == DType::kF32 ? 24 : dtype == DType::kF16 ? 11 : 8;
  };
  Tensor bits = Reinterpret(x, x.dtype() == DType::kF64 ? DType::kI64 : DType::kI32);
  Tensor mask = bits.Like(-std::ldexp(1, digits(x.dtype()) - digits(narrow)));
  return x.Where(x.IsNan(), Reinterpret(bits & mask, x.dtype()));
}

Tensor Cast(Operation& o) {
  Tensor x = o[0];
  DType to = o.DTypeOr("DstT"), wide = PartOf(x.dtype()), narrow = PartOf(to);
  bool narrows = IsFloat(wide) && IsFloat(narrow) && ByteSize(narrow) < ByteSize(wide);
  // Even with Truncate, TensorFlow rounds to bf16 from anything but f32.
  bool truncates = o.Flag("Truncate") && narrows && (narrow != DType::kBF16 || x.dtype() == DType::kF32);
  if (truncates && IsComplex(to) && !IsComplex(x.dtype())) Unsupported("Truncate from f64 to c64");
  if (IsComplex(x.dtype()) && !IsComplex(to)) x = x(kReal);
  if (truncates) x = Truncated(x, narrow);
  // These compare or convert in the processor's floats. The other casts work on bits.
  bool computes =
      (to == DType::kBool && wide != DType::kBF16) || (wide == DType::kF64) != (narrow == DType::kF64);
  auto convert = [&](Tensor y, DType dtype) {
    return computes ? Flushed(Flushed(y).As(dtype)) : y.As(dtype);
  };
  // TensorFlow rounds to f32 on the way to a half.
  return IsHalf(to) ? convert(x, DType::kF32).As(to) : convert(x, to);
}

/// A bound that is NaN is no bound.
Tensor ClipByValue(Operation& o) {
  Tensor x = o[2].Where(o[0] > o[2], o[0]);
  return o[1].Where(x < o[1], x);
}

template <const OpDef& Comparison>
Tensor Equality(Operation& o) {
  auto clash = [](auto sizes) {
    auto [a, b] = sizes;
    return ProvablyDifferent(a, b) && ProvablyDifferent(a, 1) && ProvablyDifferent(b, 1);
  };
  if (!o.Flag("incompatible_shape_error", true) &&
      llvm::any_of(llvm::zip(llvm::reverse(o[0].shape()), llvm::reverse(o[1].shape())), clash))
    return o[0].With(o.t.Const(Number({DType::kBool}, &Comparison == &kNotEqual)));
  return o[0](Comparison, o[1]);
}

Tensor SelectRows(Operation& o) {
  Tensor condition = o[0];
  return o[1].Where(
      condition.rank() == 1 ? condition.Insert(1, o[1].OfRank(1, INT_MAX).rank() - 1) : condition, o[2]);
}

template <Tensor (*Total)(Tensor, ArrayRef<int64_t>, bool)>
Results Reduce(Operation& o) {
  Tensor x = o[0];
  bool keep = o.Flag("keep_dims");
  if (keep) o.result_rank = x.rank();
  if (o[1].count() == 1)
    return WithAxis(o[1], x.rank(), [&](int64_t axis) { return Total(x, axis, keep).node(); });
  return Total(x, CheckAxes(o[1].Constants(), x.rank()), keep);
}

template <const OpDef& Reduction>
Tensor By(Tensor x, ArrayRef<int64_t> axes, bool keep) {
  return x.Reduce(Reduction, axes, keep);
}

Tensor EuclideanNorm(Tensor x, ArrayRef<int64_t> axes, bool keep) {
  auto square = [](Tensor y) { return Flushed(y * y); };
  Tensor sum =
      (IsComplex(x.dtype()) ? square(x(kReal)) + square(x(kImag)) : square(x)).Reduce(kReduceSum, axes, keep);
  return NormOfSum(IsInexact(x.dtype()) ? sum : sum.As(DType::kF64)).As(x.dtype());
}

template <const OpDef& Scan>
Results Cumulative(Operation& o) {
  return WithAxis(o[1], o[0].rank(), [&](int64_t axis) {
    return Accumulate(Scan, o[0], axis, o.Flag("exclusive"), o.Flag("reverse")).node();
  });
}

Tensor MatMul(Operation& o) {
  auto matrix = [&](size_t i, StringRef flag) {
    return o.Int(flag, 0) ? o.Ranked(i, 2).OfRank(2).Transposed() : o.Ranked(i, 2).OfRank(2);
  };
  return matrix(0, "transpose_a")(kMatmul, matrix(1, "transpose_b"));
}

Tensor BatchMatMul(Operation& o) {
  auto stack = [&](size_t i, StringRef flag) {
    Tensor x = o[i].As(o.DTypeOr("Tout", o[i].dtype()));
    return o.Int(flag, 0) ? x.Transposed().Conjugate() : x;
  };
  return stack(0, "adj_x")(kMatmul, stack(1, "adj_y"));
}

/// Unlike NumPy, TensorFlow broadcasts only the axes of an ellipsis, and can write to a diagonal.
Tensor Contract(Operation& o) {
  auto [inputs, output] = o.Text("equation").split("->");
  if (llvm::any_of(output, [&](char label) { return llvm::isAlpha(label) && output.count(label) > 1; }))
    Unsupported("a subscript that the result repeats");
  Tensors operands = o.All();
  llvm::SmallDenseMap<char, Dim> sizes;
  for (auto [x, labels] : llvm::zip(operands, SmallVector<StringRef>(llvm::split(inputs, ',')))) {
    int64_t axis = 0;
    for (auto [i, label] : llvm::enumerate(labels)) {
      if (label == '.') axis = -llvm::count_if(labels.substr(i), llvm::isAlpha);
      if (!llvm::isAlpha(label) || axis < -x.rank() || axis >= x.rank()) continue;
      Dim size = x.dim(axis++);
      Require(o.t, Equal(size, sizes.try_emplace(label, size).first->second), "the axes labelled '", label,
              "' differ in size");
    }
  }
  return Einsum(o.Text("equation"), operands);
}

constexpr Translator kRows[] = {
    {"Abs", Unary<kAbs>},
    {"Acos", Unary<kAcos>},
    {"Acosh", Unary<kAcosh>},
    {"Add", Binary<kAdd>},
    {"AddN", Combined<kAdd>},
    {"AddV2", Binary<kAdd>},
    {"All", Reduce<By<kReduceMin>>},
    {"Angle", [](Operation& o) { return Part(o[0], kImag)(kAtan2, Part(o[0], kReal)); }, "Tout|f32"},
    {"Any", Reduce<By<kReduceMax>>},
    {"Asin", Unary<kAsin>},
    {"Asinh", Unary<kAsinh>},
    {"Atan", Unary<kAtan>},
    {"Atan2", Binary<kAtan2>},
    {"Atanh", Unary<kAtanh>},
    {"BatchMatMul", BatchMatMul},
    {"BatchMatMulV2", BatchMatMul},
    {"BatchMatMulV3", BatchMatMul, "Tout"},
    {"BitwiseAnd", Binary<kAnd>},
    {"BitwiseOr", Binary<kOr>},
    {"BitwiseXor", Binary<kXor>},
    {"Cast", Cast, "DstT"},
    {"Ceil", Unary<kCeil>},
    {"ClipByValue", ClipByValue},
    {"Complex", Binary<kMakeComplex>, "Tout|c64"},
    {"ComplexAbs", Unary<kAbs>, "Tout|f32"},
    {"Conj", [](Operation& o) { return o[0].Conjugate(); }},
    {"Cos", Unary<kCos>},
    {"Cosh", Unary<kCosh>},
    {"Cumprod", Cumulative<kScanProd>},
    {"Cumsum", Cumulative<kScanSum>},
    {"Div", Quotient},
    {"DivNoNan", DivNoNan},
    {"Einsum", Contract},
    {"Equal", Equality<kEqual>, "bool"},
    {"Erf", Unary<kErf>},
    {"Erfc", Widely<Erfc>},
    {"EuclideanNorm", Reduce<EuclideanNorm>},
    {"Exp", Unary<kExp>},
    {"Expm1", Unary<kExpm1>},
    {"Floor", Unary<kFloor>},
    {"FloorDiv", Dividing<kFloorDivide>},
    {"FloorMod", Dividing<kRemainder>},
    {"Greater", Swapped<kLess>, "bool"},
    {"GreaterEqual", Swapped<kLessEqual>, "bool"},
    {"Imag", [](Operation& o) { return Part(o[0], kImag); }, "Tout|f32"},
    {"Inv", Widely<Inverse>},
    {"Invert", Unary<kInvert>},
    {"IsFinite", [](Operation& o) { return o[0](kAbs) < HUGE_VAL; }, "bool"},
    {"IsInf", [](Operation& o) { return o[0](kAbs).Is(HUGE_VAL); }, "bool"},
    {"IsNan", [](Operation& o) { return o[0].IsNan(); }, "bool"},
    {"L2Loss", [](Operation& o) { return (o.Wide(0) * o.Wide(0)).ReduceAll(kReduceSum) * 0.5; }},
    {"Less", Binary<kLess>, "bool"},
    {"LessEqual", Binary<kLessEqual>, "bool"},
    {"Log", Unary<kLog>},
    {"Log1p", Log1p},
    {"LogicalAnd", Binary<kAnd>},
    {"LogicalNot", Unary<kInvert>},
    {"LogicalOr", Binary<kOr>},
    {"MatMul", MatMul},
    {"Max", Reduce<By<kReduceMax>>},
    {"Maximum", Binary<kMaximum>},
    {"Mean", Reduce<Mean>},
    {"Min", Reduce<By<kReduceMin>>},
    {"Minimum", Binary<kMinimum>},
    {"Mod", Dividing<kFmod>},
    {"Mul", Binary<kMultiply>},
    {"MulNoNan", MulNoNan},
    {"Neg", Unary<kNegative>},
    {"NotEqual", Equality<kNotEqual>, "bool"},
    {"Pow", Pow},
    {"Prod", Reduce<By<kReduceProd>>},
    {"Real", [](Operation& o) { return Part(o[0], kReal); }, "Tout|f32"},
    {"RealDiv", Quotient},
    {"Reciprocal", Widely<Inverse>},
    {"Rint", Unary<kRint>},
    {"Round", Round},
    {"Rsqrt", Widely<Rsqrt>},
    {"Select", SelectRows, "1"},
    {"SelectV2", [](Operation& o) { return o[1].Where(o[0], o[2]); }, "1"},
    {"Sign", Widely<Sign>},
    {"Sin", Unary<kSin>},
    {"Sinh", Unary<kSinh>},
    {"Sqrt", Unary<kSqrt>},
    {"Square", [](Operation& o) { return o[0] * o[0]; }},
    {"SquaredDifference",
     [](Operation& o) {
       Tensor gap = o[0] - o[1];
       return gap * gap.Conjugate();
     }},
    {"Sub", Binary<kSubtract>},
    {"Sum", Reduce<By<kReduceSum>>},
    {"Tan", Unary<kTan>},
    {"Tanh", Unary<kTanh>},
    {"TruncateDiv", TruncateDiv},
    {"TruncateMod", Dividing<kFmod>},
    {"Xdivy", Xdivy},
    {"Xlogy", Xlogy},
};

}  // namespace

Family ArithmeticOperators() { return kRows; }

}  // namespace sorus::tensorflow
