// Eigenvalues and singular values, by LAPACK, with one thread for each matrix of a stack.
#include <atomic>
#include <climits>
#include <cmath>
#include <new>

#include "backend/kernels/factorisations/lapack.h"
#include "backend/kernels/factorisations/problems.h"
#include "backend/kernels/kernels.h"

namespace sorus {
namespace {

using lapack::Columns;
using lapack::Z;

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

/// Copies the operand for LAPACK. The result starts as zeros, and is filled from the top down.
template <typename T, typename Result>
struct Transfer : Problem<T, Result>, lapack::Routines<T> {
  explicit Transfer(const Problem<T, Result>& problem) : Problem<T, Result>(problem), out(problem.result()) {
    std::fill_n(out.data, this->result_size, 0);
  }

  Columns<T> Copy() const {
    Matrix<const T> from = this->Operand(0);
    Columns<T> copy(this->rows(), this->columns());
    ForEachPosition(copy.rows, copy.columns, [&](int64_t i, int64_t j) { copy(i, j) = from(i, j); });
    return copy;
  }

  template <typename Element>
  void Append(int64_t rows, int64_t columns, Element element) {
    ForEachPosition(rows, columns, [&](int64_t i, int64_t j) { out(i, j) = element(i, j); });
    out = out.From(rows, 0);
  }
  template <typename U>
  void Append(Columns<U>& block) {
    Append(block.rows, block.columns, std::ref(block));
  }
  template <typename U>
  void Append(const std::vector<U>& row) {
    Append(1, row.size(), [&](int64_t, int64_t j) { return row[j]; });
  }

  Matrix<Result> out;
};

/// `factorise` takes a Transfer, and returns whether it succeeded.
template <typename T, typename Result, typename Factorise>
int32_t ForEachMatrix(SorusCall* call, const SorusTensor* tensors, Factorise factorise) {
  const Problem<T, Result> first(tensors, 2);
  if (first.count() == 0) return 0;
  if (std::max(first.rows(), first.columns()) > INT_MAX) return 1;
  std::atomic<bool> is_cut_short = false;
  auto run = [&, is_covered = ForkGuard::IsHeld()](int64_t begin, int64_t end, void*) {
    try {
      lapack::Session session(*static_cast<Call*>(call), is_covered, first.nanoseconds() > kLongNanoseconds);
      Problem<T, Result> problem = first;
      for (problem.index = begin; problem.index < end; ++problem.index)
        if (!factorise(Transfer(problem))) problem.Fail();
    } catch (const std::bad_alloc&) {
      is_cut_short = true;
    } catch (const lapack::Session::Stopped&) {
      is_cut_short = true;
    }
  };
  return ForEachRange(call, first.count(), first.nanoseconds(), 0, run) || is_cut_short;
}

template <typename RealResult = double, typename Factorise>
int32_t Run(SorusCall* call, const SorusTensor* tensors, Factorise factorise) {
  return DTypeOf(tensors[1]) == DType::kF64 ? ForEachMatrix<double, RealResult>(call, tensors, factorise)
                                            : ForEachMatrix<Z, Z>(call, tensors, factorise);
}

bool IsNan(Z x) { return std::isnan(x.real()) || std::isnan(x.imag()); }
bool IsFinite(Z x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

}  // namespace

int32_t sorus_eigh(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, [](auto p) {
    auto a = p.Copy();
    std::vector<double> values;
    if (!p.Eigh(a, p.Option(0), p.Option(1), values)) return false;
    p.Append(values);
    if (p.Option(0)) p.Append(a);
    return true;
  });
}

int32_t sorus_eig(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run<Z>(call, tensors, [](auto p) {
    auto a = p.Copy();
    std::vector<Z> values;
    Columns<Z> vectors(a.rows, p.Option(0) ? a.rows : 0);
    if (!std::ranges::all_of(a.items, IsFinite) || !p.Eig(a, values, vectors)) return false;
    p.Append(values);
    if (p.Option(0)) p.Append(vectors);
    return true;
  });
}

int32_t sorus_svd(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return Run(call, tensors, []<typename T>(Transfer<T, T> p) {
    Columns<T> a = p.Copy();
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
