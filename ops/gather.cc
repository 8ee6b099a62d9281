#include <cstring>

#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type, int64_t, size_t> kGatherMismatch{
    "gather-mismatch", "{0} and indices of type {1} do not share {2} batch dims before axis {3}"};

/// The result's shape is params[:axis] + indices[batch_dims:] + params[axis + 1:].
struct Gather {
  static Result<Type> Infer(InferContext& cx, TensorType params, TensorType indices, StaticInt given,
                            StaticInt batch) {
    if (indices->dtype() != DType::kI64) return cx.WrongOperand(1, "of dtype i64");
    SORUS_TRY(size_t axis, cx.CheckAxis(given, params->rank()));
    auto error = [&] { return kGatherMismatch(params, indices, batch, axis); };
    if (batch < 0 || std::cmp_greater(batch.value, std::min(axis, indices->rank()))) return error();
    Shape shape(params->shape().take_front(axis));
    for (int64_t i = 0; i < batch; ++i) {
      SORUS_TRY(shape[i], cx.Unify(shape[i], indices->dim(i), error));
    }
    llvm::append_range(shape, indices->shape().drop_front(batch));
    llvm::append_range(shape, params->shape().drop_front(axis + 1));
    return cx.types.TensorOrScalar(params->dtype(), shape);
  }

  /// Lines both operands up with the result, and steps along the axis by hand.
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    Strided result = out, params = in[0], indices = in[1];
    size_t axis = AxisOf(in[2], params.shape.size()), batch = IntOf(in[3]),
           picked = indices.shape.size() - batch;
    int64_t size = params.shape[axis], stride = params.strides[axis];
    params.strides.insert(params.strides.erase(params.strides.begin() + axis), picked, 0);
    indices.strides.insert(indices.strides.begin() + batch, axis - batch, 0);
    indices.strides.resize(result.shape.size());
    params.shape = indices.shape = result.shape;
    bool in_bounds = true;
    ForEachElement({result, params, indices}, [&](std::byte* const* at) {
      int64_t index = As<int64_t>(at[2]);
      in_bounds &= 0 <= index && index < size;
      if (in_bounds) std::memcpy(at[0], at[1] + (index * stride), result.width);
    });
    return in_bounds ? Status(Ok()) : kOutOfBounds();
  }

  static Element Generate(Lowering& l, const Apply& op, Index index) {
    size_t axis = AxisOf(op.operand(2), op.operand(0)->type->rank()), batch = AxisOf(op.operand(3), 0);
    size_t picked = op.operand(1)->type->rank() - batch;
    Shape pick(index.take_front(batch)), source(index.take_front(axis));
    llvm::append_range(pick, index.slice(axis, picked));
    source.push_back(l.ToIndex(l.At(op.operand(1), pick)));
    llvm::append_range(source, index.drop_front(axis + picked));
    return l.At(op.operand(0), source);
  }
};

}  // namespace

constinit const OpDef kGather = Define<Gather>(
    "gather",
    "(params, indices, axis, batch_dims): slices of params along an axis, at indices that are in bounds.");

}  // namespace sorus
