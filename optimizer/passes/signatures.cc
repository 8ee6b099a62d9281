// The passes that change what graphs take and give: `arguments`, `tuples` and `results`.
#include "ir/blocks.h"
#include "optimizer/passes/passes.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

constexpr size_t kMaxParameters = 256;

/// The one value that all callers pass, or null. A caller that passes the parameter itself does not count.
Node* OnlyArgument(Parameter* parameter) {
  SmallVector<Node*> arguments = SourcesOf(parameter);
  llvm::erase(arguments, parameter);
  return !arguments.empty() && llvm::all_equal(arguments) ? arguments[0] : nullptr;
}

/// The one constant that reaches a block's parameter, or null. It may come through other parameters, as in a
/// loop that swaps two.
Node* OnlyConstant(Parameter* parameter) {
  constexpr size_t kMaxSearch = 8;
  Node* only = nullptr;
  SmallVector<Parameter*, kMaxSearch> seen{parameter};
  for (size_t i = 0; i < seen.size(); ++i) {
    if (!seen[i]->parent()->is_block() || i == kMaxSearch) return nullptr;
    for (Node* argument : SourcesOf(seen[i])) {
      if (auto* other = dyn_cast<Parameter>(argument)) {
        if (!llvm::is_contained(seen, other)) seen.push_back(other);
      } else if (!isa<Constant>(argument) || (only && only != argument)) {
        return nullptr;
      } else {
        only = argument;
      }
    }
  }
  return only;
}

bool PropagateInto(Workspace& w, FuncGraph* graph) {
  if (!graph->is_block() && w.IsRoot(graph)) return false;
  bool changed = false;
  for (Parameter* parameter : graph->parameters()) {
    if (parameter->unused()) continue;
    Node* only = OnlyArgument(parameter);
    if (!only && w.StartsCycle(graph)) only = OnlyConstant(parameter);
    if (!only || !(graph->is_block() || isa<Constant>(only)) || !CanStandFor(only->type, parameter->type))
      continue;
    parameter->ReplaceUsesWith(only);
    changed = true;
  }
  return changed;
}

/// Passes the items of an aggregate after the other arguments.
void SplitParameter(Workspace& w, FuncGraph* graph, size_t index) {
  Parameter* whole = graph->parameters()[index];
  SmallVector<Node*> items;
  for (Type item : whole->type->items()) items.push_back(w.module().AddParameter(graph, whole->name, item));
  graph->EraseParameter(index);
  w.MoveToStart(graph);
  whole->ReplaceUsesWith(w.Emit(whole->type->is(Compound::kTuple) ? kMakeTuple : kPack, items, whole->type));
  for (Apply* call : Callers(graph)) {
    SmallVector<Node*, 4> arguments = call->operands();
    arguments.erase(arguments.begin() + index);
    w.MoveBefore(call);
    for (size_t i = 0; i < items.size(); ++i) arguments.push_back(w.Item(call->operand(index), i));
    w.Redirect(call, graph, arguments);
  }
}

/// Narrows a function's result to the items that are read. Any result but a tuple counts as one item.
class ResultTrimmer {
 public:
  ResultTrimmer(Workspace& w, const Function& function)
      : w_(w), function_(function), graph_(function.graph), is_tuple_(graph_->type->is(Compound::kTuple)) {}

  bool Run() {
    if (w_.IsRoot(graph_) || graph_->type->is_never() || graph_->type->literal() || !FindKept()) return false;
    for (Apply* call : Callers(graph_)) TrimCall(call);
    for (FuncGraph* block : function_.blocks) TrimReturn(block);
    graph_->type = Trim(graph_->type);
    return true;
  }

 private:
  bool IsTailRecursion(const Apply* call) const {
    return call->callee() == graph_ && call->is_tail() && call->parent()->function() == graph_;
  }

  size_t IndexOf(const Apply* read) const {
    int64_t index = read->operand(1)->type->value().offset();
    return index < 0 ? index + read->operand(0)->type->items().size() : index;
  }

  bool FindKept() {
    // A tail call must stay one, so it has to give what this function gives.
    for (FuncGraph* block : function_.blocks)
      if (Apply* tail = block->tail(); tail && CalledFunction(*tail) && tail->callee() != graph_)
        return false;
    SmallVector<bool> read(is_tuple_ ? graph_->type->items().size() : 1);
    for (Apply* call : Callers(graph_)) {
      if (IsTailRecursion(call)) continue;
      // Other nodes may mention a symbol that the call binds.
      for (size_t i = 0; i < read.size(); ++i)
        read[i] |= (is_tuple_ ? call->type->item(i) : call->type)->newest_local() != 0;
      for (const Use& use : call->uses()) {
        Apply* item = is_tuple_ ? MatchApply(use.user(), kTupleGetItem) : nullptr;
        if (!item) return false;
        read[IndexOf(item)] = true;
      }
    }
    for (size_t i = 0; i < read.size(); ++i)
      if (read[i]) kept_.push_back(i);
    return kept_.size() < read.size();
  }

  Type Trim(Type type) {
    SmallVector<Type> items;
    for (size_t i : kept_) items.push_back(type->item(i));
    return items.empty() ? w_.types().TypeOf(None()) : items.size() == 1 ? items[0] : w_.types().Tuple(items);
  }

  void TrimCall(Apply* call) {
    SmallVector<std::pair<Apply*, size_t>> reads;
    for (const Use& use : call->uses())
      if (auto* item = dyn_cast<Apply>(use.user())) reads.emplace_back(item, IndexOf(item));
    call->type = Trim(call->type);
    for (auto [item, index] : reads) {
      kept_.size() == 1 ? Workspace::Replace(item, call)
                        : item->SetOperand(1, w_.Int(llvm::find(kept_, index) - kept_.begin()));
    }
  }

  void TrimReturn(FuncGraph* block) {
    Node* result = block->result();
    if (IsJump(result) || result->type->is_never() || (block->tail() && IsTailRecursion(block->tail())))
      return;
    w_.MoveTo(block);
    w_.location = result->location;
    SmallVector<Node*> items;
    for (size_t i : kept_) items.push_back(w_.Item(result, i));
    block->SetResult(items.empty() ? w_.Const(None()) : items.size() == 1 ? items[0] : w_.Tuple(items));
  }

  Workspace& w_;
  const Function& function_;
  FuncGraph* graph_;
  bool is_tuple_;
  SmallVector<size_t> kept_;
};

}  // namespace

bool PropagateArguments(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions()) {
    for (FuncGraph* block : function.blocks) changed |= PropagateInto(w, block);
    // Inner loops first: a loop's parameter looks invariant only once those of the blocks inside it are gone.
    for (FuncGraph* block : llvm::reverse(function.blocks))
      changed |= w.StartsCycle(block) && PropagateInto(w, block);
  }
  return changed;
}

bool SplitTuples(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions()) {
    for (FuncGraph* graph : llvm::drop_begin(function.blocks, w.IsRoot(function.graph))) {
      for (size_t i = 0; i < graph->parameters().size();) {
        Type type = graph->parameters()[i]->type;
        if (type->is_aggregate() && graph->parameters().size() + type->items().size() <= kMaxParameters) {
          SplitParameter(w, graph, i);
          changed = true;
        } else {
          ++i;
        }
      }
    }
  }
  return changed;
}

bool RemoveDeadResults(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions()) changed |= ResultTrimmer(w, function).Run();
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
