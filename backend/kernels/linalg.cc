// The factorisations of ops/linalg.cc, with one thread for each matrix of a stack.
#include <atomic>
#include <bit>
#include <climits>
#include <cmath>
#include <new>
#include <span>

#include "backend/kernels/gemm.h"
#include "backend/kernels/kernels.h"
#include "backend/kernels/lapack.h"
#include "backend/kernels/tasks.h"

namespace sorus {
namespace {

using lapack::Columns;
using lapack::Z;

/// A NaN that no arithmetic makes. The prelude's numpy.linalg looks for it.
constexpr uint64_t kFailedBits = 0x7FF8'0000'000F'A11D;

/// A factorisation that is estimated to take longer than this polls for interrupts.
constexpr double kLongNanoseconds = 1e6;

/// Calls `visit(i, j)` in blocks, which suits a copy that transposes.
template <typename Visit>
void ForEachPosition(int64_t rows, int64_t columns, Visit visit) {
  constexpr int64_t kBlock = 8;
  for (int64_t first = 0; first < rows; first += kBlock)
    for (int64_t j = 0; j < columns; ++j)
      for (int64_t i = first; i < std::min(rows, first + kBlock); ++i) visit(i, j);
}

/// The work on one matrix of the stack. Its result starts as zeros, and is filled from the top down.
template <typename T, typename Result>
struct Problem : lapack::Routines<T> {
  Columns<T> Operand(int which) const {
    const SorusTensor& x = tensors[1 + which];
    int last = x.rank - 1;
    Matrix<T> from{static_cast<T*>(x.data) + Stack(x, last - 1).Offset(stack, index), x.strides[last - 1],
                   x.strides[last]};
    Columns<T> copy(x.shape[last - 1], x.shape[last]);
    ForEachPosition(copy.rows, copy.columns, [&](int64_t i, int64_t j) { copy(i, j) = from(i, j); });
    return copy;
  }
  int64_t Option(int which) const { return IntOf(tensors[2 + which]); }

  template <typename Element>
  void Append(int64_t rows, int64_t columns, Element element) {
    int64_t width = tensors[0].shape[tensors[0].rank - 1];
    ForEachPosition(rows, columns, [&](int64_t i, int64_t j) { out[(i * width) + j] = element(i, j); });
    out += rows * width;
  }
  template <typename U>
  void Append(Columns<U>& block) {
    Append(block.rows, block.columns, std::ref(block));
  }
  template <typename U>
  void Append(const std::vector<U>& row) {
    Append(1, row.size(), [&](int64_t, int64_t j) { return row[j]; });
  }

