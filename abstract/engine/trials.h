// Calls whose outcome library code wants to know before it commits to them.
#pragma once

#include "abstract/engine/intrinsics.h"

namespace sorus::engine {

/// attempt(f, otherwise): f(), or otherwise(message) if that call is unsupported.
Result<Val> CallOrElse(Evaluator& e, Arguments a);
/// may_raise(exception, f, arguments...): whether the call may raise that exception. The call is not made.
Result<Val> MayRaise(Evaluator& e, Arguments a);

}  // namespace sorus::engine
