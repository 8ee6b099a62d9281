// Index set splitting. Tests such as `j > 0`, `min(j + 1, n - 1)` and `(j + 1) % n`, and the checks of
// indices, come out the same way on all trips but those near a loop's ends. The trips between are its
// interior.
#pragma once

#include "backend/native/schedule/guard.h"

namespace sorus::native {

struct Interior {
  /// The trips in [first, last) are in the interior, if the guard holds.
  Dim first, last;
};

/// Rewrites a loop as it is in its interior, and gives that. Nothing if no test was decided. With
/// `only_checks`, it leaves the program's own tests alone.
std::optional<Interior> AssumeInterior(Routine& routine, Inst* loop, bool only_checks, Guard& guard);

}  // namespace sorus::native
