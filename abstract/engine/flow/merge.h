// The join of the engine's lattice. It compares what several paths bring to one point, finds the abstract
// state that fits them all, and says what each path passes for its slots.
//
//                  x           k     pair        y
//   first path     f32[3]      2     (a, 1.0)    None
//   second path    f32[N]      2     (a, 2.0)    f32[N]
//   the state      f32[_1]     2     (a, float)  union[None, f32[N]]
//
// The slots are x's content, the float, and y's tag and tensor. k and a are older than the branch and the
// same on both paths, so they are not passed.
#pragma once

#include <vector>

#include "abstract/engine/flow/abstract_state.h"

namespace sorus::engine {

/// A path that has stopped at the end of an unfinished block.
struct Edge {
  FuncGraph* block;
  Vals values;
  Writes writes;  ///< Since the paths parted.
};

/// The point at which paths parted. A value, node or symbol made before it is "old", and is in scope after
/// the join.
struct Watermark {
  uint32_t values = 1;
  uint32_t nodes = 0;
  uint32_t atoms = 0;
};

struct MergeOptions {
  /// The numbers among the values get slots even if they agree: a first guess at what a loop changes.
  bool numbers_vary = false;
  /// A view that must be passed stays a view of its base. Otherwise it becomes an array of its own.
  bool keep_views = true;
  /// For the arguments of a call. Constants that differ from those in this earlier abstract state get slots.
  const AbstractState* guide = nullptr;
  /// Sizes that differ from the guide's get symbols too, and lists of another length become run-time lists.
  bool widen_sizes = false;
  /// The first edge is a loop's first guess, which was made from the second edge alone.
  bool is_first_pass = false;
};

/// How deep containers lie inside each other.
struct Nesting {
  size_t depth = 0;
  Val repeated = nullptr;  ///< In the deepest nest, a container that holds another of its kind or class.
};

struct Merged {
  AbstractState state;
  std::vector<SmallVector<Node*>> slots;  ///< For each edge.
  /// What each component and each placeholder stood for on the first edge.
  std::vector<Val> originals;
  Shape sizes;
  Nesting nesting;
  bool lost_a_length = false;  ///< A list of known length became a run-time list.
  bool views_overlap = false;  ///< A view became an array, although another value shares its memory.
};

/// The heap must be as it was when the paths parted. Conversions are added to the edges' blocks.
Result<Merged> Merge(AbstractHeap& heap, ArrayRef<Edge> edges, Watermark parted,
                     const MergeOptions& options = {});

/// Follows the passes over a loop or a recursion. Where objects nest deeper on each, as in
/// `top = Link(value, top)`, no abstract state would be stable unless they are boxed.
class NestingWatch {
 public:
  /// If the depth has grown on several passes in a row, boxes the objects and fails, to restart the analysis.
  Status Check(AbstractHeap& heap, const Nesting& now);

 private:
  size_t depth_ = 0;
  int growth_ = 0;
};

}  // namespace sorus::engine
