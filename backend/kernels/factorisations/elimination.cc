#include "backend/kernels/factorisations/elimination.h"

#include <cmath>

#include "backend/kernels/simd.h"

namespace sorus {
namespace {

template <typename T, typename Set>
struct Loops : Simd<T, Set> {
  using Base = Simd<T, Set>;
  using Base::kCount, Base::kLanes, Base::kParts, Base::Load, Base::Part, Base::Store, Base::Swap;
  using typename Base::Joiner;
  using typename Base::Vector;
  using Combination = Elimination<T>::Combination;

  /// From element `first` on. A `count` says that the one vector is partial.
  template <int Vectors>
  SORUS_INLINE void SubtractSome(T* x, int64_t first, const Combination& c, const Joiner& join,
                                 auto... count) {
    Vector sums[Vectors][kParts] = {};
    const T *factor = c.factors, *row = c.rows.data + first;
    for (int64_t k = c.count; k > 0; --k, factor += c.stride, row += c.rows.row_stride) {
#pragma GCC unroll 8
      for (int j = 0; j < Vectors; ++j) {
        Vector y = Load(row + (j * kCount), count...);
#pragma GCC unroll 2
        for (int part = 0; part < kParts; ++part) sums[j][part] += Part(factor, part) * y;
      }
    }
#pragma GCC unroll 8
    for (int j = 0; j < Vectors; ++j) {
      T* at = x + first + (j * kCount);
      Store(at, Load(at, count...) - join(sums[j]), count...);
    }
  }

  SORUS_INLINE void Subtract(T* x, int64_t length, const Combination& c) {
    constexpr int kMost = 8 / kParts;
    Joiner join(c.conjugates_factors);
    int64_t i = 0;
    for (; i + (kMost * kCount) <= length; i += kMost * kCount) SubtractSome<kMost>(x, i, c, join);
    for (; i + (2 * kCount) <= length; i += 2 * kCount) SubtractSome<2>(x, i, c, join);
    if (i + kCount <= length) SubtractSome<1>(x, i, c, join), i += kCount;
    if (i < length) SubtractSome<1>(x, i, c, join, length - i);
  }

  SORUS_INLINE void Map(T* x, int64_t length, auto function) {
    int64_t i = 0;
    for (; i + kCount <= length; i += kCount) Store(x + i, function(Load(x + i)));
    if (i < length) Store(x + i, function(Load(x + i, length - i)), length - i);
  }

  SORUS_INLINE void Multiply(T* x, int64_t length, T factor) {
    Map(x, length, [&](Vector y) __attribute__((always_inline)) {
      Vector parts[kParts];
      for (int part = 0; part < kParts; ++part) parts[part] = Part(&factor, part) * y;
      // The compiler could otherwise fuse one of the products with the sum here, and the other one there.
      if constexpr (kParts == 2) asm("" : "+m"(parts[1]));
      return Joiner()(parts);
    });
  }

  SORUS_INLINE void Divide(T* x, int64_t length, double divisor) {
    Map(x, length, [&](Vector y) __attribute__((always_inline)) { return y / divisor; });
  }

  SORUS_INLINE int64_t Largest(const T* x, int64_t length) {
    using Ints = decltype(Vector() == Base::Load(x));
    // Each lane keeps the first of its largest. Two sets of them hide the latency.
    double most = std::abs(std::real(x[0])) + std::abs(std::imag(x[0]));
    Vector best[] = {Base::Repeat(most, most), Base::Repeat(most, most)};
    Ints where[2] = {}, places;
    for (int lane = 0; lane < kLanes; ++lane) places[lane] = lane / kParts;
    auto step = [&](int set, Vector y) __attribute__((always_inline)) {
      y = reinterpret_cast<Vector>(reinterpret_cast<Ints>(y) & INT64_MAX);
      if constexpr (kParts == 2) y += Swap(y);
      where[set] = y > best[set] ? places : where[set];
      best[set] = y > best[set] ? y : best[set];
      places += kCount;
    };
    int64_t i = 0, place = 0;
    for (; i + (2 * kCount) <= length; i += 2 * kCount) step(0, Load(x + i)), step(1, Load(x + i + kCount));
    for (; i < length; i += kCount) step(0, Load(x + i, std::min(kCount, length - i)));
    auto is_better = (best[1] > best[0]) | ((best[1] == best[0]) & (where[1] < where[0]));
    Vector values = is_better ? best[1] : best[0];
    places = is_better ? where[1] : where[0];
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; lane += kParts) most = values[lane] > most ? values[lane] : most;
    place = length;
#pragma GCC unroll 8
    for (int lane = 0; lane < kLanes; lane += kParts)
      place = std::min<int64_t>(place, values[lane] < most ? length : places[lane]);
    return place;
  }

  static constexpr Elimination<T> kTable{Set::template Compiled<Subtract>, Set::template Compiled<Multiply>,
                                         Set::template Compiled<Divide>, Set::template Compiled<Largest>};
};

}  // namespace

template <typename T>
std::span<const Elimination<T>> Elimination<T>::Available() {
  return ForThisMachine<Elimination, Loops, T>();
}

template struct Elimination<double>;
template struct Elimination<std::complex<double>>;

}  // namespace sorus
