// Dense arrays in row-major order, which share their memory when copied.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/values/dtype.h"

namespace sorus {

/// Sizes, strides or an index: one integer for each axis.
using Extents = absl::InlinedVector<int64_t, 4>;

/// The size of an array, or nothing if a dim is negative or the size does not fit in 63 bits. As in NumPy, an
/// empty array must also fit without its dims of 0, so that its strides do.
std::optional<int64_t> ByteSize(DType dtype, std::span<const int64_t> shape);

class Array {
 public:
  static constexpr size_t kAlignment = 64;

  /// Shares the ownership of memory that someone else allocated.
  Array(DType dtype, Extents shape, std::shared_ptr<void> data)
      : dtype_(dtype), shape_(std::move(shape)), data_(std::move(data)) {}
  /// Leaves the elements uninitialised. Gives nothing if there is not that much memory.
  static std::optional<Array> Allocate(DType dtype, Extents shape);

  DType dtype() const { return dtype_; }
  const Extents& shape() const { return shape_; }
  int64_t size() const;
  size_t bytes() const { return size() * ByteSize(dtype_); }
  void* data() const { return data_.get(); }
  const std::shared_ptr<void>& memory() const { return data_; }

  template <typename T>
  std::span<T> elements() const {
    return {static_cast<T*>(data()), static_cast<size_t>(size())};
  }

 private:
  DType dtype_;
  Extents shape_;
  std::shared_ptr<void> data_;
};

}  // namespace sorus
