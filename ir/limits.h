// The most that Sorus takes on. docs/limits.md lists these for users, with those that belong to one stage.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/diagnostic.h"

namespace sorus::limits {

inline constexpr size_t kPythonBytes = size_t{16} << 20;
/// IR text may hold a model's weights.
inline constexpr size_t kIrTextBytes = size_t{512} << 20;

/// The depth of Python's syntax tree.
inline constexpr unsigned kSyntaxDepth = 3000;
/// The nesting of brackets in IR text and in types.
inline constexpr int kBracketDepth = 200;
/// The nesting of a model's subgraphs and calls of functions.
inline constexpr int kModelDepth = 100;
/// The nodes in one graph of a model.
inline constexpr int kModelNodes = 500'000;

/// The axes of an array, as in NumPy.
inline constexpr size_t kRank = 64;
/// The nodes that one module ever makes, over all passes.
inline constexpr uint32_t kNodes = 5'000'000;

inline Error RankError() { return kUnsupported(Str("an array of more than ", kRank, " axes")); }

}  // namespace sorus::limits
