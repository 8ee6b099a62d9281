// Reading and writing the slices of a tensor that an array of indices picks along one axis. Their shape is
// params[:axis] + indices[batch_dims:] + params[axis + 1:]. Every index must be in bounds.
#include <cstring>

#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type, int64_t, size_t> kGatherMismatch{
    "gather-mismatch", "{0} and indices of type {1} do not share {2} batch dims before axis {3}",
    "ValueError"};

Result<Shape> PickedShape(InferContext& cx, Type params, Type indices, int64_t given, int64_t batch) {
  if (indices->dtype() != DType::kI64) return cx.WrongOperand(cx.size() - 3, "of dtype i64");
  SORUS_TRY(size_t axis, cx.CheckAxis(given, params->rank()));
  auto error = [&] { return kGatherMismatch(params, indices, batch, axis); };
  if (batch < 0 || std::cmp_greater(batch, std::min(axis, indices->rank()))) return error();
  Shape shape(params->shape().take_front(axis));
  for (int64_t i = 0; i < batch; ++i) {
    SORUS_TRY(shape[i], cx.Unify(shape[i], indices->dim(i), error));
  }
  llvm::append_range(shape, indices->shape().drop_front(batch));
  llvm::append_range(shape, params->shape().drop_front(axis + 1));
  return shape;
}

/// Visits each picked element of `params` in order, beside its element of `values`. `in` ends with the
/// indices, the axis and batch_dims.
Status ForEachPicked(Strided params, const Strided& values, ArrayRef<Datum> in,
                     function_ref<void(std::byte* picked, std::byte* value)> visit) {
  Strided indices = in.end()[-3];
  size_t axis = AxisOf(in.end()[-2], params.shape.size()), batch = IntOf(in.back());
  int64_t size = params.shape[axis], stride = params.strides[axis];
  params.shape.insert(params.shape.erase(params.shape.begin() + axis), indices.shape.begin() + batch,
                      indices.shape.end());
  params.strides.insert(params.strides.erase(params.strides.begin() + axis), indices.shape.size() - batch, 0);
  indices.strides.insert(indices.strides.begin() + batch, axis - batch, 0);
  indices.strides.resize(params.shape.size());
  indices.shape = params.shape;
  bool in_bounds = true;
  ForEachElement({params, values, indices}, [&](std::byte* const* at) {
    int64_t index = As<int64_t>(at[2]);
    in_bounds &= 0 <= index && index < size;
    if (in_bounds) visit(at[0] + (index * stride), at[1]);
  });
  return in_bounds ? Status(Ok()) : kOutOfBounds();
}

/// The operands that a gather and a scatter share.
struct Picking {
  explicit Picking(const Apply& op)
      : params(op.operand(0)),
        indices(op.operand(op.size() - 3)),
        axis(AxisOf(op.operand(op.size() - 2), params->type->rank())),
        batch(AxisOf(op.operand(op.size() - 1), 0)),
        rank(indices->type->rank() - batch) {}

  Shape shape() const {
    Shape shape(params->type->shape().take_front(axis));
    llvm::append_range(shape, indices->type->shape().drop_front(batch));
    llvm::append_range(shape, params->type->shape().drop_front(axis + 1));
    return shape;
  }

  /// Where a picked element lies in the params.
  Shape Position(Lowering& l, Index index) const {
    Shape pick(index.take_front(batch)), position(index.take_front(axis));
    llvm::append_range(pick, index.slice(axis, rank));
    position.push_back(l.ToIndex(l.At(indices, pick)));
    llvm::append_range(position, index.drop_front(axis + rank));
    return position;
  }

  Node *params, *indices;
  size_t axis, batch;
  size_t rank;  // Of the indices, less their batch dims.
};

/// The last three operands, for a batch.
SmallVector<Node*> BatchPicking(Batching& b) {
  Picking picking(b.op);
  size_t at = b.op.size() - 3;
  bool shared = !b.varies(at) && picking.batch == 0;
  return {shared ? b.x(at) : b.all(at), b.b.Int(picking.axis + 1), b.b.Int(shared ? 0 : picking.batch + 1)};
}

