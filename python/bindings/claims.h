// Keeps calls on different threads from undoing each other's changes to an object.
//
// A call reads its objects when it starts, and its stores reach them when it ends. Two calls of `queue.pop()`
// or `stats.count += 1` that overlapped would both start from the same content, and one change would be lost.
// So a call claims the objects that it may change, and another that wants one of them waits.
#pragma once

#include "ir/module.h"
#include "llvm/ADT/MapVector.h"
#include "python/bindings/guards.h"

namespace sorus::bindings {

/// The objects that a program may store to.
class Stores {
 public:
  void AddFrom(const Module& typed);
  /// The objects that a call must claim. A list is left out if the program only stores to its items, as when
  /// threads each fill their own part, or only appends to it without reading it.
  SmallVector<PyObject*> Contended(const Guards& guards, const Found& found) const;

 private:
  enum class Change : uint8_t { kItems, kAny };

  llvm::SmallMapVector<int64_t, Change, 2> by_handle_;
  std::optional<Change> unknown_;  // To objects whose handles are known only at run time.
};

/// Lasts for a call. The GIL protects all claims.
class Claim {
 public:
  explicit Claim(SmallVector<PyObject*> objects);
  Claim(const Claim&) = delete;
  ~Claim();

  /// False if another thread has one of the objects.
  bool is_granted() const { return is_granted_; }

 private:
  SmallVector<PyObject*> objects_;
  uint64_t thread_ = PyThread_get_thread_ident();
  bool is_granted_ = true;
};

}  // namespace sorus::bindings
