// Replaces calls by copies of their callees.
//
// Costs are added up from the leaves of the call graph, and then copies are made from its roots, always of a
// body that has not been touched. So the work is linear in the size of the result, however deep the calls
// nest.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

// In applications.
constexpr size_t kTiny = 12;    // Hardly more than the call, so it needs no budget.
constexpr size_t kLarge = 200;  // Too large to be copied twice.
constexpr size_t kLeastBudget = 2000;

llvm::DenseMap<const Node*, const Function*> ChooseCallees(const Workspace& w) {
  size_t budget = kLeastBudget;
  for (const Function& function : w.functions()) budget += function.size();

  llvm::DenseMap<const Node*, const Function*> chosen;
  llvm::DenseMap<const Node*, size_t> costs;
  for (const Function& function : llvm::reverse(w.functions())) {
    const FuncGraph* graph = function.graph;
    if (graph->unused() || graph->never_inline || w.StartsCycle(graph)) continue;
    size_t cost = 0;
    for (const FuncGraph* block : function.blocks)
      for (const Apply& apply : block->body())
        cost += CalledFunction(apply) ? costs.lookup_or(apply.callee(), 1) : 1;
    size_t growth = cost * (llvm::range_size(graph->uses()) - 1 + w.IsRoot(graph));
    if (cost > kTiny && growth > 0) {
      if (cost > kLarge || growth > budget) continue;
      budget -= growth;
    }
    chosen[graph] = &function;
    costs[graph] = cost;
  }
  return chosen;
}

class Inliner {
 public:
  explicit Inliner(Workspace& w) : w_(w), chosen_(ChooseCallees(w)) {}

  bool Run() {
    if (chosen_.empty()) return false;
    copies_.resize(w_.module().node_count());
    bool changed = false;
    for (const Function& function : w_.functions()) {
      if (chosen_.contains(function.graph) && !w_.IsRoot(function.graph)) continue;
      for (FuncGraph* block : function.blocks)
        for (Apply& apply : block->body()) Consider(&apply);
      // Going forward lays the copies out in memory in the order in which they will be walked.
      for (size_t old = 0; !calls_.empty(); changed |= Expand(calls_.pop_back_val())) {
        std::reverse(calls_.begin() + old, calls_.end());
        old = calls_.size() - 1;
      }
      if (std::exchange(made_regions_, false)) w_.Flatten(function.graph);
    }
    if (changed) w_.Refresh();
    return changed;
  }

 private:
  void Consider(Apply* apply) {
    if (CalledFunction(*apply) && chosen_.contains(apply->callee())) calls_.push_back(apply);
  }

  bool Expand(Apply* call) {
    const Function& callee = *chosen_.lookup(call->callee());
    for (auto [i, parameter] : llvm::enumerate(callee.graph->parameters()))
      if (parameter->type->newest_local() && !HasSmallDims(call->operand(i)->type)) return false;
    call_ = call;
    symbols_ = {};
    PassArguments(callee.graph);
    for (FuncGraph* block : llvm::drop_begin(callee.blocks)) {
      FuncGraph* copy = w_.module().NewBlock(block->name, call->parent());
      copy->location = Relocate(block->location);
      copies_[block->id()] = copy;
      for (Parameter* parameter : block->parameters())
        copies_[parameter->id()] =
            w_.module().AddParameter(copy, parameter->name, symbols_(w_.types(), Refreshed(parameter->type)));
    }
    CopyBody(callee.graph, call->parent(), call);
    for (FuncGraph* block : llvm::drop_begin(callee.blocks)) {
      auto* copy = cast<FuncGraph>(CopyOf(block));
      CopyBody(block, copy, nullptr);
      copy->SetResult(CopyOf(block->result()));
    }
    Workspace::Replace(call, ResultFor(call, callee));
    return true;
  }

  /// The callee's symbols become the caller's dims, so that nothing has to follow a call in tail position.
  void PassArguments(FuncGraph* callee) {
    symbols_.MatchCall(*call_);
    for (Parameter* parameter : callee->parameters()) {
      ForEachSymbol(parameter->type, [&](const Atom& symbol) {
        if (symbol.is_local() && (!symbols_.contains(symbol) || symbols_(symbol.self).is_unknown()))
          symbols_.Refresh(symbol);
      });
    }
    w_.MoveBefore(call_);
    for (auto [i, parameter] : llvm::enumerate(callee->parameters()))
      copies_[parameter->id()] = w_.Respell(call_->operand(i), symbols_(w_.types(), parameter->type));
  }

  void CopyBody(FuncGraph* from, FuncGraph* to, Apply* before) {
    for (Apply& apply : from->body()) {
      SmallVector<Node*, 8> operands;
      for (const Use& input : apply.inputs().drop_front()) operands.push_back(CopyOf(input.get()));
      Apply* copy = w_.module().NewApply(CopyOf(apply.callee()), operands, Relocate(apply.location));
      copy->name = apply.name;
      copy->type = IsJump(&apply) ? call_->type : Refreshed(apply.type);
      to->Insert(copy, before);
      if (!IsJump(&apply)) w_.Retype(copy, symbols_);
      Consider(copy);
      copies_[apply.id()] = copy;
    }
  }

  Node* ResultFor(Apply* call, const Function& callee) {
    Node* result = CopyOf(callee.graph->result());
    if (call->is_tail()) return result;
    if (callee.blocks.size() > 1) {
      made_regions_ = true;
      return result;
    }
    w_.MoveBefore(call);
    if (!result->type->is_never()) return w_.Respell(result, call->type);
    w_.EndAt(cast<Apply>(result));
    return w_.Emit(kUndefined, {}, call->type);
  }

  Node* CopyOf(Node* node) const { return node->parent() ? copies_[node->id()] : node; }

  /// Gives this copy its own version of each symbol that the callee binds in a type.
  Type Refreshed(Type type) {
    if (!type->newest_local()) return type;
    ForEachSymbol(type, [&](const Atom& symbol) {
      if (symbol.is_local() && !symbols_.contains(symbol)) symbols_.Refresh(symbol);
    });
    return type;
  }

  const Location* Relocate(const Location* location) {
    SmallVector<Span, 4> spans;
    for (; location; location = location->caller) spans.push_back(location->span);
    const Location* relocated = call_->location;
    for (Span span : llvm::reverse(spans)) relocated = w_.module().Locate(span, relocated);
    return relocated;
  }

  Workspace& w_;
  llvm::DenseMap<const Node*, const Function*> chosen_;
  SmallVector<Apply*> calls_;
  bool made_regions_ = false;
  // Of the call that is being expanded.
  Apply* call_ = nullptr;
  Substitution symbols_;
  std::vector<Node*> copies_;  // By id.
};

}  // namespace

bool Inline(Workspace& w) { return Inliner(w).Run(); }

}  // namespace sorus
