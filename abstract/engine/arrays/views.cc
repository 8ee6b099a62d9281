#include "abstract/engine/arrays/views.h"

#include "abstract/engine/arrays/boxed_arrays.h"
#include "abstract/engine/evaluator.h"
#include "ir/checkpoint.h"

namespace sorus::engine {
namespace {

using Strides = Traits::Strides;

Geometry Follow(AbstractHeap& heap, Val array, function_ref<Dim(Node*)> value) {
  CheckStack();
  if (array->is_boxed()) return GeometryOfBoxed(array, value);
  if (array->is_object()) {
    Type type = heap.ArrayType(array);
    Geometry geometry = Geometry::Dense(type->dtype(), type->shape());
    if (array->traits.strides != Strides::kExact)
      for (Geometry::Axis& axis : geometry.axes) axis.stride = Dim::Unknown();
    return geometry;
  }
  Geometry geometry = Follow(heap, array->items[0], value);
  SmallVector<Node*, 8> operands{nullptr};
  for (Val item : array->items.drop_front()) operands.push_back(item->node);
  array->op->view({operands, array->type, [&](size_t i) { return value(operands[i]); }}, geometry);
  return geometry;
}

/// A quick test for the commonest arrays.
bool IsPlainlyRowMajor(AbstractHeap& heap, Val array) {
  if (array->is_object()) return array->traits.strides != Strides::kUnknown;
  return array->is_view() && (array->op == heap.ops.slice || array->op == heap.ops.reshape) &&
         IsPlainlyRowMajor(heap, array->items[0]);
}

/// An array whose strides depend on those of others that the analysis has not followed.
Val InUnknownOrder(AbstractHeap& heap, Node* tensor, ArrayRef<Val> operands) {
  Val array = heap.Array(heap.Leaf(tensor));
  if (array->is_boxed()) return array;
  array->traits.strides = Strides::kUnknown;
  for (Val operand : operands)
    if (operand->is_array()) array->origin->order_sources.push_back(operand->root()->origin);
  return array;
}

/// A new array with these elements, where NumPy may have given a view of `original`.
Val CopyThatMayBeView(AbstractHeap& heap, Val content, Val original, Strides strides) {
  Val root = original->root();
  bool is_own = root->traits.owner == Traits::Owner::kProgram;
  Val copy = heap.Derived(
      std::nullopt,
      {.strides = strides, .owner = is_own ? Traits::Owner::kProgram : Traits::Owner::kUntracked},
      heap.escapes.NewOrigin());
  heap.SetContent(copy, content);
  heap.escapes.AddSource(copy->origin, root->origin, false);
  heap.MayBe(copy, root);
  return copy;
}

/// The run-time form of Geometry::Reshape: emits the test of whether a reshape is a view, and its placement.
class Reshaper {
 public:
  Reshaper(AbstractHeap& heap, Val array, ArrayRef<Dim> shape)
      : b_(heap.b), geometry_(PlacedGeometryOf(heap, array)), is_view(b_.Const(Number::Bool(true))) {
    int64_t width = ByteSize(UnitOf(heap, array));
    dense_stride = b_.Int(ByteSize(geometry_.dtype) / width);
    placement.push_back(b_.Size(FloorDiv(geometry_.offset, width)));
    Shape from = geometry_.shape();
    ArrayRef<Geometry::Axis> axes = geometry_.axes;
    for (ArrayRef<Dim> left = from, wanted = shape; !left.empty();) {
      auto [taken, given] = ShortestRuns(left, wanted);
      Node* stride = Join(axes.take_front(taken), width);
      if (given > 0 || !innermost_stride) innermost_stride = stride;
      for (size_t i = 0; i < given; ++i)
        placement.append({b_.Size(wanted[i]),
                          b_.Compute("multiply", {innermost_stride,
                                                  b_.Size(Product(wanted.slice(i + 1, given - i - 1)))})});
      left = left.drop_front(taken), axes = axes.drop_front(taken), wanted = wanted.drop_front(given);
    }
  }

