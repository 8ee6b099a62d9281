// Parses the whole grammar of Python 3.12.
#pragma once

#include "frontend/python/syntax/ast.h"
#include "ir/diagnostic.h"
#include "llvm/Support/Allocator.h"

namespace sorus::python {

/// Gives a kBlock, or the first syntax error. `source` is all or part of a SourceFile's text. The tree lives
/// in `arena`, and is shallow enough to walk by recursion.
Result<const Ast*> Parse(StringRef source, llvm::BumpPtrAllocator& arena);

/// The name of a `def` or a `class` as it is written. Its `text` is mangled if it is private to a class.
StringRef WrittenName(const Ast& definition);

}  // namespace sorus::python
