// Stacks of our own. A host's thread may have 64 KiB, while an analysis or a recursive program needs hundreds
// of MiB. The work stays on the host's thread, so it needs no new one and can call the host back.
#pragma once

#include <cstddef>

namespace sorus {

/// The bytes that are left below the caller, or 0 on a stack that is neither the thread's nor ours.
size_t StackRoom();
/// Whether a recursion on a LargeStack must give up. The last eighth is kept for the deepest level's callees.
bool IsStackLow();

class LargeStack {
 public:
  LargeStack() = default;
  /// Reserves `most` bytes, or fewer if that would be over a quarter of what the process may still map. It is
  /// empty if not even `least` can be had.
  LargeStack(size_t least, size_t most);
  LargeStack(LargeStack&& other) noexcept;
  LargeStack& operator=(LargeStack&& other) noexcept;
  ~LargeStack();

  bool empty() const { return size_ == 0; }
  const char* low() const { return low_; }
  const char* high() const { return low_ + size_; }

  /// Calls `work` on this stack, and passes on what it throws.
  template <typename Work>
  void Run(Work work) const {
    Run([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
  }

  /// Whether the caller runs on any LargeStack.
  static bool IsInUse();
  /// Calls `work` on the stack that the host called us on. The host's code may rely on that, as an
  /// interpreter that measures its depth or switches coroutines does.
  template <typename Work>
  static void Leave(Work work) {
    Leave([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
  }

 private:
  void Run(void (*work)(void*), void* closure) const;
  static void Leave(void (*work)(void*), void* closure);

  char* low_ = nullptr;
  size_t size_ = 0;
};

}  // namespace sorus
