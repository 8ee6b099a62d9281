#include "runtime/services.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "runtime/values/dtype.h"

namespace sorus {
namespace {

int64_t CeilDivide(int64_t a, int64_t b) { return (a / b) + (a % b != 0); }

/// Runs `body(index)` for each index below `count`.
template <typename Body>
void ForEach(Call* call, int64_t count, bool may_stop, TrapId trap_id, Body body) {
  auto task = [](void* closure, int64_t index, void* /*scratch*/) { (*static_cast<Body*>(closure))(index); };
  if (!call->RunTasks(count, 0, task, &body, may_stop)) call->Abandon(trap_id);
}

/// Whether an interrupt may end a nest half way.
bool IsLong(const Launch& launch) {
  return launch.stopping == Stopping::kAnywhere ||
         (launch.stopping == Stopping::kIfLong && launch.work >= kLongWork);
}

/// A program without loops may still be long, so it polls before each nest that is large enough for threads.
void PollBefore(Call* call, const Launch& launch, TrapId trap_id) {
  if (launch.work >= 2 * Grain() && launch.stopping != Stopping::kNever && call->ShouldStop())
    call->Abandon(trap_id);
}

/// Generated code has no unwind tables, so std::bad_alloc must be caught here. It ends the run.
template <typename Body>
auto OrAbandon(Call* call, TrapId trap_id, Body body) {
  try {
    return body();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the trap reports it.
  }
  call->Abandon(trap_id);
}

/// Points an operand whose elements are not aligned, as the caller's may be, to a copy of the bytes that it
/// spans. Gives that copy, or null if it needs none. Throws std::bad_alloc.
Buffer* Align(Heap& heap, SorusTensor& tensor) {
  auto dtype = static_cast<DType>(tensor.dtype);
  if ((reinterpret_cast<uintptr_t>(tensor.data) & (ByteSize(PartOf(dtype)) - 1)) == 0) return nullptr;
  auto width = static_cast<int64_t>(ByteSize(dtype));
  int64_t low = 0, high = width;
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    if (tensor.shape[axis] == 0) return nullptr;
    (tensor.strides[axis] < 0 ? low : high) += (tensor.shape[axis] - 1) * tensor.strides[axis] * width;
  }
  Buffer* copy = heap.Allocate(high - low);
  if (!copy) throw std::bad_alloc();
  std::memcpy(copy->data, static_cast<char*>(tensor.data) + low, high - low);
  tensor.data = static_cast<char*>(copy->data) - low;
  return copy;
}

/// The length of the parts that the outer loop is cut into. Several parts for each thread balance the load.
int64_t PartLength(const Call* call, const Launch& launch) {
  if (launch.step < 0) return -launch.step;
  if (launch.work < 2 * Grain()) return launch.count;
  int64_t threads = sorus_thread_count(call);
  int64_t parts =
      threads == 1 ? 1 : std::min(launch.work / (2 * Grain()) / threads + 1, int64_t{8}) * threads;
  // An interrupt is seen between parts.
  if (IsLong(launch)) parts = std::max(parts, launch.work / (kLongWork / 16));
  return CeilDivide(CeilDivide(launch.count, launch.step), parts) * launch.step;
}

/// Runs a nest with its outer loop cut into parts. Those of a reduction do all its `terms`, and write to its
/// `result`.
void RunInParts(Call* call, const Launch& launch, const uint64_t* inputs, void* result, int64_t terms,
                TrapId trap_id) {
  int64_t length = PartLength(call, launch), parts = CeilDivide(launch.count, length);
  auto part = [&](int64_t i) {
    launch.nest(inputs, i * length, i + 1 == parts ? launch.count : (i + 1) * length, result, 0, terms);
  };
  auto in_order = [&](int64_t /*only*/) {
    for (int64_t i = 0; i < parts; ++i) part(i);
  };
  if (parts > 1 && launch.work >= 2 * Grain()) return ForEach(call, parts, IsLong(launch), trap_id, part);
  IsLong(launch) ? ForEach(call, 1, true, trap_id, in_order) : in_order(0);
}

template <typename T>
void Combine(Combiner combiner, T* into, const T* from, int64_t count) {
  using Wrapping = std::conditional_t<std::integral<T>, uint64_t, T>;
  auto each = [&](auto f) { std::transform(into, into + count, from, into, f); };
  if (combiner == Combiner::kSum) each([](Wrapping a, Wrapping b) { return static_cast<T>(a + b); });
  if (combiner == Combiner::kProduct) each([](Wrapping a, Wrapping b) { return static_cast<T>(a * b); });
  if constexpr (std::is_arithmetic_v<T>) {
    if (combiner == Combiner::kMinimum) each([](T a, T b) { return a < b || std::isnan(a) ? a : b; });
    if (combiner == Combiner::kMaximum) each([](T a, T b) { return a > b || std::isnan(a) ? a : b; });
  }
}

/// How many of a reduction's terms go in each part. Only sizes decide, since it changes the rounding.
int64_t TermsPerPart(const ReductionLaunch& launch) {
  constexpr int64_t kMaxParts = 64, kMaxPartialBytes = 64 << 10;
  // With enough results, threads split those and not the terms. A few rows are enough, but results that are
  // columns are not, since they are best read a few whole rows at a time.
  bool enough_results = launch.result_bytes > kMaxPartialBytes || (launch.step == 1 && launch.count >= 16);
  if (enough_results || launch.work < 2 * Grain()) return launch.terms;
  return CeilDivide(CeilDivide(launch.terms, kMaxLanes),
                    std::min(2 * ((launch.work / (4 * Grain())) + 1), kMaxParts)) *
         kMaxLanes;
}

}  // namespace

