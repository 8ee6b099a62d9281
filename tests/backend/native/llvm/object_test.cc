// References and publications. Every comparison also checks the effects, and that nothing leaks.
#include "backend/interpreter/interpreter.h"
#include "gtest/gtest.h"
#include "tests/backend/native/compare.h"

namespace sorus {
namespace {

/// Inserts the keys 0, step, 2 step, ... modulo 1009 into a search tree, and returns it.
constexpr char kTree[] = R"(type Node = (int, union[None, ref[Node]], union[None, ref[Node]])
  graph @main(%n: int, %step: int) { %no: ref[Node] = undefined() %empty: union[None, ref[Node]] = pack(0, None, %no)
    %r = @loop(%empty, 0) return %r }
  block @loop(%tree: union[None, ref[Node]], %i: int) in @main { %c = less(%i, %n) %r.1 = switch(%c, @body, @exit) return %r.1 }
  block @body() in @loop { %m = multiply(%i, %step) %key = remainder(%m, 1009) %root = @put(%tree, %key)
    %next: union[None, ref[Node]] = pack(1, None, %root) %j = add(%i, 1) %r.2 = @loop(%next, %j) return %r.2 }
  block @exit() in @loop { return %tree }
  graph @put(%at: union[None, ref[Node]], %key: int) -> ref[Node] { %tag = tuple_getitem(%at, 0) %c = equal(%tag, 0)
    %r = switch(%c, @leaf, @inner) return %r }
  block @leaf() in @put { %new: ref[Node] = ref_new() %s = ref_store(%new, 0, %key) return %new }
  block @inner() in @put { %node = tuple_getitem(%at, 2) %own = ref_load(%node, 0) %less = less(%key, %own)
    %r.1 = switch(%less, @left, @right) return %r.1 }
  block @left() in @inner { %l = ref_load(%node, 1) %l2 = @put(%l, %key) %l3: union[None, ref[Node]] = pack(1, None, %l2)
    %s.1 = ref_store(%node, 1, %l3) return %node }
  block @right() in @inner { %g = ref_load(%node, 2) %g2 = @put(%g, %key) %g3: union[None, ref[Node]] = pack(1, None, %g2)
    %s.2 = ref_store(%node, 2, %g3) return %node })";

/// Builds a chain of %n objects, each of which reaches the last through `link`, and ends with `end`.
std::string Chain(StringRef field, StringRef link, StringRef end) {
  return Str("type Link = (int, ", field, ")\n",
             Loop("", "ref[Link]", "%first: ref[Link] = ref_new()",
                  Str(link, " %next: ref[Link] = ref_new(%i, %link)"), end));
}

TEST(Objects, MakeATree) {
  ExpectAgreement(kTree, {"0, 1", "1, 1", "300, 577"});
  EXPECT_EQ(Compiled(kTree).ShowWithEffects("3, 600"),
            "<object 0> | | (0, None, <object 1>) (600, <object 2>, None) (191, None, None)");
}

TEST(Objects, AreSharedAndNotCopied) {
  Compiled program(
      R"(type Box = (int) graph @main(%c: bool) { %a: ref[Box] = ref_new(1) %b: ref[Box] = ref_new(2)
    %p = switch(%c, @first, @second) %s = ref_store(%p, 0, 7) %x = ref_load(%a, 0) %y = ref_load(%b, 0)
    %same = ref_same(%p, %a) %r = make_tuple(%x, %y, %same, %p, %a) return %r }
    block @first() in @main { return %a } block @second() in @main { return %b })");
  EXPECT_EQ(program.ShowWithEffects("True"), "(7, 2, True, <object 0>, <object 0>) | | (7,)");
  EXPECT_EQ(program.ShowWithEffects("False"), "(1, 7, False, <object 0>, <object 1>) | | (7,) (1,)");
}

