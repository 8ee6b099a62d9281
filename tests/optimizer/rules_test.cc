// Each rule, alone, where it fires and where it must not.
#include "gtest/gtest.h"
#include "tests/optimizer/harness.h"

namespace sorus {
namespace {

constexpr char kParameters[] =
    "%x: f32[N], %y: f32[N], %z: f32[M], %m: f32[4,6], %cube: i32[2,3,4], %none: f32[0], %f: float, %s: f32, "
    "%i: int, %j: int, %k: i8[3], %w: i64, %c: bool, %cs: bool[N], %t: (int, float)";

/// The bodies compute %r.
struct Case {
  StringRef rule;
  std::vector<StringRef> fires;
  std::vector<StringRef> must_not;
};

// clang-format off
const Case kCases[] = {
    {"fold", {"%r = add(2, 3)", "%r = sqrt(f32(-1))", "%r = cast(3.7, i8)"},
     {"%r = add(%i, 3)", "%r: int = add(9223372036854775807, 1)"}},
    {"shape-arithmetic", {"%n: int(N) = size() %r: int = add(%n, 1)", "%n: int(N) = size() %r: bool = less(%n, 0)"},
     {"%n: int($1) = bind(%i) %r = add(%n, 1)", "%n: int(N) = size() %r = multiply(%n, 4611686018427387904)"}},
    {"idle-bind", {"%r: f32[N] = bind(%x)"}, {"%r: int($1) = bind(%i)"}},
    {"passed-check", {R"(%r = check(True, "E", "no"))"}, {R"(%r = check(False, "E", "no"))"}},
    {"switch-of-invert", {"%n = invert(%c) %q = switch(%n, @a, @b) return %q } block @a() in @main { return 1 } block @b() in @main { %r = add(1, 1)"},
     {"%q = switch(%c, @a, @b) return %q } block @a() in @main { return 1 } block @b() in @main { %r = add(1, 1)"}},
    {"getitem-of-make-tuple", {"%p = make_tuple(%x, %i) %r = tuple_getitem(%p, -1)"}, {"%r = tuple_getitem(%t, 0)"}},
    {"getitem-of-pack", {"%p: [int, f32[N]] = pack(%i, %x) %r = tuple_getitem(%p, 1)"}, {"%r = tuple_getitem(%t, 0)"}},
    {"getitem-of-undefined", {"%p: (int, f32[_1]) = undefined() %r = tuple_getitem(%p, 0)"}, {"%r = tuple_getitem(%t, 0)"}},
    {"tuple-of-getitems", {"%a = tuple_getitem(%t, 0) %b = tuple_getitem(%t, 1) %r = make_tuple(%a, %b)"},
     {"%a = tuple_getitem(%t, 0) %b = tuple_getitem(%t, 1) %r = make_tuple(%b, %a)", "%a = tuple_getitem(%t, 0) %r = make_tuple(%a)"}},
    {"length-of-list", {"%l: list[int] = list_new(%i) %r = list_length(%l)"},
     {"%l: list[int] = list_new(%i) %p = list_pop(%l) %r = list_length(%p)"}},
    {"get-of-list", {"%l: list[f32[?]] = list_new(%x, %z) %g = list_get(%l, 1) %r = negative(%g)"},
     {"%l: list[int] = list_new(%i) %r = list_get(%l, -1)"}},
    {"push-to-list", {"%l: list[int] = list_new(%i) %r = list_push(%l, 2)"},
     {"%l: list[int] = list_new(%i) %p = list_pop(%l) %r = list_push(%p, 2)"}},
    {"pop-of-push", {"%l: list[int] = list_new() %p = list_push(%l, 2) %r = list_pop(%p)"},
     {"%l: list[int] = list_new() %r = list_pop(%l)"}},

    {"constant-last", {"%r = multiply(f32(2), %x)"}, {"%r = subtract(2, %i)", "%r = maximum(f32(0), %x)", "%r = add(2, 3)"}},
    {"add-zero", {"%r = add(%i, 0)", "%r = add(%x, f32(-0.0))", "%r = add(%i, i64(0))"}, {"%r = add(%x, f32(0))"}},
    {"subtract-zero", {"%r = subtract(%x, f32(0))"}, {"%r = subtract(%x, f32(-0.0))"}},
    {"multiply-one", {"%r = multiply(%x, f32(1))", "%r = multiply(%f, f64(1))"},
     {"%r = multiply(%x, f32(-1))", "%a = reshape(%s) %r = multiply(%a, f32(1))"}},
    {"multiply-zero", {"%r = multiply(%k, i8(0))"}, {"%r = multiply(%f, 0.0)"}},
    {"divide-by-power-of-two", {"%r = divide(%x, f32(-4))", "%r = divide(%f, 0.125)"},
     {"%r = divide(%f, 3.0)", "%r = divide(%f, 0.0)", "%r = divide(%x, f32(1.4e-45))", "%r = divide(%f, inf)"}},
    {"floor-divide-by-power-of-two", {"%r = floor_divide(%i, 4)", "%r = floor_divide(%k, i8(1))"},
     {"%r = floor_divide(%i, -4)", "%r = floor_divide(%i, 6)", "%r = floor_divide(%f, 4.0)"}},
    {"remainder-by-power-of-two", {"%r = remainder(%i, 4611686018427387904)", "%r = remainder(%k, i8(2))"},
     {"%r = remainder(%i, 0)", "%n: int(N) = size() %r = remainder(%n, 2)"}},
    {"double-negative", {"%a = negative(%x) %r = negative(%a)", "%a = negative(%w) %r = negative(%a)"},
     {"%a = negative(%i) %r = negative(%a)"}},
    {"power-one", {"%r = power(%x, f32(1))"}, {"%r = power(f32(1), %x)"}},
    {"power-two", {"%r = power(%x, f32(2))", "%r = power(%i, 2)"}, {"%r = power(%x, f32(3))", "%r = power(%i, i64(2))"}},
    {"power-half", {"%r = power(%x, f32(0.5))"}, {"%r = power(%f, 0.5)"}},
    {"power-minus-one", {"%r = power(%x, f32(-1))"}, {"%r = power(%k, i8(-1))"}},
    {"and-constant", {"%r = and(%c, True)", "%r = and(%cs, False)"}, {"%r = and(%i, 1)"}},
    {"or-constant", {"%r = or(%c, True)", "%r = or(%cs, False)"}, {"%r = or(%i, 1)"}},
    {"double-invert", {"%a = invert(%k) %r = invert(%a)"}, {"%a = negative(%k) %r = invert(%a)"}},
    {"invert-comparison", {"%a = less(%i, %j) %r = invert(%a)", "%a = equal(%x, %y) %r = invert(%a)"},
     {"%a = less(%x, %y) %r = invert(%a)"}},
    {"compare-with-itself", {"%r = less_equal(%i, %i)", "%r = not_equal(%k, %k)"}, {"%r = equal(%f, %f)", "%r = equal(%i, %j)"}},
    {"select-constant", {"%r = select(True, %s, %x)", "%r = select(False, %i, %j)"}, {"%r = select(%c, %i, %j)"}},
    {"select-same", {"%r = select(%cs, %s, %s)"}, {"%r = select(%c, 0.0, -0.0)"}},
    {"select-truth", {"%r = select(%c, True, False)"}, {"%r = select(%c, 1, 0)"}},
    {"idle-cast", {"%r = cast(%x, f32)"}, {"%r = cast(%x, f64)", "%r = cast(%i, i64)"}},
    {"cast-of-cast", {"%a = cast(%x, f64) %r = cast(%a, f32)", "%a = cast(%k, f32) %r = cast(%a, u8)"},
     {"%a = cast(%w, f64) %r = cast(%a, i64)", "%a = cast(%k, u8) %r = cast(%a, i32)", "%a = cast(%cube, f32) %r = cast(%a, f64)"}},

    {"idle-reshape", {"%r = reshape(%m, 4, 6)"}, {"%r = reshape(%m, 6, 4)", "%r = reshape(%s)"}},
    {"reshape-of-reshape", {"%a = reshape(%m, 24) %r = reshape(%a, 2, 12)"},
     {"%n: int(N) = size() %a = reshape(%m, %n) %r = reshape(%a, 3)"}},
    {"reshape-of-fill", {"%a = broadcast(%s, 6) %r = reshape(%a, 2, 3)"}, {"%a = broadcast(%k, 2, 3) %r = reshape(%a, 3, 2)"}},
    {"idle-transpose", {"%r = transpose(%m, 0, -1)"}, {"%r = transpose(%m, 1, 0)"}},
    {"transpose-of-transpose", {"%a = transpose(%cube, 1, -1, 0) %r = transpose(%a, 0, -1, 1)"},
     {"%a = negative(%m) %r = transpose(%a, 1, 0)"}},
    {"transpose-of-fill", {"%a = broadcast(%s, 2, 3) %r = transpose(%a, 1, 0)"}, {"%a = broadcast(%k, 3, 3) %r = transpose(%a, 1, 0)"}},
    {"idle-broadcast", {"%r = broadcast(%m, 4, 6)"}, {"%r = broadcast(%m, 1, 4, 6)", "%n: int(N) = size() %r = broadcast(%z, %n)"}},
    {"broadcast-of-broadcast", {"%a = broadcast(%z, 2, 3) %r = broadcast(%a, 2, 2, 3)"},
     {"%n: int(N) = size() %a = broadcast(%k, %n) %r = broadcast(%a, 4)"}},
    {"implied-broadcast", {"%n: int(N) = size() %a = broadcast(%z, %n) %r = add(%a, %x)"},
     {"%a = broadcast(%k, 2, 3) %r = add(%a, %k)", "%n: int(N) = size() %a = broadcast(f32(0.5), %n) %r = power(%x, %a)"}},
    {"elementwise-of-fills", {"%a = broadcast(%i, 2) %r = add(%a, %j)", "%a = broadcast(%f, 2) %r = cast(%a, f32)"},
     {"%a = broadcast(%k, 2, 3) %r = negative(%a)"}},
    {"single-concat", {"%r = concat(%x, 0)"}, {"%r = concat(%x, %x, 0)"}},
    {"nested-concat", {"%a = concat(%x, %z, 0) %r = concat(%y, %a, -1)"}, {"%a = concat(%m, %m, 0) %r = concat(%a, 1)"}},
    {"concat-of-empty", {"%r = concat(%none, %x, %z, 0)"}, {"%r = concat(%none, %none, 0)", "%r = concat(%x, %z, 0)"}},

    {"whole-slice", {"%n: int(N) = size() %r = slice(%x, 0, %n, 1)"},
     {"%r = slice(%k, 2, 3, -1)", "%r = slice(%k, 0, 2, 1)", "%r = slice(%k, 0, 3, 0)"}},
    {"slice-of-slice", {"%a = slice(%m, 3, 3, -1, 1, 3, 2) %r = slice(%a, 1, None, 1, 2, 2, -2)",
                        "%p = and(%i, 1) %a = slice(%m, %p, None, 1, %p, 3, 2) %r = slice(%a, %p, None, 1)"},
     {"%a = slice(%m, 0, None, 1, 0, 6, 1) %b = update(%m, %s, 0, None, 1, 0, 6, 1) %e = slice(%a, 1, None, 1) %r = add(%b, %e)"}},
    {"slice-of-fill", {"%a = broadcast(%f, 4) %r = slice(%a, 1, None, 1)"}, {"%a = broadcast(%k, 2, 3) %r = slice(%a, 0, 2, 1, 1, None, 1)"}},
    {"slice-of-concat", {"%n: int(N) = size() %l: int(M) = size() %a = concat(%x, %z, 0) %r = slice(%a, %n, %l, 1)",
                         "%a = concat(%k, %k, 0) %r = slice(%a, 4, None, 1)"},
     {"%a = concat(%k, %k, 0) %r = slice(%a, 2, 2, 1)", "%a = concat(%k, %k, 0) %r = slice(%a, 3, 2, -1)"}},
    {"slice-of-update", {"%a = update(%k, i8(7), 1, 2, 1) %r = slice(%a, 1, 2, 1)", "%p = and(%i, 1) %a = update(%k, i8(7), %p, None, 1) %r = slice(%a, %p, None, 1)"},
     {"%p = and(%i, 1) %q = and(%j, 1) %a = update(%k, i8(7), %p, None, 1) %r = slice(%a, %q, None, 1)"}},
    {"whole-update", {"%n: int(N) = size() %r = update(%x, %y, 0, %n, 1)", "%r = update(%k, i8(7), 0, 3, 1)"}, {"%r = update(%k, %k, 2, 3, -1)"}},
    {"idle-update", {"%a = slice(%k, 1, 2, 1) %r = update(%k, %a, 1, 2, 1)"},
     {"%a = slice(%k, 1, 2, 1) %r = update(%k, %a, 0, 2, 1)", "%n = invert(%k) %a = slice(%n, 1, 2, 1) %r = update(%k, %a, 1, 2, 1)"}},
    {"overwritten-update", {"%a = update(%k, i8(7), 1, 2, 1) %r = update(%a, i8(8), 1, 2, 1)"},
     {"%a = update(%k, i8(7), 1, 2, 1) %r = update(%a, i8(8), 1, None, 1)"}},
    {"update-through-slice", {"%a = slice(%m, 2, None, 1, 5, 3, -2) %b = update(%a, %s, 1, 2, 1) %r = update(%m, %b, 2, None, 1, 5, 3, -2)"},
     {"%a = slice(%m, 2, None, 1, 0, 6, 1) %b = update(%a, %s, 1, 2, 1) %r = update(%m, %b, 1, None, 1, 0, 6, 1)"}},
    {"update-with-broadcast", {"%a = broadcast(%s, 3) %r = update(%m, %a, 0, 2, 1, 0, 3, 1)"}, {"%r = update(%m, %s, 0, 2, 1, 0, 3, 1)"}},
};
// clang-format on

bool Fires(StringRef rule, StringRef body) {
  std::string text = Str("graph @main(", kParameters, ") { ", body, " return %r }");
  Optimized together(text, "default");
  return Optimized(text, {.passes = "simplify", .rules = rule}).statistics().rules.contains(rule);
}

TEST(Rules, FireOnlyWhereTheyKeepTheMeaning) {
  for (const Case& test : kCases) {
    for (StringRef body : test.fires) EXPECT_TRUE(Fires(test.rule, body)) << Str(test.rule, ": ", body);
    for (StringRef body : test.must_not) EXPECT_FALSE(Fires(test.rule, body)) << Str(test.rule, ": ", body);
  }
}

TEST(Rules, AllHaveCases) {
  for (Described rule : ListRules())
    EXPECT_EQ(llvm::count_if(kCases, [&](const Case& test) { return test.rule == rule.name; }), 1)
        << rule.name.str();
}

}  // namespace
}  // namespace sorus
