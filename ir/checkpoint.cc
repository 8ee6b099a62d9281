#include "ir/checkpoint.h"

#include <utility>

#include "ir/limits.h"
#include "runtime/stack.h"

namespace sorus {
namespace {

thread_local function_ref<void()> listener;

}  // namespace

void Checkpoint() {
  if (listener) listener();
}

void CheckStack() {
  if (IsStackLow())
    throw FatalError{kUnsupported("a program that is nested so deeply, in the memory that is left")};
}

CheckpointListener::CheckpointListener(function_ref<void()> listen)
    : outer_(std::exchange(listener, listen)) {}
CheckpointListener::~CheckpointListener() { listener = outer_; }

}  // namespace sorus
