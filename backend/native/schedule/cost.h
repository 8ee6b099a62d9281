// The cost model: a guess at the cycles that a loop takes, one trip at a time or in lanes, and at the work
// that it would give the threads.
#pragma once

#include <cmath>

#include "backend/native/schedule/divergence.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {

/// Whether an access goes to another cache line on each trip of a loop.
bool JumpsAbout(const Inst* access, const Inst* loop);

/// Whether the number of a loop's trips is read from memory anew each time, as for a sparse matrix's rows.
bool HasLengthOfData(const Routine& routine, const Inst* loop);
/// A guess at how many trips a loop makes.
double EstimateTrips(const Routine& routine, const Inst* loop);

class CostModel {
 public:
  using Cycles = llvm::DenseMap<const Inst*, double>;

  /// For scalar code. `decided` may have the cycles of inner loops whose schedule is known.
  CostModel(Routine& routine, Target target, const Cycles* decided = nullptr)
      : routine_(routine), target_(target), decided_(decided) {}
  CostModel(Routine& routine, Target target, unsigned lanes, Divergence diverges)
      : routine_(routine), target_(target), lanes_(lanes), diverges_(std::move(diverges)) {}

  /// The cycles of one trip, which in lanes does the work of many.
  double Trip(const Inst* loop);
  /// Whether a trip mostly waits for a value from the one before.
  bool IsBoundByLatency(const Inst* loop);

 private:
  double Of(const Body& body);
  double Of(const Inst* inst);
  double OfAccess(const Inst* access);
  double Registers(const Inst* inst) const;

  Routine& routine_;
  Target target_;
  unsigned lanes_ = 0;
  Divergence diverges_;
  const Cycles* decided_ = nullptr;
  const Inst* outermost_ = nullptr;
};

/// As many lanes as fill a register with the widest number that differs among them.
unsigned NaturalLanes(Target target, const Inst* loop, const Divergence& diverges);

/// The work of a loop in the units of Grain (runtime/services.h), from what is known before it.
Dim WorkOf(Routine& routine, const Inst* loop);

/// Whether a loop may go on for much longer than one pass over an array takes.
bool MayRunLong(const Inst* loop);

}  // namespace sorus::native
