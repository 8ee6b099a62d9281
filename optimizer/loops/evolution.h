// Scalar evolution: what the values of a counted loop are on all its trips. The code for their first and last
// values goes before the loop, behind guards that fall back to the original loop.
#pragma once

#include "ops/ops.h"
#include "optimizer/loops/loops.h"

namespace sorus {

/// The evolution of one value of the loop.
struct Scev {
  enum class Kind : uint8_t {
    kUnknown,  ///< Not yet worked out, or not analysable.
    kFixed,    ///< `first` on each trip.
    kLinear,   ///< An integer that moves from `first` to `last` by `step`.
    kVector,   ///< On trip i, element i of the vector `first`.
    kArray,    ///< An array that the loop writes. `first` is its state after the vectorised writes so far.
    kTotal,    ///< A reduction: a sum, a minimum or a maximum. `first` is its value after all trips.
  };

  static Scev Fixed(Node* value) { return {Kind::kFixed, value, value}; }

  bool is_affine() const { return kind == Kind::kFixed || kind == Kind::kLinear; }
  bool moves() const { return step != 0; }
  /// A symbolic step is assumed to have the sign of its first coefficient: -2 N falls, and N rises.
  /// GuardDirection tests that at run time.
  bool falls() const { return (step.constant() ? step.offset() : step.terms()[0].coefficient) < 0; }
  Node* low() const { return falls() ? last : first; }
  Node* high() const { return falls() ? first : last; }

  Kind kind = Kind::kUnknown;
  Node *first = nullptr, *last = nullptr;
  Dim step;
  Node* origin = nullptr;               ///< The parameter or the load that an array or a total comes from.
  const Primitive* combiner = nullptr;  ///< The reduction operator of a kTotal.
};

class ScalarEvolution {
 public:
  /// Builds wherever `w` is. A guard that fails goes to `fallback`.
  ScalarEvolution(Workspace& w, const NaturalLoop& loop, FuncGraph* fallback)
      : w_(w), loop_(loop), fallback_(fallback) {}

  /// Follows a counter that runs up or down to a bound, and guards that it makes at least `fewest` trips.
  bool Count(Counter counter, Node* bound, int64_t fewest);
  Dim count() const { return count_; }

  Scev Of(Node* node) const { return loop_.Defines(node) ? scevs_.lookup(node) : Scev::Fixed(node); }
  void Set(const Node* node, const Scev& scev) { scevs_[node] = scev; }
  /// Records that the size symbols which `node` binds equal, on every trip, the sizes of `before`.
  void SetSizes(const Node* node, const Node* before);
  /// A dim of the loop on one of its trips, counted from 0.
  Dim OnTrip(Dim dim, Dim trip);
  /// The evolution of an integer that moves from `first`.
  std::optional<Scev> Linear(Dim first, Dim step, NumberType type = kPyInt);

  /// Records the evolution of an application that has no effect but overflow, if it is fixed or linear. False
  /// if the loop cannot be analysed.
  bool Follow(Apply* apply);

  void Guard(Node* holds) { guard_ = guard_ ? Call(kAnd, {guard_, holds}) : holds; }
  /// Guards that a condition equals `truth` on all trips. False if the first and last trips cannot show that.
  bool GuardAtEnds(Node* condition, bool truth);
  /// Guards that a linear value moves in the direction that `falls` assumes, and does not wrap.
  void GuardDirection(const Scev& x) { Guard(Call(kLess, {x.low(), x.high()})); }
  /// Branches on the pending guards, so that the code which follows may rely on them.
  void Enforce();

 private:
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) { return w_.Call(primitive, operands); }
  Node* Copy(Apply* apply, ArrayRef<Scev> in, Node* Scev::* end);
  Dim StepOf(const Apply& apply, ArrayRef<Scev> in);
  bool GuardStep(Dim step);
  bool FollowSize(Apply* apply, ArrayRef<Scev> in);

  Workspace& w_;
  const NaturalLoop& loop_;
  FuncGraph* fallback_;
  Node* guard_ = nullptr;  // The conjunction of the guards that are not yet enforced.
  bool has_trips_ = false;
  Dim count_;
  llvm::DenseMap<const Node*, Scev> scevs_;
  llvm::SmallDenseMap<const Atom*, Scev> named_;  // The symbols that the loop binds.
};

}  // namespace sorus
