#include "composite/indexing/pad.h"

#include "composite/arithmetic/ufunc.h"
#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<size_t, Type> kCropsTooMuch{
    "bad-padding", "the padding crops more than all of axis {0} of {1}", "ValueError"};
constexpr Diag<size_t, Type> kNothingToRepeat{
    "bad-padding", "axis {0} of {1} has no elements to fill its padding with", "ValueError"};

/// The positions along an axis that those beyond its ends repeat.
Num Origins(Num positions, Dim length, StringRef mode) {
  if (mode == "edge") return positions.Clamp(positions.Int(0), positions.Int(length - 1));
  Dim period = mode == "wrap" ? length : mode == "symmetric" ? 2 * length : Max(2 * length - 2, 1);
  Num phase = positions(kRemainder, positions.Int(period));
  return mode == "wrap" ? phase : phase(kMinimum, phase.Int(period - (mode == "symmetric")) - phase);
}

/// Crops last, since a negative margin may also take away what the other side adds.
Node* PadWithConstant(GraphBuilder& b, Node* x, ArrayRef<Margins> margins, Node* fill) {
  Type type = x->type;
  SmallVector<Margins> added;
  SmallVector<Node*> crop{nullptr};
  bool crops = false;
  for (size_t axis = 0; axis < margins.size(); ++axis) {
    auto [before, after] = margins[axis];
    Dim length = before + type->dim(axis) + after;
    Require(b, AtMost(0, length), [&] { return kCropsTooMuch(axis, type); });
    added.push_back({Max(before, 0), Max(after, 0)});
    crop.append({b.Size(Max(-before, 0)), b.Size(length), b.Int(1)});
    crops |= added.back().before != before || added.back().after != after;
  }
  crop[0] = PadWith({b, x}, added, fill);
  return b.Call("core.copy", crops ? b.Call(kSlice, crop) : crop[0]);
}

}  // namespace

SmallVector<Margins> MarginsOf(Type argument, size_t count, StringRef op) {
  auto wrong = [&] {
    return kBadArgument(op, "padding", Str("an int, or an int or a pair for each of ", count, " axes"),
                        argument);
  };
  if (IsSequence(argument) && argument->items().size() != count) throw wrong();
  SmallVector<Margins> margins(count);
  for (size_t i = 0; i < count; ++i) {
    Type both = IsSequence(argument) ? argument->item(i) : argument;
    if (IsSequence(both) && both->items().size() != 2) throw wrong();
    margins[i].before = SizeOf(IsSequence(both) ? both->item(0) : both, op, "padding");
    margins[i].after = SizeOf(IsSequence(both) ? both->item(1) : both, op, "padding");
  }
  return margins;
}

Num PadWith(Num x, ArrayRef<Margins> margins, Node* fill) {
  GraphBuilder& b = x.builder();
  Shape padded;
  Nodes operands{nullptr, x};
  for (size_t axis = 0, lead = x->rank() - margins.size(); axis < x->rank(); ++axis) {
    Margins own = axis < lead ? Margins() : margins[axis - lead];
    padded.push_back(own.before + x->dim(axis) + own.after);
    operands.append({b.Size(own.before), b.Size(x->dim(axis)), b.Int(1)});
  }
  if (x.shape().equals(padded)) return x;
  operands[0] = x.With(fill).Broadcast(padded);
  return x.With(b.Call(kUpdate, operands));
}

Node* GeneratePadOrigins(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[2]->type->literal<StringRef>()) throw NoOverload("pad_origins", arguments);
  return Origins({b, arguments[0]}, SizeOf(arguments[1]->type, "pad", "length"),
                 *arguments[2]->type->literal<StringRef>());
}

Node* GeneratePad(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Type type = arguments[0]->type, value = arguments[3]->type;
  const auto* mode = arguments[2]->type->literal<StringRef>();
  if (!type->is_tensor()) throw kBadArgument("pad", "input", "an array", type);
  if (!mode || !llvm::is_contained<StringRef>({"constant", "edge", "reflect", "symmetric", "wrap"}, *mode))
    throw kBadArgument("pad", "mode", "'constant', 'edge', 'reflect', 'symmetric' or 'wrap'",
                       arguments[2]->type);
  if (!value->is_numeric() || value->rank() > 0) throw kBadArgument("pad", "value", "a number", value);
  SmallVector<Margins> margins = MarginsOf(arguments[1]->type, type->rank(), "pad");
  if (*mode == "constant")
    return PadWithConstant(b, arguments[0], margins, Convert(b, arguments[3], {type->dtype()}));

  Shape shape;
  SmallVector<Node*> crop{arguments[0]};
  for (size_t axis = 0; axis < margins.size(); ++axis) {
    Margins& own = margins[axis];
    Dim start = Max(-own.before, 0), length = type->dim(axis) - start - Max(-own.after, 0);
    Require(b, AtMost(0, length), [&] { return kCropsTooMuch(axis, type); });
    crop.append({b.Size(start), b.Size(length), b.Int(1)});
    shape.push_back(length);
    own = {Max(own.before, 0), Max(own.after, 0)};
  }
  Node* x = type->shape().equals(shape) ? arguments[0] : b.Call(kSlice, crop);
  for (size_t axis = 0; axis < margins.size(); ++axis) {
    Dim added = margins[axis].before + margins[axis].after;
    if (added == 0) continue;
    Require(b, {AtMost(1, shape[axis]), Equal(added, 0)}, [&] { return kNothingToRepeat(axis, type); });
    Num positions = Iota(b, shape[axis] + added) - b.Size(margins[axis].before);
    x = Num(b, x).Take(Origins(positions, shape[axis], *mode), axis);
  }
  return b.Call("core.copy", x);
}

}  // namespace sorus
