// Raises the user's loops from a plan's blocks to the loop IR.
//
// A loop can be raised if it only computes on numbers and on the elements of arrays. Each array that it
// changes must stay in one buffer. Those that it makes become scratch memory.
#pragma once

#include <memory>

#include "backend/native/loops/lower.h"
#include "backend/native/plan/loops.h"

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
  Cells fresh;  ///< Buffers to make first, for the small arrays that outlive the loop.
  SmallVector<Exit, 1> exits;
  // Results of the routine.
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

/// What raising needs to know of a whole function.
struct FunctionFacts {
  /// `lends` is as in Interface.
  FunctionFacts(Plan& plan, bool lends, bool is_entry);

  const NaturalLoop& LoopAt(FuncGraph* header) {
    return loops_.try_emplace(header, plan.regions, header).first->second;
  }

  Plan& plan;
  Bodies bodies;
  llvm::DenseMap<const Node*, SmallVector<const Atom*, 1>> bound_symbols;
  llvm::DenseMap<Cell, const Apply*> binds;  ///< One that gives an int a symbol.
  llvm::DenseSet<Cell> maybe_lent;           ///< Tensors that may be the caller's memory.
  llvm::DenseSet<Cell> maybe_absent;         ///< As Inst::may_be_absent.

 private:
  std::unordered_map<const FuncGraph*, NaturalLoop> loops_;
};

/// Null if the loop cannot be raised.
std::unique_ptr<RaisedLoop> Raise(FunctionFacts& facts, FuncGraph* header, DimPool& pool, Refusal& refusal);

}  // namespace sorus::native
