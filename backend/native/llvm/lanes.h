// The lanes of one trip of a vectorised loop, and their loads and stores. The last trip may use only some.
#pragma once

#include "backend/native/llvm/emitter.h"

namespace sorus::native {

class Lanes {
 public:
  /// Up to this many strided elements move faster one by one than by a gather or a scatter, if all are used.
  static constexpr unsigned kMaxOneByOne = 16;

  Lanes() = default;
  /// `left` is the number of elements from this trip on, or null if that always fills the lanes.
  Lanes(Emitter& e, unsigned count, Value* left);

  unsigned count() const { return count_; }
  /// The subset of these lanes in which a condition holds.
  Lanes Where(Value* condition) const;
  /// `used` in the lanes that this trip uses.
  Value* Blend(Value* used, Value* idle) const { return mask_ ? e_->Select(mask_, used, idle) : used; }

  /// Addresses at which idle lanes may be read and written.
  Value* OrNowhere(Value* addresses) const { return Blend(e_->Splat(addresses, count_), e_->Nowhere()); }

  // Strides count elements. Idle lanes touch none of the memory, and read as anything.
  Value* Load(llvm::Type* element, Value* address, Value* stride) const;
  /// For a stride of 1 or 0, as when only the run can tell whether an axis is broadcast.
  Value* LoadOrSplat(llvm::Type* element, Value* address, Value* contiguous) const;
  Value* Gather(llvm::Type* element, Value* addresses) const;
  void Store(Value* value, Value* address, Value* stride) const;
  void Scatter(Value* value, Value* addresses) const;

 private:
  Value* FirstLanes(Value* used, unsigned count) const;
  /// The mask for the parts of complex numbers, as they lie in memory.
  Value* MaskOfParts() const;
  Value* LoadMasked(llvm::Type* element, unsigned count, Value* address, Value* mask) const;
  Value* Spread(llvm::Type* element, Value* address, Value* stride) const;

  Emitter* e_ = nullptr;
  unsigned count_ = 0;
  Value* used_ = nullptr;
  Value* mask_ = nullptr;
};

/// Combines the lanes of a vector, half with half.
Value* FoldLanes(Emitter& e, Value* vector, function_ref<Value*(Value*, Value*)> combine);

}  // namespace sorus::native
