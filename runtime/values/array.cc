#include "runtime/values/array.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace sorus {

std::optional<int64_t> ByteSize(DType dtype, std::span<const int64_t> shape) {
  auto bytes = static_cast<int64_t>(ByteSize(dtype));
  for (int64_t dim : shape)
    if (dim < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(dim, 1), &bytes)) return std::nullopt;
  return std::ranges::count(shape, 0) ? 0 : bytes;
}

std::optional<Array> Array::Allocate(DType dtype, Extents shape) {
  std::optional<int64_t> bytes = ByteSize(dtype, shape);
  if (!bytes) return std::nullopt;
  void* data = std::aligned_alloc(kAlignment, ((*bytes / kAlignment) + 1) * kAlignment);
  if (data == nullptr) return std::nullopt;
  return Array(dtype, std::move(shape), std::shared_ptr<void>(data, std::free));
}

int64_t Array::size() const {
  return std::accumulate(shape_.begin(), shape_.end(), int64_t{1}, std::multiplies());
}

}  // namespace sorus
