#include "frontend/python/syntax/parser.h"

#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sorus::python {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

// clang-format off
constexpr const char* kKindNames[] = {
    "name", "int", "float", "imaginary", "string", "bytes", "value", "fstring", "field", "tuple", "list", "set",
    "dict", "pair", "star", "stars", "unary", "binary", "boolean", "compare", "is", "conditional", "named",
    "lambda", "call", "keyword", "attribute", "subscript", "slice", "listcomp", "setcomp", "dictcomp",
    "generator", "clause", "await", "yield", "parameters", "positional", "ordinary", "variadic", "keywordonly",
    "keywords", "block", "expression", "assign", "augment", "annotate", "return", "pass", "break", "continue",
    "del", "raise", "assert", "global", "nonlocal", "import", "from", "alias", "if", "while", "for", "def",
    "asyncdef", "class", "with", "item", "try", "handler", "match", "case", "type"};
// clang-format on
static_assert(std::size(kKindNames) == static_cast<size_t>(Syntax::kTypeAlias) + 1);

/// An s-expression, in which `_` is a null child and names and integers stand bare.
std::string Print(const Ast* node) {
  if (!node) return "_";
  if (node->kind == Syntax::kName || node->kind == Syntax::kInt) return node->text.str();
  if (node->kind == Syntax::kString) return Str("'", node->text, "'");
  if (node->kind == Syntax::kExpression) return Print((*node)[0]);
  std::string text =
      Str("(", kKindNames[static_cast<size_t>(node->kind)], node->text.empty() ? "" : " ", node->text);
  for (const Ast* child : node->children) text += " " + Print(child);
  return text + ")";
}

/// The statements, or the error's name and message.
std::string Parsed(StringRef source) {
  llvm::BumpPtrAllocator arena;
  Result<const Ast*> block = Parse(source, arena);
  if (!block.ok()) return Str(block.error()->name, ": ", block.error()->message);
  std::string text;
  for (const Ast* statement : (*block)->children) text += (text.empty() ? "" : " ") + Print(statement);
  return text;
}

struct Example {
  const char* source;
  const char* expected;
};

void ExpectTrees(std::initializer_list<Example> examples) {
  for (auto [source, tree] : examples) EXPECT_EQ(Parsed(source), tree) << source;
}

/// In each source, « and » enclose the place of the error.
void ExpectErrors(std::initializer_list<Example> examples) {
  for (auto [marked, message] : examples) {
    SCOPED_TRACE(marked);
    auto [before, rest] = StringRef(marked).split("«");
    auto [place, after] = rest.split("»");
    std::string source = Str(before, place, after);
    llvm::BumpPtrAllocator arena;
    Result<const Ast*> block = Parse(source, arena);
    ASSERT_FALSE(block.ok());
    EXPECT_EQ(block.error()->name, "syntax-error");
    EXPECT_THAT(block.error()->message, HasSubstr(message));
    EXPECT_EQ(block.error()->span.data() - source.data(), static_cast<ptrdiff_t>(before.size()));
    EXPECT_EQ(block.error()->span.str(), place.str());
  }
}

std::string Repeat(StringRef text, size_t count) {
  std::string repeated;
  while (count--) repeated += text;
  return repeated;
}

TEST(Parser, Lines) {
  ExpectTrees({
      {"", ""},
      {"\n  # comment\n   ", ""},
      {"a; b;\nc # comment", "a b c"},
      {"a + \\\n  b", "(binary + a b)"},
      {"[a, # comment\n\n b]", "(list a b)"},
      {"if a:\n\tb\n\n # comment\n\tc\nd", "(if a (block b c) _) d"},
      {"if a:\n  b\n \f  c\n\fd", "(if a (block b c) _) d"},
      {"if a:\n  \\\n b\n  c", "(if a (block b c) _)"},
      {"θ = größe + 変数", "(assign θ (binary + größe 変数))"},
  });
}

