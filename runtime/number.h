// One number of any type, as a constant in a graph or a value at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>

#include "runtime/dtype.h"

namespace sorus {

/// Converts as `astype` does. NumPy leaves a float outside the integer's range undefined; here it goes
/// through the least int64, as it does on x86.
template <typename To, typename From>
To Convert(From x) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (std::is_same_v<To, uint64_t> && x >= 0x1p63 && x < 0x1p64) return static_cast<To>(x);
    bool fits = x >= -0x1p63 && x < 0x1p63;
    return static_cast<To>(fits ? static_cast<int64_t>(x) : std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(x);
  }
}

class Number {
 public:
  /// Zero.
  explicit Number(NumberType type) : type_(type) {}
  template <typename T>
  Number(NumberType type, T value) : type_(type) {
    VisitDType(type.dtype, [&](auto stored) {
      stored = Convert<decltype(stored)>(value);
      std::memcpy(&bits_, &stored, sizeof stored);
    });
  }
  static Number Bool(bool value) { return {kPyBool, value}; }
  static Number Int(int64_t value) { return {kPyInt, value}; }
  static Number Float(double value) { return {kPyFloat, value}; }

  NumberType type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  /// The element as it would lie in an array, followed by zeros.
  uint64_t bits() const { return bits_; }
  void* data() { return &bits_; }
  const void* data() const { return &bits_; }

  template <typename T>
  T As() const {
    return VisitDType(dtype(), [&](auto stored) {
      std::memcpy(&stored, &bits_, sizeof stored);
      return Convert<T>(stored);
    });
  }

  /// Compares representations: NaN equals itself, and the two zeros differ.
  friend bool operator==(const Number&, const Number&) = default;

 private:
  NumberType type_;
  uint64_t bits_ = 0;
};

/// The text that Python's `str` gives: "True", "3", "0.1", "1e+16", "nan".
std::string ToString(Number number);

}  // namespace sorus