/// Whether each value of a scatter is the last to go to its place.
Num IsLast(RuleSite& s) {
  Picking picking(s.op);
  Num indices = s.x(2);
  ArrayRef<Dim> picked = indices->shape().drop_front(picking.batch);
  Shape places(indices->shape().take_front(picking.batch));
  places.push_back(s.type(0)->dim(picking.axis));
  Node* batch = s.b.Int(picking.batch);
  Num order = s.Reshape(s.Call(kIota, s.b.Size(Product(picked))), picked);
  Num last = s.Broadcast(order.Like(0), places)(kScatter, order, indices, batch, batch)(kGather, indices,
                                                                                        batch, batch);
  Num wins = s.Insert(last.Is(order), picking.batch, picking.axis - picking.batch);
  return s.Insert(wins, wins->rank(), s.type(0)->rank() - picking.axis - 1);
}

/// The slope of a scatter_min or scatter_max along an operand. Ties share it evenly.
Num ShareOfExtreme(RuleSite& s, size_t i) {
  DType dtype = s.type()->dtype();
  Num old = s.x(0).Is(s.y()).As(dtype), added = s.CallWith(kGather, {s.y()}, 2).Is(s.x(1)).As(dtype);
  Num ties = s.CallWith(kScatterAdd, {old, added}, 2);
  return i == 0 ? old / ties : added / s.CallWith(kGather, {ties}, 2);
}

struct Gather {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType params, TensorType indices, StaticInt axis,
                            StaticInt batch) {
    SORUS_TRY(Shape shape, PickedShape(cx, params, indices, axis, batch));
    return cx.types.TensorOrScalar(params->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    size_t width = ByteSize(out.dtype());
    return ForEachPicked(in[0], out, in,
                         [&](std::byte* from, std::byte* to) { std::memcpy(to, from, width); });
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return l.At(op.operand(0), Picking(op).Position(l, index));
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    Node* sum = b.Take(0);
    return b.CallWith(kScatterAdd, {sum ? sum : b.Zeros(b.type(0)), b.dy}, 1);
  }
  static Node* Batch(Batching& b) {
    SmallVector<Node*> operands = BatchPicking(b);
    operands.insert(operands.begin(), b.all(0));
    return b.Call(kGather, operands);
  }
};

struct ScatterRules {
  static bool Combines(RuleSite& s) {
    if (s.op.is(kScatterMultiply)) throw kUnsupported("the derivative of scatter_multiply");
    return !s.op.is(kScatter) && !s.op.is(kScatterAdd);
  }
  static Node* Tangent(Forward& f) {
    if (!Combines(f)) return Forward::Linear(f);
    return f.CallWith(kScatterAdd, {f.dx(0) * ShareOfExtreme(f, 0), f.dx(1) * ShareOfExtreme(f, 1)}, 2);
  }
  static Node* Adjoint(Backward& b, size_t i) {
    Num g = i == 0 ? b.dy : b.CallWith(kGather, {b.dy}, 2);
    if (Combines(b)) g = g * ShareOfExtreme(b, i);
    if (b.op.is(kScatter))
      g = i == 0 ? b.CallWith(kScatter, {g, g.Like(0)}, 2) : IsLast(b)(kSelect, g, g.Like(0));
    return i == 0 ? g : b.Unbroadcast(g, b.type(1));
  }
  static Node* Batch(Batching& b) {
    SmallVector<Node*> operands = BatchPicking(b);
    operands.insert(operands.begin(), {b.all(0), b.Aligned(1, Picking(b.op).shape().size())});
    return b.Call(*b.op.primitive(), operands);
  }
};

