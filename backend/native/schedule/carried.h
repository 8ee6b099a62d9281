// The variables that a loop carries from trip to trip, and how trips that run apart can each keep their own.
#pragma once

#include "backend/native/schedule/dependence.h"

namespace sorus::native {

/// A variable into which trips only combine terms, by an operation whose order is free.
struct Reduction {
  Inst* variable;
  ScalarOp op;
  /// A user's sum of floats of either sign, whose lanes may overflow where it does not (twin_sums.h).
  bool may_cancel = false;
  /// For a Python int, the tests for overflow of the total. A partial total cannot show that, so each is held
  /// far from the limit instead.
  SmallVector<Inst*, 1> overflows;
};

/// Variables that keep the values of one chosen trip: `if d < best: best = d; nearest = i`. Without a key,
/// that is the last trip that sets the variable.
struct Selection {
  SmallVector<Inst*, 2> variables;  ///< The key is the first.
  SmallVector<Inst*, 1> sites;      ///< The sets of the first variable.
  std::optional<ScalarOp> order;    ///< kMinimum or kMaximum, if there is a key.
  bool keeps_first = false;         ///< Of equal keys.
  Inst* only_value = nullptr;       ///< The constant that all sites set, if there is no key.
};

struct Carried {
  Carried(Routine& routine, Inst* loop, bool strict_fp);

  bool empty() const { return reductions.empty() && selections.empty(); }
  bool has_limits() const {
    return llvm::any_of(reductions, [](const Reduction& each) { return !each.overflows.empty(); });
  }

  Obstacle obstacle;
  SmallVector<Reduction, 2> reductions;
  SmallVector<Selection, 1> selections;
};

/// The number that an operation leaves every other number unchanged by.
Number IdentityOf(ScalarOp op, DType dtype);

/// Gives each lane, or each task, its own copies of a loop's carried variables.
class Partials {
 public:
  /// Declares and starts the copies, and makes the loop use them. `first` gives a variable's value before the
  /// loop. `lanes` is 0 for a task.
  Partials(Builder& b, Inst* loop, const Carried& carried, unsigned lanes, function_ref<Inst*(Inst*)> first);

  /// Gives each sum in lanes that may cancel a twin.
  void AddTwins(Builder& b, Inst* loop);
  /// Whether no such sum has overflowed. `last` is as for Merge.
  Inst* AreFinite(Builder& b, function_ref<Inst*(Inst*)> last) const;

  /// All copies, with the variables that say which trip a selection chose.
  ArrayRef<Inst*> variables() const { return copies_; }
  /// Combines one task's copies, or all lanes, into the original variables. `last` gives a copy's final
  /// value.
  void Merge(Builder& b, function_ref<Inst*(Inst*)> last) const;

  /// Whether the totals of Python ints start far enough from the limit. Null if there are none.
  static Inst* HaveRoom(Builder& b, const Carried& carried);
  /// Whether a test for overflow is of a term so small that no loop runs long enough to fail it.
  static bool HasSmallTerm(Routine& routine, const Inst* test);
  /// Makes the loop test partial totals in place of the true ones, and drops the tests of small terms. Call
  /// it after HaveRoom.
  static void LimitTotals(Routine& routine, const Carried& carried);

 private:
  void MergeSelection(Builder& b, const Selection& selection, ArrayRef<Inst*> values) const;

  const Carried& carried_;
  unsigned lanes_;
  SmallVector<Inst*> copies_;
  llvm::SmallDenseMap<const Inst*, size_t, 2> twins_;  // For each sum that has a twin, its place in copies_.
};

}  // namespace sorus::native
