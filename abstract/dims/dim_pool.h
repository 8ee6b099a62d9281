// Interns the parts of dims, and hands out symbols.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "abstract/dims/dim.h"
#include "ir/scanner.h"
#include "llvm/ADT/StringMap.h"

namespace sorus {

struct Polynomial {
  DimPool* pool;
  std::vector<Term> terms;  ///< Greatest first: by degree, then by the ids of their factors.
  Interval range;
  uint32_t newest_local = 0;
};

class DimPool {
 public:
  DimPool() = default;
  DimPool(const DimPool&) = delete;

  /// The first character tells the kind: `_1` is a local size, `$i` a local integer that may be negative, and
  /// `N` a size of the entry's arguments. Sizes may be 0.
  Dim Symbol(StringRef name);
  /// A local symbol that has not been used, named by `stem` and a number.
  Dim Fresh(StringRef stem = "_", Interval range = {.low = 0});
  /// Atoms made from now on have greater ids.
  uint32_t watermark() const { return atoms_.size(); }

  /// Narrows the range of a symbol, for all that is proved from now on.
  void Assume(const Atom& symbol, Interval range);
  void ForgetAssumptions();

  /// Reads what `operator<<` prints.
  Result<Dim> Parse(Scanner& in);

  /// Sorts the terms and adds up like ones. `pool` may be null if there are none.
  static Dim Sum(DimPool* pool, int64_t offset, SmallVectorImpl<Term>& terms);
  /// Interns the operation without simplifying it. The operands must not both be constant.
  static Dim Operation(Atom::Kind kind, Dim left, Dim right);

 private:
  Dim NewSymbol(StringRef name, Interval range);
  const Atom& Add(Atom atom);
  void RefreshRanges();
  const Polynomial* Intern(ArrayRef<Term> terms);

  std::deque<Atom> atoms_;
  llvm::StringMap<Dim> symbols_;
  std::unordered_multimap<size_t, const Atom*> operations_;
  std::unordered_multimap<size_t, Polynomial> polynomials_;
  std::vector<std::pair<Atom*, Interval>> assumed_;  // With the range that each had before.
  unsigned fresh_count_ = 0;
};

}  // namespace sorus
