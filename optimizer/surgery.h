// Copying and cutting up the functions of a workspace, for the transforms. A Refresh must follow.
#pragma once

#include <vector>

#include "optimizer/workspace.h"

namespace sorus {

/// The applications of a function, in an order in which each follows its operands.
std::vector<Apply*> ApplicationsOf(FuncGraph* function);
/// The first application of a primitive in a function, or null.
Apply* FindIn(FuncGraph* function, const Primitive& primitive);
/// The first application that passes a test, in a function or in those that it calls, or null.
const Apply* FindReachable(FuncGraph* function, function_ref<bool(const Apply&)> test);

/// The operands of an application, or what the jumps to its block pass for a parameter.
SmallVector<Node*> SourcesOf(const Node* value);

FuncGraph* Clone(Builder& b, FuncGraph* function);

/// Moves an application and all that follows it in its block to a new block, which nothing reaches yet. With
/// null, only the result moves.
FuncGraph* SplitOff(Workspace& w, FuncGraph* block, Apply* first);
/// Goes just after an application, and takes its location.
void MoveAfter(Builder& b, Apply& apply);
/// Ends a block with a switch between two new ones.
std::pair<FuncGraph*, FuncGraph*> Branch(Builder& b, Node* condition);
/// Ends the builder's block with a jump.
void JumpTo(Builder& b, FuncGraph* target, ArrayRef<Node*> arguments);
/// Puts a call or jump with more operands in the place of one.
Apply* AddOperands(Workspace& w, Apply* call, ArrayRef<Node*> more);
/// Has a call give more values after its own, which its users still get. Returns the new call.
Apply* AddResults(Workspace& w, Apply* call, ArrayRef<Type> more);

/// A type with unknown for each size that has a symbol which `keeps` rejects, and no constant number.
Type Loosen(
    Types& types, Type type,
    function_ref<bool(const Atom&)> keeps = [](const Atom& symbol) { return !symbol.is_local(); });

}  // namespace sorus
