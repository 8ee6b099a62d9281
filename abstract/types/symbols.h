// Where the symbols of a typed graph get their values, and how to substitute dims for them.
#pragma once

#include "abstract/types/types.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {

using SymbolSet = llvm::SmallDenseSet<const Atom*, 8>;

/// Visits the symbols that a value of this type would give values to: `N` in `f32[N, 2 * M]`, but not `M`. A
/// run-time list gives none, since it may be empty.
void ForEachBareSymbol(Type type, function_ref<void(const Atom&)> visit);
/// Visits every symbol that a type mentions.
void ForEachSymbol(Type type, function_ref<void(const Atom&)> visit);

/// Gives a fresh symbol to each unknown size of a tensor, but for those in the items of a list.
Type NameSizes(Types& types, Type type);

/// Visits the parameters of a typed function and of its blocks, and each application but the jumps, with the
/// local symbols that it binds and those that it may mention. A node comes after all that are in its scope.
void WalkBinders(FuncGraph* function,
                 function_ref<void(Node*, ArrayRef<const Atom*> bound, const SymbolSet& scope)> visit);

/// Replaces some local symbols, all at once.
class Substitution {
 public:
  bool empty() const { return values_.empty(); }
  bool contains(const Atom& symbol) const { return values_.contains(&symbol); }
  void Set(const Atom& symbol, Dim value) { values_[&symbol] = value; }
  /// Gives a symbol a replacement of the same kind that has not been used.
  void Refresh(const Atom& symbol);
  /// Binds symbols by position: `f32[_1]` against `f32[2 * N]` sets `_1` to `2 * N`. Only a local symbol that
  /// stands alone, is `free` and has no known value yet is set. A plain int in `actual` gives an unknown dim.
  void Match(Type formal, Type actual, function_ref<bool(const Atom&)> free);
  /// Matches all the parameters of a function with the arguments of a call.
  void MatchCall(const Apply& call);

  Dim operator()(Dim dim) const;
  Type operator()(Types& types, Type type) const;

 private:
  llvm::SmallDenseMap<const Atom*, Dim, 4> values_;
};

}  // namespace sorus
