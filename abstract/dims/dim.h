// Symbolic integers: the sizes of tensors, and the indices of lowerings.
//
// A Dim is a constant plus a polynomial over atoms, and an atom is a symbol or an operation that polynomials
// cannot express. Both are interned, so equal forms compare equal in constant time.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "ir/support.h"
#include "llvm/ADT/Hashing.h"

namespace sorus {

class DimPool;
struct Atom;
struct Polynomial;
struct Term;

/// The ends are included. The least and greatest int64 stand for no bound.
struct Interval {
  int64_t low = std::numeric_limits<int64_t>::min();
  int64_t high = std::numeric_limits<int64_t>::max();
};

class Dim {
 public:
  Dim(int64_t constant = 0) : constant_(constant) {}
  /// The result of arithmetic that overflows or grows too large, and a size that differs among a list's
  /// items.
  static Dim Unknown();

  bool is_unknown() const { return *this == Unknown(); }
  std::optional<int64_t> constant() const { return polynomial_ ? std::nullopt : std::optional(constant_); }
  /// The symbol, if this is nothing more than one.
  const Atom* symbol() const;

  /// The value is offset() plus the sum of terms().
  int64_t offset() const { return constant_; }
  ArrayRef<Term> terms() const;
  Interval range() const;
  /// The greatest id among the local symbols in this, or 0.
  uint32_t newest_local() const;
  DimPool* pool() const;

  /// Compares forms. ProvablyEqual tries harder.
  friend bool operator==(Dim, Dim) = default;
  friend llvm::hash_code hash_value(Dim dim) { return llvm::hash_combine(dim.constant_, dim.polynomial_); }

  Dim& operator+=(Dim other);
  Dim& operator*=(Dim other);

 private:
  friend DimPool;
  friend Dim operator+(Dim a, Dim b);
  Dim(int64_t constant, const Polynomial* polynomial) : constant_(constant), polynomial_(polynomial) {}

  int64_t constant_;
  const Polynomial* polynomial_ = nullptr;
};

using Shape = SmallVector<Dim, 4>;

struct Atom {
  enum class Kind : uint8_t { kSymbol, kFloorDiv, kMod, kMin, kMax, kBroadcast };

  Kind kind;
  Dim left, right;
  std::string name;         ///< Of a symbol. See DimPool::Symbol.
  bool is_integer = false;  ///< The symbol stands for any integer, and not for the size of an axis.
  Interval range;
  uint32_t id = 0;  ///< Counts up from 1 as atoms are made.
  uint32_t newest_local = 0;
  uint32_t size = 1;  ///< Of the expression, written out as a tree.
  Dim self;

  /// A local symbol is bound where it first stands alone in the type of a parameter or an application, and is
  /// in scope wherever that node is. The entry's parameters bind all other symbols, for the whole program.
  bool is_local() const { return kind == Kind::kSymbol && newest_local; }
};

struct Term {
  int64_t coefficient;
  SmallVector<const Atom*, 2> factors;  ///< In order of id. Repeated for a power.

  friend bool operator==(const Term&, const Term&) = default;
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
/// These two round as Python does. Their value is unspecified where `b` is 0, but evaluating them never
/// traps.
Dim FloorDiv(Dim a, Dim b);
Dim Mod(Dim a, Dim b);
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);
/// `b` if `a` is 1, and otherwise `a`. Meant for sizes that are equal unless one of them is 1.
Dim Broadcast(Dim a, Dim b);
Dim Combine(Atom::Kind kind, Dim a, Dim b);
Dim Product(ArrayRef<Dim> dims);

// False means only that no proof was found.
bool ProvablyAtMost(Dim a, Dim b);
bool ProvablyEqual(Dim a, Dim b);
bool ProvablyDifferent(Dim a, Dim b);

/// Replaces each symbol, and simplifies.
Dim Substitute(Dim dim, function_ref<Dim(const Atom&)> replace);
/// Wraps on overflow. The dim must not be unknown.
int64_t Evaluate(Dim dim, function_ref<int64_t(const Atom&)> value_of);
/// The factors of a single term, or else the dim itself. Their product may be one that Evaluate wraps.
SmallVector<Dim, 2> Factors(Dim dim);
void ForEachSymbol(Dim dim, function_ref<void(const Atom&)> visit);

/// Prints a Python expression.
raw_ostream& operator<<(raw_ostream& out, Dim dim);

}  // namespace sorus
