// Reading and replacing a strided block of a tensor. Each axis has three operands: start, count and step. A
// count of None takes one position and drops the axis. Every position must be in bounds: whoever makes these
// nodes clamps or checks first.
#include "abstract/types/geometry.h"
#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

struct Range {
  static constexpr size_t kWidth = 3;
  std::optional<SizeValue> count;

  static Result<Range> Read(InferContext& cx, size_t i) {
    for (size_t at : {i, i + 2})
      if (!cx.operand(at)->is_scalar() || cx.operand(at)->dtype() != DType::kI64)
        return cx.WrongOperand(at, "an int");
    if (cx.operand(i + 1)->literal<None>()) return Range{};
    SORUS_TRY(SizeValue count, SizeValue::Read(cx, i + 1));
    return Range{count};
  }
};

Result<Shape> BlockShape(InferContext& cx, Type x, ArrayRef<Range> ranges) {
  if (ranges.size() != x->rank()) return cx.WrongCount();
  Shape shape;
  for (const Range& range : ranges)
    if (range.count) shape.push_back(*range.count);
  return shape;
}

Result<Strided> BlockOf(const Strided& x, ArrayRef<Datum> ranges) {
  Strided block(x.data, x.width, {});
  for (size_t axis = 0; axis < x.shape.size(); ++axis, ranges = ranges.drop_front(Range::kWidth)) {
    int64_t start = IntOf(ranges[0]), count = ranges[1].is_none() ? 1 : IntOf(ranges[1]),
            step = IntOf(ranges[2]);
    __int128 last = start + (__int128{count - 1} * step);
    if (count > 0 && (start < 0 || last < 0 || start >= x.shape[axis] || last >= x.shape[axis]))
      return kOutOfBounds();
    if (count > 0) block.data += start * x.strides[axis];
    if (ranges[1].is_none()) continue;
    block.shape.push_back(count);
    block.strides.push_back(count > 1 ? step * x.strides[axis] : 0);
  }
  return block;
}

/// Where an index into the block lies in the whole.
Shape Position(Lowering& l, const Apply& op, size_t first_range, Index index) {
  Shape position;
  for (size_t i = first_range; i < op.size(); i += Range::kWidth) {
    position.push_back(l.IndexFrom(op.operand(i)));
    if (!op.operand(i + 1)->literal<None>())
      position.back() += index.consume_front() * l.IndexFrom(op.operand(i + 2));
  }
  return position;
}

/// The ranges for a batch, which take an axis whole if its start differs among the elements.
SmallVector<Node*> BatchRanges(Batching& b, size_t first) {
  SmallVector<Node*> ranges;
  auto whole = [&](Dim size) { ranges.append({b.b.Int(0), b.b.Size(size), b.b.Int(1)}); };
  whole(b.size);
  for (size_t i = first, axis = 0; i < b.op.size(); i += Range::kWidth, ++axis)
    b.varies(i) ? whole(b.type(0)->dim(axis)) : ranges.append({b.x(i), b.x(i + 1), b.x(i + 2)});
  return ranges;
}

struct Slice {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<Range>& ranges) {
    SORUS_TRY(Shape shape, BlockShape(cx, x, ranges));
    return cx.types.TensorOrScalar(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    SORUS_TRY(Strided block, BlockOf(in[0], in.drop_front()));
    Strided(out).CopyFrom(block);
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return l.At(op.operand(0), Position(l, op, 1, index));
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    if (b.type(0)->rank() == 0) return b.dy;
    Node* sum = b.Take(0);
    if (!sum) return b.CallWith(kUpdate, {b.Zeros(b.type(0)), b.dy}, 1);
    return b.CallWith(kUpdate, {sum, b.CallWith(kSlice, sum, 1) + b.dy}, 1);
  }
  /// Single positions that differ among the elements are gathered.
  static Node* Batch(Batching& b) {
    SmallVector<Node*> operands = BatchRanges(b, 1);
    operands.insert(operands.begin(), b.all(0));
    Node* block = b.Call(kSlice, operands);
    for (size_t i = 1, axis = 1; i < b.op.size(); i += Range::kWidth) {
      bool drops = b.op.operand(i + 1)->literal<None>() != nullptr;
      if (b.varies(i + 2) || (b.varies(i) && !drops)) return nullptr;
      if (b.varies(i)) block = b.Call(kGather, {block, b.all(i), b.b.Int(axis), b.b.Int(1)});
      axis += !drops;
    }
    return block;
  }
  static void View(const ViewSite& site, Geometry& g) {
    SmallVector<Geometry::Axis, 4> kept;
    for (auto [i, axis] : llvm::enumerate(g.axes)) {
      size_t range = 1 + (i * Range::kWidth);
      g.offset += site.value(range) * axis.stride;
      if (site.operands[range + 1]->literal<None>()) continue;
      kept.push_back({site.result->dim(kept.size()), site.value(range + 2) * axis.stride, axis.depth});
    }
    g.axes = kept;
  }
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    SmallVector<Node*> update(operands);
    update.insert(update.begin() + 1, value);
    return b.Call(kUpdate, update);
  }
};

struct Update {
  static constexpr bool kUpdatesFirst = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType value, const Variadic<Range>& ranges) {
    if (!x->is_tensor()) return cx.WrongOperand(0, "an array");
    if (value->dtype() != x->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(x->dtype())));
    SORUS_TRY(Shape shape, BlockShape(cx, x, ranges));
    SORUS_CHECK(CheckBroadcast(cx, value, shape));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    SORUS_TRY(Strided block, BlockOf(out, in.drop_front(2)));
    block.CopyFrom(in[1]);
    return Ok();
  }
  static void Scatter(Lowering& l, const Apply& op) {
    Shape shape;
    for (size_t i = 3; i < op.size(); i += Range::kWidth)
      if (!op.operand(i)->literal<None>()) shape.push_back(op.operand(i)->type->value());
    l.Store(shape, [&](Index index, Shape& position) {
      position = Position(l, op, 2, index);
      return l.BroadcastAt(op.operand(1), shape, index);
    });
  }
  static Node* Tangent(Forward& f) { return f.CallWith(kUpdate, {f.dx(0), f.dx(1)}, 2); }
  static Node* Adjoint(Backward& b, size_t i) {
    return i == 0 ? b.CallWith(kUpdate, {b.dy, b.dy.Like(0)}, 2)
                  : b.Unbroadcast(b.CallWith(kSlice, {b.dy}, 2), b.type(1));
  }
  static Node* Batch(Batching& b) {
    size_t rank = 0;
    for (size_t i = 2; i < b.op.size(); i += Range::kWidth) {
      if (b.varies(i) || b.varies(i + 2)) return nullptr;
      rank += !b.op.operand(i + 1)->literal<None>();
    }
    SmallVector<Node*> operands = BatchRanges(b, 2);
    operands.insert(operands.begin(), {b.all(0), b.Aligned(1, rank)});
    return b.Call(kUpdate, operands);
  }
};

}  // namespace

constinit const OpDef kSlice = Define<Slice>(
    "slice", "(x, (start, count, step)...): a block of x, in bounds. A count of None drops its axis.");
constinit const OpDef kUpdate = Define<Update>(
    "update",
    "(x, value, (start, count, step)...): x with a block replaced by the value, which is broadcast.");
constinit const OpDef kWrite = DefineWrite<Update>(
    "write", "(x, value, (start, count, step)...): as update, and in place if x is the caller's memory.");

}  // namespace sorus
