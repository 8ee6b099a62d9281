// Loops, calls, symbols, messages and failures.
#include <atomic>
#include <thread>

#include "gtest/gtest.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

constexpr char kCollatz[] = R"(
  graph @main(%start: int) { %r = @loop(%start, 1) return %r }
  block @loop(%n: int, %length: int) in @main { %c = not_equal(%n, 1) %r.1 = switch(%c, @body, @exit) return %r.1 }
  block @body() in @loop { %m = remainder(%n, 2) %e = equal(%m, 0) %next = switch(%e, @even, @odd)
    %l = add(%length, 1) %r.2 = @loop(%next, %l) return %r.2 }
  block @even() in @body { %h = floor_divide(%n, 2) return %h }
  block @odd() in @body { %t = multiply(3, %n) %u = add(%t, 1) return %u }
  block @exit() in @loop { return %length })";

constexpr char kDepth[] = R"(
  graph @main(%n: int) -> int { %c = equal(%n, 0) %r = switch(%c, @base, @step) return %r }
  block @base() in @main { return 0 }
  block @step() in @main { %m = subtract(%n, 1) %below = @main(%m) %s = add(%below, 1) return %s })";

TEST(Control, AnArmThatIsNotTakenCannotOverflow) {
  ExpectAgreement(kCollatz, {"1", "27", "4611686018427387904", "4611686018427387905"});
}

TEST(Control, PassesAJumpsArgumentsAllAtOnce) {
  ExpectAgreement(R"(
    graph @main(%x: i64[1], %y: i64[1]) { %z = negative(%y) %r = @loop(%x, %z, 3) return %r }
    block @loop(%a: i64[1], %b: i64[1], %n: int) in @main { %c = less(0, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop { %m = subtract(%n, 1) %r.2 = @loop(%b, %a, %m) return %r.2 }
    block @exit() in @loop { %t = make_tuple(%a, %b, %a, %x) return %t })",
                  {"i64[1]{1}, i64[1]{2}"});
}

TEST(Control, RecursesDeeplyButNotForEver) {
  Compiled program(kDepth);
  EXPECT_EQ(program.Show("100000"), "100000");
  program.ExpectAgreement("-1");
  EXPECT_EQ(program.Show("3"), "3");
}

TEST(Control, MakesTailCallsInConstantSpace) {
  EXPECT_EQ(Compiled(R"(
    graph @even(%n: int) -> bool { %c = equal(%n, 0) %r = switch(%c, @yes, @on) return %r }
    block @yes() in @even { return True }
    block @on() in @even { %m = subtract(%n, 1) %r.1 = @odd(%m, 1, 2, 3, 4, 5, 6, 7) return %r.1 }
    graph @odd(%n: int, %a: int, %b: int, %c: int, %d: int, %e: int, %f: int, %g: int) -> bool {
      %m = subtract(%n, %a) %r = @even(%m) return %r })")
                .Show("50000000"),
            "True");
}

TEST(Control, RunsALongEntryThatCallsFunctions) {
  std::string body;
  for (int i = 0; i < 60; ++i)
    body += Str("%n", i + 1, " = @step(%n", i, ", ", i, ", 1, 2, 3, 4, 5) %f", i, " = cast(%n", i + 1,
                ", f32) %e", i, " = sin(%f", i, ") %x", i + 1, " = update(%x", i, ", %e", i, ", ", i,
                ", 3, 1)\n");
  ExpectAgreement(
      Str("graph @main(%n0: int, %x0: f32[70]) {", body, R"(%r = make_tuple(%n60, %x60) return %r }
    graph @step(%n: int, %a: int, %b: int, %c: int, %d: int, %e: int, %f: int) {
      %m = multiply(%n, 2) %s = add(%m, %a) %t = subtract(%s, %f) %r = remainder(%t, 1009) return %r })"),
      {"5, f32[70]", "4611686018427387904, f32[70]"});
}

TEST(Control, BindsSymbolsAtJumpsAndCalls) {
  ExpectAgreement(R"(
    graph @main(%x: f32[N], %n: int) { %g: f32[_2] = @loop(%x, 0) %d: f32[_4] = @twice(%g) %k: int(_4 + N) = size()
      %r = make_tuple(%d, %k) return %r }
    block @loop(%a: f32[_1], %i: int) in @main { %c = less(%i, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
    block @body() in @loop { %b = concat(%a, %x, 0) %j = add(%i, 1) %r.2 = @loop(%b, %j) return %r.2 }
    block @exit() in @loop { return %a }
    graph @twice(%y: f32[_3]) { %r = concat(%y, %y, 0) return %r })",
                  {"f32[3], 0", "f32[5], 9", "f32[0], 2"});
}

TEST(Control, PrintsChecksAndRaises) {
  ExpectAgreement(R"(
    graph @main(%x: f32[2], %n: int) { %y = negative(%x) %t = make_tuple(%n, None, "text") %p = print("{0} {1}\n", %y, %t)
      %ok = less(%n, 5) %c = check(%ok, "IndexError", "{0} is too much for {1}", %n, %y)
      %z = equal(%n, 0) %r = switch(%z, @bad, @good) return %r }
    block @bad() in @main { %r.1 = @fail(%y) return %r.1 }
    block @good() in @main { return %y }
    graph @fail(%v: f32[2]) { %r = raise("ValueError", "no {0}", %v) return %r })",
                  {"f32[2], 0", "f32[2], 1", "f32[2], 7"});
}

TEST(Control, CarriesNestedAndUndefinedValues) {
  ExpectAgreement(R"(
    graph @main(%p: (int, (f32[N], None), bool)) { %inner = tuple_getitem(%p, 1) %x = tuple_getitem(%inner, 0)
      %c = tuple_getitem(%p, -1) %u: f32[N] = undefined() %r = @pick(%c, %x, %u) %all = make_tuple(%p, %r) return %all }
    graph @pick(%c: bool, %a: f32[N], %b: f32[N]) { %r = switch(%c, @first, @second) return %r }
    block @first() in @pick { return %a }
    block @second() in @pick { return %b })",
                  {"(3, (f32[4], None), True)"});
}

