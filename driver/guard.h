// Keeps whatever goes wrong in a step from reaching the host as anything but an error.
#pragma once

#include "ir/diagnostic.h"

namespace sorus {

/// Gives what `work` throws as a value: an Error, a FatalError, or a lack of memory.
Status Guard(function_ref<Status()> work);

/// The same for a stage of compiling. It gets a stack that holds its deepest recursion, whatever the thread's
/// own is like, and forks wait for it (runtime/fork.h).
Status GuardOnLargeStack(function_ref<Status()> work);

}  // namespace sorus