  const SorusTensor* tensors;
  Stack stack;
  int64_t index;
  Result* out;
};

/// `factorise` takes a Problem, and returns whether it succeeded.
template <typename T, typename Result, typename Factorise>
int32_t ForEachMatrix(SorusCall* call, const SorusTensor* tensors, int item_rank, Factorise factorise) {
  const SorusTensor &result = tensors[0], &a = tensors[1];
  Stack stack(result, result.rank - item_rank);
  int64_t total = Stack(result, result.rank).size(), rows = a.shape[a.rank - 2],
          columns = a.shape[a.rank - 1];
  if (total == 0) return 0;
  int64_t each = total / stack.size();
  if (std::max({rows, columns, item_rank ? result.shape[result.rank - 1] : 0}) > INT_MAX) return 1;
  std::atomic<bool> is_cut_short = false;
  double nanoseconds = 100. + each + (double(rows) * columns * std::min(rows, columns));
  auto solve = [&](int64_t index) {
    std::span out(static_cast<Result*>(result.data) + (index * each), each);
    std::ranges::fill(out, 0);
    if (!factorise(Problem<T, Result>{{}, tensors, stack, index, out.data()}))
      std::ranges::fill(out, std::bit_cast<double>(kFailedBits));
  };
  auto run = [&, is_covered = ForkGuard::IsHeld()](int64_t begin, int64_t end, void*) {
    try {
      lapack::Session session(*static_cast<Call*>(call), is_covered, nanoseconds > kLongNanoseconds);
      for (int64_t index = begin; index < end; ++index) solve(index);
    } catch (const std::bad_alloc&) {
      is_cut_short = true;
    } catch (const lapack::Session::Stopped&) {
      is_cut_short = true;
    }
  };
  return ForEachRange(call, stack.size(), nanoseconds, 0, run) || is_cut_short;
}

template <typename RealResult = double, typename Factorise>
int32_t Run(SorusCall* call, const SorusTensor* tensors, int item_rank, Factorise factorise) {
  return DTypeOf(tensors[1]) == DType::kF64
             ? ForEachMatrix<double, RealResult>(call, tensors, item_rank, factorise)
             : ForEachMatrix<Z, Z>(call, tensors, item_rank, factorise);
}

template <typename T>
std::pair<T, double> SignAndLogarithm(Columns<T> a) {
  std::vector<int> pivots;
  if (!lapack::Routines<T>::Lu(a, pivots)) return {0, -INFINITY};
  T sign = 1;
  double logarithm = 0;
  for (int i = 0; i < a.rows; ++i) {
    if constexpr (std::same_as<T, Z>) sign *= a(i, i) / std::abs(a(i, i));
    if constexpr (!std::same_as<T, Z>) sign *= a(i, i) < 0 ? -1 : 1;
    if (pivots[i] != i + 1) sign = -sign;
    logarithm += std::log(std::abs(a(i, i)));
  }
  return {sign, logarithm};
}

/// Elimination gives m a = u, so that adj(a) is adj(u) m up to a sign. Back substitution multiplies by the
/// pivots where it would divide, and so any of them may be 0.
template <typename T>
Columns<T> AdjugateByElimination(Columns<T> u) {
  int n = u.rows;
  Columns<T> m(n, n);
  for (int i = 0; i < n; ++i) m(i, i) = 1;
  T sign = 1;
  for (int j = 0; j < n; ++j) {
    int best = j;
    for (int i = j + 1; i < n; ++i) best = std::abs(u(i, j)) > std::abs(u(best, j)) ? i : best;
    if (u(best, j) == T()) continue;
    if (best != j) sign = -sign;
    for (Columns<T>* x : {&u, &m})
      for (int k = 0; k < n; ++k) std::swap((*x)(j, k), (*x)(best, k));
    for (int i = j + 1; i < n; ++i) u(i, j) /= u(j, j);
    for (Columns<T>* x : {&u, &m})
      for (int k = x == &u ? j + 1 : 0; k < n; ++k)
        for (int i = j + 1; i < n; ++i) (*x)(i, k) -= u(i, j) * (*x)(j, k);
  }
  for (int k = 0; k < n; ++k) {
    T minor = sign;
    for (int i = n - 1; i >= 0; --i) {
      m(i, k) *= minor;
      for (int j = i + 1; j < n; ++j) {
        m(i, k) -= u(i, j) * m(j, k);
        m(j, k) *= u(i, i);
      }
      minor *= u(i, i);
    }
  }
  return m;
}

/// The determinant times the inverse is faster for a large matrix, and as accurate however near to singular.
template <typename T>
Columns<T> Adjugate(Columns<T> a) {
  constexpr int kLeastForInverse = 8;
  constexpr double kMostLogarithm = 600;
  if (a.rows < kLeastForInverse) return AdjugateByElimination(std::move(a));
  auto [sign, logarithm] = SignAndLogarithm(a);
  if (!(std::abs(logarithm) < kMostLogarithm)) return AdjugateByElimination(std::move(a));
  Columns<T> adjugate(a.rows, a.rows);
  for (int i = 0; i < a.rows; ++i) adjugate(i, i) = sign * std::exp(logarithm);
  lapack::Routines<T>::Solve(a, adjugate);
  return adjugate;
}

bool IsNan(Z x) { return std::isnan(x.real()) || std::isnan(x.imag()); }
bool IsFinite(Z x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

}  // namespace

int32_t sorus_solve(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](auto p) {
    auto a = p.Operand(0), b = p.Operand(1);
    if (!p.Solve(a, b)) return false;
    p.Append(b);
    return true;
  });
}

