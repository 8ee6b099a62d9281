#include "runtime/values/canonical.h"

#include <algorithm>
#include <new>

namespace sorus {

Array CopyOf(const Array& array) {
  std::optional<Array> copy = Array::Allocate(array.dtype(), array.shape());
  if (!copy) throw std::bad_alloc();
  std::copy_n(static_cast<const char*>(array.data()), array.bytes(), static_cast<char*>(copy->data()));
  return *std::move(copy);
}

Array Canonical(const Array& array) {
  std::span bytes(static_cast<const uint8_t*>(array.data()), array.bytes());
  bool has_odd_bools =
      array.dtype() == DType::kBool && std::ranges::any_of(bytes, [](uint8_t x) { return x > 1; });
  if (!has_odd_bools && reinterpret_cast<uintptr_t>(bytes.data()) % ByteSize(PartOf(array.dtype())) == 0)
    return array;
  Array copy = CopyOf(array);
  if (has_odd_bools) std::ranges::replace_if(copy.elements<uint8_t>(), [](uint8_t x) { return x > 1; }, 1);
  return copy;
}

}  // namespace sorus
