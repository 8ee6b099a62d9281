#include "ir/scanner.h"

#include <algorithm>
#include <charconv>
#include <iterator>

#include "ir/limits.h"
#include "llvm/ADT/StringExtras.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kExpected{"syntax-error", "expected {0}"};

/// The length of the T that starts the text, or 0.
template <typename T>
size_t Read(StringRef text, T& value) {
  auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() ? end - text.begin() : 0;
}

template <AnyHalf T>
size_t Read(StringRef text, T& value) {
  double wide = 0;
  size_t length = Read(text, wide);
  value = T(wide);
  return length;
}

}  // namespace

bool IsNameCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || !llvm::isASCII(c); }

void Scanner::SkipSpace() {
  while ((rest_ = rest_.ltrim()).starts_with("#")) rest_ = rest_.drop_until([](char c) { return c == '\n'; });
}

StringRef Scanner::Advance(size_t count) {
  StringRef word = rest_.take_front(count);
  rest_ = rest_.drop_front(count);
  if (count) last_end_ = word.end();
  SkipSpace();
  return word;
}

StringRef Scanner::NextName() const { return rest_.take_while(IsNameCharacter); }

bool Scanner::Peek(StringRef word) const {
  return IsNameCharacter(word[0]) ? NextName() == word : rest_.starts_with(word);
}

bool Scanner::Take(StringRef word) { return Peek(word) && !Advance(word.size()).empty(); }

Status Scanner::Expect(StringRef word) { return Take(word) ? Status(Ok()) : Expected(Str('\'', word, '\'')); }

StringRef Scanner::TakeName() { return Advance(NextName().size()); }

Result<std::string> Scanner::TakeNameOrText() {
  if (Peek("\"")) return TakeText();
  if (NextName().empty()) return Expected("a name");
  return TakeName().str();
}

Result<std::string> Scanner::TakeText() {
  if (!Peek("\"") && !Peek("'")) return Expected("text in quotes");
  std::string text;
  for (size_t i = 1; i < rest_.size() && rest_[i] != '\n'; ++i) {
    unsigned code = 0;
    if (rest_[i] == rest_[0]) {
      Advance(i + 1);
      return text;
    }
    if (rest_[i] != '\\' || ++i == rest_.size()) {
      text += rest_[std::min(i, rest_.size() - 1)];
    } else if (rest_[i] == 'u' && !rest_.substr(i + 1, 4).getAsInteger(16, code) && code < 0x80) {
      text += static_cast<char>(code);
      i += 4;
    } else if (rest_[i] == 'n') {
      text += '\n';
    } else if (StringRef("\\\"'").contains(rest_[i])) {
      text += rest_[i];
    } else {
      return kExpected(R"(one of the escapes \\, \", \', \n and \u0000 to \u007f)")
          .At(rest_.substr(i - 1, 2));
    }
  }
  return Expected("a closing quote on this line");
}

std::optional<Number> Scanner::TakeNumber() {
  if (Take("True")) return Number::Bool(true);
  if (Take("False")) return Number::Bool(false);
  double real = 0;
  int64_t integer = 0;
  size_t length = Read(rest_, real);
  if (!length || (length < rest_.size() && IsNameCharacter(rest_[length]))) return std::nullopt;
  bool whole = rest_.take_front(length).find_first_not_of("-0123456789") == StringRef::npos;
  if (whole && !Read(rest_, integer)) return std::nullopt;
  Advance(length);
  return whole ? Number::Int(integer) : Number::Float(real);
}

std::optional<NumberType> Scanner::TakeNumberType() {
  for (NumberType type : kPyNumbers)
    if (Take(ShortName(type))) return type;
  for (DType dtype : kAllDTypes)
    if (Take(ShortName(NumberType{dtype}))) return NumberType{dtype};
  return std::nullopt;
}

Result<Number> Scanner::TakeNumberOf(NumberType type) {
  SORUS_CHECK(Expect("("));
  SORUS_TRY(Number number, TakeElement(type));
  SORUS_CHECK(Expect(")"));
  return number;
}

Result<Number> Scanner::TakeElement(NumberType type) {
  // Each is read as its own type: through a double, a u64 would lose digits and an f32 would round twice.
  std::optional<Number> number = VisitDType(type.dtype, [&](auto value) -> std::optional<Number> {
    if constexpr (std::is_same_v<decltype(value), bool>) {
      if (value = Take("True"); !value && !Take("False")) return std::nullopt;
    } else if constexpr (AnyComplex<decltype(value)>) {
      if (Advance(Read(rest_, value.re)).empty() || !Take(",") || Advance(Read(rest_, value.im)).empty())
        return std::nullopt;
    } else if (Advance(Read(rest_, value)).empty()) {
      return std::nullopt;
    }
    return Number(type, value);
  });
  if (!number) return Expected(Str("a value of type ", ShortName(type)));
  return *number;
}

Status Scanner::TakeList(StringRef close, function_ref<Status()> item) {
  while (!Take(close)) {
    SORUS_CHECK(item());
    if (!Take(",") && !Peek(close)) return Expected(Str("',' or '", close, '\''));
  }
  return Ok();
}

Error Scanner::Expected(StringRef what) const {
  return kExpected(what).At(rest_.take_front(std::max<size_t>(NextName().size(), 1)));
}

Status Scanner::Nesting::Check() const {
  if (scanner_.depth_ <= limits::kBracketDepth) return Ok();
  return kUnsupported(Str("brackets nested more than ", limits::kBracketDepth, " deep"))
      .At(scanner_.rest_.take_front(1));
}

}  // namespace sorus
