// Random programs with regions, loops, calls, local symbols, writes and errors go through random lists of
// passes.
#include "optimizer/copy.h"
#include "tests/optimizer/random.h"
#include "tests/optimizer/random_text.h"
#include "tests/support/program.h"
#include "workbench/check.h"

namespace sorus {
namespace {

/// It has no arithmetic on Python's ints, whose overflow goes with the value if that is dead.
class Generator final : public RandomText {
 public:
  using RandomText::RandomText;

 private:
  std::vector<std::string> Types(const std::string& size) const override {
    return {"i64", "bool", Str("i64[", size, ']')};
  }

  void PlainStatement(Scope& scope) override {
    std::string a = Pick(scope, kInteger), b = Pick(scope, kInteger), c = Pick(scope, kTruth);
    std::string x = Pick(scope, kVector), y = Pick(scope, kVector);
    switch (Below(12)) {
      case 0:
      case 1:
        return Define(scope, kInteger,
                      Str(OneOf({"add", "multiply", "floor_divide", "remainder"}), '(', a, ", ", b, ')'));
      case 2:
        return Define(
            scope, kTruth,
            Str("cast(", Let(scope, Str(OneOf({"less", "equal"}), '(', a, ", ", b, ')')), ", bool)"));
      case 3:
        return Define(scope, kTruth,
                      Below(2) ? Str("invert(", c, ')') : Str("or(", c, ", ", Pick(scope, kTruth), ')'));
      case 4: return Define(scope, kVector, Str("add(", x, ", ", Below(3) ? a : y, ')'));
      case 5:
        return Define(scope, kVector,
                      Str("concat(", x, ", ", Let(scope, Str("broadcast(", a, ", ", Below(3), ')')), ", 0)"));
      case 6: return Define(scope, kVector, Str("iota(", Let(scope, Str("and(", a, ", i64(3))")), ')'));
      case 7: return Define(scope, kInteger, Str("reduce_sum(", x, ", 0)"));
      case 8: {
        std::string room = Let(scope, Str("concat(", Let(scope, "iota(2)"), ", ", x, ", 0)"));
        std::string range = Str(Let(scope, Str("and(", a, ", i64(1))")), ", None, 1)");
        Define(scope, kVector, Str("update(", room, ", ", b, ", ", range));
        return Define(scope, kInteger,
                      Str("slice(", Below(2) ? room : scope.values[kVector].back(), ", ", range));
      }
      case 9:
        return Define(scope, kVector, Below(4) ? Str("negative(", x, ')') : Str("broadcast(", x, ", 3)"));
      case 10: return void(Let(scope, Str(R"(print("{0} ", )", Below(2) ? a : x, ')')));
      default:
        if (Below(3) == 0) Let(scope, Str("check(", c, R"(, ")", Name('E'), R"(", "{0}", )", a, ')'));
    }
  }
};

Status Check(Module& module, unsigned seed) {
  SORUS_TRY(Reference reference,
            Reference::Record(module, {.samples = 12, .seed = seed, .step_limit = 5000}));
  Module spare(module.types());
  CopyModule(module, spare);
  SORUS_CHECK(OptimizeChecked(module, {}, {.reference = &reference}));
  return OptimizeChecked(spare, {.passes = RandomPasses(seed)},
                         {.round_trip = true, .reference = &reference});
}

TEST(RandomGraphs, KeepTheirMeaningAfterEachPass) {
  size_t count = 0, typed = 0;
  for (unsigned seed : RandomSeeds(100)) {
    std::string text = Generator(seed).Functions("@main");
    Program program(text);
    ++count;
    // Constant sizes may clash.
    if (StringRef(program.error()).ends_with("[broadcast-mismatch]")) continue;
    ASSERT_EQ(program.error(), "") << text;
    Status status = Check(program.module(), seed);
    ASSERT_TRUE(status.ok()) << "seed " << seed << ", then " << RandomPasses(seed) << ": "
                             << Render(*status.error(), program.context().sources) << text;
    ++typed;
  }
  EXPECT_GT(typed, count / 2);
}

}  // namespace
}  // namespace sorus
