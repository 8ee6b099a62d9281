#include "ops/define.h"

namespace sorus {
namespace {

constexpr Diag<Dim> kNegativeSize{"negative-size", "a size cannot be negative, as {0} is", "ValueError"};
constexpr Diag<Type, Type> kBroadcastTo{"broadcast-mismatch", "cannot broadcast {0} to {1}", "ValueError"};
constexpr Diag<int64_t> kRepeatedAxis{"repeated-axis", "axis {0} is given twice", "ValueError"};

}  // namespace

Result<TensorType> TensorType::Read(InferContext& cx, size_t i) {
  if (!cx.operand(i)->is_numeric()) return cx.WrongOperand(i, "a number or an array");
  return TensorType{cx.operand(i)};
}

Result<SizeValue> SizeValue::Read(InferContext& cx, size_t i) {
  SORUS_TRY(Dim size, cx.SizeAt(i));
  return SizeValue{size};
}

Result<StaticInt> StaticInt::Read(InferContext& cx, size_t i) {
  std::optional<int64_t> value = cx.operand(i)->value().constant();
  if (value) return StaticInt{*value};
  if (!cx.operand(i)->is_integer()) return cx.WrongOperand(i, "an int");
  return kUnsupported(Str("an axis of ", cx.primitive.name, " that is known only at run time"));
}

Result<StaticType> StaticType::Read(InferContext& cx, size_t i) {
  const auto* type = cx.operand(i)->literal<NumberType>();
  if (!type) return cx.WrongOperand(i, "a dtype");
  return StaticType{*type};
}

Result<Shape> CheckShape(InferContext& cx, ArrayRef<SizeValue> sizes) {
  for (Dim size : sizes) SORUS_CHECK(cx.Require(AtMost(0, size), [&] { return kNegativeSize(size); }));
  return Shape(sizes.begin(), sizes.end());
}

Status CheckBroadcast(InferContext& cx, Type x, ArrayRef<Dim> shape) {
  auto error = [&] { return kBroadcastTo(x, cx.types.Tensor(x->dtype(), shape)); };
  if (x->rank() > shape.size()) return error();
  for (auto [from, to] : llvm::zip(x->shape(), shape.take_back(x->rank())))
    SORUS_CHECK(cx.Require({Equal(from, to), Equal(from, 1)}, error));
  return Ok();
}

Result<SmallVector<size_t>> CheckAxes(ArrayRef<StaticInt> axes, size_t rank) {
  SmallVector<size_t> checked;
  for (int64_t given : axes) {
    SORUS_TRY(size_t axis, InferContext::CheckAxis(given, rank));
    if (llvm::is_contained(checked, axis)) return kRepeatedAxis(given);
    checked.push_back(axis);
  }
  return checked;
}

}  // namespace sorus
