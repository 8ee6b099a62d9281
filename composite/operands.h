// What meta-graphs on tensors share: reading their constant arguments, stating what sizes must satisfy, and
// calling the operators that take sizes.
#pragma once

#include "abstract/builders/meta_graph.h"
#include "abstract/operators/infer.h"

namespace sorus {

/// An operator's name, the name of one of its arguments, what that must be, and what it is.
inline constexpr Diag<StringRef, StringRef, std::string, Type> kBadArgument{
    "bad-argument", "the {1} of {0} must be {2}, not {3}", "ValueError"};

/// The value of an int that is a constant or follows from symbols.
Result<Dim> SizeOf(Type argument, StringRef op, StringRef name);
/// The value of an int or a bool that decides structure.
Result<int64_t> ConstantOf(Type argument, StringRef op, StringRef name);

/// Fails now if none of the comparisons can hold, and leaves a check if only the run can tell.
Status Require(GraphBuilder& b, ArrayRef<Comparison> any_of, function_ref<Error()> error,
               StringRef exception = "ValueError");

/// Calls an operator on x and then some sizes or axes, as `reshape`, `transpose` and `reduce_sum` take them.
Node* CallWithSizes(GraphBuilder& b, const OpDef& op, Node* x, ArrayRef<Dim> sizes);
Node* Reshape(GraphBuilder& b, Node* x, ArrayRef<Dim> shape);
/// The shapes, one after another.
Shape Joined(std::initializer_list<ArrayRef<Dim>> shapes);
/// first, first + 1, ...
Shape Axes(size_t first, size_t count);
inline Shape Ones(size_t rank) { return Shape(rank, 1); }

}  // namespace sorus
