#include "runtime/thread_pool.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <optional>

namespace sorus {

int UsableThreads(int wanted) {
  static const int kCores = tbb::info::default_concurrency();
  return wanted > 0 ? std::min(wanted, kCores) : kCores;
}

void ParallelFor(int threads, int64_t count, void (*task)(void*, int64_t, int), void* closure) {
  // An arena for each caller keeps the numbers of its threads below its own limit. All share the workers.
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != threads) arena.emplace(threads);
  // Thieves take the far half of a range, so a thread tends to get the same part of an array in each loop.
  auto run = [&](int64_t index) { task(closure, index, tbb::this_task_arena::current_thread_index()); };
  arena->execute([&] { tbb::parallel_for(int64_t{0}, count, run, tbb::simple_partitioner()); });
}

}  // namespace sorus
