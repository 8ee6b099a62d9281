// Which arguments a program writes to in place.
#pragma once

#include "ir/diagnostic.h"
#include "ir/module.h"
#include "llvm/ADT/SmallBitVector.h"

namespace sorus {

/// A bit for each parameter of a typed module's entry: whether its memory may reach an operator that writes.
llvm::SmallBitVector FindWrittenArguments(const Module& module);

/// Fails if one path of a typed entry writes twice to the same value of an argument. The second write would
/// go to a copy, and so never reach the caller. Writes in other functions are not followed.
Status CheckWrites(FuncGraph* entry);

}  // namespace sorus
