// What the syntax of a statement at the top of a module says about running it.
#pragma once

#include <string>

#include "frontend/python/syntax/ast.h"

namespace sorus::python {

bool IsImport(const Ast* statement);
/// `if __name__ == "__main__":`
bool IsScriptGuard(const Ast& statement);
/// Whether an expression divides by anything but a literal other than zero.
bool MayDivideByZero(const Ast* node);

/// Whether code asserts, raises, prints, ends the process, or changes what NumPy or a name means. The bodies
/// of its functions count only if `with_bodies`.
bool MentionsEffect(const Ast* node, bool with_bodies);

/// Whether a statement, outside its functions, is a bare expression such as a call, or stores to an attribute
/// or an item. Settings that cannot change a result, such as `sys.setrecursionlimit(n)`, do not count.
/// `path_of` gives what an imported name stands for, such as "numpy" for `np`.
bool Acts(const Ast* node, function_ref<std::string(StringRef)> path_of);

/// Adds the names whose values a statement may call as it runs.
void AddCalledNames(const Ast* node, SmallVectorImpl<StringRef>& names);

}  // namespace sorus::python
