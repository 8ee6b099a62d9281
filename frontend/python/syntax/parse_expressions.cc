// The rules for expressions, arguments and parameters.
#include <utility>

#include "frontend/python/syntax/grammar.h"

namespace sorus::python {

constexpr StringRef kBareGenerator = "a generator expression needs its own parentheses here";

Parser::Precedence Parser::InfixPrecedence(TokenKind kind) {
  switch (kind) {
      // clang-format off
    case "or"_t: return kOr;
    case "and"_t: return kAnd;
    case "<"_t: case "<="_t: case ">"_t: case ">="_t: case "=="_t: case "!="_t:
    case "is"_t: case "in"_t: case "not"_t: return kRelation;
    case "|"_t: return kBitOr;
    case "^"_t: return kBitXor;
    case "&"_t: return kBitAnd;
    case "<<"_t: case ">>"_t: return kShift;
    case "+"_t: case "-"_t: return kSum;
    case "*"_t: case "/"_t: case "//"_t: case "%"_t: case "@"_t: return kProduct;
    case "**"_t: return kPower;
    // clang-format on
    default: return kNoOperator;
  }
}

bool Parser::AtExpression() const {
  return (tok::kName <= token_->kind && token_->kind <= tok::kFormatStart) ||
         At("("_t, "["_t, "{"_t, "-"_t, "+"_t, "~"_t, "*"_t, "..."_t, "not"_t, "lambda"_t, "await"_t,
            "True"_t, "False"_t, "None"_t);
}

const Ast* Parser::Name() {
  Span span = token_->span;
  return Make(kName, span, {}, Identifier());
}

/// One item, or with a comma a tuple.
const Ast* Parser::BareTuple(Rule item) {
  const char* start = here();
  const Ast* first = (this->*item)();
  if (!At(","_t)) return first;
  Nodes items{first};
  while (Accept(","_t) && AtExpression()) items.push_back((this->*item)());
  return Make(kTuple, start, items);
}

const Ast* Parser::Expressions() { return BareTuple(&Parser::StarredOrExpression); }

const Ast* Parser::YieldOrExpressions() {
  const char* start = here();
  if (!Accept("yield"_t)) return Expressions();
  if (Accept("from"_t)) return Make(kYield, start, {Expression()}, "from");
  return Make(kYield, start, {AtExpression() ? Expressions() : nullptr});
}

const Ast* Parser::Targets() { return BareTuple(&Parser::Target); }

/// Stops before `in`. Validate decides whether the result can be assigned to.
const Ast* Parser::Target() { return At("*"_t) ? Starred() : Operators(kBitOr); }

const Ast* Parser::Starred() {
  Span stars = Take();
  return Make(stars == "*" ? kStarred : kDoubleStarred, stars.begin(), {Operators(kBitOr)});
}

const Ast* Parser::StarredOrExpression() { return At("*"_t) ? Starred() : Expression(); }

const Ast* Parser::StarredOrNamed() { return At("*"_t) ? Starred() : Named(); }

const Ast* Parser::Named() {
  if (!At(tok::kName) || Following() != ":="_t) return Expression();
  const Ast* name = Name();
  Take();
  return Make(kNamed, name->span.begin(), {name, Expression()});
}

const Ast* Parser::Expression() {
  if (At("lambda"_t)) return Lambda();
  const char* start = here();
  const Ast* value = Operators(kOr);
  if (!Accept("if"_t)) return value;
  Nesting nesting(*this);
  const Ast* condition = Operators(kOr);
  Expect("else"_t);
  return Make(kConditional, start, {condition, value, Expression()});
}

const Ast* Parser::Lambda() {
  Nesting nesting(*this);
  const char* start = Take().begin();
  return Make(kLambda, start, {Parameters(":"_t), Expression()});
}

/// An expression whose operators bind at least as tightly as `loosest`.
const Ast* Parser::Operators(Precedence loosest) {
  Nesting nesting(*this);
  const char* start = here();
  const Ast* left = Prefixed(loosest);
  for (Precedence level; (level = InfixPrecedence(token_->kind)) >= loosest;) {
    Span symbol = token_->span;
    auto tighter = static_cast<Precedence>(level + 1);
    if (level > kRelation) {
      Take();
      // ** groups to the right, and its exponent may have a sign.
      left = Make(kBinary, start, {left, Operators(level == kPower ? kSign : tighter)}, symbol);
      continue;
    }
    Nodes operands{left};
    while (InfixPrecedence(token_->kind) == level) {
      if (level != kRelation) Take();
      operands.push_back(level == kRelation ? Comparison() : Operators(tighter));
    }
    left = level == kRelation ? Make(kCompare, start, operands) : Make(kBoolean, start, operands, symbol);
  }
  return left;
}

const Ast* Parser::Prefixed(Precedence loosest) {
  const char* start = here();
  if (Accept("await"_t)) return Make(kAwait, start, {Primary()});
  Precedence level = At("not"_t) ? kNot : At("-"_t, "+"_t, "~"_t) ? kSign : kNoOperator;
  if (level < loosest) return Primary();
  Span symbol = Take();
  return Make(kUnary, start, {Operators(level)}, symbol);
}

const Ast* Parser::Comparison() {
  const char* start = here();
  StringRef symbol = Take();
  if (symbol == "not") {
    Expect("in"_t);
    symbol = "not in";
  } else if (symbol == "is" && Accept("not"_t)) {
    symbol = "is not";
  }
  return Make(kComparison, start, {Operators(kBitOr)}, symbol);
}

const Ast* Parser::Primary() {
  const char* start = here();
  for (const Ast* value = Atom();;) {
    if (Accept("."_t)) {
      value = Make(kAttribute, start, {value}, Identifier());
    } else if (At("("_t)) {
      value = Call(start, value);
    } else if (Accept("["_t)) {
      value = Make(kSubscript, start, {value, Index()});
    } else {
      return value;
    }
  }
}

const Ast* Parser::Atom() {
  const char* start = here();
  switch (token_->kind) {
    case tok::kName: return Name();
    case tok::kInt: return Number(kInt);
    case tok::kFloat: return Number(kFloat);
    case tok::kImaginary: return Number(kImaginary);
    case tok::kString:
    case tok::kFormatStart: return Strings();
    case "True"_t:
    case "False"_t:
    case "None"_t:
    case "..."_t: return Make(kKeywordValue, start, {}, Take());
    case "("_t: return Parenthesized();
    case "{"_t: return Braced();
    case "["_t: {
      Take();
      if (Accept("]"_t)) return Make(kList, start);
      const Ast* first = StarredOrNamed();
      if (AtClause()) return Comprehension(kListComprehension, start, first, "]"_t);
      return Display(kList, start, first, "]"_t, &Parser::StarredOrNamed);
    }
    default: return FailExpected("an expression");
  }
}

const Ast* Parser::Parenthesized() {
  const char* start = Take().begin();
  if (Accept(")"_t)) return Make(kTuple, start);
  if (At("yield"_t)) {
    const Ast* yield = YieldOrExpressions();
    Expect(")"_t);
    return yield;
  }
  const Ast* first = StarredOrNamed();
  if (AtClause()) return Comprehension(kGenerator, start, first, ")"_t);
  if (!Accept(")"_t)) return Display(kTuple, start, first, ")"_t, &Parser::StarredOrNamed);
  return first->kind == kStarred ? Fail(first->span, "cannot use a starred expression here") : first;
}

const Ast* Parser::Braced() {
  const char* start = Take().begin();
  if (Accept("}"_t)) return Make(kDict, start);
  const char* first_start = here();
  bool may_be_key = !At("*"_t, "**"_t) && Following() != ":="_t;
  const Ast* first = At("**"_t) ? Starred() : StarredOrNamed();
  if (may_be_key && Accept(":"_t)) first = Make(kPair, first_start, {first, Expression()});
  bool dict = first->kind == kPair || first->kind == kDoubleStarred;
  if (AtClause()) return Comprehension(dict ? kDictComprehension : kSetComprehension, start, first, "}"_t);
  return Display(dict ? kDict : kSet, start, first, "}"_t,
                 dict ? &Parser::DictItem : &Parser::StarredOrNamed);
}

const Ast* Parser::DictItem() {
  if (At("**"_t)) return Starred();
  const char* start = here();
  const Ast* key = Expression();
  Expect(":"_t);
  return Make(kPair, start, {key, Expression()});
}

const Ast* Parser::Display(Syntax kind, const char* start, const Ast* first, TokenKind close, Rule item) {
  Nodes items{first};
  RestUntil(close, [&] { items.push_back((this->*item)()); });
  return Make(kind, start, items);
}

const Ast* Parser::Comprehension(Syntax kind, const char* start, const Ast* item, TokenKind close) {
  if (item->kind == kStarred || item->kind == kDoubleStarred)
    return Fail(item->span, "cannot unpack the item of a comprehension");
  Nodes children{item};
  while (AtClause()) {
    const char* clause_start = here();
    StringRef async = Accept("async"_t) ? "async" : "";
    Expect("for"_t);
    Nodes clause{Targets()};
    Expect("in"_t);
    do clause.push_back(Operators(kOr));
    while (Accept("if"_t));
    children.push_back(Make(kClause, clause_start, clause, async));
  }
  if (kind == kGenerator && At(","_t)) return Fail(From(item->span.begin()), kBareGenerator);
  Expect(close);
  return Make(kind, start, children);
}

/// What follows the `[` of a subscript.
const Ast* Parser::Index() {
  const char* start = here();
  const Ast* index = Slice();
  if (At(","_t) || index->kind == kStarred) {
    Nodes items{index};
    while (Accept(","_t) && !At("]"_t)) items.push_back(Slice());
    index = Make(kTuple, start, items);
  }
  Expect("]"_t);
  return index;
}

const Ast* Parser::Slice() {
  const char* start = here();
  if (Accept("*"_t)) return Make(kStarred, start, {Expression()});
  if (At(tok::kName) && Following() == ":="_t) return Named();
  const Ast* first = At(":"_t) ? nullptr : Expression();
  if (!Accept(":"_t)) return first;
  auto bound = [&] { return At(":"_t, ","_t, "]"_t) ? nullptr : Expression(); };
  return Make(kSlice, start, {first, bound(), Accept(":"_t) ? bound() : nullptr});
}

const Ast* Parser::Call(const char* start, const Ast* function) {
  const char* open = Take().begin();
  if (Accept(")"_t)) return Make(kCall, start, {function});
  const Ast* first = Argument();
  if (AtClause() && first->kind != kKeyword)
    return Make(kCall, start, {function, Comprehension(kGenerator, open, first, ")"_t)});
  Nodes children{function, first};
  RestUntil(")"_t, [&] {
    children.push_back(Argument());
    if (AtClause()) Fail(token_->span, kBareGenerator);
  });
  return Make(kCall, start, children);
}

const Ast* Parser::Argument() {
  const char* start = here();
  if (Accept("*"_t)) return Make(kStarred, start, {Expression()});
  if (Accept("**"_t)) return Make(kDoubleStarred, start, {Expression()});
  if (At(tok::kName) && Following() == "="_t) {
    StringRef name = UnmangledIdentifier();
    Take();
    return Make(kKeyword, start, {Expression()}, name);
  }
  const Ast* value = Named();
  return At("="_t) ? Fail(From(start), "the keyword of an argument must be a name; did you mean '=='?")
                   : value;
}

/// Those of a function up to `)`, or of a lambda up to `:`.
const Ast* Parser::Parameters(TokenKind close) {
  const char* start = here();
  Span span(start, 0);
  Nodes list;
  bool annotated = close == ")"_t, slash = false, star = false;
  Until(close, [&] {
    Span first = token_->span;
    if (!list.empty() && list.back()->kind == kVariadicKeywords) {
      Fail(first, "no parameter can follow the '**' parameter");
    } else if (Accept("/"_t)) {
      if (slash || star || list.empty())
        Fail(first, "'/' may appear once, after a parameter and before any '*'");
      for (const Ast*& earlier : list)
        earlier = Make(kPositionalOnly, earlier->span, earlier->children, earlier->text);
      slash = true;
    } else if (Accept("*"_t)) {
      if (std::exchange(star, true)) Fail(first, "'*' may appear only once among the parameters");
      if (!At(","_t, close))
        list.push_back(Parameter(kVariadic, annotated));
      else if (At(close) || Following() == close || Following() == "**"_t)
        Fail(first, "a named parameter must follow a bare '*'");
    } else {
      list.push_back(Parameter(Accept("**"_t) ? kVariadicKeywords
                               : star         ? kKeywordOnly
                                              : kOrdinary,
                               annotated));
    }
    span = From(start);
  });
  return Make(kParameters, span, list);
}

const Ast* Parser::Parameter(Syntax kind, bool annotated) {
  const char* start = here();
  StringRef name = Identifier();
  Rule rule = kind == kVariadic ? &Parser::StarredOrExpression : &Parser::Expression;
  const Ast* annotation = annotated ? After(":"_t, rule) : nullptr;
  Span span = From(start);
  if (At("="_t) && (kind == kVariadic || kind == kVariadicKeywords))
    return Fail(token_->span, "a '*' or '**' parameter cannot have a default");
  return Make(kind, span, {annotation, After("="_t, &Parser::Expression)}, name);
}

}  // namespace sorus::python
