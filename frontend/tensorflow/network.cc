// The layers of neural networks. Their channels are last, unless the data_format starts with "NC".
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/sampling.h"
#include "composite/indexing/shapes.h"
#include "frontend/tensorflow/operators.h"

namespace sorus::tensorflow {
namespace {

bool HasChannelsFirst(const Operation& o, int64_t rank) {
  return rank == 5 ? o.Choice("data_format", {"NDHWC", "NCDHW"}) : o.Choice("data_format", {"NHWC", "NCHW"});
}

/// A layer's input with its channels first, and what its attributes say of the spatial axes.
struct Layer {
  Layer(const Operation& o, size_t input, int64_t rank)
      : o(o),
        channel(HasChannelsFirst(o, rank) ? 1 : rank - 1),
        x(o.Ranked(input, rank).OfRank(rank).MoveAxis(channel, 1)) {}

  /// From `width` items for each axis, those of the spatial axes. The others must be `neutral`.
  Shape Spatial(StringRef name, int64_t neutral = 1, size_t width = 1) const {
    Shape kept;
    for (auto [i, item] : llvm::enumerate(o.IntList(name, x.rank() * width, neutral))) {
      if (i >= width && std::cmp_not_equal(i / width, channel)) {
        kept.push_back(item);
      } else if (item != neutral) {
        Unsupported(name, " along the batch or the channels");
      }
    }
    return kept;
  }
  Node* Each(StringRef name) const { return TupleOf(o.t, Spatial(name)); }
  size_t rule() const {
    o.Required("padding");
    size_t given = o.Choice("padding", {"VALID", "SAME", "EXPLICIT"});
    if (given != 2 && o.Attribute("explicit_paddings"))
      Invalid("explicit_paddings need the padding EXPLICIT");
    return given;
  }

  Node* Pairs(ArrayRef<Dim> margins) const {
    Nodes pairs;
    for (; !margins.empty(); margins = margins.drop_front(2))
      pairs.push_back(TupleOf(o.t, margins.take_front(2)));
    return o.t.Tuple(pairs);
  }
  Node* Padding() const { return rule() == 1 ? o.t.Text("same") : Pairs(Spatial("explicit_paddings", 0, 2)); }

  Tensor Restore(Tensor y) const { return y.MoveAxis(1, channel); }
  Tensor Call(StringRef meta, ArrayRef<Node*> operands) const {
    return Restore(CallLibrary(o.t, meta, operands));
  }

