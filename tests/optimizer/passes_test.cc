// Each pass where it acts and where it must not. The harness checks the meaning, and these tests the form.
#include "abstract/type_check.h"
#include "backend/interpreter/interpreter.h"
#include "gmock/gmock.h"
#include "ops/ops.h"
#include "optimizer/rule.h"
#include "tests/optimizer/harness.h"

namespace sorus {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string After(StringRef passes, StringRef text) { return Optimized(text, passes).outline(); }

/// An `if` on %c whose arms compute %a and %b. What follows it has their value as %v, and computes %r.
std::string If(StringRef before, StringRef yes, StringRef no, StringRef after) {
  return Str("graph @main(%p: bool, %i: i64, %n: int, %x: f32[N]) { ", before, " %v = switch(%c, @yes, @no) ",
             after, " return %r } block @yes() in @main { ", yes, " return %a } block @no() in @main { ", no,
             " return %b }");
}

/// A loop that carries %sum, which its body takes to %next.
std::string Loop(StringRef trips, StringRef body) {
  return Str("graph @main(%n: int, %p: bool, %s: f32, %x: f32[N]) { %r = @loop(0, %x) return %r }",
             "block @loop(%i: int, %sum: f32[N]) in @main { %c = less(%i, ", trips,
             ") %r.1 = switch(%c, @body, @exit) return %r.1 } block @body() in @loop { ", body,
             " %j = add(%i, 1) %r.2 = @loop(%j, %next) return %r.2 } block @exit() in @loop { return %sum }");
}

std::string Repeat(int count, function_ref<std::string(int)> part) {
  std::string text;
  for (int i = 0; i < count; ++i) text += part(i);
  return text;
}

constexpr char kCountDown[] = R"(
  graph @down(%n: int) -> int { %c = less(0, %n) %r = switch(%c, @step, @base) return %r }
  block @step() in @down { %m = subtract(%n, 1) %r.1 = @down(%m) return %r.1 }
  block @base() in @down { return %n })";

TEST(Inline, GivesEachCopyItsOwnSymbols) {
  EXPECT_EQ(
      After("inline", R"(
    graph @main(%i: int, %x: i64[N]) { %k = and(%i, 3) %a = @f(%k, %x) %b = @f(2, %a) return %b }
    graph @f(%n: int($1), %x: i64[_1]) { %a = iota(%n) %b = concat(%x, %a, 0) return %b })"),
      "main/2: and bind size less_equal size check iota concat bind size less_equal size check iota concat");
}

TEST(Inline, LeavesRecursionAndWhatIsMarked) {
  EXPECT_EQ(After("inline", Str("graph @main(%n: int) { %a = @down(3) %b = @id(%a) return %b }",
                                "graph @id(%n: int) never_inline { return %n }", kCountDown)),
            "main/1: @down @id; down/1: less switch; step/0: subtract @down; base/0:; id/1:");
}

TEST(Inline, KeepsATailCall) {
  Optimized result(R"(
    graph @main(%x: f32[N], %p: bool) { %n = select(%p, 300000, 0) %r = @ping(%x, %n) return %r }
    graph @ping(%x: f32[_1], %n: int) -> f32[_1] { %c = less(0, %n) %r = switch(%c, @on, @off) return %r }
    block @on() in @ping { %r.1 = @pong(%x, %n) return %r.1 }
    block @off() in @ping { return %x }
    graph @pong(%x: f32[_2], %n: int) -> f32[_2] { %m = subtract(%n, 1) %r = @ping(%x, %m) return %r })",
                   "default");
  EXPECT_THAT(result.outline(), Not(HasSubstr("pong")));
  EXPECT_EQ(result.program().Run("f32[1], True"), "array([1.], dtype=float32)");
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
  Optimized result(R"(
    graph @main(%p: bool) { %r = @f(%p) return %r }
    graph @f(%q: bool) { %r = @g(%q) return %r }
    graph @g(%c: bool) { %r = check(%c, "E", "no") return %r })",
                   "inline");
  Result<Datum> run = Interpret(result.program().module())->Run(result.program().Values("False"), {});
  ASSERT_FALSE(run.ok());
  EXPECT_EQ(run.error()->span, R"(check(%c, "E", "no"))");
  ASSERT_EQ(run.error()->notes.size(), 2U);
  EXPECT_EQ(run.error()->notes[0].span, "@g(%q)");
  EXPECT_EQ(run.error()->notes[1].span, "@f(%p)");
}

