// Calls in place, from C++ and from C.
#include <array>
#include <thread>

#include "embed/c_api.h"
#include "embed/program.h"
#include "gmock/gmock.h"
#include "runtime/values/format.h"

namespace sorus {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

HostArray Doubles(double* first, Extents shape, Extents steps) {
  for (int64_t& step : steps) step *= sizeof(double);
  return {DType::kF64, first, std::move(shape), std::move(steps)};
}

/// The parameter says whether to interpret.
class InPlaceCall : public testing::TestWithParam<bool> {
 protected:
  void Prepare(StringRef name, StringRef text, const std::map<std::string, std::string>& types) {
    Status status = program_.LoadText(name, text);
    if (status.ok()) status = program_.Infer(types);
    if (status.ok()) status = program_.Compile({.interpret = GetParam()});
    ASSERT_TRUE(status.ok()) << program_.Explain(*status.error());
  }

  /// The results as text, or the error.
  std::string Call(ArrayRef<HostValue> arguments) {
    Result<std::vector<HostValue>> results = program_.Call(arguments);
    if (!results.ok()) return program_.Explain(*results.error());
    results_ = *results;
    std::string text;
    for (const HostValue& each : results_) {
      const auto* array = std::get_if<HostArray>(&each);
      text += Str(text.empty() ? "" : "; ",
                  Display(array ? array->Dense().value()
                                : std::get<Datum>(each)));  // NOLINT(bugprone-unchecked-optional-access)
    }
    return text;
  }
  const HostArray& result(size_t index) const { return std::get<HostArray>(results_[index]); }

