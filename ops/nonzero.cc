#include "ops/define.h"

namespace sorus {
namespace {

/// The count is an operand, so that the result's size is a symbol which is bound before the result is made.
struct Nonzero {
  static constexpr const char* kKernel = "nonzero";

  static Result<Type> Infer(InferContext& cx, TensorType mask, SizeValue count) {
    if (mask->dtype() != DType::kBool || mask->rank() != 1) return cx.WrongOperand(0, "a vector of bools");
    SORUS_TRY(Shape shape, CheckShape(cx, count));
    return cx.types.Tensor(DType::kI64, shape);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    std::span<bool> mask = in[0].array()->elements<bool>();
    for (auto next = mask.begin(); int64_t& position : out.array()->elements<int64_t>()) {
      next = std::find(next, mask.end(), true);
      position = next == mask.end() ? 0 : next++ - mask.begin();
    }
    return Ok();
  }
};

}  // namespace

constinit const OpDef kNonzero = Define<Nonzero>(
    "nonzero",
    "(mask, count): the positions of a vector's first true elements, then zeros if it has too few.");

}  // namespace sorus
