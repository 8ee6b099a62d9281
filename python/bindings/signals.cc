#include "python/bindings/signals.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "runtime/thread_pool.h"

namespace sorus::bindings {
namespace {

constexpr std::chrono::milliseconds kPeriod{50};

/// A thread that sets a flag once for each request, and otherwise sleeps. Unlike a signal handler of our own
/// it serves every signal, and needs no system call on each call of a program.
class Clock {
 public:
  /// If the system gives no thread the flag stays set, so signals are still seen.
  void Restart() {
    if (!is_due || !(is_running_ || Start())) return;
    is_due = false;
    sem_post(&requests_);
  }

  /// The child of a fork lacks the thread.
  void Forget() {
    is_running_ = false;
    is_due = true;
  }

  std::atomic<bool> is_due = true;

 private:
  bool Start() {
    constexpr size_t kStackBytes = size_t{256} << 10;
    auto now = std::chrono::steady_clock::now();
    if (now < next_attempt_) return false;
    sem_init(&requests_, 0, 0);
    is_running_ = StartThread(Serve, this, kStackBytes).has_value();
    if (!is_running_) next_attempt_ = now + kPeriod;
    return is_running_;
  }

  static void* Serve(void* self) {
    for (auto& clock = *static_cast<Clock*>(self);;) {
      if (sem_wait(&clock.requests_) != 0) continue;
      std::this_thread::sleep_for(kPeriod);
      clock.is_due = true;
    }
  }

  sem_t requests_{};
  bool is_running_ = false;
  std::chrono::steady_clock::time_point next_attempt_;
};

constinit Clock signal_clock;
/// Asking the system would cost as much as a small call does.
thread_local bool is_main_thread = gettid() == getpid();

[[maybe_unused]] const int kRegistered = pthread_atfork(nullptr, nullptr, [] {
  is_main_thread = true;
  signal_clock.Forget();
});

}  // namespace

bool IsMainThread() { return is_main_thread; }
const std::atomic<bool>& SignalsAreDue() { return signal_clock.is_due; }
void RestartSignalClock() { signal_clock.Restart(); }

}  // namespace sorus::bindings
