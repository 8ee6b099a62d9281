// A program that is compiled on demand: first for the sizes that it is called with, and for symbolic sizes
// once those change.
#pragma once

#include "driver/compilation.h"
#include "driver/in_place/loan.h"

namespace sorus {

class Adaptive {
 public:
  struct Variant {
    Compilation compilation;
    llvm::SmallBitVector written;  ///< The arguments that it may write to in place.
    bool is_brief = false;         ///< It is a few steps on small values, and ends within microseconds.
    bool is_general = false;
    std::unique_ptr<native::Profile> profile;  ///< If the settings ask for one.
  };

  struct Settings {
    bool strict_fp = false;
    bool any_size = false;  ///< Compiles for all sizes at once.
    Backend backend = Backend::kNative;
    bool profiles = false;
  };

  /// What is expected of an argument from call to call.
  enum class Habit : uint8_t {
    kOrdinary,
    kSteady,   ///< It seldom changes. A number is a constant until it does.
    kAnySize,  ///< An array whose sizes are never constants.
  };

  /// The arguments of one call.
  struct Example {
    explicit Example(std::vector<NamedValue> arguments) : arguments(std::move(arguments)) {}
    /// For a program that works in place.
    explicit Example(const Loan& loan);

    std::vector<NamedValue> arguments;
    std::optional<size_t> bases;
  };

  explicit Adaptive(Settings settings, std::vector<Habit> habits = {})
      : settings_(settings), habits_(std::move(habits)) {}

  /// Oldest first.
  ArrayRef<std::shared_ptr<const Variant>> variants() const { return variants_; }
  /// Null if none takes these values, which are in the order of the entry's parameters.
  std::shared_ptr<const Variant> Find(ArrayRef<Datum> values) const;
  /// What a Loan must be protected for: the arguments that any variant so far may write to.
  const llvm::SmallBitVector& written() const { return written_; }
  void NoteWrites(const Variant& variant) { written_ |= variant.written; }

  /// Only analyses a loaded program, to learn which arguments it writes. Needed if Loan::IsDelicate.
  Status Probe(Variant& variant, const Example& example) const;

  /// Compiles a loaded program. This may run beside Find, but not beside another call of itself.
  Status Compile(Variant& variant, const Example& example);
  /// Follows a Compile that gave a general variant, and compiles a faster one for the sizes that are likely
  /// to come. Axes that have not changed keep their sizes, those that have been equal stay equal, and the
  /// rest are assumed too long to be broadcast or sliced to nothing.
  Status CompileForLikelySizes(Variant& variant, const Example& example);
  /// Also drops the oldest variant, if there are many.
  void Add(std::shared_ptr<const Variant> variant);

 private:
  /// An argument as it first was, without an array's elements.
  struct Sample {
    std::string kind;
    Extents shape;
    std::optional<Number> number;
    /// A bit for each axis that has had another size since. A number that has had another value has bit 0.
    uint64_t changed = 0;

    bool has_changed(size_t axis) const { return changed >> (axis % 64) & 1; }
    bool operator==(const Sample& other) const { return kind == other.kind; }
  };

  /// The history of calls with these dtypes, ranks and layouts, updated with this call.
  std::vector<Sample> HistoryWith(ArrayRef<NamedValue> arguments) const;
  bool Has(size_t argument, Habit habit) const {
    return argument < habits_.size() && habits_[argument] == habit;
  }
  using Symbols = function_ref<std::string(size_t argument, size_t axis)>;
  Status Analyse(Variant& variant, const Example& example, ArrayRef<Sample> history, Symbols symbol_of) const;
  Status Build(Variant& variant, const Example& example, ArrayRef<Sample> history, Symbols symbol_of) const;

  Settings settings_;
  std::vector<Habit> habits_;
  llvm::SmallBitVector written_;
  std::vector<std::vector<Sample>> histories_;  // One for each combination of dtypes, ranks and layouts.
  std::vector<std::shared_ptr<const Variant>> variants_;
};

}  // namespace sorus
