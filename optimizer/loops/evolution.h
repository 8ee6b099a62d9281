// Scalar evolution: what the values of a counted loop are on all its trips. The code that works out the first
// and the last goes before the loop, behind guards that lead back to the loop as it was.
#pragma once

#include "ops/ops.h"
#include "optimizer/loops/loops.h"

namespace sorus {

/// What a value of the loop is on all trips.
struct Scev {
  enum class Kind : uint8_t {
    kUnknown,  ///< Not yet worked out, or beyond us.
    kFixed,    ///< `first` on each trip.
    kLinear,   ///< An integer that moves from `first` to `last` by `step`.
    kVector,   ///< The elements of `first`.
    kArray,    ///< An array that the loop writes. `first` is what all trips have made of it so far.
    kTotal,    ///< A sum, a minimum or a maximum. `first` is its value after all trips.
  };

  static Scev Fixed(Node* value) { return {Kind::kFixed, value, value}; }

  bool is_affine() const { return kind == Kind::kFixed || kind == Kind::kLinear; }
  bool moves() const { return step != 0; }
  /// A step such as -2 N is taken to fall, and N to rise. Only GuardDirection makes sure of that.
  bool falls() const { return (step.constant() ? step.offset() : step.terms()[0].coefficient) < 0; }
  Node* low() const { return falls() ? last : first; }
  Node* high() const { return falls() ? first : last; }

  Kind kind = Kind::kUnknown;
  Node *first = nullptr, *last = nullptr;
  Dim step;
  Node* origin = nullptr;               ///< The parameter or the load that an array or a total comes from.
  const Primitive* combiner = nullptr;  ///< Of a total.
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
  /// Notes that the sizes which a node of the loop binds are on each trip those of a value before it.
  void SetSizes(const Node* node, const Node* before);
  /// A dim of the loop on one of its trips, counted from 0.
  Dim OnTrip(Dim dim, Dim trip);
  /// The evolution of an integer that moves from `first`.
  std::optional<Scev> Linear(Dim first, Dim step, NumberType type = kPyInt);

  /// Works out an application that has no effect but overflow, if it is fixed or linear. False if the loop is
  /// beyond us.
  bool Follow(Apply* apply);

  void Guard(Node* holds) { guard_ = guard_ ? Call(kAnd, {guard_, holds}) : holds; }
  /// Guards that a condition is the same on all trips. False if its ends cannot tell.
  bool GuardAtEnds(Node* condition, bool truth);
  /// Guards that a linear value moves in the way that it seems to, and does not wrap.
  void GuardDirection(const Scev& x) { Guard(Call(kLess, {x.low(), x.high()})); }
  /// What follows may rely on the guards so far.
  void Enforce();

 private:
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands) { return *w_.Call(primitive, operands); }
  Node* Copy(Apply* apply, ArrayRef<Scev> in, Node* Scev::* end);
  Dim StepOf(const Apply& apply, ArrayRef<Scev> in);
  bool GuardStep(Dim step);
  bool FollowSize(Apply* apply, ArrayRef<Scev> in);

  Workspace& w_;
  const NaturalLoop& loop_;
  FuncGraph* fallback_;
  Node* guard_ = nullptr;  // Those that have not yet been enforced.
  bool has_trips_ = false;
  Dim count_;
  llvm::DenseMap<const Node*, Scev> scevs_;
  llvm::SmallDenseMap<const Atom*, Scev> named_;  // The symbols that the loop binds.
};

}  // namespace sorus
