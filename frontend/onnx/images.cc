// Resizing, and sampling on grids.
#include <cmath>

#include "composite/arithmetic/formulas.h"
#include "composite/indexing/sampling.h"
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

/// How one axis is resized. The floats are f32, whose rounding decides which element is nearest.
struct Zoom {
  int64_t axis;
  Dim size;
  Tensor scale, exact_size;
  Tensor low, high;  // Of the region of interest.
};

/// floor(length * scale), which stays symbolic for a scale such as 2 or 0.75.
Dim Scaled(Dim length, Tensor scale) {
  constexpr double kDenominator = 64, kMaxScale = 1024;
  double steps = scale.ConstantFloats().value_or(SmallVector<double>{NAN})[0] * kDenominator;
  if (steps <= 0) Invalid("a scale must be positive");
  if (steps == std::floor(steps) && steps <= kMaxScale * kDenominator)
    return FloorDiv(length * static_cast<int64_t>(steps), static_cast<int64_t>(kDenominator));
  return (scale.Of(length) * scale)(kFloor).As(DType::kI64).Size();
}

SmallVector<Zoom> ZoomsOf(const Operation& o, Tensor scales, Tensor sizes, Tensor region) {
  Tensor x = o[0], one = x.Like(1).As(DType::kF32), common;
  Ints axes = o.Attribute("axes") ? CheckAxes(o.IntList("axes"), x.rank()) : Sequence(0, x.rank());
  Dim count = std::ssize(axes);
  if (sizes && sizes.count() == 0) sizes = {};
  if (!sizes && !scales) Invalid("there are neither scales nor sizes");
  if (sizes && scales) Require(o.t, Equal(scales.count(), 0), "there are both scales and sizes");
  Shape wanted = sizes ? sizes.Reshape(count).Sizes() : Shape();
  size_t policy = sizes ? o.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}) : 0;
  SmallVector<Zoom> zooms;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    Tensor scale =
        sizes ? one.Of(wanted[i]) / one.Of(x.dim(axis)) : scales.Reshape(count).At(0, i).As(DType::kF32);
    Zoom& zoom = zooms.emplace_back(Zoom{axis, sizes ? wanted[i] : Scaled(x.dim(axis), scale), scale});
    zoom.exact_size = sizes ? one.Of(zoom.size) : one.Of(x.dim(axis)) * scale;
    if (region) {
      Tensor ends = region.As(DType::kF32).Reshape({2, count}).At(1, i);
      zoom.low = ends.At(0, 0), zoom.high = ends.At(0, 1);
    }
    if (policy) common = common ? common(policy == 1 ? kMinimum : kMaximum, scale) : scale;
  }
  for (Zoom& zoom : policy ? zooms : llvm::MutableArrayRef<Zoom>()) {
    zoom.scale = common, zoom.exact_size = one.Of(x.dim(zoom.axis)) * common;
    zoom.size = (zoom.exact_size + 0.5).As(DType::kI64).Size();
  }
  return zooms;
}

constexpr StringRef kPlacements[] = {"half_pixel",        "half_pixel_symmetric", "pytorch_half_pixel",
                                     "align_corners",     "asymmetric",           "tf_half_pixel_for_nn",
                                     "tf_crop_and_resize"};

/// Where each element of the result lies in the input.
Tensor Origins(StringRef mode, const Zoom& z, Dim length) {
  Tensor i = Iota(z.scale.tracer(), z.size).As(DType::kF32), last = i.Of(length - 1);
  Tensor gaps = i.Of(z.size - 1), is_long = gaps > 0;
  if (mode == "asymmetric") return i / z.scale;
  if (mode == "tf_half_pixel_for_nn") return (i + 0.5) / z.scale;
  if (mode == "align_corners") return (i * last / gaps).Where(is_long, 0);
  if (mode == "tf_crop_and_resize")
    return ((z.low * last) + (i * (z.high - z.low) * last / gaps))
        .Where(is_long, (z.low + z.high) * last * 0.5);
  Tensor centres = ((i + 0.5) / z.scale) - 0.5;
  if (mode == "pytorch_half_pixel") return centres.Where(is_long, 0);
  if (mode == "half_pixel_symmetric")
    return centres + (i.Of(length) * 0.5 * (-(i.Of(z.size) / z.exact_size) + 1));
  return centres;
}

constexpr StringRef kRoundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};