int64_t Grain() {
  // Not a static with an initialiser, whose lock a fork could leave held.
  static constinit std::atomic<int64_t> known = 0;
  int64_t grain = known.load(std::memory_order_relaxed);
  if (grain != 0) return grain;
  const char* text = std::getenv("SORUS_GRAIN");
  if (!text || std::from_chars(text, text + std::strlen(text), grain).ec != std::errc() || grain < 1 ||
      grain > kLongWork)
    grain = kDefaultGrain;
  return known = grain;
}

Buffer* sorus_allocate(Call* call, uint64_t bytes, TrapId trap_id) {
  Buffer* buffer = call->heap.Allocate(bytes);
  if (!buffer) call->Abandon(trap_id);
  return buffer;
}

Buffer* sorus_allocate_zeros(Call* call, uint64_t bytes, TrapId trap_id) {
  if (bytes >= Heap::kZeroedBytes) {
    Buffer* buffer = call->heap.AllocateZeroed(bytes);
    if (!buffer) call->Abandon(trap_id);
    return buffer;
  }
  Buffer* buffer = sorus_allocate(call, bytes, trap_id);
  // The parts are those of a nest, so that the next loop finds each in the cache of its own core.
  auto count = static_cast<int64_t>(bytes);
  int64_t length = PartLength(call, {.count = count, .step = 64, .work = count / 4 * kWorkOfMoving});
  if (length >= count) {
    std::memset(buffer->data, 0, bytes);
    return buffer;
  }
  ForEach(call, CeilDivide(count, length), /*may_stop=*/false, trap_id, [&](int64_t i) {
    std::memset(static_cast<char*>(buffer->data) + (i * length), 0, std::min(length, count - (i * length)));
  });
  return buffer;
}

void sorus_release(Call* call, Buffer* buffer) { call->heap.Release(buffer); }

Buffer* sorus_own_tensor(Call* call, Buffer* tensor, uint64_t bytes, TrapId trap_id) {
  if (tensor->owners == 1 || tensor == &call->nothing) return tensor;
  Buffer* copy = sorus_allocate(call, bytes, trap_id);
  if (bytes) std::memcpy(copy->data, tensor->data, bytes);
  --tensor->owners;
  return copy;
}

Buffer* sorus_claim_tensor(Call* call, Buffer* tensor, uint64_t bytes, TrapId trap_id) {
  if (!tensor->is_lent()) return sorus_own_tensor(call, tensor, bytes, trap_id);
  return OrAbandon(call, trap_id, [&] { return call->heap.Reclaim(tensor, bytes); });
}

