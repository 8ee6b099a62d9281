// Reading and replacing any strided view of a vector. Element (i, j) of strided(x, offset, m, s, n, t) is
// x[offset + i s + j t]. A stride may be negative or 0, so several elements may lie in one place. Every
// position must be in bounds: whoever makes these nodes knows that they are.
#include "abstract/types/geometry.h"
#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

struct Position {
  static Result<Position> Read(InferContext& cx, size_t i) {
    if (!cx.operand(i)->is_scalar() || cx.operand(i)->dtype() != DType::kI64)
      return cx.WrongOperand(i, "an int");
    return Position{};
  }
};

struct Axis : SizeValue {
  static constexpr size_t kWidth = 2;

  static Result<Axis> Read(InferContext& cx, size_t i) {
    SORUS_TRY(SizeValue size, SizeValue::Read(cx, i));
    SORUS_CHECK(Position::Read(cx, i + 1));
    return Axis{size};
  }
};

Result<Shape> ViewShape(InferContext& cx, Type x, ArrayRef<Axis> axes) {
  if (x->rank() != 1) return cx.WrongOperand(0, "a vector");
  return Shape(axes.begin(), axes.end());
}

/// `in` starts at the offset.
Result<Strided> ViewOf(const Strided& x, ArrayRef<Datum> in) {
  Strided view(x.data, x.width, {});
  int64_t offset = IntOf(in.consume_front());
  for (size_t i = 0; i < in.size(); i += Axis::kWidth) view.shape.push_back(IntOf(in[i]));
  view.strides.resize(view.shape.size());
  if (llvm::is_contained(view.shape, 0)) return view;
  __int128 low = offset, high = offset;
  for (auto [axis, size] : llvm::enumerate(view.shape)) {
    int64_t stride = size > 1 ? IntOf(in[(axis * Axis::kWidth) + 1]) : 0;
    (stride < 0 ? low : high) += __int128{size - 1} * stride;
    if (low < 0 || high >= x.shape[0]) return kOutOfBounds();
    view.strides[axis] = stride * x.strides[0];
  }
  if (low < 0 || high >= x.shape[0]) return kOutOfBounds();
  view.data += offset * x.strides[0];
  return view;
}

/// The operands that say where a view lies.
struct Layout {
  explicit Layout(const Apply& op) : op(op), first(OperatorOf(&op)->updates_first ? 2 : 1) {}

  size_t rank() const { return (op.size() - first) / Axis::kWidth; }
  size_t size_at(size_t axis) const { return first + 1 + (axis * Axis::kWidth); }
  size_t stride_at(size_t axis) const { return size_at(axis) + 1; }

  Shape shape() const {
    Shape shape;
    for (size_t axis = 0; axis < rank(); ++axis) shape.push_back(op.operand(size_at(axis))->type->value());
    return shape;
  }

  Dim PositionOf(Lowering& l, Index index) const {
    Dim position = l.IndexFrom(op.operand(first));
    for (auto [axis, i] : llvm::enumerate(index)) position += i * l.IndexFrom(op.operand(stride_at(axis)));
    return position;
  }

  /// The number of leading axes along which elements may coincide. Each later axis has a stride that exceeds
  /// the extent of the axes after it.
  size_t CountOverlapping() const {
    Dim span = 1;
    for (size_t axis = rank(); axis-- > 0;) {
      Dim size = op.operand(size_at(axis))->type->value(),
          stride = op.operand(stride_at(axis))->type->value();
      if (size == 1) continue;
      if (stride.is_unknown() || span.is_unknown()) return axis + 1;
      if (ProvablyAtMost(stride, 0)) stride = -stride;
      if (!ProvablyAtMost(span, stride)) return axis + 1;
      span += (size - 1) * stride;
    }
    return 0;
  }

  /// The position of each element, as an array.
  Num Positions(RuleSite& s) const {
    Num positions = s.Fit(s.x(first), s.b.types().Scalar({DType::kI64}));
    for (size_t axis = 0; axis < rank(); ++axis) {
      Num steps = s.x(size_at(axis))(kIota) * s.x(stride_at(axis));
      positions = s.Insert(positions, axis) + steps;
    }
    return positions;
  }

  /// Applies an operator to all the vectors of a batch, laid end to end. Null if the views differ.
  Node* Batched(Batching& b, const OpDef& twin, ArrayRef<Node*> values = {}) const {
    if (llvm::any_of(llvm::seq(first, op.size()), [&](size_t i) { return b.varies(i); })) return nullptr;
    Dim length = b.type(0)->dim(0);
    SmallVector<Node*> leading{b.Reshape(b.all(0), b.size * length)};
    llvm::append_range(leading, values);
    leading.append({b.x(first), b.b.Size(b.size), b.b.Size(length)});
    return b.CallWith(twin, leading, first + 1);
  }

