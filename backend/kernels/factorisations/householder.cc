// The product of a block of reflectors is 1 - V T V*, for a triangle T. With the vectors as the rows of v,
// and s for the conjugate of T, its adjoint turns a row x into x - x v* s v. Two blocks join into one whose s
// is
//
//   s1   -s1 (v1 v2*) s2
//   0     s2
#include "backend/kernels/factorisations/householder.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/kernels/factorisations/elimination.h"

namespace sorus {
namespace {

template <typename T>
bool IsFinite(Matrix<T> a, int64_t rows, int64_t columns) {
  // Adding 1 to an exponent of all ones carries into the sign.
  constexpr uint64_t kExponent = 0x7FFULL << 52, kOne = 1ULL << 52;
  uint64_t carries = 0;
  for (int64_t i = 0; i < rows; ++i) {
    const auto* parts = reinterpret_cast<const double*>(&a(i, 0));
    for (int64_t j = 0; j < columns * (kIsReal<T> ? 1 : 2); ++j)
      carries |= (std::bit_cast<uint64_t>(parts[j]) & kExponent) + kOne;
  }
  return carries >> 63 == 0;
}

template <typename T>
class Factoriser {
 public:
  Factoriser(const Team<T>& team, Matrix<T> a, int64_t count, int64_t length, int64_t q_count)
      : team_(team),
        a_(a),
        count_(count),
        length_(length),
        reflectors_(std::min(count, length)),
        block_(BlockSize()),
        s_(team, reflectors_, block_),
        heads_(team, reflectors_, block_),
        products_(team, std::max(count, q_count), 2 * block_) {}

  void Run(T* factors, Matrix<T> q, int64_t q_count) {
    for (int64_t first = 0; first < reflectors_; first += block_) {
      int64_t size = std::min(block_, reflectors_ - first);
      Factorise(first, size);
      if (team_.ShouldStop()) return;
      Reflect(a_.From(first + size, 0), count_ - first - size, first, size, /*is_adjoint=*/true);
    }
    if (q_count > 0) MultiplyOut(q, q_count);
    for (int64_t j = 0; j < reflectors_; ++j) {
      factors[j] = Conjugated(TriangleAt(j)(0, 0));
      std::copy_n(&heads_(j, 0), (j % block_) + 1, &a_(j, j - (j % block_)));
    }
  }

 private:
  static constexpr int64_t kLeaf = 8;

  /// In a block, the zeros before each vector would spread a NaN to elements that do not depend on it.
  int64_t BlockSize() const {
    if (!IsFinite(a_, count_, length_)) return 1;
    return std::clamp<int64_t>(reflectors_, 1,
                               reflectors_ < 128    ? 16
                               : reflectors_ < 400  ? 32
                               : reflectors_ < 1500 ? 64
                                                    : 128);
  }

  Matrix<T> TriangleAt(int64_t first) const { return s_.From(first, first % block_); }

  /// Sets out[i] to row i times the adjoint of v.
  void Dots(T* out, Matrix<const T> rows, int64_t count, const T* v, int64_t length) const {
    Gemm<T>{team_.call(), nullptr, team_.tiles()}.Multiply(
        {{out, 1, 1}, rows, {v, 1, 1}, count, length, 1, Update::kAssign, false, true, Method::kDots});
  }

  /// Turns x into the vector of the reflector whose adjoint makes it (beta, 0, 0, ...), with a real beta, and
  /// gives tau. Beta takes the place of the vector's first element.
  T MakeReflector(T* x, int64_t length) const {
    constexpr double kSafe = 1e280;
    auto squares_after_first = [&] {
      T sum = 0;
      if (length > 1) Dots(&sum, {x + 1, 1, 1}, 1, x + 1, length - 1);
      return std::real(sum);
    };
    double squares = squares_after_first();
    if (squares == 0 && std::imag(*x) == 0 && std::all_of(x + 1, x + length, [](T y) { return y == T(); }))
      return 0;
    double total = squares + (std::real(*x) * std::real(*x)) + (std::imag(*x) * std::imag(*x)), scale = 1;
    if (total < 1 / kSafe || total > kSafe) {
      scale = total < 1 ? 0x1p-600 : 0x1p600;
      loops_.divide(x, length, scale);
      total = squares_after_first() + (std::real(*x) * std::real(*x)) + (std::imag(*x) * std::imag(*x));
    }
    T alpha = *x;
    double beta = -std::copysign(std::sqrt(total), std::real(alpha));
    loops_.multiply(x + 1, length - 1, 1. / (alpha - beta));
    *x = beta * scale;
    return (beta - alpha) / beta;
  }

