// Calls of which library code wants to know more than their results.
#pragma once

#include "abstract/engine/intrinsics/intrinsics.h"

namespace sorus::engine {

/// attempt(f, otherwise): f(), or otherwise(message) if that call is unsupported.
Result<Val> CallOrElse(Evaluator& e, Arguments a);
/// may_raise(exception, f, arguments...): whether the call may raise that exception. The call is not made.
Result<Val> MayRaise(Evaluator& e, Arguments a);
/// lane(f, rows...): what f(rows...) gives, and for each row None, or itself if f wrote to it. One call
/// stands for many, so it may change no other object.
Result<Val> CallForLane(Evaluator& e, Arguments a);

}  // namespace sorus::engine
