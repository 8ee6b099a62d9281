// A function as one sequence, in which the scopes of its blocks nest and only a loop's jump goes backward.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/blocks.h"

namespace sorus::native {

struct Event {
  enum class Kind : uint8_t {
    kEnter,   ///< A graph starts, and its parameters get their values.
    kApply,   ///< Runs an application. Any blocks that it is the first to reach come next.
    kResume,  ///< An application takes the result of the region that it opened.
    kReturn,  ///< A graph that does not end in a jump gives its result.
    kLeave,   ///< The scope of a graph ends.
  };

  Kind kind;
  const Node* node;
};

std::vector<Event> Walk(const Regions& regions);

}  // namespace sorus::native
