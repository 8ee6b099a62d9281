// Seeded arguments for a typed graph.
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "runtime/values/datum.h"

namespace sorus {

using Arguments = std::vector<Datum>;

/// Seeds take turns at three kinds of numbers: ordinary ones, which no NaN drowns; those with both zeros, NaN
/// and the infinities among them; and those with the extreme integers too. Symbols are at most 5, and for an
/// even seed all equal, to get past checks that compare them. Nothing if no array could have such a size.
std::optional<Arguments> SampleArguments(const FuncGraph& graph, unsigned seed);
/// Whether a seed gives numbers at the ends of their range.
bool IsExtremeSeed(unsigned seed);

}  // namespace sorus
