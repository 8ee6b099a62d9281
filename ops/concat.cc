#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<size_t, Type, Type, size_t> kConcatMismatch{
    "concat-mismatch", "cannot concatenate tensor {0} of type {1} with {2}; only axis {3} may differ",
    "ValueError"};
constexpr Diag<> kConcatNothing{"concat-nothing", "need at least one array to concatenate", "ValueError"};

/// concat(f32[2,3], f32[N,3], 0) is f32[N + 2, 3].
struct Concat {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, const Variadic<TensorType>& xs, StaticInt given) {
    if (xs.empty()) return kConcatNothing();
    SORUS_TRY(size_t axis, cx.CheckAxis(given, xs[0]->rank()));
    Shape shape(xs[0]->shape());
    for (size_t i = 1; i < xs.size(); ++i) {
      auto error = [&] { return kConcatMismatch(i, xs[i], xs[0], axis); };
      if (xs[i]->dtype() != xs[0]->dtype() || xs[i]->rank() != shape.size()) return error();
      for (auto [d, dim] : llvm::enumerate(xs[i]->shape())) {
        SORUS_TRY(shape[d], d == axis ? shape[d] + dim : cx.Unify(shape[d], dim, error));
      }
    }
    return cx.types.Tensor(xs[0]->dtype(), shape);
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    Strided rest = out;
    size_t axis = AxisOf(in.back(), rest.shape.size());
    for (const Datum& x : in.drop_back()) {
      rest.shape[axis] = x.shape()[axis];
      rest.CopyFrom(x);
      rest.data += rest.shape[axis] * rest.strides[axis];
    }
    return Ok();
  }

  static void Scatter(Lowering& l, const Apply& op) {
    size_t axis = AxisOf(op.operand(op.size() - 1), op.type->rank());
    Shape shape(op.type->shape());
    Dim start = 0;
    for (size_t i = 0; i + 1 < op.size(); ++i, start += shape[axis]) {
      shape[axis] = op.operand(i)->type->dim(axis);
      l.Store(shape, [&](Index index, Shape& position) {
        position.assign(index.begin(), index.end());
        position[axis] += start;
        return l.At(op.operand(i), index);
      });
    }
  }

  static Node* Adjoint(Backward& b, size_t i) {
    size_t axis = b.axis(b.op.size() - 1);
    Dim start = 0;
    for (size_t earlier = 0; earlier < i; ++earlier) start += b.type(earlier)->dim(axis);
    return b.dy.Along(axis, start, b.type(i)->dim(axis));
  }

  static Node* Batch(Batching& b) { return b.ShiftAxes(b.op.size() - 1); }
};

}  // namespace

constinit const OpDef kConcat =
    Define<Concat>("concat", "(xs..., axis): tensors of one dtype and rank, joined along an axis.");

}  // namespace sorus
