// `while not self.stop: work()` can only be waiting for another thread or a signal handler. But a call sees
// the caller's objects as they were when it began, and may read just once an array that it does not write to.
// So a run that would never leave such a loop is refused.
#pragma once

#include "abstract/engine/flow/flow.h"

namespace sorus::engine {

/// `header` is that of a typed loop, which was made from the loop `source` since `start`.
/// `is_number` tells whether a node of the source's function holds a number.
void RefuseWaiting(GraphBuilder& b, FuncGraph* source, FuncGraph* header, Watermark start,
                   function_ref<bool(Node*)> is_number);

}  // namespace sorus::engine
