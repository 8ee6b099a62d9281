// The expected types are those of np.result_type in NumPy 2.4.
#include "runtime/values/dtype.h"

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
  // From np.result_type. A column for each of NumPy's dtypes. A row for each, then for Python's numbers.
  constexpr const char* kTable[] = {
      "bool i8   i16  i32  i64  u8   u16  u32  u64  f16  f32  f64  c64  c128",
      "i8   i8   i16  i32  i64  i16  i32  i64  f64  f16  f32  f64  c64  c128",
      "i16  i16  i16  i32  i64  i16  i32  i64  f64  f32  f32  f64  c64  c128",
      "i32  i32  i32  i32  i64  i32  i32  i64  f64  f64  f64  f64  c128 c128",
      "i64  i64  i64  i64  i64  i64  i64  i64  f64  f64  f64  f64  c128 c128",
      "u8   i16  i16  i32  i64  u8   u16  u32  u64  f16  f32  f64  c64  c128",
      "u16  i32  i32  i32  i64  u16  u16  u32  u64  f32  f32  f64  c64  c128",
      "u32  i64  i64  i64  i64  u32  u32  u32  u64  f64  f64  f64  c128 c128",
      "u64  f64  f64  f64  f64  u64  u64  u64  u64  f64  f64  f64  c128 c128",
      "f16  f16  f32  f64  f64  f16  f32  f64  f64  f16  f32  f64  c64  c128",
      "f32  f32  f32  f64  f64  f32  f32  f64  f64  f32  f32  f64  c64  c128",
      "f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  f64  c128 c128",
      "c64  c64  c64  c128 c128 c64  c64  c128 c128 c64  c64  c128 c64  c128",
      "c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128 c128",
      "bool i8   i16  i32  i64  u8   u16  u32  u64  f16  f32  f64  c64  c128",
      "i64  i8   i16  i32  i64  u8   u16  u32  u64  f16  f32  f64  c64  c128",
      "f64  f64  f64  f64  f64  f64  f64  f64  f64  f16  f32  f64  c64  c128",
      "c128 c128 c128 c128 c128 c128 c128 c128 c128 c64  c64  c128 c64  c128",
  };
  std::vector<DType> columns(std::begin(kAllDTypes), std::end(kAllDTypes));
  std::erase(columns, kBF16);
  std::vector<NumberType> rows(columns.size());
  std::ranges::transform(columns, rows.begin(), [](DType t) { return NumberType{t}; });
  rows.insert(rows.end(), std::begin(kPyNumbers), std::end(kPyNumbers));
  for (size_t i = 0; i < rows.size(); ++i) {
    std::istringstream row(kTable[i]);
    for (DType column : columns) {
      std::string expected;
      row >> expected;
      EXPECT_EQ(Promotion().Add(rows[i]).Add({column}).result(), NumberType{FindDType(expected).value()})
          << ShortName(rows[i]) << " with " << ShortName(column);
    }
  }
}

TEST(Promotion, NeitherHalfHoldsTheOther) {
  EXPECT_EQ(Promotion().Add({kF16}).Add({kBF16}).result(), NumberType{kF32});
  EXPECT_EQ(Promotion().Add(kPyFloat).Add({kBF16}).Add({kI8}).result(), NumberType{kBF16});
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
