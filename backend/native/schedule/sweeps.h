// A time loop as a sequence of sweeps, and how far each must lag behind those before it.
#pragma once

#include "backend/native/schedule/dependence.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {

/// Part of a time step that goes through the rows of some arrays, and at each touches only rows nearby. It is
/// a loop whose trips are independent, or else the code that sets one row, such as a boundary.
struct Sweep {
  struct Touch {
    const Inst* memory;
    int64_t row;  ///< Counted from the sweep's own.
    bool writes;
  };

  Body code;
  /// For a loop, the row of its trip number 0, and how many trips a row has. Otherwise its only row, and 0.
  Dim row, trips_per_row;
  SmallVector<Touch> touches;
  int64_t lag = 0;  ///< In rows, behind the start of its step.
};

struct TimeLoop {
  /// There is an obstacle unless the loop's body is sweeps, scratch arrays, and values that no sweep changes.
  TimeLoop(const PassContext& cx, Inst* loop);

  /// The lag of the last sweep to end, if a step starts at 0.
  int64_t greatest_lag() const;

  Obstacle obstacle;
  SmallVector<Sweep> sweeps;
  int64_t period = 0;  ///< The lag of each step behind the one before.
  Dim rows;            ///< Of the longest array that it writes.
  Dim row_bytes;       ///< Of all its arrays together.
};

/// A sweep touches no row further than this from its own.
inline constexpr int64_t kMaxReach = 8;

}  // namespace sorus::native
