// Arrays as their owner lays them out.
#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "runtime/values/datum.h"

namespace sorus {

/// An array in the host's memory, with any strides, alignment and byte order.
struct HostArray {
  /// Row-major, without gaps.
  static HostArray Of(const Array& array);

  /// Whether it is row-major and aligned, without gaps, and in this machine's byte order.
  bool is_plain() const;
  /// From its lowest byte to the end of its highest. Both are `data` if it has no elements.
  std::pair<char*, char*> Bounds() const;
  /// A row-major tensor of its shape over its memory, which it does not keep alive.
  Array Borrow() const { return {dtype, shape, {std::shared_ptr<void>(), data}}; }
  /// The same memory if it is plain, and otherwise a plain copy. Nothing if there is no memory for that.
  std::optional<Array> Dense() const;

  DType dtype;
  void* data;  ///< The element whose indices are all 0.
  Extents shape;
  Extents strides;  ///< In bytes. They may be 0 or negative.
  bool is_writable = true;
  bool is_swapped = false;      ///< Its byte order is the opposite of this machine's.
  std::shared_ptr<void> owner;  ///< Keeps the memory alive, if a run made it.
};

/// An argument or a result of a call that works in place.
using HostValue = std::variant<Datum, HostArray>;

}  // namespace sorus
