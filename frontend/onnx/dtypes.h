// ONNX's codes for element types.
#pragma once

#include <optional>
#include <string>

#include "llvm/ADT/STLExtras.h"
#include "runtime/values/dtype.h"

namespace sorus::onnx {

inline constexpr std::pair<int, DType> kDTypeCodes[] = {
    {1, DType::kF32},  {2, DType::kU8},   {3, DType::kI8},   {4, DType::kU16},   {5, DType::kI16},
    {6, DType::kI32},  {7, DType::kI64},  {9, DType::kBool}, {10, DType::kF16},  {11, DType::kF64},
    {12, DType::kU32}, {13, DType::kU64}, {14, DType::kC64}, {15, DType::kC128}, {16, DType::kBF16}};

inline std::optional<DType> DTypeOfCode(int64_t code) {
  for (auto [own, dtype] : kDTypeCodes)
    if (own == code) return dtype;
  return std::nullopt;
}

inline int CodeOf(DType dtype) {
  return llvm::find_if(kDTypeCodes, [&](auto entry) { return entry.second == dtype; })->first;
}

/// For a code that has no dtype.
inline std::string NameOfCode(int64_t code) {
  constexpr int64_t kString = 8, kFirst = 17;
  constexpr const char* kNames[] = {"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
                                    "uint4",        "int4",           "float4e2m1", "float8e8m0",
                                    "uint2",        "int2",           "float6e2m3", "float6e3m2"};
  if (code == kString) return "string";
  return code >= kFirst && code < kFirst + std::ssize(kNames) ? kNames[code - kFirst]
                                                              : "number " + std::to_string(code);
}

}  // namespace sorus::onnx
