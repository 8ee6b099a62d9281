#include "composite/indexing/sampling.h"

#include "composite/indexing/shapes.h"

namespace sorus::traced {
namespace {

/// An element that counts toward a sample.
struct Tap {
  Tensor position, weight;
  Tensor inside;  // Whether it is in bounds. Empty if every tap counts.
};

Tensor Both(Tensor a, Tensor b) { return a && b ? a & b : a ? a : b; }

Tensor Kernel(Filter filter, Tensor offset) {
  Tensor d = offset(kAbs);
  if (filter.kind != Filter::kCubic)
    return filter.kind == Filter::kLinear ? (-d + 1)(kMaximum, 0) : d.Like(1);
  double a = filter.cubic_slope;
  Tensor near = (((d * (a + 2)) - (a + 3)) * d * d) + 1, far = (((((d - 5) * d) + 8) * d) - 4) * a;
  return near.Where(d <= 1, far.Where(d < 2, 0));
}

/// The tap at a whole coordinate, which may lie anywhere, or be NaN.
Tap TapAt(Filter filter, Tensor place, Tensor offset, Dim length) {
  using enum Filter::Outside;
  constexpr double kFar = 1e15;
  Tensor weight = Kernel(filter, offset), i = place.Where(place(kAbs) < kFar, -1).As(DType::kI64);
  Tensor nearest = i.Clamp(0, i.Int(length - 1));
  if (filter.outside == kEdge) return {nearest, weight};
  if (filter.outside < kMirrorOnEdge) return {nearest, weight.Where(nearest.Is(i), 0), nearest.Is(i)};
  bool repeats_edge = filter.outside == kMirrorBeyondEdge;
  Dim period = repeats_edge ? 2 * length : Max((2 * length) - 2, 1);
  i = i(kRemainder, i.Int(period));
  return {i(kMinimum, i.Int(period - repeats_edge) - i), weight};
}

SmallVector<Tap, 4> TapsAround(Filter filter, Tensor coordinates, Dim length) {
  SmallVector<Tap, 4> taps;
  Tensor below = coordinates(kFloor);
  for (int k = 0, first = (1 - filter.kind) / 2; k < filter.kind; ++k)
    taps.push_back(TapAt(filter, below + (first + k), below - coordinates + (first + k), length));
  return taps;
}

}  // namespace

Tensor Resample(Tensor x, int64_t axis, Tensor coordinates, Filter filter, Tensor stretch) {
  Tracer& t = x.tracer();
  axis = x.axis(axis);
  Require(t, {AtMost(1, x.dim(axis)), Equal(coordinates.dim(0), 0)}, "axis ", axis, " of ", x,
          " has nothing to sample");
  auto weighted = [&](Tap tap) {
    return x.Take(tap.position, axis) * tap.weight.As(x.dtype()).Insert(-1, x.rank() - 1 - axis);
  };
  if (stretch && filter.kind != Filter::kNearest) {
    Tensor reach = (stretch * (filter.kind / 2))(kCeil);
    Tensor places = coordinates(kFloor) - reach + 1 +
                    Iota(t, (reach * 2).As(DType::kI64).Size()).As(reach.dtype()).Insert(1);
    Tap tap = TapAt(filter, places, (places - coordinates) / stretch, x.dim(axis));
    return weighted({tap.position, tap.weight / tap.weight.Reduce(kReduceSum, 0)}).Reduce(kReduceSum, axis);
  }
  SmallVector<Tap, 4> taps = TapsAround(filter, coordinates, x.dim(axis));
  if (filter.kind == Filter::kNearest) return x.Take(taps[0].position, axis);
  Tensor total = taps[0].weight, sum;
  for (Tap tap : llvm::drop_begin(taps)) total = total + tap.weight;
  for (Tap tap : taps) {
    if (filter.outside == Filter::Outside::kNothing) tap.weight = tap.weight / total;
    sum = sum ? sum + weighted(tap) : weighted(tap);
  }
  return sum;
}

Tensor Sample(Tensor x, ArrayRef<Tensor> coordinates, Filter filter, const OpDef& combine) {
  constexpr size_t kMaxTaps = 256;
  x.OfRank(2 + std::ssize(coordinates));
  SmallVector<Tap> taps{{x.Int(0), coordinates[0].Like(1)}};
  for (auto [length, along] : llvm::zip(x.shape().drop_front(2), coordinates)) {
    Require(x.tracer(), AtMost(1, length), x, " has nothing to sample");
    SmallVector<Tap> outer = std::exchange(taps, {});
    for (Tap inner : TapsAround(filter, along, length))
      for (Tap tap : outer)
        taps.push_back({(tap.position * x.Int(length)) + inner.position, tap.weight * inner.weight,
                        Both(tap.inside, inner.inside)});
    if (taps.size() > kMaxTaps) Unsupported("sampling along so many axes");
  }
  Tensor planes = x.Reshape({x.dim(0), x.dim(1), Product(x.shape().drop_front(2))}), total;
  for (Tap tap : taps) {
    Tensor term =
        planes.Take(tap.position, 2, 1) * tap.weight.Broadcast(tap.position.shape()).As(x.dtype()).Insert(1);
    // A weight of 0 would not hide an infinity or a NaN at the edge.
    if (tap.inside) term = term.Where(tap.inside.Broadcast(tap.position.shape()).Insert(1), 0);
    total = total ? total(combine, term) : term;
  }
  return total;
}

}  // namespace sorus::traced
