// Runs a typed module with the operators' plain evaluation. It is the reference for passes and native code.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/executable.h"
#include "ir/module.h"

namespace sorus {

/// The name of the error that ends a run which takes more steps than its limit.
inline constexpr char kStepLimitError[] = "TimeoutError";

/// The module must be verified. It must outlive the result, but later changes to it have no effect. A step is
/// about one application, or 64 elements of an array that one makes. A limit of 0 means none.
std::unique_ptr<Executable> Interpret(const Module& module, uint64_t step_limit = 0);

}  // namespace sorus
