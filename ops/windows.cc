// Sliding windows along one axis, and their adjoint. Element i of window j lies at i dilation + j step. As
// with slices, every such position must be in bounds, and whoever makes these nodes checks first.
#include "abstract/types/geometry.h"
#include "ops/elementwise.h"

namespace sorus {
namespace {

/// `x` with one axis seen as two.
Result<Strided> WindowsOf(Strided x, size_t axis, int64_t size, int64_t dilation, int64_t count,
                          int64_t step) {
  __int128 last = (__int128{size - 1} * dilation) + (__int128{count - 1} * step);
  if (size > 0 && count > 0 && last >= x.shape[axis]) return kOutOfBounds();
  int64_t stride = x.strides[axis];
  auto stride_of = [&](int64_t each, int64_t many) {
    return size > 0 && count > 0 && many > 1 ? each * stride : 0;
  };
  x.shape[axis] = count, x.strides[axis] = stride_of(step, count);
  x.shape.insert(x.shape.begin() + axis, size);
  x.strides.insert(x.strides.begin() + axis, stride_of(dilation, size));
  return x;
}

/// Where an element of the windows lies.
Shape Position(Index index, size_t axis, const Node* dilation, const Node* step) {
  Shape position(index);
  position[axis + 1] = index[axis] * dilation->type->value() + index[axis + 1] * step->type->value();
  position.erase(position.begin() + axis);
  return position;
}

constexpr Diag<Dim> kBadStep{"bad-step", "the step and the dilation of windows must be positive, not {0}",
                             "ValueError"};
constexpr Diag<> kReadOnly{"read-only", "a view of sliding windows is read-only", "ValueError"};

Status CheckSteps(InferContext& cx, ArrayRef<SizeValue> steps) {
  for (Dim step : steps) SORUS_CHECK(cx.Require(AtMost(1, step), [&] { return kBadStep(step); }));
  return Ok();
}

Node* BatchAlong(Batching& b, size_t axis) {
  return b.CallWith(*OperatorOf(&b.op), {b.all(0), b.b.Int(axis + 1)}, 2);
}

/// windows(f32[B,N], 1, 3, 1, N - 2, 1) is f32[B, 3, N - 2].
struct Windows {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, StaticInt given, SizeValue size,
                            SizeValue dilation, SizeValue count, SizeValue step) {
    SORUS_TRY(size_t axis, cx.CheckAxis(given, x->rank()));
    SORUS_CHECK(CheckShape(cx, {size, count}));
    SORUS_CHECK(CheckSteps(cx, {dilation, step}));
    Shape shape(x->shape());
    shape[axis] = count;
    shape.insert(shape.begin() + axis, size);
    return cx.types.Tensor(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    SORUS_TRY(Strided windows, WindowsOf(in[0], AxisOf(in[1], in[0].shape().size()), IntOf(in[2]),
                                         IntOf(in[3]), IntOf(in[4]), IntOf(in[5])));
    Strided(out).CopyFrom(windows);
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    size_t axis = AxisOf(op.operand(1), index.size() - 1);
    return l.At(op.operand(0), Position(index, axis, op.operand(3), op.operand(5)));
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    return b.dy(kOverlapAdd, b.x(1), b.b.Size(b.type(0)->dim(b.axis(1))), b.x(3), b.x(5));
  }
  static Node* Batch(Batching& b) { return BatchAlong(b, b.axis(1)); }
  static void View(const ViewSite& site, Geometry& g) {
    size_t at = AxisOf(site.operands[1], g.axes.size());
    Geometry::Axis whole = g.axes[at];
    g.axes[at] = {site.result->dim(at + 1), whole.stride * site.value(5), whole.depth};
    g.axes.insert(g.axes.begin() + at, {site.result->dim(at), whole.stride * site.value(3), whole.depth});
    g.is_writable = false;
  }
  static Node* WriteBack(GraphBuilder& /*b*/, ArrayRef<Node*> /*operands*/, Node* /*value*/) {
    throw kReadOnly();
  }
};

/// overlap_add(f32[B,3,M], 1, M + 2, 1, 1) is f32[B, M + 2]. The axis is that of the result.
struct OverlapAdd {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType windows, StaticInt given, SizeValue length,
                            SizeValue dilation, SizeValue step) {
    if (windows->rank() < 2) return cx.WrongOperand(0, "of rank 2 or more");
    SORUS_TRY(size_t axis, cx.CheckAxis(given, windows->rank() - 1));
    SORUS_CHECK(CheckShape(cx, length));
    SORUS_CHECK(CheckSteps(cx, {dilation, step}));
    Shape shape(windows->shape());
    *shape.erase(shape.begin() + axis) = length;
    return cx.types.Tensor(windows->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    size_t axis = AxisOf(in[1], out.shape().size());
    Strided(out).CopyFrom(Datum(Number({out.dtype()})));
    SORUS_TRY(Strided windows,
              WindowsOf(out, axis, in[0].shape()[axis], IntOf(in[3]), in[0].shape()[axis + 1], IntOf(in[4])));
    ForEachElement({windows, in[0]},
                   [&](std::byte* const* at) { Accumulate(kAdd, out.dtype(), at[0], at[1]); });
    return Ok();
  }
  /// At one offset in the window, all windows write different positions. So only that axis runs in order.
  static void Scatter(Lowering& l, const Apply& op) {
    size_t axis = AxisOf(op.operand(1), op.type->rank());
    DType dtype = op.type->dtype();
    l.Store(op.type->shape(), [&](Index index, Shape& position) {
      position.assign(index.begin(), index.end());
      return l.Constant(Number({dtype}));
    });
    l.StoreInOrder(op.operand(0)->type->shape(), axis, 1, [&](Index index, Shape& position) {
      position = Position(index, axis, op.operand(3), op.operand(4));
      return l.Compute(ScalarOp::kAdd, dtype, {l.Stored(position), l.At(op.operand(0), index)});
    });
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    size_t axis = AxisOf(b.op.operand(1), b.type()->rank());
    ArrayRef<Dim> shape = b.type(0)->shape();
    return b.dy(kWindows, b.x(1), b.b.Size(shape[axis]), b.x(3), b.b.Size(shape[axis + 1]), b.x(4));
  }
  static Node* Batch(Batching& b) { return BatchAlong(b, AxisOf(b.op.operand(1), b.type()->rank())); }
};

}  // namespace

constinit const OpDef kWindows = Define<Windows>("windows",
                                                 "(x, axis, size, dilation, count, step): x with an axis "
                                                 "seen as two, of which (i, j) is i dilation + j step.");
constinit const OpDef kOverlapAdd = Define<OverlapAdd>(
    "overlap_add",
    "(windows, axis, length, dilation, step): the sum of windows, each put back where it lies.");

}  // namespace sorus