TEST(Inline, EndsTheBlockWhereSizesTurnOutToClash) {
  constexpr char kText[] = R"(
    graph @main(%x: f32[2], %y: f32[3]) { %r = @f(%x, %y) %s = negative(%r) return %s }
    graph @f(%a: f32[_1], %b: f32[_2]) { %c = add(%a, %b) return %c })";
  EXPECT_THAT(After("inline", kText), testing::EndsWith("check raise"));
  EXPECT_EQ(After("default", kText), "main/2: raise");
}

TEST(Sizes, DecidesChecksOnASymbolThatDoesNotChange) {
  auto loop = [](StringRef step) {
    return After("default", Str(R"(
      graph @main(%x: f32[N]) { %r = @loop(0, %x) return %r }
      block @loop(%i: int, %a: f32[_1]) in @main { %c = less(%i, 2) %r.1 = switch(%c, @body, @exit) return %r.1 }
      block @body() in @loop { %b = )",
                                step, R"( %j = add(%i, 1) %r.2 = @loop(%j, %b) return %r.2 }
      block @exit() in @loop { %s = add(%a, %x) return %s })"));
  };
  EXPECT_THAT(loop("negative(%a)"), Not(HasSubstr("check")));
  EXPECT_THAT(loop("concat(%a, %a, 0)"), HasSubstr("check"));
}

TEST(Sizes, GivesOneValueOneSymbol) {
  EXPECT_EQ(After("sizes,simplify,cse", R"(
    graph @main(%i: int) {
      %a: int($1) = bind(%i) %b: int($2) = bind(%i) %t = make_tuple(%a, %b) %c: bool = equal(%a, %b)
      %r = make_tuple(%t, %c) return %r })"),
            "main/1: bind make_tuple make_tuple");
}

TEST(Branches, TakesDecidedBranchesInOneRun) {
  EXPECT_EQ(After("branches", R"(
    graph @main(%x: f32[N]) {
      %a = switch(True, @one, @two) %c = less(%a, 2) %b = switch(%c, @flip, @keep) return %b }
    block @one() in @main { return 1 }
    block @two() in @main { return 2 }
    block @flip() in @main { %y = negative(%x) return %y }
    block @keep() in @main { return %x })"),
            "main/1: negative");
}

TEST(Branches, SelectsOnlyAmongCheapScalars) {
  auto arms = [](StringRef yes, StringRef no) {
    return After("branches", If("%c = invert(%p)", yes, no, "%r = negative(%v)"));
  };
  EXPECT_EQ(arms("%a = add(%i, %i)", "%b = abs(%i)"), "main/4: invert add abs select negative");
  EXPECT_THAT(arms("%a = add(%n, %n)", "%b = and(%n, 1)"), HasSubstr("switch"));
  EXPECT_THAT(arms("%a = exp(1.0)", "%b = abs(1.0)"), HasSubstr("switch"));
  EXPECT_THAT(arms("%a = abs(%x)", "%b = negative(%x)"), HasSubstr("switch"));
}

TEST(Branches, TurnsAFailingCheckIntoARaise) {
  EXPECT_EQ(After("branches", R"(
    graph @main() { %a = print("a") %c = check(False, "E", "{0}", 1) %b = print("b") return 1 })"),
            "main/0: print raise");
}

TEST(Branches, KeepsALoopThatDoesNothing) {
  Optimized result(R"(
    graph @main(%c: bool) { %r = switch(%c, @spin, @exit) return %r }
    block @spin() in @main { %r.1 = @again() return %r.1 }
    block @again() in @spin { %r.2 = @spin() return %r.2 }
    block @exit() in @main { return 1 })",
                   "default");
  EXPECT_THAT(result.program().Run("True", 100), HasSubstr(kStepLimitError));
}

