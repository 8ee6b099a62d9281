// The operators that take indices, or find them.
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// `scatter` puts updates into a tensor with an operator.
Tensor Scattered(const Operation& o, function_ref<Tensor(const OpDef&, Tensor x, Tensor updates)> scatter) {
  const OpDef* kinds[] = {&kScatter, &kScatterAdd, &kScatterMultiply, &kScatterMax, &kScatterMin};
  size_t kind = o.Choice("reduction", {"none", "add", "mul", "max", "min", "mean"});
  Tensor x = o[0], updates = o[2];
  if (kind < std::size(kinds)) return scatter(*kinds[kind], x, updates);
  if (!IsFloat(x.dtype()) && !IsInteger(x.dtype())) Invalid("there is no mean of ", x);
  DType wide = IsFloat(x.dtype()) ? DType::kF64 : IsSigned(x.dtype()) ? DType::kI64 : DType::kU64;
  Tensor one = x.Like(1).As(wide);
  Tensor counts = scatter(kScatterAdd, one.Broadcast(x.shape()), one.Broadcast(updates.shape()));
  auto sums = [&](auto part) { return scatter(kScatterAdd, part(x.As(wide)), part(updates.As(wide))); };
  if (IsFloat(wide)) return (sums([](Tensor y) { return y; }) / counts).As(x.dtype());
  // The high and the low halves of the integers are summed apart, so that neither sum overflows.
  constexpr double kHalf = 0x1p32;
  Tensor high = sums([&](Tensor y) { return y(kFloorDivide, kHalf); });
  Tensor low = sums([&](Tensor y) { return y(kRemainder, kHalf); }) + (high(kRemainder, counts) * kHalf);
  return ((high(kFloorDivide, counts) * kHalf) + low(kFloorDivide, counts)).As(x.dtype());
}

Tensor ScatterAlong(Operation& o) {
  return Scattered(o, [&](const OpDef& op, Tensor x, Tensor updates) {
    return ScatterElements(op, x, o[1], updates, o.Int("axis", 0));
  });
}

Tensor ScatterSlices(Operation& o) {
  o.result_rank = o[0].rank();
  return Scattered(
      o, [&](const OpDef& op, Tensor x, Tensor updates) { return ScatterNd(op, x, o[1], updates, true); });
}

Tensor TensorScatter(Operation& o) {
  Tensor cache = o[0];
  int64_t axis = cache.axis(o.Int("axis", -2));
  if (axis == 0) Invalid("the first axis is that of the batch");
  Tensor starts = o.has(2) ? o[2] : cache.Int(0).Broadcast(cache.dim(0));
  Tensor positions = starts.Insert(1) + Iota(o.t, o[1].dim(axis));
  if (o.Choice("mode", {"linear", "circular"})) positions = positions(kRemainder, cache.Int(cache.dim(axis)));
  return cache(kScatter, o[1], CheckIndices(positions, cache, axis, false), cache.Int(axis), cache.Int(1));
}

Tensor Compress(Operation& o) {
  return Gather(o.Attribute("axis") ? o[0] : o[0].Flat(), FlatNonzero(o[1].OfRank(1)), o.Int("axis", 0), 0,
                false);
}

Tensor OneHotOf(Operation& o) {
  Tensor indices = o[0].As(DType::kI64), values = o[2].Reshape(Dim(2));
  Dim depth = o[1].As(DType::kI64).Size();
  indices = (indices + indices.Int(depth)).Where(indices < 0, indices);
  return values.At(0, 1).Where(OneHot(indices, depth, o.Int("axis", -1)), values.At(0, 0));
}

Results TopKOf(Operation& o) {
  o.Flag("sorted");  // Without it any order will do.
  return TopK(o[0], o.has(1) ? o.Scalar(1, DType::kI64).Size() : o.Int("k"), o.Int("axis", -1),
              o.Flag("largest", true));
}

