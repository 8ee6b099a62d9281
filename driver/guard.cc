#include "driver/guard.h"

#include <new>
#include <stdexcept>

#include "ir/limits.h"
#include "llvm/Support/ErrorHandling.h"
#include "runtime/fork.h"
#include "runtime/stack.h"

namespace sorus {
namespace {

/// The stack that the analysis needs at its limit on the nesting of blocks and calls.
constexpr size_t kMostStack = size_t{512} << 20;
/// Enough for the recursions that have a fixed limit and do not check the stack, such as the parser's.
constexpr size_t kLeastStack = size_t{16} << 20;

/// Made beforehand, while there is memory for it.
const Error kNoMemory = RunTimeDiag<>{"MemoryError", "out of memory"}();

/// By default, LLVM's containers end the process when memory runs out.
[[maybe_unused]] const bool kLlvmThrows = [] {
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  return true;
}();

}  // namespace

Status Guard(function_ref<Status()> work) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (const FatalError& fatal) {
    return fatal.error;
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  } catch (const std::length_error&) {
    return kNoMemory;
  }
}

Status GuardOnLargeStack(function_ref<Status()> work) {
  ForkGuard guard;
  if (LargeStack::IsInUse()) return Guard(work);
  LargeStack stack(kLeastStack, kMostStack);
  if (stack.empty()) return kNoMemory;
  Status status = Ok();
  stack.Run([&] { status = Guard(work); });
  return status;
}

}  // namespace sorus
