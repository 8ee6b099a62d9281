// Dicts and records, which both map constant keys to values. Of one that is not boxed, the keys are known on
// each path. A boxed record has a field for every attribute that any instance of its class gets, and a boxed
// dict also holds which keys it has.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

/// Equality of constants, under which 1, 1.0 and True are one key.
bool SameKey(Val a, Val b);

/// A tuple of all that an aggregate or a container holds. For a boxed dict it may be a union of such tuples.
Result<Val> ItemsOf(Evaluator& e, Val container);
/// The value for a key of a dict, a record or a class. It is the unbound value, or a union with that, where
/// there may be none.
Result<Val> GetEntry(Evaluator& e, Val mapping, Val key);
Result<Val> PutEntry(Evaluator& e, Val mapping, Val key, Val value);

}  // namespace sorus::engine
