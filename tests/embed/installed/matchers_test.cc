#include <sorus/matchers.h>
#include <sorus/program.h>

namespace sorus {
namespace {

TEST(Installed, MatchersSeeAProgram) {
  Program program;
  ASSERT_TRUE(program.LoadText("twice.py", "def main(x): return x + x").ok());
  ASSERT_TRUE(program.Infer({{"x", "f32[N]"}}).ok());
  EXPECT_THAT(*program.typed(), ReturnsType("f32[N]"));
  EXPECT_THAT(*program.typed(),
              BehavesLike("graph @main(%x: f32[N]) { %y = multiply(%x, f32(2))\n return %y }"));
  EXPECT_THAT(*program.typed(), testing::Not(BehavesLike("graph @main(%x: f32[N]) { return %x }")));
}

}  // namespace
}  // namespace sorus
