#include "composite/indexing/slices.h"

#include <algorithm>

#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<Type> kBadSlice{"bad-slice", "the bounds of a slice must be integers or None, not {0}"};

/// 1 if x is negative, and otherwise 0.
Dim IsNegative(Dim x) { return -Min(Max(x, -1), 0); }

/// With the step's sign known. Going backward, the first position is the high end.
Bounds Clamp(std::optional<Dim> start, std::optional<Dim> stop, Dim stride, Dim length, bool backward) {
  Dim least = backward ? -1 : 0, greatest = length + least;
  // Each end is clamped only where it would leave the sequence. Otherwise the count comes out negative, and
  // that leaves simpler forms: x[2:], x[:-2] and x[1:-1] all have max(N - 2, 0) items.
  auto end = [&](std::optional<Dim> given, bool is_high) {
    if (!given) return is_high ? greatest : least;
    Dim position = *given + length * IsNegative(*given);
    if (given->newest_local()) position = is_high ? Max(position, least) : Min(position, greatest);
    return is_high ? Min(position, greatest) : Max(position, least);
  };
  Dim low = end(backward ? stop : start, false), high = end(backward ? start : stop, true);
  return {backward ? high : low, Max(FloorDiv(high - low - 1, stride) + 1, 0), 0};
}

}  // namespace

bool HasPlainBounds(Type slice) {
  return llvm::all_of(slice->items(), [](Type part) {
    return part->literal<None>() ||
           (part->is_integer() && part->number_type() == kPyInt && !part->value().is_unknown());
  });
}

Bounds ClampSlice(GraphBuilder& b, Type slice, Dim length) {
  SmallVector<std::optional<Dim>, 3> parts;
  for (Type part : slice->items()) {
    if (!part->literal<None>() && part->value().is_unknown()) throw kBadSlice(part);
    parts.push_back(part->literal<None>() ? std::nullopt : std::optional(part->value()));
  }
  return ClampSlice(b, parts[0], parts[1], parts[2].value_or(1), length);
}

Bounds ClampSlice(GraphBuilder& b, std::optional<Dim> start, std::optional<Dim> stop, Dim step, Dim length) {
  // No sequence is this long, and the difference of two such bounds still fits.
  constexpr int64_t kFar = int64_t{1} << 61;
  for (Dim* part : {start ? &*start : nullptr, stop ? &*stop : nullptr, &step})
    if (part && part->constant()) *part = std::clamp(part->offset(), -kFar, kFar);
  if (step.range().low < -kFar) step = Max(step, -kFar);  // The least int has no negative.
  Dim stride = Max(Max(step, -step), 1), backward = IsNegative(step);
  if (!ProvablyDifferent(step, 0))
    b.Call(kCheck, {b.Call(kNotEqual, {b.Size(step), b.Int(0)}), b.Text("ValueError"),
                    b.Text("slice step cannot be zero")});
  Bounds bounds{0, 0, step};
  for (bool direction : {false, true}) {
    Dim weight = direction ? backward : 1 - backward;
    if (weight == 0) continue;
    Bounds own = Clamp(start, stop, stride, length, direction);
    bounds.start += weight * own.start;
    bounds.count += weight * own.count;
  }
  bounds.count = Max(bounds.count, 0);
  if (bounds.start.is_unknown() || bounds.count.is_unknown())
    throw kUnsupported("a slice whose size is too large an expression");
  return bounds;
}

Num WrapIndex(Num index, Num length, Node* message, bool from_end) {
  GraphBuilder& b = index.builder();
  Type type = index.type();
  Num position = index.With(b.Cast(index, {DType::kI64, type->is_scalar()})), zero = index.Int(0);
  auto extreme = [&](const OpDef& reduction) {
    return type->is_scalar() ? position : position.WithSizes(reduction, Axes(0, type->rank()));
  };
  auto check = [&](Num holds, Num culprit) {
    b.Call(kCheck, {holds, b.Text("IndexError"), message, culprit, length});
  };
  bool never_negative =
           ProvablyAtMost(0, type->value()) || (IsUnsigned(type->dtype()) && type->dtype() != DType::kU64),
       always_negative = ProvablyAtMost(type->value(), -1);
  auto wrapped = [&] { return position + (always_negative ? length : length.Where(position < zero, zero)); };
  if (from_end && IsSigned(type->dtype()) && index.count().range().high > kSmallArray) {
    // One pass tests both ends: the index is in range exactly if index + length < 2 * length, as u64.
    Num greatest = (position + length).As(DType::kU64).ReduceAll(kReduceMax);
    Num fits = greatest < (length + length).As(DType::kU64);
    check(fits | index.Int(index.count()).Is(zero), greatest.As(DType::kI64) - length);
    return wrapped();
  }
  if (!always_negative) {
    Num greatest = extreme(kReduceMax);
    check(greatest < length, greatest);
  }
  if (never_negative) return position;
  Num least = extreme(kReduceMin);
  bool wraps = from_end && type->dtype() != DType::kU64;
  check((wraps ? -length : zero) <= least, least);
  return wraps ? wrapped() : position;
}

Num WrapIndexOnAxis(Num index, Type array, size_t axis, bool from_end) {
  Node* message = index.builder().Text(Str("index {0} is out of bounds for axis ", axis, " with size {1}"));
  return WrapIndex(index, index.Int(array->dim(axis)), message, from_end);
}

Node* GenerateWrapIndex(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[0]->type->is_numeric() || IsInexact(arguments[0]->type->dtype()))
    throw NoOverload("wrap_index", arguments);
  return WrapIndex({b, arguments[0]}, {b, arguments[1]}, arguments[2]);
}

Node* GenerateSliceBounds(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[0]->type->is(Compound::kSlice)) throw NoOverload("slice_bounds", arguments);
  Bounds bounds = ClampSlice(b, arguments[0]->type, arguments[1]->type->value());
  return b.Tuple({b.Size(bounds.start), b.Size(bounds.count), b.Size(bounds.step)});
}

Node* GenerateSequenceSlice(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!IsSequence(arguments[0]->type) || !arguments[1]->type->is(Compound::kSlice) ||
      arguments[1]->type->is_symbolic())
    throw NoOverload("slice_sequence", arguments);
  Type sequence = arguments[0]->type;
  Bounds bounds = ClampSlice(b, arguments[1]->type, std::ssize(sequence->items()));
  SmallVector<Node*> items;
  for (int64_t i = 0; i < bounds.count.offset(); ++i)
    items.push_back(b.Item(arguments[0], bounds.start.offset() + (i * bounds.step.offset())));
  return b.Make(sequence->compound(), items);
}

}  // namespace sorus
