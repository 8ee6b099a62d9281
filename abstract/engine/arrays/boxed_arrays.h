// A boxed array is a window on a buffer, which is a boxed object that holds all the elements as one vector.
// Its items are a label, the buffer, which argument of the entry it is, a token for its identity, an offset,
// and a size and a stride for each axis. Offset and strides count elements of the unit, a dtype (UnitOf in
// views.h). The label is
//
//   ("array", dtype, is writable, is byte-swapped, the buffer's dtype, the unit, the axes from the longest
//   stride on...)
//
// so arrays that differ in their order of axes join as a union, and that order is always known.
#pragma once

#include "abstract/engine/objects/heap.h"
#include "abstract/types/geometry.h"

namespace sorus::engine {

struct BoxedArrayItems {
  enum : uint8_t { kLabel, kBuffer, kArgument, kToken, kOffset, kFirstAxis };
  /// kArgument holds this for the array that the buffer was made for, and otherwise Value::argument.
  static constexpr int64_t kWholeBuffer = -2;
};

/// With a handle, the tensor lies in the caller's memory.
Val NewBoxedArray(AbstractHeap& heap, Node* tensor, Val handle);
/// A view of a boxed array as a boxed array of its own.
Result<Val> AsBoxedArray(AbstractHeap& heap, Val view);
/// Another window on the buffer of a boxed array. `placement` is an offset, and then the sizes and strides.
Val WithPlacement(AbstractHeap& heap, Val array, Type type, DType unit, ArrayRef<Node*> placement);
/// From items that were read from memory.
Val BoxedArrayOf(AbstractHeap& heap, ArrayRef<Val> items);
/// The tensor type of a boxed array, given the tagged type in which it is stored (objects/labels.h).
Type ArrayTypeOf(Types& types, Type tagged);

/// `value` gives the dim that an int node holds.
Geometry GeometryOfBoxed(Val array, function_ref<Dim(Node*)> value);
DType BufferDType(Val array);
DType UnitOfBoxed(Val array);
bool IsByteswappedBoxed(Val array);
Result<Node*> LoadBoxedArray(AbstractHeap& heap, Val array);
/// Takes the vector out of the buffer, applies `change` to it, and stores the result back.
void ChangeBuffer(AbstractHeap& heap, Val array, function_ref<Node*(Node*)> change);

}  // namespace sorus::engine
