// Bounds on the dims of a nest, and the test before it under which they hold.
//
// Dims are reasoned about as true integers, while the machine wraps. The two agree if nothing comes near the
// limit of an i64, so a guard also tests that the nest's inputs are small enough for that.
#pragma once

#include "backend/native/loops/builder.h"
#include "llvm/ADT/MapVector.h"

namespace sorus::native {

/// low + gap <= high
struct Inequality {
  Dim margin() const { return high - low - gap; }

  Dim low, high;
  int64_t gap = 0;
};

/// Whether a value compares two i64s.
bool ComparesIntegers(const Inst* value);
/// Whether a value is `select(i < 0, size, 0)`, which Python adds to an index.
bool IsWrapOfIndex(const Inst& value);
/// The inequalities that all hold just when a condition is `truth`. Empty if it is not of that form.
SmallVector<Inequality, 2> InequalitiesOf(Routine& routine, Inst* condition, bool truth);

/// A copy is cheap, so a caller tries a proof on one, and keeps it on success.
class Guard {
 public:
  /// The guard will stand just before `scope`.
  Guard(Routine& routine, const Inst* scope) : routine_(&routine), scope_(scope) {}

  /// Whether it tests nothing.
  bool empty() const { return margins_.empty() && bits_.empty() && conditions_.empty(); }

  /// A bound on all values that a dim takes at `at`, as a true integer, in terms of what is known before the
  /// scope.
  std::optional<Dim> Least(Dim dim, const Inst* at);
  std::optional<Dim> Greatest(Dim dim, const Inst* at);
  /// Makes sure that the machine's value of a dim is its true one. False if it cannot.
  bool IsExact(Dim dim) { return dim.constant() || dim.symbol() || Fits(dim); }
  bool IsExact(const Inequality& both) { return IsExact(both.low) && IsExact(both.high); }
  /// Makes sure that a dim of the scope needs at most so many bits beside its sign. False if it cannot.
  bool Fits(Dim dim, int bits = 62);

  /// Makes sure that a test for overflow does not hold. False if it cannot.
  bool RulesOut(const Inst& overflow);

  /// Tests that a dim from before the scope is not negative. False if it is sure to be.
  bool Require(Dim margin);
  /// Tests the condition and the mask of a check, if both are from before the scope.
  bool Require(const Inst& check);

  /// Null if it is empty.
  Inst* Emit(Builder& b) const;

 private:
  class Search;
  bool Fits(const Atom& atom, int bits);

  Routine* routine_;
  const Inst* scope_;
  SmallVector<Dim> margins_;
  llvm::SmallMapVector<const Atom*, int, 4> bits_;
  SmallVector<std::pair<Inst*, Inst*>, 2> conditions_;  // Each with its mask.
};

/// Whether a dim's true value is never negative at `at`, with no test.
bool IsNeverNegative(Routine& routine, Dim dim, const Inst* at);
/// Whether each condition on integers that decides if `at` runs inside `scope` is one that Least understands.
bool HasPlainPath(Routine& routine, const Inst* at, const Inst* scope);

}  // namespace sorus::native
