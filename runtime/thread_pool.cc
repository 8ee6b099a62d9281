#include "runtime/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>

namespace sorus {
namespace {

constexpr int kMaxThreads = 256;
constexpr size_t kWorkerStackBytes = size_t{8} << 20;
using Clock = std::chrono::steady_clock;
constexpr Clock::duration kSpin = std::chrono::microseconds(300);
/// How long a thread waits before it steals tasks, whose data is in their owner's cache.
constexpr Clock::duration kPatience = std::chrono::microseconds(20);

enum class Role : uint8_t { kNone, kCaller, kWorker };
thread_local constinit Role role = Role::kNone;

/// One round of a spin wait. Every 256th yields the core, and gives true.
bool Relax(unsigned round) {
  if (round % 256 == 255) {
    sched_yield();
    return true;
  }
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
  return false;
}

/// A thread's part of a job. Its owner takes tasks from the front, and other threads steal from the back.
class alignas(64) Share {
 public:
  static constexpr int64_t kMaxEnd = 0xFFFF;

  void Set(uint32_t job, uint16_t begin, uint16_t end) {
    left_.store({job, begin, end}, std::memory_order_release);
  }

  std::optional<int64_t> Take(uint32_t job, bool is_owner) {
    for (Left old = left_.load(); old.job == job && old.begin < old.end;) {
      Left rest = old;
      int64_t taken = is_owner ? rest.begin++ : --rest.end;
      if (left_.compare_exchange_weak(old, rest)) return taken;
    }
    return std::nullopt;
  }

 private:
  struct alignas(8) Left {
    uint32_t job;
    uint16_t begin, end;
  };
  std::atomic<Left> left_{};
};

/// A caller waits only for tasks that have been taken, so a worker that is slow to wake, or absent, delays no
/// one.
class Pool {
 public:
  using Task = void (*)(void*, int64_t, int);

  /// False if the pool is in use.
  bool Acquire() { return !busy_.exchange(true, std::memory_order_acquire); }

  bool is_lost() const { return is_lost_; }

  /// Must follow a successful Acquire. The result is as for ParallelFor.
  bool Run(int threads, int64_t count, Task task, void* closure, void (*idle)(void*)) {
    role = Role::kCaller;
    if (worker_count_ < threads - 1) Start(threads - 1);
    task_ = task, closure_ = closure, count_ = count, group_ = (count / Share::kMaxEnd) + 1;
    int64_t groups = (count + group_ - 1) / group_;
    uint32_t job = ((job_.load() / kMaxThreads + 1) * kMaxThreads) + (threads - 1);
    unfinished_.store(groups, std::memory_order_relaxed);
    auto start_of = [&](int thread) {
      return static_cast<uint16_t>(((groups * thread) + threads - 1) / threads);
    };
    for (int i = 0; i < threads; ++i) shares_[i].Set(job, start_of(i), start_of(i + 1));
    job_ = job;
    bool wakes = sleepers_;
    if (wakes) job_.notify_all();
    Work(job, 0, wakes ? Clock::duration() : kPatience);
    for (unsigned round = 0; unfinished_.load(std::memory_order_acquire) && !is_lost_; ++round)
      if (Relax(round) && idle) idle(closure);
    role = Role::kNone;
    if (is_lost_) return false;
    busy_.store(false, std::memory_order_release);
    return true;
  }

  /// Joins the workers, since this library may be unloaded. Later jobs run on their callers.
  void Stop() {
    if (busy_.exchange(true)) return;
    stopped_ = true;
    job_ += kMaxThreads;
    job_.notify_all();
    for (int i = 0; i < worker_count_; ++i) pthread_join(workers_[i], nullptr);
  }

  /// For the child of a fork, which has no workers and must not finish another thread's job. If the thread
  /// that forked was itself running a job, the pool is not used again.
  void Forget() {
    worker_count_ = 0;
    sleepers_ = 0;
    started_ = 0;
    for (Share& share : shares_) share.Set(0, 0, 0);
    is_lost_ |= role == Role::kCaller;
    busy_ = is_lost_;
  }

