// The memory of one run of compiled code: counted buffers that hold tensors and lists, and counted objects.
#pragma once

#include <array>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <span>

namespace sorus {

/// How an object, or each item of a list, lies in 64-bit words.
struct ItemLayout {
  /// The words that own a Buffer, and then those that own an Object.
  std::span<const int64_t> counted() const { return {owning, static_cast<size_t>(buffers + objects)}; }

  int64_t words;
  int64_t buffers;
  int64_t objects;
  const int64_t* owning;
};

/// Compiled code accesses the first five fields directly. One thread owns all the buffers of a run, so
/// reference counting needs no atomics.
struct Buffer {
  /// The count of a buffer that is not the program's to change or free.
  static constexpr int64_t kForeign = int64_t{1} << 62;
  /// Is added to the count of a buffer that is the caller's memory. The count is then never 1, so an `update`
  /// copies. A `write` masks this bit out, and so can still tell that it has the only reference.
  static constexpr int64_t kLent = int64_t{1} << 60;

  bool is_lent() const { return owners / kLent == 1; }

  int64_t owners = kForeign;
  void* data = nullptr;
  int64_t length = 0;    ///< Of a list, in items.
  int64_t capacity = 0;  ///< In bytes.
  const ItemLayout* items = nullptr;
  Buffer* previous = nullptr;
  Buffer* next = nullptr;
  int64_t size_class = 0;
};

/// What a reference points to. Its fields follow it.
struct Object {
  union {
    int64_t owners;
    Object* next;  ///< Once it has no owner.
  };
  const ItemLayout* layout;  ///< Counts words from the start of this header.
};

/// The destructor frees whatever is still live, including cycles of objects. Objects and small buffers are
/// cut from slabs, and reused within the run. Large buffers and slabs go to a cache that all runs share,
/// since the system's fresh pages cost more than most loops over them.
class Heap {
 public:
  /// From this size on, pages that the system zeroes when they are first touched beat a loop of stores.
  static constexpr int64_t kZeroedBytes = int64_t{32} << 20;
  static constexpr int64_t kSmallClasses = 32, kObjectClasses = 64;

  Heap() { live_.previous = live_.next = &live_; }
  Heap(const Heap&) = delete;
  ~Heap();

  /// A buffer with one owner and data aligned to 64, or null if there is not that much memory.
  Buffer* Allocate(uint64_t bytes);
  /// The same, in pages that the system has zeroed.
  Buffer* AllocateZeroed(uint64_t bytes);
  /// Takes one owner away, and frees the buffer and its items if that was the last.
  void Release(Buffer* buffer) {
    if (--buffer->owners > 0) return;
    Free(buffer);
    if (dying_) FreeDying();
  }
  /// Hands over the data of a tensor that has one owner. It may outlive the heap, on any thread.
  std::shared_ptr<void> Detach(Buffer* buffer);

  /// Wraps the caller's memory in a buffer with one owner. Throws std::bad_alloc.
  Buffer* Lend(void* data);
  /// Trades a reference to `lent` for a new buffer over the same memory, which has no other owner. The other
  /// owners keep `lent`, whose data moves to a copy. Throws std::bad_alloc.
  Buffer* Reclaim(Buffer* lent, uint64_t bytes);

  /// An object with one owner and fields that are not set, or null if there is not that much memory.
  Object* NewObject(const ItemLayout* layout);
  void Release(Object* object) {
    Drop(object);
    FreeDying();
  }
  /// Notes that the host has taken the fields of an object, which must never lose its last owner.
  void Disown(Object* /*object*/) { --objects_; }

  bool empty() const { return live_.next == &live_ && objects_ == 0; }

  /// For tests. Each buffer then ends at a page that faults when it is touched, and is only as aligned as its
  /// size makes it.
  bool guard_pages = false;

 private:
  Buffer* Link(void* memory, uint64_t offset, int64_t capacity, int64_t size_class);
  void* Small(int64_t size_class, int64_t capacity);
  /// Recycles the header of a buffer whose data Reclaim has moved, and gives the buffer that holds the copy.
  Buffer* Unwrap(Buffer* moved);
  void Free(Buffer* buffer);
  void DropParts(void* words, const ItemLayout& layout);
  /// Objects wait in a chain to be freed, so that a long linked list needs no recursion.
  void Drop(Object* object) {
    if (--object->owners > 0) return;
    object->next = dying_;
    dying_ = object;
  }
  void FreeDying();

  Buffer live_;
  // The newest of a chain of slabs. Its length is the bytes that have been cut from it.
  Buffer* slab_ = nullptr;
  Buffer* object_slab_ = nullptr;
  std::array<Buffer*, kSmallClasses> spare_{};
  std::array<Object*, kObjectClasses> spare_objects_{};
  Object* dying_ = nullptr;
  int64_t objects_ = 0;
  std::forward_list<Buffer> headers_;  // Of buffers whose data lies elsewhere.
  Buffer* spare_header_ = nullptr;
};

}  // namespace sorus
