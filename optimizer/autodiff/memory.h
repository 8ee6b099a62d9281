// How the reverse of a block gets the values and sizes that the block itself had: as they stand, by computing
// them again, or from the tape.
#pragma once

#include "optimizer/autodiff/tape.h"

namespace sorus::autodiff {

/// The values that are computed only once and dominate the whole backward pass, and the symbols they bind.
struct Lasting {
  bool Has(const Node* node) const { return blocks.contains(node->parent()); }
  bool Has(const Atom& symbol) const { return !symbol.is_local() || symbols.contains(&symbol); }
  Type Loosen(Types& types, Type type) const {
    return sorus::Loosen(types, type, [&](const Atom& symbol) { return Has(symbol); });
  }

  llvm::DenseSet<const FuncGraph*> blocks;
  SymbolSet symbols;
  /// Other blocks, whose values the backward pass computes again and does not save.
  llvm::DenseSet<const FuncGraph*> repeated;
};

class Memory {
 public:
  /// What comes from the tape is unpacked in `prologue`. All else is made wherever `b` is.
  Memory(GraphBuilder& b, const Lasting& lasting, FuncGraph* forward, FuncGraph* prologue);

  Node* ValueOf(Node* node);
  /// A type of the forward pass, in the symbols of the backward one.
  Type Spell(Type type);
  /// Copies an application into the backward pass, where the copy then stands for it.
  Node* Repeat(Apply& apply);
  void Set(const Node* node, Node* value) { values_[node] = value; }

  /// Makes the forward block gather each value that the backward block has asked for, if there is any.
  std::optional<Saved> Close();

 private:
  bool IsWorthRepeating(const Node* node) const;
  Node* Restore(Node* value, Type type);

  GraphBuilder& b_;
  const Lasting& lasting_;
  GraphBuilder saver_, restorer_;
  Apply* restored_;
  SmallVector<Node*> saved_;
  SmallVector<Type> saved_types_;
  llvm::DenseMap<const Node*, Node*> values_;
  Substitution symbols_;
};

}  // namespace sorus::autodiff
