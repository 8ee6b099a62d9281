#include "runtime/values/dtype.h"

#include <algorithm>

namespace sorus {
namespace {

struct Names {
  std::string_view brief, numpy;
};
constexpr Names kNames[] = {{"bool", "bool"},   {"i8", "int8"},       {"i16", "int16"},
                            {"i32", "int32"},   {"i64", "int64"},     {"u8", "uint8"},
                            {"u16", "uint16"},  {"u32", "uint32"},    {"u64", "uint64"},
                            {"f16", "float16"}, {"bf16", "bfloat16"}, {"f32", "float32"},
                            {"f64", "float64"}, {"c64", "complex64"}, {"c128", "complex128"}};

/// np.can_cast(from, to, "safe"), which counts f64 as wide enough for every integer.
bool CastsSafely(DType from, DType to) {
  if (IsComplex(from) || IsComplex(to)) return IsComplex(to) && CastsSafely(PartOf(from), PartOf(to));
  if (from == to || from == DType::kBool || to == DType::kF64) return true;
  if ((IsFloat(from) && !IsFloat(to)) || (IsSigned(from) && IsUnsigned(to))) return false;
  return ByteSize(from) < ByteSize(to);
}

int KindRank(DType t) { return IsComplex(t) ? 3 : IsFloat(t) ? 2 : static_cast<int>(IsInteger(t)); }

}  // namespace

std::string_view ShortName(DType t) { return kNames[static_cast<int>(t)].brief; }
std::string_view NumPyName(DType t) { return kNames[static_cast<int>(t)].numpy; }

std::optional<DType> FindDType(std::string_view name) {
  for (DType t : kAllDTypes)
    if (name == ShortName(t) || name == NumPyName(t)) return t;
  return std::nullopt;
}

std::string_view ShortName(NumberType t) {
  if (t.dtype == DType::kBool) return t.weak ? "bool" : "bool_";
  if (!t.weak) return ShortName(t.dtype);
  return IsComplex(t.dtype) ? "complex" : IsFloat(t.dtype) ? "float" : "int";
}

Promotion& Promotion::Add(NumberType t) {
  if (t.weak) {
    weak_ = std::max(weak_, t.dtype);
  } else {
    strong_ |= 1U << static_cast<int>(t.dtype);
  }
  return *this;
}

NumberType Promotion::result() const {
  if (strong_ == 0) return {weak_, true};
  using enum DType;
  for (DType wide : {kBool, kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF16, kBF16, kF32, kF64, kC64}) {
    auto fits = [&](DType t) { return (strong_ >> static_cast<int>(t) & 1) == 0 || CastsSafely(t, wide); };
    if (!std::ranges::all_of(kAllDTypes, fits)) continue;
    return {KindRank(weak_) <= KindRank(wide) ? wide : IsFloat(wide) ? ComplexOf(wide) : weak_};
  }
  return {kC128};
}

}  // namespace sorus