TEST(Parser, Literals) {
  ExpectTrees({
      {"1_000; 0x_1F; 0o17; 0B1; 00", "1000 0x1F 0o17 0B1 00"},
      {"1.; .5; 1_0e-5; 09.5; 2.5J", "(float 1.) (float .5) (float 10e-5) (float 09.5) (imaginary 2.5)"},
      {"1if a else 2", "(conditional a 1 2)"},
      {"None; ...", "(value None) (value ...)"},
      {R"('a' "b" '' u'''c'd''')", "'abc'd'"},
      {R"('\t\x41\101\u00e9\U0001F600\N{greek small letter pi}\q')", "'\tAAé😀π\\q'"},
      {"'a\\\nb'", "'ab'"},
      {R"(r'\n\'')", R"('\n\'')"},
      {R"(b'\xff\u1' Rb'\n')", "(bytes \xff\\u1\\n)"},
  });
}

TEST(Parser, FormatStrings) {
  ExpectTrees({
      {"f''", "(fstring)"},
      {"'a' f'{{{b}}}' 'c'", "(fstring 'a{' (field b _) '}c')"},
      {"f'{a!s:>{w}.2f}'", "(fstring (field s a (fstring '>' (field w _) '.2f')))"},
      {"f'{a = }{b=:d}'", "(fstring 'a = ' (field r a _) 'b=' (field b (fstring 'd')))"},
      {"f'{a!=b}{c:=5}'", "(fstring (field (compare a (is != b)) _) (field c (fstring '=5')))"},
      {"f'{f'{a['k']}'}'", "(fstring (field (fstring (field (subscript a 'k') _)) _))"},
      {"f'{a # comment\n=}'", "(fstring 'a \n=' (field r a _))"},
      {R"(f'\N{DIGIT ONE}\{a}' rf'\N{b}')", R"((fstring '1\' (field a _) '\N' (field b _)))"},
  });
}

TEST(Parser, Expressions) {
  ExpectTrees({
      {"a - b - c * d", "(binary - (binary - a b) (binary * c d))"},
      {"a | b ^ c & d << e", "(binary | a (binary ^ b (binary & c (binary << d e))))"},
      {"-a ** -b ** c", "(unary - (binary ** a (unary - (binary ** b c))))"},
      {"a or b or not c and d", "(boolean or a b (boolean and (unary not c) d))"},
      {"not a < b is not c not in d", "(unary not (compare a (is < b) (is is not c) (is not in d)))"},
      {"a if b else c if d else e", "(conditional b a (conditional d c e))"},
      {"(); (a); a,; (a := 1, *b)", "(tuple) a (tuple a) (tuple (named a 1) (star b))"},
      {"{}; {a}; {a: 1, **b}", "(dict) (set a) (dict (pair a 1) (stars b))"},
      {"[a for a, in b if c for d in e]", "(listcomp a (clause (tuple a) b c) (clause d e))"},
      {"{a for a in b}; {a: 1 for a in b}", "(setcomp a (clause a b)) (dictcomp (pair a 1) (clause a b))"},
      {"f(a async for a in b)", "(call f (generator a (clause async a b)))"},
      {"a.f(b, k=1, *c, **d,)", "(call (attribute f a) b (keyword k 1) (star c) (stars d))"},
      {"a[1:, ::2]; a[*b]",
       "(subscript a (tuple (slice 1 _ _) (slice _ _ 2))) (subscript a (tuple (star b)))"},
      {"lambda a, *, b=1: (yield)", "(lambda (parameters (ordinary a _ _) (keywordonly b _ 1)) (yield _))"},
  });
}

TEST(Parser, Statements) {
  ExpectTrees({
      {"a = b, *c = d", "(assign a (tuple b (star c)) d)"},
      {"a //= 1; a: b; a.b: c = 1", "(augment // a 1) (annotate a b _) (annotate (attribute b a) c 1)"},
      {"del a, (b, c),; global a, b", "(del a (tuple b c)) (global a b)"},
      {"raise; raise a from b; assert a, b", "(raise _ _) (raise a b) (assert a b)"},
      {"import a . b as c, d", "(import (alias a.b c) (alias d _))"},
      {"from ....a.b import (c as d,); from . import *", "(from ....a.b (alias c d)) (from . (alias * _))"},
      {"if a: b\nelif c: d\nelse: e", "(if a (block b) (block (if c (block d) (block e))))"},
      {"while a: break\nelse: pass", "(while a (block (break)) (block (pass)))"},
      {"for a in b, c: continue", "(for a (tuple b c) (block (continue)) _)"},
      {"with (a, b as c,): d", "(with (item a _) (item b c) (block d))"},
      {"with (a, b) as c: d", "(with (item (tuple a b) c) (block d))"},
      {"with (a := b): c", "(with (item (named a b) _) (block c))"},
      {"try: a\nexcept b as c: d\nexcept: e\nelse: f",
       "(try (block a) (block f) _ (handler b c (block d)) (handler _ _ (block e)))"},
      {"try: a\nexcept* b: c\nfinally: d", "(try * (block a) _ (block d) (handler b _ (block c)))"},
      {"@d\ndef f[T: int, *U](a, /, b: t = 1, *c: *U, **e) -> r: return",
       "(def f (tuple d) (parameters (positional a _ _) (ordinary b t 1) (variadic c (star U) _) "
       "(keywords e _ _)) r (block (return _)))"},
      {"async def f():\n async with a: await b",
       "(asyncdef f (tuple) (parameters) _ (block (with async (item a _) (block (await b)))))"},
      {"class C(a, k=b): pass", "(class C (tuple) (tuple a (keyword k b)) (block (pass)))"},
  });
}

