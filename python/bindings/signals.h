// Python runs signal handlers on its main thread, between bytecodes. Compiled code and the compiler run no
// bytecodes, so a timer tells them when to let Python check for signals.
#pragma once

#include <atomic>

namespace sorus::bindings {

bool IsMainThread();

/// Is set 50 ms after it was last cleared. Only the main thread may look at it.
const std::atomic<bool>& SignalsAreDue();
/// Clears SignalsAreDue, if it is set.
void RestartSignalClock();

}  // namespace sorus::bindings
