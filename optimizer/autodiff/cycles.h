// The cycles of a function's control flow.
#pragma once

#include <vector>

#include "optimizer/surgery.h"

namespace sorus::autodiff {

/// The strongly connected components among these blocks that have a cycle, and so may run more than once.
std::vector<std::vector<FuncGraph*>> CyclesAmong(ArrayRef<FuncGraph*> blocks);

/// A loop with several exits has several entries once it is reversed, which the IR does not allow. This gives
/// each such cycle one header, which dispatches to the entries. A cycle must be entered by jumps, not
/// switches, and the blocks must share values only through parameters. `loosen` forgets the sizes that a
/// parameter's type binds.
void MakeReducible(Workspace& w, ArrayRef<FuncGraph*> blocks, function_ref<Type(Type)> loosen);

/// Ends the builder's block by jumping to target number `choice`.
void Dispatch(GraphBuilder& b, Node* choice, size_t count, function_ref<void(size_t)> jump);

}  // namespace sorus::autodiff
