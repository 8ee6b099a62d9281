// Python runs the handlers of signals on its main thread, between the steps of its interpreter. Compiled code
// and the compiler have no such steps, so a clock tells them when to stop by.
#pragma once

#include <atomic>

namespace sorus::bindings {

bool IsMainThread();

/// Is set 50 ms after it was last cleared. Only the main thread may look at it.
const std::atomic<bool>& SignalsAreDue();
/// Clears that, if it is set.
void RestartSignalClock();

}  // namespace sorus::bindings
