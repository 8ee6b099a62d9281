// The passes other than `simplify` and `expand`. Most are in the file of their name, here or in
// optimizer/loops/; `arguments`, `tuples` and `results` are in signatures.cc. All keep the normal form of
// optimizer/workspace.h, and tell whether they changed anything.
#pragma once

#include "optimizer/workspace.h"

namespace sorus {

bool Inline(Workspace& w);
bool Specialise(Workspace& w);
bool PropagateSizes(Workspace& w);
bool SimplifyBranches(Workspace& w);
bool ThreadJumps(Workspace& w);
bool PropagateArguments(Workspace& w);
bool SplitTuples(Workspace& w);
bool RemoveDeadResults(Workspace& w);
bool RemoveDeadCode(Workspace& w);
bool ShareCommonValues(Workspace& w);
bool PurifyWrites(Workspace& w);
bool ForwardLoads(Workspace& w);
bool UnboxObjects(Workspace& w);
bool PromoteFields(Workspace& w);
bool HoistInvariants(Workspace& w);
bool FollowRanges(Workspace& w);
bool CarryElements(Workspace& w);

}  // namespace sorus
