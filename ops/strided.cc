#include "ops/strided.h"

#include <cstring>

namespace sorus {

Strided::Strided(const Datum& datum)
    : Strided(const_cast<void*>(datum.data()), ByteSize(datum.dtype()),
              {datum.shape().begin(), datum.shape().end()}) {}

Strided::Strided(void* data, size_t width, Extents shape)
    : data(static_cast<std::byte*>(data)),
      width(width),
      shape(std::move(shape)),
      strides(this->shape.size()) {
  for (size_t axis = strides.size(), stride = width; axis-- > 0; stride *= this->shape[axis])
    strides[axis] = stride;
}

Strided Strided::BroadcastTo(const Extents& target) const {
  Strided result = *this;
  result.shape = target;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] == 1) result.strides[axis] = 0;
  result.strides.insert(result.strides.begin(), target.size() - shape.size(), 0);
  return result;
}

void Strided::CopyFrom(const Strided& source) const {
  ForEachElement({*this, source}, [&](std::byte* const* at) { std::memcpy(at[0], at[1], width); });
}

void ForEachElement(ArrayRef<Strided> windows, function_ref<void(std::byte* const* elements)> visit) {
  const Extents& shape = windows[0].shape;
  if (llvm::is_contained(shape, 0)) return;
  SmallVector<std::byte*, 4> at;
  SmallVector<Extents, 4> strides;
  for (const Strided& window : windows) {
    at.push_back(window.data);
    strides.push_back(window.BroadcastTo(shape).strides);
  }
  for (Extents index(shape.size());;) {
    visit(at.data());
    for (size_t axis = shape.size();;) {
      if (axis-- == 0) return;
      bool wraps = ++index[axis] == shape[axis];
      for (size_t i = 0; i < at.size(); ++i) at[i] += strides[i][axis] * (wraps ? 1 - shape[axis] : 1);
      if (!wraps) break;
      index[axis] = 0;
    }
  }
}

}  // namespace sorus
