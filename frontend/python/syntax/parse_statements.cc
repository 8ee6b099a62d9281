// The rules for statements, except `match`.
#include "frontend/python/syntax/grammar.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {

void Parser::Statement(Nodes& out) {
  if (const Ast* compound = CompoundStatement()) return out.push_back(compound);
  SimpleStatements(out);
}

/// Null if the statement is not compound.
const Ast* Parser::CompoundStatement() {
  const char* start = here();
  switch (token_->kind) {
    case tok::kIndent: return Fail(token_->span, "unexpected indent");
    case "if"_t: return If();
    case "while"_t:
      Take();
      return Make(kWhile, start, {Condition(), Block(), After("else"_t, &Parser::Block)});
    case "for"_t: return For(start, "");
    case "with"_t: return With(start, "");
    case "try"_t: return Try();
    case "@"_t:
    case "def"_t:
    case "class"_t: return Definition();
    case "async"_t:
      if (Following() == "def"_t) return Definition();
      Take();
      if (At("for"_t)) return For(start, "async");
      return At("with"_t) ? With(start, "async") : FailExpected("'def', 'for' or 'with'");
    case "elif"_t:
    case "else"_t:
    case "except"_t:
    case "finally"_t:
      return Fail(token_->span,
                  Str("'", token_->span, "' does not continue any statement at this indentation"));
    default: return AtMatch() ? Match() : nullptr;
  }
}

void Parser::SimpleStatements(Nodes& out) {
  do out.push_back(SimpleStatement());
  while (Accept(";"_t) && !At(tok::kNewline));
  if (Accept(tok::kNewline)) return;
  if (out.back()->span == "print" && AtExpression())
    Fail(out.back()->span, "missing parentheses in the call to 'print'");
  FailExpected("the end of the statement");
}

const Ast* Parser::SimpleStatement() {
  const char* start = here();
  if (Accept("return"_t)) return Make(kReturn, start, {AtExpression() ? Expressions() : nullptr});
  if (Accept("pass"_t)) return Make(kPass, start);
  if (Accept("break"_t)) return Make(kBreak, start);
  if (Accept("continue"_t)) return Make(kContinue, start);
  if (Accept("assert"_t)) return Make(kAssert, start, {Expression(), After(","_t, &Parser::Expression)});
  if (Accept("global"_t)) return Make(kGlobal, start, Separated(&Parser::Name));
  if (Accept("nonlocal"_t)) return Make(kNonlocal, start, Separated(&Parser::Name));
  if (Accept("import"_t)) return Make(kImport, start, Separated(&Parser::ModuleAlias));
  if (Accept("raise"_t)) {
    if (!AtExpression()) return Make(kRaise, start, {nullptr, nullptr});
    return Make(kRaise, start, {Expression(), After("from"_t, &Parser::Expression)});
  }
  if (Accept("del"_t)) {
    Nodes targets;
    do targets.push_back(Target());
    while (Accept(","_t) && AtExpression());
    return Make(kDelete, start, targets);
  }
  if (At("from"_t)) return ImportFrom();
  return AtSoftKeyword("type") && Following() == tok::kName ? TypeAlias() : Assignment();
}

/// An assignment of any kind, or a lone expression.
const Ast* Parser::Assignment() {
  const char* start = here();
  const Ast* first = YieldOrExpressions();
  if (Accept(":"_t))
    return Make(kAnnotatedAssign, start, {first, Expression(), After("="_t, &Parser::YieldOrExpressions)});
  if (At("+="_t, "-="_t, "*="_t, "/="_t, "//="_t, "%="_t, "@="_t, "**="_t, "&="_t, "|="_t, "^="_t, "<<="_t,
         ">>="_t)) {
    StringRef symbol = Take().drop_back();
    return Make(kAugmentedAssign, start, {first, YieldOrExpressions()}, symbol);
  }
  Nodes children{first};
  while (Accept("="_t)) children.push_back(YieldOrExpressions());
  return Make(children.size() == 1 ? kExpression : kAssign, start, children);
}

const Ast* Parser::TypeAlias() {
  const char* start = Take().begin();
  const Ast* name = Name();
  TypeParameters();
  Expect("="_t);
  return Make(kTypeAlias, start, {name, Expression()});
}

const Ast* Parser::ImportFrom() {
  const char* start = Take().begin();
  std::string dots;
  while (At("."_t, "..."_t)) dots += Take();
  StringRef module = !dots.empty() && At("import"_t) ? StringRef(dots).copy(arena_) : DottedName(dots);
  Expect("import"_t);
  Nodes aliases;
  if (At("*"_t)) {
    aliases = {Make(kAlias, Take(), {nullptr}, "*")};
  } else if (Accept("("_t)) {
    aliases = {MemberAlias()};
    RestUntil(")"_t, [&] { aliases.push_back(MemberAlias()); });
  } else {
    aliases = Separated(&Parser::MemberAlias);
  }
  return Make(kImportFrom, start, aliases, module);
}

const Ast* Parser::ModuleAlias() {
  const char* start = here();
  StringRef name = DottedName();
  return Make(kAlias, start, {After("as"_t, &Parser::Name)}, name);
}

const Ast* Parser::MemberAlias() {
  const char* start = here();
  StringRef name = Identifier();
  return Make(kAlias, start, {After("as"_t, &Parser::Name)}, name);
}

StringRef Parser::DottedName(StringRef dots) {
  llvm::SmallString<64> name{dots, Identifier()};
  while (Accept("."_t)) name.append({".", Identifier()});
  return name.str().copy(arena_);
}

