// Intrinsics that call a function and observe its effects: whether it is unsupported, may raise, or writes.
#pragma once

#include "abstract/engine/intrinsics/intrinsics.h"

namespace sorus::engine {

/// attempt(f, otherwise): f(), or otherwise(message) if that call is unsupported.
Result<Val> CallOrElse(Evaluator& e, Arguments a);
/// may_raise(exception, f, arguments...): whether the call may raise that exception. The call is not made.
Result<Val> MayRaise(Evaluator& e, Arguments a);
/// applies(operator, f, arguments...): whether the call's code has that operator. The call is not made.
Result<Val> Applies(Evaluator& e, Arguments a);
/// lane(f, rows...): the call inside vmap. Gives f(rows...), and a tuple with each row that f wrote to and
/// None for the others. One call stands for all lanes, so it may change no other object.
Result<Val> CallForLane(Evaluator& e, Arguments a);

}  // namespace sorus::engine
