// The one pool of threads, on oneTBB.
#pragma once

#include <cstdint>

namespace sorus {

/// The number of threads that serve a request for `wanted`, where 0 asks for all cores.
int UsableThreads(int wanted);

/// Calls `task` with each index below `count`, and the number of its thread, which is below `threads`.
void ParallelFor(int threads, int64_t count, void (*task)(void* closure, int64_t index, int thread),
                 void* closure);

}  // namespace sorus
