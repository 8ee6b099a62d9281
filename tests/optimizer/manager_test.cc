// What lit tests cannot show: limits, the places of errors, and hooks.
#include "abstract/builders/type_check.h"
#include "backend/interpreter/interpreter.h"
#include "gmock/gmock.h"
#include "ops/ops.h"
#include "optimizer/pipeline.h"
#include "optimizer/rule.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Repeat(int count, function_ref<std::string(int)> part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part(i);
  return text;
}

TEST(Inline, KeepsATailCall) {
  Program program(R"(
    graph @main(%x: f32[N], %p: bool) { %n = select(%p, 300000, 0) %r = @ping(%x, %n) return %r }
    graph @ping(%x: f32[_1], %n: int) -> f32[_1] { %c = less(0, %n) %r = switch(%c, @on, @off) return %r }
    block @on() in @ping { %r.1 = @pong(%x, %n) return %r.1 }
    block @off() in @ping { return %x }
    graph @pong(%x: f32[_2], %n: int) -> f32[_2] { %m = subtract(%n, 1) %r = @ping(%x, %m) return %r })");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "default"})), "");
  EXPECT_THAT(program.text(), Not(HasSubstr("pong")));
  EXPECT_EQ(program.Run("f32[1], True"), "array([1.], dtype=float32)");
}

TEST(Inline, StopsExponentialGrowth) {
  std::string text = Repeat(40, [](int i) {
    return Str("graph @f", i, "(%x: f32) { %a = @f", i + 1, "(%x) %b = @f", i + 1, "(%a) return %b }");
  });
  Program program(text + "graph @f40(%x: f32) { %y = sin(%x) return %y }");
  EXPECT_EQ(Describe(Optimize(program.module())), "");
  EXPECT_LT(program.module().node_count(), 100'000U);
}

TEST(Inline, KeepsTheCallsThatLedToAnError) {
  Program program(R"(
    graph @main(%p: bool) { %r = @f(%p) return %r }
    graph @f(%q: bool) { %r = @g(%q) return %r }
    graph @g(%c: bool) { %r = check(%c, "E", "no") return %r })");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "inline"})), "");
  Result<Datum> run = Interpret(program.module())->Run(program.Values("False"), {});
  ASSERT_FALSE(run.ok());
  EXPECT_EQ(run.error()->span, R"(check(%c, "E", "no"))");
  ASSERT_EQ(run.error()->notes.size(), 2U);
  EXPECT_EQ(run.error()->notes[0].span, "@g(%q)");
  EXPECT_EQ(run.error()->notes[1].span, "@f(%p)");
}

TEST(Branches, KeepsALoopThatDoesNothing) {
  Program program(R"(
    graph @main(%c: bool) { %r = switch(%c, @spin, @exit) return %r }
    block @spin() in @main { %r.1 = @again() return %r.1 }
    block @again() in @spin { %r.2 = @spin() return %r.2 }
    block @exit() in @main { return 1 })");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "default"})), "");
  EXPECT_THAT(program.Run("True", 100), HasSubstr(kStepLimitError));
}

TEST(Manager, RefusesUnknownNames) {
  Program program("graph @main() { %r = add(1, 2) return %r }");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "simplify,nope"})),
            "there is no pass named 'nope' [unknown-pass]");
  EXPECT_EQ(Describe(Optimize(program.module(), {.rules = "fold,nope"})),
            "there is no rule named 'nope' [unknown-rule]");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "specialize"})),
            "there is no pass named 'specialize'; did you mean 'specialise'? [unknown-pass]");
  EXPECT_THAT(program.text(), HasSubstr("add"));
}

TEST(Manager, StopsRulesThatDoNotSettle) {
  using namespace patterns;
  static constexpr Rule kSwap{"swap", "x + y => y + x", Call(kAdd, kAny, kAny),
                              [](Rewriter& r, Node* x, Node* y) { return r.Same(kAdd, {y, x}); }};
  Program program("graph @main(%x: int, %y: int) { %r = add(%x, %y) return %r }");
  std::array rules{&kSwap};
  EXPECT_EQ(Describe(Optimize(program.module(), {.extensions = {.rules = rules}})),
            "the rules do not settle: swap keeps firing [endless-rewrite]");
}

// Anything quadratic or recursive in these lengths would take minutes, or overflow the stack.
TEST(Scale, LongChainsOfCallsAndBranches) {
  constexpr int kCount = 30'000;
  std::string calls = Repeat(kCount, [](int i) { return Str("%x", i + 1, " = @f(%x", i, ")\n"); });
  std::string nested = Repeat(kCount, [](int i) {
    return Str("graph @g", i, "(%x: i64) { %a = @g", i + 1, "(%x) %b = invert(%a) return %b }\n");
  });
  Program program(Str("graph @main(%x0: i64) {", calls, "%r = @g0(%x", kCount, ") return %r }", R"(
    graph @f(%x: i64) { %c = less(%x, i64(7)) %r = switch(%c, @up, @down) return %r }
    block @up() in @f { %a = add(%x, i64(3)) return %a }
    block @down() in @f { %b = floor_divide(%x, i64(3)) return %b })",
                      nested, "graph @g", kCount, "(%x: i64) { return %x }"));
  std::string expected = program.Run("i64(1)");
  EXPECT_EQ(Describe(Optimize(program.module())), "");
  EXPECT_EQ(Describe(Verify(program.module())), "");
  EXPECT_EQ(program.Run("i64(1)"), expected);
}

}  // namespace
}  // namespace sorus
