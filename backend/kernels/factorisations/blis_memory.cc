#include "backend/kernels/factorisations/blis_memory.h"

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void* bli_gks_query_cntx();
void bli_pba_compute_pool_block_sizes(size_t* a, size_t* b, size_t* c, void* context);
}
// NOLINTEND(readability-identifier-naming)

namespace sorus {
namespace {

/// Enough for all of BLIS's allocations but the packed operands.
constexpr size_t kSmallBytes = size_t{1} << 20;

/// Takes address space, but no memory until it is used.
class Reserve {
 public:
  Reserve() = default;
  Reserve(const Reserve&) = delete;
  ~Reserve() { Drop(); }

  void Renew(size_t bytes) {
    if (left_ >= bytes) return;
    Drop();
    start_ = next_ = static_cast<char*>(std::malloc(bytes));
    left_ = start_ ? bytes : 0;
    if (!start_) throw std::bad_alloc();
  }

  char* Take(size_t bytes) {
    if (bytes > left_) throw std::bad_alloc();
    char* taken = next_;
    next_ += bytes;
    left_ -= bytes;
    return taken;
  }

 private:
  /// BLIS keeps its blocks in pools, so a reserve that it has drawn on is never freed.
  void Drop() {
    if (next_ == start_) std::free(start_);
  }

  char *start_ = nullptr, *next_ = nullptr;
  size_t left_ = 0;
};

thread_local Reserve reserve;
thread_local constinit bool is_reserved = false;

/// The word before a block holds what to free, which is null for a part of a reserve.
void* Allocate(size_t bytes, size_t alignment, int* status) {
  constexpr int kBlisSuccess = -1;
  size_t room = bytes + alignment;
  char* owned = static_cast<char*>(std::malloc(sizeof owned + room));
  if (!owned) is_reserved = false;
  void* block = (owned ? owned : reserve.Take(sizeof owned + room)) + sizeof owned;
  std::align(alignment, bytes, block, room);
  std::memcpy(static_cast<char*>(block) - sizeof owned, static_cast<void*>(&owned), sizeof owned);
  *status = kBlisSuccess;
  return block;
}

void Free(void* block) {
  void* owned = nullptr;
  if (block) std::memcpy(static_cast<void*>(&owned), static_cast<char*>(block) - sizeof owned, sizeof owned);
  std::free(owned);
}

}  // namespace

void ReserveForBlis() {
  if (is_reserved) return;
  // BLIS allocates as it starts.
  reserve.Renew(kSmallBytes);
  size_t a = 0, b = 0, c = 0;
  bli_pba_compute_pool_block_sizes(&a, &b, &c, bli_gks_query_cntx());
  reserve.Renew((2 * a) + b + kSmallBytes);
  is_reserved = true;
}

}  // namespace sorus

// These take the place of the library's bli_malloc.o.
// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(hidden)
extern "C" {
void* bli_fmalloc_align(void* /*allocator*/, size_t bytes, size_t alignment, int* status) {
  return sorus::Allocate(bytes, alignment, status);
}
void* bli_malloc_user(size_t bytes, int* status) { return sorus::Allocate(bytes, /*alignment=*/64, status); }
void* bli_malloc_intl(size_t bytes, int* status) {
  return sorus::Allocate(bytes, alignof(std::max_align_t), status);
}
void* bli_calloc_intl(size_t bytes, int* status) {
  return std::memset(bli_malloc_intl(bytes, status), 0, bytes);
}
void bli_ffree_align(void* /*deallocator*/, void* block) { sorus::Free(block); }
void bli_free_user(void* block) { sorus::Free(block); }
void bli_free_intl(void* block) { sorus::Free(block); }
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
