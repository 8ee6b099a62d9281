// What the host must know of compiled code in order to call it.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "abstract/dims/dim.h"
#include "backend/native/abi/layout.h"
#include "ir/graph.h"
#include "runtime/call.h"

namespace sorus::native {

inline constexpr const char* kEntrySymbol = "sorus_entry";

/// A place where generated code hands an error or a message to the host.
struct Trap {
  enum class Kind : uint8_t {
    kMessage,  ///< The node is a check, raise or print, and its values are in the call's words.
    kOverflow,
    kNoMemory,
    kTooDeep,
    kInterrupt,
    kBadIndex,
  };

  Kind kind;
  const Node* node;
};

/// What all the `publish` nodes with one key and one type of value share.
struct PublicationForm {
  int64_t number;      ///< From 1.
  int64_t key_number;  ///< The same for all forms of a key.
  Type key, value;
  ObjectLayout holder;
};

struct Interface {
  std::vector<Trap> traps{1};           ///< By trap id.
  std::vector<const Atom*> sizes;       ///< The order of SorusCall::sizes.
  std::vector<const Array*> constants;  ///< The order of SorusCall::constants.
  std::deque<Array> folded;             ///< Those of the constants that the compiler made.
  std::deque<PublicationForm> forms;
  size_t words = 0;
  bool lends = false;  ///< Arrays are passed with Buffer::kLent, not kForeign. See NeedsLending.
  bool recursive = false;
};

}  // namespace sorus::native
