// Convolution, pooling and normalisation.
#include "composite/traced/arithmetic.h"
#include "composite/traced/indexing.h"
#include "composite/traced/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// The attributes that say how windows slide over the spatial axes.
struct Sliding {
  Sliding(const Operation& o, Tensor x)
      : t(o.t),
        count(x.OfRank(3, INT_MAX).rank() - 2),
        strides(o.IntList("strides", count, 1)),
        dilations(o.IntList("dilations", count, 1)),
        pads(o.IntList("pads", 2 * count, 0)),
        rule(o.Text("auto_pad").empty()
                 ? 0
                 : o.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"})) {}

  /// One int stands for equal ones, and costs less.
  Node* Each(ArrayRef<Dim> values) const {
    return llvm::all_equal(values) ? t.Size(values[0]) : TupleOf(t, values);
  }

  Node* Padding() const {
    if (rule) return t.Text(rule == 1 ? "valid" : rule == 2 ? "same" : "same_lower");
    if (llvm::all_equal(pads)) return t.Size(pads[0]);
    return t.Tuple(llvm::map_to_vector(llvm::seq(count),
                                       [&](size_t i) { return TupleOf(t, {pads[i], pads[count + i]}); }));
  }

  Tracer& t;
  size_t count;
  Shape strides, dilations, pads;
  size_t rule;
};

Tensor ConvTranspose(Operation& o) {
  Tensor x = o.Ranked(0, o[1].rank()), w = o[1].OfRank(x.rank());
  Sliding s(o, x);
  Shape extra = o.IntList("output_padding", s.count, 0);
  Ints wanted = o.IntList("output_shape");
  if (!wanted.empty() && wanted.size() < s.count) Invalid("the output_shape has too few sizes");
  for (size_t i = 0; i < s.count && (s.rule >= 2 || !wanted.empty()); ++i) {
    Dim full = (s.strides[i] * (x.dim(2 + i) - 1)) + extra[i] + ((w.dim(2 + i) - 1) * s.dilations[i]) + 1;
    Dim excess =
        full - (wanted.empty() ? x.dim(2 + i) * s.strides[i] : Dim(wanted[wanted.size() - s.count + i]));
    Dim cut = Max(excess, 0), half = FloorDiv(cut, 2);
    extra[i] += cut - excess;
    s.pads[i] = s.rule == 2 ? half : cut - half, s.pads[s.count + i] = cut - s.pads[i];
  }
  s.rule = 0;
  return CallMeta(o.t, "conv_transpose",
                  {x.node(), w.node(), o.Optional(2).node(), s.Each(s.strides), s.Padding(),
                   s.Each(s.dilations), o.t.Int(o.Int("group", 1)), s.Each(extra)});
}

Tensor PoolInput(const Operation& o) { return o.Ranked(0, 2 + std::ssize(o.IntList("kernel_shape"))); }

Tensor Pool(const Operation& o, StringRef kind, Tensor x, Node* more = nullptr) {
  Sliding s(o, x);
  Nodes operands{x.node(),
                 s.Each(o.IntList("kernel_shape", s.count, 0)),
                 s.Each(s.strides),
                 s.Padding(),
                 s.Each(s.dilations),
                 o.t.Int(o.Int("ceil_mode", 0))};
  if (more) operands.push_back(more);
  return CallMeta(o.t, kind, operands);
}

Results MaxPool(Operation& o) {
  Tensor x = PoolInput(o), y = Pool(o, "max_pool", x);
  if (o.outputs < 2) return y;
  Tensor all = Iota(o.t, x.count()), at = Pool(o, "argmax_pool", x, all.Reshape(x.shape()).node());
  if (!o.Int("storage_order", 0)) return {y, at};
  Shape turned(x.shape());
  Ints order = Sequence(0, x.rank());
  std::reverse(turned.begin() + 2, turned.end()), std::reverse(order.begin() + 2, order.end());
  return {y, Gather(all.Reshape(turned).Transpose(order).Flat(), at, 0, 0, false)};
}

Tensor MaxUnpool(Operation& o) {
  Tensor x = o[0];
  Sliding s(o, x);
  Shape shape(x.shape()), sizes = o.IntList("kernel_shape", s.count, 0);
  for (size_t i = 0; i < s.count; ++i)
    shape[2 + i] = ((shape[2 + i] - 1) * s.strides[i]) + sizes[i] - s.pads[i] - s.pads[s.count + i];
  if (o.has(2)) {
    Shape wanted = o[2].Reshape(Dim(x.rank())).Sizes();
    if (o.t.is_survey()) return o.Unknown(x.dtype(), wanted);
    // ONNX's tests count the indices in the default shape, and its runtimes and exporters in this one.
    for (auto [given, size] : llvm::zip(wanted, shape))
      Check(x.Int(given).Is(x.Int(size)), "ValueError",
            kUnsupported("an output_shape other than the default, whose meaning is disputed")->message);
  }
  return ScatterElements(kScatter, x.Like(0).Broadcast(Product(shape)), o[1].Flat(), x.Flat(), 0)
      .Reshape(shape);
}

/// sum(|x| ** p) ** (1 / p)
Tensor Norm(Tensor x, int64_t p, function_ref<Tensor(Tensor)> sum) {
  return p == 1 ? sum(x(kAbs)) : p == 2 ? sum(x * x)(kSqrt) : sum(x(kAbs)(kPower, p))(kPower, 1.0 / p);
}

Ints SpatialAxes(Tensor x) { return Sequence(2, x.rank()); }

Tensor GlobalLpPool(Operation& o) {
  return Norm(o.Wide(0), o.Int("p", 2), [](Tensor x) { return x.Reduce(kReduceSum, SpatialAxes(x), true); });
}

Tensor LpNormalization(Operation& o) {
  Tensor x = o.Wide(0);
  Tensor norm =
      Norm(x, o.Int("p", 2), [&](Tensor terms) { return terms.Reduce(kReduceSum, o.Int("axis", -1), true); });
  return (x / norm).Where(~norm.Is(0), 0);
}

Node* Epsilon(const Operation& o) { return o.t.Const(Number({DType::kF32}, o.Float("epsilon", 1e-5))); }

Tensor Variance(Tensor x, Tensor mean, ArrayRef<int64_t> axes) {
  Tensor centred = x - mean;
  return Mean(centred * centred, axes, true);
}

Results BatchNormalization(Operation& o) {
  bool is_spatial = o.Int("spatial", 1), trains = o.Int("training_mode", o.outputs > 1);
  Tensor x = is_spatial && o[0].rank() > 1 ? o[0] : AsMatrix(o[0], 1);
  Tensors given{o[1].Flat(), o[2].Flat(), o[3].Flat(), o[4].Flat()}, used = given;
  if (trains) {
    Ints axes = Sequence(1, x.rank());
    axes[0] = 0;
    Tensor mean = Mean(x.Widened(), axes, true);
    used[2] = mean.Flat().As(given[2].dtype());
    used[3] = Variance(x.Widened(), mean, axes).Flat().As(given[3].dtype());
  }
  Tensor y = CallMeta(o.t, "batch_norm",
                      {x.node(), used[0].node(), used[1].node(), used[2].node(), used[3].node(), Epsilon(o)})
                 .Reshape(o[0].shape());
  if (!trains) return y;
  double momentum = o.Float("momentum", 0.9);
  auto running = [&](size_t i) { return (given[i] * momentum) + (used[i] * (1 - momentum)); };
  return {y, running(2), running(3), used[2], used[3]};
}

Tensor NormaliseFrom(const Operation& o, StringRef kind) {
  return CallMeta(o.t, kind,
                  {o[0].node(), o[1].node(), o.Optional(2).node(), o.t.Int(o.Int("axis", -1)), Epsilon(o)});
}

Results LayerNormalization(Operation& o) {
  Tensor y = NormaliseFrom(o, "layer_norm");
  if (o.outputs < 2) return y;
  Tensor x = o[0].As(DType::kF32);
  Ints axes = Sequence(x.axis(o.Int("axis", -1)), x.rank());
  Tensor mean = Mean(x, axes, true);
  return {y, mean, x.Like(1) / (Variance(x, mean, axes) + x.With(Epsilon(o)))(kSqrt)};
}

/// Up to opset 20, the scale and the bias are for each group, and not for each channel.
template <bool PerGroup>
Tensor GroupNormalization(Operation& o) {
  int64_t groups = o.Int("num_groups");
  auto factor = [&](size_t i) {
    if (!PerGroup) return o[i].node();
    return o[i].Insert(1).Broadcast({groups, DivideEvenly(o.t, o[0].dim(1), groups)}).Flat().node();
  };
  return CallMeta(o.t, "group_norm", {o[0].node(), factor(1), factor(2), o.t.Int(groups), Epsilon(o)});
}

Tensor MeanVarianceNormalization(Operation& o) {
  Tensor x = o.Wide(0);
  Ints axes = o.Attribute("axes") ? o.IntList("axes") : Ints{0, 2, 3};
  Tensor mean = Mean(x, axes, true);
  return (x - mean) / (Variance(x, mean, axes)(kSqrt) + 1e-9);
}

Tensor Lrn(Operation& o) {
  Tensor x = o.Wide(0);
  Dim size = o.Int("size");
  if (size.offset() < 1) Invalid("the attribute 'size' must be positive");
  Tensor sums = MovingSum(x * x, 1, FloorDiv(size - 1, 2), FloorDiv(size, 2));
  return x / ((sums * (o.Float("alpha", 1e-4) / size.offset())) + o.Float("bias", 1))(kPower,
                                                                                      o.Float("beta", 0.75));
}

Results Dropout(Operation& o) {
  Tensor x = o[0], yes = x.Like(1).As(DType::kBool);
  if (o.has(2) && !o.t.is_survey())
    Check(~o[2] | (o.has(1) ? o[1].Is(0) : ~yes), "ValueError", kUnsupported("random numbers")->message);
  return {x, o.outputs > 1 ? yes.Broadcast(x.shape()) : Tensor()};
}

constexpr Translator kRows[] = {
    {"AveragePool",
     [](Operation& o) {
       return Pool(o, "average_pool", PoolInput(o), o.t.Int(o.Int("count_include_pad", 0)));
     }},
    {"BatchNormalization", BatchNormalization, "0 3"},
    {"Conv",
     [](Operation& o) { return Convolve(o, o.Ranked(0, o[1].rank(), o[1].dtype()), o[1], o.Optional(2)); }},
    {"ConvTranspose", ConvTranspose},
    {"Dropout", Dropout, "0 bool"},
    {"Dropout_9", [](Operation& o) -> Results { return {o[0], o[0].Like(1).Broadcast(o[0].shape())}; }},
    {"GlobalAveragePool", [](Operation& o) { return Mean(o[0], SpatialAxes(o[0]), true); }},
    {"GlobalLpPool", GlobalLpPool},
    {"GlobalMaxPool", [](Operation& o) { return o[0].Reduce(kReduceMax, SpatialAxes(o[0]), true); }},
    {"GroupNormalization", GroupNormalization<false>},
    {"GroupNormalization_20", GroupNormalization<true>},
    {"InstanceNormalization",
     [](Operation& o) {
       return CallMeta(o.t, "instance_norm", {o[0].node(), o[1].node(), o[2].node(), Epsilon(o)});
     }},
    {"LayerNormalization", LayerNormalization, "0 f32"},
    {"LpNormalization", LpNormalization},
    {"LpPool",
     [](Operation& o) {
       return Norm(o.Wide(0), o.Int("p", 2), [&](Tensor x) { return Pool(o, "sum_pool", x); });
     }},
    {"LRN", Lrn},
    {"MaxPool", MaxPool, "0 i64"},
    {"MaxUnpool", MaxUnpool},
    {"MeanVarianceNormalization", MeanVarianceNormalization},
    {"RMSNormalization", [](Operation& o) { return NormaliseFrom(o, "rms_norm").As(o[1].dtype()); }, "1"},
};

}  // namespace

Tensor Convolve(const Operation& o, Tensor x, Tensor weights, Tensor bias) {
  Sliding s(o, x);
  if (o.Attribute("kernel_shape") && weights.rank() == x.rank())
    for (auto [i, size] : llvm::enumerate(o.IntList("kernel_shape", s.count, 0)))
      Require(o.t, Equal(weights.dim(2 + i), size), "the kernel_shape does not fit the weights ", weights);
  return CallMeta(o.t, "conv",
                  {x.node(), weights.node(), bias.node(), s.Each(s.strides), s.Padding(), s.Each(s.dilations),
                   o.t.Int(o.Int("group", 1))});
}

Family NetworkOperators() { return kRows; }

}  // namespace sorus::onnx
