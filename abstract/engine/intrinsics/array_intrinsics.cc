// The `core.*` functions that make, inspect and write to arrays.
#include "abstract/engine/arrays/layouts.h"
#include "abstract/engine/arrays/views.h"
#include "abstract/engine/arrays/writes.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/intrinsics/intrinsics.h"

namespace sorus::engine {
namespace {

Result<Val> ShapeOf(Evaluator& e, Arguments a) {
  Vals sizes;
  for (Dim dim : a[0]->is_array() ? e.heap.ArrayType(a[0])->shape() : ArrayRef<Dim>()) {
    if (dim.is_unknown()) return e.heap.Load(a[0]);
    sizes.push_back(e.heap.Leaf(e.b.Size(dim)));
  }
  return e.heap.Tuple(sizes);
}

/// copy(x): a new row-major array.
Result<Val> Copy(Evaluator& e, Arguments a) {
  SORUS_TRY(Val content, e.heap.Load(a[0]));
  return e.heap.Array(content);
}

/// order(xs...): the axes from the longest stride to the shortest, as an elementwise result of xs would have
/// them.
Result<Val> Order(Evaluator& e, Arguments a) {
  SmallVector<Geometry, 2> geometries;
  size_t rank = 0;
  for (Val array : llvm::make_filter_range(a, std::mem_fn(&Value::is_array))) {
    if (!OrderOf(e.heap, array)) return e.heap.escapes.FollowStridesOnFailure(array);
    rank = std::max(rank, geometries.emplace_back(GeometryOf(e.heap, array)).axes.size());
  }
  return e.heap.Tuple(
      Vals(llvm::map_range(CommonOrder(geometries, rank), [&](size_t axis) { return e.heap.Int(axis); })));
}

/// laid_out_like(x, models...): a new array with x's elements, in the order that `order` gives for the
/// models.
Result<Val> LaidOutLike(Evaluator& e, Arguments a) {
  SORUS_TRY(Val content, e.heap.Load(a[0]));
  return InOrderOf(e.heap, content->node, a.drop_front());
}

/// sorted_like(x, models...): like laid_out_like, in the order of a copy or concatenation of the models.
Result<Val> SortedLike(Evaluator& e, Arguments a) {
  SORUS_TRY(Val content, e.heap.Load(a[0]));
  return InSortedOrderOf(e.heap, content->node, a.drop_front());
}

/// reshapes_in_place(x, sizes...): whether that reshape would be a view.
Result<Val> ReshapesInPlace(Evaluator& e, Arguments a) {
  if (!llvm::all_of(a.drop_front(), std::mem_fn(&Value::is_number)))
    return kWrongArguments("reshapes_in_place");
  return CanReshapeInPlace(
      e, a[0], Shape(llvm::map_range(a.drop_front(), [&](Val size) { return e.b.Symbolise(size->node); })));
}

/// raw(x): a view of the bytes of an array as they lie, which differs from x only if that is byte-swapped.
Result<Val> Raw(Evaluator& e, Arguments a) {
  SORUS_TRY(bool is_byteswapped, IsByteswapped(e.heap, a[0]));
  return is_byteswapped ? Byteswapped(e.heap, a[0]) : a[0];
}

/// is_byteswapped(x): whether x is an array of the other byte order.
Result<Val> HasOtherByteOrder(Evaluator& e, Arguments a) {
  SORUS_TRY(bool is_byteswapped, a[0]->is_array() ? IsByteswapped(e.heap, a[0]) : false);
  return e.heap.Bool(is_byteswapped);
}

/// require_native(x): refuses a byte-swapped array, since the engine has no value for its dtype.
Result<Val> RequireNative(Evaluator& e, Arguments a) {
  for (Val each : a[0]->is_union() ? a[0]->items : a) {
    SORUS_TRY(bool is_byteswapped, each && each->is_array() ? IsByteswapped(e.heap, each) : false);
    if (is_byteswapped)
      return kUnsupported("the dtype of an array of the other byte order; convert it with astype");
  }
  return e.heap.Const(None());
}

/// in_byte_order_of(x, model): the new array x, byte-swapped if the model is so and has the same dtype.
Result<Val> InByteOrder(Evaluator& e, Arguments a) {
  return a[0]->is_array() ? InByteOrderOf(e.heap, a[0], a[1]) : a[0];
}

/// set_shape(x, reshaped): `x.shape = ...`, given the reshaped view. Every name for x sees the change.
Result<Val> SetShape(Evaluator& e, Arguments a) {
  SORUS_CHECK(e.heap.SetShape(a[0], a[1]));
  return e.heap.Const(None());
}

/// assign(x, value, ranges...): sets the elements of an array, or those that the ranges of `update` name, to
/// a value of its dtype, which is broadcast.
Result<Val> Assign(Evaluator& e, Arguments a) {
  if ((!a[1]->is_array() && !a[1]->is_number()) ||
      NumberTypeOf(e, a[0]).dtype != NumberTypeOf(e, a[1]).dtype ||
      (a.size() > 2 && a.size() != 2 + (3 * e.heap.ArrayType(a[0])->rank())))
    return kWrongArguments("assign");
  return WriteBlock(e, a[0], a[1], a.drop_front(2));
}

/// scatter(x, operator, value, positions, axis, sizes...): applies a scatter to x in place, as if it had
/// these sizes.
Result<Val> Scatter(Evaluator& e, Arguments a) {
  const auto* op = a[1]->literal<const Primitive*>();
  if (!op || !isa<OpDef>(*op)) return kWrongArguments("scatter");
  return WriteScattered(e, a[0], cast<OpDef>(**op), a[2], a[3], a[4], a.drop_front(5));
}

// clang-format off
constexpr Intrinsic kIntrinsics[] = {
    {"assign", "an*", kAll, Assign},
    {"contiguous", "a", 1, [](Evaluator& e, Arguments a) { return Contiguous(e, a[0]); }},
    {"copy", "a", 1, Copy},
    {"diagonal", "a", 1, [](Evaluator& e, Arguments a) { return Diagonal(e, a[0]); }},
    {"in_byte_order_of", "..", 2, InByteOrder},
    {"is_byteswapped", ".", 1, HasOtherByteOrder},
    {"is_column_major", "a", 1, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Bool(IsColumnMajor(e.heap, a[0])); }},
    {"is_contiguous", "a", 1, [](Evaluator& e, Arguments a) { return IsContiguous(e, a[0]); }},
    {"is_shared", "a", 1, [](Evaluator& e, Arguments a) -> Result<Val> { return e.heap.Bool(e.heap.in_place && IsSeenByOthers(a[0])); }},
    {"laid_out_like", "a*", kAll, LaidOutLike},
    {"order", "*", kAll, Order},
    {"raw", "a", 1, Raw},
    {"require_native", ".", 0, RequireNative},
    {"reshapes_in_place", "a*", kAll, ReshapesInPlace},
    {"scatter", "a.nnn*", kAll, Scatter},
    {"set_shape", "aa", 2, SetShape},
    {"shape", "n", 1, ShapeOf},
    {"sorted_like", "a*", kAll, SortedLike},
};
// clang-format on

}  // namespace

ArrayRef<Intrinsic> ArrayIntrinsics() { return kIntrinsics; }

}  // namespace sorus::engine