 private:
  void Start(int wanted) {
    auto serve = [](void* pool) -> void* {
      static_cast<Pool*>(pool)->Serve();
      return nullptr;
    };
    while (worker_count_ < wanted) {
      std::optional<pthread_t> worker = StartThread(serve, this, kWorkerStackBytes);
      if (!worker) return;
      workers_[worker_count_++] = *worker;
    }
  }

  void Serve() {
    role = Role::kWorker;
    for (int thread = ++started_;;) {
      uint32_t job = job_;
      if (stopped_) return;
      Work(job, thread, kPatience);
      auto until = Clock::now() + kSpin;
      for (unsigned round = 0; job_.load(std::memory_order_relaxed) == job; ++round)
        if (Relax(round) && Clock::now() > until) ++sleepers_, job_.wait(job), --sleepers_;
    }
  }

  void Work(uint32_t job, int thread, Clock::duration patience) {
    int threads = static_cast<int>(job % kMaxThreads) + 1;
    if (thread >= threads) return;
    Drain(job, thread, thread);
    auto until = Clock::now() + patience;
    for (unsigned round = 0; Clock::now() < until; ++round) {
      if (!unfinished_.load(std::memory_order_relaxed) || job_.load(std::memory_order_relaxed) != job) return;
      Relax(round);
    }
    for (int i = 1; i < threads; ++i) Drain(job, thread, (thread + i) % threads);
  }

  void Drain(uint32_t job, int thread, int owner) {
    int64_t done = 0;
    for (; std::optional<int64_t> group = shares_[owner].Take(job, owner == thread); ++done)
      for (int64_t index = *group * group_; index < std::min(count_, (*group + 1) * group_); ++index)
        task_(closure_, index, thread);
    if (done) unfinished_.fetch_sub(done, std::memory_order_release);
  }

  // The low bits of `job_` are its number of threads, less 1. A worker may read `task_` to `group_` only
  // after it has taken a task.
  alignas(64) std::atomic<uint32_t> job_ = 0;
  Task task_ = nullptr;
  void* closure_ = nullptr;
  int64_t count_ = 0, group_ = 0;
  std::atomic<bool> stopped_ = false;
  alignas(64) std::atomic<int64_t> unfinished_ = 0;
  alignas(64) std::atomic<bool> busy_ = false;
  std::atomic<int> sleepers_ = 0, started_ = 0;
  int worker_count_ = 0;
  bool is_lost_ = false;
  std::array<pthread_t, kMaxThreads> workers_{};
  std::array<Share, kMaxThreads> shares_;
};

constinit Pool pool;

const struct Keeper {
  Keeper() {
    pthread_atfork(nullptr, nullptr, [] { pool.Forget(); });
  }
  ~Keeper() { pool.Stop(); }
} kKeeper;

int CountCores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) ? kMaxThreads
                                                        : std::min(CPU_COUNT(&allowed), kMaxThreads);
}

}  // namespace

int UsableThreads(int wanted) {
  // Not a static with an initialiser, whose lock a fork could leave held.
  static constinit std::atomic<int> known_cores = 0;
  int cores = known_cores.load(std::memory_order_relaxed);
  if (cores == 0) known_cores = cores = CountCores();
  return wanted > 0 ? std::min(wanted, cores) : cores;
}

std::optional<pthread_t> StartThread(void* (*serve)(void*), void* closure, size_t stack_bytes) {
  sigset_t all, old;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &old);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  int failure = pthread_create(&thread, &attributes, serve, closure);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &old, nullptr);
  return failure ? std::nullopt : std::optional(thread);
}

bool IsWorkerThread() { return role == Role::kWorker; }

bool HasLostWorkers() { return role == Role::kCaller && pool.is_lost(); }

bool ParallelFor(int threads, int64_t count, void (*task)(void*, int64_t, int), void* closure,
                 void (*idle)(void*)) {
  if (threads > 1 && count > 1 && pool.Acquire())
    return pool.Run(static_cast<int>(std::min<int64_t>(threads, count)), count, task, closure, idle);
  for (int64_t index = 0; index < count; ++index) task(closure, index, 0);
  return true;
}

}  // namespace sorus
