#include <cstring>

#include "ops/define.h"

namespace sorus {
namespace {

/// stack(i64(N), i64(3)) is i64[2]. abstract/operators/contents.h reads the elements' symbolic values from
/// the operands' types.
struct Stack {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType first, const Variadic<TensorType>& /*others*/) {
    for (size_t i = 0; i < cx.size(); ++i)
      if (cx.operand(i)->rank() > 0 || cx.operand(i)->dtype() != first->dtype())
        return cx.WrongOperand(i, Str("one number of dtype ", ShortName(first->dtype())));
    return cx.types.Tensor(first->dtype(), Dim(cx.size()));
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    size_t width = ByteSize(out.dtype());
    for (auto [i, x] : llvm::enumerate(in))
      std::memcpy(static_cast<char*>(out.data()) + (i * width), x.data(), width);
    return Ok();
  }
  static void Scatter(Lowering& l, const Apply& op) {
    for (size_t i = 0; i < op.size(); ++i)
      l.Store({}, [&](Index /*none*/, Shape& position) {
        position = {Dim(i)};
        return l.At(op.operand(i), {});
      });
  }
  static Node* Adjoint(Backward& b, size_t i) {
    return b.dy(kSlice, b.b.Int(i), b.b.Const(None()), b.b.Int(1));
  }
  static Node* Batch(Batching& b) {
    SmallVector<Node*> operands;
    for (size_t i = 0; i < b.op.size(); ++i) operands.push_back(b.Insert(b.all(i), 1));
    operands.push_back(b.b.Int(1));
    return b.Call(kConcat, operands);
  }
};

}  // namespace

constinit const OpDef kStack =
    Define<Stack>("stack", "(numbers...): a vector of one or more numbers of one dtype.");

}  // namespace sorus
