// The axes from the first that is picked to the last are merged into one, and all their items into one array
// of positions in it. So any index is one gather or one scatter, which costs only what it touches.
#include "composite/indexing/advanced_index.h"

#include "composite/indexing/array_index.h"
#include "composite/indexing/search.h"
#include "composite/indexing/slices.h"
#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type, size_t> kMaskMismatch{
    "mask-mismatch", "the mask {0} does not match {1} from axis {2} on", "IndexError"};
constexpr Diag<Type> kIndexMismatch{"index-mismatch", "cannot broadcast the indices {0} together",
                                    "IndexError"};

bool IsMask(Type item) { return item->is_numeric() && item->dtype() == DType::kBool; }
bool IsPair(Type item) {
  return item->is(Compound::kTuple) && item->items().size() == 2 && item->item(0)->is_numeric() &&
         item->item(1)->is(Compound::kTuple);
}
bool IsPick(Type item) { return IsPair(item) || (item->is_numeric() && !IsInexact(item->dtype())); }

bool IsIndexInto(Type x, Type index) {
  return x->is_numeric() && index->is(Compound::kTuple) &&
         llvm::all_of(index->items(), [](Type item) { return IsPick(item) || IsBasicItem(item); });
}

size_t AxesTakenBy(Type item) {
  if (item->literal<None>() || item->literal<Ellipsis>()) return 0;
  return IsPair(item) ? item->item(1)->items().size() : IsMask(item) ? item->rank() : 1;
}

/// One item of an index, or one axis of its ellipsis.
struct Part {
  size_t axis, end;      // The axes of the array that it takes. None takes none.
  Node* pick = nullptr;  // An integer, an array or a pair.
  Bounds bounds{0, 1, 1};

  bool is_range() const { return !pick && end > axis; }
};

struct Parts {
  SmallVector<Part> all;
  /// Some other item lies between two picks, so the result starts with their axes.
  bool separated = false;
};

Parts Parse(GraphBuilder& b, Type x, Node* index) {
  SmallVector<Node*> items = b.Items(index);
  size_t used = 0, axis = 0;
  for (Node* item : items) used += AxesTakenBy(item->type);
  AddEllipsis(b, items, used, x);
  Parts parts;
  bool after_pick = false, after_gap = false;
  for (Node* item : items) {
    Type type = item->type;
    parts.separated |= IsPick(type) && after_gap;
    after_gap |= !IsPick(type) && after_pick;
    after_pick |= IsPick(type);
    if (type->literal<Ellipsis>()) {
      for (size_t i = used; i < x->rank(); ++i, ++axis)
        parts.all.push_back({axis, axis + 1, nullptr, {0, x->dim(axis), 1}});
      continue;
    }
    Part part{axis, axis + AxesTakenBy(type), IsPick(type) ? item : nullptr};
    if (part.is_range()) {
      part.bounds = ClampSlice(b, type, x->dim(axis));
    }
    for (size_t i = 0; IsMask(type) && i < type->rank(); ++i)
      Require(
          b, Equal(type->dim(i), x->dim(axis + i)), [&] { return kMaskMismatch(type, x, axis); },
          "IndexError");
    parts.all.push_back(part);
    axis = part.end;
  }
  return parts;
}

/// Replaces each mask by a pair (positions, sizes).
Node* WithoutMasks(GraphBuilder& b, Node* index) {
  SmallVector<Node*> items = b.Items(index);
  for (Node*& item : items)
    if (IsMask(item->type)) item = b.Tuple({FlatNonzero({b, item}), b.Call("core.shape", item)});
  return b.Tuple(items);
}

/// The operands of a gather or a scatter.
struct Target {
  Shape shape;                // The array's shape, with the picked axes merged into one.
  SmallVector<Node*> ranges;  // The slice of `shape` that is picked from. Empty for the whole.
  Node* positions;
  size_t axis;
  size_t rank;  // Of the result.
};

