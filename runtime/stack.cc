#include "runtime/stack.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
// These are null unless the process runs under AddressSanitizer, which must be told of each switch.
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* low, size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_low, size_t* old_size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#ifdef __x86_64__
// swapcontext would make two system calls, to save and restore the signal mask.
extern "C" [[gnu::visibility("hidden")]] void sorus_call_on_stack(void* closure, void (*work)(void*),
                                                                  uintptr_t high);
asm(R"(
  .pushsection .text
  .globl sorus_call_on_stack
  .hidden sorus_call_on_stack
  .type sorus_call_on_stack, @function
sorus_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size sorus_call_on_stack, . - sorus_call_on_stack
  .popsection
)");
#endif

namespace sorus {
namespace {

/// An access to the lowest bytes of a stack faults.
constexpr size_t kGuardBytes = size_t{64} << 10;

struct Bounds {
  uintptr_t low = 0, high = 0;
};

/// Where a thread is running.
struct Position {
  Bounds stack;  ///< Of the LargeStack, or empty on the host's.
  Bounds host;   ///< On a LargeStack, the free part of the host's stack.
};

thread_local constinit Position position;

/// An address just below the caller's frame.
[[gnu::noinline]] uintptr_t Here() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

Bounds FindThreadStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {1, 1};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

Bounds CurrentStack() {
  if (position.stack.high) return position.stack;
  thread_local constinit Bounds own;
  if (!own.high) own = FindThreadStack();
  return own;
}

/// One call on another stack.
struct Visit {
  /// Catches every exception, since the caller's frames lie on another stack.
  static void Enter(void* self) {
    auto& visit = *static_cast<Visit*>(self);
    const void* old_low = nullptr;
    size_t old_size = 0;
    if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(nullptr, &old_low, &old_size);
    try {
      visit.work(visit.closure);
    } catch (...) {
      visit.thrown = std::current_exception();
    }
    if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(nullptr, old_low, old_size);
  }

  void (*work)(void*);
  void* closure;
  std::exception_ptr thrown;
};

/// Calls `work` on a LargeStack, or else back on the host's.
void Switch(Bounds target, bool is_large, void (*work)(void*), void* closure) {
  constexpr uintptr_t kAlignment = 16, kMargin = 256;
  Position before = position;
  Bounds host = before.stack.high ? before.host : Bounds{0, (Here() - kMargin) / kAlignment * kAlignment};
  if (!before.stack.high) host.low = std::min(CurrentStack().low, host.high - kGuardBytes);
  position = is_large ? Position{target, host} : Position{};

  Visit visit{work, closure};
  void* saved = nullptr;
  auto* low = reinterpret_cast<void*>(target.low);
  if (__sanitizer_start_switch_fiber) __sanitizer_start_switch_fiber(&saved, low, target.high - target.low);
#ifdef __x86_64__
  sorus_call_on_stack(&visit, Visit::Enter, target.high);
#else
  ucontext_t outside, inside;
  getcontext(&inside);
  inside.uc_stack = {.ss_sp = low, .ss_size = target.high - target.low};
  inside.uc_link = &outside;
  thread_local Visit* starting;
  starting = &visit;
  makecontext(&inside, [] { Visit::Enter(starting); }, 0);
  swapcontext(&outside, &inside);
#endif
  if (__sanitizer_finish_switch_fiber) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  position = before;
  if (visit.thrown) std::rethrow_exception(visit.thrown);
}

char* Map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  return memory == MAP_FAILED ? nullptr : static_cast<char*>(memory);
}

}  // namespace

size_t StackRoom() {
  auto [low, high] = CurrentStack();
  uintptr_t here = Here();
  return low < here && here < high ? here - low : 0;
}

bool IsStackLow() {
  auto [low, high] = position.stack;
  return high && Here() - low < (high - low) / 8;
}

LargeStack::LargeStack(size_t least, size_t most) {
  constexpr size_t kShare = 4;
  for (size_t size = most; size >= least; size /= 2) {
    // Only a mapping can tell how much the limits and the system's policy leave.
    size_t excess = size / 2 < least ? 0 : (kShare - 1) * size;
    char* memory = Map(excess + size);
    if (!memory) continue;
    if (excess) munmap(memory, excess);
    low_ = memory + excess;
    size_ = size;
    mprotect(low_, kGuardBytes, PROT_NONE);
    // Most work touches a few pages, and should not wait for 2 MiB to be zeroed.
    madvise(low_, size_, MADV_NOHUGEPAGE);
    return;
  }
}

LargeStack::LargeStack(LargeStack&& other) noexcept
    : low_(std::exchange(other.low_, nullptr)), size_(std::exchange(other.size_, 0)) {}

LargeStack& LargeStack::operator=(LargeStack&& other) noexcept {
  std::swap(low_, other.low_);
  std::swap(size_, other.size_);
  return *this;
}

LargeStack::~LargeStack() {
  if (low_) munmap(low_, size_);
}

bool LargeStack::IsInUse() { return position.stack.high != 0; }

void LargeStack::Run(void (*work)(void*), void* closure) const {
  auto low = reinterpret_cast<uintptr_t>(low_);
  Switch({low + kGuardBytes, low + size_}, /*is_large=*/true, work, closure);
}

void LargeStack::Leave(void (*work)(void*), void* closure) {
  if (!IsInUse()) return work(closure);
  Switch(position.host, /*is_large=*/false, work, closure);
}

}  // namespace sorus
