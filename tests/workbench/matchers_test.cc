#include "workbench/matchers.h"

#include "tests/support/program.h"

namespace sorus {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string Why(const testing::Matcher<const Module&>& matcher, StringRef text) {
  Program program(text);
  testing::StringMatchResultListener listener;
  return matcher.MatchAndExplain(program.module(), &listener) ? "it matches" : listener.str();
}

constexpr char kLoop[] = R"(
  graph @main(%x: f32[N], %y: f32[M]) { %s = sin(%x) %c = cos(%y) %r = @loop(0, %s) return %r }
  block @loop(%i: int, %a: f32[_1]) in @main { %more = less(%i, 2) %r.1 = switch(%more, @body, @exit) return %r.1 }
  block @body() in @loop { %b = concat(%a, %c, 0) %j = add(%i, 1) %r.2 = @loop(%j, %b) return %r.2 }
  block @exit() in @loop { return %a })";

std::string Edited(StringRef from, StringRef to) {
  std::string text = kLoop;
  return text.replace(text.find(from), from.size(), to);
}

TEST(IsIsomorphicTo, IgnoresNamesAndTheOrderOfPureNodes) {
  EXPECT_THAT(Program(kLoop).module(), IsIsomorphicTo(R"(
    graph @f(%p: f32[B], %q: f32[A]) { %0 = cos(%q) %1 = sin(%p) %2 = @l(0, %1) return %2 }
    block @l(%k: int, %v: f32[_7]) in @f { %3 = less(%k, 2) %4 = switch(%3, @again, @done) return %4 }
    block @done() in @l { return %v }
    block @again() in @l { %5 = add(%k, 1) %6 = concat(%v, %0, 0) %7 = @l(%5, %6) return %7 })"));
}

TEST(IsIsomorphicTo, SaysWhatDiffers) {
  EXPECT_THAT(Why(IsIsomorphicTo(kLoop), Edited("cos", "tan")), HasSubstr("%c = tan(...) in @main"));
  EXPECT_EQ(Why(IsIsomorphicTo(kLoop), Edited("%i, 2", "%i, 3")), "3 stands in the place of 2");
  EXPECT_THAT(Why(IsIsomorphicTo(kLoop), Edited("%a, %c", "%c, %a")), HasSubstr("in the place of"));
  EXPECT_THAT(Why(IsIsomorphicTo(kLoop), Edited("@body, @exit", "@exit, @body")),
              HasSubstr("in the place of"));
  EXPECT_THAT(Why(IsIsomorphicTo(kLoop), Edited("f32[M]", "f32[N]")),
              HasSubstr("%y in @main has type f32[N], not f32[M]"));
  EXPECT_THAT(Why(IsIsomorphicTo(kLoop), Edited("%s =", "%dead = exp(%x) %s =")), HasSubstr("%dead"));
  EXPECT_THAT(Why(IsIsomorphicTo("graph @f("), kLoop), HasSubstr("syntax-error"));
}

TEST(IsIsomorphicTo, TellsSharingAndTheOrderOfEffects) {
  Program shared("graph @f(%x: f32) { %a = sin(%x) %r = add(%a, %a) return %r }");
  EXPECT_THAT(
      shared.module(),
      Not(IsIsomorphicTo("graph @f(%x: f32) { %a = sin(%x) %b = sin(%x) %r = add(%a, %b) return %r }")));
  Program prints(R"(graph @f() { %a = print("a") %b = print("b") return 0 })");
  EXPECT_THAT(prints.module(),
              Not(IsIsomorphicTo(R"(graph @f() { %b = print("b") %a = print("a") return 0 })")));
}

TEST(BehavesLike, RunsBoth) {
  Program program(kLoop);
  ASSERT_TRUE(Optimize(program.module()).ok());
  EXPECT_THAT(program.module(), BehavesLike(R"(
    graph @main(%x: f32[N], %y: f32[M]) { %s = sin(%x) %c = cos(%y) %r = concat(%s, %c, %c, 0) return %r })"));
  EXPECT_THAT(Why(BehavesLike(kLoop), Edited("%i, 2", "%i, 3")), HasSubstr("changed the result"));
  EXPECT_THAT(Why(BehavesLike(kLoop), Edited("f32[M]", "f32[N]")), HasSubstr("wrong-signature"));
}

TEST(BehavesLike, TakesATolerance) {
  constexpr char kDivide[] =
      R"(graph @f(%x: f64[9]) { %r = divide(%x, 3.0) %p = print("{0}", %r) return %r })";
  Program program(R"(graph @f(%x: f64[9]) { %r = divide(%x, 3.000001) %p = print("{0}", %r) return %r })");
  EXPECT_THAT(program.module(), Not(BehavesLike(kDivide)));
  EXPECT_THAT(program.module(), Not(BehavesLike(kDivide, CheckOptions{.tolerance = 1e-8})));
  EXPECT_THAT(program.module(), BehavesLike(kDivide, CheckOptions{.tolerance = 1e-6}));
}

TEST(BehavesLike, SamplesEveryKindOfType) {
  constexpr char kText[] = R"(
    graph @f(%t: (int(N), [c64[N], bf16], {"k": None}), %l: list[u8[?]], %u: union[None, f32[2]], %s: "a", %k: 3) {
      %r = make_tuple(%t, %l, %u, %s, %k) return %r })";
  EXPECT_THAT(Program(kText).module(), BehavesLike(kText));
}

TEST(HasType, ComparesCanonicalDims) {
  Program program(
      "graph @f(%x: f32[N], %y: f32[M]) { %j = concat(%x, %y, %x, 0) %s = reduce_sum(%j, 0) return %s }");
  EXPECT_THAT(program.module(),
              testing::AllOf(HasType("j", "f32[N + M + N]"), HasType("y", "f32[M]"), ReturnsType("f32")));
  EXPECT_THAT(program.module(), Not(HasType("k", "f32")));
  EXPECT_THAT(program.module(), Not(ReturnsType("f32[]")));
  EXPECT_THAT(Why(HasType("b", "f32[M]"), kLoop), HasSubstr("it has type f32[M + _1]"));
}

}  // namespace
}  // namespace sorus
