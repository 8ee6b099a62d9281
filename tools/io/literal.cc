#include "tools/io/literal.h"

#include <vector>

#include "frontend/python/syntax/characters.h"
#include "llvm/ADT/APInt.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Regex.h"
#include "runtime/values/format.h"

namespace sorus {
namespace {

constexpr int kMaxDepth = 100;

constexpr Diag<std::string, std::string> kExpected{"bad-literal", "expected {0} {1}"};
constexpr Diag<> kBadKey{"bad-literal", "a list, dict or array cannot be the key of a dict"};

/// Gives nothing if `word` is not a number.
std::optional<Result<Datum>> ParseNumber(StringRef word) {
  static const llvm::Regex kInt("^(0(_?0)*|[1-9](_?[0-9])*|0x(_?[0-9a-f])+|0o(_?[0-7])+|0b(_?[01])+)$");
  static const std::string kDigits = "[0-9](_?[0-9])*";
  static const std::string kReal =
      Str("((", kDigits, "\\.?|(", kDigits, ")?\\.", kDigits, ")(e[-+]?", kDigits, ")?|inf|nan)");
  static const llvm::Regex kFloat("^" + kReal + "$"), kComplex(Str("^(", kReal, " *[-+] *)?", kReal, "j$"));
  StringRef magnitude = word;
  bool negative = magnitude.consume_front("-");
  if (!negative) magnitude.consume_front("+");
  std::string text = magnitude.ltrim().lower();
  if (SmallVector<StringRef> parts; text.ends_with('j') && kComplex.match(text, &parts)) {
    auto value = [](StringRef part) {
      std::string digits = part.str();
      std::erase(digits, '_');
      return std::strtod(digits.c_str(), nullptr);
    };
    StringRef real = parts[1].trim();
    Complex<double> z{0, value(StringRef(text).drop_front(parts[1].size()).drop_back())};
    if (real.empty()) return Number(kPyComplex, negative ? -z : z);
    Complex<double> first{(negative ? -1 : 1) * value(real.drop_back().trim()), 0};
    return Number(kPyComplex, real.ends_with("-") ? first - z : first + z);
  }
  bool is_int = kInt.match(text);
  if (!is_int && !kFloat.match(text)) return std::nullopt;
  std::erase(text, '_');
  if (llvm::APInt value; is_int && !StringRef(text).getAsInteger(0, value)) {
    if (value.ugt(uint64_t{INT64_MAX} + negative)) return kUnsupported(Str(word, " does not fit in int64"));
    return Number(kPyInt, negative ? -value.getZExtValue() : value.getZExtValue());
  }
  if (llvm::all_of(text, llvm::isDigit)) return std::nullopt;  // Python refuses 007.
  double value = 0;
  llvm::to_float(text, value);
  return Number::Float(negative ? -value : value);
}

bool IsHashable(const Datum& value) {
  const Items* items = value.items();
  return items ? items->kind == Compound::kTuple && llvm::all_of(items->values, IsHashable) : !value.array();
}

/// As in Python, a repeated key keeps its first place and takes its last value.
Result<Datum> MakeDict(ArrayRef<Datum> pairs) {
  std::vector<Datum> unique;
  llvm::StringMap<size_t> places;
  for (; !pairs.empty(); pairs = pairs.drop_front(2)) {
    if (!IsHashable(pairs[0])) return kBadKey();
    auto [place, fresh] = places.try_emplace(Repr(pairs[0]), unique.size());
    if (fresh) llvm::append_range(unique, pairs.take_front(2));
    unique[place->second + 1] = pairs[1];
  }
  return Datum(Compound::kDict, std::move(unique));
}

class LiteralParser {
 public:
  LiteralParser(StringRef text, WordReader read_word) : rest_(text), read_word_(read_word) {}

  Result<Datum> Parse() {
    SORUS_TRY(Datum value, Value(0));
    if (!rest_.trim().empty()) return Expected("nothing more");
    return value;
  }

 private:
  bool Take(StringRef token) { return (rest_ = rest_.ltrim()).consume_front(token); }

  Error Expected(const std::string& what) const {
    return kExpected(what, rest_.empty() ? "at the end" : Str("before \"", rest_.take_front(20).trim(), '"'));
  }

  Result<Datum> Value(int depth, bool is_key = false) {
    if (depth > kMaxDepth) return kUnsupported(Str("brackets nested more than ", kMaxDepth, " deep"));
    if (Take("(")) return Bracketed(Compound::kTuple, ")", depth + 1);
    if (Take("[")) return Bracketed(Compound::kList, "]", depth + 1);
    if (Take("{")) return Bracketed(Compound::kDict, "}", depth + 1);
    for (StringRef quote : {"'''", R"(""")", "'", "\""})
      if (Take(quote)) return String(quote);
    for (StringRef prefix : {"b'", "b\"", "r'", "r\""})
      if (Take(prefix)) return kUnsupported("strings with a prefix");
    StringRef word = TakeWord(is_key);
    if (word.empty()) return Expected("a value");
    if (word == "None") return Datum();
    if (word == "True" || word == "False") return Number::Bool(word == "True");
    if (auto number = ParseNumber(word)) return *number;
    return read_word_(word);
  }

  StringRef TakeWord(bool is_key) {
    size_t size = 0;
    for (int open = 0; size < rest_.size(); ++size) {
      char c = rest_[size];
      open += StringRef("([{").contains(c) - StringRef(")]}").contains(c);
      if (open < 0 || (open == 0 && (c == ',' || (is_key && c == ':')))) break;
    }
    return std::exchange(rest_, rest_.drop_front(size)).take_front(size).rtrim();
  }

  Result<Datum> Bracketed(Compound kind, StringRef close, int depth) {
    bool dict = kind == Compound::kDict, comma = true;
    std::vector<Datum> values;
    for (; !Take(close); comma = Take(",")) {
      if (!comma) return Expected(Str("',' or '", close, "'"));
      SORUS_TRY(values.emplace_back(), Value(depth, dict));
      if (!dict) continue;
      if (values.size() == 1 && (Take(",") || Take(close))) return kUnsupported("sets");
      if (!Take(":")) return Expected("':'");
      SORUS_TRY(values.emplace_back(), Value(depth));
    }
    if (dict) return MakeDict(values);
    if (kind == Compound::kTuple && values.size() == 1 && !comma) return values[0];
    return Datum(kind, std::move(values));
  }

  Result<Datum> String(StringRef quote) {
    const char* start = rest_.begin();
    while (!rest_.consume_front(quote)) {
      if (rest_.empty()) return Expected(Str("a closing ", quote));
      rest_ = rest_.substr(rest_[0] == '\\' ? 2 : 1);
    }
    llvm::SmallString<32> text;
    SORUS_CHECK(python::DecodeString(StringRef(start, rest_.begin() - quote.size() - start), {}, text));
    return Datum(std::string(text));
  }

  StringRef rest_;
  WordReader read_word_;
};

}  // namespace

Result<Datum> ParseLiteral(StringRef text, WordReader read_word) {
  return LiteralParser(text, read_word).Parse();
}

}  // namespace sorus
