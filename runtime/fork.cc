#include "runtime/fork.h"

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <utility>

namespace sorus {
namespace {

/// A readers-writer lock: guards are readers, and a fork is the writer. A waiting fork blocks new guards.
class Gate {
 public:
  void Enter() {
    for (uint32_t seen = state_;;) {
      if (seen & kForking) {
        state_.wait(seen);
        seen = state_;
      } else if (state_.compare_exchange_weak(seen, seen + 1)) {
        return;
      }
    }
  }
  void Leave() {
    if (--state_ == kForking) state_.notify_all();
  }

  void Close() {
    for (uint32_t seen = 0; (seen = state_.fetch_or(kForking)) & kForking;) state_.wait(seen);
    for (uint32_t seen = 0; (seen = state_) != kForking;) state_.wait(seen);
  }
  void Open() {
    state_ = 0;
    state_.notify_all();
  }
  bool is_closed() const { return state_.load(std::memory_order_relaxed) & kForking; }

 private:
  static constexpr uint32_t kForking = 1U << 31;
  std::atomic<uint32_t> state_ = 0;  // The other bits count the threads that are inside.
};

constinit Gate gate;
thread_local constinit int depth = 0;

void BeforeFork() {
  if (depth > 0) gate.Leave();
  gate.Close();
}

void AfterFork() {
  gate.Open();
  if (depth > 0) gate.Enter();
}

[[maybe_unused]] const int kRegistered = pthread_atfork(BeforeFork, AfterFork, AfterFork);

}  // namespace

ForkGuard::ForkGuard() {
  if (depth == 0) gate.Enter();
  ++depth;
}

ForkGuard::~ForkGuard() {
  if (--depth == 0) gate.Leave();
}

bool ForkGuard::IsHeld() { return depth > 0; }
bool ForkGuard::IsAwaited() { return gate.is_closed(); }

ForkWindow::ForkWindow() : depth_(std::exchange(depth, 0)) {
  if (depth_ > 0) gate.Leave();
}

ForkWindow::~ForkWindow() {
  if (depth_ > 0) gate.Enter();
  depth = depth_;
}

}  // namespace sorus
