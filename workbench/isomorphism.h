// Compares the form of two modules.
#pragma once

#include <string>

#include "ir/module.h"

namespace sorus {

/// Says where two modules of one context differ, or is empty. They may differ in the names of graphs, values
/// and symbols, and in the order of applications that have no ordered effect.
std::string FindStructuralDifference(const Module& a, const Module& b);

}  // namespace sorus
