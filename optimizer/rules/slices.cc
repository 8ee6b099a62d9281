// Rules for reading and replacing blocks of arrays. Ranges are operands in threes: start, count and step.
#include "ops/define.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

constexpr size_t kWidth = 3;

Dim ValueOf(const Node* integer) { return integer->type->value(); }
bool DropsAxis(Nodes range) { return range[1]->type->literal<None>(); }

bool SameRanges(Nodes a, Nodes b) {
  return llvm::equal(a, b, [](Node* x, Node* y) { return x == y || ProvablyEqual(ValueOf(x), ValueOf(y)); });
}

bool CoverAll(Nodes ranges, const Node* x) {
  return llvm::all_of(llvm::enumerate(x->type->shape()), [&](auto axis) {
    Nodes range = ranges.slice(axis.index() * kWidth, kWidth);
    return ValueOf(range[0]) == 0 && ValueOf(range[2]) == 1 && ProvablyEqual(ValueOf(range[1]), axis.value());
  });
}

/// The arithmetic wraps, since the start and step of a range that is empty may be anything.
Node* Compute(Rewriter& r, const OpDef& op, Node* a, Node* b) {
  Dim identity = &op == &kMultiply;
  if (ValueOf(a) == identity || ValueOf(b) == identity) return ValueOf(a) == identity ? b : a;
  Dim value = &op == &kMultiply ? ValueOf(a) * ValueOf(b) : ValueOf(a) + ValueOf(b);
  return value.is_unknown() ? r.Call(op, {r.Cast(a, {DType::kI64}), b}) : r.Size(value);
}

/// Appends to `operands` the ranges r for which x[r] is x[outer][inner].
SmallVector<Node*> Compose(Rewriter& r, SmallVector<Node*> operands, Nodes outer, Nodes inner) {
  for (; !outer.empty(); outer = outer.drop_front(kWidth)) {
    if (DropsAxis(outer)) {
      llvm::append_range(operands, outer.take_front(kWidth));
      continue;
    }
    operands.append({Compute(r, kAdd, outer[0], Compute(r, kMultiply, inner[0], outer[2])), inner[1],
                     Compute(r, kMultiply, inner[2], outer[2])});
    inner = inner.drop_front(kWidth);
  }
  return operands;
}

/// Whether the root can read `x` in the place of the slice that it reads. If `x` were written to in between,
/// that write would have to copy all of it.
bool CanReadLater(const Rewriter& r, const Node* x) {
  constexpr int kMaxDistance = 64;
  auto may_write = [&](const Apply& user) {
    const OpDef* op = OperatorOf(&user);
    if (op) return (op->updates_first || op->reinterprets) && user.operand(0) == x;
    return user.is(kRefTake) || llvm::is_contained(user.operands(), x);
  };
  auto* slice = cast<Apply>(r.root->operand(0));
  if (slice->parent() != r.root->parent()) return false;
  auto at = slice->getIterator();
  for (int distance = 0; distance < kMaxDistance && !may_write(*at); ++distance)
    if (&*++at == r.root) return true;
  return false;
}

Node* SliceOfConcat(Rewriter& r, Nodes pieces, Node* given, Nodes ranges) {
  size_t axis = AxisOf(given, pieces[0]->type->rank());
  Nodes range = ranges.slice(axis * kWidth, kWidth);
  Dim first = ValueOf(range[0]), count = DropsAxis(range) ? 1 : ValueOf(range[1]);
  if (first.is_unknown() || (!DropsAxis(range) && ValueOf(range[2]) != 1)) return nullptr;
  size_t total = pieces.size();
  auto length = [&](const Node* piece) { return piece->type->dim(axis); };
  while (pieces.size() > 1 && ProvablyAtMost(length(pieces[0]), first))
    first += -length(pieces.consume_front());
  size_t needed = 1;
  for (Dim end = length(pieces[0]); needed < pieces.size() && !ProvablyAtMost(first + count, end);)
    end += length(pieces[needed++]);
  // A second concat would copy the pieces twice.
  if (needed == total || (needed > 1 && !r.root->operand(0)->has_one_use())) return nullptr;
  SmallVector<Node*> kept(pieces.take_front(needed)), moved(ranges);
  kept.push_back(given);
  moved[axis * kWidth] = r.Size(first);
  Node* source = needed == 1 ? kept[0] : r.Unchecked(kConcat, kept);
  return source && !first.is_unknown() ? r.Same(kSlice, source, moved) : nullptr;
}

