// Tuples and lists. A list's items are tracked one by one for as long as its length, and each index that is
// written, are constants. After that its content is a single run-time list.
#pragma once

#include "abstract/engine/value.h"

namespace sorus::engine {

class Evaluator;

/// An aggregate, or the leaf of a run-time list.
Result<Val> ContentOf(Evaluator& e, Val sequence);
/// Gives a container a new content, as a write of the program's does. Gives None.
Result<Val> Replace(Evaluator& e, Val container, Val content);

/// Indexes any aggregate or container as Python does a sequence.
Result<Val> GetItem(Evaluator& e, Val sequence, Val index);
Result<Val> SetItem(Evaluator& e, Val container, Val index, Val item);
Result<Val> Length(Evaluator& e, Val sequence);
/// A position is an int from 0 up, or null for the end. Remove needs an item there.
Result<Val> Insert(Evaluator& e, Val list, Val position, Val item);
Result<Val> Remove(Evaluator& e, Val list, Val position);

}  // namespace sorus::engine
