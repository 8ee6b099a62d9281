// The dependence test: whether different trips of a loop touch different elements.
#pragma once

#include "backend/native/schedule/guard.h"

namespace sorus::native {

/// Why a loop's trips must run one by one.
struct Obstacle {
  const char* text = nullptr;
  const Inst* culprit = nullptr;

  explicit operator bool() const { return text != nullptr; }
};

/// `memory[k] = op(memory[k], term)`, where nothing else uses the old value or the new one.
struct Update {
  Inst *load, *combine, *store;
};

/// A memory that a loop only updates, by one operation whose order is free.
struct Histogram {
  Inst* memory;
  ScalarOp op;  ///< kAdd if the updates subtract.
  SmallVector<Update, 2> updates;
};

struct Dependences {
  /// `lanes` trips are to run in step, or if it is 0 all trips in any order. `guard` gets the tests of what
  /// cannot be proved.
  Dependences(Routine& routine, Inst* loop, unsigned lanes, bool strict_fp, Guard& guard);

  Obstacle obstacle;
  SmallVector<Histogram, 1> histograms;
  /// Trips are independent only where these dims are not 0, as in `x[j] += x[k]` for j != k. For all trips in
  /// any order, each is the counter plus something that stays.
  SmallVector<Dim, 1> distances;
};

/// Whether two accesses to one memory are sure never to touch the same element in one run of a loop.
bool NeverMeet(Routine& routine, const Inst* loop, const Inst* a, const Inst* b);
/// Whether an access would be in bounds on all trips even if it ran under no condition.
bool IsAlwaysInBounds(Routine& routine, const Inst* access);

/// Whether a sum of this dtype that the user wrote may be added up in another order. Narrow floats round too
/// coarsely: the result would be visibly another.
inline bool MayReorderSum(DType dtype, bool strict_fp) {
  return !IsInexact(dtype) || (PartOf(dtype) == DType::kF64 && !strict_fp);
}

class Users;
/// A memory as a histogram of the scope whose users these are, if it is one.
std::optional<Histogram> MatchHistogram(Inst* memory, const Users& users, bool strict_fp);

/// The instructions inside a scope that use each value.
class Users {
 public:
  Users(const Routine& routine, const Inst* scope);

  /// Once for each use. For a variable or a memory, the instructions whose target it is.
  ArrayRef<Inst*> of(const Inst* value) const {
    auto found = users_.find(value);
    return found == users_.end() ? ArrayRef<Inst*>() : found->second;
  }

 private:
  llvm::DenseMap<const Inst*, SmallVector<Inst*, 2>> users_;
};

}  // namespace sorus::native
