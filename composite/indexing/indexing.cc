#include "composite/indexing/indexing.h"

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
  return x.With(WrapIndexOnAxis(x.tracer(), indices.node(), x.type(), x.axis(axis), wraps));
}

Tensor Gather(Tensor x, Tensor indices, int64_t axis, int64_t batch_dims, bool wraps) {
  Tracer& t = x.tracer();
  return CallMeta(t, "gather", {x.node(), indices.node(), t.Int(axis), t.Int(batch_dims), t.Int(wraps)});
}

Tensor GatherNd(Tensor x, Tensor indices, int64_t batch_dims, bool wraps) {
  Tracer& t = x.tracer();
  return CallMeta(t, "gather_nd", {x.node(), indices.node(), t.Int(batch_dims), t.Int(wraps)});
}

Tensor ScatterNd(const OpDef& scatter, Tensor x, Tensor indices, Tensor values, bool wraps) {
  std::optional<int64_t> depth = indices.dim(-1).constant();
  if (!depth) Unsupported("indices of type ", indices, ", whose last size decides the rank");
  Tensor positions = x.Int(0).Broadcast(indices.shape().drop_back());
  for (int64_t i = 0; i < *depth; ++i)
    positions = (positions * x.Int(x.dim(i))) + CheckIndices(indices.At(-1, i), x, i, wraps);
  Tensor merged = x.Reshape(Joined({Product(x.shape().take_front(*depth)), x.shape().drop_front(*depth)}));
  return Scatter(scatter, merged, values, positions).Reshape(x.shape());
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

Tensor FlatNonzero(Tensor x) {
  Tensor mask = x.As(DType::kBool).Flat();
  return mask(kNonzero, x.Int(mask.As(DType::kI64).ReduceAll(kReduceSum).Size()));
}

Tensor Nonzero(Tensor x) {
  Tensor rest = FlatNonzero(x);
  if (x.rank() == 0) return rest.Like(0).Broadcast({0, rest.dim(0)});
  Tensors rows(x.rank());
  for (int64_t i = x.rank(); i-- > 0; rest = rest(kFloorDivide, x.Int(x.dim(i))))
    rows[i] = i == 0 ? rest : rest(kRemainder, x.Int(x.dim(i)));
  return Stack(rows, 0);
}

Tensor ArgExtreme(const OpDef& reduction, Tensor x, int64_t axis, bool last) {
  Require(x.tracer(), AtMost(1, x.dim(axis)), "axis ", axis, " of ", x, " has no elements to choose from");
  Tensor found = x.Is(x.Reduce(reduction, axis, true));
  if (IsInexact(x.dtype())) found = found | ~x.Is(x);
  return x.Positions(axis)
      .Where(found, x.Int(last ? 0 : x.dim(axis)))
      .Reduce(last ? kReduceMax : kReduceMin, axis);
}

Tensors TopK(Tensor x, Dim k, int64_t axis, bool largest) {
  Tracer& t = x.tracer();
  return TensorsOf(t, t.Items(t.Call("top_k", {x.node(), t.Size(k), t.Int(axis), t.Int(largest)})));
}

Tensors FindUnique(Tensor x, bool sorted, bool equal_nan) {
  Tracer& t = x.tracer();
  Tensor rows = AsMatrix(x.OfRank(1, INT_MAX), 1), all = Iota(t, x.dim(0));
  // A stable sort by each column, the last one first.
  Tensor order = For(rows.dim(1), all, [&](Tensor i, ArrayRef<Tensor> so_far) -> Tensors {
    Tensor keys = rows.At(1, x.Int(rows.dim(1) - 1) - i).Take(so_far[0], 0);
    return {so_far[0].Take(keys(kArgsort), 0)};
  })[0];
  rows = rows.Take(order, 0);
  Tensor previous = rows.Take((all - 1)(kMaximum, 0), 0), differs = ~rows.Is(previous);
  if (equal_nan) differs = differs & (rows.Is(rows) | previous.Is(previous));
  Tensor is_new = all.Is(0) | differs.Reduce(kReduceMax, 1);
  Tensor first = order.Take(FlatNonzero(is_new), 0);
  Tensor which = Scatter(kScatter, all, is_new.As(DType::kI64)(kScanSum, x.Int(0)) - 1, order);
  if (!sorted) {
    Tensor by_occurrence = first(kArgsort);
    first = first.Take(by_occurrence, 0);
    which = by_occurrence(kArgsort).Take(which, 0);
  }
  return {first, which, Scatter(kScatterAdd, x.Int(0).Broadcast(first.shape()), x.Int(1), which)};
}

}  // namespace sorus::traced
