#include "runtime/heap.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "runtime/values/array.h"

namespace sorus {
namespace {

static_assert(sizeof(Buffer) == Array::kAlignment, "a buffer's data follows it");

constexpr uint64_t kMaxBytes = uint64_t{1} << 46;
constexpr int64_t kSlabBytes = int64_t{1} << 20;
/// Slabs of objects double up to this size. A walk among many objects then misses the TLB far less.
constexpr int64_t kMaxSlabBytes = int64_t{16} << 20;
constexpr uintptr_t kPage = 4096, kHugePage = 2 << 20;

// Special values of Buffer::size_class.
constexpr int64_t kGuardedClass = INT64_MAX;
constexpr int64_t kMappedClass = INT64_MAX - 1;
constexpr int64_t kMovedClass = -1;  // The data is that of `next`.

/// There are four classes to each doubling: 64, 128, 192, 256, 320, ..., 512, 640, ...
std::pair<int64_t, int64_t> ClassAndCapacity(uint64_t bytes, uint64_t unit = Array::kAlignment) {
  uint64_t last_line = (std::max<uint64_t>(bytes, 1) - 1) / unit;
  int shift = std::max<int>(std::bit_width(last_line), 3) - 3;
  uint64_t steps = last_line >> shift;
  return {(4 * shift) + steps, ((steps + 1) << shift) * unit};
}

std::pair<int64_t, int64_t> ClassAndCapacity(const ItemLayout& object) {
  return ClassAndCapacity(8 * object.words, sizeof(Object));
}

/// Large buffers that no run is using, oldest first.
class Cache {
 public:
  static Cache& Shared();

  /// For the child of a fork. If another thread was half way through a change, the cache starts afresh and
  /// its buffers leak.
  void Recover() {
    if (mutex_.try_lock()) return mutex_.unlock();
    new (this) Cache;
  }

  /// The best fit, and the newest among equals. Reusing a buffer of up to twice the size beats allocating.
  Buffer* Take(int64_t size_class) {
    std::scoped_lock lock(mutex_);
    auto excess = [&](const Buffer* buffer) {
      return static_cast<uint64_t>(buffer->size_class - size_class);
    };
    auto found = std::ranges::min_element(buffers_.rbegin(), buffers_.rend(), {}, excess);
    if (found == buffers_.rend() || excess(*found) > 4) return nullptr;
    Buffer* buffer = *found;
    buffers_.erase(std::next(found).base());
    bytes_ -= buffer->capacity;
    return buffer;
  }