TEST(Thread, SkipsASwitchOnAConstantThatWasJustPassed) {
  auto branches = [](StringRef flag) {
    std::string outline = After("default", Str(R"(
      graph @main(%p: bool, %q: bool, %x: f32[N]) {
        %t = switch(%p, @yes, @no) %c = tuple_getitem(%t, 0) %y = tuple_getitem(%t, 1)
        %r = switch(%c, @stop, @go) return %r }
      block @yes() in @main { %a = exp(%x) %t.1 = make_tuple()",
                                               flag, R"(, %a) return %t.1 }
      block @no() in @main { %t.2 = make_tuple(False, %x) return %t.2 }
      block @stop() in @main { return %y }
      block @go() in @main { %b = abs(%y) return %b })"));
    return StringRef(outline).count("switch");
  };
  EXPECT_EQ(branches("True"), 1U);
  EXPECT_EQ(branches("%q"), 2U);
}

TEST(Arguments, ReplacesWhatALoopOnlyPassesOn) {
  EXPECT_THAT(After("simplify,arguments,dce", Loop("3", "%next = multiply(%sum, f32(1))")),
              HasSubstr("loop/1"));
  EXPECT_THAT(After("simplify,arguments,dce", Loop("3", "%next = multiply(%sum, f32(2))")),
              HasSubstr("loop/2"));
}

TEST(Arguments, SpecialisesAFunctionOnAConstant) {
  auto calls = [](StringRef second) {
    return After("arguments,dce",
                 Str("graph @main(%i: i64) { %a = @f(%i, 2) %b = @f(%a, ", second, ") return %b }",
                     "graph @f(%x: i64, %k: int) { %y = add(%x, %k) return %y }"));
  };
  EXPECT_THAT(calls("2"), HasSubstr("f/1"));
  EXPECT_THAT(calls("3"), HasSubstr("f/2"));
}

TEST(Tuples, SplitsAllParametersButTheEntrys) {
  EXPECT_EQ(After("tuples,simplify,dce", R"(
    graph @main(%t: (i64, [f32[N], i64])) { %r = @f(%t) return %r }
    graph @f(%t: (i64, [f32[_1], i64])) { %l = tuple_getitem(%t, 1) %x = tuple_getitem(%l, 0) return %x })"),
            "main/1: tuple_getitem tuple_getitem @f; f/1:");
}

TEST(Results, DropsWhatNoCallerReads) {
  auto reading = [](StringRef body) {
    return After("results,simplify,dce", Str("graph @main(%x: f32) { %t = @f(%x) ", body, R"( return %r }
      graph @f(%x: f32) {
        %p = print("f") %a = sin(%x) %b = cos(%x) %c = tan(%x) %t = make_tuple(%a, %b, %c) return %t })"));
  };
  EXPECT_EQ(reading("%r = abs(%x)"), "main/1: @f abs; f/0: print");
  EXPECT_EQ(reading("%r = tuple_getitem(%t, -2)"), "main/1: @f; f/1: print cos");
  EXPECT_THAT(reading("%a = tuple_getitem(%t, 2) %b = tuple_getitem(%t, 0) %r = subtract(%a, %b)"),
              HasSubstr("print sin tan make_tuple"));
  EXPECT_THAT(reading("%r = make_tuple(%t)"), HasSubstr("sin cos tan"));
}

TEST(DeadCode, RemovesAValueThatOnlyFeedsItself) {
  std::string text = Loop("3", "%next = sin(%sum)");
  text.replace(text.rfind("%sum"), 4, "%x");
  EXPECT_EQ(After("dce", text), "main/4: @loop; loop/1: less switch; body/0: add @loop; exit/0:");
}

TEST(DeadCode, KeepsEffectsBindersAndCallsThatMayNotEnd) {
  EXPECT_EQ(After("dce", Str(R"(
    graph @main(%i: int, %p: bool) {
      %c = check(%p, "E", "no") %a = @down(2) %b = @pure(%i) %n: int($1) = bind(%i) %m: int($2) = bind(%i)
      %s: int($1) = size() return %s }
    graph @pure(%i: int) { %j = invert(%i) return %j })",
                             kCountDown)),
            "main/2: check @down bind size; down/1: less switch; step/0: subtract @down; base/0:");
}

TEST(CommonValues, SharesOnlyWhatDominates) {
  EXPECT_EQ(After("cse", If("%c = invert(%p) %e = exp(%x)", "%t = exp(%x) %a = sin(%t)", "%b = sin(%e)",
                            "%r = sin(%e)")),
            "main/4: invert exp switch; yes/0: sin @join; no/0: sin @join; join/1: sin");
}

TEST(CommonValues, RemovesChecksOfWhatIsKnown) {
  constexpr char kAgain[] = R"( %again = less(%i, i64(2)) %k = check(%again, "E", "again") )";
  EXPECT_EQ(
      After("cse", If("%c = less(%i, i64(2))", Str(kAgain, "%a = abs(%x)"), "%b = abs(%x)",
                      R"(%k.1 = check(%c, "E", "first") %k.2 = check(%c, "F", "second") %r = abs(%v))")),
      "main/4: less switch; yes/0: abs @join; no/0: abs @join; join/1: check abs");
}

TEST(CommonValues, LeavesEffectsAndViewsInOtherBlocks) {
  EXPECT_EQ(After("cse", If(R"(%c = invert(%p) %o = print("a") %q = print("a") %z = iota(3))", "%a = iota(3)",
                            "%b = abs(%z)", "%r = abs(%v)")),
            "main/4: invert print print iota switch; yes/0: iota @join; no/0: abs @join; join/1: abs");
}

TEST(Invariants, LeaveALoopThatMayNotRunOnlyIfTheyCannotFail) {
  constexpr char kBody[] = "%e = exp(%s) %y = multiply(%x, %e) %next = add(%sum, %y)";
  EXPECT_THAT(After("licm", Loop("3", kBody)), HasSubstr("main/4: exp multiply @loop"));
  EXPECT_THAT(After("licm", Loop("%n", kBody)), HasSubstr("main/4: exp @loop"));
  EXPECT_THAT(After("licm", Loop("0", kBody)), HasSubstr("main/4: exp @loop"));
}

TEST(Invariants, DoNotPassAnEffect) {
  auto after = [](StringRef effect) {
    return After("licm", Loop("3", Str("%k = ", effect, " %y = exp(%x) %next = add(%sum, %y)")));
  };
  EXPECT_THAT(after(R"(check(%p, "E", "no"))"), HasSubstr("main/4: check exp @loop"));
  EXPECT_THAT(after(R"(check(%c, "E", "no"))"), HasSubstr("main/4: @loop"));
  EXPECT_THAT(after(R"(print("trip"))"), HasSubstr("main/4: @loop"));
}

TEST(Invariants, LeaveViewsWithTheirUsers) {
  EXPECT_THAT(After("licm", Loop("3", "%k: int(N) = size() %y = broadcast(%s, %k) %next = add(%sum, %y)")),
              HasSubstr("body/0: broadcast add"));
}

TEST(Manager, RefusesUnknownNames) {
  Program program("graph @main() { %r = add(1, 2) return %r }");
  EXPECT_EQ(Describe(Optimize(program.module(), {.passes = "simplify,nope"})),
            "there is no pass named 'nope' [unknown-pass]");
  EXPECT_EQ(Describe(Optimize(program.module(), {.rules = "fold,nope"})),
            "there is no rule named 'nope' [unknown-rule]");
  EXPECT_THAT(program.text(), HasSubstr("add"));
}

TEST(Manager, LetsAHookNameAWrongRule) {
  using namespace patterns;
  static constexpr Rule kWrong{"wrong", "x - y => x", Call(kSubtract, kAny, kAny),
                               [](Rewriter&, Node* x, Node*) { return x; }};
  Program program("graph @main(%x: int) { %a = add(1, 2) %r = subtract(%x, %a) return %r }");
  std::array rules{&kWrong};
  auto check = [&](StringRef rule) {
    return program.Run("5") == "2" ? Status(Ok()) : Error({"changed", rule.str()});
  };
  EXPECT_EQ(Describe(Optimize(program.module(), {.extra_rules = rules, .after_rule = check})),
            "wrong [changed]");
}

TEST(Manager, StopsRulesThatDoNotSettle) {
  using namespace patterns;
  static constexpr Rule kSwap{"swap", "x + y => y + x", Call(kAdd, kAny, kAny),
                              [](Rewriter& r, Node* x, Node* y) { return r.Same(kAdd, {y, x}); }};
  Program program("graph @main(%x: int, %y: int) { %r = add(%x, %y) return %r }");
  std::array rules{&kSwap};
  EXPECT_EQ(Describe(Optimize(program.module(), {.extra_rules = rules})),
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
