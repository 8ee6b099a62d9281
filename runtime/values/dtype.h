// Element types, and NumPy's rules for mixing them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/values/elements.h"

namespace sorus {

// clang-format off
enum class DType : uint8_t {
  kBool, kI8, kI16, kI32, kI64, kU8, kU16, kU32, kU64, kF16, kBF16, kF32, kF64, kC64, kC128,
};

inline constexpr DType kAllDTypes[] = {
    DType::kBool, DType::kI8, DType::kI16, DType::kI32, DType::kI64, DType::kU8, DType::kU16, DType::kU32,
    DType::kU64, DType::kF16, DType::kBF16, DType::kF32, DType::kF64, DType::kC64, DType::kC128};
// clang-format on

constexpr bool IsSigned(DType t) { return DType::kI8 <= t && t <= DType::kI64; }
constexpr bool IsUnsigned(DType t) { return DType::kU8 <= t && t <= DType::kU64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsHalf(DType t) { return t == DType::kF16 || t == DType::kBF16; }
constexpr bool IsFloat(DType t) { return DType::kF16 <= t && t <= DType::kF64; }
constexpr bool IsComplex(DType t) { return t >= DType::kC64; }
constexpr bool IsInexact(DType t) { return IsFloat(t) || IsComplex(t); }

/// The dtype of a number's real part.
constexpr DType PartOf(DType t) {
  return t == DType::kC64 ? DType::kF32 : t == DType::kC128 ? DType::kF64 : t;
}
/// The least complex dtype that holds a float.
constexpr DType ComplexOf(DType t) { return PartOf(t) == DType::kF64 ? DType::kC128 : DType::kC64; }

/// Calls `f` with a zero of the C++ type that holds `t`.
template <typename F>
constexpr decltype(auto) VisitDType(DType t, const F& f) {
  switch (t) {
    case DType::kBool: return f(bool{});
    case DType::kI8: return f(int8_t{});
    case DType::kI16: return f(int16_t{});
    case DType::kI32: return f(int32_t{});
    case DType::kI64: return f(int64_t{});
    case DType::kU8: return f(uint8_t{});
    case DType::kU16: return f(uint16_t{});
    case DType::kU32: return f(uint32_t{});
    case DType::kU64: return f(uint64_t{});
    case DType::kF16: return f(Half{});
    case DType::kBF16: return f(BFloat{});
    case DType::kC64: return f(Complex<float>{});
    case DType::kC128: return f(Complex<double>{});
    case DType::kF32: return f(float{});
    case DType::kF64: break;
  }
  return f(double{});
}

constexpr size_t ByteSize(DType t) {
  return VisitDType(t, [](auto zero) { return sizeof zero; });
}

/// The reverse of VisitDType.
template <typename T>
constexpr DType DTypeOf() {
  for (DType t : kAllDTypes)
    if (VisitDType(t, [](auto zero) { return std::same_as<decltype(zero), T>; })) return t;
  __builtin_unreachable();
}

std::string_view ShortName(DType t);  ///< "f32"
std::string_view NumPyName(DType t);  ///< "float32"
/// Takes either kind of name.
std::optional<DType> FindDType(std::string_view name);

/// The type of one number. Python's numbers are weak: they yield to a NumPy type of their kind.
struct NumberType {
  DType dtype;
  bool weak = false;

  friend bool operator==(NumberType, NumberType) = default;
};

inline constexpr NumberType kPyBool{DType::kBool, true};
inline constexpr NumberType kPyInt{DType::kI64, true};
inline constexpr NumberType kPyFloat{DType::kF64, true};
inline constexpr NumberType kPyComplex{DType::kC128, true};
inline constexpr NumberType kPyNumbers[] = {kPyBool, kPyInt, kPyFloat, kPyComplex};

/// "int" or "i64".
std::string_view ShortName(NumberType t);

/// Collects number types and promotes them as a whole, as np.result_type does. Promoting two at a time would
/// depend on the order: (i8, u16) and f32 give f64, while i8 and (u16, f32) give f32.
class Promotion {
 public:
  Promotion& Add(NumberType t);
  /// Weak only if all were.
  NumberType result() const;

 private:
  uint32_t strong_ = 0;  // A bit for each DType.
  DType weak_ = DType::kBool;
};

}  // namespace sorus
