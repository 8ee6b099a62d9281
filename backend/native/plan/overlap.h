// Whether the stages of a write may work in place.
#pragma once

#include "backend/native/plan/stage.h"

namespace sorus::native {

/// Whether storing into `source` could change an element of it that is read later.
bool Overlaps(ArrayRef<Stage> stages, Cell source);

}  // namespace sorus::native
