// Measures the most that this machine's cores can do together: `roof` gives f32 FLOP/s, and `roof BYTES` the
// bytes per second of loops over that much memory, the better of a sum and a copy.
#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

// The chains must fit in the registers.
#ifdef __AVX512F__
using Vector [[gnu::vector_size(64)]] = float;
#else
using Vector [[gnu::vector_size(32)]] = float;
#endif
constexpr int kChains = 12;

void Keep(const void* data) { asm volatile("" : : "r"(data) : "memory"); }

/// Runs `work` on each core, with `count` vectors of its own, and gives the best rate of some rounds.
template <typename Work>
double Rate(size_t count, size_t repeats, double amount, Work work) {
  constexpr int kRounds = 15;
  unsigned cores = std::thread::hardware_concurrency();
  double best = 0;
  auto last = std::chrono::steady_clock::now();
  std::barrier all(cores, [&, round = 0]() mutable noexcept {
    auto now = std::chrono::steady_clock::now();
    if (round++)
      best = std::max(best, cores * amount * repeats / std::chrono::duration<double>(now - last).count());
    last = now;
  });
  std::vector<std::thread> threads;
  threads.reserve(cores);
  for (unsigned core = 0; core < cores; ++core)
    threads.emplace_back([&] {
      std::vector<Vector> data(count, Vector{} + 0.5F);
      for (int round = 0; all.arrive_and_wait(), round < kRounds; ++round)
        for (size_t i = 0; i < repeats; ++i) work(data), Keep(data.data());
    });
  for (std::thread& thread : threads) thread.join();
  return best;
}

double Flops() {
  constexpr int kSteps = 1000;
  return Rate(kChains + 1, 1000, 2.0 * kSteps * kChains * sizeof(Vector) / sizeof(float),
              [](std::vector<Vector>& data) {
                Vector sums[kChains], factor = data.back();
                std::copy_n(data.begin(), kChains, sums);
                for (int step = 0; step < kSteps; ++step)
                  for (Vector& sum : sums) sum = (sum * factor) + factor;
                std::copy_n(sums, kChains, data.begin());
              });
}

double Bandwidth(size_t bytes) {
  size_t count = std::max<size_t>(bytes / std::thread::hardware_concurrency() / sizeof(Vector) / 4, 1) * 4;
  size_t repeats = 1 + (4'000'000 / count);
  double sum = Rate(count, repeats, count * sizeof(Vector), [](std::vector<Vector>& data) {
    Vector sums[4] = {};
    for (size_t i = 0; i < data.size() / 4; ++i)
      for (size_t j = 0; j < 4; ++j) sums[j] += data[i + (j * (data.size() / 4))];
    data[0] = (sums[0] + sums[1] + sums[2] + sums[3]) * 0;
  });
  double copy = Rate(count, repeats, count * sizeof(Vector), [](std::vector<Vector>& data) {
    for (size_t i = 0, half = data.size() / 2; i < half; ++i) data[half + i] = data[i] + 1;
  });
  return std::max(sum, copy);
}

}  // namespace

int main(int count, char** words) {
  std::printf("%g\n", count > 1 ? Bandwidth(std::strtoull(words[1], nullptr, 10)) : Flops());
}
