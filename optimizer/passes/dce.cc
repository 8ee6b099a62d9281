// Removes the applications and parameters that no effect or result depends on. Everything is taken to be dead
// until it is reached, so a value that only feeds itself around a loop or a recursion goes too.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

class DeadCodeRemover {
 public:
  explicit DeadCodeRemover(Workspace& w) : w_(w), live_(w.module().node_count()) {}

  bool Run() {
    CallEffects effect_of(w_);
    for (const Function& function : w_.functions()) {
      if (Binders binders = BindersOf(function); !binders.empty())
        binders_[function.graph] = std::move(binders);
      for (FuncGraph* block : function.blocks) {
        Mark(block->result());
        for (Apply& apply : block->body())
          if (effect_of(apply) == Effect::kOrdered) Mark(&apply);
      }
      MarkResultSymbols(function.graph);
    }
    for (FuncGraph* root : w_.module().roots)
      for (Parameter* parameter : root->parameters()) Mark(parameter);
    while (!work_.empty()) MarkInputs(work_.pop_back_val());

    for (const Function& function : w_.functions())
      for (FuncGraph* block : function.blocks) RemoveApplications(block);
    for (const Function& function : w_.functions())
      for (FuncGraph* block : function.blocks) RemoveParameters(block);
    if (removed_call_) w_.Refresh();
    return changed_;
  }

 private:
  void Mark(Node* node) {
    if (isa<Apply, Parameter>(node) && !std::exchange(live_[node->id()], true)) work_.push_back(node);
  }

  Node* BinderOf(const FuncGraph* function, const Atom& symbol) const {
    auto binders = binders_.find(function);
    return binders == binders_.end() ? nullptr : binders->second.lookup(&symbol);
  }

  void MarkResultSymbols(FuncGraph* function) {
    ForEachSymbol(function->type, [&](const Atom& symbol) {
      if (Node* binder = BinderOf(function, symbol);
          binder && llvm::is_contained(function->parameters(), binder))
        Mark(binder);
    });
  }

  /// An argument is live if both its call and its parameter are.
  void MarkInputs(Node* node) {
    if (node->type->newest_local() && !IsJump(node)) {
      ForEachSymbol(node->type, [&](const Atom& symbol) {
        if (Node* binder = BinderOf(node->parent()->function(), symbol)) Mark(binder);
      });
    }
    if (auto* apply = dyn_cast<Apply>(node)) {
      auto* graph = dyn_cast<FuncGraph>(apply->callee());
      for (size_t i = 0; i < apply->size(); ++i)
        if (!graph || live_[graph->parameters()[i]->id()]) Mark(apply->operand(i));
      return;
    }
    ArrayRef<Parameter*> parameters = node->parent()->parameters();
    size_t index = llvm::find(parameters, node) - parameters.begin();
    for (const Use& use : node->parent()->uses())
      if (live_[use.user()->id()]) Mark(cast<Apply>(use.user())->operand(index));
  }

  void RemoveApplications(FuncGraph* block) {
    for (Apply& apply : llvm::make_early_inc_range(block->body())) {
      if (live_[apply.id()]) continue;
      removed_call_ |= !apply.primitive();
      apply.Erase();
      changed_ = true;
    }
  }

  void RemoveParameters(FuncGraph* graph) {
    auto is_live = [&](const Parameter* parameter) { return live_[parameter->id()] != 0; };
    if (llvm::all_of(graph->parameters(), is_live)) return;
    for (Apply* call : Callers(graph)) {
      SmallVector<Node*> arguments;
      for (auto [i, parameter] : llvm::enumerate(graph->parameters()))
        if (is_live(parameter)) arguments.push_back(call->operand(i));
      w_.Redirect(call, graph, arguments);
    }
    for (size_t i = graph->parameters().size(); i-- > 0;)
      if (!is_live(graph->parameters()[i])) graph->EraseParameter(i);
    changed_ = true;
  }

  Workspace& w_;
  std::vector<uint8_t> live_;  // By id.
  SmallVector<Node*, 64> work_;
  llvm::DenseMap<const FuncGraph*, Binders> binders_;
  bool changed_ = false;
  bool removed_call_ = false;
};

}  // namespace

bool RemoveDeadCode(Workspace& w) { return DeadCodeRemover(w).Run(); }

}  // namespace sorus
