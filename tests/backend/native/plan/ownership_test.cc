// Writes in place, and lists. Every comparison also checks that no buffer leaks and no argument changes.
#include "gtest/gtest.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

TEST(Updates, AreRightWhenTheValueOverlaps) {
  ExpectAgreement(R"(graph @main(%x: i64[100]) { %v = negative(%x)
    %low = slice(%v, 0, 99, 1) %high = slice(%v, 1, 99, 1) %s = add(%low, %high) %a = update(%v, %s, 1, 99, 1)
    %b = update(%a, %a, 99, 100, -1) %same = slice(%b, 3, 40, 2) %d = add(%same, %same) %r = update(%b, %d, 3, 40, 2)
    return %r })",
                  {"i64[100]"});
}

TEST(Updates, AreNotSeenByAnEarlierRead) {
  ExpectAgreement(R"(graph @main(%x: f32[4,20]) { %v = exp(%x)
    %top = slice(%v, 0, None, 1, 0, 20, 1) %end = slice(%v, 3, None, 1, 0, 20, 1) %flat = reshape(%v, 80)
    %a = update(%v, %end, 0, None, 1, 0, 20, 1) %b = update(%a, %top, 3, None, 1, 0, 20, 1)
    %c = update(%x, f32(7), 0, 4, 1, 5, None, 1) %r = make_tuple(%b, %flat, %c, %x) return %r })",
                  {"f32[4,20]"});
}

// A copy on each trip would take hours.
TEST(Updates, CostOnlyTheirSlice) {
  EXPECT_EQ(Compiled(Loop(", %size: int(M)", "i64[M]", "%first = broadcast(1, %size)",
                          R"(%old = slice(%v, %i, 2, 1) %k = add(%i, 1) %w = update(%v, %k, %k, None, 1)
                             %sum = reduce_sum(%old, 0) %next = update(%w, %sum, 0, None, 1))",
                          "%s = slice(%v, 0, None, 1) return %s"))
                .Show("1000000, 1000001"),
            "np.int64(1000000)");
}

TEST(Updates, InACalleeLeaveTheCallersValue) {
  ExpectAgreement(R"(
    graph @main(%x: i32[5]) { %v = negative(%x) %a = @set(%v, 0) %b = @set(%v, 1) %c = @set(%b, 2) %unused = @set(%a, 3)
      %r = make_tuple(%a, %c) return %r }
    graph @set(%y: i32[5], %i: int) { %r = update(%y, i32(9), %i, None, 1) return %r })",
                  {"i32[5]"});
}

TEST(Results, ShareNoMemory) {
  Compiled program(
      "graph @main(%x: f32[4]) { %y = exp(%x) %z = reshape(%y, 2, 2) %r = make_tuple(%x, %y, %z) return %r "
      "}");
  std::vector<Datum> x = program.Values("f32[4]");
  std::vector<Datum> items = program.Run(x)->items()->values;
  EXPECT_NE(items[0].data(), x[0].data());
  EXPECT_NE(items[1].data(), items[2].data());
  EXPECT_EQ(program.buffers(), 1);
}

TEST(Lists, ChangeInConstantTime) {
  EXPECT_EQ(
      Compiled(
          Loop("", "list[int]", "%first: list[int] = list_new()",
               "%a = list_push(%v, %i) %b = list_push(%a, 0) %p = list_pop(%b) %next = list_set(%p, 0, %i)",
               "%l = list_length(%v) %g = list_get(%v, 0) %t = make_tuple(%l, %g) return %t"))
          .Show("1000000"),
      "(1000000, 999999)");
}

TEST(Lists, HoldTensorsOfDifferentSizes) {
  ExpectAgreement(Loop(", %x: f32[N]", "list[(f32[?], bool)]",
                       "%item = make_tuple(%x, True) %first: list[(f32[?], bool)] = list_new(%item)",
                       R"(%last = list_get(%v, %i) %y = tuple_getitem(%last, 0) %z = concat(%y, %x, 0)
                          %new = make_tuple(%z, False) %next = list_push(%v, %new))"),
                  {"0, f32[2]", "9, f32[3]"});
}

TEST(Lists, AreValues) {
  ExpectAgreement(R"(graph @main(%given: list[list[i32[?]]], %x: i32[2], %i: int) { %y = negative(%x)
    %a: list[i32[?]] = list_new(%y, %y) %b = list_push(%a, %x) %c = list_set(%a, 0, %x) %d = list_pop(%b)
    %outer = list_push(%given, %c) %inner = list_get(%outer, %i) %e = list_push(%inner, %y) %f = list_set(%outer, 0, %e)
    %g = list_pop(%f) %r = make_tuple(%a, %d, %f, %g, %given) return %r })",
                  {"[[i32[3]], []], i32[2], 0", "[], i32[2], 0", "[], i32[2], 1"});
}

}  // namespace
}  // namespace sorus
