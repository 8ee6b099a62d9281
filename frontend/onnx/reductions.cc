// The operators that combine the elements along some axes, and products of matrices.
#include "composite/traced/arithmetic.h"
#include "composite/traced/indexing.h"
#include "composite/traced/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

struct Axes {
  Ints axes;
  bool keep;
};

Axes AxesOf(Operation& o) {
  bool keep = o.Int("keepdims", 1);
  if (keep) o.result_rank = o[0].rank();
  Tensor given = o.Either(1, "axes");
  Ints axes = given ? CheckAxes(given.Constants(), o[0].rank()) : Ints();
  return {axes.empty() && !o.Int("noop_with_empty_axes", 0) ? Sequence(0, o[0].rank()) : axes, keep};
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

/// Applies a function of floats to a sum.
Tensor OfSum(Operation& o, const OpDef& function, bool squares) {
  Tensor x = IsInexact(o[0].dtype()) ? o[0].Widened() : o[0].As(DType::kF64);
  return Reduce(o, kReduceSum, squares ? x * x : x)(function).As(o[0].dtype());
}

template <const OpDef& Reduction>
Tensor Arg(Operation& o) {
  int64_t axis = o[0].axis(o.Int("axis", 0));
  return ArgExtreme(Reduction, o[0], axis, o.Int("select_last_index", 0))
      .Insert(axis, o.Int("keepdims", 1) != 0);
}

template <const OpDef& Scan>
Results Cumulative(Operation& o) {
  return WithAxis(o.Scalar(1, DType::kI64), o[0].rank(), [&](int64_t axis) {
    return Accumulate(Scan, o[0], axis, o.Int("exclusive", 0), o.Int("reverse", 0)).node();
  });
}

Tensor Plain(Tensor x, int64_t axis) { return Softmax(x, axis); }
Tensor Logarithmic(Tensor x, int64_t axis) { return Softmax(x, axis, true); }
Tensor Hard(Tensor x, int64_t axis) {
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
  Tensor scores = Softmax(o.Wide(0), 1, true);
  return {NegativeLogLikelihood(o, scores), scores.As(o[0].dtype())};
}

Tensor Gemm(Operation& o) {
  auto matrix = [&](size_t i, StringRef flag) {
    return o.Ranked(i, 2).OfRank(2).Transpose(o.Int(flag, 0) ? Ints{1, 0} : Ints{0, 1});
  };
  auto scaled = [&](Tensor x, StringRef name) {
    double factor = o.Float(name, 1);
    return factor == 1 ? x : ((IsInexact(x.dtype()) ? x : x.As(DType::kF64)) * factor).As(x.dtype());
  };
  o.result_rank = 2;
  Tensor y = scaled(matrix(0, "transA")(kMatmul, matrix(1, "transB")), "alpha");
  if (!o.has(2) || o.Float("beta", 1) == 0) return y;
  return y + scaled(o[2], "beta").Broadcast(y.shape());
}

constexpr Translator kRows[] = {
    {"ArgMax", Arg<kReduceMax>, "i64"},
    {"ArgMin", Arg<kReduceMin>, "i64"},
    {"CumProd", Cumulative<kScanProd>},
    {"CumSum", Cumulative<kScanSum>},
    {"Det", [](Operation& o) { return o[0].As(DType::kF64)(kDet).As(o[0].dtype()); }},
    {"Einsum", [](Operation& o) { return Einsum(o.Text("equation"), o.All()); }},
    {"Gemm", Gemm},
    {"Hardmax", OnAxis<Hard>},
    {"Hardmax_12", FromAxis<Hard>},
    {"LogSoftmax", OnAxis<Logarithmic>},
    {"LogSoftmax_12", FromAxis<Logarithmic>},
    {"MatMul", [](Operation& o) { return Matmul(o[0], o[1]); }},
    {"NegativeLogLikelihoodLoss", [](Operation& o) { return NegativeLogLikelihood(o, o.Wide(0)); }},
    {"ReduceL1", [](Operation& o) { return Reduce(o, kReduceSum, o[0](kAbs)); }},
    {"ReduceL2", [](Operation& o) { return OfSum(o, kSqrt, true); }},
    {"ReduceLogSum", [](Operation& o) { return OfSum(o, kLog, false); }},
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
