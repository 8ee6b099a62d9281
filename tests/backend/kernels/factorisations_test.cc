// tests/cases/linalg.cases compares the factorisations with NumPy's.
#include <cmath>
#include <random>
#include <vector>

#include "backend/kernels/factorisations/elimination.h"
#include "backend/kernels/kernels.h"
#include "gtest/gtest.h"
#include "runtime/call.h"
#include "tests/backend/kernels/operands.h"

namespace sorus {
namespace {

template <typename T>
class Factorisation : public testing::Test {
 protected:
  static constexpr int64_t kSize = 301;

  Factorisation() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution<double> part(-1, 1);
    for (T& x : a_) x = NumberOf<T>(part(random), part(random));
  }

  /// Runs a kernel on `a_`, and `second` if there is one. Gives its status.
  int32_t Run(SorusKernel kernel, Call& call, std::vector<T>& result, const SorusTensor& second) {
    Operand<T> out({result.data(), kSize, 1}, result.size() / kSize, kSize);
    SorusTensor tensors[] = {out, operand_, second};
    int32_t status = kernel(&call, tensors, 3);
    EXPECT_TRUE(call.heap.empty());
    return status;
  }

  void ForEachKernel(auto test) {
    int64_t reduced = 1;
    test(sorus_solve, kSize, Operand<T>({a_.data(), 1, kSize}, kSize, kSize));
    test(sorus_qr, 2 * kSize, SorusTensor{&reduced});
    for (int64_t i = 0; i < kSize; ++i) a_[i * (kSize + 1)] = 2 * kSize;
    test(sorus_cholesky, kSize, SorusTensor());
  }

  std::vector<T> a_ = std::vector<T>(kSize * kSize);
  Operand<T> operand_{{a_.data(), kSize, 1}, kSize, kSize};
};
using Doubles = testing::Types<double, std::complex<double>>;
TYPED_TEST_SUITE(Factorisation, Doubles);

TYPED_TEST(Factorisation, RoundsAlikeOnAnyThreads) {
  this->ForEachKernel([&](SorusKernel kernel, int64_t rows, const SorusTensor& second) {
    std::vector<TypeParam> results[2];
    for (int threads : {0, 1}) {
      Call call;
      call.threads = threads;
      results[threads].resize(rows * this->kSize, threads);
      EXPECT_EQ(this->Run(kernel, call, results[threads], second), 0);
    }
    EXPECT_TRUE(results[0] == results[1]);
  });
}

TYPED_TEST(Factorisation, StopsWhereverItIsInterrupted) {
  this->ForEachKernel([&](SorusKernel kernel, int64_t rows, const SorusTensor& second) {
    std::vector<TypeParam> result(rows * this->kSize);
    std::atomic<bool> interrupt = true;
    for (int allowed : {0, 3, 10, 40}) {
      Call call;
      call.interrupt = &interrupt;
      call.host = &allowed;
      call.resume = [](void* left) { return --*static_cast<int*>(left) >= 0; };
      EXPECT_EQ(this->Run(kernel, call, result, second), 1);
      EXPECT_EQ(allowed, -1);
    }
  });
}

TYPED_TEST(Factorisation, EliminatesWithEachInstructionSet) {
  using T = TypeParam;
  const std::vector<T>& a = this->a_;
  for (const Elimination<T>& loops : Elimination<T>::Available()) {
    for (int64_t length = 1; length < 100; ++length) {
      std::vector<T> x(a.begin(), a.begin() + length + 1);
      loops.subtract(x.data(), length, {&a[100], 2, {&a[200], 100, 1}, 2, true});
      loops.multiply(x.data(), length, a[7]);
      loops.divide(x.data(), length, 3);
      for (int64_t i = 0; i < length; ++i) {
        T rest = a[i] - (Conjugated(a[100]) * a[200 + i]) - (Conjugated(a[102]) * a[300 + i]);
        ASSERT_LT(std::abs(x[i] - (rest * a[7] / 3.)), 1e-14);
      }
      EXPECT_EQ(x[length], a[length]);
    }
  }
}

TYPED_TEST(Factorisation, PivotsOnTheFirstOfTheLargest) {
  using T = TypeParam;
  for (const Elimination<T>& loops : Elimination<T>::Available()) {
    for (int64_t length = 1; length < 40; ++length) {
      for (int64_t place = 0; place < length; ++place) {
        // By |re| + |im| the complex number ties with the 7s, though its modulus is less.
        std::vector<T> x(length + 1, 6);
        for (int64_t i = place; i < length; i += 3) x[i] = 7;
        x[place] = kIsReal<T> ? -7 : NumberOf<T>(3, -4);
        x[length] = 8;
        if (place > 1) x[1] = NAN;
        ASSERT_EQ(loops.largest(x.data(), length), place);
        x[0] = NAN;
        ASSERT_EQ(loops.largest(x.data(), length), 0);
      }
    }
  }
}

}  // namespace
}  // namespace sorus
