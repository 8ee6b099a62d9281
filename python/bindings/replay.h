// Carries a run's stores over to the caller's own lists, dicts, instances and variables.
//
// Other threads may have changed those while the run went on. So only what differs from the start of the call
// is stored, and what the program appended to a list goes to wherever its end is now.
#pragma once

#include "python/bindings/guards.h"
#include "python/bindings/results.h"

namespace sorus::bindings {

void Replay(const Effects& effects, const Guards& guards, const Found& found, Decoder& decoder);

/// What the program has said of the exception that ended it, or None.
nb::object Thrown(const Effects& effects, Decoder& decoder);

}  // namespace sorus::bindings
