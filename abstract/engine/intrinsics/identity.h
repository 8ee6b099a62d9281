// What kind of thing a value is, and whether two are one object.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

/// "array", "int", "list", "function", ..., as `core.is_a` takes them.
StringRef KindOf(Val value);
/// What a class itself has under a name, or null.
Val OwnAttribute(Val cls, StringRef name);
/// The object that tells a class from others with its key (abstract/types/class_key.h), or null.
Val IdentityOfClass(Val cls);
/// Python's `is`.
Result<Val> IsSameObject(Evaluator& e, Val x, Val y);

}  // namespace sorus::engine
