#include "tests/support/program.h"

#include "abstract/builders/type_check.h"
#include "backend/interpreter/interpreter.h"
#include "ir/text.h"
#include "llvm/Support/ErrorHandling.h"
#include "ops/ops.h"
#include "runtime/values/format.h"

namespace sorus {

Program::Program(StringRef text, Stage stage) {
  RegisterBuiltinOperators(context_);
  Status status = ParseText(context_.sources.Add("test.sir", text).text, module_,
                            [&](StringRef name) { return context_.operators.lookup(name); });
  if (status.ok() && stage == Stage::kTyped) status = CompleteTypes(module_);
  if (status.ok() && stage == Stage::kTyped) status = Verify(module_);
  error_ = Describe(status);
}

std::string Program::text() const { return ToText(module_); }

Result<Datum> Program::ReadValue(Scanner& in) {
  std::vector<Datum> items;
  auto item = [&]() -> Status {
    SORUS_TRY(items.emplace_back(), ReadValue(in));
    return Ok();
  };
  if (bool is_tuple = in.Take("("); is_tuple || in.Take("[")) {
    SORUS_CHECK(in.TakeList(is_tuple ? ")" : "]", item));
    return Datum(is_tuple ? Compound::kTuple : Compound::kList, items);
  }
  SORUS_TRY(Type type, context_.ParseType(in));
  if (const auto* number = type->literal<Number>()) return *number;
  if (!type->is_tensor()) return Datum();
  if (in.Take("{")) SORUS_CHECK(in.TakeList("}", item));
  Extents shape;
  for (Dim dim : type->shape()) shape.push_back(dim.offset());
  Array array = *Array::Allocate(type->dtype(), shape);
  VisitDType(type->dtype(), [&]<typename T>(T) {
    for (size_t i = 0; T& element : array.elements<T>())
      element = (items.empty() ? Number::Int(i + 1) : *items.at(i).number()).As<T>(), ++i;
  });
  return array;
}

std::vector<Datum> Program::Values(StringRef text) {
  std::string tuple = Str('(', text, ')');
  Scanner in(tuple);
  Result<Datum> values = ReadValue(in);
  if (!values.ok()) llvm::reportFatalUsageError(Str(values.error()->message, " in ", tuple).c_str());
  return values->items()->values;
}

std::string Program::Run(StringRef arguments, uint64_t step_limit) {
  return error_.empty() ? Outcome(*Interpret(module_, step_limit), Values(arguments)) : error_;
}

std::string Describe(const Status& status) {
  return status.ok() ? "" : Str(status.error()->message, " [", status.error()->name, ']');
}

std::string Outcome(const Executable& executable, ArrayRef<Datum> arguments) {
  std::string printed;
  Result<Datum> result =
      executable.Run(arguments, {.print = [&](std::string_view text) { printed += text; }});
  return printed + (result.ok() ? Repr(*result) : Str(result.error()->name, ": ", result.error()->message));
}

}  // namespace sorus