  const Apply& op;
  size_t first;  // The place of the offset.
};

struct StridedView {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, Position /*offset*/, const Variadic<Axis>& axes) {
    SORUS_TRY(Shape shape, ViewShape(cx, x, axes));
    return cx.types.TensorOrScalar(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    SORUS_TRY(Strided view, ViewOf(in[0], in.drop_front()));
    Strided(out).CopyFrom(view);
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return l.At(op.operand(0), Layout(op).PositionOf(l, index));
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    Layout layout(b.op);
    Node* sum = b.Take(0);
    if (!sum) sum = b.Zeros(b.type(0));
    if (layout.CountOverlapping() == 0)
      return b.CallWith(kUpdateStrided, {sum, b.CallWith(kStrided, sum, 1) + b.dy}, 1);
    return b.Call(kScatterAdd, {sum, b.dy, layout.Positions(b), b.b.Int(0), b.b.Int(0)});
  }
  static Node* Batch(Batching& b) { return Layout(b.op).Batched(b, kStrided); }
  static void View(const ViewSite& site, Geometry& g) {
    Dim unit = g.axes[0].stride;
    g.offset += site.value(1) * unit;
    g.axes.clear();
    for (auto [axis, size] : llvm::enumerate(site.result->shape())) {
      Dim stride = site.value(3 + (axis * Axis::kWidth)) * unit;
      g.axes.push_back({size, stride, stride == 0 ? Geometry::kRepeats : static_cast<int>(axis)});
    }
  }
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    SmallVector<Node*> update(operands);
    update.insert(update.begin() + 1, value);
    return b.Call(kUpdateStrided, update);
  }
};

struct UpdateStrided {
  static constexpr bool kUpdatesFirst = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType value, Position /*offset*/,
                            const Variadic<Axis>& axes) {
    SORUS_TRY(Shape shape, ViewShape(cx, x, axes));
    if (value->dtype() != x->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(x->dtype())));
    SORUS_CHECK(CheckBroadcast(cx, value, shape));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    SORUS_TRY(Strided view, ViewOf(out, in.drop_front(2)));
    view.CopyFrom(in[1]);
    return Ok();
  }
  static void Scatter(Lowering& l, const Apply& op) {
    Layout layout(op);
    Shape shape = layout.shape();
    l.StoreInOrder(shape, 0, layout.CountOverlapping(), [&](Index index, Shape& position) {
      position = {layout.PositionOf(l, index)};
      return l.BroadcastAt(op.operand(1), shape, index);
    });
  }
  static Node* Tangent(Forward& f) { return f.CallWith(kUpdateStrided, {f.dx(0), f.dx(1)}, 2); }
  static Node* Adjoint(Backward& b, size_t i) {
    if (i == 0) return b.CallWith(kUpdateStrided, {b.dy, b.dy.Like(0)}, 2);
    Num g = b.CallWith(kStrided, {b.dy}, 2);
    if (Layout(b.op).CountOverlapping() > 0) {
      // Only the last value to go to a place counts.
      Num order = b.Reshape(b.Call(kIota, b.b.Size(Product(g->shape()))), g->shape());
      Num last = b.CallWith(kUpdateStrided, {b.Broadcast(order.Like(0), b.type(0)->shape()), order}, 2);
      g = b.CallWith(kStrided, {last}, 2).Is(order)(kSelect, g, g.Like(0));
    }
    return b.Unbroadcast(g, b.type(1));
  }
  static Node* Batch(Batching& b) {
    Layout layout(b.op);
    Node* all = layout.Batched(b, kUpdateStrided, {b.Aligned(1, layout.rank())});
    return all ? b.Reshape(all, b.Batched(b.type()->shape())).node() : nullptr;
  }
};

}  // namespace

constinit const OpDef kStrided = Define<StridedView>(
    "strided",
    "(x, offset, (size, stride)...): a view of a vector, in bounds. A stride may be negative or 0.");
constinit const OpDef kUpdateStrided =
    Define<UpdateStrided>("update_strided",
                          "(x, value, offset, (size, stride)...): x with what strided would read replaced by "
                          "the value, which is broadcast. The last write wins.");
constinit const OpDef kWriteStrided = DefineWrite<UpdateStrided>(
    "write_strided",
    "(x, value, offset, (size, stride)...): as update_strided, and in place if x is the caller's memory.");

}  // namespace sorus
