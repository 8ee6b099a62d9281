// The expected types are those of np.result_type in NumPy 2.4.
#include "runtime/dtype.h"

#include <algorithm>
#include <array>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace sorus {
namespace {

using enum DType;

TEST(Promotion, Pairs) {
  // A column for each dtype. A row for each dtype, then for Python's bool, int and float.
  constexpr const char* kTable[] = {
      "bool i8   i16  i32  i64  u8   u16  u32  u64  f32  f64",
      "i8   i8   i16  i32  i64  i16  i32  i64  f64  f32  f64",
      "i16  i16  i16  i32  i64  i16  i32  i64  f64  f32  f64",
      "i32  i32  i32  i32  i64  i32  i32  i64  f64  f64  f64",
      "i64  i64  i64  i64  i64  i64  i64  i64  f64  f64  f64",
      "u8   i16  i16  i32  i64  u8   u16  u32  u64  f32  f64",
      "u16  i32  i32  i32  i64  u16  u16  u32  u64  f32  f64",
      "u32  i64  i64  i64  i64  u32  u32  u32  u64  f64  f64",
      "u64  f64  f64  f64  f64  u64  u64  u64  u64  f64  f64",
      "f32  f32  f32  f64  f64  f32  f32  f64  f64  f32  f64",
      "f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64",
      "bool i8   i16  i32  i64  u8   u16  u32  u64  f32  f64",
      "i64  i8   i16  i32  i64  u8   u16  u32  u64  f32  f64",
      "f64  f64  f64  f64  f64  f64  f64  f64  f64  f32  f64",
  };
  std::vector<NumberType> rows;
  for (DType t : kAllDTypes) rows.push_back({t});
  rows.insert(rows.end(), {kPyBool, kPyInt, kPyFloat});
  for (size_t i = 0; i < rows.size(); ++i) {
    std::istringstream row(kTable[i]);
    for (DType column : kAllDTypes) {
      std::string expected;
      row >> expected;
      EXPECT_EQ(Promotion().Add(rows[i]).Add({column}).result(), NumberType{FindDType(expected).value()})
          << ShortName(rows[i]) << " with " << ShortName(column);
    }
  }
}

TEST(Promotion, PythonNumbersStayWeak) {
  EXPECT_EQ(Promotion().Add(kPyBool).result(), kPyBool);
  EXPECT_EQ(Promotion().Add(kPyInt).Add(kPyBool).result(), kPyInt);
  EXPECT_EQ(Promotion().Add(kPyInt).Add(kPyFloat).result(), kPyFloat);
}

TEST(Promotion, OrderDoesNotMatter) {
  std::pair<std::array<DType, 3>, DType> cases[] = {
      {{kI8, kU16, kF32}, kF32}, {{kI16, kU16, kF32}, kF32}, {{kI8, kU8, kU16}, kI32},
      {{kI8, kU64, kF32}, kF64}, {{kBool, kU8, kI8}, kI16},
  };
  for (auto& [types, expected] : cases) {
    std::ranges::sort(types);
    do {
      EXPECT_EQ(Promotion().Add({types[0]}).Add({types[1]}).Add({types[2]}).result(), NumberType{expected});
    } while (std::ranges::next_permutation(types).found);
  }
}

}  // namespace
}  // namespace sorus
