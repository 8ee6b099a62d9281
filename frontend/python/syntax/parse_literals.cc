// The rules for numbers, strings and f-strings.
#include "frontend/python/syntax/grammar.h"

namespace sorus::python {
namespace {

Span Between(const char* begin, const char* end) { return {begin, static_cast<size_t>(end - begin)}; }

/// The inside of a whole string literal.
Span Unquote(Span literal) {
  Span quoted = literal.drop_until([&](char c) { return c == literal.back(); });
  size_t quotes = quoted.size() >= 6 && quoted[1] == quoted[0] ? 3 : 1;
  return quoted.drop_front(quotes).drop_back(quotes);
}

/// Appends the source between the tokens `open` and `close`, without its comments.
void AppendSource(const Token* open, const Token* close, llvm::SmallString<128>& out) {
  for (const Token* token = open; token != close; ++token) {
    if (token != open) out += token->span;
    for (Span gap = Between(token->span.end(), token[1].span.begin()); !gap.empty();) {
      size_t comment = gap.find('#');
      out += gap.substr(0, comment);
      gap = gap.substr(gap.find('\n', comment));
    }
  }
}

}  // namespace

const Ast* Parser::Number(Syntax kind) {
  Span span = Take();
  StringRef digits = span.drop_back(kind == kImaginary ? 1 : 0);
  if (digits.contains('_')) {
    llvm::SmallString<32> plain(digits);
    llvm::erase(plain, '_');
    digits = plain.str().copy(arena_);
  }
  return Make(kind, span, {}, digits);
}

const Ast* Parser::Strings() {
  const char* start = here();
  bool bytes = StringPrefix::Of(token_->span).bytes, format = false;
  Pieces pieces;
  while (At(tok::kString, tok::kFormatStart)) {
    Span literal = Take();
    StringPrefix prefix = StringPrefix::Of(literal);
    if (prefix.bytes != bytes) return Fail(literal, "cannot join bytes and a string");
    if (prefix.format) {
      format = true;
      FormatPieces(pieces, prefix);
      if (!Accept(tok::kFormatEnd)) FailExpected("the end of the f-string");
    } else {
      AppendText(pieces, literal, Unquote(literal), prefix);
    }
  }
  if (!format) return Make(bytes ? kBytes : kString, start, {}, pieces.text.str().copy(arena_));
  FlushText(pieces);
  return Make(kFormatString, start, pieces.parts);
}

void Parser::AppendText(Pieces& pieces, Span span, Span text, StringPrefix prefix) {
  pieces.text_span = pieces.text.empty() ? span : Between(pieces.text_span.begin(), span.end());
  if (Status decoded = DecodeString(text, prefix, pieces.text); !decoded.ok()) Fail(decoded.error());
}

void Parser::FlushText(Pieces& pieces) {
  if (pieces.text.empty()) return;
  pieces.parts.push_back(Make(kString, pieces.text_span, {}, pieces.text.str().copy(arena_)));
  pieces.text.clear();
}

void Parser::FormatPieces(Pieces& pieces, StringPrefix prefix) {
  while (At(tok::kFormatText, "{"_t)) {
    if (At("{"_t)) {
      FormatField(pieces, prefix);
    } else {
      Span text = Take();
      AppendText(pieces, text, text, prefix);
    }
  }
}

void Parser::FormatField(Pieces& pieces, StringPrefix prefix) {
  Nesting nesting(*this);
  const Token* open = token_;
  const char* start = Take().begin();
  const Ast* value = YieldOrExpressions();
  bool echoed = Accept("="_t);
  if (echoed) {
    pieces.text_span = Between(pieces.text.empty() ? open->span.end() : pieces.text_span.begin(), here());
    AppendSource(open, token_, pieces.text);
  }
  FlushText(pieces);
  StringRef conversion = echoed && !At(":"_t) ? "r" : "";
  if (Accept("!"_t)) {
    if (here() != taken_end_ || !(AtSoftKeyword("r") || AtSoftKeyword("s") || AtSoftKeyword("a")))
      FailExpected("'r', 's' or 'a' right after '!'");
    conversion = Take();
  }
  const Ast* format = nullptr;
  if (const char* colon = here(); Accept(":"_t)) {
    Pieces spec;
    FormatPieces(spec, prefix);
    FlushText(spec);
    format = Make(kFormatString, colon, spec.parts);
  }
  Expect("}"_t);
  pieces.parts.push_back(Make(kFormatValue, start, {value, format}, conversion));
}

}  // namespace sorus::python
