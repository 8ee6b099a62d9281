#include "driver/compilation.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "runtime/values/format.h"

namespace sorus {
namespace {

Datum Counting(Extents shape) {
  Array array =
      Array::Allocate(DType::kF64, std::move(shape)).value();  // NOLINT(bugprone-unchecked-optional-access)
  std::iota(array.elements<double>().begin(), array.elements<double>().end(), 1.0);
  return array;
}

/// Compiles once, for types, and then runs on any arguments that have them.
class CompiledForTypes : public testing::TestWithParam<Backend> {
 protected:
  void Prepare(StringRef source, ArrayRef<NamedType> types) {
    Status status = compilation_.LoadText("test.py", source);
    if (status.ok()) status = compilation_.Analyse(types);
    if (status.ok()) status = compilation_.Optimize();
    if (status.ok()) status = compilation_.Compile(GetParam());
    ASSERT_TRUE(status.ok()) << Render(*status.error(), compilation_.sources());
  }

  /// The result and then each argument that was written, or the error.
  std::string Run(ArrayRef<Datum> values) {
    std::vector<NamedValue> arguments;
    for (const Datum& value : values) arguments.emplace_back("", value);
    Result<Outcome> outcome = compilation_.Run(arguments);
    if (!outcome.ok()) return Render(*outcome.error(), compilation_.sources());
    std::string text = Display(outcome->result);
    for (const auto& [name, value] : outcome->written) text += Str("; ", name, " = ", Display(value));
    return text;
  }

  Compilation compilation_;
};

TEST_P(CompiledForTypes, ALoopRunsOverASymbolicSize) {
  Prepare(R"(
def main(x):
    total = 0.0
    for i in range(x.shape[0]):
        total += i * x[i].sum()
    return total
)",
          {{"x", "f64[B,T]"}});
  EXPECT_EQ(Run(Counting({0, 3})), "0.0");
  EXPECT_EQ(Run(Counting({3, 1})), "8.0");
  EXPECT_EQ(Run(Counting({2, 37})), "2072.0");
}

TEST_P(CompiledForTypes, ACalleeWritesToTheCallersArray) {
  Prepare(R"(
def clear(row, start):
    row[start:] = 0
def main(x, start):
    before = x.sum()
    clear(x[-1], start)
    return before - x.sum()
)",
          {{"x", "f64[B,T]"}, {"start", "int"}});
  Datum x = Counting({1, 3});
  EXPECT_EQ(Run({x, Number::Int(1)}), "5.0; x = [[1. 0. 0.]]");
  EXPECT_EQ(Run({x, Number::Int(-1)}), "3.0; x = [[1. 2. 0.]]");
  EXPECT_EQ(Run({x, Number::Int(9)}), "0.0; x = [[1. 2. 3.]]");
  EXPECT_THAT(Run({Counting({0, 3}), Number::Int(0)}),
              testing::StartsWith("test.py:6:11: error: index -1 is out"));
}

TEST_P(CompiledForTypes, BreakInsideAnIfLeavesTheLoop) {
  Prepare(R"(
def main(x, limit):
    found = -1
    for i, item in enumerate(x):
        if item > limit:
            found = i
            break
    return found
)",
          {{"x", "f64[N]"}, {"limit", "float"}});
  EXPECT_EQ(Run({Counting({5}), Number::Float(2.5)}), "2");
  EXPECT_EQ(Run({Counting({2}), Number::Float(2.5)}), "-1");
}

TEST_P(CompiledForTypes, AnyIntegerCanBeASize) {
  Prepare(R"(
import numpy as np
def main(x, n):
    for _ in range(n):
        x = np.concatenate((x[::2], np.zeros(n)))
    return x.shape, x.sum()
)",
          {{"x", "f64[N]"}, {"n", "int"}});
  EXPECT_EQ(Run({Counting({5}), Number::Int(0)}), "((5,), np.float64(15.0))");
  EXPECT_EQ(Run({Counting({9}), Number::Int(2)}), "((6,), np.float64(15.0))");
}

TEST_P(CompiledForTypes, WhatInferenceCannotProveIsChecked) {
  Prepare("def main(a, b):\n    return a + b\n", {{"a", "f64[N]"}, {"b", "f64[M]"}});
  EXPECT_EQ(Run({Counting({2}), Counting({1})}), "[2. 3.]");
  EXPECT_THAT(
      Run({Counting({2}), Counting({3})}),
      testing::StartsWith("test.py:2:12: error: cannot broadcast f64[N] with f64[M], where N = 2, M = 3"));
}

TEST_P(CompiledForTypes, ArgumentsMustHaveTheTypes) {
  Prepare("def main(a, b):\n    return a + b\n", {{"a", "f64[N]"}, {"b", "f64[N]"}});
  EXPECT_THAT(Run({Counting({2}), Counting({3})}),
              testing::HasSubstr("'b' must be f64[N], not f64[3] [wrong-argument]"));
  EXPECT_THAT(Run(Counting({2})),
              testing::HasSubstr("takes 2 arguments but was given 1 [wrong-argument-count]"));
}

TEST_P(CompiledForTypes, AnEmbedderCanAddAnOverload) {
  auto is_none = [](Type type) { return type->literal<None>() != nullptr; };
  compilation_.library()
      .composites.Overloads("operator.add")
      .Add({[](Type) { return true; }, is_none}, [](GraphBuilder&, ArrayRef<Node*> x) { return x[0]; });
  Prepare("def main(n):\n    return n + None + 1\n", {{"n", "int"}});
  EXPECT_EQ(Run(Datum(Number::Int(4))), "5");
}

INSTANTIATE_TEST_SUITE_P(BothBackEnds, CompiledForTypes,
                         testing::Values(Backend::kInterpreter, Backend::kNative));

}  // namespace
}  // namespace sorus
