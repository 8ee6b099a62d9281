// The C function around a program that is compiled ahead of time. It checks the sizes of its arguments, lays
// them out as in backend/native/abi/layout.h, calls runtime/library_call.cc, and formats the errors.
#pragma once

#include "backend/native/abi/interface.h"
#include "backend/native/aot/library.h"

namespace sorus::native {

/// Gives all parts but the object file.
Result<LibraryParts> WrapInC(const Module& module, const Interface& interface, StringRef name);

}  // namespace sorus::native