/// Ranges at either end stay axes of their own, if they are whole or `may_slice`.
Target Locate(GraphBuilder& b, Node* x, Type index, const Parts& parts, bool may_slice) {
  ArrayRef<Dim> shape = x->type->shape();
  auto is_whole = [&](const Part& part) {
    return part.bounds.start == 0 && part.bounds.step == 1 && part.bounds.count == shape[part.axis];
  };
  auto stays = [&](const Part& part) { return part.is_range() && (may_slice || is_whole(part)); };
  ArrayRef<Part> all = parts.all, front = all.take_front(parts.separated ? 0 : all.size()).take_while(stays);
  ArrayRef<Part> span = all.drop_front(front.size());
  while (!span.empty() && stays(span.back())) span = span.drop_back();
  ArrayRef<Part> back = all.drop_front(front.size() + span.size());
  size_t first = front.size(), end = shape.size() - back.size();

  auto array_of = [](const Part& part) {
    return IsPair(part.pick->type) ? part.pick->type->item(0) : part.pick->type;
  };
  Shape picked;  // From the last axis to the first.
  size_t others = 0, lead = parts.separated ? 0 : llvm::find_if(span, [](const Part& part) {
                                                    return part.pick;
                                                  }) - span.begin();
  for (const Part& part : span) {
    others += !part.pick;
    for (auto [i, size] :
         llvm::enumerate(llvm::reverse(part.pick ? array_of(part)->shape() : ArrayRef<Dim>()))) {
      if (i == picked.size()) picked.push_back(size);
      Require(
          b, {Equal(picked[i], size), Equal(picked[i], 1), Equal(size, 1)},
          [&] { return kIndexMismatch(index); }, "IndexError");
      picked[i] = Broadcast(picked[i], size);
    }
  }

  // Each part adds a term, whose own axes end at `last` among those of the positions.
  size_t rank = picked.size() + others, other = 0;
  Num positions;
  auto add = [&](Num term, size_t last, Dim factor) {
    if (term->rank() != rank)
      term = term.Reshape(Joined({Ones(last - term->rank()), term.shape(), Ones(rank - last)}));
    if (factor != 1) term = term * b.Size(factor);
    positions = positions ? positions + term : term;
  };
  Dim start = 0;
  for (const Part& part : span) {
    Dim stride = Product(shape.slice(part.end, end - part.end));
    if (part.pick) {
      add(IsPair(part.pick->type) ? Num(b, b.Item(part.pick, 0))
                                  : WrapIndexOnAxis({b, part.pick}, x->type, part.axis),
          lead + picked.size(), stride);
      continue;
    }
    ++other;
    if (!part.is_range() && positions) continue;
    add(Iota(b, part.bounds.count), other + (other > lead ? picked.size() : 0), part.bounds.step * stride);
    start += part.bounds.start * stride;
  }
  if (start != 0 || !positions) positions = positions ? positions + b.Size(start) : Num(b, b.Int(0));

  Dim length = Product(shape.slice(first, end - first));
  Target target{Joined({shape.take_front(first), length, shape.drop_front(end)}),
                {},
                positions,
                first,
                front.size() + rank + back.size()};
  if (!llvm::all_of(front, is_whole) || !llvm::all_of(back, is_whole)) {
    Part middle{.bounds = {0, length, 1}};
    for (const Part& part : llvm::concat<const Part>(front, ArrayRef(middle), back))
      target.ranges.append({b.Size(part.bounds.start), b.Size(part.bounds.count), b.Size(part.bounds.step)});
  }
  return target;
}

/// The mask, if the index has no other array, and nothing after it but integers.
Node* FinalMask(const Parts& parts) {
  Node* mask = nullptr;
  for (const Part& part : parts.all) {
    if (part.pick && IsBasicItem(part.pick->type)) continue;
    if (mask || (part.pick && !(IsMask(part.pick->type) && part.end > part.axis))) return nullptr;
    mask = part.pick;
  }
  return mask;
}

/// x[..., mask] = number needs no positions, and fuses with the making of the mask.
Node* WriteBySelect(GraphBuilder& b, Node* x, Node* index, Node* mask, Node* value) {
  SmallVector<Node*> basic;
  Node* none = b.Const(None());
  for (Node* item : b.Items(index))
    IsMask(item->type) ? basic.append(item->type->rank(), b.Make(Compound::kSlice, {none, none, none}))
                       : basic.push_back(item);
  Node* view = b.Call("index_array", {x, b.Tuple(basic)});
  return b.Call("core.assign", {view, b.Call(kSelect, {mask, Num(b, value).Reshape({}), view})});
}

