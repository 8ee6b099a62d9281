// The operators of object detection, which work on boxes.
#include <cmath>

#include "composite/indexing/indexing.h"
#include "composite/indexing/sampling.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Tensor RoiAlign(const Operation& o, bool on_centres) {
  Tensor x = o.Ranked(0, 4).OfRank(4).Widened(), boxes = o[1].Widened();
  boxes = (boxes.Reshape({boxes.dim(0), 2, 2}) * o.Float("spatial_scale", 1)) - (on_centres ? 0.5 : 0);
  Tensor images = CheckIndices(o[2].Reshape(boxes.dim(0)), x, 0, false);
  Dim bins[] = {o.Int("output_height", 1), o.Int("output_width", 1)};
  bool is_max = o.Choice("mode", {"avg", "max"});
  auto pool = [&](Tensor i, ArrayRef<Tensor> all) -> Tensors {
    // The points have the shape [1, bins, samples, bins, samples].
    Tensors points;
    Tensor inside = x.Like(1).As(DType::kBool);
    for (int axis : {0, 1}) {
      Tensor ends = boxes.At(0, i).At(1, 1 - axis), start = ends.At(0, 0), extent = ends.At(0, 1) - start;
      Tensor bin = (on_centres ? extent : extent(kMaximum, 1)) / x.Of(bins[axis]);
      Dim samples = o.Int("sampling_ratio", 0) > 0 ? Dim(o.Int("sampling_ratio"))
                                                   : bin(kCeil)(kMaximum, 0).As(DType::kI64).Size();
      Tensor at = start + (Iota(o.t, bins[axis]).Insert(1).As(x.dtype()) * bin) +
                  ((Iota(o.t, samples).As(x.dtype()) + 0.5) * bin / x.Of(samples));
      at = at.Insert(-1, axis == 0 ? 2 : 0).Insert(0, axis == 0 ? 1 : 3);
      inside = inside & (at >= -1) & (at <= x.Of(x.dim(2 + axis)));
      points.push_back(at.Clamp(0, x.Of(x.dim(2 + axis) - 1)));
    }
    Tensor values = Sample(x.At(0, images.At(0, i)).Insert(0), points, {}, is_max ? kMaximum : kAdd)
                        .Where(inside, 0)
                        .At(0, 0);
    Tensor total = values.Reduce(is_max ? kReduceMax : kReduceSum, {2, 4}),
           count = x.Of(values.dim(2) * values.dim(4));
    return {all[0].Put(0, i, (is_max ? total : total / count).Where(count > 0, 0))};
  };
  return For(boxes.dim(0), x.Like(0).Broadcast({boxes.dim(0), x.dim(1), bins[0], bins[1]}), pool)[0].As(
      o[1].dtype());
}

Tensor MaxRoiPool(Operation& o) {
  Tensor x = o.Ranked(0, 4).OfRank(4), rois = o[1].Widened().Reshape({o[1].dim(0), 5});
  Shape bins = o.IntList("pooled_shape", 2, 1);
  Tensor y = Gather(x, rois.At(1, 0).As(DType::kI64), 0, 0, false), filled = x.Like(1).As(DType::kBool);
  auto corner = [&](int64_t i) {
    Tensor at = rois.At(1, i) * o.Float("spatial_scale", 1);
    return (at + at.Like(0.5)(kCopysign, at))(kTrunc).Insert(1, 2);
  };
  // Each round moves the first spatial axis to the end, as its bins.
  for (int axis : {0, 1}) {
    Tensor start = corner(2 - axis), bin = (corner(4 - axis) - start + 1)(kMaximum, 1) / rois.Of(bins[axis]);
    Tensor which = Iota(o.t, bins[axis]).As(rois.dtype()),
           at = Iota(o.t, y.dim(2)).Insert(1).As(rois.dtype());
    Tensor inside = (at >= start + (which * bin)(kFloor)) & (at < start + ((which + 1) * bin)(kCeil));
    y = y.Insert(4).Where(inside.Insert(2).Insert(1), -HUGE_VAL).Reduce(kReduceMax, 2);
    filled = filled & inside.Reduce(kReduceMax, 1).Insert(1, 1 + axis).Insert(-1, 1 - axis);
  }
  return y.Where(filled, 0);
}

/// Each trip takes the best box that is left, for all images and classes at once.
Tensor NonMaxSuppression(Operation& o) {
  Tensor scores = o.Ranked(1, 3).OfRank(3),
         boxes = o.Ranked(0, 3).Reshape({scores.dim(0), 1, scores.dim(2), 2, 2});
  Tensor first = boxes.At(3, 0), second = boxes.At(3, 1);
  bool by_centre = o.Flag("center_point_box");
  Tensor low = by_centre ? first - (second * 0.5) : first(kMinimum, second),
         high = by_centre ? first + (second * 0.5) : first(kMaximum, second);
  auto area = [](Tensor from, Tensor to) { return (to - from)(kMaximum, 0).Reduce(kReduceProd, -1); };
  Dim count = scores.dim(2),
      most = o.has(2) ? o.t.AsSize(Min(Max(o.Scalar(2, DType::kI64).Dims()[0], 0), count)) : 0;
  Tensor limit = o.has(3) ? o.Scalar(3, DType::kF32) : scores.Like(0), none = scores.Int(count);
  Tensor left = o.has(4) ? scores > o.Scalar(4, DType::kF32) : scores.Is(scores);
  auto goes_on = [&](ArrayRef<Node*> now) {
    return ((none.With(now[0]) < none.Int(most)) & none.With(now[1]).ReduceAll(kReduceMax)).node();
  };
  auto take_best = [&](ArrayRef<Node*> now) {
    Tensor trip = none.With(now[0]), alive = none.With(now[1]);
    Tensor top = scores.Where(alive, -HUGE_VAL).Reduce(kReduceMax, 2, true);
    Tensor best = scores.Positions(2).Where(alive & scores.Is(top), none).Reduce(kReduceMin, 2, true),
           at = best(kMinimum, none - 1);
    Tensor its_low = low.At(1, 0).Take(at, 1, 1), its_high = high.At(1, 0).Take(at, 1, 1);
    Tensor shared = area(low(kMaximum, its_low), high(kMinimum, its_high));
    Tensor overlaps = (shared > 0) & (shared / (area(low, high) + area(its_low, its_high) - shared) > limit);
    alive = (alive & ~overlaps & ~scores.Positions(2).Is(best)).Reshape(scores.shape());
    return NodesOf({trip + 1, alive, none.With(now[2]).Put(2, trip, best.At(2, 0))});
  };
  Tensor picks = none.With(o.t.While(NodesOf({none.Int(0), left, none.Broadcast(scores.ShapeWith(2, most))}),
                                     goes_on, take_best)[2]);
  Tensor at = FlatNonzero(picks < none), row = at(kFloorDivide, at.Int(most)),
         classes = at.Int(scores.dim(1));
  return Stack({row(kFloorDivide, classes), row(kRemainder, classes), picks.Flat().Take(at, 0)}, 1);
}

constexpr Translator kRows[] = {
    {"MaxRoiPool", MaxRoiPool},
    {"NonMaxSuppression", NonMaxSuppression, "i64"},
    {"RoiAlign",
     [](Operation& o) {
       return RoiAlign(o,
                       o.Choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0);
     }},
    {"RoiAlign_15", [](Operation& o) { return RoiAlign(o, false); }},
};

}  // namespace

Family RegionOperators() { return kRows; }

}  // namespace sorus::onnx
