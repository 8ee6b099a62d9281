#include "api/guard.h"

#include <pthread.h>

#include <exception>
#include <mutex>
#include <new>
#include <stdexcept>

#include "ir/limits.h"
#include "llvm/Support/ErrorHandling.h"

namespace sorus {
namespace {

/// The analysis recurses on the nesting of blocks and calls, to a limit that needs a stack of this many
/// bytes.
constexpr size_t kAnalysisStack = size_t{512} << 20;

constexpr Diag<> kOutOfMemory{"MemoryError", "out of memory"};

}  // namespace

Status Guard(function_ref<Status()> work) {
  // LLVM's containers would end the process.
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
  });
  // Made beforehand, while there is memory for it.
  static const Error kNoMemory = kOutOfMemory();
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (const limits::Exceeded& exceeded) {
    return exceeded.error;
  } catch (const std::bad_alloc&) {
    return kNoMemory;
  } catch (const std::length_error&) {
    return kNoMemory;
  }
}

Status GuardOnLargeStack(function_ref<Status()> work) {
  Status status = Ok();
  std::exception_ptr foreign;  // A host's callback may throw what only the host can catch.
  auto body = [&] {
    try {
      status = Guard(work);
    } catch (...) {
      foreign = std::current_exception();
    }
  };
  auto start = [](void* closure) -> void* { return (*static_cast<decltype(body)*>(closure))(), nullptr; };
  // The standard library's threads take no size for their stacks, and LLVM's end the process on a failure.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kAnalysisStack);
  pthread_t thread;
  int failure = pthread_create(&thread, &attributes, start, &body);
  pthread_attr_destroy(&attributes);
  if (failure) return kOutOfMemory();
  pthread_join(thread, nullptr);
  if (foreign) std::rethrow_exception(foreign);
  return status;
}

}  // namespace sorus
