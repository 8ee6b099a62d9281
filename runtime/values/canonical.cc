#include "runtime/values/canonical.h"

#include <algorithm>
#include <new>

namespace sorus {

Array Canonical(const Array& array) {
  std::span bytes(static_cast<const uint8_t*>(array.data()), array.bytes());
  bool has_odd_bools =
      array.dtype() == DType::kBool && std::ranges::any_of(bytes, [](uint8_t x) { return x > 1; });
  if (!has_odd_bools && reinterpret_cast<uintptr_t>(bytes.data()) % ByteSize(PartOf(array.dtype())) == 0)
    return array;
  std::optional<Array> copy = Array::Allocate(array.dtype(), array.shape());
  if (!copy) throw std::bad_alloc();
  std::ranges::transform(bytes, static_cast<uint8_t*>(copy->data()),
                         [&](uint8_t x) -> uint8_t { return has_odd_bools ? x != 0 : x; });
  return *copy;
}

}  // namespace sorus