  void Give(Buffer* buffer) {
    if (buffer->capacity > kMaxHeld) return std::free(buffer);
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

/// Never destroyed, since arrays may be freed as the process exits.
constinit union Lasting {
  constexpr Lasting() : cache() {}
  ~Lasting() {}
  Cache cache;
} lasting;

Cache& Cache::Shared() { return lasting.cache; }

[[maybe_unused]] const int kRegistered = pthread_atfork(nullptr, nullptr, [] { Cache::Shared().Recover(); });

void AskForHugePages(void* memory, size_t bytes) {
  if (bytes < 2 * kHugePage) return;
  uintptr_t skipped = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void* FromSystem(size_t bytes) {
  void* memory = std::aligned_alloc(Array::kAlignment, bytes);
  if (memory) AskForHugePages(memory, bytes);
  return memory;
}

/// Memory from the cache or the system. A cached buffer may be larger, so this updates both arguments.
void* Large(int64_t& size_class, int64_t& capacity) {
  Buffer* cached = Cache::Shared().Take(size_class);
  if (!cached) return FromSystem(sizeof(Buffer) + capacity);
  size_class = cached->size_class, capacity = cached->capacity;
  return cached;
}

/// Takes memory from the newest of a chain of slabs, or from a new one. Null if there is none.
void* Cut(Buffer*& slab, int64_t bytes, int64_t new_slab_bytes) {
  if (!slab || slab->length + bytes > slab->capacity) {
    auto [size_class, capacity] = ClassAndCapacity(std::max(new_slab_bytes, bytes));
    void* memory = Large(size_class, capacity);
    if (!memory) return nullptr;
    slab = new (memory) Buffer{.capacity = capacity, .next = slab, .size_class = size_class};
  }
  return reinterpret_cast<char*>(slab + 1) + std::exchange(slab->length, slab->length + bytes);
}

/// The whole pages for a buffer and its data. A guard page comes after them.
uint64_t MappedBytes(uint64_t capacity) { return (sizeof(Buffer) + capacity + kPage - 1) / kPage * kPage; }

void* Guarded(uint64_t capacity) {
  uint64_t bytes = MappedBytes(capacity);
  void* memory = mmap(nullptr, bytes + kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (mprotect(memory, bytes, PROT_READ | PROT_WRITE) == 0) return memory;
  munmap(memory, bytes + kPage);
  return nullptr;
}

/// Takes any buffer that is not part of a slab.
void GiveBack(Buffer* buffer) {
  if (buffer->size_class < kMappedClass) {
    // A list's data may have moved on from the start, and its capacity counts from there.
    if (buffer->data)
      buffer->capacity += static_cast<char*>(buffer->data) - reinterpret_cast<char*>(buffer + 1);
    return Cache::Shared().Give(buffer);
  }
  munmap(buffer, MappedBytes(buffer->capacity) + (buffer->size_class == kGuardedClass ? kPage : 0));
}

void Unlink(Buffer* buffer) {
  buffer->previous->next = buffer->next;
  buffer->next->previous = buffer->previous;
}

}  // namespace

Heap::~Heap() {
  for (Buffer* buffer = live_.next; buffer != &live_;)
    if (Buffer* done = std::exchange(buffer, buffer->next); done->size_class >= kSmallClasses) GiveBack(done);
  for (Buffer* slab : {slab_, object_slab_})
    while (slab) GiveBack(std::exchange(slab, slab->next));
}

Buffer* Heap::Allocate(uint64_t bytes) {
  if (bytes > kMaxBytes) return nullptr;
  auto [size_class, capacity] = ClassAndCapacity(bytes);
  if (guard_pages) size_class = kGuardedClass, capacity = static_cast<int64_t>(bytes);
  void* memory = size_class < kSmallClasses ? Small(size_class, capacity)
                 : guard_pages              ? Guarded(bytes)
                                            : Large(size_class, capacity);
  if (!memory) return nullptr;
  return Link(memory, guard_pages ? MappedBytes(bytes) - bytes : sizeof(Buffer), capacity, size_class);
}

Buffer* Heap::AllocateZeroed(uint64_t bytes) {
  // Guarded pages are fresh too.
  if (bytes > kMaxBytes || guard_pages) return Allocate(bytes);
  void* memory =
      mmap(nullptr, MappedBytes(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  // The header alone is not worth the zeroing of a huge page.
  AskForHugePages(static_cast<Buffer*>(memory) + 1, bytes);
  return Link(memory, sizeof(Buffer), static_cast<int64_t>(bytes), kMappedClass);
}

Buffer* Heap::Link(void* memory, uint64_t offset, int64_t capacity, int64_t size_class) {
  auto* buffer = new (memory) Buffer{.owners = 1,
                                     .data = static_cast<char*>(memory) + offset,
                                     .capacity = capacity,
                                     .previous = &live_,
                                     .next = live_.next,
                                     .size_class = size_class};
  return live_.next = live_.next->previous = buffer;
}

void* Heap::Small(int64_t size_class, int64_t capacity) {
  if (Buffer*& spare = spare_[size_class]) return std::exchange(spare, spare->next);
  return Cut(slab_, sizeof(Buffer) + capacity, kSlabBytes);
}

Buffer* Heap::Lend(void* data) {
  Buffer* header =
      spare_header_ ? std::exchange(spare_header_, spare_header_->next) : &headers_.emplace_front();
  *header = {.owners = Buffer::kLent + 1, .data = data};
  return header;
}

Buffer* Heap::Reclaim(Buffer* lent, uint64_t bytes) {
  Buffer* copy = Allocate(bytes);
  if (!copy) throw std::bad_alloc();
  if (bytes) std::memcpy(copy->data, lent->data, bytes);
  Buffer* reclaimed = Lend(lent->data);
  *lent = {.owners = lent->owners - Buffer::kLent - 1,
           .data = copy->data,
           .next = copy,
           .size_class = kMovedClass};
  return reclaimed;
}

Buffer* Heap::Unwrap(Buffer* moved) {
  return std::exchange(moved->next, std::exchange(spare_header_, moved));
}

Object* Heap::NewObject(const ItemLayout* layout) {
  auto [size_class, capacity] = ClassAndCapacity(*layout);
  if (size_class >= kObjectClasses) return nullptr;
  Object*& spare = spare_objects_[size_class];
  int64_t slab_bytes = object_slab_ ? std::min(2 * object_slab_->capacity, kMaxSlabBytes) : kSlabBytes;
  void* memory = spare ? std::exchange(spare, spare->next) : Cut(object_slab_, capacity, slab_bytes);
  if (!memory) return nullptr;
  ++objects_;
  return new (memory) Object{.owners = 1, .layout = layout};
}

void Heap::DropParts(void* words, const ItemLayout& layout) {
  // This recurses only as deep as the type of a list is nested.
  for (int64_t word : layout.counted().first(layout.buffers))
    if (Buffer* buffer = static_cast<Buffer**>(words)[word]; --buffer->owners == 0) Free(buffer);
  for (int64_t word : layout.counted().last(layout.objects)) Drop(static_cast<Object**>(words)[word]);
}

void Heap::FreeDying() {
  while (dying_) {
    Object* object = std::exchange(dying_, dying_->next);
    DropParts(object, *object->layout);
    object->next = std::exchange(spare_objects_[ClassAndCapacity(*object->layout).first], object);
    --objects_;
  }
}

void Heap::Free(Buffer* buffer) {
  if (buffer->size_class == kMovedClass) buffer = Unwrap(buffer);
  if (const ItemLayout* layout = buffer->items; layout && !layout->counted().empty()) {
    for (int64_t i = 0; i < buffer->length; ++i)
      DropParts(static_cast<uint64_t*>(buffer->data) + (i * layout->words), *layout);
  }
  Unlink(buffer);
  if (buffer->size_class >= kSmallClasses) return GiveBack(buffer);
  buffer->next = std::exchange(spare_[buffer->size_class], buffer);
}

std::shared_ptr<void> Heap::Detach(Buffer* buffer) {
  if (buffer->size_class == kMovedClass) buffer = Unwrap(buffer);
  if (buffer->size_class < kSmallClasses) {
    constexpr std::align_val_t kAlignment{Array::kAlignment};
    void* copy = std::memcpy(operator new(buffer->capacity, kAlignment), buffer->data, buffer->capacity);
    Free(buffer);
    return std::shared_ptr<void>(copy, [](void* data) { operator delete(data, kAlignment); });
  }
  Unlink(buffer);
  return {buffer->data, [buffer](void*) { GiveBack(buffer); }};
}

}  // namespace sorus
