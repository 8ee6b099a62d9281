// The syntax errors that are plainer to find in the tree than in the grammar: bad targets, misplaced
// statements, and arguments or parameters that repeat or are out of order.
#pragma once

#include "frontend/python/syntax/ast.h"
#include "ir/diagnostic.h"

namespace sorus::python {

/// `block` is a whole file.
Status Validate(const Ast* block);

}  // namespace sorus::python
