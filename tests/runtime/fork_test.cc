#include "runtime/fork.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "gtest/gtest.h"

namespace sorus {
namespace {

/// What a child makes of `holds()`.
bool InChild(auto holds) {
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(holds() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

TEST(ForkGuard, MakesAForkWaitForAWindow) {
  std::atomic<bool> is_inside = false, has_forked = false;
  std::thread other([&] {
    ForkGuard outer;
    is_inside = true;
    while (!ForkGuard::IsAwaited()) std::this_thread::yield();
    ForkGuard nested;
    is_inside = false;
    ForkWindow window;
    while (!has_forked) std::this_thread::yield();
  });
  while (!is_inside) std::this_thread::yield();
  EXPECT_TRUE(InChild([&] {
    ForkGuard guard;
    return !is_inside;
  }));
  has_forked = true;
  other.join();
}

TEST(ForkGuard, LetsItsOwnThreadFork) {
  ForkGuard guard;
  EXPECT_TRUE(InChild([] { return ForkGuard::IsHeld() && InChild(ForkGuard::IsHeld); }));
}

}  // namespace
}  // namespace sorus
