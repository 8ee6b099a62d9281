// The child of a fork has only the thread that forked, so a lock that another thread held stays held for
// ever. LLVM, FFTW, BLIS and the initialisers of static variables all have locks. A fork therefore waits
// until no other thread is in code that may hold one.
#pragma once

namespace sorus {

/// Makes forks wait for as long as it lives. Any number of threads may have one, and they nest. A thread that
/// has one must not wait for another thread that has yet to get its own, nor for a lock of the host's.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ~ForkGuard();

  /// Whether this thread has one.
  static bool IsHeld();
  /// Whether a fork is waiting, which long work should let through with a ForkWindow.
  static bool IsAwaited();
};

/// Suspends this thread's guards for as long as it lives.
class ForkWindow {
 public:
  ForkWindow();
  ForkWindow(const ForkWindow&) = delete;
  ~ForkWindow();

 private:
  int depth_;
};

}  // namespace sorus
