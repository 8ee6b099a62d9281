// Raises the user's loops from a plan's blocks to the loop IR.
//
// A loop can be raised if it only computes on numbers and on the elements of arrays. Each array that it
// changes must stay in one buffer, or in one ring of buffers. Those that it makes become scratch memory.
#pragma once

#include <memory>

#include "backend/native/loops/function_facts.h"
#include "backend/native/loops/lower.h"

namespace sorus::native {

struct RaisedLoop {
  /// A way out of the loop, with the net change of the references that the function holds.
  struct Exit {
    const FuncGraph* target;
    SmallVector<std::pair<Cell, Cell>, 2> buffers;  ///< Each cell of the loop gets the buffer of another.
    Cells retains, releases;
  };

  explicit RaisedLoop(DimPool& pool) : routine(pool) {}

  Routine routine;
  SmallVector<const FuncGraph*> blocks;  ///< Those that the routine replaces, starting with the header.
  Cells fresh;  ///< Buffers to make first, for rings and for the small arrays that outlive the loop.
  /// Cells whose buffers the trips pass round. Each needs a buffer of its own before the routine, and after
  /// it takes that of the cell `turns` places on.
  SmallVector<Cells, 1> rings;
  SmallVector<Exit, 1> exits;
  // Results of the routine.
  Inst* turns = nullptr;
  Inst* exit_taken = nullptr;
  SmallVector<std::pair<Cell, Inst*>> cells;
  SmallVector<std::pair<const Atom*, Inst*>> symbols;
  /// It has tensor operations that are large enough for threads of their own, or copies a large array.
  bool is_heavy = false;
};

/// Why a loop stays as it is.
struct Refusal {
  const char* text = nullptr;
  const Node* culprit = nullptr;
};

/// Null if the loop cannot be raised.
std::unique_ptr<RaisedLoop> Raise(FunctionFacts& facts, FuncGraph* header, DimPool& pool, Refusal& refusal);

}  // namespace sorus::native
