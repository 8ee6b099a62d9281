// Which code can run in the backward pass. Tensors are values, so a write there changes only the backward
// pass's own copy. Objects are shared, and their fields may have changed since the forward pass.
#pragma once

#include "optimizer/analyses/fields.h"

namespace sorus::autodiff {

/// The first access by a function to one of these fields of an object that it was given, or null.
const Apply* FindSharedAccess(FuncGraph* function, const FieldSet& fields);

/// Whether a second call of a function gives what the first did, and no one can tell that it was made.
/// `changed` are the fields that may be stored to in between.
bool CanRepeat(FuncGraph* function, const FieldSet& changed);

}  // namespace sorus::autodiff
