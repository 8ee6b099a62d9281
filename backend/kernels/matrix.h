// A view of a matrix whose elements are float, double, or a std::complex of either.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace sorus {

template <typename T>
using RealOf = decltype(std::real(T()));
template <typename T>
inline constexpr bool kIsReal = std::is_floating_point_v<T>;

template <typename T>
T Conjugated(T x) {
  if constexpr (!kIsReal<T>) x.imag(-x.imag());
  return x;
}

template <typename T>
struct Matrix {
  T* data;
  int64_t row_stride, column_stride;

  T& operator()(int64_t row, int64_t column) const {
    return data[(row * row_stride) + (column * column_stride)];
  }
  operator Matrix<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, row_stride, column_stride};
  }
  Matrix From(int64_t row, int64_t column) const {
    return {data + (row * row_stride) + (column * column_stride), row_stride, column_stride};
  }
  Matrix Transposed() const { return {data, column_stride, row_stride}; }
};

}  // namespace sorus
