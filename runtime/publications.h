// The values that a run has published to its caller: the last one for each handle and key.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/heap.h"

namespace sorus {

/// The value is the only field of `holder`, so compiled code updates it as it does any other field.
struct PublishedValue {
  int64_t handle = 0;
  int64_t form = 0;  ///< The compiler's number, from 1, for a key and a type of value.
  Object* holder = nullptr;
};

/// A direct-mapped cache, indexed as in RecentPlace. Compiled code looks there first, so a hit costs no call.
inline constexpr uint64_t kRecentCount = 128, kRecentSpread = 5;
using RecentValues = std::array<PublishedValue, kRecentCount>;
inline constexpr RecentValues kNoRecentValues{};

class Publications {
 public:
  /// The holder for a handle and key. If there was none of this form, it is new and its field holds
  /// `nothing`. Throws std::bad_alloc.
  Object* Find(Heap& heap, int64_t handle, int64_t key, int64_t form, const ItemLayout* layout,
               Buffer* nothing);

  /// In the order in which each handle and key were first published.
  std::span<const PublishedValue> all() const { return values_; }
  const RecentValues& recent() const { return recent_; }

 private:
  using Key = std::pair<int64_t, int64_t>;
  struct Hash {
    size_t operator()(const Key& key) const { return (static_cast<size_t>(key.first) * 257) + key.second; }
  };

  PublishedValue& RecentPlace(uint64_t handle, uint64_t form) {
    return recent_[((handle * kRecentSpread) + form) % kRecentCount];
  }

  std::vector<PublishedValue> values_;
  std::unordered_map<Key, size_t, Hash> places_;
  RecentValues recent_;
};

}  // namespace sorus
