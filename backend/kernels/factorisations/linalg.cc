// The kernels of ops/linalg.cc that take a fixed number of steps. The threads share out a stack of matrices,
// or all work on each in turn if there are few.
#include <atomic>
#include <cmath>
#include <new>

#include "backend/kernels/factorisations/householder.h"
#include "backend/kernels/factorisations/problems.h"
#include "backend/kernels/factorisations/triangular.h"
#include "backend/kernels/kernels.h"

namespace sorus {
namespace {

using Z = std::complex<double>;

/// `factorise` takes a Team and a Problem, and returns whether it succeeded.
template <typename T, typename Factorise>
int32_t ForEachMatrix(Call& call, const Problem<T>& first, Factorise factorise) {
  if (first.count() == 0) return 0;
  int64_t scratch_bytes = Gemm<T>::ScratchBytes(std::max({first.rows(), first.columns(), first.width}));
  std::atomic<bool> lacks_memory = false;
  auto run = [&](const Team<T>& team, int64_t begin, int64_t end) {
    Problem<T> problem = first;
    for (problem.index = begin; problem.index < end && !call.is_stopped(); ++problem.index)
      if (!factorise(team, problem)) problem.Fail();
  };
  auto guarded = [&](auto work) {
    try {
      work();
    } catch (const std::bad_alloc&) {
      lacks_memory = true;
    }
  };
  if (first.count() == 1 || first.count() < sorus_thread_count(&call)) {
    guarded([&] {
      Memory scratch(&call.heap, scratch_bytes);
      run(Team<T>(call, scratch.get(), scratch_bytes), 0, first.count());
    });
    return call.is_stopped() || lacks_memory;
  }
  auto task = [&](int64_t begin, int64_t end, void* scratch) {
    guarded([&] { run(Team<T>(call, scratch), begin, end); });
  };
  return ForEachRange(&call, first.count(), first.nanoseconds(), scratch_bytes, task) || lacks_memory;
}

template <typename Factorise>
int32_t Run(SorusCall* call, const SorusTensor* tensors, int item_rank, Factorise factorise) {
  return DTypeOf(tensors[1]) == DType::kF64
             ? ForEachMatrix(*static_cast<Call*>(call), Problem<double>(tensors, item_rank), factorise)
             : ForEachMatrix(*static_cast<Call*>(call), Problem<Z>(tensors, item_rank), factorise);
}

template <typename T>
std::pair<T, double> SignAndLogarithm(const Lu<T>& lu, int64_t size) {
  if (lu.is_singular()) return {0, -INFINITY};
  T sign = lu.is_odd() ? -1 : 1;
  double logarithm = 0;
  for (int64_t i = 0; i < size; ++i) {
    T pivot = lu.pivot(i);
    if constexpr (kIsReal<T>) sign *= pivot < 0 ? -1 : 1;
    if constexpr (!kIsReal<T>) sign *= pivot / std::abs(pivot);
    logarithm += std::log(std::abs(pivot));
  }
  return {sign, logarithm};
}

template <typename T>
void SetDiagonal(Matrix<T> x, int64_t size, T value) {
  for (int64_t i = 0; i < size; ++i) {
    std::fill_n(&x(i, 0), size, 0);
    x(i, i) = value;
  }
}

/// Elimination gives m a = u, so that adj(a) is adj(u) m up to a sign. Back substitution multiplies by the
/// pivots where it would divide, and so any of them may be 0.
template <typename T>
void AdjugateByElimination(const Team<T>& team, Matrix<T> m, Matrix<const T> a, int64_t n) {
  WorkMatrix<T> copy(team, n, n);
  Matrix<T> u = copy;
  team.Copy(u, a, n, n);
  SetDiagonal<T>(m, n, 1);
  T sign = 1;
  for (int64_t j = 0; j < n; ++j) {
    int64_t best = j;
    for (int64_t i = j + 1; i < n; ++i) best = std::abs(u(i, j)) > std::abs(u(best, j)) ? i : best;
    if (u(best, j) == T()) continue;
    if (best != j) sign = -sign;
    for (Matrix<T>* x : {&u, &m})
      for (int64_t k = 0; k < n; ++k) std::swap((*x)(j, k), (*x)(best, k));
    for (int64_t i = j + 1; i < n; ++i) u(i, j) /= u(j, j);
    for (Matrix<T>* x : {&u, &m})
      for (int64_t i = j + 1; i < n; ++i)
        for (int64_t k = x == &u ? j + 1 : 0; k < n; ++k) (*x)(i, k) -= u(i, j) * (*x)(j, k);
  }
  T minor = sign;
  for (int64_t i = n - 1; i >= 0; --i) {
    for (int64_t k = 0; k < n; ++k) m(i, k) *= minor;
    for (int64_t j = i + 1; j < n; ++j) {
      for (int64_t k = 0; k < n; ++k) {
        m(i, k) -= u(i, j) * m(j, k);
        m(j, k) *= u(i, i);
      }
    }
    minor *= u(i, i);
  }
}

/// The determinant times the inverse is faster for a large matrix, and as accurate however near to singular.
template <typename T>
void Adjugate(const Team<T>& team, Matrix<T> adjugate, Matrix<const T> a, int64_t size) {
  constexpr int kLeastForInverse = 8;
  constexpr double kMostLogarithm = 600;
  if (size < kLeastForInverse) return AdjugateByElimination(team, adjugate, a, size);
  Lu<T> lu(team, a, size);
  if (team.ShouldStop()) return;
  auto [sign, logarithm] = SignAndLogarithm(lu, size);
  if (!(std::abs(logarithm) < kMostLogarithm)) return AdjugateByElimination(team, adjugate, a, size);
  WorkMatrix<T> diagonal(team, size, size);
  SetDiagonal<T>(diagonal, size, sign * std::exp(logarithm));
  lu.Solve(adjugate, diagonal, size);
}

template <typename T>
void Qr(const Team<T>& team, const Problem<T>& p) {
  int64_t rows = p.rows(), columns = p.columns(), reflectors = std::min(rows, columns);
  Matrix<T> out = p.result();
  if (p.Option(0) == 0) {
    team.Copy(out, p.Operand(0).Transposed(), columns, rows);
    std::fill_n(&out(columns, 0), rows, 0);
    return Householder(team, out, columns, rows, &out(columns, 0), {}, 0);
  }
  WorkMatrix<T> a(team, columns, rows), factors(team, 1, reflectors), q(team, p.width, rows);
  team.Copy(a, p.Operand(0).Transposed(), columns, rows);
  Householder<T>(team, a, columns, rows, factors.data, q, p.width);
  team.Copy(out, q.Transposed(), rows, p.width);
  team.ForEachBand(columns, p.width, [&](int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end; ++j) {
      int64_t kept = std::min(j + 1, p.width);
      std::fill_n(std::copy_n(&a(j, 0), kept, &out(rows + j, 0)), p.width - kept, 0);
    }
  });
}

}  // namespace