Tensor Nearest(size_t rounding, Tensor at) {
  switch (rounding) {
    case 0: return (at - 0.5)(kCeil);
    case 1: return (at + 0.5)(kFloor);
    case 2: return at(kFloor);
    default: return at(kCeil);
  }
}

Filter::Kind KindOf(const Operation& o, StringRef fallback) {
  size_t kind = o.Choice("mode", {fallback, "nearest", "linear", "bilinear", "cubic", "bicubic"});
  if (kind == 0) return fallback == "nearest" ? Filter::kNearest : Filter::kLinear;
  return kind == 1 ? Filter::kNearest : kind <= 3 ? Filter::kLinear : Filter::kCubic;
}

/// Up to opset 10 there are only scales, and one way to place the result.
template <bool IsOld>
Tensor Resize(Operation& o) {
  o.result_rank = o[0].rank();
  StringRef mode =
      IsOld ? "asymmetric" : kPlacements[o.Choice("coordinate_transformation_mode", kPlacements)];
  Filter filter{KindOf(o, "nearest"),
                o.Flag("exclude_outside") ? Filter::Outside::kNothing : Filter::Outside::kEdge,
                o.Float("cubic_coeff_a", -0.75)};
  size_t rounding = o.Choice("nearest_mode", kRoundings);
  bool crops = mode == "tf_crop_and_resize", is_nearest = filter.kind == Filter::kNearest;
  Tensor x = is_nearest ? o[0] : IsInexact(o[0].dtype()) ? o[0].Widened() : o[0].As(DType::kF64), inside;
  for (const Zoom& zoom :
       ZoomsOf(o, IsOld ? o.Either(1, "scales") : o.Optional(2), o.Optional(3), crops ? o[1] : Tensor())) {
    Dim length = x.dim(zoom.axis);
    bool is_by_size = o.has(3) && !o.Attribute("keep_aspect_ratio_policy") && o[3].count() != 0;
    if (zoom.size == length && !crops && mode != "tf_half_pixel_for_nn" &&
        (is_by_size || zoom.scale.Is(1).node()->integer() == 1))
      continue;
    Tensor at = Origins(mode, zoom, length);
    if (crops) {
      Tensor own = ((at >= 0) & (at <= at.Of(length - 1))).Insert(1, x.rank() - 1 - zoom.axis);
      inside = inside ? inside & own : own;
    }
    if (is_nearest) at = IsOld ? at(kCeil).Where(zoom.scale < 1, at(kFloor)) : Nearest(rounding, at);
    x = Resample(x, zoom.axis, at, filter,
                 o.Flag("antialias") ? (at.Like(1) / zoom.scale)(kMaximum, 1) : Tensor());
  }
  if (inside) x = x.Where(inside, o.Float("extrapolation_value", 0));
  return is_nearest || IsInexact(o[0].dtype()) ? x.As(o[0].dtype()) : Saturate(x(kRint), o[0].dtype());
}

Tensor GridSample(Operation& o) {
  using enum Filter::Outside;
  Tensor grid = o[1].Widened(), x = o.Ranked(0, grid.rank()).OfRank(3, INT_MAX);
  bool on_corners = o.Flag("align_corners");
  size_t outside = o.Choice("padding_mode", {"zeros", "border", "reflection"});
  Filter filter{KindOf(o, "linear"), outside == 0   ? kZeros
                                     : outside == 1 ? kEdge
                                     : on_corners   ? kMirrorOnEdge
                                                    : kMirrorBeyondEdge};
  Require(o.t, Equal(grid.OfRank(x.rank()).dim(-1), x.rank() - 2), "the grid ", grid, " does not fit ", x);
  Tensors coordinates;
  for (int64_t axis = 2; axis < x.rank(); ++axis) {
    Tensor at = grid.At(-1, x.rank() - 1 - axis) + 1;
    at = on_corners ? at * 0.5 * at.Of(x.dim(axis) - 1) : ((at * at.Of(x.dim(axis))) - 1) * 0.5;
    coordinates.push_back(filter.kind == Filter::kNearest ? at(kRint) : at);
  }
  return Sample(IsInexact(x.dtype()) ? x.Widened() : x.As(DType::kF64), coordinates, filter).As(x.dtype());
}