TEST(Objects, HoldEveryKindOfField) {
  constexpr char kType[] = R"(type Token = ()
    type All = (bool, c64, i8, 5, f32[?,2], "text", list[ref[Token]], tagged[("pair", 2), i16, f64], ref[Token], never))";
  ExpectAgreement(Str(StringRef(kType).drop_back(8), R"()
    graph @main(%x: f32[N,2]) { %t: ref[Token] = ref_new() %u: ref[Token] = ref_new() %l: list[ref[Token]] = list_new(%t, %u, %t)
      %label = make_tuple("pair", 2) %p: tagged[("pair", 2), i16, f64] = pack(%label, i16(-3), f64(0.5)) %y = negative(%x)
      %o: ref[All] = ref_new(True, c64(1.0, 2.0), i8(-7), 5, %y, "text", %l, %p, %u)
      %a = ref_load(%o, 0) %b = ref_load(%o, 1) %c = ref_load(%o, 2) %d = ref_load(%o, 3) %e = ref_load(%o, 4) %f = ref_load(%o, 6)
      %g = ref_load(%o, 7) %h = tuple_getitem(%g, 1) %sum = reduce_sum(%e, 0)
      %r = make_tuple(%a, %b, %c, %d, %sum, %f, %g, %h, %o) return %r })"),
                  {"f32[3,2]", "f32[0,2]"});
  EXPECT_EQ(Compiled(Str(kType, "graph @main() { %o: ref[All] = ref_new() return %o }")).ShowWithEffects(),
            "<object 0> | | (False, np.complex64(0j), np.int8(0), 5, None, 'text', [], "
            "tagged[('pair', 2), np.int16(0), np.float64(0.0)], None, None)");
}

TEST(Objects, ATakenFieldIsUndefined) {
  EXPECT_EQ(Compiled(R"(type Box = (i64[?], int) graph @main() { %x = iota(3) %o: ref[Box] = ref_new(%x, 4)
    %y = ref_take(%o, 0) %n = ref_take(%o, 1) %r = make_tuple(%y, %n, %o) return %r })")
                .ShowWithEffects(),
            "(array([0, 1, 2]), 4, <object 0>) | | (None, 0)");
}

TEST(Objects, LongChainsNeedNoStack) {
  constexpr char kDrop[] = "%last = ref_load(%v, 0) return %last";
  EXPECT_EQ(Compiled(Chain("ref[Link]", "%link: ref[Link] = bind(%v)", kDrop)).ShowWithEffects("300000"),
            "299999 | |");
  EXPECT_EQ(Compiled(Chain("list[ref[Link]]", "%link: list[ref[Link]] = list_new(%v)", kDrop))
                .ShowWithEffects("300000"),
            "299999 | |");
  Compiled returned(Chain("ref[Link]", "%link: ref[Link] = bind(%v)", "return %v"));
  std::vector<Datum> count = returned.Values("200000");
  Effects native, interpreted;
  EXPECT_TRUE(returned.Run(count, {.effects = &native}).ok());
  EXPECT_TRUE(Interpret(returned.module())->Run(count, {.effects = &interpreted}).ok());
  EXPECT_EQ(native.objects.size(), 200001);
  EXPECT_EQ(interpreted.objects.size(), 200001);
}

TEST(Objects, CyclesAreReturnedOnce) {
  EXPECT_EQ(
      Compiled(
          R"(type Ring = (ref[Ring]) graph @main() { %a: ref[Ring] = ref_new() %b: ref[Ring] = ref_new(%a)
    %s = ref_store(%a, 0, %b) return %a })")
          .ShowWithEffects(),
      "<object 0> | | (<object 1>,) (<object 0>,)");
}

// A sanitizer would see what was left.
TEST(Objects, CyclesDieWithTheCall) {
  Compiled program(
      R"(type Ring = (ref[Ring], i64[?]) graph @main(%n: int(N)) { %a: ref[Ring] = ref_new() %x = iota(%n)
    %b: ref[Ring] = ref_new(%a, %x) %s = ref_store(%a, 0, %b) return 1 })");
  EXPECT_EQ(program.Show("100000"), "1");
  EXPECT_EQ(program.Program::Run("100000"), "1");
}

/// Copies `count` elements one place on, %n times over, in a tensor that an object holds.
std::string Shift(StringRef count) {
  return Str(
      "type Box = (i64[?])\n",
      Loop(", %size: int(M)", "ref[Box]", "%ones = broadcast(1, %size) %first: ref[Box] = ref_new(%ones)",
           Str("%old = ref_load(%v, 0) %read = slice(%old, %i, ", count, ", 1) ",
               "%k = add(%i, 1) %taken = ref_take(%v, 0) %new = update(%taken, %read, %k, ", count,
               ", 1) %s = ref_store(%v, 0, %new) %next: ref[Box] = bind(%v)"),
           "%x = ref_load(%v, 0) %sum = reduce_sum(%x, 0) return %sum"));
}

