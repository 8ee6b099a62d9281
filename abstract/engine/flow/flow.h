// Run-time control flow. The engine follows one path at a time; this forks paths, collects them where they
// meet, and emits the blocks that do the same in the typed program.
#pragma once

#include <optional>
#include <vector>

#include "abstract/engine/flow/merge.h"

namespace sorus::engine {

class Flow;

/// A point on a path, to which the engine can go back.
struct Mark {
  Watermark watermark;
  FuncGraph* block;
  size_t trail;
  size_t jumps;
  uint32_t edges;
  uint32_t loops;
};

/// Collects the paths that fork after it is constructed, as each arrives.
class JoinPoint {
 public:
  explicit JoinPoint(Flow& flow);
  JoinPoint(const JoinPoint&) = delete;
  ~JoinPoint();

  const Mark& mark() const { return mark_; }
  std::vector<Edge>& edges() { return edges_; }

 private:
  friend Flow;
  Flow& flow_;
  Mark mark_;
  std::vector<Edge> edges_;
  SmallVector<uint32_t, 2> serials_;
  bool direct_ = false;  // The only path arrived without forking, and the heap still has its writes.
};

/// Wherever these functions give a value or values, null or nothing means that no path goes on.
class Flow {
 public:
  explicit Flow(AbstractHeap& heap) : heap_(heap), b_(heap.b) {}

  Mark Now() const;
  /// Takes back all that was emitted, written and collected since the mark.
  void Rewind(const Mark& mark);

  /// Ends the current path at a join point.
  void Arrive(JoinPoint& join_point, ArrayRef<Val> values);
  /// Follows both arms of a run-time condition, each to its end.
  Status Branch(Node* condition, function_ref<Status(bool)> arm);
  /// Goes on after a join point, in a block that its paths jump to.
  Result<std::optional<Vals>> Join(JoinPoint& join_point, StringRef name);
  /// Like Join, for paths that bring one value each. Their blocks become a region (ir/blocks.h) that returns
  /// the value, and the engine goes on in the block where they forked.
  Result<Val> Close(JoinPoint& join_point);
  /// Puts the heap back as it was at a join point's mark, and merges its paths.
  Result<Merged> MergePaths(JoinPoint& join_point);
  /// Makes every path of a join point return its slots, and gives the jumps since its mark this type.
  void Return(JoinPoint& join_point, ArrayRef<SmallVector<Node*>> slots, Type type);

  /// Follows `arm` for each value in `cases`, which are sorted, and one of which the int must have.
  Result<Val> Select(Node* selector, ArrayRef<int64_t> cases, function_ref<Result<Val>(int64_t)> arm);
  /// Follows `arm` for each alternative of a union. Where arms give a constant bool, branching on the result
  /// narrows the union.
  Result<Val> Split(Val value, function_ref<Result<Val>(Val)> arm);

  /// Finds the fixed point of a loop, and emits it. Each pass assumes a state for the header, analyses
  /// `body`, and joins that state with what the entry and the back edges bring:
  ///
  ///   while c: x = concat(x, x)    pass 1: assumes f32[3],  gets f32[6],      joins to f32[_1]
  ///                                pass 2: assumes f32[_1], gets f32[2 * _1], joins to f32[_1], and is done
  ///
  /// With `may_give_up`, gives false as soon as unrolling would keep a list's length or a type more exact.
  Result<bool> Loop(StringRef name, ArrayRef<Val> values, bool may_give_up,
                    function_ref<Status(JoinPoint& back, ArrayRef<Val> carried)> body);
  /// Notes that the types would be more exact if the enclosing loops were unrolled.
  void PreferUnrolling() { ++unroll_votes_; }

  /// Adds an edge that brings the previous iterate of a fixed point, so that the next can only be wider.
  Status JoinPreviousIterate(JoinPoint& join_point, const AbstractState& state);

 private:
  friend JoinPoint;
  Edge PreviousIterate(const Mark& mark, ArrayRef<Val> values);
  void RestoreHeap(JoinPoint& join_point);
  void EndWith(FuncGraph* block, Node* callee, ArrayRef<Node*> operands);
  void SetJumpTypes(size_t first, Type type);
  Vals Resume(JoinPoint& join_point);
  Status Fork(JoinPoint& join_point, Node* selector, ArrayRef<int64_t> cases,
              function_ref<Result<Val>(int64_t)> arm);
  void Narrow(Val value, function_ref<bool(size_t)> keep);

  /// The alternatives of a union for which a condition always holds, and never does.
  struct Test {
    Val value;
    SmallVector<int64_t, 2> passing, failing;
  };

  AbstractHeap& heap_;
  GraphBuilder& b_;
  std::vector<JoinPoint*> join_points_;
  std::vector<Apply*> jumps_;  // Their type is that of their region, which is known only when it closes.
  llvm::DenseMap<Node*, Test> tests_;
  uint32_t edges_ = 0;
  uint32_t loops_ = 0;
  uint32_t unroll_votes_ = 0;
};

}  // namespace sorus::engine
