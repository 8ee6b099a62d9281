// The text of `explain` and of `sorus run --profile`.
#pragma once

#include "backend/native/profile.h"
#include "driver/compilation.h"

namespace sorus {

/// The source of each function that has a loop, makes an object or takes time. Each line has its share of the
/// time, and under it a comment says what became of its loop or object.
std::string Explain(const Compilation& compilation, const native::Profile& profile);

}  // namespace sorus