Buffer* sorus_own_list(Call* call, Buffer* list, const ItemLayout* layout, int64_t extra, TrapId trap_id) {
  int64_t item_bytes = layout->words * 8, length = list->length;
  // Doubling makes a push take constant time on average.
  Buffer* copy = sorus_allocate(call, (length + (extra ? std::max(extra, length) : 0)) * item_bytes, trap_id);
  copy->items = layout;
  copy->length = length;
  if (length * item_bytes != 0) std::memcpy(copy->data, list->data, length * item_bytes);
  if (list->owners == 1) list->length = 0;  // Its items have moved.
  // A buffer and an object both start with their count.
  for (int64_t word : layout->counted())
    for (int64_t i = 0; i < list->length; ++i)
      ++*static_cast<int64_t**>(copy->data)[(i * layout->words) + word];
  call->heap.Release(list);
  return copy;
}

/// Moves the start of a list within its buffer, and with it the first `moved` bytes of its items.
static void Slide(Buffer* list, int64_t distance, int64_t moved) {
  list->data = std::memmove(static_cast<char*>(list->data) + distance, list->data, moved);
  list->capacity -= distance;
}

Buffer* sorus_open_list(Call* call, Buffer* list, const ItemLayout* layout, int64_t index, TrapId trap_id) {
  int64_t item = layout->words * 8, before = index * item, all = list->length * item;
  // A guarded buffer must end where its page does.
  bool at_front = 2 * before < all && !call->heap.guard_pages;
  auto room = [&] {
    return at_front ? static_cast<char*>(list->data) - reinterpret_cast<char*>(list + 1)
                    : list->capacity - all;
  };
  if (list->owners != 1 || list->items != layout || room() < item) {
    list = sorus_own_list(call, list, layout, 2, trap_id);
    // Half of the new room goes to each end, so that insertions at both take constant time on average.
    if (at_front) Slide(list, (list->capacity - all) / item / 2 * item, all);
  }
  char* gap = static_cast<char*>(list->data) + before;
  at_front ? Slide(list, -item, before) : void(std::memmove(gap + item, gap, all - before));
  return list;
}

Buffer* sorus_close_list(Call* call, Buffer* list, int64_t item_words, int64_t index) {
  int64_t item = item_words * 8, before = index * item, after = (list->length - 1 - index) * item;
  char* gap = static_cast<char*>(list->data) + before;
  before < after && !call->heap.guard_pages ? Slide(list, item, before)
                                            : void(std::memmove(gap, gap + item, after));
  return list;
}

Object* sorus_new_object(Call* call, const ItemLayout* layout, TrapId trap_id) {
  Object* object = call->heap.NewObject(layout);
  if (!object) call->Abandon(trap_id);
  return object;
}

void sorus_release_object(Call* call, Object* object) { call->heap.Release(object); }

Object* sorus_find_holder(Call* call, int64_t handle, int64_t key, int64_t form, const ItemLayout* layout,
                          TrapId trap_id) {
  return OrAbandon(call, trap_id, [&] {
    if (!call->publications) call->publications = std::make_unique<Publications>();
    call->recent = &call->publications->recent();
    return call->publications->Find(call->heap, handle, key, form, layout, &call->nothing);
  });
}

SORUS_KEEPS_REGISTERS void sorus_interrupted(Call* call, TrapId trap_id) {
  if (call->ShouldStop()) call->Abandon(trap_id);
}

SORUS_KEEPS_REGISTERS void sorus_nest_interrupted(Call* call, bool* stops) { *stops = call->ShouldStop(); }

Buffer* sorus_trade_scratch(Call* call, Buffer* old, uint64_t bytes) {
  std::lock_guard lock(call->task_lock);
  if (old) call->heap.Release(old);
  return bytes ? call->heap.Allocate(bytes) : nullptr;
}

