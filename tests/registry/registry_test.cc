// Holds each operator's inference, evaluation and native code to each other.
#include "tests/registry/registry.h"

#include <cstring>

#include "backend/interpreter/interpreter.h"
#include "ops/ops.h"
#include "runtime/values/format.h"
#include "tests/backend/native/compare.h"

namespace sorus {

void Registry::ForEachSample(int count, Numbers numbers, function_ref<void(const Sample&)> check) {
  for (DType dtype : llvm::make_filter_range(kAllDTypes, FindRecipe(op())->takes)) {
    for (const Sample& sample : SamplesOf(op(), dtype, count, numbers)) {
      std::string trace = sample.Text();
      for (const Datum& x : sample.Arguments()) trace += Str(' ', x.array() ? ShapeRepr(x.shape()) : Repr(x));
      SCOPED_TRACE(trace);
      check(sample);
    }
  }
}

namespace {

/// The bytes of the result, when evaluation is given a result of this type whose bytes are all `fill`.
std::string Evaluate(const Sample& sample, Type type, int fill) {
  Datum out =
      type->is_scalar() ? Datum(Number(type->number_type())) : *Array::Allocate(type->dtype(), sample.shape);
  size_t bytes = *ByteSize(type->dtype(), sample.shape);
  std::fill_n(static_cast<char*>(out.data()), bytes, fill);
  auto operands = llvm::map_to_vector(sample.operands, [](const Operand& operand) { return operand.value; });
  if (sample.op->updates_first)
    std::copy_n(static_cast<char*>(operands[0].data()), bytes, static_cast<char*>(out.data()));
  EXPECT_EQ(Describe(sample.op->eval(out, operands)), "");
  return {static_cast<char*>(out.data()), bytes};
}

TEST_P(Registry, InferenceRefusesOtherDTypes) {
  for (DType dtype : kAllDTypes) {
    if (FindRecipe(op())->takes(dtype)) continue;
    std::string text = SamplesOf(op(), dtype, 1)[0].Text();
    EXPECT_TRUE(StringRef(Program(text).error()).contains("[wrong-")) << text << Program(text).error();
  }
}

/// The interpreter sizes a result by its inferred type, after the checks that inference left.
TEST_P(Registry, EvaluationAgreesWithInference) {
  ForEachSample(12, Numbers::kExtreme, [](const Sample& sample) {
    Program program(sample.Text());
    ASSERT_EQ(program.error(), "");
    Type type = program.module().roots[0]->result()->type;
    Result<Datum> result = Interpret(program.module())->Run(sample.Arguments(), {});
    ASSERT_TRUE(result.ok()) << result.error()->message;
    ASSERT_EQ(ShapeRepr(result->shape()), ShapeRepr(sample.shape));
    EXPECT_TRUE(sample.symbolic || !type->is_symbolic());
    if (!sample.op->eval) return;
    std::string bytes(static_cast<const char*>(result->data()), *ByteSize(result->dtype(), sample.shape));
    for (int fill : {0, 1}) EXPECT_TRUE(Evaluate(sample, type, fill) == bytes) << "an element is left unset";
  });
}

/// What inference tells of a result's value from Python's ints.
TEST_P(Registry, InferredValuesAreEvaluatedOnes) {
  if (!op().scalar || !FindRecipe(op())->takes(DType::kI64) || &op() == &kSelect || &op() == &kCast) return;
  Sample sample = SamplesOf(op(), DType::kI64, 1)[0];
  sample.shape = {};
  for (int64_t a : {-7, -1, 0, 1, 6}) {
    for (int64_t b : {-4, -1, 1, 2, 6}) {
      sample.operands.back() = {Operand::Role::kConstant, Number::Int(b), Str(b)};
      sample.operands.front() = {Operand::Role::kConstant, Number::Int(a), Str(a)};
      Program program(sample.Text());
      Type type = program.module().roots[0]->result()->type;
      if (const auto* value = type->literal<Number>())
        EXPECT_EQ(Evaluate(sample, type, 0),
                  std::string(static_cast<const char*>(value->data()), ByteSize(type->dtype())))
            << sample.Text();
    }
  }
}

double Epsilon(DType t) {
  return t == DType::kF16           ? 0x1p-10
         : t == DType::kBF16        ? 0x1p-7
         : PartOf(t) == DType::kF32 ? 0x1p-23
                                    : 0x1p-52;
}

TEST_P(Registry, NativeCodeAgreesWithEvaluation) {
  std::vector<std::string> cpus = RunnableCpus();
  size_t turn = 0;
  ForEachSample(5, Numbers::kExtreme, [&](const Sample& sample) {
    Compiled program(sample.Text(), {.cpu = cpus[turn++ % 3 % cpus.size()]});
    // Halves are computed as floats, so only the last rounding may differ.
    double ulps = IsHalf(sample.dtype) ? std::min(sample.ulps, 1.) : sample.ulps;
    program.ExpectAgreement(sample.Arguments(), ulps * Epsilon(sample.dtype));
  });
}

INSTANTIATE_TEST_SUITE_P(, Registry, testing::ValuesIn(BuiltinOperators().begin(), BuiltinOperators().end()),
                         [](const auto& info) { return info.param->name; });

}  // namespace
}  // namespace sorus