Results Unique(Operation& o) {
  Tensor x = o.Attribute("axis") ? o[0] : o[0].Flat();
  int64_t axis = o.Int("axis", 0);
  Tensors found = FindUnique(x.MoveAxis(axis, 0), o.Flag("sorted", true), /*equal_nan=*/x.rank() == 1);
  return {x.Take(found[0], axis), found[0], found[1], found[2]};
}

/// Counts the n-grams of a pool in each row.
Tensor TfIdfVectorizer(Operation& o) {
  constexpr int64_t kMaxSkip = 64;
  if (!o.Attribute("pool_int64s")) Unsupported("tensors of type string");
  Tensor rows = AsMatrix(o[0].OfRank(1, 2), -1).As(DType::kI64), pool = o.Data("pool_int64s").OfRank(1);
  Tensor places(o.t, o.Required("ngram_indexes"));
  Ints starts = o.IntList("ngram_counts"), indexes = places.OfRank(1).Constants();
  int64_t skips = o.Int("max_skip_count");
  starts.push_back(pool.dim(0).offset());
  if (indexes.empty() || starts[0] != 0 || !llvm::is_sorted(starts) || skips > kMaxSkip)
    Invalid("the pool is malformed");
  Tensors counts;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    Dim grams = (starts[n] - starts[n - 1]) / n;
    Tensor count = rows.Int(0).Broadcast({rows.dim(0), grams});
    bool is_wanted = o.Int("min_gram_length") <= n && n <= o.Int("max_gram_length");
    for (int64_t step = 1; is_wanted && step <= (n == 1 ? 1 : skips + 1); ++step) {
      Dim length = Max(rows.dim(1) - ((n - 1) * step), 0);
      Tensor hits = rows.Like(1).As(DType::kBool);
      for (int64_t k = 0; k < n; ++k)
        hits =
            hits & rows.Along(1, k * step, length).Insert(2).Is(pool.Along(0, starts[n - 1] + k, grams, n));
      count = count + hits.As(DType::kI64).Reduce(kReduceSum, 1);
    }
    counts.push_back(count.As(DType::kF32));
  }
  Tensor all = Concat(counts, 1),
         zeros = all.Like(0).Broadcast({rows.dim(0), Dim(*llvm::max_element(indexes)) + 1});
  all = zeros(kScatterAdd, all, CheckIndices(places, zeros, 1, false), all.Int(1), all.Int(0));
  size_t mode = o.Choice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == 1) all = all(kMinimum, 1);
  if (mode != 0 && o.Attribute("weights")) all = all * o.Data("weights");
  return o[0].rank() == 1 ? all.At(0, 0) : all;
}

constexpr Translator kRows[] = {
    {"Compress", Compress},
    {"Gather", [](Operation& o) { return Gather(o[0], o[1], o.Int("axis", 0), 0, true); }},
    {"GatherElements",
     [](Operation& o) { return GatherElements(o.Ranked(0, o[1].rank()), o[1], o.Int("axis", 0)); }},
    {"GatherND", [](Operation& o) { return GatherNd(o[0], o[1], o.Int("batch_dims", 0), true); }},
    {"NonZero",
     [](Operation& o) {
       o.result_rank = 2;
       return Nonzero(o[0]);
     },
     "i64"},
    {"OneHot", OneHotOf, "2"},
    {"ReverseSequence",
     [](Operation& o) {
       return ReverseSequences(o[0], o[1], o.Int("time_axis", 0), o.Int("batch_axis", 1));
     }},
    {"Scatter", ScatterAlong},
    {"ScatterElements", ScatterAlong},
    {"ScatterND", ScatterSlices},
    {"TensorScatter", TensorScatter},
    {"TfIdfVectorizer", TfIdfVectorizer, "f32"},
    {"TopK", TopKOf, "0 i64"},
    {"Unique", Unique, "0 i64"},
};

}  // namespace

Family IndexOperators() { return kRows; }

}  // namespace sorus::onnx
