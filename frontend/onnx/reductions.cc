// The operators that combine the elements along some axes, and products of matrices.
#include "composite/arithmetic/einsum.h"
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

struct Axes {
  Ints axes;
  bool keep;
};

Axes AxesOf(Operation& o) {
  bool keep = o.Flag("keepdims", true);
  if (keep) o.result_rank = o[0].rank();
  Tensor given = o.Either(1, "axes");
  Ints axes = given ? CheckAxes(given.Constants(), o[0].rank()) : Ints();
  return {axes.empty() && !o.Flag("noop_with_empty_axes") ? Sequence(0, o[0].rank()) : axes, keep};
}

Tensor Reduce(Operation& o, const OpDef& reduction, Tensor x) {
  auto [axes, keep] = AxesOf(o);
  return x.Reduce(reduction, axes, keep);
}

template <Tensor (*Total)(Tensor, ArrayRef<int64_t>, bool)>
Tensor ReduceBy(Operation& o) {
  auto [axes, keep] = AxesOf(o);
  return Total(o[0], axes, keep);
}

Tensor AsFloats(Tensor x) { return IsInexact(x.dtype()) ? x.Widened() : x.As(DType::kF64); }

Tensor ReduceL2(Operation& o) {
  Tensor x = AsFloats(o[0]);
  return NormOfSum(Reduce(o, kReduceSum, x * x)).As(o[0].dtype());
}

Tensor ReduceLogSum(Operation& o) { return Reduce(o, kReduceSum, AsFloats(o[0]))(kLog).As(o[0].dtype()); }

template <const OpDef& Reduction>
Tensor Arg(Operation& o) {
  int64_t axis = o[0].axis(o.Int("axis", 0));
  return ArgExtreme(Reduction, o[0], axis, o.Flag("select_last_index"))
      .Insert(axis, o.Flag("keepdims", true));
}

template <const OpDef& Scan>
Results Cumulative(Operation& o) {
  return WithAxis(o.Scalar(1, DType::kI64), o[0].rank(), [&](int64_t axis) {
    return Accumulate(Scan, o[0], axis, o.Flag("exclusive"), o.Flag("reverse")).node();
  });
}

Tensor Plain(Tensor x, int64_t axis) { return Softmax(x, axis); }

/// The greatest term of the sum is 1. It is left to log1p, since it would swallow terms that are tiny.
Tensor Logarithmic(Tensor x, int64_t axis) {
  if (!IsFloat(x.dtype())) Invalid("expected floats, not ", x);
  Tensor shifted = x.Widened() - x.Widened().Reduce(kReduceMax, x.axis(axis), true);
  Tensor ones = shifted.Is(0).As(shifted.dtype());
  auto sum = [&](Tensor terms) { return terms.Reduce(kReduceSum, x.axis(axis), true); };
  return (shifted - (sum(shifted(kExp) - ones) + (sum(ones) - 1))(kLog1p)).As(x.dtype());
}

Tensor Hard(Tensor x, int64_t axis) {
  if (x.dim(axis) == 0) return x;
  return OneHot(ArgExtreme(kReduceMax, x, axis), x.dim(axis), axis).As(x.dtype());
}

template <Tensor (*Maximum)(Tensor, int64_t)>
Tensor OnAxis(Operation& o) {
  return Maximum(o[0], o.Int("axis", -1));
}

/// Up to opset 12, all the axes from the given one on count as one.
template <Tensor (*Maximum)(Tensor, int64_t)>
Tensor FromAxis(Operation& o) {
  int64_t axis = o.Int("axis", 1);
  if (axis == -1 || axis == o[0].rank() - 1) return Maximum(o[0], -1);
  return Maximum(AsMatrix(o[0], axis), 1).Reshape(o[0].shape());
}

