#include "composite/networks/convolution.h"

#include <limits>

#include "composite/indexing/pad.h"
#include "composite/indexing/search.h"
#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, Type, Type, Dim> kChannelMismatch{
    "channel-mismatch", "the channels of {0}'s input {1} and weights {2} do not match in {3} groups",
    "ValueError"};
constexpr Diag<StringRef, size_t, Type> kNoOutput{"no-output", "{0} leaves nothing of axis {1} of {2}",
                                                  "ValueError"};

/// The batch and the channels.
constexpr size_t kLead = 2;
/// Enough channels to fill the lanes of vectors.
constexpr int64_t kManyChannels = 32;

/// How windows slide along one spatial axis.
struct Slide {
  Dim size, stride, dilation;
  Margins margins;
  Dim count;

  Dim span() const { return (size - 1) * dilation + 1; }
  /// The length that so many windows cover.
  Dim Reach(Dim windows) const { return (windows - 1) * stride + span(); }
};

struct Sliding {
  StringRef op;
  Type x;
  SmallVector<Slide, 3> axes;
  StringRef rule;          // "same" or "same_lower", or else empty.
  bool rounds_up = false;  // Adds a window that hangs over the end, unless it would start after the data.

  Dim length(size_t i) const { return x->dim(kLead + i); }
  Shape Each(Dim Slide::* field) const {
    return Shape(llvm::map_range(axes, [&](const Slide& axis) { return axis.*field; }));
  }
  Margins Share(Dim total) const {
    Dim half = FloorDiv(Max(total, 0), 2), rest = Max(total, 0) - half;
    return rule == "same" ? Margins{half, rest} : Margins{rest, half};
  }
};

/// An int for each spatial axis, none less than `least`.
Shape PerAxis(GraphBuilder& b, StringRef op, Type x, Type argument, StringRef name, int64_t least = 1) {
  if (!x->is_tensor() || x->rank() <= kLead) throw kBadArgument(op, "input", "an array of rank 3 or more", x);
  Shape values(x->rank() - kLead);
  if (IsSequence(argument) && argument->items().size() != values.size())
    throw kBadArgument(op, name, Str("an int, or one for each of ", values.size(), " axes"), argument);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = SizeOf(IsSequence(argument) ? argument->item(i) : argument, op, name);
    Require(b, AtMost(least, values[i]),
            [&] { return kBadArgument(op, name, Str("at least ", least), argument); });
  }
  return values;
}

/// `options` start with the strides, the padding and the dilations. Leaves the counts unset.
Sliding ReadSliding(GraphBuilder& b, StringRef op, Type x, Type sizes, ArrayRef<Node*> options) {
  Shape size = PerAxis(b, op, x, sizes, "window's sizes");
  Shape stride = PerAxis(b, op, x, options[0]->type, "strides");
  Shape dilation = PerAxis(b, op, x, options[2]->type, "dilations");
  Type padding = options[1]->type;
  const auto* rule = padding->literal<StringRef>();
  if (rule && !llvm::is_contained<StringRef>({"valid", "same", "same_lower"}, *rule))
    throw kBadArgument(op, "padding", "'valid', 'same', 'same_lower' or sizes", padding);
  SmallVector<Margins> margins = MarginsOf(rule ? b.types().Int(0) : padding, size.size(), op);
  Sliding s{op, x, {}, rule && *rule != "valid" ? *rule : ""};
  for (size_t i = 0; i < size.size(); ++i) {
    Require(b, AtMost(0, Min(margins[i].before, margins[i].after)),
            [&] { return kBadArgument(op, "padding", "at least 0", padding); });
    s.axes.push_back({size[i], stride[i], dilation[i], margins[i], 0});
  }
  return s;
}

void CountWindows(GraphBuilder& b, Sliding& s) {
  for (size_t i = 0; i < s.axes.size(); ++i) {
    Slide& axis = s.axes[i];
    if (!s.rule.empty()) {
      axis.count = FloorDiv(s.length(i) + axis.stride - 1, axis.stride);
      axis.margins = s.Share(axis.Reach(axis.count) - s.length(i));
      continue;
    }
    Dim end = axis.margins.before + s.length(i), room = end + axis.margins.after - axis.span();
    axis.count = FloorDiv(room, axis.stride) + 1;
    if (s.rounds_up)
      axis.count = Max(
          axis.count, Min(FloorDiv(room + axis.stride - 1, axis.stride), FloorDiv(end - 1, axis.stride)) + 1);
    Require(b, s.rounds_up ? AtMost(1, axis.count) : AtMost(0, room),
            [&] { return kNoOutput(s.op, kLead + i, s.x); });
  }
}

