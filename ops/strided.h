// Strided access to numbers and arrays, for the operators' plain evaluation.
#pragma once

#include <cstddef>
#include <span>

#include "ir/diagnostic.h"
#include "runtime/values/datum.h"

namespace sorus {

/// A window on someone else's elements. Strides count bytes.
struct Strided {
  /// A number is a window of rank 0. Only an operator's result may be written through one.
  Strided(const Datum& datum);
  Strided(void* data, size_t width, Extents shape);

  /// The same elements, repeated as broadcasting does.
  Strided BroadcastTo(const Extents& target) const;
  /// Copies elements of the same width, broadcasting them.
  void CopyFrom(const Strided& source) const;

  std::byte* data;
  size_t width;
  Extents shape;
  Extents strides;
};

/// Calls `visit` for each index of the first window in row-major order, with that element's address in every
/// window. The others are broadcast to the first.
void ForEachElement(ArrayRef<Strided> windows, function_ref<void(std::byte* const* elements)> visit);

template <typename T>
T& As(std::byte* element) {
  return *reinterpret_cast<T*>(element);
}

inline int64_t IntOf(const Datum& datum) { return datum.number()->As<int64_t>(); }

/// What evaluation gives where the checks that an operator relies on are missing.
inline constexpr RunTimeDiag<> kOutOfBounds{"IndexError", "an index is out of bounds"};

}  // namespace sorus