Tensor AffineGrid(Operation& o) {
  Tensor theta = o.Wide(0).OfRank(3);
  Shape sizes = o[1].Sizes();
  if (sizes.size() < 3) Invalid("the size must have a batch, channels and spatial axes");
  ArrayRef<Dim> space = ArrayRef(sizes).drop_front(2);
  Tensors points{theta.Like(1).Broadcast(space)};
  for (auto [axis, size] : llvm::enumerate(space)) {
    Tensor i = points.back().Positions(axis).As(theta.dtype()) * 2;
    Tensor at = o.Flag("align_corners") ? i / i.Of(Max(size - 1, 1)) : (i + 1) / i.Of(size);
    points.insert(points.begin(), (at - 1).Broadcast(space));
  }
  Tensor moved = AsMatrix(Stack(points, -1), -1)(kMatmul, theta.Transposed());
  return moved.Reshape(Joined({theta.dim(0), space, Dim(space.size())}));
}

Tensor DeformConv(Operation& o) {
  Tensor x = o.Wide(0).OfRank(3, INT_MAX), w = o[1].Widened().OfRank(x.rank()),
         offsets = o[2].OfRank(x.rank());
  size_t count = x.rank() - 2;
  ArrayRef<Dim> window = w.shape().drop_front(2), space = offsets.shape().drop_front(2);
  Shape strides = o.IntList("strides", count, 1), dilations = o.IntList("dilations", count, 1),
        pads = o.IntList("pads", 2 * count, 0);
  CheckKernelShape(o, w);
  Dim groups = o.Int("group", 1), shifts = o.Int("offset_group", 1), planes = x.dim(0) * shifts;
  Dim channels = DivideEvenly(o.t, x.dim(1), shifts);
  offsets = offsets.Widened().Reshape(Joined({planes, window, Dim(count), space}));
  Tensors coordinates;
  for (size_t i = 0; i < count; ++i) {
    Tensor own = offsets.At(1 + count, i);
    Tensor base = (own.Positions(1 + i) * x.Int(dilations[i])) +
                  (own.Positions(1 + count + i) * x.Int(strides[i])) - x.Int(pads[i]);
    coordinates.push_back(own + base.As(own.dtype()));
  }
  Tensor taps = Sample(x.Reshape(Joined({{planes, channels}, x.shape().drop_front(2)})), coordinates,
                       {Filter::kLinear, Filter::Outside::kZeros});
  if (o.has(4)) taps = taps * o[4].Widened().Reshape(taps.ShapeWith(1, 1));
  Dim depth = w.dim(1) * Product(window);
  Tensor y = w.Reshape({groups, DivideEvenly(o.t, w.dim(0), groups), depth})(
      kMatmul, taps.Reshape({x.dim(0), groups, depth, Product(space)}));
  y = y.Reshape(Joined({{x.dim(0), w.dim(0)}, space}));
  return o.has(3) ? y + o[3].Widened().Reshape(Joined({w.dim(0), Ones(count)})) : y;
}

Tensor Col2Im(Operation& o) {
  Tensor x = o[0].OfRank(3);
  Shape image = o[1].Sizes(), block = o[2].Reshape(Dim(image.size())).Sizes(), counts;
  size_t count = image.size();
  Shape strides = o.IntList("strides", count, 1), dilations = o.IntList("dilations", count, 1),
        pads = o.IntList("pads", 2 * count, 0);
  Ints order{0, 1};
  for (size_t i = 0; i < count; ++i) {
    Dim room =
        image[i] + o.t.AsSize(pads[i]) + o.t.AsSize(pads[count + i]) - (dilations[i] * (block[i] - 1)) - 1;
    counts.push_back(FloorDiv(o.t.AsSize(room), strides[i]) + 1);
    order.append({static_cast<int64_t>(2 + i), static_cast<int64_t>(2 + count + i)});
  }
  x = x.Reshape(Joined({{x.dim(0), DivideEvenly(o.t, x.dim(1), Product(block))}, block, counts}))
          .Transpose(order);
  for (size_t i = 0; i < count; ++i)
    x = x(kOverlapAdd, x.Int(2 + i), x.Int(image[i] + pads[i] + pads[count + i]), x.Int(dilations[i]),
          x.Int(strides[i]))
            .Along(2 + i, pads[i], image[i]);
  return x;
}

constexpr Translator kRows[] = {
    {"AffineGrid", AffineGrid}, {"Col2Im", Col2Im},        {"DeformConv", DeformConv},
    {"GridSample", GridSample}, {"Resize", Resize<false>}, {"Resize_10", Resize<true>},
    {"Upsample", Resize<true>},
};

}  // namespace

Family ImageOperators() { return kRows; }

}  // namespace sorus::onnx
