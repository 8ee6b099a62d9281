// The operators that read shapes, or rearrange elements.
#include "composite/indexing/shapes.h"
#include "frontend/onnx/operators.h"

namespace sorus::onnx {
namespace {

Results SqueezeAxes(Operation& o) {
  Tensor axes = o.Either(1, "axes");
  if (!axes || axes.count() == 0) return SqueezeAll(o[0]);
  if (axes.count().constant() && axes.count().offset() <= o[0].rank())
    o.result_rank = o[0].rank() - axes.count().offset();
  return Squeeze(o[0], axes.Constants());
}

Tensor UnsqueezeAxes(Operation& o) {
  Tensor axes = o.has(1) ? o[1] : Tensor(o.t, o.Required("axes"));
  if (axes.count().constant() && axes.count().offset() <= kSmallArray)
    o.result_rank = o[0].rank() + axes.count().offset();
  return Unsqueeze(o[0], axes.Constants());
}

Tensor Transpose(Operation& o) {
  if (!o.Attribute("perm")) return o[0].Transpose(llvm::to_vector(llvm::reverse(llvm::seq(o[0].rank()))));
  Ints order = o.IntList("perm");
  return o.Ranked(0, std::ssize(order)).Transpose(order);
}

Results SplitParts(Operation& o) {
  Tensor x = o[0], sizes = o.Either(1, "split");
  int64_t axis = o.Int("axis", 0), count = o.outputs;
  if (o.Int("num_outputs", count) != count) Invalid("num_outputs does not fit the ", count, " outputs");
  if (sizes && sizes.count() != 0) return Split(x, axis, sizes.Reshape(Dim(count)).Sizes());
  if (!o.Attribute("num_outputs") || count == 0) return SplitEvenly(x, axis, count);
  // The last part may be smaller.
  Shape parts(count, FloorDiv(x.dim(axis) + count - 1, count));
  parts.back() = o.t.AsSize(x.dim(axis) - (parts[0] * (count - 1)));
  return Split(x, axis, parts);
}

Tensor SliceAxes(Operation& o) {
  Tensor x = o[0], given_axes = o.Either(3, "axes");
  o.result_rank = x.rank();
  Shape starts = (o.has(1) ? o[1] : Tensor(o.t, o.Required("starts"))).Dims();
  Shape ends = (o.has(2) ? o[2] : Tensor(o.t, o.Required("ends"))).Dims();
  Shape steps = o.has(4) ? o[4].Dims() : Shape(starts.size(), 1);
  Ints axes = CheckAxes(given_axes ? given_axes.Constants() : Sequence(0, std::ssize(starts)), x.rank());
  if (!llvm::all_equal({starts.size(), ends.size(), steps.size(), axes.size()}))
    Invalid("there must be equally many starts, ends, axes and steps");
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps)) {
    // Unlike Python, a start before the front is the first element even when going backward.
    bool is_kept = ProvablyAtMost(1, step) || ProvablyAtMost(-1, start);
    x = Slice(x, axis, is_kept ? start : Max(start, -Max(x.dim(axis), 1)), end, step);
  }
  return x;
}

Tensor PadAxes(Operation& o) {
  Tensor x = o[0];
  o.result_rank = x.rank();
  Ints axes = o.has(3) ? CheckAxes(o[3].Constants(), x.rank()) : Sequence(0, x.rank());
  Shape given = (o.has(1) ? o[1] : Tensor(o.t, o.Required("pads"))).Dims(), margins(2 * x.rank(), 0);
  if (given.size() != 2 * axes.size()) Invalid(given.size(), " margins cannot pad ", axes.size(), " axes");
  for (auto [i, axis] : llvm::enumerate(axes))
    margins[axis] = given[i], margins[x.rank() + axis] = given[axes.size() + i];
  Tensor value = o.Either(2, "value");
  constexpr StringRef kModes[] = {"constant", "reflect", "edge", "wrap"};
  return Pad(x, margins, kModes[o.Choice("mode", kModes)], value && value.count() != 0 ? value : Tensor());
}

Tensor CenterCropPad(Operation& o) {
  Tensor x = o[0];
  Ints axes = o.Attribute("axes") ? CheckAxes(o.IntList("axes"), x.rank()) : Sequence(0, x.rank());
  for (auto [axis, size] : llvm::zip(axes, o[1].Reshape(Dim(axes.size())).Sizes())) {
    Dim added = Max(size - x.dim(axis), 0), start = FloorDiv(Max(x.dim(axis) - size, 0), 2);
    Shape margins(2 * x.rank(), 0);
    margins[axis] = FloorDiv(added, 2), margins[x.rank() + axis] = FloorDiv(added + 1, 2);
    x = Pad(x, margins, "constant", {}).Along(axis, start, size);
  }
  return x;
}

Tensor Trilu(Operation& o) {
  Tensor x = o[0], diagonal = x.Positions(-1) - x.Positions(-2),
         k = o.has(1) ? o.Scalar(1, DType::kI64) : x.Int(0);
  return x.Where(o.Flag("upper", true) ? diagonal >= k : diagonal <= k, 0);
}

constexpr Translator kRows[] = {
    {"CenterCropPad", CenterCropPad},
    {"Concat", [](Operation& o) { return Concat(OfOneRank(o, o.size()), o.Int("axis")); }},
    {"DepthToSpace",
     [](Operation& o) {
       return DepthToSpace(o.Ranked(0, 4), o.Int("blocksize"), o.Choice("mode", {"DCR", "CRD"}));
     }},
    {"Expand", [](Operation& o) { return Expand(o[0], o[1].Sizes()); }},
    {"Flatten", [](Operation& o) { return o.result_rank = 2, AsMatrix(o[0], o.Int("axis", 1)); }},
    {"Pad", PadAxes},
    {"Reshape", [](Operation& o) { return ReshapeInput(o, !o.Flag("allowzero")); }},
    {"Shape",
     [](Operation& o) { return ShapeOf(o, 0, DType::kI64, o.Int("start", 0), o.Int("end", INT64_MAX)); },
     "i64"},
    {"Size", [](Operation& o) { return CountOf(o, DType::kI64); }, "i64"},
    {"Slice", SliceAxes},
    {"SpaceToDepth",
     [](Operation& o) {
       return SpaceToDepth(o.Ranked(0, 4), o.Int("blocksize"), o.Choice("mode", {"DCR", "CRD"}));
     }},
    {"Split", SplitParts},
    {"Squeeze", SqueezeAxes},
    {"Tile", [](Operation& o) { return o.result_rank = o[0].rank(), Tile(o[0], o[1].Sizes()); }},
    {"Transpose", Transpose},
    {"Trilu", Trilu},
    {"Unsqueeze", UnsqueezeAxes},
};

}  // namespace

Family ShapeOperators() { return kRows; }

}  // namespace sorus::onnx
