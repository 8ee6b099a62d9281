#include "ops/elementwise.h"

namespace sorus {
namespace {

struct TargetType : NumberType {
  static Result<TargetType> Read(InferContext& cx, size_t i) {
    const auto* type = cx.operand(i)->literal<NumberType>();
    if (!type) return cx.WrongOperand(i, "a dtype");
    return TargetType{*type};
  }
};

struct Cast {
  static constexpr ScalarOp kScalar = ScalarOp::kCast;

  static Result<Type> Infer(InferContext& cx, TensorType x, TargetType to) {
    if (x->is_tensor() && (x->rank() > 0 || !to.weak)) return cx.types.Tensor(to.dtype, x->shape());
    return cx.types.Scalar(to, x->value());
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    VisitDType(out.dtype(), [&]<typename To>(To) {
      VisitDType(in[0].dtype(), [&]<typename From>(From) {
        const auto* from = static_cast<const From*>(in[0].data());
        std::transform(from, from + (out.array() ? out.array()->size() : 1), static_cast<To*>(out.data()),
                       Convert<To, From>);
      });
    });
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return GenerateElementwise(l, op, index);
  }
};

}  // namespace

constinit const OpDef kCast =
    Define<Cast>("cast", "(x, type): x converted as astype does. A scalar may also become a Python number.");

}  // namespace sorus