/// Gives what was picked NumPy's order in memory. The axes of the picks come first, and the ranges follow in
/// the order that they have in x. So `x[:, [2, 0]]` is column-major. Without ranges, the index arrays decide.
Node* LayOutPicked(GraphBuilder& b, Node* picked, size_t rank, Node* x, const Parts& parts) {
  size_t others = llvm::count_if(parts.all, [](const Part& part) { return !part.pick; });
  size_t range_count = llvm::count_if(parts.all, std::mem_fn(&Part::is_range));
  size_t own = rank - others, lead = 0;
  while (!parts.separated && lead < others && !parts.all[lead].pick) ++lead;

  // Dummy arrays, of which only the memory order matters. The one for the ranges has size 2 on each axis.
  SmallVector<Node*> models;
  for (const Part& part : parts.all) {
    if (!part.pick || range_count > 0) continue;
    Node* array = IsPair(part.pick->type) ? b.Item(part.pick, 0) : part.pick;
    if (array->type->rank() > 1)
      models.push_back(Num(b, array).Reshape(Joined({array->type->shape(), Ones(others)})));
  }
  if (range_count > 1) {
    Node* block = Num(b, b.Const(Number::Bool(false))).WithSizes(kBroadcast, Shape(x->type->rank(), 2));
    SmallVector<Node*> ranges{b.Call("core.laid_out_like", {block, x})};
    Shape shape;
    for (const Part& part : parts.all) {
      for (size_t axis = part.axis; axis < part.end; ++axis)
        ranges.append({b.Int(0), part.pick ? b.Const(None()) : b.Int(2), b.Int(1)});
      if (!part.pick) shape.push_back(part.is_range() ? 2 : 1);
    }
    models.push_back(Num(b, b.Call(kSlice, ranges)).Reshape(shape));
  }

  bool moves = lead > 0 && own > 0;
  if (!moves && models.empty()) return picked;
  // Swaps the first two groups of axes.
  auto swapped = [&](Node* array, size_t first, size_t second) {
    Shape axes = Joined({Axes(first, second), Axes(0, first), Axes(first + second, rank - first - second)});
    return moves ? Num(b, array).WithSizes(kTranspose, axes) : array;
  };
  models.insert(models.begin(), swapped(picked, lead, own));
  return swapped(b.Call("core.laid_out_like", models), own, lead);
}

}  // namespace

Node* GeneratePick(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!IsIndexInto(arguments[0]->type, arguments[1]->type)) throw NoOverload("pick_array", arguments);
  Node *x = arguments[0], *index = arguments[1];
  Parts parts = Parse(b, x->type, index);
  if (llvm::any_of(index->type->items(), IsMask)) return b.Call("pick_array", {x, WithoutMasks(b, index)});
  Target target = Locate(b, x, index->type, parts, true);
  Node* merged = x->type->shape() == ArrayRef(target.shape) ? x : Num(b, x).Reshape(target.shape);
  if (!target.ranges.empty()) {
    target.ranges.insert(target.ranges.begin(), merged);
    merged = b.Call(kSlice, target.ranges);
  }
  Node* picked = b.Call(kGather, {merged, target.positions, b.Int(target.axis), b.Int(0)});
  return LayOutPicked(b, picked, target.rank, x, parts);
}

Node* GenerateScatter(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!IsIndexInto(arguments[0]->type, arguments[1]->type) || !arguments[2]->type->is_numeric() ||
      !arguments[3]->type->literal<const Primitive*>())
    throw NoOverload("scatter_array", arguments);
  Node *x = arguments[0], *index = arguments[1], *value = arguments[2];
  const Primitive& op = **arguments[3]->type->literal<const Primitive*>();
  ArrayRef<Dim> shape = value->type->shape();
  Parts parts = Parse(b, x->type, index);
  if (Node* mask = FinalMask(parts); mask && &op == &kScatter && Product(shape) == 1)
    return WriteBySelect(b, x, index, mask, value);
  if (llvm::any_of(index->type->items(), IsMask))
    return b.Call("scatter_array", {x, WithoutMasks(b, index), value, arguments[3]});
  Target target = Locate(b, x, index->type, parts, false);
  // A value may have more axes than its target, if the first ones have size 1.
  if (shape.size() > target.rank) value = Num(b, value).Reshape(shape.take_back(target.rank));
  SmallVector<Node*> operands{x, arguments[3], value, target.positions, b.Int(target.axis)};
  for (Dim size : target.shape) operands.push_back(b.Size(size));
  return b.Call("core.scatter", operands);
}

}  // namespace sorus
