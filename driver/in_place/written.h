// Which arguments a program writes to in place.
#pragma once

#include "ir/module.h"
#include "llvm/ADT/SmallBitVector.h"

namespace sorus {

/// A bit for each parameter of a typed module's entry: whether its memory may reach an operator that writes.
llvm::SmallBitVector FindWrittenArguments(const Module& module);

}  // namespace sorus
