// What kind of thing a value is, and whether two are one object.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class AbstractHeap;
class Evaluator;

/// "array", "int", "list", "function", ..., as `core.is_a` takes them.
StringRef KindOf(Val value);
/// What a class itself has under a name, or null.
Val OwnAttribute(Val cls, StringRef name);
/// The object that tells a class from others with its key (abstract/types/class_key.h), or null.
Val IdentityOfClass(Val cls);
/// Python's `is`.
Result<Val> IsSameObject(Evaluator& e, Val x, Val y);
/// Whether a value may be, hold or capture an array that shares memory with `array`.
bool MayReach(AbstractHeap& heap, Val value, Val array);

}  // namespace sorus::engine
