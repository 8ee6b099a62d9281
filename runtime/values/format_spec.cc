#include "runtime/values/format_spec.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "runtime/values/format.h"

namespace sorus {
namespace {

constexpr int kMaxWidth = 100'000;

bool StartsCharacter(char c) { return (c & 0xC0) != 0x80; }

/// [[fill]align][sign][#][0][width][grouping][.precision][type]
struct Spec {
  std::string_view fill;
  char align, sign, alternate, zero;
  int width;
  char grouping;
  int precision = -1;
  char type;

  bool Parse(std::string_view text) {
    auto take = [&](std::string_view choices) {
      char c = !text.empty() && choices.find(text[0]) != std::string_view::npos ? text[0] : '\0';
      text.remove_prefix(c != '\0');
      return c;
    };
    auto count = [&](int& value) {
      if (text.empty() || !std::isdigit(text[0])) return false;
      text.remove_prefix(std::from_chars(text.begin(), text.end(), value = kMaxWidth).ptr - text.begin());
      return true;
    };
    size_t first =
        text.empty() ? 0 : std::find_if(text.begin() + 1, text.end(), StartsCharacter) - text.begin();
    if (text.find_first_of("<>=^", first) == first) fill = text.substr(0, first), text.remove_prefix(first);
    align = take("<>=^"), sign = take("+- "), alternate = take("#"), zero = take("0");
    count(width);
    grouping = take(",_");
    if (take(".") && !count(precision)) return false;
    type = take("bdeEfFgGosxX%");
    return text.empty() && std::max(width, precision) < kMaxWidth;
  }

  std::string Pad(const std::string& lead, const std::string& body, char usual) const {
    auto missing =
        std::max<int64_t>(width - std::ssize(lead) - std::ranges::count_if(body, StartsCharacter), 0);
    char how = align ? align : zero && usual == '>' ? '=' : usual;
    auto padding = [&](int64_t count) {
      std::string text;
      while (count-- > 0) text += !fill.empty() ? fill : zero ? "0" : " ";
      return text;
    };
    int64_t before = how == '>' ? missing : how == '^' ? missing / 2 : 0, inside = how == '=' ? missing : 0;
    return padding(before) + lead + padding(inside) + body + padding(missing - before - inside);
  }

  /// `digits` is how many characters of the body come before any point or exponent.
  std::string Signed(bool negative, const std::string& prefix, std::string body, size_t digits,
                     size_t group) const {
    std::string lead = (negative ? "-" : sign == '+' ? "+" : sign == ' ' ? " " : "") + prefix;
    bool zeros_are_digits =
        grouping && digits > 0 && (align ? align == '=' && (fill == "0" || (fill.empty() && zero)) : zero);
    for (; zeros_are_digits && std::cmp_less(lead.size() + body.size() + ((digits - 1) / group), width);
         ++digits)
      body.insert(0, "0");
    for (; grouping && digits > group; digits -= group) body.insert(digits - group, 1, grouping);
    if (std::isupper(type))
      for (std::string* text : {&lead, &body}) std::ranges::transform(*text, text->begin(), ::toupper);
    return Pad(lead, body, '>');
  }
};

std::string Printf(char type, bool alternate, int precision, double x) {
  std::string pattern = std::string(alternate ? "%#.*" : "%.*") + type, text(precision + 400, '\0');
  text.resize(std::snprintf(text.data(), text.size(), pattern.c_str(), precision, x));
  return text;
}

std::string FormatFloat(const Spec& spec, double x) {
  int precision = spec.precision < 0 ? 6 : spec.precision;
  double size = std::abs(x) * (spec.type == '%' ? 100 : 1);
  std::string body;
  if (spec.type) {
    body = Printf(spec.type == '%' ? 'f' : std::tolower(spec.type), spec.alternate, precision, size);
  } else if (spec.precision < 0 || !std::isfinite(x)) {
    body = ToString(Number::Float(size));
  } else {
    // As 'g', but a number without an exponent must have room for a digit after its point.
    body = Printf('g', spec.alternate, precision, size);
    if (body.find_first_of(".e") == std::string::npos) {
      std::string scientific = Printf('e', false, std::max(precision, 1) - 1, size);
      size_t exponent = scientific.find('e'), last = scientific.find_last_not_of('0', exponent - 1);
      size_t kept = last == std::string::npos ? 1 : last + (scientific[last] != '.');
      body = std::ssize(body) < precision ? body + ".0" : scientific.erase(kept, exponent - kept);
    }
  }
  size_t digits = std::min(body.find_first_not_of("0123456789"), body.size());
  return spec.Signed(std::signbit(x) && !std::isnan(x), "", spec.type == '%' ? body + '%' : body, digits, 3);
}

std::string FormatInteger(const Spec& spec, Number x) {
  bool negative = IsSigned(x.dtype()) && x.As<int64_t>() < 0;
  int base = spec.type == 'b' ? 2 : spec.type == 'o' ? 8 : std::tolower(spec.type) == 'x' ? 16 : 10;
  std::array<char, 64> buffer{};
  std::string body(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), negative ? -x.As<uint64_t>() : x.As<uint64_t>(), base).ptr);
  return spec.Signed(negative, spec.alternate && base != 10 ? std::string{'0', spec.type} : "", body,
                     body.size(), base == 10 ? 3 : 4);
}

std::optional<std::string> FormatComplex(const Spec& spec, Number z) {
  if (std::string_view("eEfFgG").find(spec.type) == std::string_view::npos || spec.align == '=')
    return std::nullopt;
  Spec part = spec;
  part.width = 0;
  std::string text = FormatFloat(part, z.real().As<double>());
  part.sign = '+';
  return spec.Pad("", text + FormatFloat(part, z.imag().As<double>()) + "j", '>');
}

}  // namespace

std::optional<std::string> FormatValue(const Datum& value, std::string_view conversion,
                                       std::string_view text) {
  const Number* number = conversion.empty() ? value.number() : nullptr;
  std::string shown = conversion == "r" || conversion == "a" ? Repr(value) : Display(value);
  // NumPy formats its floats as Python's.
  if (text.empty())
    return !number || !IsInexact(number->dtype())
               ? shown
               : ToString(
                     {IsComplex(number->dtype()) ? kPyComplex : kPyFloat, number->As<Complex<double>>()});
  Spec spec{};
  if (!spec.Parse(text)) return std::nullopt;
  if (number && IsComplex(number->dtype())) return FormatComplex(spec, *number);
  if (number) {
    bool as_integer = !spec.type || std::string_view("bdoxX").find(spec.type) != std::string_view::npos;
    if (as_integer && !IsFloat(number->dtype()))
      return spec.precision < 0 ? std::optional(FormatInteger(spec, *number)) : std::nullopt;
    if (spec.type == 's' || (spec.type && as_integer)) return std::nullopt;
    return FormatFloat(spec, number->As<double>());
  }
  bool is_text =
      !conversion.empty() || value.text() || (value.items() && value.items()->kind == Compound::kText);
  if (!is_text || (spec.type && spec.type != 's') || spec.sign || spec.grouping || spec.align == '=')
    return std::nullopt;
  int seen = 0;
  if (spec.precision >= 0)
    shown.erase(
        std::ranges::find_if(shown, [&](char c) { return StartsCharacter(c) && ++seen > spec.precision; }),
        shown.end());
  return spec.Pad("", shown, '<');
}

}  // namespace sorus
