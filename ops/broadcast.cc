#include "abstract/types/geometry.h"
#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<> kReadOnly{"read-only", "a broadcast array is read-only", "ValueError"};

struct BroadcastTo {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<SizeValue>& sizes) {
    SORUS_TRY(Shape shape, CheckShape(cx, sizes));
    SORUS_CHECK(CheckBroadcast(cx, x, shape));
    return cx.types.Tensor(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    Strided(out).CopyFrom(in[0]);
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return l.BroadcastAt(op.operand(0), op.type->shape(), index);
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.Unbroadcast(b.dy, b.type(0)); }
  static Node* Batch(Batching& b) {
    return b.Broadcast(b.Aligned(0, b.type()->rank()), b.Batched(b.type()->shape()));
  }
  static void View(const ViewSite& site, Geometry& g) {
    g.axes.insert(g.axes.begin(), site.result->rank() - g.axes.size(), {.size = 1});
    for (auto [axis, size] : llvm::zip(g.axes, site.result->shape())) {
      if (axis.size == size) continue;
      // A size is either 1 or the same as the result's.
      axis = axis.size == 1 ? Geometry::Axis{size, 0, Geometry::kRepeats}
                            : Geometry::Axis{size, axis.stride * Min(Max(axis.size - 1, 0), 1), axis.depth};
    }
    g.is_writable = false;
  }
  static Node* WriteBack(GraphBuilder& /*b*/, ArrayRef<Node*> /*operands*/, Node* /*value*/) {
    throw kReadOnly();
  }
};

}  // namespace

constinit const OpDef kBroadcast =
    Define<BroadcastTo>("broadcast", "(x, sizes...): x repeated to fill a shape.");

}  // namespace sorus
