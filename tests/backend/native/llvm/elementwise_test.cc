// Each elementwise operator on each dtype, at all pairs of awkward values.
#include <cmath>
#include <limits>

#include "gtest/gtest.h"
#include "ops/ops.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

std::vector<Number> AwkwardValues(NumberType type) {
  std::vector<Number> values;
  VisitDType(type.dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    for (int64_t x : {0, 1, -1, 2, -2, 3, 7, -9, 8, 31, 32, 63, 64}) values.emplace_back(type, x);
    for (T x : {Limits::lowest(), Limits::max()}) values.emplace_back(type, x);
    if (IsComplex(type.dtype))
      for (double im : {-0.0, 2.5, HUGE_VAL, double{NAN}}) values.emplace_back(type, Complex<double>{-2, im});
    if (!IsInexact(type.dtype)) return;
    for (double x : {HUGE_VAL, double{NAN}, 65504.0, 6e-8}) values.emplace_back(type, x);
    values.emplace_back(type, Limits::denorm_min());
    for (double x : {-0.0, -HUGE_VAL, 0.2, 0.5, -0.5, 2.5, 300.7, -3e9, 0x1p63, 1.5e19})
      values.emplace_back(type, x);
  });
  return values;
}

/// Two arrays that hold every pair.
std::vector<Datum> AllPairs(DType dtype) {
  std::vector<Number> values = AwkwardValues({dtype});
  int64_t n = std::ssize(values);
  Array a = *Array::Allocate(dtype, {n * n}), b = *Array::Allocate(dtype, {n * n});
  VisitDType(dtype, [&]<typename T>(T) {
    for (int64_t i = 0; i < n * n; ++i)
      a.elements<T>()[i] = values[i / n].As<T>(), b.elements<T>()[i] = values[i % n].As<T>();
  });
  return {a, b};
}

std::string Text(StringRef type, ArrayRef<std::string> expressions) {
  std::string body, items;
  for (auto [i, expression] : llvm::enumerate(expressions))
    body += Str("%r", i, " = ", expression, "\n"), items += Str(i ? ", %r" : "%r", i);
  return Str("graph @main(%a: ", type, ", %b: ", type, ") {\n", body, "%all = make_tuple(", items,
             ") return %all }");
}

/// The applications to %a and %b that type.
std::vector<std::string> Expressions(StringRef type) {
  std::vector<std::string> all;
  for (const OpDef* op : BuiltinOperators()) {
    if (!op->scalar) continue;
    for (const char* operands : {"(%a)", "(%a, %b)"})
      if (Program(Text(type, Str(op->name, operands))).error().empty())
        all.push_back(Str(op->name, operands));
  }
  for (DType to : kAllDTypes) all.push_back(Str("cast(%a, ", ShortName(to), ')'));
  return all;
}

class Elementwise : public testing::TestWithParam<DType> {};

TEST_P(Elementwise, AgreesOnVectors) {
  std::string type = Str(ShortName(GetParam()), "[N]");
  std::string text = Text(type, Expressions(type));
  SCOPED_TRACE(text);
  for (const std::string& cpu : RunnableCpus())
    Compiled(text, {.cpu = cpu}).ExpectAgreement(AllPairs(GetParam()), 0);
}

TEST_P(Elementwise, AgreesOnScalars) {
  StringRef type = GetParam() == DType::kBool ? "bool" : ShortName(GetParam());
  NumberType number{GetParam(), GetParam() == DType::kBool};
  std::string text = Text(type, Expressions(type));
  SCOPED_TRACE(text);
  Compiled program(text);
  for (Number a : AwkwardValues(number))
    for (Number b : AwkwardValues(number)) program.ExpectAgreement({a, b}, 0);
}