int32_t sorus_solve(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](const auto& team, const auto& p) {
    Lu lu(team, p.Operand(0), p.rows());
    if (!lu.is_singular()) lu.Solve(p.result(), p.Operand(1), p.width);
    return !lu.is_singular();
  });
}

/// By way of the logarithm, as in NumPy, so that no partial product overflows.
int32_t sorus_det(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 0, [](const auto& team, const auto& p) {
    auto [sign, logarithm] = SignAndLogarithm(Lu(team, p.Operand(0), p.rows()), p.rows());
    p.result()(0, 0) = sign * std::exp(logarithm);
    return true;
  });
}

int32_t sorus_adjugate(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](const auto& team, const auto& p) {
    Adjugate(team, p.result(), p.Operand(0), p.rows());
    return true;
  });
}

int32_t sorus_slogdet(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 1, [](const auto& team, const auto& p) {
    std::tie(p.result()(0, 0), p.result()(0, 1)) =
        SignAndLogarithm(Lu(team, p.Operand(0), p.rows()), p.rows());
    return true;
  });
}

int32_t sorus_cholesky(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](const auto& team, const auto& p) {
    return Cholesky(team, p.result(), p.Operand(0), p.rows());
  });
}

int32_t sorus_qr(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, 2, [](const auto& team, const auto& p) {
    Qr(team, p);
    return true;
  });
}

}  // namespace sorus
