#include "driver/in_place/loan.h"

#include <gmock/gmock.h>

#include <array>

#include "driver/in_place/forms.h"

namespace sorus {
namespace {

using testing::ElementsAre;

class Lending : public testing::Test {
 protected:
  /// The offset and the strides are in bytes.
  HostArray At(int64_t offset, Extents shape, Extents strides, DType dtype = DType::kF64) {
    return {dtype, reinterpret_cast<char*>(memory_.data()) + offset, std::move(shape), std::move(strides)};
  }
  std::string TypeOf(const Datum& form, StringRef symbol = "") {
    return Str(TypeOfForm(types_, form, [&](size_t i) { return symbol.empty() ? "" : Str(symbol, i); }));
  }
  std::vector<std::string> Protected(ArrayRef<HostArray> arrays, size_t written) {
    Loan loan;
    for (const HostArray& array : arrays) loan.Add(array);
    EXPECT_TRUE(loan.Protect(llvm::SmallBitVector(arrays.size()).set(written)));
    std::vector<std::string> texts;
    for (const Datum& value : loan.values()) texts.push_back(TypeOf(value));
    return texts;
  }

  std::array<double, 24> memory_{};
  Types types_;
};

TEST_F(Lending, DenseArraysNeedNoStrides) {
  EXPECT_EQ(TypeOf(FormOf(At(0, {4, 1, 6}, {48, 5, 8}))), "f64[4,1,6]");
  EXPECT_EQ(TypeOf(FormOf(At(3, {0, 6}, {7, 7}))), "f64[0,6]");
  EXPECT_EQ(TypeOf(FormOf(At(0, {6, 4}, {8, 48}))), R"(tagged["transpose", f64[4,6], 1, 0])");
}

TEST_F(Lending, ABaseReachesFromTheLowestElementToTheHighest) {
  EXPECT_EQ(TypeOf(FormOf(At(8, {4}, {48}))), R"(tagged["strided", f64[19], 0, 4, 6])");
  EXPECT_EQ(TypeOf(FormOf(At(40, {3}, {-16}))), R"(tagged["strided", f64[5], 4, 3, -2])");
  EXPECT_EQ(TypeOf(FormOf(At(1, {2}, {9}))),
            R"(tagged["bitcast", tagged["strided", u8[17], 0, 2, 9, 8, 1], type[f64]])");
}

TEST_F(Lending, UnitStridesStayConstant) {
  EXPECT_EQ(TypeOf(FormOf(At(0, {3, 2}, {48, 8})), "S"),
            R"(tagged["strided", f64[S0], 0, int(S1), int(S2), int(S3), 1])");
}

TEST_F(Lending, OnlyWhatOverlapsAWrittenArrayShares) {
  std::vector arrays{At(8, {3}, {8}), At(0, {3}, {8}), At(32, {2}, {8})};
  EXPECT_THAT(Protected(arrays, 2), ElementsAre("f64[3]", "f64[3]", "f64[2]"));
  EXPECT_THAT(Protected(arrays, 0),
              ElementsAre(R"(tagged["strided", tagged["base", 3], 1, 3, 1])",
                          R"(tagged["strided", tagged["base", 3], 0, 3, 1])", "f64[2]", "f64[4]"));
}

TEST_F(Lending, OnlyAWrittenArrayIsMarkedReadOnly) {
  std::vector arrays{At(0, {1}, {8}), At(8, {1}, {8})};
  arrays[0].is_writable = arrays[1].is_writable = false;
  EXPECT_THAT(Protected(arrays, 1), ElementsAre("f64[1]", R"(tagged["readonly", f64[1]])"));
}

TEST_F(Lending, TheItemsOfAListCannotShare) {
  Loan loan;
  loan.AddList({At(0, {2}, {8}), At(8, {2}, {8})});
  EXPECT_TRUE(loan.IsDelicate());
  EXPECT_FALSE(loan.Protect(llvm::SmallBitVector(1, true)));
}

}  // namespace
}  // namespace sorus
