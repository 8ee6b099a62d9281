// Matrices as the kernels take them.
#pragma once

#include <array>
#include <cstdint>

#include "backend/kernels/matrix.h"
#include "runtime/kernel_abi.h"
#include "runtime/values/dtype.h"

namespace sorus {

/// The imaginary part counts only for a complex T.
template <typename T>
T NumberOf(double re, double im) {
  if constexpr (kIsReal<T>)
    return static_cast<T>(re);
  else
    return T(re, im);
}

template <typename T>
class Operand {
 public:
  Operand(Matrix<const T> x, int64_t rows, int64_t columns)
      : data_(const_cast<T*>(x.data)), shape_{rows, columns}, strides_{x.row_stride, x.column_stride} {}

  operator SorusTensor() const {
    bool is_single = sizeof(RealOf<T>) == 4;
    DType real = is_single ? DType::kF32 : DType::kF64, complex = is_single ? DType::kC64 : DType::kC128;
    return {data_, shape_.data(), strides_.data(), 2, static_cast<int32_t>(kIsReal<T> ? real : complex)};
  }

 private:
  T* data_;
  std::array<int64_t, 2> shape_, strides_;
};

}  // namespace sorus
