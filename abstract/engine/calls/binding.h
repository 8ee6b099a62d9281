// Matches the arguments of a call to the parameters of a graph, by Python's rules.
#pragma once

#include "abstract/engine/objects/heap.h"

namespace sorus::engine {

/// Gives a value for each parameter. A keyword argument is an aggregate of its name and value.
Result<Vals> BindArguments(AbstractHeap& heap, const FuncGraph& graph, StringRef function_name,
                           ArrayRef<Val> arguments, function_ref<Result<Val>(Node*)> evaluate_default);

}  // namespace sorus::engine
