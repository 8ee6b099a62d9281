// The kernels that plugins and hosts have added, by the names that their operators give in OpDef::kernel.
// Compiled code is linked against them by name, so the whole process shares them.
#pragma once

#include <string_view>

#include "runtime/kernel_abi.h"

namespace sorus {

/// False if another kernel has the name.
bool AddKernel(std::string_view name, SorusKernel kernel);
/// Null if there is none.
SorusKernel FindAddedKernel(std::string_view name);

}  // namespace sorus
