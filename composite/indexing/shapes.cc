#include "composite/indexing/shapes.h"

#include "composite/indexing/slices.h"

namespace sorus::traced {
namespace {

bool DependsOnData(Dim dim) {
  bool found = false;
  ForEachSymbol(dim, [&](const Atom& symbol) { found |= symbol.range.low < 0; });
  return found;
}

/// Refuses, at run time if need be, a corner case in which the inferred sizes would be wrong. The refusal
/// does not count as a requirement of the model.
void Exclude(Tracer& t, ArrayRef<Comparison> unless, StringRef corner) {
  sorus::Require(t, unless, [&] { return kUnsupported(corner.str()); });
}

/// For sizes among which the run may find a 0 or a -1 anywhere.
Tensor ReshapeByData(Tensor x, ArrayRef<Dim> sizes, bool copy_zeros) {
  Tensors own;
  Tensor known = x.Int(1);
  for (auto [i, size] : llvm::enumerate(sizes)) {
    Tensor& each = own.emplace_back(x.Int(size));
    if (copy_zeros && std::cmp_less(i, x.rank()) && DependsOnData(size))
      each = x.Int(x.dim(i)).Where(each.Is(0), each);
    known = known * each(kAbs);
  }
  Tensor rest = x.Int(x.count())(kFloorDivide, known(kMaximum, 1));
  Shape shape;
  for (auto [size, each] : llvm::zip(sizes, own))
    shape.push_back(size == -1 || DependsOnData(size) ? rest.Where(each.Is(-1), each).Size() : size);
  return x.Reshape(shape);
}

Node* SqueezeFrom(Tensor x, int64_t end) {
  while (end > 0 && ProvablyDifferent(x.dim(end - 1), 1)) --end;
  if (end-- == 0) return x.node();
  return x.tracer().If(x.Int(x.dim(end)).Is(1).node(),
                       [&](bool drops) { return SqueezeFrom(drops ? x.At(end, 0) : x, end); });
}

}  // namespace

Tensor ReshapeTo(Tensor x, ArrayRef<Dim> sizes, bool copy_zeros) {
  Tracer& t = x.tracer();
  if (llvm::count(sizes, -1) > 1) Invalid("only one size may be -1");
  Shape shape(sizes);
  Dim known = 1;
  for (auto [i, size] : llvm::enumerate(shape)) {
    if (size == -1 || DependsOnData(size)) continue;
    if (copy_zeros && size == 0) size = x.dim(i);
    bool is_own = std::cmp_less(i, x.rank()) && size == x.dim(i);
    if (!is_own) size = t.AsSize(size);
    if (copy_zeros && !is_own && !size.constant() && std::cmp_less(i, x.rank()))
      Exclude(t, {AtMost(1, size), Equal(x.dim(i), 0)}, "a symbolic size that is 0, and so copies another");
    known *= size;
  }
  if (llvm::any_of(sizes, DependsOnData)) return ReshapeByData(x, shape, copy_zeros);
  if (auto* rest = llvm::find(shape, -1); rest != shape.end()) {
    if (known == 0) Invalid("the size -1 could be any, since another is 0");
    *rest = FloorDiv(x.count(), known);
  }
  return x.Reshape(shape);
}

Tensor OfShape(Tensor x, ArrayRef<Dim> shape) {
  for (auto [size, wanted] : llvm::zip(x.OfRank(std::ssize(shape)).shape(), shape))
    Require(x.tracer(), Equal(size, wanted), "expected ", x.tracer().types().Tensor(x.dtype(), shape),
            ", not ", x);
  return x.Reshape(shape);
}

Tensor Reinterpret(Tensor x, DType dtype) {
  Tracer& t = x.tracer();
  Tensor y = x.With(t.Call(kBitcast, {x.Insert(0).node(), t.Const(NumberType{dtype})}));
  return y.Reshape(y.shape().drop_front());
}

Tensor AsMatrix(Tensor x, int64_t axis) {
  size_t rows = axis == x.rank() ? axis : x.axis(axis);
  return x.Reshape({Product(x.shape().take_front(rows)), Product(x.shape().drop_front(rows))});
}

Tensor Squeeze(Tensor x, ArrayRef<int64_t> given) {
  Ints axes = CheckAxes(given, x.rank());
  Shape shape;
  for (auto [axis, size] : llvm::enumerate(x.shape()))
    llvm::is_contained(axes, axis) ? Require(x.tracer(), Equal(size, 1), "cannot drop axis ", axis, " of ", x)
                                   : shape.push_back(size);
  return x.Reshape(shape);
}

Node* SqueezeAll(Tensor x) {
  constexpr int kMaxUndecided = 4;
  Shape shape(x.shape());
  llvm::erase(shape, 1);
  if (llvm::count_if(shape, [](Dim size) { return !ProvablyDifferent(size, 1); }) > kMaxUndecided)
    Unsupported("dropping the axes of size 1 from ", x);
  return SqueezeFrom(x.Reshape(shape), std::ssize(shape));
}

Tensor Unsqueeze(Tensor x, ArrayRef<int64_t> given) {
  Ints axes = CheckAxes(given, x.rank() + std::ssize(given));
  llvm::sort(axes);
  Shape shape(x.shape());
  for (int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return x.Reshape(shape);
}

Tensor Expand(Tensor x, ArrayRef<Dim> sizes) {
  Shape shape = Joined({Ones(std::max<int64_t>(x.rank() - std::ssize(sizes), 0)), sizes});
  for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(x.shape()))) {
    if (size != own && own != 1 && size != 1)
      Require(x.tracer(), {Equal(size, own), Equal(own, 1), Equal(size, 1)}, "cannot broadcast ", x, " with ",
              x.tracer().types().Tensor(x.dtype(), sizes));
    size = sorus::Broadcast(own, size);
  }
  return x.Broadcast(shape);
}

