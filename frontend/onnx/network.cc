// Convolution, pooling and normalisation.
#include <cmath>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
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
  CheckKernelShape(o, w);
  Shape extra = o.IntList("output_padding", s.count, 0);
  Ints wanted = o.IntList("output_shape");
  if (!wanted.empty() && wanted.size() < s.count) Invalid("the output_shape has too few sizes");
  for (size_t i = 0; i < s.count && (s.rule >= 2 || !wanted.empty()); ++i) {
    Dim full = (s.strides[i] * (x.dim(2 + i) - 1)) + extra[i] + ((w.dim(2 + i) - 1) * s.dilations[i]) + 1;
    Dim excess =
        full - (wanted.empty() ? x.dim(2 + i) * s.strides[i] : Dim(wanted[wanted.size() - s.count + i]));
    if (wanted.empty() && ProvablyAtMost(excess, s.rule == 2 ? -1 : -2))
      Unsupported("an auto_pad with strides so much longer than the kernel, whose meaning is disputed");
    Dim cut = Max(excess, 0), half = FloorDiv(cut, 2);
    extra[i] += cut - excess;
    s.pads[i] = s.rule == 2 ? half : cut - half, s.pads[s.count + i] = cut - s.pads[i];
  }
  s.rule = 0;
  return CallLibrary(o.t, "conv_transpose",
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
                 o.t.Int(o.Flag("ceil_mode"))};
  if (more) operands.push_back(more);
  return CallLibrary(o.t, kind, operands);
}

Results MaxPool(Operation& o) {
  Tensor x = PoolInput(o);
  // ONNX's reference and its runtime both pass over a NaN.
  if (IsFloat(x.dtype())) x = x.Where(x.Is(x), -HUGE_VAL);
  Tensor y = Pool(o, "max_pool", x);
  if (o.outputs < 2) return y;
  Tensor all = Iota(o.t, x.count()), at = Pool(o, "argmax_pool", x, all.Reshape(x.shape()).node());
  if (!o.Flag("storage_order")) return {y, at};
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
    if (o.t.is_shape_only()) return o.Unknown(x.dtype(), wanted);
    // ONNX's tests count the indices in the default shape, and its runtimes and exporters in this one.
    for (auto [given, size] : llvm::zip(wanted, shape))
      Check(x.Int(given).Is(x.Int(size)), kRefusal,
            kUnsupported("an output_shape other than the default, whose meaning is disputed")->message);
  }
  return ScatterElements(kScatter, x.Like(0).Broadcast(Product(shape)), o[1].Flat(), x.Flat(), 0)
      .Reshape(shape);
}

/// sum(|x| ** p) ** (1 / p)
Tensor Norm(Tensor x, int64_t p, function_ref<Tensor(Tensor)> sum) {
  if (p < 1) Unsupported("the value ", p, " of the attribute 'p'");
  return p == 1 ? sum(x(kAbs)) : NormOfSum(sum(p == 2 ? x * x : x(kAbs)(kPower, p)), p);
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
  bool is_spatial = o.Flag("spatial", true), trains = o.Flag("training_mode", o.outputs > 1);
  if (o.Flag("is_test", !trains) == trains) Unsupported("an is_test that does not fit the number of outputs");
  Tensor x = is_spatial && o[0].rank() > 1 ? o[0] : AsMatrix(o[0], 1);
  Tensors given{o[1].Flat(), o[2].Flat(), o[3].Flat(), o[4].Flat()}, used = given;
  if (trains) {
    Ints axes = Sequence(1, x.rank());
    axes[0] = 0;
    Tensor mean = Mean(x.Widened(), axes, true);
    used[2] = mean.Flat().As(given[2].dtype());
    used[3] = Variance(x.Widened(), mean, axes).Flat().As(given[3].dtype());
  }
  Tensor y =
      CallLibrary(o.t, "batch_norm",
                  {x.node(), used[0].node(), used[1].node(), used[2].node(), used[3].node(), Epsilon(o)})
          .Reshape(o[0].shape());
  if (!trains) return y;
  double momentum = o.Float("momentum", 0.9);
  auto running = [&](size_t i) { return (given[i] * momentum) + (used[i] * (1 - momentum)); };
  return {y, running(2), running(3), used[2], used[3]};
}

/// An input of a normalisation, which works in f32 or better, and in f64 if the stash_type says so.
Tensor Stashed(const Operation& o, size_t i) {
  DType stash = o.DTypeOr("stash_type", DType::kF32);
  if (!IsFloat(stash)) Unsupported("the value ", ShortName(stash), " of the attribute 'stash_type'");
  return stash == DType::kF64 ? o[i].As(stash) : o[i];
}

Tensor NormaliseFrom(const Operation& o, StringRef kind) {
  return CallLibrary(o.t, kind,
                     {Stashed(o, 0).node(), Stashed(o, 1).node(), o.has(2) ? Stashed(o, 2).node() : nullptr,
                      o.t.Int(o.Int("axis", -1)), Epsilon(o)});
}

