// Optimises IR text, and fails the test unless the module verifies after every step and behaves as before.
#pragma once

#include <string>

#include "optimizer/passes.h"
#include "tests/support/program.h"

namespace sorus {

class Optimized {
 public:
  /// Compares runs on seeded arguments, which hold NaN, infinities, both zeros and the extreme integers.
  Optimized(StringRef text, OptimizeOptions options);
  Optimized(StringRef text, StringRef passes) : Optimized(text, OptimizeOptions{.passes = passes}) {}

  Program& program() { return program_; }
  const Statistics& statistics() const { return statistics_; }
  /// Each graph as NAME/ARITY, with what it applies: "main/1: less switch; then/0: add @join".
  std::string outline();

 private:
  Program program_;
  Statistics statistics_;
};

}  // namespace sorus
