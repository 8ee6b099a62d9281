// What raising a loop needs to know of the whole function around it.
#pragma once

#include <unordered_map>

#include "backend/native/plan/loops.h"

namespace sorus::native {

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

}  // namespace sorus::native
