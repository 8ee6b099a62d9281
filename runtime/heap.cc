#include "runtime/heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "runtime/array.h"

namespace sorus {
namespace {

static_assert(sizeof(Buffer) == Array::kAlignment, "a buffer's data follows it");

constexpr uint64_t kMaxBytes = uint64_t{1} << 46;

/// There are four classes to each doubling: 64, 128, 192, 256, 320, ..., 512, 640, ...
std::pair<int64_t, int64_t> ClassAndCapacity(uint64_t bytes) {
  uint64_t last_line = (std::max<uint64_t>(bytes, 1) - 1) / Array::kAlignment;
  int shift = std::max<int>(std::bit_width(last_line), 3) - 3;
  uint64_t steps = last_line >> shift;
  return {(4 * shift) + steps, ((steps + 1) << shift) * Array::kAlignment};
}

/// Large buffers that no run is using, oldest first.
class Cache {
 public:
  static Cache& Shared() {
    static auto* cache = new Cache;  // Never destroyed, since arrays may be freed as the process exits.
    return *cache;
  }

  Buffer* Take(int64_t size_class) {
    std::scoped_lock lock(mutex_);
    auto found = std::ranges::find(buffers_.rbegin(), buffers_.rend(), size_class, &Buffer::size_class);
    if (found == buffers_.rend()) return nullptr;
    Buffer* buffer = *found;
    buffers_.erase(std::next(found).base());
    bytes_ -= buffer->capacity;
    return buffer;
  }

  void Give(Buffer* buffer) {
    if (buffer->size_class < Heap::kSmallClasses || buffer->capacity > kMaxHeld) return std::free(buffer);
    std::scoped_lock lock(mutex_);
    buffers_.push_back(buffer);
    bytes_ += buffer->capacity;
    while (bytes_ > kMaxHeld || buffers_.size() > kMaxCount) {
      bytes_ -= buffers_.front()->capacity;
      std::free(buffers_.front());
      buffers_.erase(buffers_.begin());
    }
  }

 private:
  static constexpr int64_t kMaxHeld = int64_t{256} << 20;
  static constexpr size_t kMaxCount = 256;

  std::mutex mutex_;
  std::vector<Buffer*> buffers_;
  int64_t bytes_ = 0;
};

void* FromSystem(size_t bytes) {
  constexpr uintptr_t kHugePage = 2 << 20;
  void* memory = std::aligned_alloc(Array::kAlignment, bytes);
  if (memory && bytes >= 2 * kHugePage) {
    uintptr_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
    madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
  return memory;
}

void Unlink(Buffer* buffer) {
  buffer->previous->next = buffer->next;
  buffer->next->previous = buffer->previous;
}

}  // namespace

Heap::~Heap() {
  for (Buffer* buffer = live_.next; buffer != &live_;)
    Cache::Shared().Give(std::exchange(buffer, buffer->next));
  for (Buffer* buffer : spare_)
    while (buffer) std::free(std::exchange(buffer, buffer->next));
}

Buffer* Heap::Allocate(uint64_t bytes) {
  if (bytes > kMaxBytes) return nullptr;
  auto [size_class, capacity] = ClassAndCapacity(bytes);
  void* memory = nullptr;
  if (size_class >= kSmallClasses) {
    memory = Cache::Shared().Take(size_class);
  } else if (Buffer*& spare = spare_[size_class]) {
    memory = std::exchange(spare, spare->next);
  }
  if (!memory) memory = FromSystem(sizeof(Buffer) + capacity);
  if (!memory) return nullptr;
  auto* buffer = new (memory) Buffer{.owners = 1,
                                     .data = static_cast<Buffer*>(memory) + 1,
                                     .capacity = capacity,
                                     .previous = &live_,
                                     .next = live_.next,
                                     .size_class = size_class};
  return live_.next = live_.next->previous = buffer;
}

void Heap::Free(Buffer* buffer) {
  // This recurses only as deep as the list's type is nested.
  if (const ItemLayout* layout = buffer->items) {
    for (int64_t part = 0; part < layout->buffer_count; ++part)
      for (int64_t i = 0; i < buffer->length; ++i)
        Release(static_cast<Buffer**>(buffer->data)[(i * layout->words) + layout->buffers[part]]);
  }
  Unlink(buffer);
  if (buffer->size_class >= kSmallClasses) return Cache::Shared().Give(buffer);
  buffer->next = std::exchange(spare_[buffer->size_class], buffer);
}

std::shared_ptr<void> Heap::Detach(Buffer* buffer) {
  Unlink(buffer);
  return {buffer->data, [buffer](void*) { Cache::Shared().Give(buffer); }};
}

}  // namespace sorus
