// The loops of a workspace, and how their integer parameters move from trip to trip.
#pragma once

#include <optional>

#include "optimizer/workspace.h"

namespace sorus {

/// A parameter that moves by the same step on every trip.
struct Counter {
  size_t index;
  int64_t step;
};

class NaturalLoop {
 public:
  NaturalLoop(const Workspace& w, FuncGraph* header);

  /// Whether a node gets its value inside the loop.
  bool Defines(const Node* node) const { return inside_.contains(node->parent()); }
  bool Contains(const FuncGraph* block) const { return inside_.contains(block); }
  /// Nothing unless there is one way back.
  std::optional<Counter> CounterAt(size_t index) const;

  FuncGraph* header;
  Apply* entry = nullptr;          ///< The one way in, if that is a jump.
  SmallVector<Apply*, 2> repeats;  ///< The ways back.
  SmallVector<FuncGraph*> blocks;  ///< In reverse post-order.

 private:
  llvm::SmallDenseSet<const FuncGraph*, 8> inside_;
};

/// The headers of a function's loops, each after those that it holds.
SmallVector<FuncGraph*> LoopHeaders(const Workspace& w, const Function& function);
/// The loops that hold no others, in all functions. Each keeps its meaning while another is changed.
std::vector<NaturalLoop> InnermostLoops(const Workspace& w);

/// By how much a Python int exceeds another that it was computed from.
Interval Excess(const Node* value, const Node* base);

/// The symbol that names an integer in its own block, or null.
const Atom* BoundSymbol(const Node* integer);

/// Whether an application is an `update` or a `write`.
bool IsUpdate(const Apply& apply);
/// The indices of a `slice` that reads one element, or of an update that writes one. Otherwise nothing.
std::optional<SmallVector<Node*, 3>> ElementIndices(const Apply& apply);

}  // namespace sorus
