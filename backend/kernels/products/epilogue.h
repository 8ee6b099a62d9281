// Generated code that a product runs on each finished block of its result, while that is in the cache.
#pragma once

#include "runtime/kernel_abi.h"
#include "runtime/services.h"

namespace sorus {

/// A kernel gets its address as a scalar, after the other operands. The nest's inputs follow it in memory.
struct Epilogue {
  static const Epilogue* Of(const SorusTensor& operand) { return static_cast<const Epilogue*>(operand.data); }

  /// The rows are counted through a whole stack of matrices. Those of a vector are its elements.
  void Run(int64_t row, int64_t rows, int64_t column = 0, int64_t columns = 0) const {
    nest(reinterpret_cast<const uint64_t*>(this + 1), row, row + rows, nullptr, column, column + columns);
  }

  /// For a product that could not run it block by block. Returns as a kernel does.
  int32_t RunAll(SorusCall* call, int64_t rows, int64_t columns) const;

  LoopNest nest;
};

}  // namespace sorus
