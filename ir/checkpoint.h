// The places where a long or deep compilation may be ended from outside: by its host, or by a lack of stack.
#pragma once

#include "ir/support.h"

namespace sorus {

/// Marks a place in a long step where no lock is held, and from where an exception may end the step.
void Checkpoint();

/// For a recursion that only the size of the input bounds. Throws FatalError if the stack is nearly
/// full.
void CheckStack();

/// While this lives, each checkpoint on its thread calls `listen`, which may throw to end the step.
class CheckpointListener {
 public:
  explicit CheckpointListener(function_ref<void()> listen);
  CheckpointListener(const CheckpointListener&) = delete;
  ~CheckpointListener();

 private:
  function_ref<void()> outer_;
};

}  // namespace sorus
