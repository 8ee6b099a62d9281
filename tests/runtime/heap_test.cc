#include "runtime/heap.h"

#include <algorithm>
#include <set>

#include "gtest/gtest.h"

namespace sorus {
namespace {

struct Link : Object {
  Buffer* buffer;
  Object* other;
};
constexpr int64_t kOwning[] = {2, 3};
constexpr ItemLayout kLink{.words = 4, .buffers = 1, .objects = 1, .owning = kOwning};
constexpr ItemLayout kToken{.words = 2};

Object* NewLink(Heap& heap, Object* other) {
  auto* link = static_cast<Link*>(heap.NewObject(&kLink));
  link->buffer = heap.Allocate(8);
  link->other = other;
  return link;
}

TEST(Heap, UsesTheMemoryOfObjectsAgain) {
  Heap heap;
  std::set<Object*> seen;
  for (int i = 0; i < 1000; ++i) {
    Object* link = NewLink(heap, heap.NewObject(&kToken));
    seen.insert(link);
    heap.Release(link);
  }
  EXPECT_EQ(seen.size(), 1);
  EXPECT_TRUE(heap.empty());
}

TEST(Heap, FreesAChainUpToWhatIsShared) {
  Heap heap;
  Object *kept = heap.NewObject(&kToken), *chain = kept;
  ++kept->owners;
  for (int i = 0; i < 1'000'000; ++i) chain = NewLink(heap, chain);
  heap.Release(chain);
  EXPECT_EQ(kept->owners, 1);
  heap.Release(kept);
  EXPECT_TRUE(heap.empty());
}

TEST(Heap, MovesTheOtherOwnersOfLentMemory) {
  Heap heap;
  int64_t element = 7;
  std::set<Buffer*> seen;
  Buffer* lent = heap.Lend(&element);
  for (int i = 0; i < 1000; ++i) {
    Buffer* old = lent;
    ++old->owners;
    lent = heap.Reclaim(old, sizeof element);
    seen.insert(lent);
    ++*static_cast<int64_t*>(lent->data);
    EXPECT_FALSE(old->is_lent());
    EXPECT_EQ(*static_cast<int64_t*>(old->data), 7 + i);
    heap.Release(old);
  }
  EXPECT_EQ(element, 1007);
  EXPECT_EQ(seen.size(), 2);
  EXPECT_TRUE(heap.empty());
}

TEST(Heap, ZeroedPagesOutliveIt) {
  std::shared_ptr<void> data;
  {
    Heap heap;
    data = heap.Detach(heap.AllocateZeroed(Heap::kZeroedBytes));
    EXPECT_EQ(heap.AllocateZeroed(UINT64_MAX), nullptr);
  }
  EXPECT_EQ(
      std::count(static_cast<char*>(data.get()), static_cast<char*>(data.get()) + Heap::kZeroedBytes, 0),
      Heap::kZeroedBytes);
}

}  // namespace
}  // namespace sorus
