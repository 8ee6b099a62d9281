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

FuncGraph* Clone(GraphBuilder& b, FuncGraph* function);

/// Moves an application and all that follows it in its block to a new block, which nothing reaches yet. With
/// null, only the result moves.
FuncGraph* SplitOff(Workspace& w, FuncGraph* block, Apply* first);
/// Goes just after an application, and takes its location.
void MoveAfter(GraphBuilder& b, Apply& apply);
/// Ends a block with a switch between two new ones.
std::pair<FuncGraph*, FuncGraph*> Branch(GraphBuilder& b, Node* condition);
/// Ends the builder's block with a jump.
void JumpTo(GraphBuilder& b, FuncGraph* target, ArrayRef<Node*> arguments);
/// Replaces a call or jump by one with `more` appended to its operands.
Apply* AddOperands(Workspace& w, Apply* call, ArrayRef<Node*> more);
/// Makes a call return the tuple (old result, more...), and gives its users item 0. Returns the new call.
Apply* AddResults(Workspace& w, Apply* call, ArrayRef<Type> more);

/// Widens a type: a scalar loses its known value, and a size with a symbol that `keeps` rejects is unknown.
Type Loosen(
    Types& types, Type type,
    function_ref<bool(const Atom&)> keeps = [](const Atom& symbol) { return !symbol.is_local(); });

}  // namespace sorus
