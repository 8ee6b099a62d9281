#include "runtime/call.h"

#include <algorithm>
#include <utility>

#include "runtime/fork.h"
#include "runtime/stack.h"
#include "runtime/thread_pool.h"

namespace sorus {
namespace {

constexpr size_t kRecursionBytes = size_t{256} << 20;
/// The stack that a program without recursion and its kernels may need. A recursive program leaves this much
/// below its deepest frame.
constexpr size_t kReserve = size_t{1} << 20;
/// How much of the stack a thread keeps in memory between runs.
constexpr size_t kKept = size_t{256} << 10;

bool WentDeep(const LargeStack& stack) {
  const auto* probe = reinterpret_cast<const uint64_t*>(stack.high() - kKept);
  return std::any_of(probe, probe + 256, [](uint64_t word) { return word != 0; });
}

/// Runs a callback on the host's own stack. Forks are let through, as it may wait for a thread that forks.
template <typename Callback>
bool CallHost(Callback callback) {
  bool answer = false;
  ForkWindow window;
  LargeStack::Leave([&] { answer = callback(); });
  return answer;
}

}  // namespace

TrapId Call::Run(Entry entry, bool recursive) {
  entry_ = entry;
  if (recursive || StackRoom() < kReserve) {
    EnterOnLargeStack(recursive);
  } else {
    Enter();
  }
  return status_;
}

void Call::EnterOnLargeStack(bool recursive) {
  thread_local LargeStack spares[2];
  LargeStack& spare = spares[recursive ? 1 : 0];
  LargeStack stack =
      spare.empty() ? LargeStack(2 * kReserve, recursive ? kRecursionBytes : 2 * kReserve) : std::move(spare);
  if (stack.empty()) {
    // The thread's own stack may have room for a little recursion.
    stack_limit = static_cast<char*>(__builtin_frame_address(0)) - std::min(StackRoom() / 2, kKept);
    return Enter();
  }
  stack_limit = stack.low() + kReserve;
  stack.Run([this] { Enter(); });
  if (!recursive || !WentDeep(stack)) spare = std::move(stack);
}

void Call::Enter() {
  if (setjmp(exit_) == 0) status_ = entry_(this);
}

void Call::Abandon(TrapId trap_id) {
  status_ = trap_id;
  std::longjmp(exit_, 1);
}

bool Call::Decide() {
  if (IsWorkerThread()) return false;
  if (!resume || !CallHost([this] { return resume(host); }) || HasLostWorkers()) is_stopped_ = true;
  return is_stopped();
}

bool Call::Print(TrapId trap_id) {
  return !print || CallHost([&] { return print(host, trap_id); });
}

bool Call::RunTasks(int64_t count, int64_t scratch_bytes, SorusTask task, void* closure, bool may_stop) {
  struct Job {
    Call& call;
    SorusTask task;
    void* closure;
    bool may_stop;
    char* scratch = nullptr;
    uint64_t stride = 0;
  } job{*this, task, closure, may_stop};
  int used = count > 1 ? UsableThreads(threads) : 1;
  Buffer* scratch = nullptr;
  if (scratch_bytes) {
    // A page between the threads' parts keeps one's prefetches out of another's lines.
    job.stride = (std::min<uint64_t>(scratch_bytes, uint64_t{1} << 50) | 63) + 1 + (used > 1 ? 4096 : 0);
    scratch = heap.Allocate(job.stride * used);
    if (!scratch) return false;
    job.scratch = static_cast<char*>(scratch->data);
  }
  auto run = [](void* self, int64_t index, int thread) {
    const auto& job = *static_cast<Job*>(self);
    if (job.may_stop && job.call.ShouldStop()) return;
    job.task(job.closure, index, job.scratch + (thread * job.stride));
  };
  auto idle = [](void* self) { static_cast<Job*>(self)->call.ShouldStop(); };
  task_interrupt = may_stop ? interrupt : &kNoInterrupt;
  if (!ParallelFor(used, count, run, &job, may_stop ? +idle : nullptr)) is_stopped_ = true;
  task_interrupt = &kNoInterrupt;
  if (scratch) heap.Release(scratch);
  return !is_stopped();
}

}  // namespace sorus

int32_t sorus_thread_count(const SorusCall* call) {
  return sorus::UsableThreads(static_cast<const sorus::Call*>(call)->threads);
}

int32_t sorus_parallel_for(SorusCall* call, int64_t count, int64_t scratch_bytes, SorusTask task,
                           void* closure) {
  return static_cast<sorus::Call*>(call)->RunTasks(count, scratch_bytes, task, closure, /*may_stop=*/true)
             ? 0
             : 1;
}
