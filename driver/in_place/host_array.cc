#include "driver/in_place/host_array.h"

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
  size_t width = ByteSize(dtype), part = ByteSize(PartOf(dtype));
  const char* from = static_cast<const char*>(data);
  Extents index(shape.size());
  for (char *to = static_cast<char*>(copy->data()), *end = to + copy->bytes(); to != end; to += width) {
    std::copy_n(from, width, to);
    for (size_t done = 0; is_swapped && done < width; done += part) std::reverse(to + done, to + done + part);
    for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * shape[axis];
    }
  }
  return copy;
}

}  // namespace sorus
