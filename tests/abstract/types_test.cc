// Seeded properties of types: the laws of the lattice, and text that reads back.
#include "abstract/types/types.h"

#include <random>

#include "gtest/gtest.h"

namespace sorus {
namespace {

class Lattice : public testing::Test {
 protected:
  /// Types that are made from one seed differ only in constants, dims and `never`, so they have a join.
  Type Make(unsigned seed) {
    std::mt19937 structure(seed);
    return Make(structure, 3);
  }

  Type Join(Type a, Type b) { return a && b ? types_.Join(a, b) : nullptr; }

  Types types_;

 private:
  Dim MakeDim() {
    Dim n = types_.dims().Symbol("N");
    return std::array{Dim(2), Dim(2), n, n + 1, Dim::Unknown()}[details_() % 5];
  }

  Type Make(std::mt19937& structure, int depth) {
    Type type = nullptr;
    switch (structure() % (depth ? 7 : 4)) {
      case 0: type = types_.Int(MakeDim()); break;
      case 1:
        type = details_() % 2 ? types_.Scalar(kPyFloat) : types_.TypeOf(Number::Float(details_() % 2));
        break;
      case 2: type = types_.Tensor(DType::kF32, {MakeDim(), MakeDim()}); break;
      case 3: type = types_.TypeOf(None()); break;
      case 4: type = types_.List(Make(structure, depth - 1)); break;
      default: type = types_.Tuple({Make(structure, depth - 1), Make(structure, depth - 1)});
    }
    return details_() % 16 ? type : types_.Never();
  }

  std::mt19937 details_{1};  // NOLINT(bugprone-random-generator-seed)
};

TEST_F(Lattice, JoinIsALeastUpperBound) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Type a = Make(seed), b = Make(seed), c = Make(seed + (seed % 4 == 0)), joined = Join(a, b);
    SCOPED_TRACE(Str(a, ", ", b, ", ", c));
    ASSERT_NE(joined, nullptr);
    ASSERT_EQ(Join(a, a), a);
    ASSERT_EQ(Join(a, types_.Never()), a);
    ASSERT_EQ(Join(b, a), joined);
    ASSERT_EQ(Join(joined, a), joined);
    ASSERT_EQ(Join(joined, c), Join(a, Join(b, c)));
    ASSERT_TRUE(
        Conforms(a, joined, [](Dim formal, Dim dim) { return formal.is_unknown() || formal == dim; }));
  }
}

TEST_F(Lattice, TypesReadBack) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    Type type = Make(seed);
    std::string text = Str(type);
    Scanner in(text);
    Result<Type> read = types_.ParseType(in);
    ASSERT_TRUE(read.ok() && *read == type && in.at_end()) << text;
  }
}

}  // namespace
}  // namespace sorus
