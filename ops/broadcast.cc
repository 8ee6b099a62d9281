#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {
namespace {

constexpr Diag<> kReadOnly{"read-only", "a broadcast array is read-only"};

struct BroadcastTo {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<SizeValue>& sizes) {
    SORUS_TRY(Shape shape, CheckShape(cx, sizes));
    SORUS_CHECK(CheckBroadcast(cx, x, shape));
    return cx.types.Tensor(x->dtype(), shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) { return Strided(out).CopyFrom(in[0]), Ok(); }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return l.BroadcastAt(op.operand(0), op.type->shape(), index);
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.Unbroadcast(b.dy, b.type(0)); }
  static Node* Batch(Batching& b) {
    return b.Broadcast(b.Aligned(0, b.type()->rank()), b.Batched(b.type()->shape()));
  }
  static std::optional<Layout> ViewLayout(const Apply& /*op*/, Layout /*base*/) { return Layout::kAny; }
  static Result<Node*> WriteBack(Builder& /*b*/, ArrayRef<Node*> /*operands*/, Node* /*value*/) {
    return kReadOnly();
  }
};

}  // namespace

constinit const OpDef kBroadcast =
    Define<BroadcastTo>("broadcast", "(x, sizes...): x repeated to fill a shape.");

}  // namespace sorus
