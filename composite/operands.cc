#include "composite/operands.h"

#include "ops/ops.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, StringRef, Type> kNotAnInt{"wrong-operand",
                                                     "the {1} of {0} must be an int, not {2}"};

}  // namespace

Result<Dim> SizeOf(Type argument, StringRef op, StringRef name) {
  if (!argument->is_integer()) return kNotAnInt(op, name, argument);
  if (!argument->value().is_unknown()) return argument->value();
  return kUnsupported(Str(op, " where only the run can tell the ", name));
}

Result<int64_t> ConstantOf(Type argument, StringRef op, StringRef name) {
  SORUS_TRY(Dim value, SizeOf(argument, op, name));
  if (value.constant()) return value.offset();
  return kUnsupported(Str(op, " where only the run can tell the ", name));
}

Status Require(GraphBuilder& b, ArrayRef<Comparison> any_of, function_ref<Error()> error,
               StringRef exception) {
  if (llvm::any_of(any_of, [](const Comparison& each) { return each.Decide() == true; })) return Ok();
  Node* condition = nullptr;
  for (const auto& each : any_of) {
    if (each.left.is_unknown() || each.right.is_unknown())
      return kUnsupported("a size that overflows 64 bits, or whose expression is too large");
    if (each.Decide().has_value()) continue;
    Node* holds = b.Call(each.relation == Comparison::Relation::kEqual ? kEqual : kLessEqual,
                         {b.Size(each.left), b.Size(each.right)});
    condition = condition ? b.Call(kOr, {condition, holds}) : holds;
  }
  if (!condition) return error();
  Error failure = error();
  if (failure->kind == ErrorKind::kUnsupported) exception = kRefusal;
  b.Call(kCheck, {condition, b.Text(exception), b.Text(failure->message)});
  return Ok();
}

Node* CallWithSizes(GraphBuilder& b, const OpDef& op, Node* x, ArrayRef<Dim> sizes) {
  SmallVector<Node*> operands{x};
  for (Dim size : sizes) operands.push_back(b.Size(size));
  return b.Call(op, operands);
}

Node* Reshape(GraphBuilder& b, Node* x, ArrayRef<Dim> shape) { return CallWithSizes(b, kReshape, x, shape); }

Shape Axes(size_t first, size_t count) {
  return Shape(llvm::map_range(llvm::seq(count), [&](size_t i) { return Dim(first + i); }));
}

Shape Joined(std::initializer_list<ArrayRef<Dim>> shapes) {
  Shape joined;
  for (ArrayRef<Dim> shape : shapes) llvm::append_range(joined, shape);
  return joined;
}

}  // namespace sorus