TEST(Parser, SoftKeywords) {
  ExpectTrees({
      {"match(a); match[a]: b; case = type(a)",
       "(call match a) (annotate (subscript match a) b _) (assign case (call type a))"},
      {"type A[T] = b", "(type A b)"},
      {"match (a):\n case 1 | -2 + 3j | 's' | None | m.n: b\n case _: c",
       "(match a (case (tuple) _ (block b)) (case (tuple) _ (block c)))"},
      {"match a, b:\n case [x, *y], {1: P(z, k=_), **r} as w if g: c",
       "(match (tuple a b) (case (tuple x y z r w) g (block c)))"},
      {"match a:\n case (x, y) | [y, x]: b", "(match a (case (tuple x y) _ (block b)))"},
  });
}

TEST(Parser, SpansFollowCPython) {
  const Example examples[] = {
      {"((a + b))", "a + b"},
      {"(a) + (b)  # comment", "(a) + (b)"},
      {"(a, b)", "(a, b)"},
      {"f(a for a in b)", "(a for a in b)"},
      {"@d\ndef f():\n  a\n\n# comment\n", "def f():\n  a"},
  };
  for (auto [source, span] : examples) {
    llvm::BumpPtrAllocator arena;
    const Ast* node = (**Parse(source, arena))[0];
    while (node->kind == Syntax::kExpression || node->kind == Syntax::kCall) node = node->children.back();
    EXPECT_EQ(node->span.str(), span);
  }
}

TEST(Parser, LexicalErrors) {
  ExpectErrors({
      {"a = 1 # caf«\xE9»", "source must be UTF-8"},
      {"a «$» b", "invalid character '$' (U+0024)"},
      {"a «−» b", "(U+2212)"},
      {"«)»", "unmatched"},
      {"a = «(»1,\nb = 2\nif c: d", "'(' was never closed"},
      {"(a«]»", "does not match opening '('"},
      {"a «\\» b", "last character of its line"},
      {"a «\\»\n", "ends after a backslash"},
      {"if a:\n    b\n«  »c", "unindent does not match"},
      {"if a:\n\tb\n«        »c", "tabs and spaces"},
      {"«012»", "leading zeros"},
      {"«1__0»", "invalid number"},
      {"«0x»", "invalid number"},
      {"«2x»", "invalid number"},
      {"«'»a\n'", "unterminated string"},
      {"«r'''»a", "unterminated triple-quoted"},
      {"«f'»a", "unterminated f-string"},
      {"f'«{»a'", "'{' was never closed"},
      {"f'a«}»'", "single '}'"},
      {"'«\\x4»'", "2 hexadecimal digits"},
      {"'«\\U00110000»'", "range of Unicode"},
      {"'«\\N{nothing}»'", "unknown Unicode character"},
      {"b'«é»'", "only contain ASCII"},
  });
  EXPECT_THAT(Parsed(StringRef("a\0", 2)), HasSubstr("null bytes"));
}

