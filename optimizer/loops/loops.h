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
  /// Parameter `index` as a counter. Nothing unless the loop has one back edge, and the step is constant.
  std::optional<Counter> CounterAt(size_t index) const;

  FuncGraph* header;
  Apply* entry = nullptr;          ///< The one way in, if that is a jump.
  SmallVector<Apply*, 2> repeats;  ///< The back edges.
  SmallVector<FuncGraph*> blocks;  ///< In reverse post-order.

 private:
  llvm::SmallDenseSet<const FuncGraph*, 8> inside_;
};

/// The headers of a function's loops, inner loops first.
SmallVector<FuncGraph*> LoopHeaders(const Workspace& w, const Function& function);
/// The innermost loops of all functions. Each stays valid while another is transformed.
std::vector<NaturalLoop> InnermostLoops(const Workspace& w);

/// Bounds on `value - base`, for a Python int that was computed from `base`. Unbounded if unknown.
Interval Excess(const Node* value, const Node* base);

/// The symbol that names an integer in its own block, or null.
const Atom* BoundSymbol(const Node* integer);

/// Whether an application is an `update` or a `write`.
bool IsUpdate(const Apply& apply);
/// The indices of a `slice` that reads one element, or of an update that writes one. Otherwise nothing.
std::optional<SmallVector<Node*, 3>> ElementIndices(const Apply& apply);

}  // namespace sorus
