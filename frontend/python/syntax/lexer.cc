#include "frontend/python/syntax/lexer.h"

#include <algorithm>
#include <utility>

#include "frontend/python/syntax/characters.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Regex.h"

namespace sorus::python {
namespace {

using namespace tok;

bool IsWordByte(char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); }
bool IsQuote(char c) { return c == '"' || c == '\''; }

TokenKind KindOfWord(StringRef word) {
  switch (TokenKind kind = word.size() <= sizeof(TokenKind) ? KindOf(word) : kName) {
      // clang-format off
    case "False"_t: case "None"_t: case "True"_t: case "and"_t: case "as"_t: case "assert"_t: case "async"_t:
    case "await"_t: case "break"_t: case "class"_t: case "continue"_t: case "def"_t: case "del"_t:
    case "elif"_t: case "else"_t: case "except"_t: case "finally"_t: case "for"_t: case "from"_t:
    case "global"_t: case "if"_t: case "import"_t: case "in"_t: case "is"_t: case "lambda"_t:
    case "nonlocal"_t: case "not"_t: case "or"_t: case "pass"_t: case "raise"_t: case "return"_t:
    case "try"_t: case "while"_t: case "with"_t: case "yield"_t: return kind;
    // clang-format on
    default: return kName;
  }
}

bool IsStringPrefix(StringRef word) {
  constexpr StringRef kPrefixes[] = {"r", "u", "b", "f", "br", "rb", "fr", "rf"};
  return llvm::any_of(kPrefixes, [&](StringRef prefix) { return word.equals_insensitive(prefix); });
}

/// What a comment on one of the first two lines names (PEP 263), or nothing.
Span DeclaredEncoding(StringRef text) {
  SmallVector<StringRef> groups;
  llvm::Regex("^([ \t]*(#[^\n]*)?\n)?[ \t]*#[^\n]*coding[:=][ \t]*([-_.[:alnum:]]+)")
      .match(text.take_front(text.find('\n', text.find('\n') + 1)), &groups);
  return groups.empty() ? Span() : groups.back();
}

bool IsUtf8(StringRef encoding) {
  return encoding.empty() || llvm::Regex("^utf[-_]?8", llvm::Regex::IgnoreCase).match(encoding);
}

/// A bracket or an f-string that is not yet closed.
struct Opening {
  enum Mode : uint8_t {
    kBracket,
    kField,  ///< In an f-string's braces, before any colon.
    kSpec,   ///< After that colon.
    kText,   ///< In an f-string, outside braces.
  };
  Mode mode;
  Span span;
  StringRef quotes;  ///< Those that end the f-string.
  bool raw = false;
};

/// Indentation must compare the same way whether a tab reaches a multiple of 8 or counts as 1.
struct Indentation {
  size_t wide = 0;
  size_t narrow = 0;
};

/// A limit on memory, since the analysis may take 500 bytes for each token.
constexpr size_t kMostTokens = 3'000'000;

class Lexer {
 public:
  explicit Lexer(StringRef source) : at_(source.begin()), end_(source.end()) {}

  Tokens Run() && {
    tokens_.list.reserve(rest().size() / 4);
    CheckEncoding();
    StartLine();
    while (at_ != end_) {
      start_ = at_;
      !open_.empty() && open_.back().mode >= Opening::kSpec ? FormatText() : Code();
      if (tokens_.list.size() > kMostTokens)
        Fail(kUnsupported(Str("a file of more than ", kMostTokens, " tokens")).At(tokens_.list.back().span));
    }
    if (!open_.empty()) FailUnclosed();
    if (!tokens_.error) {
      if (!tokens_.list.empty() && !tokens_.list.back().is_layout()) EmitLayout(kNewline);
      for (size_t i = 1; i < indents_.size(); ++i) EmitLayout(kDedent);
    }
    EmitLayout(kEnd);
    return std::move(tokens_);
  }

