#include "optimizer/autodiff/joins.h"

#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "ops/ops.h"

namespace sorus::autodiff {
namespace {

/// SSA construction for one definition, after Braun et al., "Simple and Efficient Construction of Static
/// Single Assignment Form".
class Passer {
 public:
  Passer(Workspace& w, const Joins& joins, Node* value) : w_(w), joins_(joins), value_(value) {
    for (const FuncGraph* block = value->parent()->parent(); block; block = block->parent())
      dominators_.insert(block);
  }

  /// Null if no path from the value leads there.
  Node* AtEndOf(FuncGraph* block) {
    CheckStack();
    while (block != value_->parent() && !dominators_.contains(block) &&
           !dominators_.contains(block->parent()))
      block = block->parent();
    if (block == value_->parent()) return value_;
    if (dominators_.contains(block)) return nullptr;
    if (!known_.contains(block)) {
      Node* joined = Join(block);
      known_[block] = joined;
    }
    return known_[block];
  }

 private:
  Node* Join(FuncGraph* block) {
    SmallVector<FuncGraph*, 2> sources = joins_.sources.lookup(block);
    if (sources.size() == 1) return AtEndOf(sources[0]);
    SmallVector<Node*> values = llvm::map_to_vector(
        sources, [&](FuncGraph* source) { return Encloses(block, source) ? nullptr : AtEndOf(source); });
    if (llvm::count(values, nullptr) == std::ssize(values)) return nullptr;
    auto type = [&] { return NameSizes(w_.types(), Loosen(w_.types(), value_->type)); };
    Node* parameter = w_.module().AddParameter(block, "saved", type());
    for (auto [source, value] : llvm::zip(sources, values)) {
      w_.MoveBefore(source->tail());
      if (!value) value = Encloses(block, source) ? parameter : w_.Emit(kUndefined, {}, type());
      AddOperands(w_, source->tail(), value);
    }
    return parameter;
  }

  Workspace& w_;
  const Joins& joins_;
  Node* value_;
  llvm::DenseSet<const FuncGraph*> dominators_;  // Of the value's block, without it.
  llvm::DenseMap<const FuncGraph*, Node*> known_;
};

}  // namespace

FuncGraph* JoinReturns(Workspace& w, FuncGraph* function) {
  SmallVector<FuncGraph*> returns = llvm::filter_to_vector(BlocksOf(function), [](FuncGraph* block) {
    return !IsJump(block->result()) && !block->result()->type->is_never();
  });
  FuncGraph* end = w.module().NewBlock("return", function);
  end->location = function->location;
  Substitution fresh;
  ForEachSymbol(function->type, [&](const Atom& symbol) {
    if (symbol.is_local() && !fresh.contains(symbol)) fresh.Refresh(symbol);
  });
  for (Parameter* parameter : function->parameters())
    ForEachSymbol(parameter->type, [&](const Atom& symbol) { fresh.Set(symbol, symbol.self); });
  end->SetResult(w.module().AddParameter(end, "", fresh(w.types(), function->type)));
  for (FuncGraph* block : returns) w.Jump(block, end, block->result());
  return end;
}

void NumberSources(Workspace& w, FuncGraph* function, Joins& joins) {
  for (auto blocks = BlocksOf(function); FuncGraph* block : llvm::drop_begin(blocks)) {
    SmallVector<Use*> entries(llvm::make_pointer_range(block->uses()));
    if (entries.size() > 1) w.module().AddParameter(block, "from", w.types().Int());
    for (auto [number, entry] : llvm::enumerate(entries)) {
      auto* jump = cast<Apply>(entry->user());
      if (entries.size() > 1 && jump->is(kSwitch)) {
        FuncGraph* arm = w.module().NewBlock("arm", jump->parent());
        joins.sources[arm] = {jump->parent()};
        entry->Set(arm);
        jump = w.Jump(arm, block, {});
      }
      joins.sources[block].push_back(jump->parent());
      if (entries.size() > 1) AddOperands(w, jump, w.Int(number));
    }
  }
}

Node* PassToEnd(Workspace& w, const Joins& joins, Node* value) {
  return Passer(w, joins, value).AtEndOf(joins.end);
}

}  // namespace sorus::autodiff
