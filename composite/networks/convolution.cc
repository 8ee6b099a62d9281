#include "composite/networks/convolution.h"

#include <limits>

#include "composite/arithmetic/multitype.h"
#include "composite/indexing/pad.h"
#include "composite/operands.h"
#include "composite/sequences/zip.h"
#include "ops/ops.h"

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
  StringRef rule;  // "same" or "same_lower", or else empty.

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
Result<Shape> PerAxis(GraphBuilder& b, StringRef op, Type x, Type argument, StringRef name,
                      int64_t least = 1) {
  if (!x->is_tensor() || x->rank() <= kLead)
    return kBadArgument(op, "input", "an array of rank 3 or more", x);
  Shape values(x->rank() - kLead);
  if (IsSequence(argument) && argument->items().size() != values.size())
    return kBadArgument(op, name, Str("an int, or one for each of ", values.size(), " axes"), argument);
  for (size_t i = 0; i < values.size(); ++i) {
    SORUS_TRY(values[i], SizeOf(IsSequence(argument) ? argument->item(i) : argument, op, name));
    SORUS_CHECK(Require(b, AtMost(least, values[i]),
                        [&] { return kBadArgument(op, name, Str("at least ", least), argument); }));
  }
  return values;
}

/// `options` start with the strides, the padding and the dilations. Leaves the counts unset.
Result<Sliding> ReadSliding(GraphBuilder& b, StringRef op, Type x, Type sizes, ArrayRef<Node*> options) {
  SORUS_TRY(Shape size, PerAxis(b, op, x, sizes, "window's sizes"));
  SORUS_TRY(Shape stride, PerAxis(b, op, x, options[0]->type, "strides"));
  SORUS_TRY(Shape dilation, PerAxis(b, op, x, options[2]->type, "dilations"));
  Type padding = options[1]->type;
  const auto* rule = padding->literal<StringRef>();
  if (rule && !llvm::is_contained<StringRef>({"valid", "same", "same_lower"}, *rule))
    return kBadArgument(op, "padding", "'valid', 'same', 'same_lower' or sizes", padding);
  SORUS_TRY(SmallVector<Margins> margins, MarginsOf(rule ? b.types().Int(0) : padding, size.size(), op));
  Sliding s{op, x, {}, rule && *rule != "valid" ? *rule : ""};
  for (size_t i = 0; i < size.size(); ++i) {
    SORUS_CHECK(Require(b, AtMost(0, Min(margins[i].before, margins[i].after)),
                        [&] { return kBadArgument(op, "padding", "at least 0", padding); }));
    s.axes.push_back({size[i], stride[i], dilation[i], margins[i], 0});
  }
  return s;
}

/// Rounding up adds a window that hangs over the end, unless it would start after the data.
Status CountWindows(GraphBuilder& b, Sliding& s, bool round_up) {
  for (size_t i = 0; i < s.axes.size(); ++i) {
    Slide& axis = s.axes[i];
    if (!s.rule.empty()) {
      axis.count = FloorDiv(s.length(i) + axis.stride - 1, axis.stride);
      axis.margins = s.Share(axis.Reach(axis.count) - s.length(i));
      continue;
    }
    Dim end = axis.margins.before + s.length(i), room = end + axis.margins.after - axis.span();
    axis.count = FloorDiv(room, axis.stride) + 1;
    if (round_up)
      axis.count = Max(
          axis.count, Min(FloorDiv(room + axis.stride - 1, axis.stride), FloorDiv(end - 1, axis.stride)) + 1);
    SORUS_CHECK(Require(b, round_up ? AtMost(1, axis.count) : AtMost(0, room),
                        [&] { return kNoOutput(s.op, kLead + i, s.x); }));
  }
  return Ok();
}