 private:
  StringRef rest() const { return {at_, static_cast<size_t>(end_ - at_)}; }
  Span scanned() const { return {start_, static_cast<size_t>(at_ - start_)}; }
  char Peek(ptrdiff_t ahead = 0) const { return ahead < end_ - at_ ? at_[ahead] : '\0'; }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }
  bool Accept(StringRef text) {
    if (!rest().starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void Emit(TokenKind kind) {
    if (!tokens_.error) tokens_.list.push_back({kind, scanned()});
  }
  void EmitLayout(TokenKind kind) { tokens_.list.push_back({kind, {at_, 0}}); }

  /// Skips the rest of the source, which ends every loop.
  void Fail(const Error& error) {
    if (!tokens_.error) tokens_.error = error;
    at_ = end_;
  }
  void Fail(Span span, const std::string& message) { Fail(kSyntaxError(message).At(span)); }
  void FailUnclosed() {
    const Opening& last = open_.back();
    Fail(last.span,
         last.mode == Opening::kText ? "unterminated f-string" : Str("'", last.span, "' was never closed"));
  }

  void CheckEncoding() {
    StringRef text = rest();
    const llvm::UTF8* bad = text.bytes_begin();
    if (!llvm::isASCII(text) && !llvm::isLegalUTF8String(&bad, text.bytes_end()))
      return Fail(text.substr(bad - text.bytes_begin(), 1),
                  Str("invalid byte 0x", llvm::utohexstr(*bad), ": source must be UTF-8"));
    if (size_t null = text.find('\0'); null != StringRef::npos)
      return Fail(text.substr(null, 1), "source must be UTF-8 text without null bytes");
    // Under any other encoding, Python would decode the non-ASCII bytes differently.
    if (Span declared = llvm::isASCII(text) ? Span() : DeclaredEncoding(text); !IsUtf8(declared))
      Fail(declared, Str("source must be UTF-8, but declares the encoding ", declared));
  }

  void SkipComment() { at_ += std::min(rest().find('\n'), rest().size()); }

  void Continuation() {
    Span backslash(at_++, 1);
    if (at_ != end_ && !Accept('\n'))
      return Fail(backslash, "a backslash must be the last character of its line");
    if (at_ == end_ && open_.empty()) Fail(backslash, "the file ends after a backslash");
  }

  Indentation MeasureIndentation() {
    Indentation width;
    size_t continued = 0;  // The first backslash that is indented fixes the width.
    for (;;) {
      if (Accept(' ')) {
        width = {width.wide + 1, width.narrow + 1};
      } else if (Accept('\t')) {
        width = {(width.wide / 8 + 1) * 8, width.narrow + 1};
      } else if (Accept('\f')) {
        width = {};
      } else if (Peek() == '\\') {
        if (!continued) continued = width.wide;
        Continuation();
      } else {
        return continued ? Indentation{continued, continued} : width;
      }
    }
  }

  /// Skips blank lines, and opens or closes blocks for the next line.
  void StartLine() {
    Indentation width;
    do {
      start_ = at_;
      width = MeasureIndentation();
      if (Peek() == '#') SkipComment();
    } while (Accept('\n'));
    if (at_ == end_) return;
    constexpr char kMixed[] = "inconsistent use of tabs and spaces in indentation";
    if (width.wide > indents_.back().wide) {
      if (width.narrow <= indents_.back().narrow) return Fail(scanned(), kMixed);
      indents_.push_back(width);
      return EmitLayout(kIndent);
    }
    size_t closed = 0;
    for (; width.wide < indents_.back().wide; ++closed) indents_.pop_back();
    if (width.wide != indents_.back().wide)
      return Fail(scanned(), "unindent does not match any outer indentation level");
    if (width.narrow != indents_.back().narrow) return Fail(scanned(), kMixed);
    while (closed--) EmitLayout(kDedent);
  }

  void Code() {
    switch (char c = *at_) {
      case ' ':
      case '\t':
      case '\f': ++at_; return;
      case '#': return SkipComment();
      case '\\': return Continuation();
      case '\n':
        if (open_.empty()) EmitLayout(kNewline);
        ++at_;
        if (open_.empty()) StartLine();
        return;
      default:
        if (llvm::isDigit(c) || (c == '.' && llvm::isDigit(Peek(1)))) return Number();
        if (IsWordByte(c)) return Word();
        return IsQuote(c) ? String() : Operator();
    }
  }

  void FailCharacter(char32_t code, Span span) {
    std::string number =
        Str("U+", llvm::utohexstr(code, /*LowerCase=*/false, /*Width=*/code > 0xFFFF ? 0 : 4));
    bool control = code < ' ' || (0x7F <= code && code < 0xA0);
    Fail(span,
         control ? Str("invalid character ", number) : Str("invalid character '", span, "' (", number, ")"));
  }

  void Word() {
    while (IsWordByte(Peek())) {
      const char* first = at_++;
      if (llvm::isASCII(*first)) continue;
      Span character(first, llvm::getNumBytesForUTF8(*first));
      const llvm::UTF8* bytes = character.bytes_begin();
      llvm::UTF32 code = 0;
      llvm::convertUTF8Sequence(&bytes, character.bytes_end(), &code, llvm::strictConversion);
      if (!IsNameCharacter(code, first == start_)) return FailCharacter(code, character);
      at_ = character.end();
    }
    IsQuote(Peek()) && IsStringPrefix(scanned()) ? String() : Emit(KindOfWord(scanned()));
  }

  /// Skips digits, each of which may follow one underscore. Tells whether there were any.
  bool Digits(unsigned radix) {
    const char* first = at_;
    while (llvm::hexDigitValue(Peek(Peek() == '_')) < radix) ++at_;
    return at_ != first;
  }

  /// Skips a decimal number of any kind.
  TokenKind Decimal() {
    TokenKind kind = kInt;
    Digits(10);
    if (Accept('.')) {
      kind = kFloat;
      if (Peek() != '_') Digits(10);
    }
    int exponent = Peek(1) == '+' || Peek(1) == '-' ? 2 : 1;
    if (llvm::toLower(Peek()) == 'e' && llvm::isDigit(Peek(exponent))) {
      kind = kFloat;
      at_ += exponent;
      Digits(10);
    }
    return Accept('j') || Accept('J') ? kImaginary : kind;
  }

  void Number() {
    char base = *at_ == '0' ? llvm::toLower(Peek(1)) : '\0';
    unsigned radix = base == 'x' ? 16 : base == 'o' ? 8 : base == 'b' ? 2 : 10;
    if (radix != 10) at_ += 2;
    TokenKind kind = radix == 10 ? Decimal() : kInt;
    bool has_digits = radix == 10 || Digits(radix);
    // A keyword may touch a number, as in `1if x else 2`.
    StringRef suffix = rest().take_while(IsWordByte);
    if (!has_digits || (!suffix.empty() && KindOfWord(suffix) == kName)) {
      at_ = suffix.end();
      return Fail(scanned(), Str("invalid number '", scanned(), "'"));
    }
    if (kind == kInt && radix == 10 && *start_ == '0' && !scanned().ltrim("0_").empty())
      return Fail(scanned(), "an integer cannot have leading zeros; use the prefix 0o for octal");
    Emit(kind);
  }

  /// Starts at the opening quote. The prefix has been scanned.
  void String() {
    StringRef quotes(at_, Peek(1) == *at_ && Peek(2) == *at_ ? 3 : 1);
    at_ = quotes.end();
    Span opening = scanned();
    if (StringPrefix prefix = StringPrefix::Of(opening); prefix.format) {
      open_.push_back({Opening::kText, opening, quotes, prefix.raw});
      return Emit(kFormatStart);
    }
    while (at_ != end_ && (*at_ != '\n' || quotes.size() == 3)) {
      if (*at_ == quotes[0] && Accept(quotes)) return Emit(kString);
      at_ += *at_ == '\\' && Peek(1) ? 2 : 1;
    }
    if (!open_.empty() && open_.back().quotes == quotes) return FailUnclosed();
    Fail(opening, quotes.size() == 3 ? "unterminated triple-quoted string" : "unterminated string");
  }

  /// Skips to the next thing in an f-string that is not text.
  void SkipFormatText(const Opening& top) {
    while (at_ != end_ && !rest().starts_with(top.quotes) && (*at_ != '\n' || top.quotes.size() == 3)) {
      if (*at_ == '{' || *at_ == '}') {
        if (top.mode == Opening::kSpec || Peek(1) != *at_) return;
        at_ += 2;
      } else if (!top.raw && Accept("\\N{")) {
        while (llvm::isAlnum(Peek()) || Peek() == ' ' || Peek() == '-') ++at_;
        Accept('}');
      } else {
        at_ += *at_ == '\\' && Peek(1) && Peek(1) != '{' && Peek(1) != '}' ? 2 : 1;
      }
    }
  }

  void FormatText() {
    Opening& top = open_.back();
    SkipFormatText(top);
    if (at_ != start_) return Emit(kFormatText);
    if (Accept('{')) {
      open_.push_back({Opening::kField, scanned(), top.quotes, top.raw});
      Emit("{"_t);
    } else if (top.mode == Opening::kSpec && (*at_ == '}' || *at_ == '\n')) {
      top.mode = Opening::kField;
    } else if (top.mode == Opening::kText && Accept(top.quotes)) {
      open_.pop_back();
      Emit(kFormatEnd);
    } else if (Accept('}')) {
      Fail(scanned(), "a single '}' is not allowed in an f-string; write '}}'");
    } else {
      FailUnclosed();
    }
  }

  void Close(char opener) {
    if (open_.empty()) return Fail(scanned(), Str("unmatched '", scanned(), "'"));
    Span opening = open_.pop_back_val().span;
    if (opening[0] != opener)
      Fail(scanned(), Str("closing '", scanned(), "' does not match opening '", opening, "'"));
  }

  void Operator() {
    switch (char c = *at_++) {
      case '(':
      case '[':
      case '{': open_.push_back({Opening::kBracket, scanned()}); break;
      case ')': Close('('); break;
      case ']': Close('['); break;
      case '}': Close('{'); break;
      case ',':
      case ';':
      case '~': break;
      case '.': Accept(".."); break;
      case '-': Accept('>') || Accept('='); break;
      case ':':
        if (!open_.empty() && open_.back().mode == Opening::kField)
          open_.back().mode = Opening::kSpec;
        else
          Accept('=');
        break;
      case '*':
      case '/':
      case '<':
      case '>': Accept(c); [[fallthrough]];
      case '+':
      case '%':
      case '@':
      case '&':
      case '|':
      case '^':
      case '=':
      case '!': Accept('='); break;
      default: return FailCharacter(c, scanned());
    }
    if (!tokens_.error) Emit(KindOf(scanned()));
  }

  const char* at_;
  const char* end_;
  const char* start_ = at_;  ///< Of the token being scanned.
  SmallVector<Opening, 8> open_;
  SmallVector<Indentation, 8> indents_{Indentation{}};
  Tokens tokens_;
};

}  // namespace

std::string Spelling(TokenKind kind) {
  std::string text;
  for (; kind; kind >>= 8) text.insert(text.begin(), static_cast<char>(kind));
  return text;
}

Tokens Tokenize(StringRef source) { return Lexer(source).Run(); }

}  // namespace sorus::python