void sorus_fail_task(Call* call, TaskFailure* failure, int64_t begin, TrapId trap_id, const uint64_t* values,
                     int64_t count) {
  std::lock_guard lock(call->task_lock);
  if (failure->begin < begin) return;
  // Later tasks read this without the lock, to stop early.
  std::atomic_ref(failure->begin).store(begin, std::memory_order_relaxed);
  failure->trap_id = trap_id;
  std::copy_n(values, count, reinterpret_cast<uint64_t*>(failure + 1));
}

void sorus_print(Call* call, TrapId trap_id) {
  if (!call->Print(trap_id)) call->Abandon(trap_id);
}

void sorus_launch(Call* call, TrapId trap_id) {
  const auto& launch = *reinterpret_cast<const Launch*>(call->words);
  const auto* inputs = reinterpret_cast<const uint64_t*>(&launch + 1);
  if (launch.count <= 0) return;
  PollBefore(call, launch, trap_id);
  RunInParts(call, launch, inputs, nullptr, 0, trap_id);
}

void sorus_launch_reduction(Call* call, TrapId trap_id) {
  const auto& launch = *reinterpret_cast<const ReductionLaunch*>(call->words);
  const auto* inputs = reinterpret_cast<const uint64_t*>(&launch + 1);
  if (launch.count <= 0) return;
  PollBefore(call, launch, trap_id);
  int64_t terms = TermsPerPart(launch);
  if (terms >= launch.terms) return RunInParts(call, launch, inputs, launch.result, launch.terms, trap_id);

  int64_t parts = CeilDivide(launch.terms, terms), stride = CeilDivide(launch.result_bytes, 64) * 64;
  Buffer* partials = sorus_allocate(call, parts * stride, trap_id);
  auto partial = [&](int64_t i) -> void* { return static_cast<char*>(partials->data) + (i * stride); };
  ForEach(call, parts, IsLong(launch), trap_id, [&](int64_t i) {
    launch.nest(inputs, 0, launch.count, partial(i), i * terms, std::min((i + 1) * terms, launch.terms));
  });
  VisitDType(static_cast<DType>(launch.dtype), [&]<typename T>(T) {
    for (int64_t gap = 1; gap < parts; gap *= 2)
      for (int64_t i = 0; i + gap < parts; i += 2 * gap)
        Combine(static_cast<Combiner>(launch.combiner), static_cast<T*>(partial(i)),
                static_cast<T*>(partial(i + gap)), launch.result_bytes / sizeof(T));
  });
  std::memcpy(launch.result, partial(0), launch.result_bytes);
  call->heap.Release(partials);
}

void sorus_call_kernel(Call* call, SorusKernel kernel, const int64_t* layouts, int64_t count,
                       TrapId trap_id) {
  auto run = [&] {
    absl::InlinedVector<SorusTensor, 8> tensors;
    absl::InlinedVector<Buffer*, 2> copies;
    for (int64_t i = 0; i < count; ++i) {
      auto dtype = static_cast<int32_t>(layouts[0]),
           rank = static_cast<int32_t>(std::max<int64_t>(layouts[1], 0));
      auto* data = reinterpret_cast<char*>(call->words[i]);
      if (layouts[1] >= 0) data = static_cast<char*>(reinterpret_cast<Buffer*>(data)->data);
      data += layouts[2] * static_cast<int64_t>(ByteSize(static_cast<DType>(dtype)));
      tensors.push_back({data, layouts + 3, layouts + 3 + rank, rank, dtype});
      if (Buffer* copy = Align(call->heap, tensors.back())) copies.push_back(copy);
      layouts += 3 + (2 * rank);
    }
    int32_t status = kernel(call, tensors.data(), count);
    for (Buffer* copy : copies) call->heap.Release(copy);
    return status;
  };
  if (OrAbandon(call, trap_id, run) != 0) call->Abandon(trap_id);
}

uint64_t sorus_power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) result *= base;
  return result;
}

int64_t sorus_power_overflows(int64_t base, uint64_t exponent) {
  if (base >= -1 && base <= 1) return false;
  for (int64_t result = 1; exponent; --exponent)
    if (__builtin_mul_overflow(result, base, &result)) return true;
  return false;
}

}  // namespace sorus
