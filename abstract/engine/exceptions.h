// An error on a path that the data may avoid is left to the run, where it needs a class.
#pragma once

#include "ir/diagnostic.h"

namespace sorus::engine {

/// The exception that CPython or NumPy raises for this kind of error.
StringRef ExceptionFor(const Diagnostic& error);

}  // namespace sorus::engine
