// The part of the library that is written in Python: the builtins, NumPy, and the meaning of Python's own
// constructs. Its files are embedded, and each definition is parsed only when a program first needs it.
#pragma once

#include <string>
#include <vector>

#include "abstract/library.h"
#include "ir/module.h"

namespace sorus::python {

/// Lowers the definition of a name such as "numpy.sum" into a module whose types are a Context.
Result<Definition> FindInPrelude(StringRef path, Module& module);

bool PreludeDefines(StringRef path);
/// Whether users may import this module.
bool IsPublicModule(StringRef name);
/// Whether Python has this builtin, whether or not the prelude has.
bool IsBuiltin(StringRef name);
/// The public names in a namespace, sorted: "sum" is one in "numpy".
std::vector<StringRef> NamesInPrelude(StringRef space);
/// What the public modules define, sorted.
std::vector<std::string> PublicNames();
/// "(PARAMETERS): DOCSTRING" on one line, with whichever of those parts the definition has.
std::string Describe(StringRef path);

}  // namespace sorus::python
