// Sorting and searching, on unsigned keys that are ordered as the elements are.
#include <bit>
#include <utility>

#include "backend/kernels/kernels.h"
#include "backend/kernels/tasks.h"
#include "runtime/call.h"

namespace sorus {
namespace {

/// The two zeros share a key, and all NaNs share the greatest.
template <typename T>
uint64_t KeyOf(T x) {
  constexpr uint64_t kSign = uint64_t{1} << ((8 * sizeof(T)) - 1);
  if constexpr (std::integral<T>) {
    return static_cast<uint64_t>(x) + (std::is_signed_v<T> ? kSign : 0);
  } else {
    using Bits =
        std::conditional_t<AnyHalf<T>, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
    constexpr int kFraction = std::same_as<T, Half> ? 10
                              : AnyHalf<T>          ? 7
                                                    : std::numeric_limits<T>::digits - 1;
    constexpr uint64_t kInfinity = (kSign - 1) >> kFraction << kFraction;
    uint64_t bits = std::bit_cast<Bits>(x), magnitude = bits & ~kSign, negative = -uint64_t{bits >= kSign};
    return magnitude > kInfinity ? kSign + (kSign - 1) : kSign + ((magnitude ^ negative) - negative);
  }
}

struct Ranked {
  uint64_t key;
  int64_t position;
};
uint64_t KeyOf(Ranked x) { return x.key; }

constexpr int kMostDigitBits = 11;

/// Is thrown out of the sort of a row once an interrupt has stopped the run.
struct Stopped {};

/// Calls `visit` with each index below `count`, and polls now and then if there are many.
template <typename Visit>
void Sweep(Call& call, int64_t count, Visit visit) {
  constexpr int64_t kBetweenPolls = 1 << 18;
  int64_t i = 0;
  while (count - i > kBetweenPolls) {
    for (int64_t end = i + kBetweenPolls; i < end; ++i) visit(i);
    if (call.ShouldStop()) throw Stopped();
  }
  for (; i < count; ++i) visit(i);
}

template <typename Item>
void Distribute(Call& call, const Item* from, Item* to, int64_t count, int shift, int bits) {
  int64_t starts[1 << kMostDigitBits];
  uint64_t mask = (1 << bits) - 1;
  std::fill_n(starts, mask + 1, 0);
  Sweep(call, count, [=, &starts](int64_t i) { ++starts[KeyOf(from[i]) >> shift & mask]; });
  std::exclusive_scan(starts, starts + mask + 1, starts, int64_t{0});
  Sweep(call, count, [=, &starts](int64_t i) { to[starts[KeyOf(from[i]) >> shift & mask]++] = from[i]; });
}

/// A stable radix sort on the three highest digits in which the keys differ. Those tell most items apart, and
/// the runs that they leave are sorted in the same way.
template <typename Item>
void Sort(Call& call, Item* items, Item* spare, int64_t count) {
  if (count <= 32) {
    for (int64_t i = 1, j = 0; i < count; ++i) {
      Item item = items[i];
      for (j = i; j > 0 && KeyOf(item) < KeyOf(items[j - 1]); --j) items[j] = items[j - 1];
      items[j] = item;
    }
    return;
  }
  uint64_t differing = 0;
  for (int64_t i = 1; i < count; ++i) differing |= KeyOf(items[i]) ^ KeyOf(items[0]);
  if (!differing) return;
  int bits = std::min<int>(std::bit_width<uint64_t>(count), kMostDigitBits),
      lowest = std::countr_zero(differing);
  int high = std::bit_width(differing), low = std::max(lowest, high - (3 * bits));
  Item *from = items, *to = spare;
  for (int shift = low; shift < high; shift += bits, std::swap(from, to))
    Distribute(call, from, to, count, shift, bits);
  if (from != items) std::copy_n(from, count, items);
  for (int64_t first = 0, end = 0; low > lowest && first < count; first = end) {
    while (end < count && KeyOf(items[end]) >> low == KeyOf(items[first]) >> low) ++end;
    if (end - first == 1) continue;
    if (call.ShouldStop()) throw Stopped();
    Sort(call, items + first, spare, end - first);
  }
}

/// Calls `kernel` with a zero of the tensor's element type, which is not complex.
template <typename Kernel>
int32_t VisitOrdered(const SorusTensor& x, Kernel kernel) {
  return VisitDType(DTypeOf(x), [&]<typename T>(T zero) -> int32_t {
    if constexpr (!AnyComplex<T>) return kernel(zero);
    __builtin_unreachable();
  });
}

template <typename Body>
int32_t ForEachRow(SorusCall* call, const SorusTensor& result, int64_t scratch_per_element, Body body) {
  int64_t length = result.shape[result.rank - 1], rows = length ? Stack(result, result.rank - 1).size() : 0;
  auto sort = [&](int64_t index, void* scratch) {
    try {
      body(*static_cast<Call*>(call), index, scratch);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the run knows that it has stopped.
    }
  };
  return ForEachPart(call, rows, 10. * length, length * scratch_per_element, sort);
}

}  // namespace

int32_t sorus_sort(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return VisitOrdered(tensors[1], [&]<typename T>(T) {
    return ForEachRow(call, tensors[0], sizeof(T), [&](Call& run, int64_t index, void* scratch) {
      Row<T> out(tensors[0], index), x(tensors[1], index);
      Sweep(run, x.size, [=](int64_t i) { out.data[i] = x[i]; });
      Sort(run, out.data, static_cast<T*>(scratch), x.size);
    });
  });
}

int32_t sorus_argsort(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  return VisitOrdered(tensors[1], [&]<typename T>(T) {
    return ForEachRow(call, tensors[0], 2 * sizeof(Ranked), [&](Call& run, int64_t index, void* scratch) {
      Row<T> x(tensors[1], index);
      auto* items = static_cast<Ranked*>(scratch);
      Sweep(run, x.size, [=](int64_t i) { items[i] = {KeyOf(x[i]), i}; });
      Sort(run, items, items + x.size, x.size);
      std::transform(items, items + x.size, Row<int64_t>(tensors[0], index).data,
                     std::mem_fn(&Ranked::position));
    });
  });
}

int32_t sorus_searchsorted(SorusCall* call, const SorusTensor* tensors, int64_t /*count*/) {
  // The searches of a group go in step, so that their loads overlap.
  static constexpr int64_t kGroup = 32;
  int64_t groups = CeilDivide(tensors[0].shape[tensors[0].rank - 1], kGroup);
  int64_t rows = Stack(tensors[0], tensors[0].rank - 1).size();
  bool right = IntOf(tensors[3]);
  return VisitOrdered(tensors[1], [&]<typename T>(T) {
    return ForEachPart(call, rows * groups, 20 * kGroup, 0, [&](int64_t index, void*) {
      Row<T> sorted(tensors[1], index / groups), values(tensors[2], index / groups);
      int64_t first = index % groups * kGroup, count = std::min(kGroup, values.size - first),
              places[kGroup] = {};
      uint64_t keys[kGroup];
      for (int64_t i = 0; i < count; ++i) keys[i] = KeyOf(values[first + i]);
      // Each answer is one of the `open` places from places[i] on.
      for (int64_t open = sorted.size + 1, half = 0; open > 1; open -= half) {
        half = open / 2;
        for (int64_t i = 0; i < count; ++i) {
          uint64_t key = KeyOf(sorted[places[i] + half - 1]);
          places[i] += half * ((key < keys[i]) | (right & (key == keys[i])));
        }
      }
      std::copy_n(places, count, Row<int64_t>(tensors[0], index / groups).data + first);
    });
  });
}

}  // namespace sorus