Tensor Tile(Tensor x, ArrayRef<Dim> repeats) {
  Shape spaced, filled, merged;
  for (auto [size, count] : llvm::zip(x.OfRank(std::ssize(repeats)).shape(), repeats))
    spaced.append({1, size}), filled.append({count, size}), merged.push_back(count * size);
  return x.Reshape(spaced).Broadcast(filled).Reshape(merged);
}

Tensor Concat(ArrayRef<Tensor> parts, int64_t axis) {
  if (parts.empty()) Invalid("there is nothing to concatenate");
  if (parts.size() == 1) {
    parts[0].axis(axis);
    return parts[0];
  }
  Nodes operands = NodesOf(parts);
  operands.push_back(parts[0].tracer().Int(axis));
  return parts[0].With(parts[0].tracer().Call(kConcat, operands));
}

Tensor Stack(ArrayRef<Tensor> parts, int64_t axis) {
  return Concat(llvm::map_to_vector(parts, [&](Tensor part) { return part.Insert(axis); }), axis);
}

Tensors Split(Tensor x, int64_t axis, ArrayRef<Dim> sizes) {
  Dim total = 0, start = 0;
  for (Dim size : sizes) total += size;
  Require(x.tracer(), Equal(total, x.dim(axis)), "parts of ", total, " in all do not split axis ", axis,
          " of ", x);
  Tensors parts;
  for (Dim size : sizes) parts.push_back(x.Along(axis, std::exchange(start, start + size), size));
  return parts;
}

Tensors SplitEvenly(Tensor x, int64_t axis, int64_t count) {
  return Split(x, axis, Shape(count, DivideEvenly(x.tracer(), x.dim(axis), count)));
}

Tensor Slice(Tensor x, int64_t axis, std::optional<Dim> start, std::optional<Dim> stop, Dim step) {
  constexpr int64_t kBeyondAny = int64_t{1} << 48;
  Tracer& t = x.tracer();
  Dim length = x.dim(axis);
  // Exporters write the greatest integers for "to the end", and those cannot be compared with a symbolic
  // size.
  for (std::optional<Dim>* end : {&start, &stop}) {
    if (!*end || !(*end)->constant() || length.constant() || !step.constant()) continue;
    int64_t value = (*end)->offset();
    bool points_outward = (value > 0) == ((step.offset() > 0) == (end == &stop));
    if (!points_outward || (-INT32_MAX < value && value < INT32_MAX)) continue;
    if (-kBeyondAny < value && value < kBeyondAny)
      Exclude(t, AtMost(length, INT32_MAX - 1), "a slice of an axis that is longer than 2 ** 31");
    end->reset();
  }
  Bounds bounds = ClampSlice(t, start, stop, step, length);
  return x.Along(axis, bounds.start, DependsOnData(bounds.count) ? t.AsSize(bounds.count) : bounds.count,
                 step);
}

