// Divergence analysis: if the trips of a loop run in lanes, which values differ among the lanes, and where
// the lanes take different paths.
#pragma once

#include "backend/native/schedule/passes.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::native {

class Divergence {
 public:
  /// Of a loop that runs one trip at a time, in which nothing diverges.
  Divergence() = default;
  Divergence(const Routine& routine, Inst* loop);

  /// For a value, a variable or an access, whether it differs among lanes. For a branch, a `for` or a block,
  /// whether lanes part there and meet again at its end.
  bool operator()(const Inst* inst) const { return divergent_.contains(inst); }
  /// Whether an access may run while some lanes are idle, or a set while lanes that need the old value are.
  bool IsMasked(const Inst* inst) const { return masked_.contains(inst); }
  /// How far an access moves from one lane to the next, if that is the same for all.
  std::optional<Dim> Stride(const Inst* access) const;

 private:
  /// `meeting` is the innermost place at which lanes that are now idle come back, or null if none are.
  void Visit(const Body& body, const Inst* meeting);
  const Inst* AfterExits(const Inst* inst, const Inst* meeting) const;
  void Mark(const Inst* inst) { has_grown_ |= divergent_.insert(inst).second; }

  const Routine* routine_ = nullptr;
  const Inst* loop_ = nullptr;
  llvm::DenseSet<const Inst*> divergent_, masked_;
  bool has_grown_ = false;
};

/// Whether idle lanes may take part in an access: their elements exist, and a store can put back what they
/// hold. That is quicker than a mask on most processors.
bool MayIgnoreMask(Routine& routine, const Inst* loop, const Inst* access, const Divergence& diverges);

/// If-conversion, as ISPC does it. Makes a loop one of `lanes` lanes, in which every branch that diverges has
/// become masks. A check that fails in any lane exits to `bail`.
void ConvertToMasks(Routine& routine, Target target, Inst* loop, unsigned lanes, Inst* bail);

}  // namespace sorus::native