  Program program_;
  std::vector<HostValue> results_;
  std::array<double, 6> x_{0, 1, 2, 3, 4, 5};
};

TEST_P(InPlaceCall, WritesWhereTheElementsLie) {
  Prepare("p.py", "def main(x, k):\n    x[0] += k\n    return x.sum()", {{"x", "f64[M,N]"}, {"k", "int"}});
  EXPECT_EQ(Call({Doubles(x_.data(), {3, 2}, {1, 3}), Number::Int(10)}), "35.0");
  EXPECT_THAT(x_, ElementsAre(10, 1, 2, 13, 4, 5));
  EXPECT_EQ(Call({Doubles(&x_[5], {1, 3}, {0, -2}), Number::Int(1)}), "22.0");
  EXPECT_THAT(x_, ElementsAre(10, 2, 2, 14, 4, 6));
}

TEST_P(InPlaceCall, LeavesRunAsItWas) {
  Prepare("p.py", "def main(x):\n    x[0] = 9", {{"x", "f64[2]"}});
  HostArray x = Doubles(x_.data(), {2}, {1});
  EXPECT_EQ(Display(*program_.Run(Datum(x.Borrow()))), "(None, array([9., 1.]))");
  EXPECT_EQ(x_[0], 0);
  EXPECT_EQ(Call({x}), "");
  EXPECT_EQ(x_[0], 9);
}

TEST_P(InPlaceCall, ArgumentsMayOverlapAndBeNested) {
  Prepare("p.py", "SCALE = [2]\ndef main(p):\n    p['a'][:] *= SCALE[0]\n    return p['b'][0] + 0",
          {{"p", R"({"a": f64[N], "b": (f64[N],)})"}});
  EXPECT_EQ(Call({Doubles(x_.data(), {3}, {1}), Doubles(&x_[1], {3}, {1})}), "[2. 4. 3.]");
}

TEST_P(InPlaceCall, ViewsReturnAsViews) {
  Prepare("p.py", "def main(x):\n    y = x + 1\n    return x[::-2], y, y[1:]", {{"x", "f64[N]"}});
  ASSERT_EQ(Call({Doubles(x_.data(), {3}, {2})}), "[4. 0.]; [1. 3. 5.]; [3. 5.]");
  EXPECT_EQ(result(0).data, &x_[4]);
  EXPECT_THAT(result(0).strides, ElementsAre(-32));
  EXPECT_EQ(result(2).data, static_cast<double*>(result(1).data) + 1);
}

TEST_P(InPlaceCall, WritesBeforeAnErrorStay) {
  Prepare("p.py", "def main(x, i):\n    x[0] = 7\n    x[i] = 8", {{"x", "f64[N]"}, {"i", "int"}});
  HostArray x = Doubles(x_.data(), {2}, {1});
  EXPECT_THAT(Call({x, Number::Int(2)}), HasSubstr("p.py:3"));
  EXPECT_THAT(x_, ElementsAre(7, 1, 2, 3, 4, 5));
  x.is_writable = false;
  EXPECT_THAT(Call({x, Number::Int(1)}), HasSubstr("read-only"));
  EXPECT_EQ(x_[1], 1);
}

TEST_P(InPlaceCall, RefusesOtherTypes) {
  Prepare("p.py", "def main(a, b):\n    return a + b", {{"a", "f64[N]"}, {"b", "f64[N]"}});
  HostArray two = Doubles(x_.data(), {2}, {2});
  EXPECT_THAT(Call({two, Doubles(x_.data(), {1}, {1})}), HasSubstr("[wrong-argument]"));
  EXPECT_THAT(Call({two}), HasSubstr("too few"));
  EXPECT_THAT(Call({two, two, two}), HasSubstr("too many"));
  EXPECT_THAT(Call({two, Doubles(x_.data(), {2}, {})}), HasSubstr("no valid shape"));
}

TEST_P(InPlaceCall, ATypedGraphReadsAnyLayout) {
  Prepare("p.sir", "graph @main(%x: f64[2]) {\n  %y = add(%x, %x)\n  return %y\n}", {});
  EXPECT_EQ(Call({Doubles(&x_[5], {2}, {-3})}), "[10.  4.]");
}

TEST_P(InPlaceCall, ThreadsFillOneArray) {
  Prepare("p.py", "def main(x, i):\n    x[i] = -1", {{"x", "f64[N]"}, {"i", "int"}});
  {
    std::vector<std::jthread> threads;
    for (int64_t i : {0, 2, 4})
      threads.emplace_back(
          [this, i] { EXPECT_TRUE(program_.Call({Doubles(x_.data(), {6}, {1}), Number::Int(i)}).ok()); });
  }
  EXPECT_THAT(x_, ElementsAre(-1, 1, -1, 3, -1, 5));
}

INSTANTIATE_TEST_SUITE_P(BothBackEnds, InPlaceCall, testing::Bool());

TEST(CApi, CallsInPlace) {
  std::unique_ptr<SorusProgram, void (*)(SorusProgram*)> owner(sorus_create(), sorus_destroy);
  SorusProgram* p = owner.get();
  constexpr StringRef kText = "def main(x: 'u16[N]', k: int):\n    x[0] += k\n    return x[1:], k + 1";
  ASSERT_EQ(sorus_load_bytes(p, "p.py", kText.data(), kText.size(), nullptr) || sorus_infer(p) ||
                sorus_compile(p, 0),
            0);
  // Two numbers, most significant byte first, and three bytes apart.
  std::array<uint8_t, 6> bytes{9, 0, 255, 9, 0, 7};
  int64_t size = 2, stride = 3, k = 2;
  SorusView arguments[] = {{&bytes[1], &size, &stride, 1, SORUS_U16, SORUS_SWAPPED},
                           {.data = &k, .dtype = SORUS_I64}};
  SorusResults* results = nullptr;
  ASSERT_EQ(sorus_call(p, arguments, 2, &results), 0) << sorus_error(p);
  EXPECT_THAT(bytes, ElementsAre(9, 1, 1, 9, 0, 7));
  ASSERT_EQ(sorus_result_count(results), 2);
  EXPECT_EQ(sorus_result_view(results, 0)->data, &bytes[4]);
  EXPECT_EQ(sorus_result_view(results, 0)->flags, SORUS_SWAPPED);
  EXPECT_EQ(*static_cast<int64_t*>(sorus_result_view(results, 1)->data), 3);
  EXPECT_EQ(sorus_result_view(results, 2), nullptr);
  sorus_free_results(results);
  arguments[0].flags = SORUS_READ_ONLY;
  EXPECT_EQ(sorus_call(p, arguments, 2, &results), 1);
  EXPECT_THAT(sorus_error(p), HasSubstr("read-only"));
}

}  // namespace
}  // namespace sorus
