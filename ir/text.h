// The text form of the IR, which reads back to the same graphs, typed or not:
//
//     graph @main(%x: f32[N], %n: int) -> f32[N] {
//       %0: bool = less(%n, 0)
//       %1: f32[N] = switch(%0, @then, @else)
//       return %1
//     }
//
//     block @then() in @main -> f32[N] { ... }
#pragma once

#include <string>

#include "ir/diagnostic.h"
#include "ir/module.h"

namespace sorus {

/// Text may start with "version 2". Each version only adds to the last, as docs/ir.md specifies.
inline constexpr int kTextVersion = 2;

/// Prints the roots and all that they reach.
std::string ToText(const Module& module);

/// Adds the graphs of `text`, which is part of a SourceFile, and makes the top-level ones roots, in order.
/// `find` gives the operator of a name, or null; any other name is left for the analysis to look up.
Status ParseText(StringRef text, Module& module, function_ref<const Primitive*(StringRef)> find);

}  // namespace sorus