TEST_P(Elementwise, AgreesWithConstantOperands) {
  if (GetParam() == DType::kBool || IsComplex(GetParam())) return;
  std::vector<std::string> expressions;
  for (const char* op : {"floor_divide", "remainder", "fmod", "power"})
    for (const char* constant : {"0", "1", "2", "3", "4", "7", "-1", "-4", "0.5", "-1.5", "2.2"})
      if (IsFloat(GetParam()) ||
          (!StringRef(constant).contains('.') && (IsSigned(GetParam()) || constant[0] != '-')))
        expressions.push_back(Str(op, "(%a, ", ShortName(GetParam()), '(', constant, "))"));
  std::string text = Text(Str(ShortName(GetParam()), "[N]"), expressions);
  SCOPED_TRACE(text);
  Compiled(text).ExpectAgreement(AllPairs(GetParam()), 0);
}

INSTANTIATE_TEST_SUITE_P(DTypes, Elementwise, testing::ValuesIn(kAllDTypes),
                         [](const auto& info) { return std::string(ShortName(info.param)); });

TEST(PythonInts, OverflowAsInTheInterpreter) {
  std::vector<std::string> expressions = Expressions("int");
  expressions.insert(expressions.end(), {"multiply(%a, 3)", "multiply(2, %a)", "power(%a, 2)", "power(%a, 3)",
                                         "floor_divide(%a, -1)", "left_shift(%a, 3)"});
  for (const std::string& expression : expressions) {
    Compiled program(Text("int", expression));
    for (Number a : AwkwardValues(kPyInt)) {
      for (Number b : AwkwardValues(kPyInt)) {
        SCOPED_TRACE(Str(expression, " of ", ToString(a), " and ", ToString(b)));
        program.ExpectAgreement({a, b}, 0);
      }
    }
  }
}

TEST(Scalars, MayNeedFunctionsThatLlvmChooses) {
  ExpectAgreement(Text("float", {"sin(%a)", "cos(%a)"}), {"0.5, 0.0"});
}

TEST(Power, OfAnArrayIsARootWhenTheRunGivesAHalf) {
  Compiled program("graph @main(%a: f64[N], %b: f64) { %r = power(%a, %b) return %r }");
  for (double b : {0.5, 1.5})
    program.ExpectAgreement({AllPairs(DType::kF64)[0], Number({DType::kF64}, b)}, 0);
}

TEST(Rounding, FusesAMultiplyAndAnAddOnlyInAMatmul) {
  auto fuses = [](StringRef body) {
    Program program(Str("graph @main(%a: f64[4,4]) { ", body, " return %r }"));
    return StringRef(*EmitNative(program.module(), NativeFormat::kAssembly, {.cpu = "x86-64-v3"}))
        .contains("vfmadd");
  };
  EXPECT_FALSE(fuses("%p = multiply(%a, %a) %r = add(%p, %a)"));
  EXPECT_FALSE(fuses("%p = multiply(%a, %a) %r = reduce_sum(%p, 0)"));
  EXPECT_TRUE(fuses("%r = matmul(%a, %a)"));
}

TEST(Rounding, GivesASumOfConstantsOneValue) {
  Compiled program(R"(graph @main() {
    %c = negative(f64[4](1e16, 1.0, 1.0, 1.0)) %s = reduce_sum(%c, 0)
    %zeros = multiply(%c, 0.0) %spread = add(%zeros, %s) %r = make_tuple(%spread, %s) return %r })");
  Datum result = *program.Run({});
  ArrayRef<Datum> items = result.items()->values;
  EXPECT_EQ(items[0].array()->elements<double>()[0], items[1].number()->As<double>());
}

TEST(Rounding, GivesAllReadersOfAProductTheSameValue) {
  Compiled program(R"(graph @main(%a: f32[N]) {
    %t = multiply(%a, f32(1e12)) %m = reduce_max(%t, 0) %d = subtract(%t, %m) %r = reduce_max(%d, 0) return %r })");
  program.ExpectAgreement(program.Scrambled("f32[100]"), 0);
}

}  // namespace
}  // namespace sorus
