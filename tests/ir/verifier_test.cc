#include "ir/verifier.h"

#include "gtest/gtest.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

/// The text goes on from the body of a function that has a parameter %c.
std::string Problem(StringRef text) {
  Program program(Str("graph @f(%c) { ", text), Program::Stage::kParsed);
  Status status = VerifyStructure(program.module());
  return !program.error().empty() ? program.error() : status.ok() ? "" : status.error()->message;
}

TEST(Verifier, AcceptsLoopsJoinsAndClosures) {
  EXPECT_EQ(Problem(R"(%x = g(%c) %r = @loop() %s = g(%r, @closure) return %s }
    block @loop() in @f { %0 = switch(%x, @loop, @exit) return %0 }
    block @exit() in @f { return %x }
    graph @closure() in @f { return %r })"),
            "");
}

TEST(Verifier, ReportsEachMistake) {
  for (auto [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
           {"return @b } block @b() in @f { return 1 }", "a block is not a value"},
           {"%r = g(@b) return %r } block @b() in @f { return 1 }", "a block is not a value"},
           {"%r = switch(%c, @b, 1) return %r } block @b() in @f { return 1 }",
            "a switch takes a condition and two blocks"},
           {"%r = @b(1) return %r } block @b() in @f { return 1 }", "the block takes 0 arguments"},
           {"%r = @b() return %r } graph @g() { return 1 } block @b() in @g { return 1 }",
            "the block belongs to another function"},
           {"%r = @b() %s = @b() return %s } block @b() in @f { return 1 }",
            "the block belongs to another region"},
           {"%r = switch(%c, @a, @b) return %r } block @a() in @f { %0 = @b() return %0 } block @b() in @f { "
            "%1 = @a() return %1 }",
            "a jump may go back only to a block that encloses it"},
           {"%r = @b() %x = g() return %x } block @b() in @f { return %x }", "an operand is not in scope"},
           {"%r = @b() return %c } block @b() in @f { return %r }", "an operand is not in scope"},
           {"%r = switch(%c, @a, @b) return %r } block @a() in @f { %x = g() return %x } block @b() in @f { "
            "return %x }",
            "an operand is not in scope"},
           {"return @h } graph @g() { return 1 } graph @h() in @g { return 1 }",
            "a graph is named outside its parent"},
       })
    EXPECT_EQ(Problem(text), error) << text;
}

TEST(Verifier, WantsAResult) {
  Program program("graph @f() { return 1 }", Program::Stage::kParsed);
  program.module().roots[0]->SetResult(nullptr);
  EXPECT_EQ(Describe(VerifyStructure(program.module())), "the graph has no result [invalid-graph]");
}

}  // namespace
}  // namespace sorus
