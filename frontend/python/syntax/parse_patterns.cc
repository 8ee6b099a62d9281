// The rules for `match`. Of a pattern, the tree keeps only the names that it binds.
#include "frontend/python/syntax/grammar.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::python {
namespace {

constexpr StringRef kUnreachable =
    "this pattern matches everything, so the patterns after it are unreachable";

llvm::DenseSet<StringRef> TextsOf(ArrayRef<const Ast*> names) {
  llvm::DenseSet<StringRef> texts;
  for (const Ast* name : names) texts.insert(name->text);
  return texts;
}

}  // namespace

/// `match` is a keyword where a name would be invalid: before a name, or on a line that ends with a colon.
bool Parser::AtMatch() const {
  if (!AtSoftKeyword("match")) return false;
  const Token* last = token_;
  while (!last[1].is_layout()) ++last;
  return last->kind == ":"_t || Following() == tok::kName;
}

const Ast* Parser::Match() {
  const char* start = Take().begin();
  Nodes children{BareTuple(&Parser::StarredOrNamed)};
  Expect(":"_t);
  OpenBlock();
  for (Span catch_all; !Accept(tok::kDedent) && !At(tok::kEnd);) children.push_back(Case(catch_all));
  return Make(kMatch, start, children);
}

/// `catch_all` is the pattern of the previous case, if that cannot fail.
const Ast* Parser::Case(Span& catch_all) {
  if (!AtSoftKeyword("case")) return FailExpected("'case'");
  if (!catch_all.empty()) return Fail(catch_all, kUnreachable);
  const char* start = Take().begin();
  const char* pattern_start = here();
  Nodes names;
  bool irrefutable = SequencePattern(names, std::nullopt);
  llvm::DenseSet<StringRef> seen;
  for (const Ast* name : names)
    if (!seen.insert(name->text).second)
      return Fail(name->span, Str("the pattern binds '", name->text, "' twice"));
  const Ast* pattern = Make(kTuple, pattern_start, names);
  if (irrefutable && !At("if"_t)) catch_all = pattern->span;
  return Make(kCase, start, {pattern, After("if"_t, &Parser::Condition), Block()});
}

bool Parser::Pattern(Nodes& names) {
  Nesting nesting(*this);
  bool irrefutable = Alternatives(names);
  if (Accept("as"_t)) Capture(names, /*allow_wildcard=*/false);
  return irrefutable;
}

bool Parser::Alternatives(Nodes& names) {
  size_t earlier = names.size();
  const char* start = here();
  bool irrefutable = ClosedPattern(names);
  while (At("|"_t)) {
    if (irrefutable) Fail(From(start), kUnreachable);
    Take();
    start = here();
    Nodes others;
    irrefutable = ClosedPattern(others);
    ArrayRef<const Ast*> first = ArrayRef(names).drop_front(earlier);
    if (others.size() != first.size() || TextsOf(others) != TextsOf(first))
      Fail(From(start), "alternative patterns must bind the same names");
  }
  return irrefutable;
}

bool Parser::ClosedPattern(Nodes& names) {
  if (Accept("("_t)) return SequencePattern(names, ")"_t);
  if (Accept("["_t)) {
    SequencePattern(names, "]"_t);
  } else if (Accept("{"_t)) {
    MappingPattern(names);
  } else if (!At(tok::kName)) {
    if (!LiteralPattern()) FailExpected("a pattern");
  } else if (Following() == "."_t || Following() == "("_t) {
    DottedName();
    if (Accept("("_t)) ClassPattern(names);
  } else {
    Capture(names, /*allow_wildcard=*/true);
    return true;
  }
  return false;
}

/// Patterns up to `close`, or all those of a case. One without a comma or square brackets is only a group.
bool Parser::SequencePattern(Nodes& names, std::optional<TokenKind> close) {
  if (close && Accept(*close)) return false;
  bool irrefutable = false, sequence = close == "]"_t;
  Span star;
  do {
    if (At("*"_t)) {
      if (!star.empty()) Fail(token_->span, "a sequence pattern can have only one starred name");
      star = Take();
      Capture(names, /*allow_wildcard=*/true);
    } else {
      irrefutable = Pattern(names);
    }
    sequence |= At(","_t);
  } while (Accept(","_t) && !At(")"_t, "]"_t, ":"_t, "if"_t));
  if (!sequence && !star.empty()) Fail(star, "a starred name must be in a sequence pattern");
  if (close) Expect(*close);
  return irrefutable && !sequence;
}

void Parser::MappingPattern(Nodes& names) {
  bool rest = false;
  Until("}"_t, [&] {
    if (rest) FailExpected("'}' after the '**' pattern");
    rest = Accept("**"_t);
    if (rest) return Capture(names, /*allow_wildcard=*/false);
    if (Following() == "."_t)
      DottedName();
    else if (!LiteralPattern())
      FailExpected("a literal or a dotted name as the key");
    Expect(":"_t);
    Pattern(names);
  });
}

void Parser::ClassPattern(Nodes& names) {
  llvm::DenseSet<StringRef> keywords;
  Until(")"_t, [&] {
    if (Following() == "="_t) {
      const Ast* keyword = Name();
      if (!keywords.insert(keyword->text).second)
        Fail(keyword->span, Str("the pattern repeats the attribute '", keyword->text, "'"));
      Take();
    } else if (!keywords.empty()) {
      Fail(token_->span, "a positional pattern cannot follow a keyword pattern");
    }
    Pattern(names);
  });
}

/// Tells whether there was one.
bool Parser::LiteralPattern() {
  if (At(tok::kString, tok::kFormatStart)) {
    if (const Ast* text = Strings(); text->kind == kFormatString)
      Fail(text->span, "a pattern cannot be an f-string");
    return true;
  }
  if (Accept("None"_t) || Accept("True"_t) || Accept("False"_t)) return true;
  Accept("-"_t);
  if (!Accept(tok::kInt) && !Accept(tok::kFloat)) return Accept(tok::kImaginary);
  if ((Accept("+"_t) || Accept("-"_t)) && !Accept(tok::kImaginary)) FailExpected("an imaginary number");
  return true;
}

void Parser::Capture(Nodes& names, bool allow_wildcard) {
  const Ast* name = Name();
  if (name->text != "_") return names.push_back(name);
  if (!allow_wildcard) Fail(name->span, "cannot bind '_' here");
}

}  // namespace sorus::python
