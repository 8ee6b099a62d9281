#include "runtime/values/number.h"

#include <array>
#include <charconv>
#include <cmath>

namespace sorus {
namespace {

template <typename T>
std::string FloatToString(T x, double least_with_exponent) {
  if (std::isnan(x)) return "nan";
  if (std::isinf(x)) return x < 0 ? "-inf" : "inf";
  bool fixed = x == 0 || (std::abs(x) >= 1e-4 && std::abs(x) < least_with_exponent);
  std::array<char, 32> buffer{};
  auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), x, format).ptr);
  return fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string ComplexToString(Number z) {
  auto part = [](Number x) {
    std::string text = ToString(x);
    return text.ends_with(".0") ? text.substr(0, text.size() - 2) : text;
  };
  std::string re = part(z.real()), im = part(z.imag());
  return re == "0" ? im + "j" : "(" + re + (im[0] == '-' ? "" : "+") + im + "j)";
}

}  // namespace

double ShortestDecimal(Number half) {
  auto x = half.As<double>();
  for (int digits = 0; std::isfinite(x); ++digits) {
    std::array<char, 32> text{};
    double decimal = 0;
    char* end = std::to_chars(text.begin(), text.end(), x, std::chars_format::scientific, digits).ptr;
    std::from_chars(text.data(), end, decimal);
    if (Number(half.type(), decimal) == half) return decimal;
  }
  return x;
}

std::string ToString(Number number) {
  switch (number.dtype()) {
    case DType::kBool: return number.As<bool>() ? "True" : "False";
    case DType::kF16:
    case DType::kBF16: return FloatToString(ShortestDecimal(number), 1e3);
    case DType::kF32: return FloatToString(number.As<float>(), 1e6);
    case DType::kF64: return FloatToString(number.As<double>(), 1e16);
    case DType::kC64:
    case DType::kC128: return ComplexToString(number);
    case DType::kU64: return std::to_string(number.As<uint64_t>());
    default: return std::to_string(number.As<int64_t>());
  }
}

}  // namespace sorus
