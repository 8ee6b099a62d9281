// Keeps a value out of the caller's memory. A rule may simplify `x + 0` to `x`, but a write to the sum must
// not reach the argument x. So the write goes to private(x + 0).
#include <cstring>

#include "ops/define.h"

namespace sorus {
namespace {

struct Private {
  static constexpr bool kReinterprets = true, kStacked = true;

  static Result<Type> Infer(InferContext& cx, TensorType x) {
    if (!x->is_tensor()) return cx.WrongOperand(0, "an array");
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    if (out.array()->bytes()) std::memcpy(out.data(), in[0].data(), out.array()->bytes());
    return Ok();
  }
  static Node* Tangent(Forward& f) { return f.dx(0); }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.dy; }
};

}  // namespace

constinit const OpDef kPrivate =
    Define<Private>("private", "(x): x, or a copy of it if it lies in the caller's memory.");

}  // namespace sorus
