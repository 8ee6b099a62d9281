#include "runtime/number.h"

#include <array>
#include <charconv>
#include <cmath>

namespace sorus {
namespace {

template <typename T>
std::string FloatToString(T x) {
  if (std::isnan(x)) return "nan";
  if (std::isinf(x)) return x < 0 ? "-inf" : "inf";
  constexpr double kLeastWithExponent = std::is_same_v<T, float> ? 1e6 : 1e16;
  bool fixed = x == 0 || (std::abs(x) >= 1e-4 && std::abs(x) < kLeastWithExponent);
  std::array<char, 32> buffer{};
  auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), x, format).ptr);
  return fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string ToString(Number number) {
  switch (number.dtype()) {
    case DType::kBool: return number.As<bool>() ? "True" : "False";
    case DType::kF32: return FloatToString(number.As<float>());
    case DType::kF64: return FloatToString(number.As<double>());
    case DType::kU64: return std::to_string(number.As<uint64_t>());
    default: return std::to_string(number.As<int64_t>());
  }
}

}  // namespace sorus