Tensor Pad(Tensor x, ArrayRef<Dim> margins, StringRef mode, Tensor value) {
  Tracer& t = x.tracer();
  if (std::ssize(margins) != 2 * x.rank()) Invalid(margins.size(), " margins cannot pad ", x);
  if (llvm::all_of(margins, [](Dim margin) { return margin == 0; })) return x;
  // One axis at a time, so that each size gets a symbol before the next is multiplied with it.
  for (int64_t i = 0; i < x.rank(); ++i) {
    Shape own(margins.size(), 0), rest(margins);
    for (int64_t side : {i, x.rank() + i}) std::swap(own[side], rest[side]);
    if (llvm::any_of(own, DependsOnData) && !margins.equals(own))
      return Pad(Pad(x, own, mode, value), rest, mode, value);
  }
  Nodes pairs;
  for (int64_t i = 0; i < x.rank(); ++i) pairs.push_back(TupleOf(t, {margins[i], margins[x.rank() + i]}));
  Tensor padded = CallLibrary(
      t, "pad", {x.node(), t.Tuple(pairs), t.Text(mode), (value ? value.Scalar() : x.Like(0)).node()});
  // The same sizes, in their simplest form.
  Shape shape;
  for (int64_t i = 0; i < x.rank(); ++i)
    shape.push_back(t.AsSize(margins[i] + x.dim(i) + margins[x.rank() + i]));
  return padded.shape().equals(shape)
             ? padded
             : x.With(t.Emit(kBind, padded.node(), t.types().Tensor(x.dtype(), shape)));
}

Tensor Range(Tensor start, Tensor limit, Tensor step) {
  Tracer& t = start.tracer();
  start = start.Scalar(), limit = limit.Scalar(), step = step.Scalar();
  Check(~step.Is(0), "ValueError", "the step of a range cannot be 0");
  Dim count = 0;
  if (IsInexact(start.dtype())) {
    count = ((limit - start) / step)(kCeil)(kMaximum, 0).As(DType::kI64).Size();
  } else {
    Dim distance = limit.Dims()[0] - start.Dims()[0], stride = step.Dims()[0];
    bool is_forward = stride.constant() && stride.offset() > 0;
    count =
        t.AsSize(Max(is_forward ? FloorDiv(distance + stride - 1, stride) : -FloorDiv(-distance, stride), 0));
  }
  return (Iota(t, count).As(start.dtype()) * step) + start;
}

Tensor DepthToSpace(Tensor x, int64_t block, bool channels_first) {
  Dim n = x.OfRank(4).dim(0), c = DivideEvenly(x.tracer(), x.dim(1), Dim(block) * block), h = x.dim(2),
      w = x.dim(3);
  x = channels_first ? x.Reshape({n, c, block, block, h, w}).Transpose({0, 1, 4, 2, 5, 3})
                     : x.Reshape({n, block, block, c, h, w}).Transpose({0, 3, 4, 1, 5, 2});
  return x.Reshape({n, c, h * block, w * block});
}

Tensor SpaceToDepth(Tensor x, int64_t block, bool channels_first) {
  Dim n = x.OfRank(4).dim(0), c = x.dim(1);
  Dim h = DivideEvenly(x.tracer(), x.dim(2), block), w = DivideEvenly(x.tracer(), x.dim(3), block);
  return x.Reshape({n, c, h, block, w, block})
      .Transpose(channels_first ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4})
      .Reshape({n, c * block * block, h, w});
}

Dim DivideEvenly(Tracer& t, Dim a, Dim b) {
  Require(t, AtMost(1, b), "cannot divide a size of ", a, " into ", b, " parts");
  Require(t, Equal(Mod(a, b), 0), "cannot divide a size of ", a, " into ", b, " equal parts");
  return FloorDiv(a, b);
}

}  // namespace sorus::traced
