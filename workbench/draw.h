// Pictures of graphs. A function is a box that holds its blocks and its closures. Values flow along solid
// edges, and control along dashed ones.
#pragma once

#include <string>

#include "ir/module.h"

namespace sorus {

/// The roots and all that they reach, in Graphviz's language.
std::string ToDot(const Module& module);

}  // namespace sorus
