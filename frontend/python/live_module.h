// Builds the graphs of a live program.
#pragma once

#include "frontend/python/live.h"
#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus::python {

/// Gives the entry, which becomes the module's root, and encloses all else. `empty` is a file without text.
/// `name_values` marks each assignment, so that the analysis reports the variable's type.
Result<FuncGraph*> LoadLive(const LiveProgram& program, const SourceFile& empty, Module& module,
                            bool name_values);

}  // namespace sorus::python
