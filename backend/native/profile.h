// What became of a program's loops, and where one run of it spent its time.
#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace sorus::native {

struct Remark {
  /// A time loop that has tiles has threads too.
  enum class Feature : uint8_t { kVectors, kThreads, kTiles };

  const Node* loop;  ///< Its header.
  Feature feature;
  std::string obstacle;           ///< Empty if the loop got the feature.
  const Node* culprit = nullptr;  ///< The access, call or variable that is the obstacle, if one is.
};

/// Code that is compiled with a profile reads the clock as it goes from one region to another. It serves one
/// run at a time.
struct Profile {
  using Clock = std::chrono::steady_clock;

  /// A loop, or a tensor operation that has loops.
  struct Region {
    const Node* node;
    Region* outer;          ///< The loop around it in the same function, or null.
    Clock::duration own{};  ///< Without the time of the regions inside it.
  };

  /// Charges the time since the last switch to the current region, which it gives. Null stops the clock.
  static Region* Switch(Profile* profile, Region* next) {
    Clock::time_point now = Clock::now();
    if (profile->current) profile->current->own += now - profile->since;
    profile->since = now;
    return std::exchange(profile->current, next);
  }

  std::vector<Remark> remarks;
  std::deque<Region> regions;  ///< The first is for all code that lies in no other.
  Region* current = nullptr;
  Clock::time_point since;
};

}  // namespace sorus::native
