#include "backend/interpreter/interpreter.h"

#include "gtest/gtest.h"
#include "runtime/values/format.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

constexpr char kSumBelow[] = R"(
  graph @main(%n: int) { %r = @loop(0, 0) %twice = add(%r, %r) return %twice }
  block @loop(%i: int, %sum: int) in @main { %c = less(%i, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
  block @body() in @loop { %s = add(%sum, %i) %j = add(%i, 1) %r.2 = @loop(%j, %s) return %r.2 }
  block @exit() in @loop { return %sum })";

TEST(Interpreter, RunsALoopInARegion) {
  Program program(kSumBelow);
  EXPECT_EQ(program.Run("0"), "0");
  EXPECT_EQ(program.Run("1000"), "999000");
}

TEST(Interpreter, StopsAtTheStepLimit) {
  Program program(kSumBelow);
  EXPECT_EQ(program.Run("10", 100), "90");
  EXPECT_EQ(program.Run("1000", 100), "TimeoutError: the run took more than 100 steps");
}

TEST(Interpreter, PassesAJumpsArgumentsAllAtOnce) {
  EXPECT_EQ(Program(R"(
    graph @main(%x: i64[1], %y: i64[1]) { %r = @loop(%x, %y, 3) return %r }
    block @loop(%a: i64[1], %b: i64[1], %n: int) in @main {
      %c = less(0, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop { %m = subtract(%n, 1) %r.2 = @loop(%b, %a, %m) return %r.2 }
    block @exit() in @loop { %t = make_tuple(%a, %b, %a, %x) return %t })")
                .Run("i64[1]{1}, i64[1]{2}"),
            "(array([2]), array([1]), array([2]), array([1]))");
}

TEST(Interpreter, RecursesDeeplyButNotForEver) {
  Program program(R"(
    graph @main(%n: int) -> int { %c = equal(%n, 0) %r = switch(%c, @base, @step) return %r }
    block @base() in @main { return 0 }
    block @step() in @main { %m = subtract(%n, 1) %below = @main(%m) %s = add(%below, 1) return %s })");
  EXPECT_EQ(program.Run("100000"), "100000");
  Result<Datum> endless = Interpret(program.module())->Run(program.Values("-1"), {});
  ASSERT_FALSE(endless.ok());
  EXPECT_EQ(endless.error()->name, "RecursionError");
  EXPECT_EQ(endless.error()->span, "@main(%m)");
}

TEST(Interpreter, MakesTailCallsInConstantSpace) {
  EXPECT_EQ(Program(R"(
    graph @even(%n: int) -> bool { %c = equal(%n, 0) %r = switch(%c, @yes, @on) return %r }
    block @yes() in @even { return True }
    block @on() in @even { %m = subtract(%n, 1) %r.1 = @odd(%m) return %r.1 }
    graph @odd(%n: int) -> bool { %m = subtract(%n, 1) %r = @even(%m) return %r })")
                .Run("1000000"),
            "True");
}

TEST(Interpreter, BindsSymbolsAfreshOnEachJumpAndCall) {
  EXPECT_EQ(Program(R"(
    graph @main(%x: i64[N]) { %r = @loop(%x) %n: int(N) = size() %t = make_tuple(%r, %n) return %t }
    block @loop(%a: i64[_1]) in @main {
      %k: int(_1) = size() %c = less(%k, 7) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop { %b = @twice(%a) %r.2 = @loop(%b) return %r.2 }
    block @exit() in @loop { %i = iota(%k) return %i }
    graph @twice(%a: i64[_1]) { %b = concat(%a, %a, 0) return %b })")
                .Run("i64[2]"),
            "(array([0, 1, 2, 3, 4, 5, 6, 7]), 2)");
}

TEST(Interpreter, TakesSizesFromAValueThatIsNeverRead) {
  EXPECT_EQ(Program(R"(
    graph @main(%x: f32[N]) { %u: f32[N] = undefined() %r = @next(%u, %x) return %r }
    block @next(%a: f32[_1], %b: f32[_1]) in @main { %s = add(%b, %b) return %s })")
                .Run("f32[2]"),
            "array([2., 4.], dtype=float32)");
}

// A copy on each trip would move 720 GB.
TEST(Interpreter, WritesInPlaceButNotToItsArguments) {
  Program program(R"(
    graph @main(%x: i64[N]) { %n: int(N) = size() %r = @loop(%x, 0) %s = reduce_sum(%r, 0) return %s }
    block @loop(%a: i64[N], %i: int) in @main { %c = less(%i, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop {
      %t = @clear(%a, %i) %b = tuple_getitem(%t, 0) %j = tuple_getitem(%t, -1) %r.2 = @loop(%b, %j) return %r.2 }
    block @exit() in @loop { return %a }
    graph @clear(%a: i64[N], %i: int) {
      %b = update(%a, 2, %i, None, 1) %j = add(%i, 1) %t = make_tuple(%b, %j) return %t })");
  ASSERT_EQ(program.error(), "");
  std::vector<Datum> arguments = program.Values("i64[300000]");
  EXPECT_EQ(Outcome(*Interpret(program.module()), arguments), "np.int64(600000)");
  EXPECT_EQ(arguments[0].array()->elements<int64_t>()[4], 5);
}

TEST(Interpreter, DoesNotWriteToBorrowedMemory) {
  Program program("graph @main(%x: i64[1]) { %y = update(%x, 2, 0, None, 1) return %y }");
  int64_t element = 1;
  Datum borrowed = Array(DType::kI64, {1}, std::shared_ptr<void>(std::shared_ptr<void>(), &element));
  EXPECT_EQ(Outcome(*Interpret(program.module()), borrowed), "array([2])");
  EXPECT_EQ(element, 1);
}

TEST(Interpreter, ListsAreValues) {
  Program program(R"(
    graph @main(%x: i64[N], %i: int) {
      %a: list[i64[?]] = list_new(%x)
      %y = concat(%x, %x, 0)
      %b = list_push(%a, %y) %c = list_set(%b, 0, %y) %d = list_pop(%c)
      %item = list_get(%b, %i) %sum = add(%item, %item) %n = list_length(%b)
      %t = make_tuple(%a, %d, %sum, %n)
      return %t })");
  EXPECT_EQ(program.Run("i64[1], 1"), "([array([1])], [array([1, 1])], array([2, 2]), 2)");
  EXPECT_EQ(program.Run("i64[1], 2"), "IndexError: list index out of range");
}

TEST(Interpreter, GrowsAListInPlace) {
  EXPECT_EQ(Program(R"(
    graph @main(%n: int) { %empty: list[int] = list_new() %r = @loop(%empty) return %r }
    block @loop(%xs: list[int]) in @main {
      %k = list_length(%xs) %c = less(%k, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop { %ys = list_push(%xs, %k) %r.2 = @loop(%ys) return %r.2 }
    block @exit() in @loop { %last = list_get(%xs, 499999) return %last })")
                .Run("500000"),
            "499999");
}

TEST(Interpreter, FormatsPrintsAndErrors) {
  Program program(R"(
    graph @main(%x: f32[2], %ok: bool) {
      %p = print("x is {0}, {1}\n", %x, "so")
      %c = check(%ok, "ValueError", "not {0}", %ok)
      %r = raise("KeyError", "{0} {other}", 1.5)
      return %r })");
  EXPECT_EQ(program.Run("f32[2], False"), "x is [1. 2.], so\nValueError: not False");
  EXPECT_EQ(program.Run("f32[2], True"), "x is [1. 2.], so\nKeyError: 1.5 {other}");
}

TEST(Interpreter, ReportsWhatItCannotAllocate) {
  Program program("graph @main(%n: int) { %x = broadcast(0.0, %n) return %x }");
  EXPECT_EQ(
      program.Run("4611686018427387904"),
      "MemoryError: unable to allocate an array with shape (4611686018427387904,) and data type float64");
  EXPECT_EQ(program.Run("2"), "array([0., 0.])");
  EXPECT_EQ(program.Run(), "TypeError: the program takes 1 arguments, not 0");
}

}  // namespace
}  // namespace sorus