  /// Applies each reflector to the later rows at once.
  void FactoriseLeaf(int64_t first, int64_t size) {
    Matrix<T> s = TriangleAt(first);
    for (int64_t j = 0; j < size; ++j) {
      int64_t at = first + j, length = length_ - at, head = at % block_;
      T* v = &a_(at, at);
      T factor = Conjugated(MakeReflector(v, length));
      // Within its block the row has to be the whole vector, so its part of r waits elsewhere.
      std::copy_n(v - head, head + 1, &heads_(at, 0));
      std::fill_n(v - head, head, 0);
      *v = 1;
      T dots[kLeaf];
      if (size > 1) Dots(dots, a_.From(first, at), size, v, length);
      for (int64_t i = j + 1; i < size; ++i) {
        T multiple = dots[i] * factor;
        loops_.subtract(&a_(first + i, at), length, {&multiple, 1, {v, 1, 1}, 1});
      }
      std::fill_n(&s_(at, 0), head, 0);
      s(j, j) = factor;
      for (int64_t i = 0; i < j; ++i) {
        T sum = 0;
        for (int64_t k = i; k < j; ++k) sum += s(i, k) * dots[k];
        s(i, j) = -sum * factor;
      }
    }
  }

  /// Turns some rows of one block into reflectors, and finds their s.
  void Factorise(int64_t first, int64_t size) {
    if (team_.ShouldStop()) return;
    if (size <= kLeaf) return FactoriseLeaf(first, size);
    int64_t half = RoundUp(size / 2, kLeaf), rest = size - half, second = first + half;
    Factorise(first, half);
    Reflect(a_.From(second, 0), rest, first, half, /*is_adjoint=*/true);
    Factorise(second, rest);
    Matrix<T> overlap = products_, scaled = products_.From(0, block_),
              corner = TriangleAt(first).From(0, half);
    team_.Multiply({overlap, a_.From(first, second), a_.From(second, second).Transposed(), half,
                    length_ - second, rest, Update::kAssign, false, true});
    team_.Multiply({scaled, overlap, TriangleAt(second), half, rest, rest});
    for (int64_t i = 0; i < half; ++i) std::fill_n(&corner(i, 0), rest, 0);
    team_.Multiply({corner, TriangleAt(first), scaled, half, half, rest, Update::kSubtract});
  }

  /// Applies the product of some reflectors of one block, or its adjoint, to each of `count` rows.
  void Reflect(Matrix<T> rows, int64_t count, int64_t first, int64_t size, bool is_adjoint) const {
    Matrix<T> v = a_.From(first, first), s = TriangleAt(first);
    if (size == 1 && s(0, 0) == T()) return;
    int64_t length = length_ - first;
    auto reflect = [&](const Team<T>& team, int64_t begin, int64_t end) {
      Matrix<T> x = rows.From(begin, first), dots = products_.From(begin, 0), scaled = dots.From(0, block_);
      team.Multiply({dots, x, v.Transposed(), end - begin, length, size, Update::kAssign, false, true});
      team.Multiply({scaled, dots, is_adjoint ? s : s.Transposed(), end - begin, size, size, Update::kAssign,
                     false, !is_adjoint});
      team.Multiply({x, scaled, v, end - begin, size, length, Update::kSubtract});
    };
    team_.ForEachRange(count, 2 * Strip<T>::kRows, 2. * count * length * size * (kIsReal<T> ? 1 : 4),
                       reflect);
  }

  /// From the last block to the first, so that each changes only its own corner of the identity.
  void MultiplyOut(Matrix<T> q, int64_t count) const {
    team_.ForEachBand(count, length_, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        std::fill_n(&q(i, 0), length_, 0);
        q(i, i) = 1;
      }
    });
    for (int64_t first = RoundUp(reflectors_, block_) - block_; first >= 0 && !team_.ShouldStop();
         first -= block_)
      Reflect(q.From(first, 0), count - first, first, std::min(block_, reflectors_ - first),
              /*is_adjoint=*/false);
  }

  const Team<T>& team_;
  const Elimination<T>& loops_ = Elimination<T>::Best();
  Matrix<T> a_;
  int64_t count_, length_, reflectors_, block_;
  WorkMatrix<T> s_;  // The triangles of the blocks, one above the other.
  WorkMatrix<T> heads_, products_;
};

}  // namespace

template <typename T>
void Householder(const Team<T>& team, Matrix<T> a, int64_t count, int64_t length, T* factors, Matrix<T> q,
                 int64_t q_count) {
  Factoriser<T>(team, a, count, length, q_count).Run(factors, q, q_count);
}

using Z = std::complex<double>;
template void Householder(const Team<double>&, Matrix<double>, int64_t, int64_t, double*, Matrix<double>,
                          int64_t);
template void Householder(const Team<Z>&, Matrix<Z>, int64_t, int64_t, Z*, Matrix<Z>, int64_t);

}  // namespace sorus