/// Gives [lead..., size 0, count 0, size 1, count 1, ..., trail...], for x of shape [lead..., spatial...,
/// trail...].
Node* Windows(GraphBuilder& b, const Sliding& s, Node* x, ArrayRef<Dim> lead, Node* fill,
              bool round_up = false, ArrayRef<Dim> trail = {}) {
  SmallVector<Margins> margins;
  for (auto [i, axis] : llvm::enumerate(s.axes)) {
    Margins& own = margins.emplace_back(axis.margins);
    if (round_up) own.after = Max(axis.Reach(axis.count) - own.before - s.length(i), 0);
  }
  margins.append(trail.size(), {});
  x = PadWith(b, x, Joined({lead, s.x->shape().drop_front(kLead), trail}), margins, fill);
  for (auto [i, axis] : llvm::enumerate(s.axes))
    x = CallWithSizes(b, kWindows, x,
                      {Dim(lead.size() + (2 * i)), axis.size, axis.dilation, axis.count, axis.stride});
  return x;
}

/// first, first + 2, ..., one for each spatial axis.
Shape EveryOther(const Sliding& s, size_t first) {
  return Shape(llvm::map_range(llvm::seq(s.axes.size()), [&](size_t i) { return Dim(first + (2 * i)); }));
}

/// The order that puts the channels last, and the one that puts them back.
Shape ChannelsLast(const Sliding& s) { return Joined({Dim(0), Axes(kLead, s.axes.size()), Dim(1)}); }
Shape ChannelsFirst(const Sliding& s) {
  return Joined({{0, Dim(s.axes.size() + 1)}, Axes(1, s.axes.size())});
}

/// Reduces each window of each channel, with the channels last so that they fill the lanes of vectors. The
/// taps, if any, multiply the windows.
Node* ReduceChannelsLast(GraphBuilder& b, const Sliding& s, const OpDef& reduction, Node* x, Node* fill,
                         bool round_up, Node* taps = nullptr) {
  Node* terms = Windows(b, s, CallWithSizes(b, kTranspose, x, ChannelsLast(s)), s.x->dim(0), fill, round_up,
                        s.x->dim(1));
  Node* y = CallWithSizes(b, reduction, taps ? b.Call(kMultiply, {terms, taps}) : terms, EveryOther(s, 1));
  return b.Call("core.copy", CallWithSizes(b, kTranspose, y, ChannelsFirst(s)));
}

/// Sums of halves would lose too much, and have no kernel.
DType Wide(DType dtype) { return IsHalf(dtype) ? DType::kF32 : dtype; }

/// What both kinds of convolution read from their first seven arguments.
struct Convolution : Sliding {
  Node *input, *weights, *bias;
  DType dtype;
  Dim groups, inputs, outputs;  // The channels are those of one group.

  Node* Finish(GraphBuilder& b, Node* y) const {
    if (!bias->type->literal<None>())
      y = b.Call(kAdd, {y, Reshape(b, b.Cast(bias, {Wide(dtype)}),
                                   Joined({bias->type->shape(), Ones(axes.size())}))});
    return dtype == Wide(dtype) ? y : b.Cast(y, {dtype});
  }
};

Result<Convolution> ReadConvolution(GraphBuilder& b, StringRef op, ArrayRef<Node*> arguments,
                                    bool transposed) {
  Type x = arguments[0]->type, w = arguments[1]->type, bias = arguments[2]->type;
  if (!x->is_tensor() || x->rank() <= kLead)
    return kBadArgument(op, "input", "an array of rank 3 or more", x);
  if (!w->is_tensor() || w->rank() != x->rank())
    return kBadArgument(op, "weights", Str("an array of rank ", x->rank()), w);
  Type sizes = b.types().Tuple(
      llvm::map_to_vector(w->shape().drop_front(kLead), [&](Dim size) { return b.types().Int(size); }));
  SORUS_TRY(Sliding s, ReadSliding(b, op, x, sizes, arguments.drop_front(3)));
  SORUS_TRY(Dim groups, SizeOf(arguments[6]->type, op, "groups"));
  SORUS_CHECK(Require(b, AtMost(1, groups),
                      [&] { return kBadArgument(op, "groups", "at least 1", arguments[6]->type); }));

  // The first axis of the weights runs over all groups, and the second within one.
  Dim inputs = FloorDiv(w->dim(0), groups), outputs = w->dim(1);
  if (!transposed) std::swap(inputs, outputs);
  auto mismatch = [&] { return kChannelMismatch(op, x, w, groups); };
  SORUS_CHECK(Require(b, Equal(Mod(w->dim(0), groups), 0), mismatch));
  SORUS_CHECK(Require(b, Equal(x->dim(1), inputs * groups), mismatch));
  Promotion promotion = Promotion().Add({x->dtype()}).Add({w->dtype()});
  if (!bias->literal<None>()) {
    auto wrong = [&] {
      return kBadArgument(op, "bias", Str("None or a vector of size ", outputs * groups), bias);
    };
    if (!bias->is_tensor() || bias->rank() != 1) return wrong();
    SORUS_CHECK(Require(b, Equal(bias->dim(0), outputs * groups), wrong));
    promotion.Add({bias->dtype()});
  }
  DType dtype = promotion.result().dtype;
  return Convolution{s,
                     b.Cast(arguments[0], {Wide(dtype)}),
                     b.Cast(arguments[1], {Wide(dtype)}),
                     arguments[2],
                     dtype,
                     groups,
                     inputs,
                     outputs};
}

