// What kind of thing a value is, and whether two are one object.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

/// "array", "int", "list", "function", ..., as `core.is_a` takes them.
StringRef KindOf(Val value);
/// Python's `is`.
Result<Val> IsSameObject(Evaluator& e, Val x, Val y);

}  // namespace sorus::engine
