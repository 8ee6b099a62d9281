// A points-to analysis for the memory of arrays and for references. An ordinary operator gives a new array,
// so the flow ends there. It goes on through writes, `alias` and `bitcast`, and through all that only moves
// values about: calls, jumps, tuples, lists and fields.
//
// It does not distinguish the items of a tuple, the calls of a function, or the objects of a type.
#pragma once

#include "ir/graph.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {

class Provenance {
 public:
  using Values = llvm::DenseSet<const void*>;

  /// Looks at these functions and all that they call.
  explicit Provenance(ArrayRef<FuncGraph*> roots);

  /// The values that may hold what the roots were given, or what was loaded from that.
  Values Given() const { return Reach(parameters_, successors_); }
  /// The values that may hold an object which this code made, or what was loaded from one.
  Values Made() const { return Reach(objects_, successors_); }
  /// The values that may end up in one of these.
  Values Reaching(ArrayRef<const void*> sinks) const { return Reach(sinks, predecessors_); }

 private:
  /// A vertex is a node, a function for its result, or a field.
  using Edges = llvm::DenseMap<const void*, SmallVector<const void*, 2>>;

  static Values Reach(ArrayRef<const void*> starts, const Edges& edges);
  void Follow(const Apply& apply);
  void Connect(const void* from, const void* to, const Abstract* type);

  SmallVector<const void*> parameters_, objects_;
  Edges successors_, predecessors_;
};

}  // namespace sorus
