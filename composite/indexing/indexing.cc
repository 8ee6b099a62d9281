#include "composite/indexing/indexing.h"

#include "composite/indexing/gather.h"
#include "composite/indexing/shapes.h"
#include "composite/indexing/slices.h"

namespace sorus::traced {
namespace {

Tensor Scatter(const OpDef& op, Tensor x, Tensor values, Tensor positions) {
  return x(op, values, positions, x.Int(0), x.Int(0));
}

/// For each index, the row-major position of the element that it picks.
Tensor ElementPositions(Tensor x, Tensor indices, int64_t axis) {
  indices.OfRank(x.rank());
  Tensor position = x.Int(0);
  for (int64_t i = 0; i < x.rank(); ++i) {
    if (i != x.axis(axis))
      Require(x.tracer(), AtMost(indices.dim(i), x.dim(i)), "indices of type ", indices, " reach outside ",
              x);
    position = (position * x.Int(x.dim(i))) +
               (i == x.axis(axis) ? CheckIndices(indices, x, i, true) : indices.Positions(i));
  }
  return position;
}

}  // namespace

Tensor CheckIndices(Tensor indices, Tensor x, int64_t axis, bool wraps) {
  if (!IsInteger(indices.dtype())) Invalid("indices must be integers, not ", indices);
  return WrapIndexOnAxis(indices, x.type(), x.axis(axis), wraps);
}

Tensor Gather(Tensor x, Tensor indices, int64_t axis, int64_t batch_dims, bool wraps) {
  Tracer& t = x.tracer();
  return CallLibrary(t, "gather", {x.node(), indices.node(), t.Int(axis), t.Int(batch_dims), t.Int(wraps)});
}

Tensor GatherNd(Tensor x, Tensor indices, int64_t batch_dims, bool wraps) {
  Tracer& t = x.tracer();
  return CallLibrary(t, "gather_nd", {x.node(), indices.node(), t.Int(batch_dims), t.Int(wraps)});
}

Tensor ScatterNd(const OpDef& scatter, Tensor x, Tensor indices, Tensor values, bool wraps) {
  std::optional<int64_t> depth = indices.dim(-1).constant();
  if (!depth) Unsupported("indices of type ", indices, ", whose last size decides the rank");
  if (*depth > x.rank() || !IsInteger(indices.dtype()))
    Invalid("indices of type ", indices, " do not fit ", x);
  Tensor positions = MergeIndices(indices, x.type(), 0, wraps);
  return Scatter(scatter, x.Reshape(MergeAxes(x.shape(), 0, *depth)), values, positions).Reshape(x.shape());
}

Tensor GatherElements(Tensor x, Tensor indices, int64_t axis) {
  return x.Flat().Take(ElementPositions(x.OfRank(1, INT_MAX), indices, axis), 0);
}

Tensor ScatterElements(const OpDef& scatter, Tensor x, Tensor indices, Tensor values, int64_t axis) {
  return Scatter(scatter, x.Flat(), values, ElementPositions(x.OfRank(1, INT_MAX), indices, axis))
      .Reshape(x.shape());
}

Tensor OneHot(Tensor indices, Dim depth, int64_t axis) {
  Tensor spread = indices.As(DType::kI64).Insert(axis);
  return spread.Is(Iota(indices.tracer(), depth).Insert(1, spread.rank() - 1 - spread.axis(axis)));
}

Tensor ReverseSequences(Tensor x, Tensor lengths, int64_t time_axis, int64_t batch_axis) {
  Ints axes = CheckAxes({batch_axis, time_axis}, x.rank());
  Tensor time = Iota(x.tracer(), x.dim(time_axis));
  lengths = lengths.As(DType::kI64).Reshape({x.dim(batch_axis), 1});
  Check((lengths >= 0) & (lengths <= x.Int(time.dim(0))), "ValueError", "a length lies outside its axis");
  Tensor origins = (lengths - time - 1).Where(time < lengths, time);
  return x.MoveAxis(axes[0], 0).Take(origins, axes[1] + (axes[1] < axes[0]), 1).MoveAxis(0, axes[0]);
}

Tensor Nonzero(Tensor x) {
  Tensor positions = FlatNonzero(x);
  if (x.rank() == 0) return positions.Like(0).Broadcast({0, positions.dim(0)});
  return Stack(Unravel(positions, llvm::map_to_vector(x.shape(), [&](Dim size) { return x.Int(size); })), 0);
}

Tensor ArgExtreme(const OpDef& reduction, Tensor x, int64_t axis, bool last) {
  Require(x.tracer(), AtMost(1, x.dim(axis)), "axis ", axis, " of ", x, " has no elements to choose from");
  Tensor found =
      FindExtremes(x, x.Reduce(reduction, axis, true), x.Positions(axis), x.Int(last ? 0 : x.dim(axis)));
  return found.Reduce(last ? kReduceMax : kReduceMin, axis);
}

Tensors TopK(Tensor x, Dim k, int64_t axis, bool largest) {
  Tracer& t = x.tracer();
  return TensorsOf(t, t.Items(t.Call("top_k", {x.node(), t.Size(k), t.Int(axis), t.Int(largest)})));
}

Tensors FindUnique(Tensor x, bool sorted, bool equal_nan) {
  Tracer& t = x.tracer();
  Node *yes = t.Const(Number::Bool(true)), *axis = t.Int(0);
  Node* nans = t.Make(Compound::kKeyword, {t.Text("equal_nan"), t.Const(Number::Bool(equal_nan))});
  Nodes found = t.Items(t.Call("numpy.unique", {x.OfRank(1, INT_MAX), yes, yes, yes, axis, nans}));
  Tensor first = x.With(found[1]), which = x.With(found[2]), counts = x.With(found[3]);
  if (sorted) return {first, which, counts};
  Tensor order = first(kArgsort);
  return {first.Take(order, 0), order(kArgsort).Take(which, 0), counts.Take(order, 0)};
}

}  // namespace sorus::traced
