// The operators that take indices, or find them. No index counts from the end.
#include "composite/indexing/indexing.h"

#include <cmath>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/shapes.h"
#include "frontend/tensorflow/operators.h"

namespace sorus::tensorflow {
namespace {

Results GatherV2(Operation& o) {
  return WithAxis(o.Scalar(2, DType::kI64), o[0].rank(), [&](int64_t axis) {
    return Gather(o[0], o[1], axis, o.Int("batch_dims", 0), false).node();
  });
}

Tensor ResourceGather(Operation& o) {
  int64_t batch = o.Int("batch_dims", 0);
  if (batch < 0) Invalid("batch_dims cannot be negative here, and is ", batch);
  return Gather(o[0], o[1], batch, batch, false);
}

void RefuseToIgnoreIndices(const Operation& o) { o.Choice("bad_indices_policy", {"", "DEFAULT", "ERROR"}); }

Tensor GatherRows(Operation& o) {
  RefuseToIgnoreIndices(o);
  return GatherNd(o[0], o[1], 0, false);
}

Tensor ScatterRows(const Operation& o, const OpDef& scatter, Tensor x, Tensor indices, Tensor updates) {
  RefuseToIgnoreIndices(o);
  if (&scatter == &kScatter || !IsInexact(x.dtype()) || o.t.is_shape_only())
    return ScatterNd(scatter, x, indices, updates, false);
  // The elements that no update reaches are only copied.
  auto flush_reached = [&](Tensor y) {
    return ScatterNd(kScatter, y, indices, Flushed(GatherNd(y, indices, 0, false)), false);
  };
  return flush_reached(ScatterNd(scatter, flush_reached(x), indices, Flushed(updates), false));
}

template <const OpDef& Scatter>
Tensor TensorScatter(Operation& o) {
  Tensor updates = o[2];
  // A NaN among the updates beats nothing.
  if (IsFloat(updates.dtype()) && (&Scatter == &kScatterMax || &Scatter == &kScatterMin))
    updates = updates.Where(~updates.IsNan(), &Scatter == &kScatterMax ? -HUGE_VAL : HUGE_VAL);
  return ScatterRows(o, Scatter, o[0], o[1], updates);
}

/// A negative segment is dropped, by way of one more row.
Tensor UnsortedSegmentSum(Operation& o) {
  Dim count = o[2].Size();
  Tensor ids = o[1].As(DType::kI64), spare = ids.Int(count);
  Check(ids < spare, "IndexError", "a segment is out of bounds");
  Tensor sums = o[0].Like(0).Broadcast(
      Joined({count + 1, o[0].OfRank(ids.rank(), INT_MAX).shape().drop_front(ids.rank())}));
  sums = ScatterNd(kScatterAdd, sums, ids.Where(ids >= 0, spare).Insert(-1), Flushed(o[0]), false);
  return Flushed(sums.Along(0, 0, count));
}

template <const OpDef& Reduction>
Results Arg(Operation& o) {
  return WithAxis(o[1], o[0].rank(), [&](int64_t axis) {
    return ArgExtreme(Reduction, FromFiniteStart(Reduction, Flushed(o[0]), o[0].dtype()), axis)
        .As(o.DTypeOr("output_type", DType::kI64))
        .node();
  });
}

Results TopKV2(Operation& o) {
  if (IsFloat(o[0].dtype()) && !o.t.is_shape_only())
    Check(~o[0].IsNan(), kRefusal, kUnsupported("a NaN, for which TensorFlow has no one order")->message);
  Tensor best = TopK(Flushed(o[0]), o[1].Size(), -1, true)[1];
  return {o[0].Take(best, o[0].rank() - 1, o[0].rank() - 1), best.As(o.DTypeOr("index_type", DType::kI32))};
}

/// Unique and Where look at the bits of a bf16, and compare any other float.
Tensor AsCompared(Tensor x) { return x.dtype() == DType::kBF16 ? x : Flushed(x); }

Results Unique(Operation& o) {
  Tensors found = FindUnique(AsCompared(o[0].OfRank(1)), false);
  DType dtype = o.DTypeOr("out_idx", DType::kI32);
  return {o[0].Take(found[0], 0), found[1].As(dtype), found[2].As(dtype)};
}

Tensor InvertPermutation(Operation& o) {
  Tensor x = o[0].OfRank(1), positions = x.Positions(0).As(x.dtype());
  Tensor inverse = ScatterNd(kScatter, x, x.Insert(1), positions, false);
  if (!o.t.is_shape_only())
    Check(inverse.Take(x.As(DType::kI64), 0).Is(positions), "ValueError", "an index is given twice");
  return inverse;
}

constexpr Translator kRows[] = {
    {"ArgMax", Arg<kReduceMax>, "output_type|i64"},
    {"ArgMin", Arg<kReduceMin>, "output_type|i64"},
    {"Gather", [](Operation& o) { return Gather(o[0], o[1], 0, 0, false); }},
    {"GatherNd", GatherRows},
    {"GatherV2", GatherV2},
    {"InvertPermutation", InvertPermutation},
    {"OneHot",
     [](Operation& o) {
       return o[2].Scalar().Where(OneHot(o[0], o[1].Size(), o.Int("axis", -1)), o[3].Scalar());
     },
     "2"},
    {"ResourceGather", ResourceGather, "dtype"},
    {"ResourceGatherNd", GatherRows, "dtype"},
    {"ReverseSequence",
     [](Operation& o) { return ReverseSequences(o[0], o[1], o.Int("seq_dim"), o.Int("batch_dim", 0)); }},
    {"ScatterNd",
     [](Operation& o) {
       return ScatterRows(o, kScatterAdd, o[1].Like(0).Broadcast(o[2].Sizes()), o[0], o[1]);
     },
     "1"},
    {"TensorScatterAdd", TensorScatter<kScatterAdd>},
    {"TensorScatterMax", TensorScatter<kScatterMax>},
    {"TensorScatterMin", TensorScatter<kScatterMin>},
    {"TensorScatterSub", [](Operation& o) { return ScatterRows(o, kScatterAdd, o[0], o[1], -o[2]); }},
    {"TensorScatterUpdate", TensorScatter<kScatter>},
    {"TopKV2", TopKV2, "0 index_type|i32"},
    {"Unique", Unique, "0 out_idx|i32"},
    {"UniqueWithCounts", Unique, "0 out_idx|i32"},
    {"UnsortedSegmentSum", UnsortedSegmentSum},
    {"Where", [](Operation& o) { return o.result_rank = 2, Nonzero(AsCompared(o[0])).Transposed(); }, "i64"},
};

}  // namespace

Tensor FromFiniteStart(const OpDef& reduction, Tensor x, DType start) {
  if (!IsFloat(x.dtype())) return x;
  double greatest = GreatestFinite(start);
  return &reduction == &kReduceMax ? x.Where(x > -greatest, -greatest) : x.Where(x < greatest, greatest);
}

Family IndexOperators() { return kRows; }

}  // namespace sorus::tensorflow
