// The reverse of a loop that needs no tape.
//
//   for i in range(n):                  for i in reversed(range(n)):
//       total += sin(x[i]) * x[i]           dx[i] += dtotal * (cos(x[i]) * x[i] + sin(x[i]))
//
// No slope here depends on `total`, the one value that passes from trip to trip. So the backward loop can
// replay each trip from its counter. It calls a function that holds a copy of the trip and that copy's
// gradient, and is then as plain a loop as the forward one, open to vectors and threads.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "optimizer/autodiff/cotangents.h"
#include "optimizer/autodiff/joins.h"

namespace sorus::autodiff {

struct Replay {
  struct Counter {
    Parameter* parameter;
    int64_t step;
    Node *first, *end;  ///< Its values before and after the loop, if that makes a trip.
  };

  /// Builds the backward loop where `w` is, and goes on after it. It takes the cotangents of `active`, and
  /// gives them their new ones.
  void Reverse(Workspace& w, Memory& memory, Cotangents& cotangents) const;

  FuncGraph* preheader = nullptr;
  SmallVector<FuncGraph*> blocks;  ///< In reverse post-order, so the header is the first.
  /// The backward loop ends when the first is back at its start.
  SmallVector<Counter, 2> counters;
  /// The header's active parameters, and the values from before the loop that pass a derivative into it.
  llvm::SetVector<Node*> active;
  /// The values that a replay must have, from inside the loop and from before it.
  llvm::SetVector<Node*> needed;
  /// The local symbols that the loop mentions but does not bind.
  llvm::SetVector<const Atom*> symbols;
};

/// The outermost loops of a function that can be replayed, each keyed by the block that follows it.
using Replays = llvm::MapVector<const FuncGraph*, Replay>;
Replays FindReplays(Workspace& w, const Activity& active, const Joins& joins, FuncGraph* function);

}  // namespace sorus::autodiff
