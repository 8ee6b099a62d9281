// Seeded properties of dims: each simplification and proof is checked against plain integers.
#include <array>
#include <random>

#include "abstract/dims/dim_pool.h"
#include "gtest/gtest.h"

namespace sorus {
namespace {

constexpr int kCases = 20'000;
constexpr std::array kNames{"N", "M", "_1", "$i"};

class Dims : public testing::Test {
 protected:
  /// A dim, and the value that its expression has as written.
  struct Sample {
    Dim dim;
    int64_t value;
  };

  int64_t Between(int64_t low, int64_t high) { return low + (random_() % (high - low + 1)); }

  void Assign() {
    for (size_t i = 0; i < kNames.size(); ++i) values_[i] = Between(kNames[i][0] == '$' ? -6 : 0, 6);
  }

  int64_t ValueOf(Dim dim) {
    return Evaluate(
        dim, [&](const Atom& symbol) { return values_[llvm::find(kNames, symbol.name) - kNames.begin()]; });
  }

  Sample Make(int depth) {
    if (depth == 0 || Between(0, 5) == 0) {
      int64_t constant = Between(-4, 6), symbol = Between(0, 5);
      return symbol >= std::ssize(kNames) ? Sample{constant, constant}
                                          : Sample{pool_.Symbol(kNames[symbol]), values_[symbol]};
    }
    auto [a, x] = Make(depth - 1);
    auto [b, y] = Make(depth - 1);
    int64_t remainder = y == 0 ? 0 : ((x % y) + y) % y;
    switch (Between(0, 8)) {
      case 0: return {a - b, x - y};
      case 1: return {a * b, x * y};
      case 2: return {Min(a, b), std::min(x, y)};
      case 3: return {Max(a, b), std::max(x, y)};
      case 4:
      case 5: return y == 0 ? Sample{a, x} : Sample{FloorDiv(a, b), (x - remainder) / y};
      case 6: return y == 0 ? Sample{a, x} : Sample{Mod(a, b), remainder};
      case 7: return x == y || x == 1 || y == 1 ? Sample{Broadcast(a, b), x == 1 ? y : x} : Sample{a, x};
      default: return {a + b, x + y};
    }
  }

  Dim Parse(StringRef text) {
    Scanner in(text);
    Result<Dim> dim = pool_.Parse(in);
    EXPECT_TRUE(dim.ok() && in.at_end()) << text.str();
    return dim.ok() ? *dim : Dim::Unknown();
  }

  DimPool pool_;

 private:
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
  std::array<int64_t, kNames.size()> values_{};
};

TEST_F(Dims, KeepTheirValueWithinTheirRange) {
  for (int i = 0; i < kCases; ++i) {
    Assign();
    auto [dim, value] = Make(4);
    ASSERT_EQ(ValueOf(dim), value) << Str(dim);
    ASSERT_TRUE(dim.range().low <= value && value <= dim.range().high) << Str(dim, " is ", value);
  }
}

TEST_F(Dims, ProveOnlyWhatHolds) {
  for (int i = 0; i < kCases; ++i) {
    Assign();
    auto [a, x] = Make(3);
    auto [b, y] = Make(2);
    ASSERT_TRUE(!ProvablyAtMost(a, b) || x <= y) << Str(a, " <= ", b);
    ASSERT_TRUE(!ProvablyAtMost(b, a) || y <= x) << Str(b, " <= ", a);
    ASSERT_TRUE(!ProvablyEqual(a, b) || x == y) << Str(a, " == ", b);
    ASSERT_TRUE(!ProvablyDifferent(a, b) || x != y) << Str(a, " != ", b);
  }
}

TEST_F(Dims, SurviveSubstitutionAndPrinting) {
  for (int i = 0; i < kCases; ++i) {
    Assign();
    auto [dim, value] = Make(3);
    ASSERT_EQ(Substitute(dim, [&](const Atom& symbol) { return ValueOf(symbol.self); }).constant(), value)
        << Str(dim);
    ASSERT_EQ(Str(Parse(Str(dim))), Str(dim));
    ASSERT_EQ(ValueOf(Parse(Str(dim))), value) << Str(dim);
  }
}

TEST_F(Dims, TakeTheirSimplestForm) {
  for (auto [text, simplest] : std::initializer_list<std::pair<const char*, const char*>>{
           {"(N + 1) * (N - 1) + 1", "N * N"},
           {"(6 * N + 4) // 2", "3 * N + 2"},
           {"N * M // M", "N"},
           {"N // 2 // 3", "N // 6"},
           {"(4 * N + 3) % 2", "1"},
           {"min(N, N + 1)", "N"},
           {"max(max(N - 1, 0) - 1, 0)", "max(N - 2, 0)"},
           {"broadcast(N, broadcast(M, N))", "broadcast(M, N)"},
           {"9223372036854775807 + 1", "?"},
           {"N // 0", "?"},
       })
    EXPECT_EQ(Str(Parse(text)), simplest);
}

}  // namespace
}  // namespace sorus
