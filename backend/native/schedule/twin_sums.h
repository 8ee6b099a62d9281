// Of the terms 1e308, -1e308, 1e308, ... each lane of a sum gets those of one sign, so the lanes overflow
// where the user's order does not. Most loops then run again in order. For one that has overwritten what it
// read, a twin of the sum adds the same terms scaled down, and gives the result if the sum itself is not
// finite.
#pragma once

#include "backend/native/loops/builder.h"

namespace sorus::native {

/// Whether the terms that a loop adds to a variable, through any others, may differ in sign.
bool MayCancel(const Inst* loop, const Inst* variable);
/// Repeats on `twin`, with scaled terms, all that a loop does to a sum.
void Mirror(Routine& routine, Inst* loop, Inst* sum, Inst* twin);
/// The sum of `before` and of some lanes. That is `plain` if it is finite, and otherwise follows from `twin`.
Inst* SumInRange(Builder& b, Inst* plain, Inst* before, Inst* twin);

}  // namespace sorus::native