/// By way of the logarithm, as in NumPy, so that no partial product overflows.
int32_t sorus_det(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 0, [](auto p) {
    auto [sign, logarithm] = SignAndLogarithm(p.Operand(0));
    *p.out = sign * std::exp(logarithm);
    return true;
  });
}

int32_t sorus_adjugate(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](auto p) {
    auto adjugate = Adjugate(p.Operand(0));
    p.Append(adjugate);
    return true;
  });
}

int32_t sorus_slogdet(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 1, [](auto p) {
    std::tie(p.out[0], p.out[1]) = SignAndLogarithm(p.Operand(0));
    return true;
  });
}

int32_t sorus_cholesky(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](auto p) {
    auto a = p.Operand(0);
    for (int j = 1; j < a.columns; ++j) std::fill_n(&a(0, j), j, 0);
    if (!p.Cholesky(a)) return false;
    p.Append(a);
    return true;
  });
}

int32_t sorus_qr(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, []<typename T>(Problem<T, T> p) {
    Columns<T> a = p.Operand(0);
    std::vector<T> factors;
    p.Householder(a, factors);
    if (p.Option(0) == 0) {
      p.Append(a.columns, a.rows, [&](int64_t j, int64_t i) { return a(i, j); });
      p.Append(factors);
      return true;
    }
    Columns<T> q(a.rows, p.Option(0) == 2 ? a.rows : factors.size());
    std::copy_n(a.data(), a.rows * factors.size(), q.data());
    p.Orthogonal(q, factors);
    p.Append(q);
    p.Append(a.columns, q.columns, [&](int64_t j, int64_t i) { return i <= j ? a(i, j) : 0; });
    return true;
  });
}

int32_t sorus_eigh(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](auto p) {
    auto a = p.Operand(0);
    std::vector<double> values;
    if (!p.Eigh(a, p.Option(0), p.Option(1), values)) return false;
    p.Append(values);
    if (p.Option(0)) p.Append(a);
    return true;
  });
}

int32_t sorus_eig(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run<Z>(call, tensors, 2, [](auto p) {
    auto a = p.Operand(0);
    std::vector<Z> values;
    Columns<Z> vectors(a.rows, p.Option(0) ? a.rows : 0);
    if (!std::ranges::all_of(a.items, IsFinite) || !p.Eig(a, values, vectors)) return false;
    p.Append(values);
    if (p.Option(0)) p.Append(vectors);
    return true;
  });
}

int32_t sorus_svd(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, []<typename T>(Problem<T, T> p) {
    Columns<T> a = p.Operand(0);
    int64_t vectors = p.Option(0);
    int k = std::min(a.rows, a.columns);
    // With an infinity, LAPACK finds only NaN for the values, and may never finish the vectors.
    if (!std::ranges::all_of(a.items, IsFinite)) {
      if (vectors || std::ranges::any_of(a.items, IsNan)) return false;
      p.Append(std::vector<double>(k, NAN));
      return true;
    }
    auto count = [&](int all) { return vectors == 2 ? all : vectors == 1 ? k : 0; };
    Columns<T> u(a.rows, count(a.rows)), vh(count(a.columns), a.columns);
    std::vector<double> values;
    if (!p.Svd(a, "NSA"[vectors], values, u, vh)) return false;
    p.Append(values);
    if (vectors) p.Append(u), p.Append(vh.columns, vh.rows, [&](int64_t j, int64_t i) { return vh(i, j); });
    return true;
  });
}

}  // namespace sorus
