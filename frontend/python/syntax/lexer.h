// Cuts Python source into tokens. An f-string is cut into its text and the tokens of its fields (PEP 701).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/diagnostic.h"

namespace sorus::python {

inline constexpr Diag<std::string> kSyntaxError{"syntax-error", "{0}"};

/// The kind of a keyword or an operator is its own bytes, and is written "while"_t or "+="_t.
using TokenKind = uint64_t;

/// The other kinds, which are all below any printable byte.
namespace tok {
enum : TokenKind {
  kEnd,
  kNewline,
  kIndent,
  kDedent,
  kName,
  kInt,
  kFloat,
  kImaginary,
  kString,       ///< With its prefix and quotes.
  kFormatStart,  ///< The prefix and opening quotes of an f-string.
  kFormatText,
  kFormatEnd,
};
}  // namespace tok

/// `spelling` has at most eight characters.
constexpr TokenKind KindOf(std::string_view spelling) {
  uint64_t bytes = 0;
  for (char c : spelling) bytes = bytes << 8 | static_cast<uint8_t>(c);
  return bytes;
}

consteval TokenKind operator""_t(const char* spelling, size_t size) { return KindOf({spelling, size}); }

/// The inverse of KindOf.
std::string Spelling(TokenKind kind);

struct Token {
  TokenKind kind;
  Span span;

  /// Whether it stands for the shape of the lines, and has no text.
  bool is_layout() const { return kind <= tok::kDedent; }
};

struct Tokens {
  std::vector<Token> list;  ///< Stops at the error, if any. The last is the only kEnd.
  std::optional<Error> error;
};

Tokens Tokenize(StringRef source);

}  // namespace sorus::python
