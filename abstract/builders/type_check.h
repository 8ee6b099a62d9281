// Types first-order graphs in place, and checks typed ones. Graphs with closures, function values or writes
// need the engine instead.
#pragma once

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

/// Whether every parameter has a type, and every callee is a primitive, a block or a top-level graph.
bool IsFirstOrder(const Module& module);

/// Gives a type to each node of a first-order module that lacks one, and adds the checks that its rule needs.
/// Nothing else changes, so that a test of a pass sees the graph that it wrote. A recursive graph must
/// declare its result.
Status CompleteTypes(Module& module);

/// Checks a typed module: its structure, each node against its rule, and the scope of each symbol.
Status Verify(const Module& module);

}  // namespace sorus
