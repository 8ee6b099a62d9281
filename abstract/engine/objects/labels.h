// How a run-time list or a field holds the values that are not data. Each becomes a tagged aggregate, whose
// label is a constant that says what it is, and whose parts are all that the run has to keep:
//
//   Point(1.0, y)         tagged[("instance", "x", "y"), <the class>, float, float]
//   lambda: total + 1     tagged[("made", 0), <the cell of total>]
//   a boxed list          tagged[("box", "list"), ref[list]]
//
// A function, a class or any other constant is split into a skeleton, which the label gives by its number,
// and the distinct values that fill the skeleton's holes.
#pragma once

#include "abstract/engine/objects/heap.h"
#include "abstract/engine/objects/tags.h"

namespace sorus::engine {

/// Null for a value that needs no label. The value is not an object, but may be an object's content.
Result<Val> Tagged(AbstractHeap& heap, Val value);
/// The inverse of Tagged, given a label and its parts. A record is given as its content.
Val FromTagged(AbstractHeap& heap, ArrayRef<Val> items);

/// A tagged aggregate whose first item is the tuple `label`, followed by the parts.
Val WithLabel(AbstractHeap& heap, ArrayRef<Val> label, ArrayRef<Val> parts = {});
/// The value that has a constant type.
Val ConstantOfType(AbstractHeap& heap, Type type);
/// The inverse of ConstantOfType, for a tuple or a leaf.
Type TypeOfConstant(AbstractHeap& heap, Val value);

/// A stub stands for a value of the caller's that was not captured, or that compiled code cannot hold. The
/// constant `number` identifies it to the caller; if several values share a number, `handle` tells which.
/// Using it is an error with `message`, or if that is None, asks the caller to capture it.
Val NewStub(AbstractHeap& heap, Val message, Val number, ArrayRef<Val> handle = {});
bool IsStub(Val value);
/// The error for a use of such a value.
Error StubError(Val value);
/// The error that asks the caller to capture more of the object with this number.
Error NeedsCapture(int64_t number);

}  // namespace sorus::engine