 private:
  Node* IsShort(Dim size) { return b_.Compute("less", {b_.Size(size), b_.Int(2)}); }

  /// Gives the stride at which some axes can be walked as one, and adds the conditions for that.
  Node* Join(ArrayRef<Geometry::Axis> axes, int64_t width) {
    auto stride_of = [&](const Geometry::Axis& axis) { return b_.Size(FloorDiv(axis.stride, width)); };
    Node* step = dense_stride;
    for (const Geometry::Axis& axis : axes)
      step = b_.Compute("select", {IsShort(axis.size), step, stride_of(axis)});
    Dim inner = 1;
    for (const Geometry::Axis& axis : llvm::reverse(axes)) {
      Node* follows = b_.Compute("equal", {stride_of(axis), b_.Compute("multiply", {step, b_.Size(inner)})});
      is_view = b_.Compute("and", {is_view, b_.Compute("or", {follows, IsShort(axis.size)})});
      inner *= axis.size;
    }
    return step;
  }

  GraphBuilder& b_;
  Geometry geometry_;

 public:
  Node* is_view;
  /// Strides count units. `dense_stride` is the size of one element.
  Node* dense_stride = nullptr;
  Node* innermost_stride = nullptr;
  SmallVector<Node*> placement;
};

/// The program is about to look at strides, so the analysis has to follow them.
Status RequireStrides(AbstractHeap& heap, Val array) {
  Val root = array->root();
  return root->traits.strides == Strides::kExact ? Status(Ok()) : heap.escapes.FollowStridesOnFailure(root);
}

Result<Val> Choose(Evaluator& e, Node* condition, function_ref<Result<Val>(bool)> arm) {
  JoinPoint join_point(e.flow);
  SORUS_CHECK(e.flow.Branch(condition, [&](bool holds) -> Status {
    SORUS_TRY(Val value, arm(holds));
    e.flow.Arrive(join_point, value);
    return Ok();
  }));
  return e.flow.Close(join_point);
}

Result<Val> ReshapeBoxed(Evaluator& e, Val array, Apply* reshaped) {
  if (array->is_view()) {
    SORUS_TRY(array, AsBoxedArray(e.heap, array));
  }
  Reshaper reshaper(e.heap, array, reshaped->type->shape());
  return Choose(e, reshaper.is_view, [&](bool is_view) -> Result<Val> {
    return is_view ? WithPlacement(e.heap, array, reshaped->type, UnitOfBoxed(array), reshaper.placement)
                   : NewBoxedArray(e.heap, reshaped, nullptr);
  });
}

}  // namespace

Geometry GeometryOf(AbstractHeap& heap, Val array) {
  return Follow(heap, array, [](Node* integer) { return integer->type->value(); });
}

Geometry PlacedGeometryOf(AbstractHeap& heap, Val array) {
  return Follow(heap, array, [&](Node* integer) { return heap.b.Symbolise(integer); });
}

std::optional<AxisOrder> OrderOf(AbstractHeap& heap, Val array) {
  size_t rank = heap.ArrayType(array)->rank();
  if (rank < 2 || IsPlainlyRowMajor(heap, array)) return llvm::to_vector<4>(llvm::seq(rank));
  Geometry geometry = GeometryOf(heap, array);
  bool has_choice = llvm::count_if(geometry.shape(), [](Dim size) { return size != 1; }) > 1;
  if (has_choice && array->root()->traits.strides == Strides::kUnknown) return std::nullopt;
  return geometry.Order();
}

Result<bool> IsByteswapped(AbstractHeap& heap, Val array) {
  CheckStack();
  if (!array->is_view()) return array->is_boxed() && IsByteswappedBoxed(array);
  SORUS_TRY(bool is_base_swapped, IsByteswapped(heap, array->items[0]));
  if (is_base_swapped && array->op == heap.ops.bitcast)
    return kUnsupported("a view of the values of a byte-swapped array as another dtype");
  return is_base_swapped != (array->op == heap.ops.byteswap);
}

Val Byteswapped(AbstractHeap& heap, Val array) {
  if (array->op == heap.ops.byteswap) return array->items[0];
  return heap.View(*heap.ops.byteswap, array, heap.ArrayType(array));
}

Result<Val> InByteOrderOf(AbstractHeap& heap, Val fresh, Val model) {
  if (!heap.has_other_byte_order || !model->is_array() ||
      heap.ArrayType(model)->dtype() != heap.ArrayType(fresh)->dtype())
    return fresh;
  SORUS_TRY(bool is_byteswapped, IsByteswapped(heap, model));
  if (!is_byteswapped) return fresh;
  SORUS_TRY(Val raw, heap.Load(Byteswapped(heap, fresh)));
  Val memory = InOrderOf(heap, raw->node, fresh);
  return Byteswapped(heap, memory);
}

DType UnitOf(AbstractHeap& heap, Val array) {
  CheckStack();
  if (array->is_boxed()) return UnitOfBoxed(array);
  DType own = heap.ArrayType(array)->dtype();
  return array->is_view() ? Narrower(UnitOf(heap, array->items[0]), own) : own;
}

Result<SmallVector<Node*>> Placement(AbstractHeap& heap, const Geometry& geometry, DType unit) {
  int64_t width = ByteSize(unit);
  bool is_aligned = true;
  auto in_units = [&](Dim bytes) {
    Dim count = FloorDiv(bytes, width);
    is_aligned &= !count.is_unknown() && ProvablyEqual(count * width, bytes);
    return is_aligned ? heap.b.Size(count) : nullptr;
  };
  SmallVector<Node*> placement{in_units(geometry.offset)};
  for (const Geometry::Axis& axis : geometry.axes)
    placement.append({heap.b.Size(axis.size), in_units(axis.stride)});
  if (!is_aligned) return kUnsupported("this use of a view whose elements are not aligned");
  return placement;
}

Val Transposed(AbstractHeap& heap, Val array, ArrayRef<size_t> axes) {
  Type type = heap.ArrayType(array);
  Vals items{array};
  Shape shape;
  for (size_t axis : axes) {
    items.push_back(heap.Int(axis));
    shape.push_back(type->dim(axis));
  }
  return heap.View(*heap.ops.transpose, items, heap.types.Tensor(type->dtype(), shape));
}

AxisOrder Inverse(ArrayRef<size_t> axes) {
  AxisOrder inverse(axes.size());
  for (auto [i, axis] : llvm::enumerate(axes)) inverse[axis] = i;
  return inverse;
}

Node* Flatten(AbstractHeap& heap, Node* tensor) {
  if (tensor->type->rank() == 1) return tensor;
  Dim count = Product(tensor->type->shape());
  return heap.b.Emit(*heap.types.operators.lookup("alias"), {tensor, heap.b.Size(count)},
                     heap.types.Tensor(tensor->type->dtype(), count));
}

Node* Reinterpret(AbstractHeap& heap, Node* vector, DType dtype) {
  if (vector->type->dtype() == dtype) return vector;
  return Flatten(heap, heap.b.Call(*heap.ops.bitcast, {vector, heap.b.Const(NumberType{dtype})}));
}

Val InOrder(AbstractHeap& heap, Node* result, ArrayRef<size_t> order) {
  if (llvm::is_sorted(order)) return heap.Array(heap.Leaf(result));
  SmallVector<Node*> turned{result};
  for (size_t axis : order) turned.push_back(heap.b.Int(axis));
  Node* memory = heap.b.Call(*heap.ops.transpose, turned);
  return Transposed(heap, heap.Array(heap.Leaf(memory)), Inverse(order));
}

Val InOrderOf(AbstractHeap& heap, Node* result, ArrayRef<Val> operands) {
  auto arrays = llvm::make_filter_range(operands, std::mem_fn(&Value::is_array));
  if (result->type->rank() < 2 ||
      llvm::all_of(arrays, [&](Val array) { return IsPlainlyRowMajor(heap, array); }))
    return heap.Array(heap.Leaf(result));
  SmallVector<Geometry, 3> geometries;
  for (Val array : arrays) {
    if (heap.ArrayType(array)->rank() > result->type->rank()) continue;
    if (!OrderOf(heap, array)) return InUnknownOrder(heap, result, operands);
    geometries.push_back(GeometryOf(heap, array));
  }
  return InOrder(heap, result, CommonOrder(geometries, result->type->rank()));
}

Result<Val> ArrayFor(Evaluator& e, Apply* result, ArrayRef<Val> operands) {
  AbstractHeap& heap = e.heap;
  const OpDef& op = *OperatorOf(result);
  if (!op.view || !operands[0]->is_array())
    return op.scalar ? InOrderOf(heap, result, operands) : heap.Array(heap.Leaf(result));
  Val base = operands[0];
  Vals items{base};
  for (size_t i = 1; i < result->size(); ++i) items.push_back(heap.Leaf(result->operand(i)));
  Val view = heap.View(op, items, result->type, result);
  if (&op != heap.ops.reshape || (base->is_object() && base->traits.strides == Strides::kExact)) return view;
  Geometry geometry = GeometryOf(heap, base);
  geometry.is_view = true;
  geometry.Reshape(result->type->shape());
  if (geometry.is_view)
    return *geometry.is_view ? view : InByteOrderOf(heap, heap.Array(heap.Leaf(result)), base);
  if (base->root()->is_boxed()) return ReshapeBoxed(e, base, result);
  return CopyThatMayBeView(heap, heap.Leaf(result), base, Strides::kOrdered);
}

Result<Val> Contiguous(Evaluator& e, Val array) {
  AbstractHeap& heap = e.heap;
  std::optional<bool> is_contiguous = GeometryOf(heap, array).IsContiguous();
  if (is_contiguous == true) return array;
  SORUS_TRY(Val content, heap.Load(array));
  if (is_contiguous == false) return InByteOrderOf(heap, heap.Array(content), array);
  if (!array->root()->is_boxed()) return CopyThatMayBeView(heap, content, array, Strides::kExact);
  SORUS_TRY(Val condition, IsContiguous(e, array));
  return Choose(e, condition->node, [&](bool stays) -> Result<Val> {
    return stays ? array : NewBoxedArray(heap, content->node, nullptr);
  });
}

Result<Val> IsContiguous(Evaluator& e, Val array) {
  Geometry geometry = GeometryOf(e.heap, array);
  if (std::optional<bool> known = geometry.IsContiguous()) return e.heap.Bool(*known);
  SORUS_CHECK(RequireStrides(e.heap, array));
  Dim count = Product(geometry.shape());
  Reshaper reshaper(e.heap, array, count);
  Node* has_no_gaps = e.b.Compute("equal", {reshaper.innermost_stride, reshaper.dense_stride});
  Node* is_dense = e.b.Compute("and", {reshaper.is_view, has_no_gaps});
  Node* is_empty = e.b.Compute("equal", {e.b.Size(count), e.b.Int(0)});
  return e.Compute("or", {e.heap.Leaf(is_dense), e.heap.Leaf(is_empty)});
}

Result<Val> CanReshapeInPlace(Evaluator& e, Val array, ArrayRef<Dim> shape) {
  Geometry geometry = GeometryOf(e.heap, array);
  geometry.is_view = true;
  geometry.Reshape(shape);
  if (geometry.is_view) return e.heap.Bool(*geometry.is_view);
  SORUS_CHECK(RequireStrides(e.heap, array));
  return e.heap.Leaf(Reshaper(e.heap, array, shape).is_view);
}

}  // namespace sorus::engine