TEST(Failures, TooMuchMemory) {
  Compiled program(R"(graph @main(%n: int, %m: int) { %z = broadcast(f64(0), %n, %m) return %z })");
  for (const char* sizes : {"4294967296, 4294967296", "1099511627776, 100"})
    EXPECT_EQ(program.Show(sizes), "MemoryError: out of memory");
  EXPECT_EQ(Compiled("graph @main(%n: int) { %z = broadcast(1, %n, %n) %s = reduce_sum(%z, 0, 1) return %s }")
                .Show("4294967296"),
            "MemoryError: out of memory");
  EXPECT_EQ(Compiled("graph @main() { %z = broadcast(1, 4294967296, 4294967296, 4294967296) %r = "
                     "negative(%z) return %r }")
                .Show(),
            "MemoryError: out of memory");
}

TEST(Failures, AnInterruptEndsAnEndlessLoop) {
  Compiled program(kCollatz);
  std::atomic<bool> interrupt = false;
  std::jthread other([&] { interrupt = true; });
  EXPECT_EQ(program.Run(program.Values("0"), {.interrupt = &interrupt}).error()->name, "KeyboardInterrupt");
}

TEST(Threads, MayRunOneProgramAtOnce) {
  Compiled deep(kDepth),
      wide("graph @main(%x: f64[N]) { %d = add(%x, %x) %s = reduce_sum(%d, 0) return %s }");
  std::vector<Datum> x = wide.Values("f64[400000]"), n = deep.Values("20000");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 20; ++i) {
        EXPECT_EQ(wide.Run(x)->number()->As<double>(), 400000. * 400001);
        EXPECT_EQ(deep.Run(n)->number()->As<int64_t>(), 20000);
      }
    });
  }
}

}  // namespace
}  // namespace sorus
