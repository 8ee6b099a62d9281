#include "abstract/engine/arrays/layouts.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/evaluator.h"

namespace sorus::engine {
namespace {

/// Unlike CommonOrder, this sorts from the outermost axis inwards, and takes a stride of 0 for the shortest.
AxisOrder SortedOrder(ArrayRef<Geometry> models, size_t rank) {
  auto depth = [](const Geometry::Axis& axis) {
    return axis.depth == Geometry::kRepeats ? std::numeric_limits<int>::max() : axis.depth;
  };
  auto is_outside = [&](size_t a, size_t b) {
    std::optional<bool> all;
    for (const Geometry& model : models)
      if (model.axes[a].size != 1 && model.axes[b].size != 1)
        all = all.value_or(true) && depth(model.axes[a]) < depth(model.axes[b]);
    return all;
  };
  AxisOrder order;
  for (size_t axis = 0; axis < rank; ++axis) {
    size_t place = axis;
    for (size_t i = axis; i-- > 0 && is_outside(axis, order[i]) != false;)
      if (is_outside(axis, order[i])) place = i;
    order.insert(order.begin() + place, axis);
  }
  return order;
}

/// An array's geometry within its root's row-major content, ignoring the root's Traits::strides.
Geometry GeometryInRoot(AbstractHeap& heap, Val array) {
  Traits::Strides strides = std::exchange(array->root()->traits.strides, Traits::Strides::kExact);
  Geometry geometry = PlacedGeometryOf(heap, array);
  array->root()->traits.strides = strides;
  return geometry;
}

Result<Val> WithSizes(Evaluator& e, StringRef op, Val array, ArrayRef<Dim> sizes) {
  Vals operands{array};
  for (Dim size : sizes) operands.push_back(e.heap.Leaf(e.b.Size(size)));
  return e.Compute(op, operands);
}

/// A vector over the content of an array that is no view. Bytes that are left over at its end are left out.
Result<Val> MemoryAs(Evaluator& e, Val root, DType dtype) {
  auto flat = [&](Val array) {
    Type type = e.heap.ArrayType(array);
    Dim count = Product(type->shape());
    return e.heap.View(*e.heap.ops.reshape, {array, e.heap.Leaf(e.b.Size(count))},
                       e.heap.types.Tensor(type->dtype(), count));
  };
  Val memory = flat(root);
  if (memory->type->dtype() == dtype) return memory;
  if (int64_t parts = ByteSize(dtype) / ByteSize(memory->type->dtype()); parts > 1) {
    Dim count = FloorDiv(memory->type->dim(0), parts);
    SORUS_TRY(memory, WithSizes(e, "slice", memory, {0, count * parts, 1}));
    SORUS_TRY(memory, WithSizes(e, "reshape", memory, {count, parts}));
  }
  SORUS_TRY(memory, e.Compute("bitcast", {memory, e.heap.Const(NumberType{dtype})}));
  return flat(memory);
}

/// The view with this geometry, of the memory that `array` lies in.
Result<Val> ViewAt(Evaluator& e, Val array, Geometry geometry) {
  AbstractHeap& heap = e.heap;
  AxisOrder order = geometry.Order();
  geometry.axes = llvm::map_to_vector<4>(order, [&](size_t axis) { return geometry.axes[axis]; });
  DType unit = array->root()->is_boxed() ? Narrower(UnitOf(heap, array), geometry.dtype) : geometry.dtype;
  SORUS_TRY(SmallVector<Node*> placement, Placement(heap, geometry, unit));
  Type type = heap.types.Tensor(geometry.dtype, geometry.shape());
  if (array->root()->is_boxed()) {
    SORUS_TRY(array, array->is_view() ? AsBoxedArray(heap, array) : array);
    return Transposed(heap, WithPlacement(heap, array, type, unit, placement), Inverse(order));
  }
  SORUS_TRY(bool is_byteswapped, IsByteswapped(heap, array));
  SORUS_TRY(Val memory, MemoryAs(e, array->root(), geometry.dtype));
  Vals items{memory};
  for (Node* node : placement) items.push_back(heap.Leaf(node));
  Val view = Transposed(heap, heap.View(*heap.ops.strided, items, type), Inverse(order));
  if (is_byteswapped) {
    SORUS_TRY(view, e.Compute("byteswap", view));
  }
  return geometry.is_writable ? view : WithSizes(e, "broadcast", view, heap.ArrayType(view)->shape());
}

}  // namespace

bool IsColumnMajor(AbstractHeap& heap, Val array) {
  std::optional<AxisOrder> order = OrderOf(heap, array);
  if (!order || llvm::is_sorted(*order)) return false;
  Geometry geometry = GeometryOf(heap, array);
  std::ranges::reverse(geometry.axes);
  return geometry.IsContiguous() == true;
}

Result<Val> InSortedOrderOf(AbstractHeap& heap, Node* result, ArrayRef<Val> models) {
  size_t rank = result->type->rank();
  auto has_own_rule = [&](Val model) {
    return model->is_array() && heap.ArrayType(model)->rank() == rank && OrderOf(heap, model);
  };
  if (rank < 2 || llvm::all_of(models, std::mem_fn(&Value::is_object)) || !llvm::all_of(models, has_own_rule))
    return InOrderOf(heap, result, models);
  auto geometries = llvm::map_to_vector<2>(models, [&](Val model) { return GeometryOf(heap, model); });
  return InOrder(heap, result, SortedOrder(geometries, rank));
}

Result<Val> Diagonal(Evaluator& e, Val array) {
  Geometry geometry = GeometryInRoot(e.heap, array);
  Geometry::Axis last = geometry.axes.pop_back_val(), &merged = geometry.axes.back();
  merged.stride += last.stride;
  if (merged.depth == Geometry::kRepeats || (last.depth != Geometry::kRepeats && last.depth < merged.depth))
    merged.depth = last.depth;
  return ViewAt(e, array, geometry);
}

}  // namespace sorus::engine