TEST(Parser, GrammarErrors) {
  ExpectErrors({
      {"a = «»\nb = '", "expected an expression, but found the end of the line"},
      {"if a«»\n  b", "expected ':'"},
      {"if a:\n«b»", "expected an indented block"},
      {"a\n  «»b", "unexpected indent"},
      {"«else»: a", "does not continue"},
      {"if a «=» 1: b", "did you mean '=='"},
      {"«print» 'a'", "missing parentheses"},
      {"[a «b»]", "expected ',' or ']'"},
      {"a.«lambda»", "expected a name"},
      {"a + «not» b", "expected an expression"},
      {"'a' «b'b'»", "cannot join bytes"},
      {"f'{a!«x»}'", "'r', 's' or 'a'"},
      {"f(«a.b»=1)", "must be a name"},
      {"f(«a for a in b», c)", "own parentheses"},
      {"[«*a» for a in b]", "cannot unpack"},
      {"def f(«*»): a", "bare '*'"},
      {"def f(*a, «/»): a", "'/' may appear once"},
      {"def f(**a, «b»): a", "no parameter can follow"},
      {"def f(*a«=»1): a", "cannot have a default"},
      {"def f[T, «T»](): a", "duplicate type parameter"},
      {"try: a\n«b»", "'except' or 'finally'"},
      {"try: a\n«except»: b\nexcept c: d", "must be the last"},
      {"try: a\nexcept b«,» c: d", "in parentheses"},
      {"match a:\n case «x»: b\n case 1: c", "unreachable"},
      {"match a:\n case x, «x»: b", "binds 'x' twice"},
      {"match a:\n case [x] | «[y]»: b", "same names"},
      {"match a:\n case P(k=1, «2»): b", "cannot follow a keyword"},
  });
}

TEST(Parser, ErrorsFoundInTheTree) {
  ExpectErrors({
      {"«f()» = 1", "cannot assign to a function call"},
      {"a, [«1»] = b", "cannot assign to a literal"},
      {"for «None» in a: b", "cannot assign to 'None'"},
      {"with a as «b + c»: d", "cannot assign to an expression"},
      {"«a, b» += 1", "cannot assign to a tuple with '+='"},
      {"«[a]»: b", "cannot annotate a list"},
      {"del «f()»", "cannot delete"},
      {"*a, «*b» = c", "only one target"},
      {"a = «*b»", "starred expression"},
      {"while a: b\nelse: «break»", "'break' outside a loop"},
      {"while a:\n def f(): «continue»", "'continue' outside a loop"},
      {"def f():\n class C: «return»", "'return' outside a function"},
      {"«yield»", "'yield' outside a function"},
      {"def f(): [(«yield») for a in b]", "inside a comprehension"},
      {"def f(): «await a»", "outside an async function"},
      {"«nonlocal a»", "outside a function"},
      {"def f():\n from a import «*»", "'import *'"},
      {"def f(a, *«a»): b", "duplicate parameter 'a'"},
      {"lambda a=1, «b»: c", "without a default"},
      {"f(k=1, «a»)", "cannot follow a keyword"},
      {"f(**k, «*a»)", "cannot follow '**'"},
      {"f(k=1, «k=2»)", "'k' is repeated"},
  });
}

TEST(Parser, LimitsDepth) {
  // A source is the first part, many of the second, the third, and as many of the fourth.
  const char* shapes[][4] = {
      {"", "(", "a", ")"},
      {"", "-", "a", ""},
      {"a", "+a", "", ""},
      {"a", "**a", "", ""},
      {"a", ".b()", "", ""},
      {"", "lambda: ", "a", ""},
      {"", "a if a else ", "a", ""},
      {"", "f'{", "a", "}'"},
      {"f'", "{a:", "", "}"},
      {"if a: b\n", "elif a: b\n", "", ""},
      {"match a:\n case ", "[", "a", "]"},
  };
  for (auto [first, open, middle, close] : shapes) {
    StringRef last = first[0] == 'f' ? "'" : first[0] == 'm' ? ": b" : "";
    auto parse = [&](size_t n) {
      return Parsed(Str(first, Repeat(open, n), middle, Repeat(close, n), last));
    };
    EXPECT_THAT(parse(500), testing::Not(HasSubstr(": "))) << open;
    EXPECT_THAT(parse(50'000), StartsWith("unsupported: ")) << open;
  }
}

TEST(Parser, DoesNotLimitLength) {
  EXPECT_THAT(Parsed(Repeat("a or ", 100'000) + "a"), StartsWith("(boolean or a a"));
  EXPECT_THAT(Parsed(Repeat("'a' ", 100'000)), StartsWith("'aaa"));
  EXPECT_THAT(Parsed(Repeat("match(a);", 100'000)), StartsWith("(call match a)"));
}

}  // namespace
}  // namespace sorus::python