/// With the channels last, a window is a few long runs of memory, and the weights are the operand that the
/// matrix kernel packs. The transposes of successive layers cancel.
Node* ConvolveChannelsLast(GraphBuilder& b, const Convolution& c, Node* zero) {
  size_t count = c.axes.size();
  Shape last = ChannelsLast(c);
  Shape counts = c.Each(&Slide::count);
  Node* windows =
      Windows(b, c, CallWithSizes(b, kTranspose, c.input, last), c.x->dim(0), zero, false, c.inputs);
  windows = CallWithSizes(b, kTranspose, windows,
                          Joined({Dim(0), EveryOther(c, 2), EveryOther(c, 1), Dim((2 * count) + 1)}));
  Dim depth = c.inputs * Product(c.Each(&Slide::size));
  Node* weights = Reshape(b, CallWithSizes(b, kTranspose, c.weights, last), {c.outputs, depth});
  Node* y = b.Call(kMatmul, {Reshape(b, windows, {c.x->dim(0) * Product(counts), depth}),
                             CallWithSizes(b, kTranspose, weights, {1, 0})});
  return CallWithSizes(b, kTranspose, Reshape(b, y, Joined({c.x->dim(0), counts, c.outputs})),
                       ChannelsFirst(c));
}

/// What both kinds of pooling read from their first six arguments.
struct Pooling : Sliding {
  bool round_up;

  Node* Reduce(GraphBuilder& b, const OpDef& reduction, Node* input, Number fill) const {
    if (ProvablyAtMost(kManyChannels, x->dim(1)))
      return ReduceChannelsLast(b, *this, reduction, input, b.Const(fill), round_up);
    return CallWithSizes(b, reduction,
                         Windows(b, *this, input, x->shape().take_front(kLead), b.Const(fill), round_up),
                         EveryOther(*this, kLead));
  }
};

Result<Pooling> ReadPooling(GraphBuilder& b, StringRef op, ArrayRef<Node*> arguments) {
  SORUS_TRY(Sliding s, ReadSliding(b, op, arguments[0]->type, arguments[1]->type, arguments.drop_front(2)));
  SORUS_TRY(int64_t round_up, ConstantOf(arguments[5]->type, op, "ceil_mode"));
  SORUS_CHECK(CountWindows(b, s, round_up));
  return Pooling{s, round_up != 0};
}

Number Least(DType dtype) {
  return IsInexact(dtype)  ? Number({dtype}, -std::numeric_limits<double>::infinity())
         : IsSigned(dtype) ? Number({dtype}, uint64_t{1} << ((8 * ByteSize(dtype)) - 1))
                           : Number({dtype});
}

