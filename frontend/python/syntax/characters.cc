#include "frontend/python/syntax/characters.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "frontend/python/syntax/lexer.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Unicode.h"

namespace sorus::python {
namespace {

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

bool IsNameCharacter(char32_t code, bool is_first) {
  // Unicode's Other_ID_Start and Other_ID_Continue.
  if (llvm::is_contained({U'\u1885', U'\u1886', U'\u2118', U'\u212E'}, code)) return true;
  if (llvm::is_contained({U'\u00B7', U'\u0387', U'\u19DA'}, code) || (0x1369 <= code && code <= 0x1371))
    return !is_first;
  switch (utf8proc_category(static_cast<int32_t>(code))) {
    case UTF8PROC_CATEGORY_LU:
    case UTF8PROC_CATEGORY_LL:
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LM:
    case UTF8PROC_CATEGORY_LO:
    case UTF8PROC_CATEGORY_NL: return true;
    case UTF8PROC_CATEGORY_MN:
    case UTF8PROC_CATEGORY_MC:
    case UTF8PROC_CATEGORY_ND:
    case UTF8PROC_CATEGORY_PC: return !is_first;
    default: return false;
  }
}

std::string NormalName(StringRef name) {
  std::unique_ptr<uint8_t, void (*)(void*)> normal(
      utf8proc_NFKC(reinterpret_cast<const uint8_t*>(name.str().c_str())), std::free);
  if (!normal) throw std::bad_alloc();
  return reinterpret_cast<const char*>(normal.get());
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
