// BLIS ends the process if an allocation fails, and allocates while it holds locks, where nothing can be
// thrown. So it gets an allocator that falls back on a reserve. A lack of memory is reported later, when the
// reserve cannot be renewed.
#pragma once

namespace sorus {

/// Makes sure that BLIS can get what one routine needs on this thread. Throws std::bad_alloc.
void ReserveForBlis();

}  // namespace sorus