/// How many elements of each window along one axis lie in [low, high), counted from the start of the padding.
Node* CountInside(GraphBuilder& b, const Slide& axis, Dim low, Dim high) {
  Node* starts = b.Call(kMultiply, {b.Call(kIota, b.Size(axis.count)), b.Size(axis.stride)});
  auto below = [&](Dim limit) {
    Node* gaps = b.Call(kFloorDivide, {b.Call(kSubtract, {b.Size(limit + axis.dilation - 1), starts}),
                                       b.Size(axis.dilation)});
    return b.Call(kMinimum, {b.Call(kMaximum, {gaps, b.Int(0)}), b.Size(axis.size)});
  };
  return b.Call(kSubtract, {below(high), below(low)});
}

}  // namespace

Result<Node*> GenerateConv(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 7) return NoOverload("conv", arguments);
  SORUS_TRY(Convolution c, ReadConvolution(b, "conv", arguments, false));
  SORUS_CHECK(CountWindows(b, c, false));
  Dim batch = c.x->dim(0);
  Shape sizes = c.Each(&Slide::size), counts = c.Each(&Slide::count);
  Node *zero = b.Const(Number({Wide(c.dtype)})), *y = nullptr;
  if (c.inputs == 1 && c.outputs == 1 && ProvablyAtMost(kManyChannels, c.groups)) {
    Shape taps;
    for (Dim size : sizes) taps.append({size, 1});
    Node* weights =
        Reshape(b, CallWithSizes(b, kTranspose, c.weights, Joined({Axes(1, sizes.size() + 1), Dim(0)})),
                Joined({taps, c.groups}));
    return c.Finish(b, ReduceChannelsLast(b, c, kReduceSum, c.input, zero, false, weights));
  }
  if (c.groups == 1 && ProvablyAtMost(kManyChannels, c.outputs))
    return c.Finish(b, b.Call("core.copy", ConvolveChannelsLast(b, c, zero)));
  if (c.inputs == 1 && ProvablyAtMost(c.outputs, 4)) {
    // With so few uses of each element, laying the windows out would cost more than the sums.
    Shape lead{batch, c.groups, 1}, taps{c.groups, c.outputs};
    for (Dim size : sizes) taps.append({size, 1});
    Node* windows =
        Windows(b, c, Reshape(b, c.input, Joined({lead, c.x->shape().drop_front(kLead)})), lead, zero);
    y = CallWithSizes(b, kReduceSum, b.Call(kMultiply, {windows, Reshape(b, c.weights, taps)}),
                      EveryOther(c, lead.size()));
  } else {
    Node* windows = Windows(b, c, c.input, c.x->shape().take_front(kLead), zero);
    windows = CallWithSizes(b, kTranspose, windows,
                            Joined({{0, 1}, EveryOther(c, kLead), EveryOther(c, kLead + 1)}));
    Dim depth = c.inputs * Product(sizes);
    y = b.Call(kMatmul, {Reshape(b, c.weights, {c.groups, c.outputs, depth}),
                         Reshape(b, windows, {batch, c.groups, depth, Product(counts)})});
  }
  return c.Finish(b, Reshape(b, y, Joined({{batch, c.groups * c.outputs}, counts})));
}

