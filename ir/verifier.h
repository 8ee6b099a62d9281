// Checks the structure of graphs. abstract/builders/type_check.h checks their types.
#pragma once

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

/// Holds if every operand is in scope, and blocks are used as ir/blocks.h describes.
Status VerifyStructure(const Module& module);

}  // namespace sorus
