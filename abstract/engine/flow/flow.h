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
  Moment moment;
  FuncGraph* block;
  size_t trail;
  size_t jumps;
  uint32_t edges;
  uint32_t loops;
};

/// A place where the paths that fork after its making come together.
class Meeting {
 public:
  explicit Meeting(Flow& flow);
  Meeting(const Meeting&) = delete;
  ~Meeting();

  const Mark& mark() const { return mark_; }
  std::vector<Edge>& edges() { return edges_; }

 private:
  friend Flow;
  Flow& flow_;
  Mark mark_;
  std::vector<Edge> edges_;
  SmallVector<uint32_t, 2> serials_;
  bool direct_ = false;  // The only path came without forking, and the heap is still its own.
};

/// Wherever these functions give a value or values, null or nothing means that no path goes on.
class Flow {
 public:
  explicit Flow(Heap& heap) : heap_(heap), b_(heap.b) {}

  Mark Now() const;
  /// Takes back all that was emitted, written and collected since the mark.
  void Rewind(const Mark& mark);

  /// Ends the current path at a meeting.
  void Arrive(Meeting& meeting, ArrayRef<Val> values);
  /// Follows both arms of a run-time condition, each to its end.
  Status Branch(Node* condition, function_ref<Status(bool)> arm);
  /// Goes on after a meeting, in a block that its paths jump to.
  Result<std::optional<Vals>> Join(Meeting& meeting, StringRef name);
  /// Goes on after a meeting of single values, in the block where its paths forked, which makes them a
  /// region.
  Result<Val> Close(Meeting& meeting);
  /// Puts the heap back as it was at a meeting's mark, and merges its paths.
  Result<Merged> Settle(Meeting& meeting);
  /// Makes every path of a meeting return its slots, and gives the jumps since its mark this type.
  void Return(Meeting& meeting, ArrayRef<SmallVector<Node*>> slots, Type type);

  /// Follows `arm` for each value in `cases`, which are sorted, and one of which the int must have.
  Result<Val> Select(Node* selector, ArrayRef<int64_t> cases, function_ref<Result<Val>(int64_t)> arm);
  /// Follows `arm` for each alternative of a union. Where arms give a constant bool, branching on the result
  /// narrows the union.
  Result<Val> Split(Val value, function_ref<Result<Val>(Val)> arm);

  /// Analyses `body` until the signature of the values that it carries back is stable, and emits it as a
  /// loop. If it may give up, it does so and gives false once something turns out to be better unrolled.
  Result<bool> Loop(StringRef name, ArrayRef<Val> values, bool may_give_up,
                    function_ref<Status(Meeting& back, ArrayRef<Val> carried)> body);
  /// Notes that the types would be more exact if the enclosing loops were unrolled.
  void PreferUnrolling() { ++unroll_votes_; }

  /// Puts first among a meeting's paths one that goes nowhere, with the state that a signature describes.
  /// Merging with it keeps the guess at a fixed point from ever getting narrower.
  Status AddPhantom(Meeting& meeting, const Signature& signature);

 private:
  friend Meeting;
  Edge Phantom(const Mark& mark, ArrayRef<Val> values);
  void Disengage(Meeting& meeting);
  void EndWith(FuncGraph* block, Node* callee, ArrayRef<Node*> operands);
  void SetJumpTypes(size_t first, Type type);
  Vals Resume(Meeting& meeting);
  Status Fork(Meeting& meeting, Node* selector, ArrayRef<int64_t> cases,
              function_ref<Result<Val>(int64_t)> arm);
  void Narrow(Val value, function_ref<bool(size_t)> keep);

  /// The alternatives of a union for which a condition always holds, and never does.
  struct Test {
    Val value;
    SmallVector<int64_t, 2> passing, failing;
  };

  Heap& heap_;
  Builder& b_;
  std::vector<Meeting*> meetings_;
  std::vector<Apply*> jumps_;  // Their type is that of their region, which is known only when it closes.
  llvm::DenseMap<Node*, Test> tests_;
  uint32_t edges_ = 0;
  uint32_t loops_ = 0;
  uint32_t unroll_votes_ = 0;
};

}  // namespace sorus::engine