void Parser::OpenBlock() {
  if (!Accept(tok::kNewline)) FailExpected("the end of the line");
  if (!Accept(tok::kIndent)) FailExpected("an indented block");
}

/// A colon and the statements that it governs.
const Ast* Parser::Block() {
  Nesting nesting(*this);
  Expect(":"_t);
  bool indented = At(tok::kNewline);
  if (indented) OpenBlock();
  const char* start = here();
  Nodes statements;
  if (!indented) SimpleStatements(statements);
  while (indented && !Accept(tok::kDedent) && !At(tok::kEnd)) Statement(statements);
  return Make(kBlock, start, statements);
}

const Ast* Parser::Condition() {
  const Ast* condition = Named();
  return At("="_t) ? Fail(token_->span, "cannot assign in a condition; did you mean '=='?") : condition;
}

/// Starts at `if` or `elif`.
const Ast* Parser::If() {
  const char* start = Take().begin();
  const Ast* condition = Condition();
  const Ast* body = Block();
  if (!At("elif"_t)) return Make(kIf, start, {condition, body, After("else"_t, &Parser::Block)});
  Nesting nesting(*this);
  const Ast* rest = If();
  return Make(kIf, start, {condition, body, Make(kBlock, rest->span, {rest})});
}

const Ast* Parser::For(const char* start, StringRef async) {
  Take();
  const Ast* target = Targets();
  Expect("in"_t);
  return Make(kFor, start, {target, Expressions(), Block(), After("else"_t, &Parser::Block)}, async);
}

const Ast* Parser::With(const char* start, StringRef async) {
  Take();
  Nodes children;
  if (AtParenthesizedWithItems()) {
    Take();
    Until(")"_t, [&] { children.push_back(WithItem()); });
  } else {
    children = Separated(&Parser::WithItem);
  }
  children.push_back(Block());
  return Make(kWith, start, children, async);
}

/// Tells `with (a, b as c):` from `with (a).b:` and `with (a for a in b):`.
bool Parser::AtParenthesizedWithItems() const {
  if (!At("("_t) || Following() == ")"_t) return false;
  bool expression = false;
  int depth = 0;
  for (const Token* token = token_; !token->is_layout(); ++token) {
    TokenKind kind = token->kind;
    if (kind == "("_t || kind == "["_t || kind == "{"_t) ++depth;
    if (kind == ")"_t || kind == "]"_t || kind == "}"_t) --depth;
    if (depth == 0) return !expression && token[1].kind == ":"_t;
    if (depth > 1) continue;
    if (kind == "as"_t) return true;
    expression |= kind == "for"_t || kind == "yield"_t || kind == ":="_t ||
                  (kind == "*"_t && (token[-1].kind == "("_t || token[-1].kind == ","_t));
  }
  return false;
}

const Ast* Parser::WithItem() {
  const char* start = here();
  return Make(kWithItem, start, {Expression(), After("as"_t, &Parser::Target)});
}

const Ast* Parser::Try() {
  const char* start = Take().begin();
  Nodes children{Block(), nullptr, nullptr};
  if (!At("except"_t, "finally"_t)) return FailExpected("'except' or 'finally'");
  bool star = At("except"_t) && Following() == "*"_t;
  for (Span bare; At("except"_t);) {
    Span keyword = Take();
    if (!bare.empty()) return Fail(bare, "a bare 'except' must be the last");
    if (Accept("*"_t) != star) return Fail(keyword, "cannot mix 'except' and 'except*' in one 'try'");
    const Ast* type = At(":"_t) && !star ? nullptr : Expression();
    if (At(","_t)) return Fail(token_->span, "several exception types must be in parentheses");
    if (!type) bare = keyword;
    children.push_back(Make(kHandler, keyword.begin(), {type, After("as"_t, &Parser::Name), Block()}));
  }
  children[1] = After("else"_t, &Parser::Block);
  children[2] = After("finally"_t, &Parser::Block);
  return Make(kTry, start, children, star ? "*" : "");
}

/// A function or a class. Its span leaves out the decorators.
const Ast* Parser::Definition() {
  const char* start = here();
  Nodes list;
  while (Accept("@"_t)) {
    list.push_back(Named());
    if (!Accept(tok::kNewline)) FailExpected("the end of the line");
  }
  const Ast* decorators = Make(kTuple, start, list);
  start = here();
  Syntax kind = Accept("async"_t) ? kAsyncFunction : At("class"_t) ? kClass : kFunction;
  if (!Accept(kind == kClass ? "class"_t : "def"_t)) return FailExpected("a function or a class to decorate");
  StringRef written = UnmangledIdentifier(), name = Mangled(written);
  TypeParameters();
  if (kind != kClass) {
    Expect("("_t);
    return Make(kind, start, {decorators, Parameters(")"_t), After("->"_t, &Parser::Expression), Block()},
                name);
  }
  const char* open = here();
  Nodes arguments;
  if (Accept("("_t)) Until(")"_t, [&] { arguments.push_back(Argument()); });
  const Ast* bases = Make(kTuple, open, arguments);
  llvm::SaveAndRestore inside(class_name_, written.ltrim('_'));
  return Make(kClass, start, {decorators, bases, Block()}, name);
}

void Parser::TypeParameters() {
  if (!Accept("["_t)) return;
  if (At("]"_t)) FailExpected("a type parameter");
  llvm::DenseSet<StringRef> seen;
  Until("]"_t, [&] {
    bool variadic = Accept("*"_t) || Accept("**"_t);
    const Ast* name = Name();
    if (!seen.insert(name->text).second) Fail(name->span, Str("duplicate type parameter '", name->text, "'"));
    if (!variadic) After(":"_t, &Parser::Expression);
  });
}

}  // namespace sorus::python
