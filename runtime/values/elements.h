// The C++ types of the elements that C++ lacks, and how any element converts to any other.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace sorus {

/// A 16-bit float is only a storage format: it is computed as a float, and rounded after each operation.
struct Half {
  Half() = default;
  explicit Half(double x) : stored(static_cast<_Float16>(x)) {}
  operator float() const { return stored; }
  _Float16 stored;
};

/// The upper half of a float.
struct BFloat {
  BFloat() = default;
  explicit BFloat(double x) {
    auto wide = std::bit_cast<uint32_t>(static_cast<float>(x));
    bits = (x != x ? wide | 0x400000 : wide + 0x7FFF + (wide >> 16 & 1)) >> 16;  // Ties go to even.
  }
  operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
  uint16_t bits;
};

/// Unlike std::complex, this multiplies by the plain formula, as NumPy and Python do.
template <typename T>
struct Complex {
  T re, im;

  friend bool operator==(Complex, Complex) = default;
  Complex operator-() const { return {-re, -im}; }
  Complex operator+(Complex z) const { return {re + z.re, im + z.im}; }
  Complex operator-(Complex z) const { return {re - z.re, im - z.im}; }
  Complex operator*(Complex z) const { return {(re * z.re) - (im * z.im), (re * z.im) + (im * z.re)}; }
};

template <typename T>
concept AnyHalf = std::same_as<T, Half> || std::same_as<T, BFloat>;
template <typename T>
concept AnyComplex = requires(T z) { z.im; };

/// The type in which an element is computed.
template <typename T>
using Widened = std::conditional_t<AnyHalf<T>, float, T>;

/// Converts as `astype` does. NumPy leaves a float outside the integer's range undefined; here it goes
/// through the least int64, as it does on x86.
template <typename To, typename From>
To Convert(From x) {
  if constexpr (std::same_as<To, From>) {
    return x;
  } else if constexpr (AnyHalf<From>) {
    return Convert<To, float>(x);
  } else if constexpr (AnyComplex<To> && AnyComplex<From>) {
    return {Convert<decltype(To::re)>(x.re), Convert<decltype(To::re)>(x.im)};
  } else if constexpr (AnyComplex<To>) {
    return {Convert<decltype(To::re)>(x), 0};
  } else if constexpr (AnyComplex<From>) {
    return std::same_as<To, bool> ? Convert<To>(x != From{}) : Convert<To>(x.re);
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    if (std::same_as<To, uint64_t> && x >= 0x1p63 && x < 0x1p64) return static_cast<To>(x);
    bool fits = x >= -0x1p63 && x < 0x1p63;
    return static_cast<To>(fits ? static_cast<int64_t>(x) : std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(x);
  }
}

}  // namespace sorus