Result<Node*> GenerateConvTranspose(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 8) return NoOverload("conv_transpose", arguments);
  SORUS_TRY(Convolution c, ReadConvolution(b, "conv_transpose", arguments, true));
  SORUS_TRY(Shape extra, PerAxis(b, c.op, c.x, arguments[7]->type, "output_padding", 0));
  Shape sizes = c.Each(&Slide::size), lead{c.x->dim(0), c.groups * c.outputs}, order{0, 1};
  ArrayRef<Dim> lengths = c.x->shape().drop_front(kLead);
  Node* weights = Reshape(b, c.weights, {c.groups, c.inputs, c.outputs * Product(sizes)});
  Node* y = b.Call(kMatmul, {CallWithSizes(b, kTranspose, weights, {0, 2, 1}),
                             Reshape(b, c.input, {lead[0], c.groups, c.inputs, Product(lengths)})});
  for (size_t i = 0; i < sizes.size(); ++i)
    order.push_back(kLead + i), order.push_back(kLead + sizes.size() + i);
  y = CallWithSizes(b, kTranspose, Reshape(b, y, Joined({lead, sizes, lengths})), order);

  SmallVector<Node*> crop{nullptr};
  for (Dim size : lead) crop.append({b.Int(0), b.Size(size), b.Int(1)});
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Slide& axis = c.axes[i];
    Dim full = axis.Reach(lengths[i]) + extra[i];
    Dim kept = c.rule.empty() ? full - axis.margins.before - axis.margins.after : lengths[i] * axis.stride;
    Dim start = c.rule.empty() ? axis.margins.before : c.Share(full - kept).before;
    for (Dim size : {lengths[i], kept})
      SORUS_CHECK(Require(b, AtMost(1, size), [&] { return kNoOutput(c.op, kLead + i, c.x); }));
    y = CallWithSizes(b, kOverlapAdd, y, {Dim(kLead + i), Max(full, kept), axis.dilation, axis.stride});
    crop.append({b.Size(start), b.Size(kept), b.Int(1)});
  }
  crop[0] = y;
  return b.Call("core.copy", c.Finish(b, b.Call(kSlice, crop)));
}

Result<Node*> GenerateMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 6) return NoOverload("max_pool", arguments);
  SORUS_TRY(Pooling p, ReadPooling(b, "max_pool", arguments));
  return p.Reduce(b, kReduceMax, arguments[0], Least(p.x->dtype()));
}

Result<Node*> GenerateArgMaxPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 7) return NoOverload("argmax_pool", arguments);
  SORUS_TRY(Pooling p, ReadPooling(b, "argmax_pool", arguments));
  Shape lead(p.x->shape().take_front(kLead)), kept = lead, axes = EveryOther(p, kLead);
  for (const Slide& axis : p.axes) kept.append({1, axis.count});
  Node *none = b.Int(INT64_MAX),
       *values = Windows(b, p, arguments[0], lead, b.Const(Least(p.x->dtype())), p.round_up);
  Node* wins = b.Call(kEqual, {values, Reshape(b, CallWithSizes(b, kReduceMax, values, axes), kept)});
  wins = b.Call(kOr, {wins, b.Call(kNotEqual, {values, values})});
  Node* labels = b.Call(kSelect, {wins, Windows(b, p, arguments[6], lead, none, p.round_up), none});
  return CallWithSizes(b, kReduceMin, labels, axes);
}

Result<Node*> GenerateSumPool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 6) return NoOverload("sum_pool", arguments);
  SORUS_TRY(Pooling p, ReadPooling(b, "sum_pool", arguments));
  return p.Reduce(b, kReduceSum, arguments[0], Number({p.x->dtype()}));
}

Result<Node*> GenerateAveragePool(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 7) return NoOverload("average_pool", arguments);
  SORUS_TRY(Pooling p, ReadPooling(b, "average_pool", arguments));
  SORUS_TRY(int64_t count_padding, ConstantOf(arguments[6]->type, p.op, "count_padding"));
  if (!IsInexact(p.x->dtype())) return kBadArgument(p.op, "input", "of floats", p.x);
  NumberType wide{Wide(p.x->dtype())};
  Node* sums = p.Reduce(b, kReduceSum, b.Cast(arguments[0], wide), Number(wide));
  Node* terms = b.Int(1);
  for (auto [i, axis] : llvm::enumerate(p.axes)) {
    auto [before, after] = axis.margins;
    Dim low = count_padding ? 0 : before, high = before + p.length(i) + (count_padding ? after : 0);
    bool always_full = low == 0 && ((!p.round_up && (count_padding || after == 0)) ||
                                    ProvablyAtMost(axis.Reach(axis.count), high));
    Node* own = always_full ? b.Size(axis.size)
                            : Reshape(b, CountInside(b, axis, low, high),
                                      Joined({axis.count, Ones(p.axes.size() - i - 1)}));
    terms = b.Call(kMultiply, {terms, own});
  }
  return b.Cast(b.Call("ufunc.divide", {sums, b.Cast(terms, wide)}), {p.x->dtype()});
}

}  // namespace sorus
