// Python's rules for indices and slices: counting from the end, clamping, and checking.
#pragma once

#include "ops/formula.h"

namespace sorus {

/// The positions that a slice selects. `start` means nothing if there are none.
struct Bounds {
  Dim start, count, step;
};

/// Whether each bound is None, or an int that is a constant or symbolic, as `core.size` makes it.
bool HasPlainBounds(Type slice);

/// The slice's bounds must be plain. A step of 0 raises ValueError.
Bounds ClampSlice(GraphBuilder& b, Type slice, Dim length);
Bounds ClampSlice(GraphBuilder& b, std::optional<Dim> start, std::optional<Dim> stop, Dim step, Dim length);

/// Brings an integer, or an array of them, into [0, length), or raises IndexError with a message in which {0}
/// is the index and {1} the length. A negative index is an error too, unless `from_end`.
Num WrapIndex(Num index, Num length, Node* message, bool from_end = true);
/// WrapIndex with NumPy's message for an axis of an array.
Num WrapIndexOnAxis(Num index, Type array, size_t axis, bool from_end = true);

/// wrap_index(index, length, message)
Node* GenerateWrapIndex(GraphBuilder& b, ArrayRef<Node*> arguments);
/// slice_bounds(slice, length) is (start, count, step).
Node* GenerateSliceBounds(GraphBuilder& b, ArrayRef<Node*> arguments);
/// slice_sequence(items, slice), for a tuple or list of known length and a constant slice.
Node* GenerateSequenceSlice(GraphBuilder& b, ArrayRef<Node*> arguments);

}  // namespace sorus
