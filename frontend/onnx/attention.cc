// Attention, and the rotation of its queries and keys.
#include <cmath>

#include "composite/traced/arithmetic.h"
#include "composite/traced/indexing.h"
#include "composite/traced/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// [batch, length, heads * size] or [batch, heads, length, size], as the latter.
Tensor Heads(const Operation& o, size_t input, StringRef count) {
  Tensor x = o[input].OfRank(3, 4);
  if (x.rank() == 4) return x;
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

Tensor Masked(const Operation& o, Tensor scores) {
  Tensor key = scores.Positions(3);
  if (Tensor mask = o.Optional(3)) {
    mask = mask.dtype() == DType::kBool ? scores.Like(0).Where(mask, -HUGE_VAL) : mask.As(scores.dtype());
    Shape margins(2 * mask.OfRank(1, 4).rank(), 0);
    margins.back() = scores.dim(3) - mask.dim(-1);
    Require(o.t, AtMost(0, margins.back()), "the mask ", mask, " is longer than the keys");
    scores = scores + Pad(mask, margins, "constant", scores.Like(-HUGE_VAL)).Broadcast(scores.shape());
  }
  if (o.Int("is_causal", 0))
    scores = scores.Where(key <= scores.Positions(2) + key.Int(o.has(4) ? o[4].dim(2) : 0), -HUGE_VAL);
  return o.has(6) ? scores.Where(key < o[6].Reshape({scores.dim(0), 1, 1, 1}), -HUGE_VAL) : scores;
}

Results Attention(Operation& o) {
  Tensor q = Heads(o, 0, "q_num_heads"), k = Heads(o, 1, "kv_num_heads"), v = Heads(o, 2, "kv_num_heads");
  if (o.has(4)) k = Concat({o[4], k}, 2);
  if (o.has(5)) v = Concat({o[5], v}, 2);
  Tensor wide = q.Widened(), scale = o.Attribute("scale") ? wide.Like(o.Float("scale", 1))
                                                          : wide.Like(1) / wide.Of(q.dim(3))(kSqrt);
  // The scores at each step, of which the last output shows one.
  Tensors steps{Grouped(wide, Transposed(k.Widened())) * scale};
  steps.push_back(Masked(o, steps.back()));
  double cap = o.Float("softcap", 0);
  steps.push_back(cap > 0 ? (steps.back() / cap)(kTanh)*cap : steps.back());
  steps.push_back(
      Softmax(steps.back().As(o.DTypeOr("softmax_precision", wide.dtype())), -1).As(wide.dtype()));
  Tensor y = Grouped(steps.back(), v.As(wide.dtype()));
  return {LikeInput(o, y).As(q.dtype()), k, v,
          steps[CheckAxis(o.Int("qk_matmul_output_mode", 0), 4)].As(q.dtype())};
}

Tensor RotaryEmbedding(Operation& o) {
  Tensor x = Heads(o, 0, "num_heads");
  Dim size = o.Int("rotary_embedding_dim", 0) ? Dim(o.Int("rotary_embedding_dim")) : x.dim(3),
      half = DivideEvenly(o.t, size, 2);
  Tensors parts = Split(x, 3, {o.t.AsSize(size), o.t.AsSize(x.dim(3) - size)});
  auto table = [&](size_t i) {
    return (o.has(3) ? Gather(o[i], o[3], 0, 0, false) : o[i]).OfRank(3).Insert(1);
  };
  bool interleaved = o.Int("interleaved", 0);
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
