// Replaces the markers of a vmap (ops/markers.h) by ordinary code.
#pragma once

#include "optimizer/workspace.h"

namespace sorus {

/// Applies the operators' batching rules if all elements take the same path and each operator has a rule.
/// Otherwise it loops over the elements.
void ExpandLanes(Workspace& w, Apply* marker);

}  // namespace sorus
