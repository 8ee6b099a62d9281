// Threads for a loop that may fail and that writes the caller's memory.
//
// When one task fails, later ones must have written nothing that the caller can see. So the loop is split in
// two: the first phase makes all the checks and no such write, and the second makes the writes and cannot
// fail. If the first fails, the loop runs on one thread.
#pragma once

#include "backend/native/schedule/passes.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::native {

/// Turns the checks of a loop into speculations.
void Speculate(const Inst* loop);

/// A first phase that only makes the checks. Null unless that is much quicker than the loop, and reads
/// nothing that the loop changes. It stands in no body.
Inst* MakeRehearsal(const PassContext& cx, Inst* loop);

/// The other way: the loop itself is the first phase, and stores to scratch memory, which the second copies
/// out.
struct Deferral {
  /// Nothing unless the second phase is much quicker than the loop. Changes nothing yet.
  static std::optional<Deferral> Make(const PassContext& cx, Inst* loop,
                                      function_ref<bool(const Inst*)> is_deferred);

  /// Declares the scratch memory, and makes the loop store there.
  void Redirect(Builder& b, Inst* loop) const;

  Inst* commit = nullptr;                         ///< The second phase, which stands in no body.
  llvm::SmallMapVector<Inst*, Inst*, 2> scratch;  ///< For each of the caller's buffers.
};

}  // namespace sorus::native
