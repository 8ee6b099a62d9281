#include "driver/in_place/host_array.h"

#include "ops/strided.h"

#include <algorithm>

namespace sorus {

HostArray HostArray::Of(const Array& array) {
  HostArray host{array.dtype(), array.data(), array.shape(), array.shape()};
  auto stride = static_cast<int64_t>(ByteSize(array.dtype()));
  for (size_t axis = host.shape.size(); axis-- > 0; stride *= std::max<int64_t>(host.shape[axis], 1))
    host.strides[axis] = stride;
  host.owner = array.memory();
  return host;
}

bool HostArray::is_plain() const {
  if (is_swapped) return false;
  bool is_dense = reinterpret_cast<uintptr_t>(data) % ByteSize(PartOf(dtype)) == 0;
  auto stride = static_cast<int64_t>(ByteSize(dtype));
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    if (shape[axis] == 0) return true;
    is_dense &= shape[axis] == 1 || strides[axis] == stride;
  }
  return is_dense;
}

std::pair<char*, char*> HostArray::Bounds() const {
  char *start = static_cast<char*>(data), *low = start, *high = start + ByteSize(dtype);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return {start, start};
    (strides[axis] < 0 ? low : high) += strides[axis] * (shape[axis] - 1);
  }
  return {low, high};
}

std::optional<Array> HostArray::Dense() const {
  if (is_plain()) return Array(dtype, shape, {owner, data});
  std::optional<Array> copy = Array::Allocate(dtype, shape);
  if (!copy) return std::nullopt;
  Strided from(data, ByteSize(dtype), shape);
  from.strides = strides;
  Strided(*copy).CopyFrom(from);
  std::span bytes(static_cast<char*>(copy->data()), is_swapped ? copy->bytes() : 0);
  for (size_t i = 0, part = ByteSize(PartOf(dtype)); i < bytes.size(); i += part)
    std::ranges::reverse(bytes.subspan(i, part));
  return copy;
}

}  // namespace sorus