Node* Update(Rewriter& r, Node* x, Node* value, Nodes ranges) {
  SmallVector<Node*> rest{value};
  llvm::append_range(rest, ranges);
  return r.Same(*r.root->primitive(), x, rest);
}

Node* UpdateThroughSlice(Rewriter& r, Node* x, Node* source, Nodes read, Node* value, Nodes inner,
                         Nodes outer) {
  if (x != source || !SameRanges(read, outer)) return nullptr;
  return r.Same(*r.root->primitive(), Compose(r, {x, value}, outer, inner));
}

/// False for an array that only the write uses. That is computed straight into its target, so reading it back
/// costs less than storing it a second time.
bool IsAtHand(const Node* value) {
  return value->type->rank() == 0 || !OperatorOf(value) || !value->has_one_use();
}

/// Whether several slices read the array that is updated with this value, which has no other use.
bool IsReadAround(const Node* value) {
  auto is_slice = [](const Use& use) {
    return MatchApply(use.user(), kSlice) && use.user()->type->is_tensor();
  };
  return llvm::count_if(value->uses().begin()->user()->uses(), is_slice) > 1;
}

Node* SliceOfTranspose(Rewriter& r, Node* x, Nodes axes, Nodes ranges) {
  SmallVector<Node*> moved(ranges);
  SmallVector<size_t> kept;
  for (auto [i, given] : llvm::enumerate(axes)) {
    size_t axis = AxisOf(given, axes.size());
    Nodes range = ranges.slice(i * kWidth, kWidth);
    llvm::copy(range, &moved[axis * kWidth]);
    if (!DropsAxis(range)) kept.push_back(axis);
  }
  return llvm::is_sorted(kept) && CanReadLater(r, x) ? r.Same(kSlice, x, moved) : nullptr;
}

/// An integer as a dim, with a new symbol if need be. Passes analyse a position best in that form.
Dim Named(Rewriter& r, Node* integer) {
  if (!ValueOf(integer).is_unknown()) return ValueOf(integer);
  Type type = r.types().Scalar(integer->type->number_type(), r.types().dims().Fresh("$", {}));
  return ValueOf(r.Emit(kBind, integer, type));
}

Node* SliceOfStrided(Rewriter& r, Node* x, Node* offset, Nodes axes, Nodes ranges) {
  if (!CanReadLater(r, x)) return nullptr;
  Dim first = Named(r, offset);
  SmallVector<Node*> layout{nullptr};
  for (; !axes.empty(); axes = axes.drop_front(2), ranges = ranges.drop_front(kWidth)) {
    Dim stride = Named(r, axes[1]);
    first += Named(r, ranges[0]) * stride;
    if (DropsAxis(ranges)) continue;
    stride *= Named(r, ranges[2]);
    if (stride.is_unknown()) return nullptr;
    layout.append({ranges[1], r.Size(stride)});
  }
  if (first.is_unknown()) return nullptr;
  layout[0] = r.Size(first);
  return r.Same(kStrided, x, layout);
}

