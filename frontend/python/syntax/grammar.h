// The recursive-descent parser behind Parse. It never backtracks. After an error it skips to the last token,
// so every rule winds down by itself and none checks for failure.
#pragma once

#include <optional>
#include <string>

#include "frontend/python/syntax/ast.h"
#include "frontend/python/syntax/characters.h"
#include "frontend/python/syntax/lexer.h"
#include "ir/limits.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Allocator.h"

namespace sorus::python {

class Parser {
 public:
  Parser(StringRef source, llvm::BumpPtrAllocator& arena);

  Result<const Ast*> File();

 private:
  using Nodes = SmallVector<const Ast*, 4>;
  using Rule = const Ast* (Parser::*)();
  using enum Syntax;

  /// From the loosest binding to the tightest.
  enum Precedence : uint8_t {
    kNoOperator,
    kOr,
    kAnd,
    kNot,
    kRelation,
    kBitOr,
    kBitXor,
    kBitAnd,
    kShift,
    kSum,
    kProduct,
    kSign,
    kPower
  };

  /// Counts a level of recursion while it lives. Every cycle of rules has one.
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) {
      if (++parser.depth_ > limits::kSyntaxDepth) parser.FailTooDeep(parser.token_->span);
    }
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  /// Adjacent string literals, or a format, as they are being joined.
  struct Pieces {
    Nodes parts;
    llvm::SmallString<128> text;  ///< What follows the last part.
    Span text_span;
  };

  // Tokens, nodes and errors: parser.cc.
  const char* here() const { return token_->span.begin(); }
  template <typename... Kinds>
  bool At(Kinds... kinds) const {
    return ((token_->kind == kinds) || ...);
  }
  bool AtSoftKeyword(StringRef word) const { return At(tok::kName) && token_->span == word; }
  TokenKind Following() const { return At(tok::kEnd) ? tok::kEnd : token_[1].kind; }
  Span Take() {
    if (!token_->is_layout()) taken_end_ = token_->span.end();
    return At(tok::kEnd) ? token_->span : token_++->span;
  }
  bool Accept(TokenKind kind) {
    if (!At(kind)) return false;
    Take();
    return true;
  }
  void Expect(TokenKind kind);
  /// Takes a name, and gives its normal form, which need not lie in the source.
  StringRef UnmangledIdentifier();
  /// As UnmangledIdentifier, but inside a class `Box` the private name `__x` gives `_Box__x`.
  StringRef Identifier();
  StringRef Mangled(StringRef name);
  /// The text from `start` to the end of the last token taken.
  Span From(const char* start) const {
    return {start, start < taken_end_ ? static_cast<size_t>(taken_end_ - start) : 0};
  }
  const Ast* Make(Syntax kind, Span span, ArrayRef<const Ast*> children = {}, StringRef text = {});
  const Ast* Make(Syntax kind, const char* start, ArrayRef<const Ast*> children = {}, StringRef text = {}) {
    return Make(kind, From(start), children, text);
  }
  const Ast* After(TokenKind kind, Rule rule) { return Accept(kind) ? (this->*rule)() : nullptr; }
  Nodes Separated(Rule item);
  /// Items with commas between them and perhaps after the last, and then `close`.
  void Until(TokenKind close, function_ref<void()> item);
  /// The rest of such a list, after an item.
  void RestUntil(TokenKind close, function_ref<void()> item);
  /// Keeps the first error, and gives a node to stand for what is missing.
  const Ast* Fail(const Error& error);
  const Ast* Fail(Span span, StringRef message);
  const Ast* FailExpected(StringRef what);
  void FailTooDeep(Span span);

  // parse_expressions.cc
  static Precedence InfixPrecedence(TokenKind kind);
  bool AtExpression() const;
  bool AtClause() const { return At("for"_t, "async"_t); }
  const Ast* Name();
  const Ast* BareTuple(Rule item);
  const Ast* Expressions();
  const Ast* YieldOrExpressions();
  const Ast* Targets();
  const Ast* Target();
  const Ast* Starred();
  const Ast* StarredOrExpression();
  const Ast* StarredOrNamed();
  const Ast* Named();
  const Ast* Expression();
  const Ast* Lambda();
  const Ast* Operators(Precedence loosest);
  const Ast* Prefixed(Precedence loosest);
  const Ast* Comparison();
  const Ast* Primary();
  const Ast* Atom();
  const Ast* Parenthesized();
  const Ast* Braced();
  const Ast* DictItem();
  const Ast* Display(Syntax kind, const char* start, const Ast* first, TokenKind close, Rule item);
  const Ast* Comprehension(Syntax kind, const char* start, const Ast* item, TokenKind close);
  const Ast* Index();
  const Ast* Slice();
  const Ast* Call(const char* start, const Ast* function);
  const Ast* Argument();
  const Ast* Parameters(TokenKind close);
  const Ast* Parameter(Syntax kind, bool annotated);

  // parse_literals.cc
  const Ast* Number(Syntax kind);
  const Ast* Strings();
  void AppendText(Pieces& pieces, Span span, Span text, StringPrefix prefix);
  void FlushText(Pieces& pieces);
  void FormatPieces(Pieces& pieces, StringPrefix prefix);
  void FormatField(Pieces& pieces, StringPrefix prefix);

  // parse_statements.cc
  void Statement(Nodes& out);
  const Ast* CompoundStatement();
  void SimpleStatements(Nodes& out);
  const Ast* SimpleStatement();
  const Ast* Assignment();
  const Ast* TypeAlias();
  const Ast* ImportFrom();
  const Ast* ModuleAlias();
  const Ast* MemberAlias();
  StringRef DottedName(StringRef dots = {});
  void OpenBlock();
  const Ast* Block();
  const Ast* Condition();
  const Ast* If();
  const Ast* For(const char* start, StringRef async);
  const Ast* With(const char* start, StringRef async);
  bool AtParenthesizedWithItems() const;
  const Ast* WithItem();
  const Ast* Try();
  const Ast* Definition();
  void TypeParameters();

  // parse_patterns.cc. A pattern appends the names that it binds, and tells whether it matches everything.
  bool AtMatch() const;
  const Ast* Match();
  const Ast* Case(Span& catch_all);
  bool Pattern(Nodes& names);
  bool Alternatives(Nodes& names);
  bool ClosedPattern(Nodes& names);
  bool SequencePattern(Nodes& names, std::optional<TokenKind> close);
  void MappingPattern(Nodes& names);
  void ClassPattern(Nodes& names);
  bool LiteralPattern();
  void Capture(Nodes& names, bool allow_wildcard);

  llvm::BumpPtrAllocator& arena_;
  Tokens tokens_;
  const Token* token_;
  const char* taken_end_;
  unsigned depth_ = 0;
  StringRef class_name_;  // Of the innermost class, without its leading underscores.
  std::optional<Error> error_;
};

}  // namespace sorus::python
