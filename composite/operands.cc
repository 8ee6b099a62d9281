#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, StringRef, Type> kNotAnInt{"wrong-operand",
                                                     "the {1} of {0} must be an int, not {2}"};

}  // namespace

Dim SizeOf(Type argument, StringRef op, StringRef name) {
  if (!argument->is_integer()) throw kNotAnInt(op, name, argument);
  if (!argument->value().is_unknown()) return argument->value();
  throw kUnsupported(Str(op, " where only the run can tell the ", name));
}

int64_t ConstantOf(Type argument, StringRef op, StringRef name) {
  Dim value = SizeOf(argument, op, name);
  if (value.constant()) return value.offset();
  throw kUnsupported(Str(op, " where only the run can tell the ", name));
}

Shape Axes(size_t first, size_t count) {
  return Shape(llvm::map_range(llvm::seq(count), [&](size_t i) { return Dim(first + i); }));
}

Shape Joined(std::initializer_list<ArrayRef<Dim>> shapes) {
  Shape joined;
  for (ArrayRef<Dim> shape : shapes) llvm::append_range(joined, shape);
  return joined;
}

}  // namespace sorus
