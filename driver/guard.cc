#include "driver/guard.h"

#include <new>
#include <stdexcept>

#include "ir/limits.h"
#include "llvm/Support/ErrorHandling.h"
#include "runtime/fork.h"
#include "runtime/stack.h"

namespace sorus {
namespace {

/// The analysis recurses on the nesting of blocks and calls, to a limit that needs a stack of this many
/// bytes.
constexpr size_t kMostStack = size_t{512} << 20;
/// This much holds the recursions that only their depth limits, such as the parser's.
constexpr size_t kLeastStack = size_t{16} << 20;

/// Made beforehand, while there is memory for it.
const Error kNoMemory = RunTimeDiag<>{"MemoryError", "out of memory"}();

/// LLVM's containers would end the process.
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
