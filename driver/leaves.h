// A result as a flat list, for callers that cannot take a nested one.
#pragma once

#include <vector>

#include "runtime/values/datum.h"

namespace sorus {

/// Adds the numbers and arrays, depth first, and a None for what is None only in some runs. False at a
/// string.
bool AddLeaves(const Datum& value, std::vector<Datum>& leaves);

}  // namespace sorus
