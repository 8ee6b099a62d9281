// The rules for elementwise operators, held to the interpreter at every dtype.
#include "gtest/gtest.h"
#include "ops/ops.h"
#include "tests/support/program.h"
#include "workbench/check.h"

namespace sorus {
namespace {

class EveryDType : public testing::TestWithParam<DType> {
 protected:
  std::string Name() const { return std::string(ShortName(GetParam())); }

  /// Keeps an application, and what it is made from, if the dtype allows them.
  void Add(const std::string& inner, const std::string& outer) {
    std::string lines =
        Str("%a", count_, " = ", inner, "\n%r", count_, " = ", Substitute(outer, Str("%a", count_)), '\n');
    if (!Program(Str(Heading(), lines, "return 0 }")).error().empty()) return;
    body_ += lines, results_ += Str("%r", count_++, ", ");
  }

  void ExpectSameMeaning() {
    Program program(Str(Heading(), body_, "%all = make_tuple(", results_, ") return %all }"));
    ASSERT_EQ(program.error(), "");
    Result<Reference> reference = Reference::Record(program.module(), {.samples = 12});
    Statistics statistics;
    Status status = OptimizeChecked(program.module(), {.passes = "simplify", .statistics = &statistics},
                                    {.round_trip = true, .reference = &*reference});
    EXPECT_TRUE(status.ok()) << Render(*status.error(), program.context().sources);
    EXPECT_FALSE(statistics.rules.empty());
  }

 private:
  std::string Heading() const { return Str("graph @main(%x: ", Name(), "[48], %y: ", Name(), "[48]) {\n"); }

  std::string body_, results_;
  int count_ = 0;
};

TEST_P(EveryDType, Algebra) {
  for (const OpDef* op : BuiltinOperators()) {
    if (!op->scalar || op->scalar > ScalarOp::kLessEqual) continue;
    for (StringRef value : {"0", "-0.0", "1", "-1", "2", "0.5", "4", "4096", "32768", "0.00006103515625"}) {
      std::string constant = Str("cast(", value, ", ", Name(), ')');
      Add(constant, Str(op->name, "(%x, {0})"));
      Add(constant, Str(op->name, "({0}, %x)"));
    }
    Add(Str(op->name, "(%x)"), Str(op->name, "({0})"));
    Add(Str(op->name, "(%x, %y)"), "invert({0})");
    Add(Str(op->name, "(%x, %x)"), "make_tuple({0})");
  }
  ExpectSameMeaning();
}

TEST_P(EveryDType, Casts) {
  for (DType middle : kAllDTypes) {
    for (StringRef cast : {"cast", "bitcast"}) {
      std::string inner = Str(cast, "(%x, ", ShortName(middle), ')');
      for (DType last : kAllDTypes) Add(inner, Str(cast, "({0}, ", ShortName(last), ')'));
      for (StringRef part : {"real", "imag"}) Add(inner, Str(part, "({0})"));
    }
  }
  ExpectSameMeaning();
}

INSTANTIATE_TEST_SUITE_P(Rules, EveryDType, testing::ValuesIn(kAllDTypes),
                         [](const auto& test) { return std::string(ShortName(test.param)); });

}  // namespace
}  // namespace sorus
