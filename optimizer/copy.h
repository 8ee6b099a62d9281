// Copies of graphs. They share the types and locations of the originals, so those must outlive them.
#pragma once

#include "ir/module.h"

namespace sorus {

/// Copies graphs, each of which comes after its parent, and gives the copies in that order. Nodes outside
/// these graphs are shared with the originals, except constants, which are made in `into`.
std::vector<FuncGraph*> CopyGraphs(ArrayRef<FuncGraph*> graphs, Module& into);

/// Copies the roots, and all that they reach, into an empty module of the same context.
void CopyModule(const Module& from, Module& into);

}  // namespace sorus