constexpr Rule kRules[] = {
    {"whole-slice", "x[:] => x", Call(kSlice, kAny, kRest),
     [](Rewriter&, Node* x, Nodes ranges) { return CoverAll(ranges, x) ? x : nullptr; }},
    {"slice-of-slice", "x[2:][3] => x[5]", Call(kSlice, Call(kSlice, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes outer, Nodes inner) {
       return CanReadLater(r, x) ? r.Same(kSlice, Compose(r, {x}, outer, inner)) : nullptr;
     }},
    {"slice-of-fill", "broadcast(scalar, s)[r] => the scalar, broadcast",
     Call(kSlice, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes, Nodes) { return x->type->rank() == 0 ? r.Fit(x) : nullptr; }},
    {"slice-of-concat", "concat(a, b, c)[r] => concat(b, c)[r - len(a)], without the pieces that r misses",
     Call(kSlice, Call(kConcat, kRest, kAny), kRest),
     [](Rewriter& r, Nodes pieces, Node* axis, Nodes ranges) {
       return SliceOfConcat(r, pieces, axis, ranges);
     }},
    {"slice-of-update",
     "update(x, v, r)[r] => v, unless only the update needs that array and a stencil reads around it",
     Call(kSlice, Call(kUpdate, kAny, kAny, kRest), kRest),
     [](Rewriter& r, Node*, Node* value, Nodes written, Nodes read) {
       return SameRanges(written, read) && (IsAtHand(value) || !IsReadAround(value)) ? r.Fit(value) : nullptr;
     }},
    {"slice-of-write", "write(x, v, r)[r] => v, unless only the write needs that array",
     Call(kSlice, Call(kWrite, kAny, kAny, kRest), kRest),
     [](Rewriter& r, Node*, Node* value, Nodes written, Nodes read) {
       return SameRanges(written, read) && IsAtHand(value) ? r.Fit(value) : nullptr;
     }},
    {"slice-of-transpose", "x.T[i, j] => x[j, i], if the axes that are kept stay in order",
     Call(kSlice, Call(kTranspose, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Nodes axes, Nodes ranges) { return SliceOfTranspose(r, x, axes, ranges); }},
    {"slice-of-strided", "strided(x, o, m, s, n, t)[i] => strided(x, o + i s, n, t)",
     Call(kSlice, Call(kStrided, kAny, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Node* offset, Nodes axes, Nodes ranges) {
       return SliceOfStrided(r, x, offset, axes, ranges);
     }},

    {"whole-update", "update(x, v, :) => v", Call(kUpdate, kAny, kAny, kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes ranges) {
       return CoverAll(ranges, x) ? r.Fit(value) : nullptr;
     }},
    {"idle-update", "update(x, x[r], r) => x", Call(kUpdate, kAny, Call(kSlice, kAny, kRest), kRest),
     [](Rewriter&, Node* x, Node* source, Nodes read, Nodes written) {
       return x == source && SameRanges(read, written) ? x : nullptr;
     }},
    {"overwritten-update", "update(update(x, v, r), w, r) => update(x, w, r)",
     Call(kUpdate, Call(kUpdate, kAny, kAny, kRest), kAny, kRest),
     [](Rewriter& r, Node* x, Node*, Nodes first, Node* value, Nodes second) {
       return r.root->operand(0)->has_one_use() && SameRanges(first, second) ? Update(r, x, value, second)
                                                                             : nullptr;
     }},
    {"update-through-slice", "update(x, update(x[r], v, s), r) => update(x, v, r[s])",
     Call(kUpdate, kAny, Call(kUpdate, Call(kSlice, kAny, kRest), kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Node* source, Nodes read, Node* value, Nodes inner, Nodes outer) {
       return UpdateThroughSlice(r, x, source, read, value, inner, outer);
     }},
    {"update-with-broadcast", "update(x, broadcast(v, s), r) => update(x, v, r)",
     Call(kUpdate, kAny, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes, Nodes ranges) { return Update(r, x, value, ranges); }},

    {"write-through-slice", "write(x, update(x[r], v, s), r) => write(x, v, r[s])",
     Call(kWrite, kAny, Call(kUpdate, Call(kSlice, kAny, kRest), kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Node* source, Nodes read, Node* value, Nodes inner, Nodes outer) {
       return UpdateThroughSlice(r, x, source, read, value, inner, outer);
     }},
    {"write-with-broadcast", "write(x, broadcast(v, s), r) => write(x, v, r)",
     Call(kWrite, kAny, Call(kBroadcast, kAny, kRest), kRest),
     [](Rewriter& r, Node* x, Node* value, Nodes, Nodes ranges) { return Update(r, x, value, ranges); }},
};

}  // namespace

ArrayRef<Rule> SliceRules() { return kRules; }

}  // namespace sorus
