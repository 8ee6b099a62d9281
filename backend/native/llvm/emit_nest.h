// Emits the loops of a nest, with explicit vectors.
#pragma once

#include "backend/native/llvm/emitter.h"
#include "backend/native/plan/nest.h"

namespace sorus::native {

/// Something that a nest needs from the function around it.
struct Input {
  enum class Kind : uint8_t { kNumber, kData, kSymbol, kCall };

  Kind kind;
  Cell cell = 0;
  DType dtype = DType::kI64;
  /// The offset of the element whose address is wanted, or which part of a complex number. The caller applies
  /// it, so nests that differ only in this share one function.
  int64_t offset = 0;
  const Atom* symbol = nullptr;

  friend bool operator==(const Input&, const Input&) = default;
};

/// Emits the body of a LoopNest, and gives its inputs in order.
SmallVector<Input> EmitLoopNest(Emitter& e, const Nest& nest);

/// Emits a nest without loops in place. If its result is a scalar, that is returned and not stored.
Value* EmitElements(Emitter& e, const Nest& nest, function_ref<Value*(const Input&)> fetch);

}  // namespace sorus::native
