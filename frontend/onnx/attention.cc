// Attention, and the rotation of its queries and keys.
#include <cmath>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// [batch, length, heads * size] or [batch, heads, length, size], as the latter.
Tensor Heads(const Operation& o, size_t input, StringRef count) {
  Tensor x = o[input].OfRank(3, 4);
  if (x.rank() == 4) {
    if (int64_t stated = o.Int(count, 0))
      Require(o.t, Equal(x.dim(1), stated), "the attribute '", count, "' does not fit ", x);
    return x;
  }
  Dim heads = o.Int(count);
  return x.Reshape({x.dim(0), x.dim(1), heads, DivideEvenly(o.t, x.dim(2), heads)}).MoveAxis(2, 1);
}

/// The reverse, to the rank of the first input.
Tensor LikeInput(const Operation& o, Tensor x) {
  return o[0].rank() == 4 ? x : x.MoveAxis(1, 2).Reshape({x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

/// The product for each head of `a` with the head of `b` that its group shares.
Tensor Grouped(Tensor a, Tensor b) {
  Tensor groups =
      a.Reshape({a.dim(0), b.dim(1), DivideEvenly(a.tracer(), a.dim(1), b.dim(1)) * a.dim(2), a.dim(3)});
  return groups(kMatmul, b).Reshape(a.ShapeWith(3, b.dim(3)));
}

/// How far a query may look to one side, if there is a bound.
std::optional<int64_t> WindowSize(const Operation& o, StringRef name) {
  int64_t size = o.Int(name, -1);
  if (size < -1) Invalid("the attribute '", name, "' must be -1 or more");
  return size < 0 ? std::nullopt : std::optional(size);
}

/// What is added to the scores, in a shape that broadcasts against them: -inf for each key that a query must
/// not see. Nothing if no input or attribute asks for one.
Tensor Bias(const Operation& o, Tensor scores) {
  Tensor bias;
  auto allow = [&](Tensor allowed) { bias = (bias ? bias : scores.Like(0)).Where(allowed, -HUGE_VAL); };
  if (Tensor mask = o.Optional(3)) {
    mask = mask.dtype() == DType::kBool ? scores.Like(0).Where(mask, -HUGE_VAL) : mask.As(scores.dtype());
    Shape margins(2 * mask.OfRank(1, 4).rank(), 0);
    margins.back() = scores.dim(3) - mask.dim(-1);
    Require(o.t, AtMost(0, margins.back()), "the mask ", mask, " is longer than the keys");
    bias = Pad(mask, margins, "constant", scores.Like(-HUGE_VAL));
  }
  // The queries follow the past keys, or else are the last of the valid ones.
  Tensor key = scores.Positions(3);
  Tensor query = scores.Positions(2);
  if (o.has(4)) query = query + key.Int(o[4].dim(2));
  if (o.has(6)) {
    Tensor valid = o[6].Reshape({scores.dim(0), 1, 1, 1});
    query = query + valid - key.Int(scores.dim(2));
    allow(key < valid);
  }
  if (o.Flag("is_causal")) allow(key <= query);
  if (std::optional<int64_t> size = WindowSize(o, "left_window_size")) allow(query - key <= key.Int(*size));
  if (std::optional<int64_t> size = WindowSize(o, "right_window_size")) allow(key - query <= key.Int(*size));
  return bias;
}

Results Attention(Operation& o) {
  if (o.has(4) != o.has(5)) Invalid("past keys and past values must come together");
  if (o.has(4) && o.has(6)) Invalid("nonpad_kv_seqlen cannot go with past keys");
  Tensor q = Heads(o, 0, "q_num_heads"), k = Heads(o, 1, "kv_num_heads"), v = Heads(o, 2, "kv_num_heads");
  if (o.has(4)) k = Concat({o[4], k}, 2);
  if (o.has(5)) v = Concat({o[5], v}, 2);
  Tensor wide = q.Widened(), scale = o.Attribute("scale") ? wide.Like(o.Float("scale", 1))
                                                          : wide.Like(1) / wide.Of(q.dim(3))(kSqrt);
  Tensor products = Grouped(wide, k.Widened().Transposed()) * scale;
  // The cap comes first, since it would make the -inf of a mask finite.
  double cap = o.Float("softcap", 0);
  Tensor capped = cap > 0 ? (products / cap)(kTanh)*cap : products;
  Tensor bias = Bias(o, capped);
  Tensor scores = bias ? capped + bias.Broadcast(capped.shape()) : capped;
  Tensor weights = Softmax(scores.As(o.DTypeOr("softmax_precision", wide.dtype())), -1).As(wide.dtype());
  // A query that sees no key gives zeros.
  if (bias) weights = weights.Where((~bias.Is(-HUGE_VAL)).Reduce(kReduceMax, -1, true), 0);
  Tensor y = Grouped(weights, v.As(wide.dtype()));
  Tensors steps{products, capped, scores, weights};
  return {LikeInput(o, y).As(q.dtype()), k, v, steps[o.Index("qk_matmul_output_mode", 4)].As(q.dtype())};
}

Tensor RotaryEmbedding(Operation& o) {
  Tensor x = Heads(o, 0, "num_heads");
  Dim size = o.Int("rotary_embedding_dim", 0) ? Dim(o.Int("rotary_embedding_dim")) : x.dim(3),
      half = DivideEvenly(o.t, size, 2);
  Tensors parts = Split(x, 3, {o.t.AsSize(size), o.t.AsSize(x.dim(3) - size)});
  auto table = [&](size_t i) {
    return (o.has(3) ? Gather(o[i], o[3], 0, 0, false) : o[i]).OfRank(3).Insert(1);
  };
  bool interleaved = o.Flag("interleaved");
  Tensor cos = table(1), sin = table(2), re = parts[0].Along(3, 0, half, 1 + interleaved);
  Tensor im = parts[0].Along(3, interleaved ? 1 : half, half, 1 + interleaved);
  parts[0] = Stack({(cos * re) - (sin * im), (sin * re) + (cos * im)}, interleaved ? 4 : 3)
                 .Reshape(parts[0].shape());
  return LikeInput(o, parts[1].dim(3) == 0 ? parts[0] : Concat(parts, 3));
}

constexpr Translator kRows[] = {
    {"Attention", Attention, "0 0 2 0"},
    {"RotaryEmbedding", RotaryEmbedding},
};

}  // namespace

Family AttentionOperators() { return kRows; }

}  // namespace sorus::onnx
