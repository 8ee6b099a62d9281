#include "abstract/engine/arrays/boxed_arrays.h"

#include "abstract/engine/arrays/views.h"
#include "abstract/engine/objects/boxes.h"
#include "abstract/engine/objects/tags.h"
#include "abstract/types/symbols.h"

namespace sorus::engine {
namespace {

using Items = BoxedArrayItems;
enum LabelItem : uint8_t { kTag, kDType, kIsWritable, kIsByteswapped, kBufferDType, kUnit, kOrder };

DType DTypeNamed(Type name) { return *FindDType(*name->literal<StringRef>()); }
Val LabelItemOf(Val array, size_t index) { return array->items[Items::kLabel]->items[index]; }

Val LabelOf(AbstractHeap& heap, const Geometry& geometry, bool is_byteswapped, DType buffer, DType unit) {
  Vals label{heap.Text(NameOf(Tag::kArray)),  heap.Text(NumPyName(geometry.dtype)),
             heap.Bool(geometry.is_writable), heap.Bool(is_byteswapped),
             heap.Text(NumPyName(buffer)),    heap.Text(NumPyName(unit))};
  for (size_t axis : geometry.Order()) label.push_back(heap.Int(axis));
  return heap.Tuple(label);
}

Val Assemble(AbstractHeap& heap, Vals items, Type type, ArrayRef<Node*> placement) {
  for (Node* node : placement) items.push_back(heap.Leaf(node));
  return heap.BoxedArray(items, type);
}

Val NewToken(AbstractHeap& heap) { return heap.Leaf(heap.b.Emit(kRefNew, {}, heap.escapes.token_type())); }

Node* AccessBuffer(AbstractHeap& heap, const Primitive& access, Val array) {
  Node* buffer = array->items[Items::kBuffer]->node;
  return heap.b.Emit(access, {buffer, heap.b.Int(Box::kBody)},
                     NameSizes(heap.types, buffer->type->object()->fields[Box::kBody]));
}

}  // namespace

Val NewBoxedArray(AbstractHeap& heap, Node* tensor, Val handle) {
  GraphBuilder& b = heap.b;
  Type type = tensor->type;
  // A copy shares its original's memory until one of them is written to.
  if (heap.in_place && !handle) tensor = b.Compute("private", tensor);
  Val buffer = heap.Leaf(b.Emit(kRefNew, {}, heap.escapes.BoxOfBuffer(type->dtype()).ref));
  if (handle) SetHandle(heap, buffer, handle);
  b.Emit(kRefStore, {buffer->node, b.Int(Box::kBody), Flatten(heap, tensor)}, heap.types.TypeOf(None()));
  Geometry geometry = Geometry::Dense(type->dtype(), type->shape());
  return Assemble(heap,
                  {LabelOf(heap, geometry, false, type->dtype(), type->dtype()), buffer,
                   heap.Int(Items::kWholeBuffer), NewToken(heap)},
                  type, *Placement(heap, geometry, type->dtype()));
}

Result<Val> AsBoxedArray(AbstractHeap& heap, Val view) {
  Val root = view->root();
  Geometry geometry = PlacedGeometryOf(heap, view);
  DType unit = UnitOf(heap, view);
  SORUS_TRY(SmallVector<Node*> placement, Placement(heap, geometry, unit));
  SORUS_TRY(bool is_byteswapped, IsByteswapped(heap, view));
  return Assemble(
      heap,
      {LabelOf(heap, geometry, is_byteswapped, BufferDType(root), unit), root->items[Items::kBuffer],
       view->argument ? view->argument : heap.Int(-1), heap.Token(view)},
      view->type, placement);
}

Val WithPlacement(AbstractHeap& heap, Val array, Type type, DType unit, ArrayRef<Node*> placement) {
  Geometry row_major = Geometry::Dense(type->dtype(), type->shape());
  row_major.is_writable = LabelItemOf(array, kIsWritable)->integer() == 1;
  return Assemble(heap,
                  {LabelOf(heap, row_major, IsByteswappedBoxed(array), BufferDType(array), unit),
                   array->items[Items::kBuffer], heap.Int(-1), NewToken(heap)},
                  type, placement);
}

Val BoxedArrayOf(AbstractHeap& heap, ArrayRef<Val> items) {
  Shape shape;
  Vals named(items);
  for (size_t i = Items::kFirstAxis; i < named.size(); i += 2) {
    if (named[i]->node->type->value().is_unknown())
      named[i] = heap.Leaf(heap.b.Emit(kBind, named[i]->node, heap.types.Int(heap.types.dims().Fresh())));
    shape.push_back(named[i]->node->type->value());
  }
  return heap.BoxedArray(named, heap.types.Tensor(DTypeNamed(items[0]->items[kDType]->node->type), shape));
}

Type ArrayTypeOf(Types& types, Type tagged) {
  Shape shape;
  for (size_t i = Items::kFirstAxis; i < tagged->items().size(); i += 2)
    shape.push_back(tagged->item(i)->value());
  return types.Tensor(DTypeNamed(tagged->item(0)->item(kDType)), shape);
}

Geometry GeometryOfBoxed(Val array, function_ref<Dim(Node*)> value) {
  DType dtype = array->type->dtype();
  auto bytes = [&](size_t item) { return value(array->items[item]->node) * ByteSize(UnitOfBoxed(array)); };
  Geometry geometry{dtype, bytes(Items::kOffset)};
  for (auto [axis, size] : llvm::enumerate(array->type->shape()))
    geometry.axes.push_back({size, bytes(Items::kFirstAxis + (2 * axis) + 1)});
  for (size_t depth = 0; depth < geometry.axes.size(); ++depth)
    geometry.axes[*LabelItemOf(array, kOrder + depth)->integer()].depth = static_cast<int>(depth);
  geometry.is_writable = LabelItemOf(array, kIsWritable)->integer() == 1;
  return geometry;
}

DType BufferDType(Val array) { return DTypeNamed(LabelItemOf(array, kBufferDType)->node->type); }
DType UnitOfBoxed(Val array) { return DTypeNamed(LabelItemOf(array, kUnit)->node->type); }
bool IsByteswappedBoxed(Val array) { return LabelItemOf(array, kIsByteswapped)->integer() == 1; }

Result<Node*> LoadBoxedArray(AbstractHeap& heap, Val array) {
  GraphBuilder& b = heap.b;
  Type type = array->type;
  int64_t parts = ByteSize(type->dtype()) / ByteSize(UnitOfBoxed(array));
  DType unit = parts > 1 ? UnitOfBoxed(array) : type->dtype();
  Node* memory = Reinterpret(heap, AccessBuffer(heap, kRefLoad, array), unit);
  SmallVector<Node*> operands{memory};
  for (Val item : array->items.drop_front(Items::kOffset)) operands.push_back(item->node);
  Shape shape(type->shape());
  if (parts > 1) {
    operands.append({b.Int(parts), b.Int(1)});
    shape.push_back(parts);
  }
  Node* tensor = b.Emit(*heap.ops.strided, operands, heap.types.TensorOrScalar(unit, shape));
  if (parts > 1) tensor = b.Emit(*heap.ops.bitcast, {tensor, b.Const(NumberType{type->dtype()})}, type);
  if (shape.empty()) tensor = b.Emit(*heap.ops.reshape, tensor, type);
  return IsByteswappedBoxed(array) ? b.Call(*heap.ops.byteswap, tensor) : tensor;
}

void ChangeBuffer(AbstractHeap& heap, Val array, function_ref<Node*(Node*)> change) {
  Node* buffer = array->items[Items::kBuffer]->node;
  heap.escapes.BoxOf(buffer->type).is_changed = true;
  Node* changed = change(AccessBuffer(heap, kRefTake, array));
  heap.b.Emit(kRefStore, {buffer, heap.b.Int(Box::kBody), changed}, heap.types.TypeOf(None()));
}

}  // namespace sorus::engine