/// Gives [lead..., size 0, count 0, size 1, count 1, ..., trail...], for x of shape [lead..., spatial...,
/// trail...], with `trailing` axes in the trail.
Num Windows(const Sliding& s, Num x, Node* fill, size_t trailing = 0) {
  SmallVector<Margins> margins;
  for (auto [i, axis] : llvm::enumerate(s.axes)) {
    Margins& own = margins.emplace_back(axis.margins);
    if (s.rounds_up) own.after = Max(axis.Reach(axis.count) - own.before - s.length(i), 0);
  }
  margins.append(trailing, {});
  size_t first = x.rank() - margins.size();
  x = PadWith(x, margins, fill);
  for (auto [i, axis] : llvm::enumerate(s.axes))
    x = x.WithSizes(kWindows, {Dim(first + (2 * i)), axis.size, axis.dilation, axis.count, axis.stride});
  return x;
}

/// first, first + 2, ..., one for each spatial axis.
Shape EveryOther(const Sliding& s, size_t first) {
  return Shape(llvm::map_range(llvm::seq(s.axes.size()), [&](size_t i) { return Dim(first + (2 * i)); }));
}

Num ChannelsLast(Num x) { return x.MoveAxis(1, -1); }
Num ChannelsFirst(Num x) { return x.MoveAxis(-1, 1); }
/// A new row-major array.
Num Copy(Num x) { return x.With(x.builder().Call("core.copy", x.node())); }

/// Reduces each window of each channel, with the channels last so that they fill the lanes of vectors. The
/// taps, if any, multiply the windows.
Num ReduceChannelsLast(const Sliding& s, const OpDef& reduction, Num x, Node* fill, Num taps = {}) {
  Num terms = Windows(s, ChannelsLast(x), fill, 1);
  return Copy(ChannelsFirst((taps ? terms * taps : terms).WithSizes(reduction, EveryOther(s, 1))));
}

/// What both kinds of convolution read from their first seven arguments.
struct Convolution : Sliding {
  Num input, weights, bias;  // No half is left, since its sums would lose too much. The bias may be null.
  DType dtype;
  Dim groups, inputs, outputs;  // The channels are those of one group.

  Num Finish(Num y) const {
    if (bias) y = y + bias.As(y.dtype()).Insert(1, axes.size());
    return y.As(dtype);
  }
};

Convolution ReadConvolution(GraphBuilder& b, StringRef op, ArrayRef<Node*> arguments, bool transposed) {
  Type x = arguments[0]->type, w = arguments[1]->type, bias = arguments[2]->type;
  if (!x->is_tensor() || x->rank() <= kLead) throw kBadArgument(op, "input", "an array of rank 3 or more", x);
  if (!w->is_tensor() || w->rank() != x->rank())
    throw kBadArgument(op, "weights", Str("an array of rank ", x->rank()), w);
  Type sizes = b.types().Tuple(
      llvm::map_to_vector(w->shape().drop_front(kLead), [&](Dim size) { return b.types().Int(size); }));
  Sliding s = ReadSliding(b, op, x, sizes, arguments.drop_front(3));
  Dim groups = SizeOf(arguments[6]->type, op, "groups");
  Require(b, AtMost(1, groups), [&] { return kBadArgument(op, "groups", "at least 1", arguments[6]->type); });

  // The first axis of the weights runs over all groups, and the second within one.
  Dim inputs = FloorDiv(w->dim(0), groups), outputs = w->dim(1);
  if (!transposed) std::swap(inputs, outputs);
  auto mismatch = [&] { return kChannelMismatch(op, x, w, groups); };
  Require(b, Equal(Mod(w->dim(0), groups), 0), mismatch);
  Require(b, Equal(x->dim(1), inputs * groups), mismatch);
  Promotion promotion = Promotion().Add({x->dtype()}).Add({w->dtype()});
  if (!bias->literal<None>()) {
    auto wrong = [&] {
      return kBadArgument(op, "bias", Str("None or a vector of size ", outputs * groups), bias);
    };
    if (!bias->is_tensor() || bias->rank() != 1) throw wrong();
    Require(b, Equal(bias->dim(0), outputs * groups), wrong);
    promotion.Add({bias->dtype()});
  }
  DType dtype = promotion.result().dtype;
  auto widened = [&](Node* each) { return Num(b, each).As(IsHalf(dtype) ? DType::kF32 : dtype); };
  Num offsets = bias->literal<None>() ? Num() : Num(b, arguments[2]);
  return {s, widened(arguments[0]), widened(arguments[1]), offsets, dtype, groups, inputs, outputs};
}

