// One number of any type, as a constant in a graph or a value at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include "runtime/values/dtype.h"

namespace sorus {

class Number {
 public:
  /// Zero.
  explicit Number(NumberType type) : type_(type) {}
  template <typename T>
  Number(NumberType type, T value) : type_(type) {
    VisitDType(type.dtype, [&](auto stored) {
      stored = Convert<decltype(stored)>(value);
      std::memcpy(bits_, &stored, sizeof stored);
    });
  }
  static Number Bool(bool value) { return {kPyBool, value}; }
  static Number Int(int64_t value) { return {kPyInt, value}; }
  static Number Float(double value) { return {kPyFloat, value}; }

  NumberType type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  /// The element as it would lie in an array, followed by zeros. Only a c128 needs the second word.
  uint64_t bits(int word = 0) const { return bits_[word]; }
  void* data() { return bits_; }
  const void* data() const { return bits_; }

  Number real() const { return {{PartOf(dtype()), type_.weak}, As<Complex<double>>().re}; }
  Number imag() const { return {{PartOf(dtype()), type_.weak}, As<Complex<double>>().im}; }

  template <typename T>
  T As() const {
    return VisitDType(dtype(), [&](auto stored) {
      std::memcpy(&stored, bits_, sizeof stored);
      return Convert<T>(stored);
    });
  }

  /// Compares representations: NaN equals itself, and the two zeros differ.
  friend bool operator==(const Number&, const Number&) = default;

 private:
  NumberType type_;
  uint64_t bits_[2] = {};
};

/// The text that Python's `str` gives: "True", "3", "0.1", "1e+16", "nan", "(1+2j)".
std::string ToString(Number number);

/// The double nearest to the shortest decimal that rounds to a half.
double ShortestDecimal(Number half);

}  // namespace sorus
