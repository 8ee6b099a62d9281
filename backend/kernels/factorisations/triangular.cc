#include "backend/kernels/factorisations/triangular.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/kernels/factorisations/elimination.h"

namespace sorus {
namespace {

/// The sizes at which the recursions end. Those of triangles are whole strips of a product, and those of
/// panels whole tiles.
template <typename T>
constexpr int64_t kLeafRows = kIsReal<T> ? 24 : 12;
template <typename T>
constexpr int64_t kLeafColumns = kIsReal<T> ? 16 : 8;

int64_t FirstHalf(int64_t size, int64_t unit) { return RoundUp(size / 2, unit); }

enum class Kind : uint8_t { kUnitLower, kUpper, kConjugatedLower };
using enum Kind;

template <typename T>
struct Triangle {
  Triangle Part(int64_t first, int64_t count) const { return {matrix.From(first, first), count, kind}; }
  double MultiplicationsFor(int64_t columns) const {
    return double(size) * size * columns * (kIsReal<T> ? 0.5 : 2);
  }

  Matrix<const T> matrix;
  int64_t size;
  Kind kind;
};

/// A row at a time, for a block of columns that stays in L1.
template <typename T>
void SubstituteRows(Triangle<T> t, Matrix<T> x, int64_t columns) {
  constexpr int64_t kBlock = 128;
  const Elimination<T>& loops = Elimination<T>::Best();
  if (t.kind == kUpper) {
    t.matrix = {&t.matrix(t.size - 1, t.size - 1), -t.matrix.row_stride, -t.matrix.column_stride};
    x = {&x(t.size - 1, 0), -x.row_stride, 1};
  }
  for (int64_t j = 0; j < columns; j += kBlock) {
    int64_t length = std::min(kBlock, columns - j);
    for (int64_t i = 0; i < t.size; ++i) {
      if (i > 0)
        loops.subtract(
            &x(i, j), length,
            {&t.matrix(i, 0), t.matrix.column_stride, x.From(0, j), i, t.kind == kConjugatedLower});
      if (t.kind == kUnitLower) continue;
      // The diagonal of a conjugated triangle is real.
      T diagonal = t.matrix(i, i);
      std::imag(diagonal) == 0 ? loops.divide(&x(i, j), length, std::real(diagonal))
                               : loops.Scale(&x(i, j), length, diagonal);
    }
  }
}

/// Replaces x with the inverse of the triangle times x.
template <typename T>
void Substitute(const Team<T>& team, const Triangle<T>& t, Matrix<T> x, int64_t columns) {
  if (t.size == 0 || team.ShouldStop()) return;
  if (t.size <= kLeafRows<T>) return SubstituteRows(t, x, columns);
  int64_t count = FirstHalf(t.size, kLeafRows<T> / 2), rest = t.size - count;
  int64_t known = t.kind == kUpper ? rest : 0, unknown = t.kind == kUpper ? 0 : count;
  Substitute(team, t.Part(known, count), x.From(known, 0), columns);
  team.Multiply({x.From(unknown, 0), t.matrix.From(unknown, known), x.From(known, 0), rest, count, columns,
                 Update::kSubtract, t.kind == kConjugatedLower});
  Substitute(team, t.Part(unknown, rest), x.From(unknown, 0), columns);
}

/// The columns are independent, so each thread can take some through the whole recursion.
template <typename T>
void SubstituteOnThreads(const Team<T>& team, const Triangle<T>& t, Matrix<T> x, int64_t columns) {
  team.ForEachRange(columns, team.tiles().width, t.MultiplicationsFor(columns),
                    [&](const Team<T>& part, int64_t begin, int64_t end) {
                      Substitute(part, t, x.From(0, begin), end - begin);
                    });
}

/// Replaces the upper triangle of `a` with the u for which u* u = a, and may change the rest.
template <typename T>
bool UpperCholesky(const Team<T>& team, Matrix<T> a, int64_t size) {
  if (team.ShouldStop()) return false;
  if (size > kLeafRows<T>) {
    int64_t half = FirstHalf(size, kLeafColumns<T>), rest = size - half;
    if (!UpperCholesky(team, a, half)) return false;
    Matrix<T> right = a.From(0, half);
    SubstituteOnThreads(team, {a.Transposed(), half, kConjugatedLower}, right, rest);
    team.Multiply({.c = a.From(half, half),
                   .a = right.Transposed(),
                   .b = right,
                   .rows = rest,
                   .depth = half,
                   .columns = rest,
                   .update = Update::kSubtract,
                   .conjugates_a = true,
                   .subdiagonals = 0});
    return UpperCholesky(team, a.From(half, half), rest);
  }
  const Elimination<T>& loops = Elimination<T>::Best();
  for (int64_t i = 0; i < size; ++i) {
    T* row = &a(i, i);
    if (i > 0) loops.subtract(row, size - i, {&a(0, i), a.row_stride, a.From(0, i), i, true});
    if (std::real(*row) <= 0) return false;
    double root = std::sqrt(std::real(*row));
    *row = root;
    loops.multiply(row + 1, size - i - 1, 1 / root);
  }
  return true;
}

}  // namespace

template <typename T>
Lu<T>::Lu(const Team<T>& team, Matrix<const T> a, int64_t size)
    : team_(team),
      size_(size),
      factors_(team, size, size),
      memory_(nullptr, size * sizeof(int64_t)),
      order_(static_cast<int64_t*>(memory_.get())) {
  std::iota(order_, order_ + size, 0);
  WorkMatrix<T> panel(team, std::min(size, kLeafColumns<T>), size);
  team.Copy(factors_, a, size, size);
  is_singular_ = !Factorise(0, size, panel);
}

/// Factorises some columns, from their diagonal down.
template <typename T>
bool Lu<T>::Factorise(int64_t first, int64_t columns, Matrix<T> panel) {
  if (team_.ShouldStop()) return false;
  if (columns <= kLeafColumns<T>) return FactorisePanel(first, columns, panel);
  int64_t half = FirstHalf(columns, kLeafColumns<T>), rest = columns - half;
  if (!Factorise(first, half, panel)) return false;
  Matrix<T> a = factors_.From(first, first);
  SubstituteOnThreads(team_, {a, half, kUnitLower}, a.From(0, half), rest);
  team_.Multiply({a.From(half, half), a.From(half, 0), a.From(0, half), size_ - first - half, half, rest,
                  Update::kSubtract});
  return Factorise(first + half, rest, panel);
}

/// Works on a transposed copy, whose columns are contiguous. Each is brought up to date only when its turn
/// comes. Whole rows are exchanged at once, since all those below the diagonal have had the same updates.
template <typename T>
bool Lu<T>::FactorisePanel(int64_t first, int64_t columns, Matrix<T> panel) {
  const Elimination<T>& loops = Elimination<T>::Best();
  int64_t rows = size_ - first;
  Matrix<T> a = factors_.From(first, first);
  team_.tiles().copy(panel, a.Transposed(), columns, rows);
  for (int64_t j = 0; j < columns; ++j) {
    T* column = &panel(j, 0);
    for (int64_t i = 1; i < j; ++i) {
      T sum = 0;
      for (int64_t k = 0; k < i; ++k) sum += panel(k, i) * column[k];
      column[i] -= sum;
    }
    if (j > 0) loops.subtract(column + j, rows - j, {column, 1, panel.From(0, j), j});
    int64_t best = j + loops.largest(column + j, rows - j);
    if (column[best] == T()) return false;
    if (best != j) {
      is_odd_ = !is_odd_;
      std::swap(order_[first + j], order_[first + best]);
      for (int64_t k = 0; k < columns; ++k) std::swap(panel(k, j), panel(k, best));
      if (columns < size_)
        std::swap_ranges(&factors_(first + j, 0), &factors_(first + j, size_), &factors_(first + best, 0));
    }
    if (j + 1 < rows) loops.Scale(column + j + 1, rows - j - 1, column[j]);
  }
  team_.tiles().copy(a, panel.Transposed(), rows, columns);
  return true;
}

template <typename T>
void Lu<T>::Solve(Matrix<T> x, Matrix<const T> b, int64_t columns) const {
  Triangle<T> lower{factors_, size_, kUnitLower}, upper{factors_, size_, kUpper};
  auto solve = [&](const Team<T>& team, int64_t begin, int64_t end) {
    for (int64_t i = 0; i < size_; ++i)
      team.tiles().copy(x.From(i, begin), b.From(order_[i], begin), 1, end - begin);
    Substitute(team, lower, x.From(0, begin), end - begin);
    Substitute(team, upper, x.From(0, begin), end - begin);
  };
  team_.ForEachRange(columns, team_.tiles().width, 2 * lower.MultiplicationsFor(columns), solve);
}

/// The transpose of l is the upper factor of the transpose of a.
template <typename T>
bool Cholesky(const Team<T>& team, Matrix<T> l, Matrix<const T> a, int64_t size) {
  constexpr int64_t kHeight = 64;
  WorkMatrix<T> u(team, size, size);
  team.ForEachBand(size, size, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kHeight) {
      // The tiles on the diagonal also read some elements below it.
      int64_t left = std::max<int64_t>(first - (2 * team.tiles().width), 0);
      team.tiles().copy(u.From(first, left), a.From(left, first).Transposed(), std::min(kHeight, end - first),
                        size - left);
    }
  });
  if (!UpperCholesky<T>(team, u, size)) return false;
  team.ForEachBand(size, size, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += kHeight) {
      int64_t last = std::min(first + kHeight, end);
      team.tiles().copy(l.From(first, 0), u.From(0, first).Transposed(), last - first, last);
      for (int64_t i = first; i < last; ++i) std::fill_n(&l(i, i) + 1, size - i - 1, 0);
    }
  });
  return true;
}

using Z = std::complex<double>;
template class Lu<double>;
template class Lu<Z>;
template bool Cholesky(const Team<double>&, Matrix<double>, Matrix<const double>, int64_t);
template bool Cholesky(const Team<Z>&, Matrix<Z>, Matrix<const Z>, int64_t);

}  // namespace sorus
