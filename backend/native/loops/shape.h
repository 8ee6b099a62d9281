// The shape of a loop's control flow, as the loop IR needs it: where each block goes in a tree of loops and
// labelled blocks, which loops are counted, and which parameters are one variable of the program.
#pragma once

#include "backend/native/loops/function_facts.h"

namespace sorus::native {

/// A parameter that every trip changes by the same amount.
struct Induction {
  const Parameter* parameter;
  const Node* step;  ///< From outside the loop. Null if the step is `constant`.
  int64_t constant = 0;
};

/// A loop whose header tests an induction against a bound from outside.
struct CountedLoop {
  SmallVector<Induction, 2> inductions;  ///< The first is the one that is tested.
  const Node* bound;
  bool includes_bound = false;
  const FuncGraph *stay, *leave;  ///< The arms of the test.
};

/// A block that only one jump of its parent reaches stands in that jump's place. Any other follows its
/// parent, or the loop that its parent lies in, and is reached by an exit from a labelled block. That is the
/// method of Ramsey's "Beyond Relooper", except that the code after a loop stays out of it.
class LoopShape {
 public:
  LoopShape(FunctionFacts& facts, FuncGraph* header);

  /// With the arms that only raise an exception.
  ArrayRef<const FuncGraph*> blocks() const { return blocks_; }
  bool contains(const FuncGraph* block) const { return loop_of_.contains(block); }
  bool is_header(const FuncGraph* block) const { return loop_of_.lookup(block) == block; }
  /// The header of the innermost loop around a block.
  const FuncGraph* LoopOf(const FuncGraph* block) const { return loop_of_.lookup(block); }
  /// Whether a block lies in the loop at `header`.
  bool IsIn(const FuncGraph* block, const FuncGraph* header) const;
  /// The header of the outermost loop that a jump leaves, or null.
  const FuncGraph* LoopLeft(const FuncGraph* from, const FuncGraph* to) const;

  bool is_inlined(const FuncGraph* block) const { return inlined_.contains(block); }
  /// The blocks that come after a block, or after the whole loop of a header, in order.
  ArrayRef<const FuncGraph*> Followers(const FuncGraph* anchor, bool of_loop) const;

  std::optional<CountedLoop> Count(const FuncGraph* header) const;
  /// The first of the parameters that are one variable with this.
  const Node* VariableOf(const Parameter* parameter) const {
    return variables_.lookup_or(parameter, parameter);
  }

 private:
  void Place(const FuncGraph* block);
  std::optional<Induction> StepTo(const Node* value, const Parameter* parameter, int depth) const;
  std::optional<Induction> InductionOf(const Parameter* parameter) const;
  bool IsInvariant(const Node* node, const FuncGraph* header) const { return !IsIn(node->parent(), header); }
  bool Coalesce(const Node* value, const Parameter* carried, llvm::DenseMap<const Node*, bool>& seen);

  FunctionFacts& facts_;
  SmallVector<const FuncGraph*> blocks_;
  llvm::DenseMap<const FuncGraph*, const FuncGraph*> loop_of_, outer_loop_;  // Headers.
  llvm::DenseSet<const FuncGraph*> inlined_;
  llvm::DenseMap<std::pair<const FuncGraph*, int>, SmallVector<const FuncGraph*, 2>> followers_;
  llvm::DenseMap<const Node*, const Node*> variables_;
};

}  // namespace sorus::native
