// Turns assignments to variables into parameters of blocks and results of regions. A variable crosses a join
// only if something reads it afterwards, so jumps get their arguments last, in Finish.
#pragma once

#include <deque>

#include "frontend/python/lowering/scopes.h"
#include "ir/module.h"

namespace sorus::python {

class Ssa {
 public:
  struct Join;

  /// What a variable holds: a node, or one of a join's values, or nothing.
  struct Definition {
    Node* node = nullptr;
    Join* join = nullptr;
    size_t index = 0;
    bool maybe_unbound = true;
  };

  /// A place where paths meet.
  struct Join {
    struct Edge {
      FuncGraph* from;
      Apply* jump;  ///< Still without operands. Null if the edge returns from a region.
      SmallVector<Definition, 2> values;
    };
    SmallVector<Variable*> variables;
    FuncGraph* block;  ///< Null for the end of a region.
    Apply* opener = nullptr;
    SmallVector<Edge, 2> edges;
    SmallVector<Node*> nodes;    ///< For each variable, once it has been read.
    SmallVector<size_t> needed;  ///< The indices of the variables that were read, in order of first read.
  };

  explicit Ssa(Module& module) : module_(module) {}

  Apply* Emit(Node* callee, ArrayRef<Node*> operands, const Location* location);

  void Set(Variable* variable, Definition definition) { definitions_[variable] = definition; }
  void Set(Variable* variable, Node* value) { Set(variable, {.node = value, .maybe_unbound = false}); }
  Definition Get(Variable* variable) const { return definitions_.lookup(variable); }
  /// The node that has a variable's value here, which may be the unbound value.
  Node* Read(Variable* variable) { return Materialise(Get(variable), block); }

  /// A join for the variables that the paths to it may bind: a block, or if that is null the end of a region.
  Join& NewJoin(SmallVector<Variable*> variables, FuncGraph* target);
  /// Ends the current block at a join. Does nothing if the code here is unreachable.
  void Jump(Join& join, const Location* location);
  /// Goes on at a join: in its block, or after the branch or jump with which `fork` ended.
  void Enter(Join& join, FuncGraph* fork);

  void Finish();

  /// Where nodes go. Null after a jump or a return.
  FuncGraph* block = nullptr;

 private:
  Node* Materialise(const Definition& definition, FuncGraph* user);

  Module& module_;
  llvm::DenseMap<Variable*, Definition> definitions_;
  std::deque<Join> joins_;
  SmallVector<std::pair<Join*, size_t>> pending_;  // Values that were read, and that edges must now supply.
};

}  // namespace sorus::python
