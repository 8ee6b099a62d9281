#include "frontend/python/syntax/parser.h"

#include <algorithm>

#include "frontend/python/syntax/grammar.h"
#include "frontend/python/syntax/validate.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus::python {
namespace {

/// A chain such as a + b + c deepens the tree without recursion in the parser, so heights are kept.
struct MeasuredAst : Ast {
  unsigned height;
};

std::string Describe(const Token& token) {
  switch (token.kind) {
    case tok::kEnd: return "the end of the file";
    case tok::kNewline: return "the end of the line";
    case tok::kIndent: return "an indented line";
    case tok::kDedent: return "the end of the block";
    case tok::kString:
    case tok::kFormatStart: return "a string";
    case tok::kFormatText: return "the text of an f-string";
    default: return Str("'", token.span, "'");
  }
}

}  // namespace

Parser::Parser(StringRef source, llvm::BumpPtrAllocator& arena)
    : arena_(arena), tokens_(Tokenize(source)), token_(tokens_.list.data()), taken_end_(source.begin()) {}

Result<const Ast*> Parser::File() {
  const char* start = here();
  Nodes statements;
  while (!At(tok::kEnd)) Statement(statements);
  const Ast* block = Make(kBlock, start, statements);
  if (tokens_.error) Fail(*tokens_.error);
  if (error_) return *error_;
  return block;
}

void Parser::Expect(TokenKind kind) {
  if (!Accept(kind)) FailExpected(Str("'", Spelling(kind), "'"));
}

StringRef Parser::UnmangledIdentifier() {
  if (!At(tok::kName)) FailExpected("a name");
  Span name = Take();
  return llvm::isASCII(name) ? name : StringRef(NormalName(name)).copy(arena_);
}

StringRef Parser::Identifier() { return Mangled(UnmangledIdentifier()); }

StringRef Parser::Mangled(StringRef name) {
  if (class_name_.empty() || !name.starts_with("__") || name.ends_with("__")) return name;
  return StringRef(Str('_', class_name_, name)).copy(arena_);
}

const Ast* Parser::Make(Syntax kind, Span span, ArrayRef<const Ast*> children, StringRef text) {
  unsigned height = 1;
  for (const Ast* child : children)
    if (child) height = std::max(height, static_cast<const MeasuredAst*>(child)->height + 1);
  if (height > limits::kSyntaxDepth) FailTooDeep(span);
  if (!children.empty()) children = children.copy(arena_);
  return new (arena_.Allocate<MeasuredAst>()) MeasuredAst{{kind, span, text, children}, height};
}

Parser::Nodes Parser::Separated(Rule item) {
  Nodes items;
  do items.push_back((this->*item)());
  while (Accept(","_t));
  return items;
}

void Parser::Until(TokenKind close, function_ref<void()> item) {
  if (!At(close)) item();
  RestUntil(close, item);
}

void Parser::RestUntil(TokenKind close, function_ref<void()> item) {
  while (Accept(","_t) && !At(close)) item();
  if (!Accept(close)) FailExpected(Str("',' or '", Spelling(close), "'"));
}

const Ast* Parser::Fail(const Error& error) {
  static constexpr MeasuredAst kMissing{{kName}, 1};
  if (!error_) {
    // The lexer's error is the cause if it cut the tokens short here, or is about an earlier open bracket.
    const std::optional<Error>& lexical = tokens_.error;
    error_ = lexical && (At(tok::kEnd) || (*lexical)->span.begin() <= error->span.begin()) ? *lexical : error;
  }
  token_ = &tokens_.list.back();
  return &kMissing;
}

const Ast* Parser::Fail(Span span, StringRef message) {
  return Fail(error_ ? *error_ : kSyntaxError(message.str()).At(span));
}

const Ast* Parser::FailExpected(StringRef what) {
  return Fail(token_->span, Str("expected ", what, ", but found ", Describe(*token_)));
}

void Parser::FailTooDeep(Span span) {
  Fail(kUnsupported(Str("code that is nested or chained more than ", limits::kSyntaxDepth, " levels deep"))
           .At(span));
}

StringRef WrittenName(const Ast& definition) {
  StringRef name = definition.text;
  for (size_t at = name.find("__", 1); at != StringRef::npos; at = name.find("__", at + 1)) {
    StringRef header = definition.span.take_until([](char c) { return c == '(' || c == ':' || c == '['; });
    if (header.rtrim().ends_with(Str(' ', name.substr(at)))) return name.substr(at);
  }
  return name;
}

Result<const Ast*> Parse(StringRef source, llvm::BumpPtrAllocator& arena) {
  SORUS_TRY(const Ast* block, Parser(source, arena).File());
  SORUS_CHECK(Validate(block));
  return block;
}

}  // namespace sorus::python