/// Combines each picked element with its value, or with no `Combine` replaces it.
template <const OpDef*... Combine>
struct Scattering : ScatterRules {
  static constexpr bool kUpdatesFirst = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType values, TensorType indices,
                            StaticInt axis, StaticInt batch) {
    if (values->dtype() != x->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(x->dtype())));
    SORUS_TRY(Shape shape, PickedShape(cx, x, indices, axis, batch));
    SORUS_CHECK(CheckBroadcast(cx, values, shape));
    for (const OpDef* op : std::initializer_list<const OpDef*>{Combine...})
      SORUS_CHECK(CheckCombines(cx, *op, x));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    return ForEachPicked(out, in[1], in, [dtype = out.dtype()](std::byte* picked, std::byte* value) {
      if (sizeof...(Combine) == 0) std::memcpy(picked, value, ByteSize(dtype));
      (Accumulate(*Combine, dtype, picked, value), ...);
    });
  }
  static void Scatter(Lowering& l, const Apply& op) {
    Picking picking(op);
    Shape shape = picking.shape();
    l.StoreInOrder(shape, picking.axis, picking.rank, [&](Index index, Shape& position) {
      position = picking.Position(l, index);
      Element value = l.BroadcastAt(op.operand(1), shape, index);
      ((value = l.Compute(*Combine->scalar, op.type->dtype(), {l.Stored(position), value})), ...);
      return value;
    });
  }
};

/// A scatter along the only axis of a vector.
struct WriteAt {
  static constexpr bool kUpdatesFirst = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType value, TensorType positions) {
    if (x->rank() != 1) return cx.WrongOperand(0, "a vector");
    if (value->dtype() != x->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(x->dtype())));
    if (positions->dtype() != DType::kI64) return cx.WrongOperand(2, "of dtype i64");
    SORUS_CHECK(CheckBroadcast(cx, value, positions->shape()));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    return Scattering<>::Eval(out, {in[0], in[1], in[2], Number::Int(0), Number::Int(0)});
  }
  static void Scatter(Lowering& l, const Apply& op) {
    ArrayRef<Dim> shape = op.operand(2)->type->shape();
    l.StoreInOrder(shape, 0, shape.size(), [&](Index index, Shape& position) {
      position = {l.ToIndex(l.At(op.operand(2), index))};
      return l.BroadcastAt(op.operand(1), shape, index);
    });
  }
  static Node* Tangent(Forward& f) { return f.dx(0)(kScatter, f.dx(1), f.x(2), f.b.Int(0), f.b.Int(0)); }
  static Node* Batch(Batching& b) {
    Num positions = b.varies(2) ? b.all(2) : b.x(2);
    return b.all(0)(kScatter, b.Aligned(1, b.type(2)->rank()), positions, b.b.Int(1), b.b.Int(b.varies(2)));
  }
};

}  // namespace

constinit const OpDef kGather = Define<Gather>(
    "gather",
    "(params, indices, axis, batch_dims): slices of params along an axis, at indices that are in bounds.");
constinit const OpDef kScatter = Define<Scattering<>>(
    "scatter",
    "(x, values, indices, axis, batch_dims): x with what gather would read replaced. The last write wins.");
constinit const OpDef kScatterAdd = Define<Scattering<&kAdd>>(
    "scatter_add",
    "(x, values, indices, axis, batch_dims): x with each value added where scatter would put it.");
constinit const OpDef kScatterMultiply = Define<Scattering<&kMultiply>>(
    "scatter_multiply", "(x, values, indices, axis, batch_dims): as scatter_add, but multiplies.");
constinit const OpDef kScatterMin = Define<Scattering<&kMinimum>>(
    "scatter_min", "(x, values, indices, axis, batch_dims): as scatter_add, but keeps the lesser.");
constinit const OpDef kScatterMax = Define<Scattering<&kMaximum>>(
    "scatter_max", "(x, values, indices, axis, batch_dims): as scatter_add, but keeps the greater.");
constinit const OpDef kWriteAt = DefineWrite<WriteAt>(
    "write_at",
    "(x, values, positions): as scatter into a vector, and in place if x is the caller's memory.");

}  // namespace sorus
