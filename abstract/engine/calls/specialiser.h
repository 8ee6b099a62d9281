// Makes one typed function for each abstract state with which a source function is called.
#pragma once

#include <list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "abstract/engine/flow/flow.h"

namespace sorus::engine {

class Evaluator;

/// What changes the meaning of a function, apart from its arguments.
struct Mode {
  int gradients = 0;   ///< How many gradients enclose it. A custom_vjp has to know.
  int order = 0;       ///< How many derivatives, forward or reverse, may be taken of it.
  bool quiet = false;  ///< The call repeats one that has run, so its prints are dropped.
  /// The class of exception that the library is watching for, or "generator" inside a generator expression.
  StringRef catcher;

  friend bool operator==(Mode, Mode) = default;
};

class Specialiser {
 public:
  explicit Specialiser(Evaluator& evaluator) : evaluator_(evaluator) {}

  /// Emits a call. Objects that the function writes to come back as extra results.
  Result<Val> Call(Val function, ArrayRef<Val> parameters);

 private:
  struct Specialisation {
    const FuncGraph* source;
    AbstractState key;
    Mode mode;
    FuncGraph* typed = nullptr;
    /// For each value that the key became inside the function, the index of its component. `symbols` has what
    /// each placeholder became.
    llvm::DenseMap<Val, uint32_t> components{0U};
    Shape symbols;
    /// The components of the key whose objects the function writes to or publishes, on any path.
    SmallVector<uint32_t, 2> written, published;
    NestingWatch key_watch;  ///< Over the keys of the recursive calls that led here.
    /// Nothing while no path is known to return. During recursion, a guess that only grows.
    std::optional<AbstractState> result;
    std::optional<Error> error;
    /// While it is being analysed, its place in `active_`.
    std::optional<size_t> depth;
    bool recursive = false;
    /// The depth of the outermost active function whose guessed result this one depends on, or SIZE_MAX.
    size_t rests_on = SIZE_MAX;
  };

  Result<Merged> KeyFor(ArrayRef<Val> inputs, MergeOptions options);
  bool IsSmaller(ArrayRef<Val> inputs, const Specialisation& caller);
  static Val ViewThatMustStay(const Specialisation& callee, const Merged& key);
  Result<Val> CallWith(ArrayRef<Val> inputs, MergeOptions options, const Specialisation* caller);
  Specialisation& Specialise(const FuncGraph* graph, const AbstractState& key, const NestingWatch& key_watch);
  Status Analyse(Specialisation& made);
  Status AnalyseBody(Specialisation& made, ArrayRef<Val> inputs);
  Result<Val> EmitCall(const Specialisation& callee, const Merged& key);
  /// Drops the specialisations from `provisional_[first]` on, since the guess at `depth` no longer holds.
  void Invalidate(size_t first, size_t depth);
  Error InCall(const Error& error, const FuncGraph& graph, ArrayRef<Val> parameters);

  Evaluator& evaluator_;
  std::list<Specialisation> storage_;
  size_t key_components_ = 0;
  std::unordered_multimap<size_t, Specialisation*> memo_;
  llvm::DenseMap<const FuncGraph*, SmallVector<Specialisation*, 2>> by_source_;
  std::vector<Specialisation*> active_;
  std::vector<Specialisation*> provisional_;  // Analysed, but with a guess for a recursive call's result.
};

}  // namespace sorus::engine