Tensor NegativeLogLikelihood(const Operation& o, Tensor scores) {
  Tensor labels = o[1].As(DType::kI64), counts = scores.Like(1).As(DType::kBool);
  if (o.Attribute("ignore_index")) counts = ~labels.Is(labels.Int(o.Int("ignore_index")));
  labels = labels.Where(counts, 0);
  Tensor weights =
      (o.has(2) ? Gather(o[2].As(scores.dtype()), labels, 0, 0, true) : scores.Like(1)).Where(counts, 0);
  Tensor losses = (-GatherElements(scores, labels.Insert(1), 1).At(1, 0) * weights).Where(counts, 0);
  size_t reduction = o.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == 2) return losses;
  Tensor sum = losses.ReduceAll(kReduceSum);
  return reduction == 1 ? sum : sum / weights.Broadcast(losses.shape()).ReduceAll(kReduceSum);
}

Results SoftmaxCrossEntropy(Operation& o) {
  Tensor scores = Logarithmic(o.Wide(0), 1);
  return {NegativeLogLikelihood(o, scores), scores.As(o[0].dtype())};
}

/// `a` is the first input.
Tensor Gemm(const Operation& o, Tensor a) {
  auto turned = [&](Tensor x, StringRef flag) { return o.Int(flag, 0) && x.rank() > 1 ? x.Transposed() : x; };
  double alpha = o.Float("alpha", 1), beta = o.has(2) ? o.Float("beta", 1) : 0;
  // Integers are rounded once, after the sum.
  bool needs_floats = !IsInexact(a.dtype()) && (alpha != 1 || (beta != 0 && beta != 1));
  auto scaled = [&](Tensor x, double factor) {
    if (needs_floats) x = x.As(DType::kF64);
    return factor == 1 ? x : x * factor;
  };
  Tensor y = scaled(Matmul(turned(a, "transA"), turned(o.Ranked(1, 2).OfRank(2), "transB")), alpha);
  if (beta != 0) y = y + scaled(o[2], beta).Broadcast(y.shape());
  return y.As(a.dtype());
}

/// Up to opset 28, the first input is a matrix too.
Tensor MatrixGemm(Operation& o) {
  o.result_rank = 2;
  return Gemm(o, o.Ranked(0, 2).OfRank(2));
}

constexpr Translator kRows[] = {
    {"ArgMax", Arg<kReduceMax>, "i64"},
    {"ArgMin", Arg<kReduceMin>, "i64"},
    {"CumProd", Cumulative<kScanProd>},
    {"CumSum", Cumulative<kScanSum>},
    {"Det", [](Operation& o) { return o[0].As(DType::kF64)(kDet).As(o[0].dtype()); }},
    {"Einsum", [](Operation& o) { return Einsum(o.Text("equation"), o.All()); }},
    {"Gemm", [](Operation& o) { return Gemm(o, o[0].OfRank(1, INT_MAX)); }},
    {"Gemm_28", MatrixGemm},
    {"Hardmax", OnAxis<Hard>},
    {"Hardmax_12", FromAxis<Hard>},
    {"LogSoftmax", OnAxis<Logarithmic>},
    {"LogSoftmax_12", FromAxis<Logarithmic>},
    {"MatMul", [](Operation& o) { return Matmul(o[0], o[1]); }},
    {"NegativeLogLikelihoodLoss", [](Operation& o) { return NegativeLogLikelihood(o, o.Wide(0)); }},
    {"ReduceL1", [](Operation& o) { return Reduce(o, kReduceSum, o[0](kAbs)); }},
    {"ReduceL2", ReduceL2},
    {"ReduceLogSum", ReduceLogSum},
    {"ReduceLogSumExp", ReduceBy<LogSumExp>},
    {"ReduceMax", [](Operation& o) { return Reduce(o, kReduceMax, o[0]); }},
    {"ReduceMean", ReduceBy<Mean>},
    {"ReduceMin", [](Operation& o) { return Reduce(o, kReduceMin, o[0]); }},
    {"ReduceProd", [](Operation& o) { return Reduce(o, kReduceProd, o[0]); }},
    {"ReduceSum", [](Operation& o) { return Reduce(o, kReduceSum, o[0]); }},
    {"ReduceSumSquare", [](Operation& o) { return Reduce(o, kReduceSum, o.Wide(0) * o.Wide(0)); }},
    {"Softmax", OnAxis<Plain>},
    {"Softmax_12", FromAxis<Plain>},
    {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropy},
};

}  // namespace

Family ReductionOperators() { return kRows; }

}  // namespace sorus::onnx
