// A product of two matrices on one thread, in blocks that fit the caches.
#pragma once

#include <cstdint>

#include "backend/kernels/products/product.h"
#include "backend/kernels/products/tiles.h"
#include "runtime/call.h"

namespace sorus {

template <typename T>
struct Gemm {
  /// Enough for this product and for any block of it.
  static int64_t ScratchBytes(const MatrixProduct<T>& product);
  /// Enough for any product by tiles in which no size exceeds `size`.
  static int64_t ScratchBytes(int64_t size);

  /// Leaves the product unfinished if an interrupt stops the run.
  void Multiply(const MatrixProduct<T>& product) const;

  Call& call;
  void* scratch;
  const Tiles<T>& tiles = Tiles<T>::Best();
};

}  // namespace sorus