  const Operation& o;
  int64_t channel;
  Tensor x;
};

/// [window..., inputs, outputs] as [outputs, inputs, window...].
Tensor Filters(Tensor w) { return w.MoveAxis(-2, 0).MoveAxis(-1, 0); }

Tensor Convolve(const Operation& o, Tensor w) {
  Layer l(o, 0, w.OfRank(3, INT_MAX).rank());
  Dim groups = DivideEvenly(o.t, l.x.dim(1), w.dim(-2));
  return l.Call("conv", {l.x.node(), Filters(w).node(), nullptr, l.Each("strides"), l.Padding(),
                         l.Each("dilations"), o.t.Size(groups)});
}

/// Axes beyond those of one batch all belong to the batch.
Tensor Conv(Operation& o) {
  int64_t extra = o.RankOf(0).value_or(0) - o[1].OfRank(3, INT_MAX).rank();
  if (extra <= 0) return Convolve(o, o[1]);
  Nodes arguments = o.WithInput(0, o[0].Reshape(Joined({Product(o[0].shape().take_front(1 + extra)),
                                                        o[0].shape().drop_front(1 + extra)})));
  Tensor y = Convolve(Operation(o.t, arguments), o[1]);
  return y.Reshape(Joined({o[0].shape().take_front(1 + extra), y.shape().drop_front()}));
}

Tensor Depthwise(Operation& o) {
  Tensor w = o[1].OfRank(4);
  return Convolve(o, w.Reshape({w.dim(0), w.dim(1), 1, w.dim(2) * w.dim(3)}));
}

/// The adjoint of the convolution of an input of the given sizes.
Tensor ConvTranspose(Operation& o) {
  Tensor w = o[1].OfRank(3, INT_MAX);
  Layer l(o, 2, w.rank());
  Shape sizes = o[0].Sizes(), margins = l.Spatial("explicit_paddings", 0, 2), strides = l.Spatial("strides"),
        dilations = l.Spatial("dilations"), extra;
  Dim channels = w.dim(-2);
  if (std::ssize(sizes) == w.rank())
    channels = sizes[l.channel], sizes.erase(sizes.begin() + l.channel), sizes.erase(sizes.begin());
  if (sizes.size() != strides.size()) Invalid("the sizes do not fit filters of type ", w);
  for (size_t i = 0; i < sizes.size(); ++i) {
    Dim full = ((l.x.dim(2 + i) - 1) * strides[i]) + ((w.dim(i) - 1) * dilations[i]) + 1;
    if (l.rule() == 1) margins[2 * i] = FloorDiv(Max(full - sizes[i], 0), 2);
    Dim excess = full - margins[2 * i] - sizes[i];
    margins[(2 * i) + 1] = Max(excess, 0), extra.push_back(Max(excess, 0) - excess);
  }
  return l.Call("conv_transpose",
                {l.x.node(), Filters(w).node(), nullptr, l.Each("strides"), l.Pairs(margins),
                 l.Each("dilations"), o.t.Size(DivideEvenly(o.t, channels, w.dim(-2))), TupleOf(o.t, extra)});
}

template <bool IsMax>
Tensor Pool(Operation& o) {
  Layer l(o, 0, std::ssize(o.IntList("ksize")));
  Tensor x = l.x;
  // Images are pooled from a finite start, which for f64 is that of f32. Volumes start from -inf.
  if (IsMax && x.rank() != 5)
    x = FromFiniteStart(kReduceMax, x, x.dtype() == DType::kF64 ? DType::kF32 : x.dtype());
  if (IsMax && x.rank() == 5 && IsFloat(x.dtype())) x = x.Where(~x.IsNan(), -HUGE_VAL);
  Nodes operands{x.node(), l.Each("ksize"), l.Each("strides"), l.Padding(), o.t.Int(1), o.t.Int(0)};
  if (!IsMax) operands.push_back(o.t.Int(0));
  return l.Call(IsMax ? "max_pool" : "average_pool", operands);
}

Tensor BiasAdd(Operation& o) {
  Tensor x = o[0].OfRank(2, INT_MAX), bias = o[1].OfRank(1);
  int64_t channel = HasChannelsFirst(o, 4) ? 1 : x.rank() - 1;
  Require(o.t, Equal(bias.dim(0), x.dim(channel)), "the bias ", bias, " does not fit the channels of ", x);
  return x + bias.Insert(1, x.rank() - 1 - channel);
}

/// The fourth and fifth results are the batch's mean and biased variance. Outside training TensorFlow leaves
/// their memory as it finds it.
Results FusedBatchNorm(Operation& o) {
  Layer l(o, 0, o.Text("data_format").size() == 5 ? 5 : 4);
  Tensor mean = o[3], variance = o[4], next_mean = mean, next_variance = variance;
  if (o.Flag("is_training", true)) {
    Ints axes = Sequence(1, l.x.rank());
    axes[0] = 0;
    Tensor x = l.x.Widened(), centre = Mean(x, axes, true), count = x.Of(Product(x.ShapeWith(1, 1)));
    next_mean = mean = centre.Flat(), variance = Mean((x - centre) * (x - centre), axes, false);
    next_variance = variance * count / (count - 1)(kMaximum, 1);
    if (double share = o.Float("exponential_avg_factor", 1); share != 1)
      next_mean = (o[3] * (1 - share)) + (next_mean * share),
      next_variance = (o[4] * (1 - share)) + (next_variance * share);
  }
  Tensor y =
      l.Call("batch_norm", NodesOf({l.x, o[1], o[2], mean, variance, mean.Like(o.Float("epsilon", 1e-4))}));
  return {y, next_mean, next_variance, mean, variance, mean.Like(0)};
}

Tensor Lrn(Operation& o) {
  Tensor x = o.Wide(0);
  int64_t radius = o.Int("depth_radius", 5);
  return x / ((MovingSum(x * x, -1, radius, radius) * o.Float("alpha", 1)) + o.Float("bias", 1))(
                 kPower, o.Float("beta", 0.5));
}

/// As TensorFlow interpolates, so that an infinity or a NaN reaches the same elements.
Tensor Interpolate(Tensor x, int64_t axis, Tensor at) {
  Tensor low = Resample(x, axis, at(kFloor), {Filter::kNearest});
  Tensor high = Resample(x, axis, at(kCeil), {Filter::kNearest});
  return low + ((high - low) * (at - at(kFloor)).Insert(1, x.rank() - 1 - axis));
}

template <Filter::Kind Kind>
Tensor Resize(Operation& o) {
  Tensor x = o.Ranked(0, 4).OfRank(4);
  if (Kind != Filter::kNearest) x = x.As(DType::kF32);
  bool on_corners = o.Flag("align_corners"), on_centres = o.Flag("half_pixel_centers");
  if (on_corners && on_centres) Invalid("align_corners cannot go with half_pixel_centers");
  Shape sizes = o[1].Reshape(Dim(2)).Sizes();
  if (ArrayRef(sizes) == x.shape().slice(1, 2)) return x;
  for (int64_t axis : {2, 1}) {
    Dim size = sizes[axis - 1], length = x.dim(axis);
    Tensor at = Iota(o.t, size).As(DType::kF32);
    Tensor scale = on_corners ? at.Of(length - 1) / at.Of(Max(size - 1, 1)) : at.Of(length) / at.Of(size);
    at = on_centres ? (at + 0.5) * scale : at * scale;
    x = Kind == Filter::kNearest ? Resample(x, axis, (on_corners ? at + 0.5 : at)(kFloor), {Kind})
                                 : Interpolate(x, axis, on_centres ? at - 0.5 : at);
  }
  return x;
}

template <bool ToSpace>
Tensor Shuffle(Operation& o) {
  Layer l(o, 0, 4);
  return l.Restore(ToSpace ? DepthToSpace(l.x, o.Int("block_size")) : SpaceToDepth(l.x, o.Int("block_size")));
}

constexpr Translator kRows[] = {
    {"AvgPool", Pool<false>},
    {"AvgPool3D", Pool<false>},
    {"BiasAdd", BiasAdd},
    {"Conv2D", Conv},
    {"Conv2DBackpropInput", ConvTranspose, "1"},
    {"Conv3D", Conv},
    {"Conv3DBackpropInputV2", ConvTranspose, "1"},
    {"DepthToSpace", Shuffle<true>},
    {"DepthwiseConv2dNative", Depthwise},
    {"Elu", [](Operation& o) { return Elu(o.Wide(0), 1); }},
    {"FusedBatchNorm", FusedBatchNorm, "0 1"},
    {"FusedBatchNormV2", FusedBatchNorm, "0 1"},
    {"FusedBatchNormV3", FusedBatchNorm, "0 1"},
    {"LeakyRelu", [](Operation& o) { return LeakyRelu(o.Wide(0), o.Float("alpha", 0.2)); }},
    {"LogSoftmax", [](Operation& o) { return Softmax(o[0], -1, true); }},
    {"LRN", Lrn},
    {"MaxPool", Pool<true>},
    {"MaxPool3D", Pool<true>},
    {"Relu", [](Operation& o) { return o[0](kMaximum, 0); }},
    {"Relu6", [](Operation& o) { return o[0].Clamp(0, 6); }},
    {"ResizeBilinear", Resize<Filter::kLinear>, "f32"},
    {"ResizeNearestNeighbor", Resize<Filter::kNearest>},
    {"Selu", [](Operation& o) { return Elu(o.Wide(0), 1.6732632423543772) * 1.0507009873554805; }},
    {"Sigmoid", Widely<Sigmoid>},
    {"Softmax", [](Operation& o) { return Softmax(o[0], -1); }},
    {"Softplus", Widely<Softplus>},
    {"Softsign", Widely<Softsign>},
    {"SpaceToDepth", Shuffle<false>},
};

}  // namespace

Family NetworkOperators() { return kRows; }

}  // namespace sorus::tensorflow
