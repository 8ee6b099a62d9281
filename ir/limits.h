// The most that Sorus takes on. docs/limits.md lists these for users, with those that belong to one stage.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/diagnostic.h"

namespace sorus::limits {

inline constexpr size_t kPythonBytes = size_t{16} << 20;
/// IR text may hold a model's weights.
inline constexpr size_t kIrTextBytes = size_t{512} << 20;

/// Of Python's syntax tree.
inline constexpr unsigned kSyntaxDepth = 3000;
/// Of brackets in IR text and in types.
inline constexpr int kBracketDepth = 200;
/// Of a model's subgraphs and calls of functions.
inline constexpr int kModelDepth = 100;
/// Of one graph of a model.
inline constexpr int kModelNodes = 500'000;

/// As in NumPy.
inline constexpr size_t kRank = 64;
/// All that one module ever makes, in every pass.
inline constexpr uint32_t kNodes = 5'000'000;

inline Error RankError() { return kUnsupported(Str("an array of more than ", kRank, " axes")); }

}  // namespace sorus::limits
