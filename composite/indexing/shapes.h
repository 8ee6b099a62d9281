// Operations that rearrange a tensor by sizes that may be symbolic.
#pragma once

#include "composite/tensor.h"

namespace sorus::traced {

/// Reshapes to sizes of which one may be -1, which takes the elements that are left. With `copy_zeros`, a 0
/// stands for x's own size on that axis.
Tensor ReshapeTo(Tensor x, ArrayRef<Dim> sizes, bool copy_zeros = false);
/// Requires x to have this shape.
Tensor OfShape(Tensor x, ArrayRef<Dim> shape);
/// The same bytes as elements of another dtype. A last axis comes or goes if their widths differ.
Tensor Reinterpret(Tensor x, DType dtype);
/// Takes the axes before `axis` as rows, and the others as columns.
Tensor AsMatrix(Tensor x, int64_t axis);
Tensor Squeeze(Tensor x, ArrayRef<int64_t> axes);
/// Drops each axis of size 1. Where only the run can tell which those are, this gives a union of ranks.
Node* SqueezeAll(Tensor x);
/// The axes are those of the result.
Tensor Unsqueeze(Tensor x, ArrayRef<int64_t> axes);
/// Broadcasts x and a shape against each other.
Tensor Expand(Tensor x, ArrayRef<Dim> shape);
Tensor Tile(Tensor x, ArrayRef<Dim> repeats);

Tensor Concat(ArrayRef<Tensor> parts, int64_t axis);
/// Joins the parts along a new axis.
Tensor Stack(ArrayRef<Tensor> parts, int64_t axis);
Tensors Split(Tensor x, int64_t axis, ArrayRef<Dim> sizes);
Tensors SplitEvenly(Tensor x, int64_t axis, int64_t count);
/// Python's x[start:stop:step] along an axis.
Tensor Slice(Tensor x, int64_t axis, std::optional<Dim> start, std::optional<Dim> stop, Dim step);
/// `margins` holds those before each axis, and then those after. `value` may be left out.
Tensor Pad(Tensor x, ArrayRef<Dim> margins, StringRef mode, Tensor value);
/// start, start + step, ..., for as long as that is short of the limit.
Tensor Range(Tensor start, Tensor limit, Tensor step);

/// Moves blocks of the channels of [N, C, H, W] out into space. They vary slowest among the channels, or with
/// `channels_first` fastest.
Tensor DepthToSpace(Tensor x, int64_t block, bool channels_first = false);
Tensor SpaceToDepth(Tensor x, int64_t block, bool channels_first = false);
/// a // b, with a check that b is positive and divides a.
Dim DivideEvenly(Tracer& t, Dim a, Dim b);

}  // namespace sorus::traced
