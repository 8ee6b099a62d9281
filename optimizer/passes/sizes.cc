// Replaces a local symbol by the dim that it is always bound to. Checks on it can then be decided, and its
// `bind` is left with nothing to do.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

class SizePropagator {
 public:
  SizePropagator(Workspace& w, Binders binders) : w_(w), binders_(std::move(binders)) {}

  bool Run(FuncGraph* function) {
    WalkScopes(
        function, [&](FuncGraph* block) { Enter(block); }, [&](Apply* apply) { Visit(apply); },
        [&](FuncGraph* block) { open_.erase(block); });
    return !known_.empty();
  }

 private:
  /// If all the sources give a binder's symbol the same dim, records it. A source that gives the symbol
  /// itself, as a back edge may, does not count.
  void Solve(Node* binder, ArrayRef<Type> sources) {
    SmallVector<Substitution, 2> matches(sources.size());
    for (auto [match, source] : llvm::zip(matches, sources))
      match.Match(binder->type, known_(w_.types(), source), [](const Atom&) { return true; });
    ForEachBareSymbol(binder->type, [&](const Atom& symbol) {
      if (binders_.lookup(&symbol) != binder || known_.contains(symbol)) return;
      std::optional<Dim> value;
      for (const Substitution& match : matches)
        if (Dim dim = match(symbol.self); dim != symbol.self)
          value = !value || value == dim ? dim : Dim::Unknown();
      // Keep a symbol with a higher lower bound than its sum, as for `n - k`. It also keeps products short.
      bool names_a_sum = value && value->terms().size() > 1 && symbol.range.low > value->range().low;
      if (value && IsSmall(*value) && !names_a_sum) known_.Set(symbol, *value);
    });
  }

  void Enter(FuncGraph* block) {
    open_.insert(block);
    if (!block->is_block()) return;
    for (auto [i, parameter] : llvm::enumerate(block->parameters())) {
      if (!parameter->type->newest_local()) continue;
      SmallVector<Type> arguments;
      for (Apply* jump : Callers(block)) arguments.push_back(jump->operand(i)->type);
      Solve(parameter, arguments);
    }
    for (Parameter* parameter : block->parameters()) parameter->type = known_(w_.types(), parameter->type);
  }

  void Visit(Apply* apply) {
    if (IsJump(apply)) return;
    if (apply->is(kBind)) {
      Solve(apply, apply->operand(0)->type);
      Apply*& earlier = binds_[apply->operand(0)];
      if (earlier && open_.contains(earlier->parent())) {
        Solve(apply, earlier->type);
      } else {
        earlier = apply;
      }
    }
    w_.Retype(apply, known_);
  }

  Workspace& w_;
  Binders binders_;
  Substitution known_;
  llvm::DenseSet<const FuncGraph*> open_;
  llvm::DenseMap<const Node*, Apply*> binds_;  // The latest of each value.
};

}  // namespace

bool PropagateSizes(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions())
    if (Binders binders = BindersOf(function); !binders.empty())
      changed |= SizePropagator(w, std::move(binders)).Run(function.graph);
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