/// With the channels last, a window is a few long runs of memory, and the weights are the operand that the
/// matrix kernel packs. The transposes of successive layers cancel.
Num ConvolveChannelsLast(const Convolution& c) {
  Shape counts = c.Each(&Slide::count);
  Shape order = Joined({Dim(0), EveryOther(c, 2), EveryOther(c, 1), Dim((2 * counts.size()) + 1)});
  Num windows = Windows(c, ChannelsLast(c.input), c.input.Like(0), 1).WithSizes(kTranspose, order);
  Dim batch = c.x->dim(0), depth = c.inputs * Product(c.Each(&Slide::size));
  Num weights = ChannelsLast(c.weights).Reshape({c.outputs, depth});
  Num y = windows.Reshape({batch * Product(counts), depth})(kMatmul, weights.Transposed());
  return ChannelsFirst(y.Reshape(Joined({batch, counts, c.outputs})));
}

/// What each kind of pooling reads from its first six arguments.
Sliding ReadPooling(GraphBuilder& b, StringRef op, ArrayRef<Node*> arguments) {
  Sliding s = ReadSliding(b, op, arguments[0]->type, arguments[1]->type, arguments.drop_front(2));
  s.rounds_up = ConstantOf(arguments[5]->type, op, "ceil_mode") != 0;
  CountWindows(b, s);
  return s;
}

Num Pool(const Sliding& s, const OpDef& reduction, Num x, Node* fill) {
  if (ProvablyAtMost(kManyChannels, x.dim(1))) return ReduceChannelsLast(s, reduction, x, fill);
  return Windows(s, x, fill).WithSizes(reduction, EveryOther(s, kLead));
}

Number Least(DType dtype) {
  return IsInexact(dtype)  ? Number({dtype}, -std::numeric_limits<double>::infinity())
         : IsSigned(dtype) ? Number({dtype}, uint64_t{1} << ((8 * ByteSize(dtype)) - 1))
                           : Number({dtype});
}

/// How many elements of each window along one axis lie in [low, high), counted from the start of the padding.
Num CountInside(GraphBuilder& b, const Slide& axis, Dim low, Dim high) {
  Num starts = Iota(b, axis.count) * b.Size(axis.stride);
  auto below = [&](Dim limit) {
    Num gaps = (starts.Int(limit + axis.dilation - 1) - starts)(kFloorDivide, b.Size(axis.dilation));
    return gaps.Clamp(b.Int(0), b.Size(axis.size));
  };
  return below(high) - below(low);
}

}  // namespace

Node* GenerateConv(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Convolution c = ReadConvolution(b, "conv", arguments, false);
  CountWindows(b, c);
  Dim batch = c.x->dim(0);
  Shape sizes = c.Each(&Slide::size), counts = c.Each(&Slide::count), taps;
  for (Dim size : sizes) taps.append({size, 1});
  Num zero = c.input.Like(0), y;
  if (c.inputs == 1 && c.outputs == 1 && ProvablyAtMost(kManyChannels, c.groups)) {
    Num weights = c.weights.MoveAxis(0, -1).Reshape(Joined({taps, c.groups}));
    return c.Finish(ReduceChannelsLast(c, kReduceSum, c.input, zero, weights));
  }
  if (c.groups == 1 && ProvablyAtMost(kManyChannels, c.outputs))
    return c.Finish(Copy(ConvolveChannelsLast(c)));
  if (c.inputs == 1 && ProvablyAtMost(c.outputs, 4)) {
    // With so few uses of each element, laying the windows out would cost more than the sums.
    Num windows =
        Windows(c, c.input.Reshape(Joined({{batch, c.groups, 1}, c.x->shape().drop_front(kLead)})), zero);
    y = windows * c.weights.Reshape(Joined({{c.groups, c.outputs}, taps}));
    y = y.WithSizes(kReduceSum, EveryOther(c, kLead + 1));
  } else {
    Shape order = Joined({{0, 1}, EveryOther(c, kLead), EveryOther(c, kLead + 1)});
    Num windows = Windows(c, c.input, zero).WithSizes(kTranspose, order);
    Dim depth = c.inputs * Product(sizes);
    y = c.weights.Reshape({c.groups, c.outputs, depth})(
        kMatmul, windows.Reshape({batch, c.groups, depth, Product(counts)}));
  }
  return c.Finish(y.Reshape(Joined({{batch, c.groups * c.outputs}, counts})));
}

