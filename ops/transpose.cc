#include "abstract/types/geometry.h"
#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<size_t, Type> kTransposeCount{"transpose-mismatch", "{0} axes cannot order those of {1}",
                                             "ValueError"};

struct Transpose {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<StaticInt>& order) {
    if (order.size() != x->rank()) return kTransposeCount(order.size(), x);
    SORUS_TRY(SmallVector<size_t> axes, CheckAxes(order, x->rank()));
    Shape shape;
    for (size_t axis : axes) shape.push_back(x->dim(axis));
    return cx.types.Tensor(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    Strided x = in[0], turned = x;
    turned.shape = out.array()->shape();
    for (size_t i = 0; i < x.shape.size(); ++i)
      turned.strides[i] = x.strides[AxisOf(in[i + 1], x.shape.size())];
    Strided(out).CopyFrom(turned);
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    Shape source(index.size());
    for (size_t i = 0; i < index.size(); ++i) source[AxisOf(op.operand(i + 1), index.size())] = index[i];
    return l.At(op.operand(0), source);
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return WriteBack(b.b, b.op.operands(), b.dy); }
  static Node* Batch(Batching& b) {
    SmallVector<size_t> order{0};
    for (size_t axis : b.axes_from(1)) order.push_back(axis + 1);
    return b.WithAxes(kTranspose, b.all(0), order);
  }
  static void View(const ViewSite& site, Geometry& g) {
    SmallVector<Geometry::Axis, 4> base = g.axes;
    for (auto [i, axis] : llvm::enumerate(g.axes)) axis = base[AxisOf(site.operands[i + 1], base.size())];
  }
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    SmallVector<Node*> back(operands.size(), value);
    for (size_t i = 0; i < value->type->rank(); ++i)
      back[1 + AxisOf(operands[i + 1], value->type->rank())] = b.Int(i);
    return b.Call(kTranspose, back);
  }
};

}  // namespace

constinit const OpDef kTranspose = Define<Transpose>(
    "transpose", "(x, axes...): x with its axes reordered. Axis i of the result is axes[i] of x.");

}  // namespace sorus
