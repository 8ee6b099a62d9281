#include <cmath>
#include <functional>
#include <vector>

#include "backend/kernels/kernels.h"
#include "backend/kernels/products/gemm.h"
#include "gtest/gtest.h"
#include "runtime/call.h"
#include "tests/backend/kernels/operands.h"

namespace sorus {
namespace {

struct Sizes {
  int64_t rows, depth, columns;
};
constexpr Sizes kSizes[] = {{1, 1, 1},      {5, 7, 3},      {6, 16, 64},  {13, 300, 70},
                            {1, 500, 300},  {300, 70, 1},   {1, 9001, 1}, {5, 4099, 1},
                            {1, 9, 4100},   {40, 33, 290},  {200, 90, 2}, {790, 12, 45},
                            {150, 70, 130}, {11, 4100, 17}, {8, 3, 53},   {9, 1024, 520}};

/// Small whole numbers, whose products are exact.
template <typename T>
std::vector<T> Numbers(int64_t count, int period) {
  std::vector<T> numbers(count);
  for (int64_t i = 0; i < count; ++i) numbers[i] = NumberOf<T>((i % period) - 3, (i % 5) - 2);
  return numbers;
}

/// In rows, in columns, and backward with gaps. The memory must hold twice the elements.
template <typename T>
Matrix<const T> Arrange(int order, const T* memory, int64_t rows, int64_t columns) {
  if (order == 2) return {memory + (2 * rows * columns) - 1, -2 * columns, -2};
  return {memory, order ? 1 : columns, order ? rows : 1};
}

/// `multiply` may change the product's options, and gives false to skip it.
template <typename T>
void ExpectProducts(const std::function<bool(MatrixProduct<T>&)>& multiply) {
  constexpr T kBefore = -99;
  for (auto [rows, depth, columns] : kSizes) {
    std::vector<T> a = Numbers<T>(2 * rows * depth, 7), b = Numbers<T>(2 * depth * columns, 11);
    for (int order : {0, 1, 3, 5, 7, 8}) {
      std::vector<T> c(rows * columns, kBefore);
      MatrixProduct<T> p{{c.data(), columns, 1},
                         Arrange(order / 3, a.data(), rows, depth),
                         Arrange(order % 3, b.data(), depth, columns),
                         rows,
                         depth,
                         columns};
      if (!multiply(p)) continue;
      for (int64_t at = rows * columns - 1; at >= 0; at -= 1 + (at % 7) + (rows * columns / 500)) {
        int64_t i = at / columns, j = at % columns;
        T sum = 0;
        for (int64_t k = 0; k < depth; ++k)
          sum += (p.conjugates_a ? Conjugated(p.a(i, k)) : p.a(i, k)) *
                 (p.conjugates_b ? Conjugated(p.b(k, j)) : p.b(k, j));
        if (i - j > p.subdiagonals) continue;
        ASSERT_EQ(c[at], p.update == Update::kSubtract ? kBefore - sum : sum)
            << rows << " x " << depth << " x " << columns << " in order " << order;
      }
    }
  }
}

template <typename T>
void RunKernel(const MatrixProduct<T>& p, int threads) {
  Operand<T> c(p.c, p.rows, p.columns), a(p.a, p.rows, p.depth), b(p.b, p.depth, p.columns);
  SorusTensor tensors[] = {c, a, b};
  Call call;
  call.threads = threads;
  EXPECT_EQ(sorus_matmul(&call, tensors, 3), 0);
  EXPECT_TRUE(call.heap.empty());
}

template <typename T>
class Matmul : public testing::Test {
 protected:
  static void ExpectOfEachInstructionSet(const std::function<bool(MatrixProduct<T>&)>& prepare) {
    for (const Tiles<T>& tiles : Tiles<T>::Available()) {
      ExpectProducts<T>([&](MatrixProduct<T>& p) {
        if (!prepare(p)) return false;
        Call call;
        std::vector<T> scratch(Gemm<T>::ScratchBytes(p) / sizeof(T));
        Gemm<T>{call, scratch.data(), tiles}.Multiply(p);
        return true;
      });
    }
  }
};
using Inexact = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Matmul, Inexact);

TYPED_TEST(Matmul, IsRightByTiles) {
  int turn = 0;
  this->ExpectOfEachInstructionSet([&](auto& p) {
    ++turn;
    p.conjugates_a = turn & 1;
    p.conjugates_b = turn & 2;
    if (turn % 5 < 2) p.update = Update::kSubtract;
    if (turn % 7 < 2) p.subdiagonals = 0;
    return true;
  });
}

TYPED_TEST(Matmul, IsRightByDots) {
  this->ExpectOfEachInstructionSet([](auto& p) {
    p.method = Method::kDots;
    p.conjugates_b = p.rows % 2;
    return p.a.column_stride == 1;
  });
}

TYPED_TEST(Matmul, IsRightByRows) {
  this->ExpectOfEachInstructionSet([](auto& p) {
    p.method = Method::kRows;
    return p.rows == 1 && p.b.column_stride == 1;
  });
}

TYPED_TEST(Matmul, IsRightByPanels) {
  constexpr int64_t kWidth = kPanelBytes / sizeof(TypeParam);
  for (const Tiles<TypeParam>& tiles : Tiles<TypeParam>::Available()) {
    ExpectProducts<TypeParam>([&](MatrixProduct<TypeParam> p) {
      if (p.b.row_stride < 0) return false;
      p.panel_stride = p.depth * kWidth;
      std::vector<TypeParam> panels((p.columns / kWidth + 1) * p.panel_stride);
      for (int64_t k = 0; k < p.depth; ++k)
        for (int64_t j = 0; j < p.columns; ++j)
          panels[(j / kWidth * p.panel_stride) + (k * kWidth) + (j % kWidth)] = p.b(k, j);
      p.b = {panels.data(), kWidth, 1};
      Call call;
      Gemm<TypeParam>{call, nullptr, tiles}.Multiply(p);
      return true;
    });
  }
}

TYPED_TEST(Matmul, IsRightOnAllThreads) {
  ExpectProducts<TypeParam>([](const auto& p) {
    RunKernel(p, 0);
    return true;
  });
}

TYPED_TEST(Matmul, RoundsAlikeOnAnyThreads) {
  std::vector<TypeParam> x(400'000);
  for (size_t i = 0; i < x.size(); ++i) x[i] = NumberOf<TypeParam>(std::sin(i), std::cos(3 * i));
  for (auto [rows, depth, columns] :
       {Sizes{157, 300, 157}, {1, 600, 601}, {601, 600, 1}, {37, 9000, 37}, {901, 50, 21}}) {
    for (int order = 0; order < 4; ++order) {
      std::vector<TypeParam> alone(rows * columns), together = alone;
      MatrixProduct<TypeParam> p{{alone.data(), columns, 1},
                                 Arrange(order / 2, x.data(), rows, depth),
                                 Arrange(order % 2, x.data(), depth, columns),
                                 rows,
                                 depth,
                                 columns};
      RunKernel(p, 1);
      p.c.data = together.data();
      RunKernel(p, 0);
      EXPECT_TRUE(alone == together) << rows << " x " << depth << " x " << columns << " in order " << order;
    }
  }
}

}  // namespace
}  // namespace sorus
