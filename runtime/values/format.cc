#include "runtime/values/format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/values/format_spec.h"

namespace sorus {
namespace {

// The defaults of np.set_printoptions.
constexpr int kPrecision = 8;
constexpr int kLineWidth = 75;
constexpr int kThreshold = 1000;
constexpr int kEdgeItems = 3;

using Words = std::vector<std::string>;

/// The distance of the end of `text` from the start of its line.
size_t Column(const std::string& text) { return text.size() - (text.rfind('\n') + 1); }

size_t Widest(const Words& words) { return std::ranges::max(words, {}, &std::string::size).size(); }

/// A finite float as `whole`.`fraction`, then perhaps an exponent such as "e+07".
struct Digits {
  template <typename T, typename... Precision>
  Digits(T x, std::chars_format format, Precision... precision) {
    std::array<char, 64> buffer{};
    std::string_view text(buffer.data(),
                          std::to_chars(buffer.begin(), buffer.end(), x, format, precision...).ptr);
    size_t e = std::min(text.find('e'), text.size());
    size_t point = std::min(text.find('.'), e);
    whole = text.substr(0, point);
    if (point < e) fraction = text.substr(point + 1, e - point - 1);
    exponent = text.substr(e);
  }

  std::string whole, fraction, exponent;
};

/// The fewest digits that identify `x`, rounded to at most kPrecision after the point.
template <typename T>
Digits Shortest(T x, std::chars_format format) {
  Digits digits(x, format);
  if (digits.fraction.size() <= kPrecision) return digits;
  digits = Digits(x, format, kPrecision);
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

template <typename T>
bool NeedsExponent(const std::vector<T>& values, DType dtype) {
  T least = INFINITY, most = 0;
  for (T x : values) {
    if (!std::isfinite(x) || x == 0) continue;
    least = std::min(least, std::abs(x));
    most = std::max(most, std::abs(x));
  }
  return most >= (IsHalf(dtype)    ? 1e3
                  : sizeof(T) == 4 ? 1e6
                                   : 1e8) ||
         least < static_cast<T>(1e-4) || most / least > 1000;
}

/// A half is passed in as its shortest decimal. To print more digits than that needs its exact value.
template <std::floating_point T>
T Exact(T x, DType dtype) {
  return IsHalf(dtype) ? Number({dtype}, x).As<T>() : x;
}

/// Gives all finite values one notation, and the same width after the point.
template <std::floating_point T>
Words Spell(const std::vector<T>& values, DType dtype) {
  bool scientific = NeedsExponent(values, dtype);
  auto format = scientific ? std::chars_format::scientific : std::chars_format::fixed;
  size_t fraction_width = 0, exponent_width = 0;
  for (T x : values) {
    if (!std::isfinite(x)) continue;
    Digits digits = Shortest(x, format);
    fraction_width = std::max(fraction_width, digits.fraction.size());
    exponent_width = std::max(exponent_width, digits.exponent.size());
  }
  Words words;
  for (T x : values) {
    if (!std::isfinite(x)) {
      words.push_back(ToString(Number({dtype}, x)));
      continue;
    }
    Digits digits = Shortest(x, format);
    if (scientific) {
      if (digits.fraction.size() < fraction_width)
        digits = Digits(Exact(x, dtype), format, static_cast<int>(fraction_width));
      digits.exponent.insert(2, exponent_width - std::min(exponent_width, digits.exponent.size()), '0');
    }
    digits.fraction.resize(fraction_width, ' ');
    words.push_back(absl::StrCat(digits.whole, ".", digits.fraction, digits.exponent));
  }
  return words;
}

template <std::integral T>
Words Spell(const std::vector<T>& values, DType dtype) {
  Words words;
  for (T x : values) words.push_back(ToString(Number({dtype}, x)));
  return words;
}

template <AnyHalf T>
Words Spell(const std::vector<T>& values, DType dtype) {
  std::vector<double> decimals;
  decimals.reserve(values.size());
  for (T x : values) decimals.push_back(ShortestDecimal({{dtype}, x}));
  return Spell(decimals, dtype);
}

/// The real parts line up among themselves, and so do the imaginary ones.
template <typename T>
Words Spell(const std::vector<Complex<T>>& values, DType dtype) {
  std::vector<T> parts[2];
  for (Complex<T> z : values) parts[0].push_back(z.re), parts[1].push_back(z.im);
  Words words = Spell(parts[0], PartOf(dtype)), imaginary = Spell(parts[1], PartOf(dtype));
  for (std::string& word : imaginary) {
    if (word[0] != '-') word.insert(0, "+");
    word.insert(word.find_last_not_of(' ') + 1, "j");
  }
  for (size_t i = 0, width = Widest(imaginary); i < words.size(); ++i)
    words[i].append(width - imaginary[i].size(), ' ').append(imaginary[i]);
  return words;
}

/// Lays out the elements of an array in nested brackets, as np.array2string does.
class ArrayPrinter {
 public:
  /// The text will follow `prefix`, and must leave room on its lines for `suffix_width` more characters.
  ArrayPrinter(const Array& array, std::string prefix, size_t suffix_width, std::string_view comma)
      : array_(array), text_(std::move(prefix)), width_(kLineWidth - suffix_width), comma_(comma) {}

  std::string Print() && {
    if (array_.size() == 0) return text_ + "[]";
    VisitDType(array_.dtype(), [&](auto zero) {
      std::vector<decltype(zero)> shown;
      Collect(0, 0, shown);
      words_ = Spell(shown, array_.dtype());
    });
    if (rank() == 0) return text_ + words_[0];
    size_t width = array_.dtype() == DType::kBool ? std::string_view("False").size() : Widest(words_);
    for (std::string& word : words_) word.insert(0, width - word.size(), ' ');
    PrintAxis(0);
    return std::move(text_);
  }

 private:
  static constexpr int64_t kGap = -1;

  size_t rank() const { return array_.shape().size(); }

  /// The indices to show along an axis, with kGap in place of those left out.
  std::vector<int64_t> Shown(size_t axis) const {
    int64_t size = array_.shape()[axis];
    bool summarise = array_.size() > kThreshold && size > 2 * kEdgeItems;
    std::vector<int64_t> indices;
    for (int64_t i = 0; i < size; ++i) {
      if (summarise && i == kEdgeItems) {
        indices.push_back(kGap);
        i = size - kEdgeItems;
      }
      indices.push_back(i);
    }
    return indices;
  }

  template <typename T>
  void Collect(size_t axis, int64_t offset, std::vector<T>& shown) const {
    if (axis == rank()) return shown.push_back(array_.elements<T>()[offset]);
    for (int64_t i : Shown(axis))
      if (i != kGap) Collect(axis + 1, offset * array_.shape()[axis] + i, shown);
  }

  void PrintAxis(size_t axis) {
    text_ += '[';
    std::string indent(Column(text_), ' ');
    size_t inner_axes = rank() - axis - 1;
    for (int64_t i : Shown(axis)) {
      if (i != 0) text_ += comma_;
      if (inner_axes == 0) {
        PrintWord(i == kGap ? "..." : words_[next_word_++], indent, i == 0);
        continue;
      }
      if (i != 0) text_.append(inner_axes, '\n').append(indent);
      if (i == kGap) {
        text_ += "...";
      } else {
        PrintAxis(axis + 1);
      }
    }
    text_ += ']';
  }

  /// Every line keeps room for all the closing brackets.
  void PrintWord(const std::string& word, const std::string& indent, bool first) {
    if (!first && Column(text_) + 1 + word.size() + rank() > width_) {
      text_.erase(text_.find_last_not_of(' ') + 1).append("\n").append(indent);
    } else if (!first) {
      text_ += ' ';
    }
    text_ += word;
  }

  const Array& array_;
  std::string text_;
  size_t width_;
  std::string_view comma_;
  Words words_;
  size_t next_word_ = 0;
};

std::string ArrayRepr(const Array& array) {
  if (std::optional<std::string> text = HostArrayFormat::Ask(array, /*is_repr=*/true)) return *text;
  constexpr std::string_view kPrefix = "array(";
  std::string text = ArrayPrinter(array, std::string(kPrefix), 1, ",").Print();
  DType dtype = array.dtype();
  bool empty = array.size() == 0;
  Words extras;
  if (empty ? array.shape().size() > 1 : array.size() > kThreshold)
    extras.push_back("shape=" + ShapeRepr(array.shape()));
  if (empty || (dtype != DType::kBool && dtype != DType::kI64 && PartOf(dtype) != DType::kF64))
    extras.push_back(std::string("dtype=").append(NumPyName(dtype)));
  if (extras.empty()) return text + ")";
  std::string tail = absl::StrJoin(extras, ", ") + ")";
  bool fits = Column(text) + 2 + tail.size() <= kLineWidth;
  return absl::StrCat(text, fits ? ", " : ",\n" + std::string(kPrefix.size(), ' '), tail);
}

std::string NumberRepr(Number number) {
  if (number.type().weak) return ToString(number);
  if (number.dtype() == DType::kBool) return absl::StrCat("np.", ToString(number), "_");
  std::string text = ToString(number);
  return absl::StrCat("np.", std::string(NumPyName(number.dtype())),
                      text[0] == '(' ? text : "(" + text + ")");
}

/// Characters beyond Latin-1 are all taken to be printable.
std::string StringRepr(const std::string& text) {
  char quote = text.find('\'') != std::string::npos && text.find('"') == std::string::npos ? '"' : '\'';
  std::string quoted(1, quote);
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t c = text[i], next = text[i + 1];
    if (c == quote || c == '\\') {
      quoted += {'\\', text[i]};
    } else if (c == '\n' || c == '\r' || c == '\t') {
      quoted += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (c < ' ' || c == 0x7F) {
      absl::StrAppend(&quoted, "\\x", absl::Hex(c, absl::kZeroPad2));
    } else if (c == 0xC2 && ((0x80 <= next && next <= 0xA0) || next == 0xAD)) {
      absl::StrAppend(&quoted, "\\x", absl::Hex(next));
      ++i;
    } else {
      quoted += text[i];
    }
  }
  return quoted + quote;
}

std::string ItemsRepr(const Items& items) {
  if (items.kind == Compound::kReference) {
    // A reference has a number only once a run has exported it.
    bool is_numbered = !items.values.empty() && items.values[0].number();
    return is_numbered ? absl::StrCat("<object ", Repr(items.values[0]), ">") : "<object>";
  }
  bool dict = items.kind == Compound::kDict;
  std::string text;
  for (size_t i = 0; i < items.values.size(); ++i)
    absl::StrAppend(&text, i == 0 ? "" : dict && i % 2 == 1 ? ": " : ", ", Repr(items.values[i]));
  if (dict) return absl::StrCat("{", text, "}");
  if (items.kind == Compound::kList) return absl::StrCat("[", text, "]");
  if (items.kind == Compound::kTagged) return absl::StrCat("tagged[", text, "]");
  return absl::StrCat("(", text, items.values.size() == 1 ? ",)" : ")");
}

/// Looks through unions.
const Datum* Live(const Datum* value) {
  const Items* items = value->items();
  if (!items || items->kind != Compound::kUnion) return value;
  return Live(&items->values[1 + items->values[0].number()->As<int64_t>()]);
}

bool IsFormatted(const Datum& value) { return value.items() && value.items()->kind == Compound::kText; }

std::string Formatted(const std::vector<Datum>& fields) {
  std::string text;
  for (size_t i = 0; i + 2 < fields.size(); i += 3)
    text += FormatValue(*Live(&fields[i]), Display(fields[i + 1]), Display(fields[i + 2])).value_or("?");
  return text;
}

thread_local constinit const HostArrayFormat* host_format = nullptr;

}  // namespace

HostArrayFormat::HostArrayFormat(Show show) : show_(show), outer_(std::exchange(host_format, this)) {}
HostArrayFormat::~HostArrayFormat() { host_format = outer_; }

std::optional<std::string> HostArrayFormat::Ask(const Array& array, bool is_repr) {
  return host_format ? host_format->show_(array, is_repr) : std::nullopt;
}

std::string Repr(const Datum& value) {
  const Datum& live = *Live(&value);
  if (live.number()) return NumberRepr(*live.number());
  if (live.array()) return ArrayRepr(*live.array());
  if (live.text() || IsFormatted(live)) return StringRepr(Display(live));
  return live.items() ? ItemsRepr(*live.items()) : "None";
}

std::string Display(const Datum& value) {
  const Datum& live = *Live(&value);
  if (live.text()) return *live.text();
  if (IsFormatted(live)) return Formatted(live.items()->values);
  if (!live.number() && !live.array()) return Repr(live);
  if (!live.shape().empty()) {
    std::optional<std::string> text = HostArrayFormat::Ask(*live.array(), /*is_repr=*/false);
    return text ? *text : ArrayPrinter(*live.array(), "", 0, "").Print();
  }
  Number number({live.dtype()});
  std::memcpy(number.data(), live.data(), ByteSize(live.dtype()));
  return ToString(number);
}

std::string ShapeRepr(std::span<const int64_t> shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "), shape.size() == 1 ? ",)" : ")");
}

}  // namespace sorus
