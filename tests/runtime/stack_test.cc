#include "runtime/stack.h"

#include <stdexcept>

#include "gtest/gtest.h"

namespace sorus {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

bool Holds(const LargeStack& stack, const void* address) {
  return stack.low() < address && address < stack.high();
}

TEST(LargeStack, RunsWorkAndLeavesForTheHost) {
  LargeStack stack(kMiB, 4 * kMiB);
  size_t room = StackRoom();
  stack.Run([&] {
    EXPECT_TRUE(Holds(stack, __builtin_frame_address(0)));
    LargeStack::Leave([&] {
      EXPECT_FALSE(LargeStack::IsInUse() || Holds(stack, __builtin_frame_address(0)));
      EXPECT_LT(StackRoom(), room);
      LargeStack(kMiB, kMiB).Run([] { LargeStack::Leave([] { EXPECT_FALSE(LargeStack::IsInUse()); }); });
    });
    EXPECT_GT(StackRoom(), 3 * kMiB);
  });
  EXPECT_FALSE(LargeStack::IsInUse());
}

TEST(LargeStack, PassesExceptionsOn) {
  LargeStack stack(kMiB, kMiB);
  EXPECT_THROW(stack.Run([] { LargeStack::Leave([] { throw std::range_error("up"); }); }), std::range_error);
  EXPECT_FALSE(LargeStack::IsInUse());
}

int Descend() { return IsStackLow() ? 0 : Descend() + 1; }

TEST(LargeStack, TellsARecursionWhenToGiveUp) {
  LargeStack(kMiB, kMiB).Run([] { EXPECT_GT(Descend(), 1000); });
}

TEST(LargeStack, IsEmptyIfThereIsNoRoom) {
  constexpr size_t kTooMuch = size_t{1} << 60;
  EXPECT_TRUE(LargeStack(kTooMuch, kTooMuch).empty());
}

}  // namespace
}  // namespace sorus
