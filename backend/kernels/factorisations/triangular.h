// The factorisations into triangles, for double and std::complex<double>. Each splits its matrix in two, and
// recurs, so nearly all of its work is products. The rows of every matrix that is written must be contiguous.
#pragma once

#include <cstdint>

#include "backend/kernels/factorisations/team.h"

namespace sorus {

/// p a = l u, with the pivots that LAPACK's getrf takes.
template <typename T>
class Lu {
 public:
  Lu(const Team<T>& team, Matrix<const T> a, int64_t size);

  /// Whether a pivot is exactly 0. The other members then have no meaning.
  bool is_singular() const { return is_singular_; }
  T pivot(int64_t i) const { return factors_(i, i); }
  /// Whether p takes an odd number of exchanges.
  bool is_odd() const { return is_odd_; }
  /// Finds the x for which a x = b.
  void Solve(Matrix<T> x, Matrix<const T> b, int64_t columns) const;

 private:
  bool Factorise(int64_t first, int64_t columns, Matrix<T> panel);
  bool FactorisePanel(int64_t first, int64_t columns, Matrix<T> panel);

  const Team<T>& team_;
  int64_t size_;
  WorkMatrix<T> factors_;
  Memory memory_;
  int64_t* order_;  // The row of `a` that each row of the factors comes from.
  bool is_odd_ = false, is_singular_;
};

/// Finds the lower triangle l for which l l* = a, from a's own. Gives false if a is not positive definite. A
/// NaN is passed on, as in NumPy.
template <typename T>
bool Cholesky(const Team<T>& team, Matrix<T> l, Matrix<const T> a, int64_t size);

}  // namespace sorus
