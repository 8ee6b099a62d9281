// Replaces the markers of grad, jvp and vmap (ops/markers.h) by ordinary code, innermost first.
#pragma once

#include "optimizer/workspace.h"

namespace sorus {

bool HasMarkers(const Module& module);
/// Whether a gradient or a jvp is still to be expanded.
bool HasDerivatives(const Module& module);

/// Calls `simplify` before each round, so that a transform sees its function inlined and cleaned.
void ExpandTransforms(Workspace& w, function_ref<void()> simplify);

}  // namespace sorus
