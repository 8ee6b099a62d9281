// The operators that read shapes, make tensors, or rearrange elements.
#include <cmath>

#include "abstract/operators/contents.h"
#include "composite/arithmetic/formulas.h"
#include "composite/indexing/indexing.h"
#include "composite/indexing/shapes.h"
#include "frontend/tensorflow/operators.h"

namespace sorus::tensorflow {
namespace {

DType SizeType(const Operation& o) { return o.DTypeOr("out_type", DType::kI32); }

Results ShapeN(Operation& o) {
  return Tensors(llvm::map_range(llvm::seq(o.size()), [&](size_t i) { return ShapeOf(o, i, SizeType(o)); }));
}

Tensor EnsureShape(Operation& o) {
  if (!o.Attribute("shape")) return o[0];
  Ints sizes = o.IntList("shape");
  Tensor x = o.Ranked(0, std::ssize(sizes)).OfRank(std::ssize(sizes));
  Shape shape(x.shape());
  for (auto [size, wanted] : llvm::zip(shape, sizes))
    if (wanted >= 0)
      Require(o.t, Equal(std::exchange(size, wanted), wanted), x,
              " does not have the shape that is declared");
  return x.Reshape(shape);
}

Results Concatenate(const Operation& o, size_t axis, size_t first) {
  Operation parts(o.t, o.inputs().slice(first, std::max<size_t>(o.size(), 1) - 1));
  Tensors all = OfOneRank(parts, parts.size());
  return WithAxis(o[axis], all[0].rank(), [&](int64_t own) { return Concat(all, own).node(); });
}

Results Unpack(Operation& o) {
  int64_t axis = o.Int("axis", 0), count = o.outputs;
  Require(o.t, Equal(o[0].dim(axis), count), "axis ", axis, " of ", o[0], " does not have ", count,
          " positions");
  return Tensors(llvm::map_range(llvm::seq(count), [&](int64_t i) { return o[0].At(axis, i); }));
}

Results SplitAlong(const Operation& o, Tensor x, Tensor axis, function_ref<Tensors(int64_t)> split) {
  return o.t.Items(WithAxis(axis, x.rank(), [&](int64_t own) { return o.t.Tuple(NodesOf(split(own))); }));
}

Results SplitV(Operation& o) {
  return SplitAlong(o, o[0], o[2], [&](int64_t axis) {
    Shape sizes = o[1].Dims();
    // What is left for a size of -1, if there is just one.
    Dim rest = o[0].dim(axis) - 1;
    for (Dim size : sizes) rest += -size;
    // A shape-only analysis takes an expression of sizes to be a size, as it does for Reshape.
    bool are_sizes = o.t.is_shape_only() && ContentsOf(o[1]);
    for (Dim& size : sizes) {
      Tensor given = o[0].Int(size);
      size = are_sizes ? o.t.AsSize(size == -1 ? rest : size)
                       : given.Int(rest).Where(given.Is(-1), given).Size();
    }
    return Split(o[0], axis, sizes);
  });
}

Tensor SliceBlock(Operation& o) {
  Shape starts = o[1].Sizes(), counts = o[2].Reshape(Dim(starts.size())).Dims();
  Tensor x = o.Ranked(0, std::ssize(starts)).OfRank(std::ssize(starts));
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Tensor given = x.Int(counts[axis]);
    Dim count = x.Int(x.dim(axis) - starts[axis]).Where(given.Is(-1), given).Size();
    Require(o.t, AtMost(starts[axis] + count, x.dim(axis)), "the slice reaches outside axis ", axis, " of ",
            o[0]);
    x = x.Along(axis, starts[axis], count);
  }
  return x;
}

/// Python's basic indexing. Bit i of each mask says what item i of the index is.
Tensor StridedSlice(Operation& o) {
  constexpr size_t kMaxItems = 62;
  Tensor x = o[0];
  Shape starts = o[1].Dims(), stops = o[2].Dims(), steps = o[3].Dims();
  if (!llvm::all_equal({starts.size(), stops.size(), steps.size()}) || starts.size() > kMaxItems)
    Invalid("there must be equally many begins, ends and strides");
  auto is = [&](StringRef mask, size_t i) { return (o.Int(mask, 0) >> i & 1) != 0; };
  auto takes_axis = [&](size_t i) { return !is("ellipsis_mask", i) && !is("new_axis_mask", i); };
  int64_t spare = x.rank() - llvm::count_if(llvm::seq(starts.size()), takes_axis), axis = 0;
  if (spare < 0) Invalid("there are too many indices for ", x);
  for (size_t i = 0; i < starts.size(); ++i) {
    if (is("ellipsis_mask", i)) {
      axis += std::exchange(spare, 0);
    } else if (is("new_axis_mask", i)) {
      x = x.Insert(axis++);
    } else if (is("shrink_axis_mask", i)) {
      x = x.At(axis, CheckIndices(x.Int(starts[i]), x, axis, true));
    } else {
      x = Slice(x, axis++, is("begin_mask", i) ? std::nullopt : std::optional(starts[i]),
                is("end_mask", i) ? std::nullopt : std::optional(stops[i]), steps[i]);
    }
  }
  return x;
}

/// From a pair for each axis, the margins before and then those after.
Shape Margins(Tensor pairs) { return pairs.OfRank(2).MoveAxis(1, 0).Sizes(); }

Tensor MirrorPad(Operation& o) {
  o.Required("mode");
  return Pad(o[0], Margins(o[1]), o.Choice("mode", {"REFLECT", "SYMMETRIC"}) ? "symmetric" : "reflect", {});
}

Tensor Transpose(Operation& o) {
  o.result_rank = o.RankOf(0);
  Ints order = o[1].Constants();
  return o.Ranked(0, std::ssize(order)).Transpose(order);
}

Tensor Reverse(Operation& o) {
  Tensor x = o[0];
  o.result_rank = x.rank();
  for (int64_t axis : CheckAxes(o[1].Constants(), x.rank())) x = x.Flip(axis);
  return x;
}

Tensor Roll(Operation& o) {
  Tensor x = o[0];
  for (auto [shift, axis] : llvm::zip(OfShape(o[1], o[2].shape()).Dims(), o[2].Constants()))
    x = x.Take((Iota(o.t, x.dim(axis)) - x.Int(shift))(kRemainder, x.Int(x.dim(axis))), axis);
  return x;
}

/// Each position within a block becomes a batch of its own, which is how a convolution is dilated.
Tensor SpaceToBatch(Operation& o) {
  Shape block = o[1].Sizes(), given = Margins(o[2].Reshape({Dim(block.size()), 2}));
  int64_t count = std::ssize(block);
  Tensor x = o[0].OfRank(1 + count, INT_MAX);
  Shape margins(2 * x.rank(), 0);
  for (int64_t i = 0; i < count; ++i) margins[1 + i] = given[i], margins[x.rank() + 1 + i] = given[count + i];
  x = Pad(x, margins, "constant", {});
  for (int64_t i = count; i-- > 0;) {
    Shape shape = x.ShapeWith(1 + i, DivideEvenly(o.t, x.dim(1 + i), block[i])), split = shape;
    split.insert(split.begin() + 2 + i, block[i]), shape[0] *= block[i];
    x = x.Reshape(split).MoveAxis(2 + i, 0).Reshape(shape);
  }
  return x;
}

Tensor BatchToSpace(Operation& o) {
  Shape block = o[1].Sizes(), crops = Margins(o[2].Reshape({Dim(block.size()), 2}));
  int64_t count = std::ssize(block);
  Tensor x = o[0].OfRank(1 + count, INT_MAX);
  for (int64_t i = 0; i < count; ++i) {
    Shape shape = x.ShapeWith(0, DivideEvenly(o.t, x.dim(0), block[i])), split = Joined({block[i], shape});
    shape[1 + i] *= block[i];
    x = x.Reshape(split).MoveAxis(0, 2 + i).Reshape(shape).Along(
        1 + i, crops[i], o.t.AsSize(shape[1 + i] - crops[i] - crops[count + i]));
  }
  return x;
}

Tensor BandPart(Operation& o) {
  Tensor x = o[0], above = x.Positions(-1) - x.Positions(-2), lower = o[1].Scalar().As(DType::kI64),
         upper = o[2].Scalar().As(DType::kI64);
  return x.Where(((lower < 0) | (-above <= lower)) & ((upper < 0) | (above <= upper)), 0);
}

Tensor MatrixDiag(Operation& o) {
  o.Choice("align", {"RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"});  // Alike for one diagonal.
  Tensor x = o[0].Insert(-2).Broadcast(Joined({o[0].shape(), o[0].dim(-1)}));
  for (size_t i = 1; i < 4 && o.has(i); ++i)
    if (Shape given = o[i].Dims(); given != Shape{i == 1 ? 0 : -1} && (i == 1 || given != Shape{x.dim(-1)}))
      Unsupported("a diagonal other than the main one of a square");
  return x.Where(x.Positions(-1).Is(x.Positions(-2)), o.has(4) ? o[4] : x.Like(0));
}

Tensor BroadcastArgs(Operation& o) {
  return Vector(o.t, Expand(o[0].Like(0).Broadcast(o[0].Sizes()), o[1].Sizes()).shape(), o[0].dtype());
}

Tensor CheckNumerics(Operation& o) {
  Check(o[0](kAbs) < HUGE_VAL, "ValueError", "the tensor has a NaN or an infinity");
  return o[0];
}

Tensor Steps(Operation& o) {
  o.result_rank = 1;
  Tensor start = Flushed(o[0]), limit = Flushed(o[1]), step = Flushed(o[2]);
  if (!o.t.is_shape_only())
    Check((start <= limit).Where(step > 0, start >= limit), "ValueError",
          "the step of a range leads away from its limit");
  return Flushed(Range(start, limit, step));
}

Tensor RandomOfShape(Operation& o) { return Random(o, o.DTypeOr("dtype", DType::kF32), o[0].Sizes()); }

constexpr Translator kRows[] = {
    {"BatchToSpaceND", BatchToSpace},
    {"Bitcast", [](Operation& o) { return Reinterpret(o[0], o.DTypeOr("type")); }, "type"},
    {"BroadcastArgs", BroadcastArgs},
    {"BroadcastTo", [](Operation& o) { return o[0].Broadcast(o[1].Sizes()); }},
    {"CheckNumerics", CheckNumerics},
    {"Concat",
     [](Operation& o) {
       o.Input(1);
       return Concatenate(o, 0, 1);
     },
     "1"},
    {"ConcatV2",
     [](Operation& o) {
       o.Input(1);
       return Concatenate(o, o.size() - 1, 0);
     }},
    {"ConjugateTranspose", [](Operation& o) { return Transpose(o).Conjugate(); }},
    {"Const", Identity},
    {"EnsureShape", EnsureShape},
    {"ExpandDims",
     [](Operation& o) -> Results {
       return WithAxis(o[1], o[0].rank() + 1, [&](int64_t axis) { return o[0].Insert(axis).node(); });
     }},
    {"Fill", [](Operation& o) { return o[1].Scalar().Broadcast(o[0].Sizes()); }, "1"},
    {"Identity", Identity},
    {"IdentityN", Identity},
    {"MatrixBandPart", BandPart},
    {"MatrixDiag", MatrixDiag},
    {"MatrixDiagV2", MatrixDiag},
    {"MatrixDiagV3", MatrixDiag},
    {"MirrorPad", MirrorPad},
    {"OnesLike", [](Operation& o) { return o[0].Like(1).Broadcast(o[0].shape()); }},
    {"Pack", [](Operation& o) { return Stack(OfOneRank(o, o.size()), o.Int("axis", 0)); }},
    {"Pad", [](Operation& o) { return Pad(o[0], Margins(o[1]), "constant", {}); }},
    {"PadV2", [](Operation& o) { return Pad(o[0], Margins(o[1]), "constant", o[2]); }},
    {"PlaceholderWithDefault", Identity},
    {"PreventGradient", Identity},
    {"RandomStandardNormal", RandomOfShape, "dtype"},
    {"RandomUniform", RandomOfShape, "dtype"},
    {"Range", Steps},
    {"Rank",
     [](Operation& o) {
       o.result_rank = 0;
       return o[0].Int(o[0].rank()).As(DType::kI32);
     },
     "i32"},
    {"ReadVariableOp", Identity, "dtype"},
    {"Reshape", [](Operation& o) { return ReshapeInput(o, false); }},
    {"ReverseV2", Reverse},
    {"Roll", Roll},
    {"Shape", [](Operation& o) { return ShapeOf(o, 0, SizeType(o)); }, "out_type|i32"},
    {"ShapeN", ShapeN, "out_type|i32"},
    {"Size", [](Operation& o) { return CountOf(o, SizeType(o)); }, "out_type|i32"},
    {"Slice", SliceBlock},
    {"Snapshot", Identity},
    {"SpaceToBatchND", SpaceToBatch},
    {"Split",
     [](Operation& o) {
       return SplitAlong(o, o[1], o[0], [&](int64_t axis) { return SplitEvenly(o[1], axis, o.outputs); });
     },
     "1"},
    {"SplitV", SplitV},
    {"Squeeze",
     [](Operation& o) -> Results {
       return o.Attribute("squeeze_dims") ? Squeeze(o[0], o.IntList("squeeze_dims")).node()
                                          : SqueezeAll(o[0]);
     }},
    {"StopGradient", Identity},
    {"StridedSlice", StridedSlice},
    {"Tile", [](Operation& o) { return Tile(o[0], o[1].Sizes()); }},
    {"Transpose", Transpose},
    {"TruncatedNormal", RandomOfShape, "dtype"},
    {"Unpack", Unpack},
    {"VariableShape", [](Operation& o) { return ShapeOf(o, 0, SizeType(o)); }, "out_type|i32"},
    {"ZerosLike", [](Operation& o) { return o[0].Like(0).Broadcast(o[0].shape()); }},
};

}  // namespace

Family ArrayOperators() { return kRows; }

}  // namespace sorus::tensorflow
