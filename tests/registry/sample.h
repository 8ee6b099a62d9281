// Seeded, valid applications of each registered operator, over which tests compare its rules with each other.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "abstract/operators/op_def.h"

namespace sorus {

struct Operand {
  enum class Role : uint8_t {
    kData,      ///< A parameter: a NumPy number or an array.
    kIndices,   ///< The same, but other values might be out of bounds.
    kSize,      ///< An int, which is a parameter in a symbolic sample and otherwise a constant.
    kConstant,  ///< `text` says which.
  };
  Role role;
  Datum value;
  std::string text;
};

struct Sample {
  const OpDef* op;
  DType dtype;  ///< Of the main operands.
  /// Each dim of each parameter has a symbol of its own.
  bool symbolic = false;
  std::vector<Operand> operands;
  Extents shape;    ///< Of the result, worked out without the operator's rule.
  double ulps = 0;  ///< How far native code may be from evaluation, in epsilons of 1 plus the size.

  bool IsParameter(const Operand& operand) const {
    return operand.role <= Operand::Role::kIndices || (symbolic && operand.role == Operand::Role::kSize);
  }
  /// The values of the parameters.
  std::vector<Datum> Arguments() const;
  /// `graph @NAME(%x0: ..., ...) { %r = OP(...) return %r }`, where operand i is %xi.
  std::string Text(StringRef name = "main") const;
};

/// Each kind holds the numbers of those before it too.
enum class Numbers : uint8_t {
  kSmooth,   ///< Floats are of modest size, and seldom tie. For finite differences.
  kSpecial,  ///< Zeros of both signs, NaN, infinities and the extreme integers.
  kExtreme,  ///< The greatest and least floats, with which the order of a sum matters.
};

/// Adds random operands to a sample.
class Sampler {
 public:
  Sampler(Sample& sample, int number, Numbers numbers, std::mt19937_64& random)
      : sample(sample), number(number), numbers(numbers), random_(random) {}

  /// Both ends are included.
  int64_t Between(int64_t low, int64_t high) { return low + (random_() % (high - low + 1)); }
  bool OneIn(int64_t count) { return Between(1, count) == 1; }
  /// Often 0, 1, or just past a whole number of vectors.
  int64_t Length();
  Extents AnyShape(int64_t least_rank = 0, int64_t greatest_rank = 3);
  /// A shape that broadcasts to this one.
  Extents Narrowed(Extents shape);
  void Limit(Numbers most) { numbers = std::min(numbers, most); }

  /// Rank 0 may give a number, unless `as_array`.
  Datum& AddData(const Extents& shape, DType dtype, bool as_array = false);
  Datum& AddData(const Extents& shape) { return AddData(shape, sample.dtype); }
  /// All the special numbers that are allowed, along the first of `rank` axes. Gives their count.
  int64_t AddSpecials(size_t rank);
  void AddIndices(const Extents& shape, int64_t bound);
  void AddSizes(ArrayRef<int64_t> sizes);
  void AddInt(int64_t value) { AddConstant(Str(value), Number::Int(value)); }
  /// Counts it from the end half of the time.
  void AddAxis(int64_t axis, int64_t rank) { AddInt(OneIn(2) ? axis : axis - rank); }
  void AddConstant(std::string text, Datum value = {});

  Sample& sample;
  const int number;  ///< Counts the samples of one operator and dtype.
  Numbers numbers;

 private:
  std::vector<Number> Specials(DType dtype) const;
  Number Ordinary(DType dtype);

  std::mt19937_64& random_;
};

/// How to make the samples of some operators.
struct Recipe {
  const char* operators;  ///< Names, with spaces between.
  bool (*takes)(DType);   ///< Inference must accept just these.
  void (*make)(Sampler&);
  double ulps = 0;
};

/// Null if recipes.cc has none for the operator.
const Recipe* FindRecipe(const OpDef& op);

/// `count` samples for one dtype, of which every other one is symbolic. --gtest_random_seed gives others.
std::vector<Sample> SamplesOf(const OpDef& op, DType dtype, int count, Numbers numbers = Numbers::kExtreme);

}  // namespace sorus
