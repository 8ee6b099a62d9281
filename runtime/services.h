// The functions that compiled code calls. Those that take a trap id end the run there if memory runs out.
#pragma once

#include <cstdint>

#include "runtime/call.h"

namespace sorus {

/// A generated nest of loops. It does [begin, end) of its outer loop, which must not be empty. A reduction
/// does only the terms [from, to) of its first reduced axis, and writes to `result`.
using LoopNest = void (*)(const uint64_t* inputs, int64_t begin, int64_t end, void* result, int64_t from,
                          int64_t to);

/// Any part of a vectorised loop starts at a multiple of this, so no element's code depends on the threads.
inline constexpr int64_t kMaxLanes = 64;
/// Work is counted in operations on single elements, plus this much for each element. Moving an array between
/// cores costs more than most loops over it, so loops over the same arrays should all use threads, or none.
inline constexpr int64_t kWorkOfMoving = 40;
/// The work that is worth handing to another thread.
inline constexpr int64_t kDefaultGrain = 3 << 20;
/// That, or the value of SORUS_GRAIN in the environment. At 1, every loop that may use threads does.
int64_t Grain();
/// About a second of work. An interrupt lets a shorter nest finish, so that it leaves no write half done.
inline constexpr int64_t kLongWork = int64_t{1} << 36;

enum class Combiner : uint8_t { kSum, kProduct, kMinimum, kMaximum };

/// When an interrupt may end the run.
enum class Stopping : int64_t {
  kNever,
  kIfLong,    ///< Before the nest, and inside it if it has kLongWork.
  kAnywhere,  ///< The nest's work is only a guess.
};

/// A run of a LoopNest. It lies at the start of the call's words, and the nest's inputs follow it.
struct Launch {
  LoopNest nest;
  int64_t count;  ///< Of the outer loop.
  int64_t step;   ///< Each part starts at a multiple of this. If it is negative, each has the length -step.
  int64_t work;   ///< Of the whole nest.
  Stopping stopping;
};

/// Where the tasks of a launch leave their first error. The values of its message follow it.
struct TaskFailure {
  int64_t begin;  ///< Of the earliest part that has failed, or the greatest int64.
  int64_t trap_id;
};

struct ReductionLaunch : Launch {
  void* result;
  int64_t result_bytes;
  int64_t terms;
  int64_t dtype;
  int64_t combiner;
};

/// Any loop may call sorus_interrupted. With `preserve_all`, the loop need not spill registers for that call.
#if __has_attribute(preserve_all) && defined(__x86_64__)
#define SORUS_KEEPS_REGISTERS __attribute__((preserve_all))
inline constexpr bool kInterruptKeepsRegisters = true;
#else
#define SORUS_KEEPS_REGISTERS
inline constexpr bool kInterruptKeepsRegisters = false;
#endif

extern "C" {

/// `bytes` is all ones if the size overflowed.
Buffer* sorus_allocate(Call* call, uint64_t bytes, TrapId trap_id);
Buffer* sorus_allocate_zeros(Call* call, uint64_t bytes, TrapId trap_id);
void sorus_release(Call* call, Buffer* buffer);
/// Copy-on-write: trades a reference to a tensor for a buffer of the same elements that has no other owner.
Buffer* sorus_own_tensor(Call* call, Buffer* tensor, uint64_t bytes, TrapId trap_id);
/// As sorus_own_tensor, for a `write`. If the tensor is the caller's memory, so is the result, and the other
/// owners get the copy.
Buffer* sorus_claim_tensor(Call* call, Buffer* tensor, uint64_t bytes, TrapId trap_id);
/// Trades a reference to a list for a copy that has no other owner, and room for `extra` more items.
Buffer* sorus_own_list(Call* call, Buffer* list, const ItemLayout* layout, int64_t extra, TrapId trap_id);
/// These open a gap for an item at `index`, and close one, and leave the length to the caller. They move the
/// items on the shorter side, so the list's `data` may change. Only the first takes a list with other owners.
Buffer* sorus_open_list(Call* call, Buffer* list, const ItemLayout* layout, int64_t index, TrapId trap_id);
Buffer* sorus_close_list(Call* call, Buffer* list, int64_t item_words, int64_t index);

Object* sorus_new_object(Call* call, const ItemLayout* layout, TrapId trap_id);
void sorus_release_object(Call* call, Object* object);
/// As Publications::Find.
Object* sorus_find_holder(Call* call, int64_t handle, int64_t key, int64_t form, const ItemLayout* layout,
                          TrapId trap_id);

void sorus_print(Call* call, TrapId trap_id);
/// Ends the run at the trap, unless the host says that it is to go on.
SORUS_KEEPS_REGISTERS void sorus_interrupted(Call* call, TrapId trap_id);
/// The poll inside a nest, on any thread. Sets whether the nest is to return at once.
SORUS_KEEPS_REGISTERS void sorus_nest_interrupted(Call* call, bool* stops);
/// Trades scratch memory, or null, for some of another size. Gives null for 0 bytes, and if memory runs out.
/// Tasks may call it.
Buffer* sorus_trade_scratch(Call* call, Buffer* old, uint64_t bytes);
/// Records a task's error and the `count` values of its message, unless an earlier part has failed.
void sorus_fail_task(Call* call, TaskFailure* failure, int64_t begin, TrapId trap_id, const uint64_t* values,
                     int64_t count);

void sorus_launch(Call* call, TrapId trap_id);
void sorus_launch_reduction(Call* call, TrapId trap_id);
/// The call's words hold a Buffer for each tensor, or the address of a scalar. For each, `layouts` gives the
/// dtype, the rank (-1 for a scalar), the offset of the first element, the shape and the strides.
void sorus_call_kernel(Call* call, SorusKernel kernel, const int64_t* layouts, int64_t count, TrapId trap_id);

/// Wraps, and reads the exponent as unsigned.
uint64_t sorus_power(uint64_t base, uint64_t exponent);
int64_t sorus_power_overflows(int64_t base, uint64_t exponent);

}  // extern "C"

}  // namespace sorus
