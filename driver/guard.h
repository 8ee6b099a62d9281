// Keeps whatever goes wrong in a step from reaching the host as anything but an error.
#pragma once

#include "ir/diagnostic.h"

namespace sorus {

/// Gives what `work` throws as a value: an Error, a FatalError, or a lack of memory.
Status Guard(function_ref<Status()> work);

/// As Guard, for a stage of compiling. It runs on a stack that holds its deepest recursion, however small the
/// thread's own is, and forks wait for it (runtime/fork.h).
Status GuardOnLargeStack(function_ref<Status()> work);

}  // namespace sorus
