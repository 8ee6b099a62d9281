// The state of one run of compiled code.
#pragma once

#include <atomic>
#include <csetjmp>
#include <cstdint>
#include <memory>
#include <mutex>

#include "runtime/heap.h"
#include "runtime/kernel_abi.h"
#include "runtime/publications.h"

namespace sorus {
inline constinit const std::atomic<bool> kNoInterrupt = false;
}  // namespace sorus

/// The part of a Call that compiled code reads directly.
struct SorusCall {
  /// Carries whatever does not go in registers: the entry's arguments, results, the inputs of loops, and the
  /// values of a message. Each is read before the next is written.
  uint64_t* words = nullptr;
  const int64_t* sizes = nullptr;      ///< The values of the symbols that the entry's parameters bind.
  sorus::Buffer* constants = nullptr;  ///< The program's constant arrays, all of them foreign.
  const std::atomic<bool>* interrupt = &sorus::kNoInterrupt;
  /// The flag that tasks poll: `interrupt` while they may be cut short, and otherwise one that is never set.
  const std::atomic<bool>* task_interrupt = &sorus::kNoInterrupt;
  const void* stack_limit = nullptr;
  const sorus::RecentValues* recent = &sorus::kNoRecentValues;
  sorus::Buffer nothing;  ///< Stands for an undefined tensor, list or reference.
};

namespace sorus {

/// Identifies a trap: a place where the program may fail or print. 0 is success.
using TrapId = int32_t;

class Call : public SorusCall {
 public:
  using Entry = TrapId (*)(SorusCall* call);

  /// Recursive code gets a stack of its own, which is much larger than a thread's. So does any code if the
  /// thread has little left.
  TrapId Run(Entry entry, bool recursive);
  /// Ends the run at once, by longjmp. So compiled code needs no branch after each allocation, and the Heap
  /// frees whatever was live.
  [[noreturn]] void Abandon(TrapId trap_id);

  /// Whether an interrupt ends the run. Once one is pending, the run's own thread asks the host, while the
  /// workers go on until it has its answer.
  bool ShouldStop() { return is_stopped() || (interrupt->load(std::memory_order_relaxed) && Decide()); }
  bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }
  /// Calls `print`, if it is set. Gives whether the run is to go on.
  bool Print(TrapId trap_id);

  /// As sorus_parallel_for, but gives whether all tasks ran. Only if it `may_stop` does an interrupt end it.
  bool RunTasks(int64_t count, int64_t scratch_bytes, SorusTask task, void* closure, bool may_stop);

  Heap heap;
  std::mutex task_lock;  ///< Tasks hold it to use the heap, or to report an error.
  int threads = 0;
  /// Prints the message of a trap, whose values are in `words`. Gives whether the run is to go on.
  bool (*print)(void* host, TrapId trap_id) = nullptr;
  /// Gives whether the run is to go on after an interrupt.
  bool (*resume)(void* host) = nullptr;
  void* host = nullptr;
  std::unique_ptr<Publications> publications;  ///< Null until the first `publish`.

 private:
  void Enter();
  void EnterOnLargeStack(bool recursive);
  bool Decide();

  Entry entry_ = nullptr;
  TrapId status_ = 0;
  std::atomic<bool> is_stopped_ = false;
  std::jmp_buf exit_;
};

}  // namespace sorus
