// A nest is some stages that share their outer loops, and so run row by row while the rows are in cache. It
// becomes one function, whose outermost loop the threads share.
#pragma once

#include "backend/native/plan/stage.h"

namespace sorus::native {

/// Whether a stage is vectorised along its reduction, and not along its last axis.
bool ReducesAlongVectors(const Stage& stage);
/// The number of a stage's loads that are neither contiguous nor the same all along a loop.
int CountGathers(const Stage& stage, const Loop& loop);

class Nest {
 public:
  explicit Nest(Stage first);

  /// Takes the stage if it can share loops with the others, and gains by that.
  bool TryAdd(Stage& stage);
  /// Keeps only the current row of a result that no one else reads.
  void Localise(Cell target);
  /// Makes the stages read another cell in the place of one.
  void Rename(Cell old, Cell other);
  /// Collapses loops that are contiguous in memory, but not the last of an epilogue. No stage may be added
  /// after this.
  void Finish(bool is_epilogue);

  ArrayRef<Stage> stages() const { return stages_; }
  ArrayRef<Loop> shared() const { return ArrayRef(stages_[0].loops).take_front(shared_); }
  /// The leading shared loops, which run as one so that there is enough for all threads.
  ArrayRef<Loop> parallel() const { return shared().take_front(parallel_); }
  ArrayRef<Loop> own_loops(const Stage& stage) const { return ArrayRef(stage.loops).drop_front(shared_); }
  /// Whether all stages lie in the innermost shared loop, which is then the vectorised one.
  bool in_lockstep() const { return in_lockstep_; }
  /// Whether the last two loops run in tiles, because some operand is read down its columns.
  bool is_tiled() const { return is_tiled_; }
  bool has_loops() const { return !stages_[0].loops.empty() || stages_[0].reduction(); }
  /// The nest's reduction, if it does nothing else and its terms may be split among threads. Otherwise null.
  const Expr* divisible_reduction() const;

  /// In the same units as Grain (runtime/services.h).
  Dim Work() const;

 private:
  bool ReadsOwnRow(const Stage& stage, size_t shared) const;
  bool Suits(const Stage& added, size_t shared) const;

  SmallVector<Stage, 1> stages_;
  size_t shared_;
  size_t parallel_ = 0;
  bool in_lockstep_ = false;
  bool is_tiled_ = false;
};

}  // namespace sorus::native
