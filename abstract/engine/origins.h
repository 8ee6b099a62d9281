// Says where the values in an error came from.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// Adds a note for each array among the operands, or inside a tuple or list among them, whose type the
/// message names.
Error WithOrigins(AbstractHeap& heap, Error error, ArrayRef<Val> operands);

}  // namespace sorus::engine
