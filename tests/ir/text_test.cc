#include "ir/text.h"

#include "gtest/gtest.h"
#include "tests/support/program.h"

namespace sorus {
namespace {

std::string Reprint(StringRef text) {
  Program program(text, Program::Stage::kParsed);
  return program.error().empty() ? program.text() : program.error();
}

TEST(Text, UntypedGraphsReadBack) {
  constexpr char kText[] = R"(graph @main(%a, /, %b = 2, *%rest, %key = None, **%more) {
  %0 = numpy.sum(%a, ..., f32, bool_)
  %f = make_tuple(@inner, @other)
  %1 = %f(%0)
  return %1
}
  graph @inner(*, %k = %b) in @main {
    %f.1 = add(%k, %a)
    return %f.1
  }

graph @other() library never_inline {
  return @main
}
)";
  EXPECT_EQ(Reprint(kText), kText);
}

TEST(Text, TypedGraphsReadBack) {
  constexpr char kText[] =
      R"(graph @main(written %x: f32[N,3], %d: {"k": [int, None]}, %u: union[None, i8[]]) -> (bool,) {
  %n: int(2 * N + 1) = size()
  %l: list[f32[?,3]] = list_new(%x)
  %0: (bool,) = @next(%x)
  return %0
}
  block @next(%y: f32[_1,3]) in @main {
    %1: never = raise("E", "{0}", %y)
    return %1
  }
)";
  EXPECT_EQ(Reprint(kText), kText);
}

TEST(Text, ObjectTypesReadBack) {
  constexpr char kText[] = R"(type Node = (f64, union[None, ref[Node]], list[ref["<edge>"]])
type "<edge>" = (ref[Node], tagged[("weight", 1), f32[?]], ref[Token])
type Token = ()

graph @main() -> ref[Node] {
  %0: ref[Node] = ref_new()
  return %0
}
)";
  EXPECT_EQ(Reprint(kText), kText);
}

TEST(Text, ObjectTypesAreDeclaredOnce) {
  constexpr char kGraph[] = " graph @main(%x: ref[A]) { return %x }";
  EXPECT_EQ(Reprint(kGraph), "the type A is not defined [undefined-node]");
  EXPECT_EQ(Reprint(Str("type A = (ref[B])", kGraph)), "the type B is not defined [undefined-node]");
  EXPECT_EQ(Reprint(Str("type A = () type A = ()", kGraph)), "the type A is defined twice [redefined-node]");
  EXPECT_EQ(Reprint(Str("type A = (f32[_1])", kGraph)),
            "a field of A has a local symbol: f32[_1] [unbound-symbol]");
}

TEST(Text, ConstantsReadBack) {
  for (const char* constant :
       {"-9223372036854775808", "u64(18446744073709551615)", "i8(-128)", "-0.0", "1e+300", "5e-324", "nan",
        "-inf", "f32(0.1)", "f32(nan)", "f32(3.4028235e+38)", "True", "bool_(False)", "int", R"("")",
        R"("a\"b\\c\n\u0000\u001f é # {0}")"}) {
    std::string text = Str("graph @f() {\n  return ", constant, "\n}\n");
    EXPECT_EQ(Reprint(text), text);
  }
}

TEST(Text, OddNamesReadBack) {
  constexpr char kText[] = R"(graph @"<lambda>"(%"a b", %"a b".1, %größe, %"1st", %"x.y", %return) {
  %"\"" = @"<lambda>".1(%"a b".1, %"x.y", %return)
  return %"\""
}

graph @"<lambda>".1() {
  return None
}
)";
  EXPECT_EQ(Reprint(kText), kText);
}

TEST(Text, SkipsCommentsAndRenumbers) {
  EXPECT_EQ(Reprint("# a\ngraph @f(%7,) { # b\n %x.5 = g(\"it\\'s\", %7) return %x.5 }"),
            "graph @f(%0) {\n  %x = g(\"it's\", %0)\n  return %x\n}\n");
}

TEST(Text, ReportsEachMistake) {
  for (auto [text, error] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "expected 'graph' or 'block' [syntax-error]"},
           {"graph f() {}", "expected '@' [syntax-error]"},
           {"graph @() {}", "expected a name [syntax-error]"},
           {"graph @f(%a %b) {}", "expected ',' or ')' [syntax-error]"},
           {"graph @f() {}", "expected '%' or 'return' [syntax-error]"},
           {"graph @f() { return 1", "expected '}' [syntax-error]"},
           {"graph @f() { return 9223372036854775808 }", "expected an operand [syntax-error]"},
           {"graph @f() { return i8(128) }", "expected a value of type i8 [syntax-error]"},
           {"graph @f() { return \"a\n\" }", "expected a closing quote on this line [syntax-error]"},
           {R"(graph @f() { return "\t" })",
            R"(expected one of the escapes \\, \", \', \n and \u0000 to \u007f [syntax-error])"},
           {"graph @f(%a: tensor) {}", "expected a type, such as f32[N,3] or int [syntax-error]"},
           {"graph @f(%a: f32[2 +]) {}", "expected a size [syntax-error]"},
           {"graph @f(%a: {int: int}) {}", "expected a constant key [syntax-error]"},
           {"block @b() { return 1 }", "expected 'in' [syntax-error]"},
           {"block @b() in @f { return 1 }", "@f is not defined [undefined-node]"},
           {"graph @f() { return @g }", "@g is not defined [undefined-node]"},
           {"graph @f(%a) { return 1 } graph @g() { return %a }", "%a is not defined [undefined-node]"},
           {"graph @f(%a) { %a = g() return %a }", "%a is defined twice [redefined-node]"},
           {"graph @f() { return 1 } graph @f() { return 1 }", "@f is defined twice [redefined-node]"},
       })
    EXPECT_EQ(Reprint(text), error) << text;
  EXPECT_EQ(Reprint("graph @f(%a: " + std::string(100'000, '(')),
            "unsupported: brackets nested more than 200 deep [unsupported]");
}

}  // namespace
}  // namespace sorus
