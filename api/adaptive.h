// A program that is compiled on demand: first for the sizes that it is called with, and once those change for
// any.
#pragma once

#include "api/compilation.h"

namespace sorus {

class Adaptive {
 public:
  struct Variant {
    Compilation compilation;
    bool may_loop = false;  ///< Otherwise nothing in it looks at RunOptions::interrupt.
    bool writes = false;    ///< To an argument.
  };

  /// The arguments in `steady` are numbers that seldom change, and are constants until they do.
  explicit Adaptive(std::vector<bool> steady = {}) : steady_(std::move(steady)) {}

  /// The latest last.
  ArrayRef<std::shared_ptr<const Variant>> variants() const { return variants_; }
  /// Null if none takes these values, which are in the order of the entry's parameters.
  std::shared_ptr<const Variant> Find(ArrayRef<Datum> values) const;

  /// Compiles a loaded program. This may run beside Find, but not beside another call of itself.
  Status Compile(Variant& variant, ArrayRef<NamedValue> arguments, const NativeOptions& options);
  /// Drops the oldest, if there are many.
  void Add(std::shared_ptr<const Variant> variant);

 private:
  /// An argument as it first was, without an array's elements.
  struct Sample {
    std::string kind;
    Extents shape;
    std::optional<Number> number;
    /// A bit for each axis that has had another size since. A number that has had another value has bit 0.
    uint64_t changed = 0;
  };

  std::vector<bool> steady_;
  std::vector<std::vector<Sample>> histories_;  // One for each combination of dtypes and ranks.
  std::vector<std::shared_ptr<const Variant>> variants_;
};

}  // namespace sorus
