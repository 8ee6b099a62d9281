#include "frontend/python/characters.h"

#include <utility>

#include "frontend/python/lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Unicode.h"

namespace sorus::python {
namespace {

/// The spaces, punctuation and symbols that keyboards and word processors produce.
constexpr std::pair<char32_t, char32_t> kSymbols[] = {
    {0x80, 0xA9},      {0xAB, 0xB4},     {0xB6, 0xB6},     {0xB8, 0xB9},     {0xBB, 0xBF},
    {0xD7, 0xD7},      {0xF7, 0xF7},     {0x37E, 0x37E},   {0x1680, 0x1680}, {0x2000, 0x203E},
    {0x2041, 0x2053},  {0x2055, 0x2070}, {0x2072, 0x207E}, {0x2080, 0x208F}, {0x20A0, 0x20CF},
    {0x2150, 0x215F},  {0x2189, 0x2BFF}, {0x2E00, 0x3004}, {0x3008, 0x3020}, {0xE000, 0xF8FF},
    {0xFF01, 0xFF0F},  {0xFF1A, 0xFF20}, {0xFF3B, 0xFF3E}, {0xFF5B, 0xFF64}, {0xFFE0, 0xFFFF},
    {0x1F000, 0x1FBEF}};

constexpr char32_t kMaxCodePoint = 0x10FFFF;

void AppendUtf8(char32_t code, SmallVectorImpl<char>& out) {
  constexpr uint8_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  out.push_back(static_cast<char>(kLeads[trailing] | code >> 6 * trailing));
  while (trailing--) out.push_back(static_cast<char>(0x80 | (code >> 6 * trailing & 0x3F)));
}

/// Consumes the escape that `text` starts with. Of one that Python does not know, it takes the backslash.
Result<char32_t> ConsumeEscape(Span& text, bool bytes) {
  constexpr StringRef kLetters = "\\'\"abfnrtv", kValues = "\\'\"\a\b\f\n\r\t\v";
  auto consume = [&](size_t size, char32_t code) {
    text = text.drop_front(size);
    return code;
  };
  char letter = text.size() > 1 ? text[1] : '\0';
  if (size_t index = kLetters.find(letter); index != StringRef::npos) return consume(2, kValues[index]);
  uint32_t code = 0;
  StringRef octal = text.substr(1, 3).take_while([](char c) { return '0' <= c && c <= '7'; });
  if (!octal.getAsInteger(8, code)) return consume(1 + octal.size(), code);
  if (letter == 'x' || (!bytes && llvm::toLower(letter) == 'u')) {
    size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    StringRef digits = text.substr(2, count).take_while(llvm::isHexDigit);
    Span escape = text.take_front(2 + digits.size());
    if (digits.size() < count || digits.getAsInteger(16, code))
      return kSyntaxError(Str("the escape \\", letter, " needs ", count, " hexadecimal digits")).At(escape);
    if (code > kMaxCodePoint) return kSyntaxError(Str(escape, " is beyond the range of Unicode")).At(escape);
    return consume(escape.size(), code);
  }
  if (letter != 'N' || bytes) return consume(1, '\\');
  size_t close = text.find('}');
  if (!text.starts_with("\\N{") || close == StringRef::npos)
    return kSyntaxError("the escape \\N needs a character's name in braces").At(text.take_front(2));
  StringRef name = text.slice(3, close);
  if (auto named = llvm::sys::unicode::nameToCodepointStrict(name.upper())) return consume(close + 1, *named);
  return kSyntaxError(Str("unknown Unicode character name '", name, "'")).At(text.take_front(close + 1));
}

}  // namespace

bool IsNameCharacter(char32_t code) {
  namespace unicode = llvm::sys::unicode;
  return unicode::isPrintable(static_cast<int>(code)) && !unicode::isFormatting(static_cast<int>(code)) &&
         llvm::none_of(kSymbols, [&](auto range) { return range.first <= code && code <= range.second; });
}

StringPrefix StringPrefix::Of(StringRef literal) {
  StringRef letters = literal.take_while(llvm::isAlpha);
  return {letters.contains_insensitive('r'), letters.contains_insensitive('b'),
          letters.contains_insensitive('f')};
}

Status DecodeString(Span text, StringPrefix prefix, SmallVectorImpl<char>& out) {
  if (prefix.bytes && !llvm::isASCII(text))
    return kSyntaxError("bytes can only contain ASCII characters").At(text);
  while (!text.empty()) {
    char c = text.front();
    if (c != '\\' || prefix.raw) {
      out.push_back(c);
      // The lexer leaves only doubled braces in the text of an f-string.
      text = text.substr(prefix.format && (c == '{' || c == '}') ? 2 : 1);
    } else if (!text.consume_front("\\\n")) {
      SORUS_TRY(char32_t code, ConsumeEscape(text, prefix.bytes));
      prefix.bytes ? out.push_back(static_cast<char>(code)) : AppendUtf8(code, out);
    }
  }
  return Ok{};
}

}  // namespace sorus::python
