#include "abstract/builders/type_check.h"

#include "gmock/gmock.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

using testing::HasSubstr;

std::string Main(StringRef text) {
  return Str("graph @main(%x: f32[N], %y: f32[M], %i: int, %c: bool) { ", text);
}

std::string ResultOf(StringRef text) {
  Program program(Main(text));
  return program.error().empty() ? Str(program.module().roots[0]->type) : program.error();
}

TEST(CompleteTypes, SubstitutesArgumentsIntoAResult) {
  EXPECT_EQ(ResultOf("%r = @f(%x, %y) return %r } graph @f(%a: f32[_1], %b: f32[_2]) { %c = concat(%a, %b, "
                     "%a, 0) return %c }"),
            "f32[M + 2 * N]");
}

TEST(CompleteTypes, LosesOnlyTheDimsThatDiffer) {
  EXPECT_EQ(ResultOf(R"(%r = switch(%c, @a, @b) return %r }
    block @a() in @main { %0 = make_tuple(%x, %x, 1, 1) return %0 }
    block @b() in @main { %1 = make_tuple(%x, %y, 1, 2) return %1 })"),
            "(f32[N], f32[_1], 1, int)");
}

TEST(CompleteTypes, AddsTheChecksThatARuleNeeds) {
  Program program(Main("%r = add(%x, %y) return %r }"));
  EXPECT_THAT(program.text(), HasSubstr("%r: f32[broadcast(M, N)] = add(%x, %y)"));
  EXPECT_EQ(program.Run("f32[2], f32[3], 0, True"),
            "ValueError: cannot broadcast f32[N] with f32[M], where N = 2, M = 3");
}

TEST(Verify, ReportsEachMistake) {
  for (auto [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
           {"%r = @f(1) return %r } graph @f(%a) { return 1 }", "a parameter needs a type [missing-type]"},
           {"%r = @main(%x, %y, %i, %c) return %r }",
            "a recursive graph's result needs a type [missing-type]"},
           {"%r = numpy.sum(%x) return %r }", "[not-first-order]"},
           {"return @main }", "[not-first-order]"},
           {"%r = @f(1) return %r } graph @f() { return 1 }",
            "the graph takes 0 arguments, not 1 [wrong-argument-count]"},
           {"%r: f32[M] = abs(%x) return %r }", "the application has type f32[N], but f32[M] is declared"},
           {"%r: 3 = abs(%i) return %r }", "the application has type int, but 3 is declared"},
           {"%r = @f(%x, %y) return %r } graph @f(%a: f32[_1], %b: f32[_1]) { return 1 }",
            "argument 1 has type f32[M]"},
           {"%r: f32[M] = @f(%x) return %r } graph @f(%a: f32[_1]) { return %a }",
            "the call has type f32[N]"},
           {"%r = @f() return %r } graph @f() -> float { return 1 }",
            "the result has type 1, but float is declared"},
           {"%a: f32[_1] = bind(%x) %r = @b(%y) return %r } block @b(%p: f32[_1]) in @main { return 1 }",
            "argument 0 has type f32[M]"},
           {"%r = switch(%c, @a, @b) return %r } block @a() in @main { return 1 } block @b() in @main { "
            "return %x }",
            "one path gives 1, and another f32[N]"},
           {"%r = switch(%i, @a, @a) return %r } block @a() in @main { return 1 }",
            "operand 0 of switch must be a bool"},
           {"%r: int(K) = size() return 1 }", "nothing binds K in int(K) [unbound-symbol]"},
           {"%r: int(_1) = size() return 1 }", "nothing binds _1"},
           {"%a = @b(%x) %r: int(_1 + 1) = size() return 1 } block @b(%p: f32[_1]) in @main { return 1 }",
            "nothing binds _1"},
           {"%r: f32[?] = bind(%x) return 1 }", "nothing binds ?"},
           {R"(%r = raise("E", "no") return 1 })", "[unreachable-code]"},
       })
    EXPECT_THAT(Program(Main(text)).error(), HasSubstr(error)) << text;
}

TEST(IsFirstOrder, RejectsClosuresAndUntypedParameters) {
  auto holds = [](StringRef text) { return IsFirstOrder(Program(text, Program::Stage::kParsed).module()); };
  EXPECT_TRUE(holds("graph @f(%x: int) { %r = @f(%x) return %r }"));
  EXPECT_FALSE(holds("graph @f(%x) { return %x }"));
  EXPECT_FALSE(holds("graph @f(%x: int) { %r = @g() return %r } graph @g() in @f { return %x }"));
}

}  // namespace
}  // namespace sorus