Node* GenerateConvTranspose(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Convolution c = ReadConvolution(b, "conv_transpose", arguments, true);
  Shape extra = PerAxis(b, c.op, c.x, arguments[7]->type, "output_padding", 0);
  Shape sizes = c.Each(&Slide::size), lead{c.x->dim(0), c.groups * c.outputs}, order{0, 1};
  ArrayRef<Dim> lengths = c.x->shape().drop_front(kLead);
  Num weights = c.weights.Reshape({c.groups, c.inputs, c.outputs * Product(sizes)});
  Num y = weights.Transposed()(kMatmul, c.input.Reshape({lead[0], c.groups, c.inputs, Product(lengths)}));
  for (size_t i = 0; i < sizes.size(); ++i) order.append({Dim(kLead + i), Dim(kLead + sizes.size() + i)});
  y = y.Reshape(Joined({lead, sizes, lengths})).WithSizes(kTranspose, order);

  SmallVector<Node*> crop{nullptr};
  for (Dim size : lead) crop.append({b.Int(0), b.Size(size), b.Int(1)});
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Slide& axis = c.axes[i];
    Dim full = axis.Reach(lengths[i]) + extra[i];
    Dim kept = c.rule.empty() ? full - axis.margins.before - axis.margins.after : lengths[i] * axis.stride;
    Dim start = c.rule.empty() ? axis.margins.before : c.Share(full - kept).before;
    for (Dim size : {lengths[i], kept})
      Require(b, AtMost(1, size), [&] { return kNoOutput(c.op, kLead + i, c.x); });
    y = y.WithSizes(kOverlapAdd, {Dim(kLead + i), Max(full, kept), axis.dilation, axis.stride});
    crop.append({b.Size(start), b.Size(kept), b.Int(1)});
  }
  crop[0] = y;
  return Copy(c.Finish(y.With(b.Call(kSlice, crop))));
}

Node* GenerateMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Sliding s = ReadPooling(b, "max_pool", arguments);
  return Pool(s, kReduceMax, {b, arguments[0]}, b.Const(Least(s.x->dtype())));
}

Node* GenerateArgMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Sliding s = ReadPooling(b, "argmax_pool", arguments);
  Shape kept(s.x->shape().take_front(kLead)), axes = EveryOther(s, kLead);
  for (const Slide& axis : s.axes) kept.append({1, axis.count});
  Num values = Windows(s, {b, arguments[0]}, b.Const(Least(s.x->dtype()))), none = values.Int(INT64_MAX);
  Num greatest = values.WithSizes(kReduceMax, axes).Reshape(kept);
  return FindExtremes(values, greatest, Windows(s, {b, arguments[6]}, none), none)
      .WithSizes(kReduceMin, axes);
}

Node* GenerateSumPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Sliding s = ReadPooling(b, "sum_pool", arguments);
  return Pool(s, kReduceSum, {b, arguments[0]}, b.Const(Number({s.x->dtype()})));
}

Node* GenerateAveragePool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Sliding s = ReadPooling(b, "average_pool", arguments);
  int64_t count_padding = ConstantOf(arguments[6]->type, s.op, "count_padding");
  if (!IsInexact(s.x->dtype())) throw kBadArgument(s.op, "input", "of floats", s.x);
  Num x = Num(b, arguments[0]).Widened(), sums = Pool(s, kReduceSum, x, x.Like(0)), terms = x.Int(1);
  for (auto [i, axis] : llvm::enumerate(s.axes)) {
    auto [before, after] = axis.margins;
    Dim low = count_padding ? 0 : before, high = before + s.length(i) + (count_padding ? after : 0);
    bool always_full = low == 0 && ((!s.rounds_up && (count_padding || after == 0)) ||
                                    ProvablyAtMost(axis.Reach(axis.count), high));
    terms = terms * (always_full ? x.Int(axis.size)
                                 : CountInside(b, axis, low, high).Insert(1, s.axes.size() - i - 1));
  }
  return x.With(b.Call("ufunc.divide", {sums, terms.As(x.dtype())})).As(s.x->dtype());
}

}  // namespace sorus
