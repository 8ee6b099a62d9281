// What the tests on random programs share.
#pragma once

#include <cstdlib>
#include <random>

#include "gtest/gtest.h"
#include "llvm/ADT/StringExtras.h"
#include "optimizer/pipeline.h"

namespace sorus {

/// Program K depends only on K. SORUS_RANDOM_FIRST and SORUS_RANDOM_PROGRAMS choose others, or more.
inline auto RandomSeeds(unsigned count) {
  auto read = [](const char* name, unsigned value) {
    const char* asked = std::getenv(name);
    EXPECT_TRUE(!asked || llvm::to_integer(asked, value)) << name << " must be a count";
    return value;
  };
  unsigned first = read("SORUS_RANDOM_FIRST", 0);
  return llvm::seq(first, first + read("SORUS_RANDOM_PROGRAMS", count));
}

inline std::string RandomPasses(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Described> known = ListPasses();
  std::string list;
  for (int i = 0; i < 12; ++i) list += Str(known[1 + (random() % (known.size() - 1))].name, ',');
  return list;
}

}  // namespace sorus