Results LayerNormalization(Operation& o) {
  Tensor y = NormaliseFrom(o, "layer_norm").As(o[0].dtype());
  if (o.outputs < 2) return y;
  DType stash = o.DTypeOr("stash_type", DType::kF32);
  Tensor x = Stashed(o, 0).Widened();
  Ints axes = Sequence(x.axis(o.Int("axis", -1)), x.rank());
  Tensor mean = Mean(x, axes, true);
  Tensor deviation = (Variance(x, mean, axes) + x.With(Epsilon(o)).As(x.dtype()))(kSqrt);
  return {y, mean.As(stash), (x.Like(1) / deviation).As(stash)};
}

/// Up to opset 20, the scale and the bias are for each group, and not for each channel.
template <bool PerGroup>
Tensor GroupNormalization(Operation& o) {
  int64_t groups = o.Int("num_groups");
  auto factor = [&](size_t i) {
    if (!PerGroup) return Stashed(o, i).node();
    return o[i].Insert(1).Broadcast({groups, DivideEvenly(o.t, o[0].dim(1), groups)}).Flat().node();
  };
  return CallLibrary(o.t, "group_norm",
                     {Stashed(o, 0).node(), factor(1), factor(2), o.t.Int(groups), Epsilon(o)})
      .As(o[0].dtype());
}

Tensor MeanVarianceNormalization(Operation& o) {
  Tensor x = o.Wide(0);
  Ints axes = o.Attribute("axes") ? o.IntList("axes") : Ints{0, 2, 3};
  if (axes.empty()) axes = Sequence(0, x.rank());
  Tensor mean = Mean(x, axes, true);
  return (x - mean) / (NormOfSum(Variance(x, mean, axes)) + o.Float("epsilon", 1e-9));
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
  if (o.has(2) && !o.t.is_shape_only())
    Check(~o[2] | (o.has(1) ? o[1].Is(0) : ~yes), kRefusal, kUnsupported("random numbers")->message);
  return {x, o.outputs > 1 ? yes.Broadcast(x.shape()) : Tensor()};
}

/// Up to opset 9, the mask has the input's dtype.
Results OldDropout(Operation& o) { return {o[0], o[0].Like(1).Broadcast(o[0].shape())}; }

/// Up to opset 6, it trains by default.
Results OldestDropout(Operation& o) {
  if (!o.Flag("is_test") && o.Float("ratio", 0.5) != 0 && !o.t.is_shape_only()) Unsupported("random numbers");
  return OldDropout(o);
}

constexpr Translator kRows[] = {
    {"AveragePool",
     [](Operation& o) {
       return Pool(o, "average_pool", PoolInput(o), o.t.Int(o.Flag("count_include_pad")));
     }},
    {"BatchNormalization", BatchNormalization, "0 3"},
    {"Conv",
     [](Operation& o) { return Convolve(o, o.Ranked(0, o[1].rank(), o[1].dtype()), o[1], o.Optional(2)); }},
    {"ConvTranspose", ConvTranspose},
    {"Dropout", Dropout, "0 bool"},
    {"Dropout_6", OldestDropout},
    {"Dropout_9", OldDropout},
    {"GlobalAveragePool", [](Operation& o) { return Mean(o[0], SpatialAxes(o[0]), true); }},
    {"GlobalLpPool", GlobalLpPool},
    {"GlobalMaxPool", [](Operation& o) { return o[0].Reduce(kReduceMax, SpatialAxes(o[0]), true); }},
    {"GroupNormalization", GroupNormalization<false>},
    {"GroupNormalization_20", GroupNormalization<true>},
    {"InstanceNormalization",
     [](Operation& o) {
       return CallLibrary(o.t, "instance_norm", {o[0].node(), o[1].node(), o[2].node(), Epsilon(o)});
     }},
    {"LayerNormalization", LayerNormalization, "0 stash_type|f32"},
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

void CheckKernelShape(const Operation& o, Tensor weights) {
  if (o.IntList("kernel_shape").empty()) return;
  for (auto [i, size] : llvm::enumerate(o.IntList("kernel_shape", weights.rank() - 2, 0)))
    Require(o.t, Equal(weights.dim(2 + i), size), "the kernel_shape does not fit the weights ", weights);
}

Tensor Convolve(const Operation& o, Tensor x, Tensor weights, Tensor bias) {
  Sliding s(o, x);
  if (weights.rank() == x.rank()) CheckKernelShape(o, weights);
  if (s.rule && llvm::any_of(s.pads, [](Dim pad) { return pad != 0; }))
    Invalid("there are both pads and an auto_pad");
  return CallLibrary(o.t, "conv",
                     {x.node(), weights.node(), bias.node(), s.Each(s.strides), s.Padding(),
                      s.Each(s.dilations), o.t.Int(o.Int("group", 1))});
}

Family NetworkOperators() { return kRows; }

}  // namespace sorus::onnx
