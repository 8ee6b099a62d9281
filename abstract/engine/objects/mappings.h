// Dicts and records, which both map constant keys to values. A virtual one has known keys on each path. A
// boxed one has a field for each key that any object of its box may get, which is unbound while it lacks that
// key. boxes.h says how a boxed dict keeps its keys in order.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;
class AbstractHeap;

/// Equality of constants, under which 1, 1.0 and True are one key.
bool SameKey(Val a, Val b);

/// A tuple of all that an aggregate or a container holds.
Result<Val> ItemsOf(Evaluator& e, Val container);
/// A tuple of a dict's keys, or if they vary, of all that it may have.
Result<Val> KeysOf(Evaluator& e, Val dict);
/// None, unless a dict's keys vary. Then it is the list of their positions in KeysOf, which the caller keeps
/// up to date.
Result<Val> KeyOrderOf(AbstractHeap& heap, Val dict);
/// The value for a key of a dict, a record or a class. It is the unbound value, or a union with that, where
/// there may be none.
Result<Val> GetEntry(Evaluator& e, Val mapping, Val key);
/// Sets the value for a key. If a dict's keys vary, the caller must update their order (KeyOrderOf).
Result<Val> PutEntry(Evaluator& e, Val mapping, Val key, Val value);

}  // namespace sorus::engine
