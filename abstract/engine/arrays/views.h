// Where the engine's arrays lie in memory, which decides what is a view and what is a copy.
//
// The content of an array is its memory, in row-major order. So `x.T * 2`, which NumPy makes column-major, is
// a transposed view of a new array. Where only the run can tell whether NumPy would copy, the engine makes a
// copy and notes that it may be the original. If a write would then show the difference, the original is
// boxed, and the program decides at run time.
#pragma once

#include "abstract/engine/objects/heap.h"
#include "abstract/types/geometry.h"

namespace sorus::engine {

class Evaluator;

using AxisOrder = SmallVector<size_t, 4>;

/// Emits nothing, so an offset or a stride is unknown if it depends on an int that has no symbol.
Geometry GeometryOf(AbstractHeap& heap, Val array);
/// Like GeometryOf, but binds a symbol to each such int.
Geometry PlacedGeometryOf(AbstractHeap& heap, Val array);
/// The axes from the longest stride to the shortest, or nothing if that order is known only at run time.
std::optional<AxisOrder> OrderOf(AbstractHeap& heap, Val array);
/// Whether its elements have their bytes in the other order than the machine's.
Result<bool> IsByteswapped(AbstractHeap& heap, Val array);
/// A view of the same memory in the other byte order.
Val Byteswapped(AbstractHeap& heap, Val array);
/// The new array `fresh`, or a byte-swapped copy of it if `model` is a byte-swapped array of its dtype.
Result<Val> InByteOrderOf(AbstractHeap& heap, Val fresh, Val model);
/// An array's unit: the narrowest dtype among it and its bases. Its offset and strides are whole units.
DType UnitOf(AbstractHeap& heap, Val array);
inline DType Narrower(DType a, DType b) { return ByteSize(b) < ByteSize(a) ? b : a; }
/// The offset, sizes and strides, as the operands of `strided` on a vector of `unit`.
Result<SmallVector<Node*>> Placement(AbstractHeap& heap, const Geometry& geometry, DType unit);

/// Axis i of the result is `axes[i]` of the array.
Val Transposed(AbstractHeap& heap, Val array, ArrayRef<size_t> axes);
AxisOrder Inverse(ArrayRef<size_t> axes);
/// A tensor's memory as a vector.
Node* Flatten(AbstractHeap& heap, Node* tensor);
/// The same memory as a vector of a dtype that is no wider.
Node* Reinterpret(AbstractHeap& heap, Node* vector, DType dtype);

/// A new array for a tensor, whose axes lie in this order from the longest stride to the shortest.
Val InOrder(AbstractHeap& heap, Node* result, ArrayRef<size_t> order);
/// A new array for a tensor, laid out as the result of an elementwise operation on these operands would be.
Val InOrderOf(AbstractHeap& heap, Node* result, ArrayRef<Val> operands);
/// The array for the result of an operator: a view of the first operand, or a new one in NumPy's order.
Result<Val> ArrayFor(Evaluator& e, Apply* result, ArrayRef<Val> operands);
/// The array itself if it is row-major without gaps, and otherwise a copy that is.
Result<Val> Contiguous(Evaluator& e, Val array);
/// These two give a bool, which is a constant where the analysis can tell.
Result<Val> IsContiguous(Evaluator& e, Val array);
Result<Val> CanReshapeInPlace(Evaluator& e, Val array, ArrayRef<Dim> shape);

}  // namespace sorus::engine
