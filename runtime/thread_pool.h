// The one pool of threads. A program's loops come in quick succession, so its workers spin for a while before
// they sleep, and each thread starts on the same part of every loop, which is still in its cache.
#pragma once

#include <pthread.h>

#include <cstdint>
#include <optional>

namespace sorus {

/// The number of threads that serve a request for `wanted`, where 0 asks for all cores.
int UsableThreads(int wanted);

/// Starts a thread that blocks all signals, leaving them to the host's threads. Gives nothing on failure.
std::optional<pthread_t> StartThread(void* (*serve)(void*), void* closure, size_t stack_bytes);

/// Whether this is one of the pool's own threads.
bool IsWorkerThread();

/// Whether this thread forked inside a ParallelFor, and is now in the child, which has no workers.
bool HasLostWorkers();

/// Calls `task` with each index below `count`, and the number of its thread, which is below `threads`.
/// While one caller has the workers, any other does its tasks itself.
/// The caller calls `idle`, if there is one, now and then while it waits for the last tasks.
/// Gives false in the child of a fork that the caller made meanwhile, where the workers' tasks are lost.
bool ParallelFor(int threads, int64_t count, void (*task)(void* closure, int64_t index, int thread),
                 void* closure, void (*idle)(void* closure) = nullptr);

template <typename Task>
void ParallelFor(int threads, int64_t count, Task task) {
  auto run = [](void* closure, int64_t index, int thread) { (*static_cast<Task*>(closure))(index, thread); };
  ParallelFor(threads, count, run, &task);
}

}  // namespace sorus
