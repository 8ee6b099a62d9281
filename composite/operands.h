// What meta-graphs on tensors share: reading their constant arguments, and making lists of sizes.
#pragma once

#include "abstract/builders/meta_graph.h"
#include "ops/formula.h"

namespace sorus {

/// An operator's name, the name of one of its arguments, what that must be, and what it is.
inline constexpr Diag<StringRef, StringRef, std::string, Type> kBadArgument{
    "bad-argument", "the {1} of {0} must be {2}, not {3}", "ValueError"};

/// The value of an int that is a constant or follows from symbols.
Dim SizeOf(Type argument, StringRef op, StringRef name);
/// The value of an int or a bool that decides structure.
int64_t ConstantOf(Type argument, StringRef op, StringRef name);

/// The shapes, one after another.
Shape Joined(std::initializer_list<ArrayRef<Dim>> shapes);
/// first, first + 1, ...
Shape Axes(size_t first, size_t count);
inline Shape Ones(size_t rank) { return Shape(rank, 1); }

}  // namespace sorus
