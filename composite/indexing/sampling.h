// Reading a tensor between its elements. Coordinates are floats, and element i lies at i.
#pragma once

#include "composite/tensor.h"

namespace sorus::traced {

struct Filter {
  /// The value is how many elements count toward a sample, along each axis.
  enum Kind : uint8_t { kNearest = 1, kLinear = 2, kCubic = 4 };
  /// What lies outside the tensor. A mirror stands on its last element, or half a step beyond.
  enum class Outside : uint8_t { kEdge, kZeros, kNothing, kMirrorOnEdge, kMirrorBeyondEdge };

  Kind kind = kLinear;
  Outside outside = Outside::kEdge;
  double cubic_slope = -0.75;
};

/// Replaces one axis by samples at a vector of coordinates. A `stretch`, if given, widens the filter so many
/// times. The nearest element is that at the coordinate, which must then be whole.
Tensor Resample(Tensor x, int64_t axis, Tensor coordinates, Filter filter, Tensor stretch = {});

/// Samples x [N, C, spatial...] at points [N, ...], given by one tensor for each spatial axis. Gives
/// [N, C, ...]. `combine` joins the weighted elements.
Tensor Sample(Tensor x, ArrayRef<Tensor> coordinates, Filter filter, const OpDef& combine = kAdd);

}  // namespace sorus::traced
