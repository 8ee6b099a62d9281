// The typed entry: its arguments as the engine's values, and its result as the caller takes it.
#pragma once

#include "abstract/engine/evaluator.h"

namespace sorus::engine {

/// Makes the root of the typed program, and gives the type of the entry's own result.
Result<Type> AnalyseEntry(Evaluator& evaluator, const AnalysisRequest& request);

}  // namespace sorus::engine
