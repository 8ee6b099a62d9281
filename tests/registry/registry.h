// A TEST_P of Registry runs once for each registered operator.
#pragma once

#include "gtest/gtest.h"
#include "tests/registry/sample.h"

namespace sorus {

class Registry : public testing::TestWithParam<const OpDef*> {
 protected:
  void SetUp() override { ASSERT_TRUE(FindRecipe(op())) << "add " << op().name << " to recipes.cc"; }

  static const OpDef& op() { return *GetParam(); }
  /// Checks `count` samples of each dtype that the operator takes. A failure shows the sample.
  static void ForEachSample(int count, Numbers numbers, function_ref<void(const Sample&)> check);
};

}  // namespace sorus