// A copy on each trip would take hours.
TEST(Objects, TheirTensorsChangeInPlace) {
  for (const char* count : {"None", "3"})
    EXPECT_EQ(Compiled(Shift(count)).Show("1000000, 1000003"), "np.int64(1000003)");
}

TEST(Objects, ALoadedValueOutlivesItsField) {
  ExpectAgreement(R"(type Box = (f64[?]) type Outer = (ref[Box])
    graph @main(%x: f64[N]) { %y = exp(%x) %z = sin(%x) %inner: ref[Box] = ref_new(%y) %o: ref[Outer] = ref_new(%inner)
      %b = ref_load(%o, 0) %old = ref_load(%b, 0) %other: ref[Box] = ref_new(%z) %s = ref_store(%o, 0, %other)
      %w = cos(%x) %filler: ref[Box] = ref_new(%w) %a = reduce_sum(%old, 0)
      %c = ref_load(%o, 0) %second = ref_load(%c, 0) %u = @clear(%c) %t = tanh(%x) %d = reduce_sum(%second, 0)
      %r = make_tuple(%a, %d, %filler, %t) return %r }
    graph @clear(%box: ref[Box]) { %empty = broadcast(f64(0), 0) %s = ref_store(%box, 0, %empty) return None })",
                  {"f64[5]", "f64[5000]"});
}

TEST(Objects, AReadBorrows) {
  Compiled program(R"(type Box = (f64[?]) type Outer = (ref[Box])
    graph @main(%x: f64[N]) { %b: ref[Box] = ref_new(%x) %o: ref[Outer] = ref_new(%b) %c = ref_load(%o, 0) %y = ref_load(%c, 0)
      %e = slice(%y, 0, None, 1) return %e })");
  EXPECT_EQ(program.Count("call void @sorus_release"), 1);
  program.ExpectAgreement("f64[2]");
}

TEST(Publications, KeepTheLastValueOfEachKey) {
  Compiled program(
      R"(type Box = (int) graph @main(%h: int, %x: i64[2]) { %item = make_tuple("item", 0) %length = make_tuple("length")
    %y = negative(%x) %box: ref[Box] = ref_new(1)
    %0 = publish(%h, %item, %y) %1 = publish(3, %length, 1) %2 = publish(%h, %item, %box) %3 = publish(3, %item, %x)
    %4 = publish(-1, %item, %y) %5 = ref_store(%box, 0, 2) %6 = publish(3, %length, 2) return None })");
  EXPECT_EQ(program.ShowWithEffects("0, i64[2]"),
            "None | 0 ('item', 0) <object 0>; 3 ('length',) 2; 3 ('item', 0) array([1, 2]); | (2,)");
  EXPECT_EQ(program.ShowWithEffects("3, i64[2]"), "None | 3 ('item', 0) array([1, 2]); 3 ('length',) 2; |");
  EXPECT_EQ(program.ShowWithEffects("-2, i64[2]"), "None | 3 ('length',) 2; 3 ('item', 0) array([1, 2]); |");
}

TEST(Publications, OutliveAnError) {
  Compiled program(
      R"(type Box = (int) graph @main(%n: int) { %box: ref[Box] = ref_new(1) %0 = publish(0, "a", %box)
    %1 = ref_store(%box, 0, %n) %m = multiply(%n, %n) %2 = publish(0, "b", %m) %3 = raise("ValueError", "no") return %3 })");
  EXPECT_EQ(program.ShowWithEffects("3"), "ValueError | 0 'a' <object 0>; 0 'b' 9; | (3,)");
  EXPECT_EQ(program.ShowWithEffects("4294967296"), "OverflowError | 0 'a' <object 0>; | (4294967296,)");
}

TEST(Publications, MayHaveManyHandlesAndChangeTheirType) {
  ExpectAgreement(Loop(", %m: int", "int", "%first = add(%n, 0)",
                       R"(%h = remainder(%i, %m) %k = multiply(%h, 128) %x = broadcast(%i, 2)
                          %0 = publish(%h, "a", %x) %1 = publish(%k, "a", %i) %2 = publish(%h, "b", %x) %next = add(%v, 1))"),
                  {"1000, 1", "1000, 7", "1000, 300"});
}

}  // namespace
}  // namespace sorus
