#include "optimizer/workspace.h"

#include "ir/blocks.h"
#include "ops/ops.h"

namespace sorus {

size_t Function::size() const {
  return llvm::sum_of(llvm::map_range(blocks, [](const FuncGraph* block) { return block->body().size(); }));
}

Workspace::Workspace(Module& module, bool strict_fp) : GraphBuilder(module), strict_fp_(strict_fp) {
  if (module.roots.size() > 1) {
    // The IR's parser makes every function a root. Drop those that the entry reaches, so that a module
    // optimises alike whether or not it went through text.
    llvm::DenseSet<FuncGraph*> reached(llvm::from_range, ReachableGraphs(module.roots[0]));
    reached.erase(module.roots[0]);
    llvm::erase_if(module.roots, [&](FuncGraph* root) { return reached.contains(root); });
  }
  for (FuncGraph* graph : ReachableGraphs(module.roots)) {
    if (graph->is_block()) continue;
    RenameRepeatedSymbols(graph);
    Flatten(graph);
  }
  Refresh();
}

void Workspace::RenameRepeatedSymbols(FuncGraph* function) {
  SymbolSet seen;
  Substitution renamed;
  WalkBinders(function, [&](Node* node, ArrayRef<const Atom*> bound, const SymbolSet&) {
    for (const Atom* symbol : bound)
      if (!seen.insert(symbol).second) renamed.Refresh(*symbol);
    node->type = renamed(types(), node->type);
  });
}

void Workspace::Flatten(FuncGraph* function) {
  Regions regions(function);
  llvm::SmallDenseMap<const Apply*, FuncGraph*, 8> joins;
  for (FuncGraph* block : regions.all()) {
    Apply* opener = regions.opener(block);
    if (!opener) continue;
    FuncGraph*& join = joins[opener];
    if (!join) {
      join = module().NewBlock("join", function);
      join->location = opener->location;
      module().AddParameter(join, opener->name, opener->type);
    }
    if (!IsJump(block->result()) && !block->result()->type->is_never()) Jump(block, join, block->result());
  }
  if (joins.empty()) return;
  for (FuncGraph* block : regions.all()) {
    // From the end, so that each application moves once.
    for (auto at = block->body().rbegin(); at != block->body().rend(); ++at) {
      FuncGraph* join = joins.lookup(&*at);
      if (!join) continue;
      while (&block->body().back() != &*at) join->Insert(&*std::next(at.getReverse()));
      join->SetResult(block->result());
      at->ReplaceUsesWith(join->parameters()[0]);
      at->name = {};
      block->SetResult(&*at);
    }
  }
}

void Workspace::Refresh() {
  for (Apply* end : std::exchange(ends_, {})) {
    FuncGraph* block = end->parent();
    if (!block) continue;
    block->SetResult(end);
    while (&block->body().back() != end) block->body().back().Erase();
  }
  ArrayRef<FuncGraph*> graphs = module().Sweep();
  facts_.resize(module().node_count());
  for (auto [index, graph] : llvm::enumerate(graphs)) facts_[graph->id()] = {static_cast<uint32_t>(index)};
  functions_.clear();
  llvm::SmallDenseMap<const FuncGraph*, size_t, 16> places;
  for (FuncGraph* graph : graphs) {
    if (!graph->is_block()) places[graph] = functions_.size(), functions_.push_back({graph});
    functions_[places[graph->function()]].blocks.push_back(graph);
    Place(graph);
  }
}

void Workspace::Place(FuncGraph* graph) {
  SmallVector<FuncGraph*, 4> before;
  for (const Use& use : graph->uses()) {
    FuncGraph* from = use.user()->parent();
    GoesBack(from, graph) ? void(facts_[graph->id()].cycle = true) : before.push_back(from);
  }
  if (IsJump(graph->result())) graph->result()->type = graph->function()->type;
  if (!graph->is_block()) return;
  SORUS_ASSERT(!before.empty(), "a block that is reached has a predecessor before it");
  // Finds the immediate dominator. Starting from the latest predecessor keeps this linear when each block of
  // a long chain may jump to the same exit.
  llvm::sort(before, [&](FuncGraph* a, FuncGraph* b) { return order(a) > order(b); });
  FuncGraph* dominator = before[0];
  for (FuncGraph* other : before) {
    while (other != dominator) {
      FuncGraph*& later = order(other) > order(dominator) ? other : dominator;
      later = later->parent();
    }
  }
  graph->SetParent(dominator);
  graph->type = nullptr;
}

SmallVector<Apply*> Workspace::ApplicationsOf(const Primitive& primitive) const {
  SmallVector<Apply*> all;
  for (const Use& use : module().Const(&primitive)->uses())
    if (Apply* apply = MatchApply(use.user(), primitive); apply && apply->parent()) all.push_back(apply);
  return all;
}

Node* Workspace::Respell(Node* value, Type type) {
  return CanStandFor(value->type, type) ? value : Emit(kBind, value, type);
}

void Workspace::Replace(Apply* old, Node* value) {
  SORUS_ASSERT(value && value != old, "an application is replaced by another value");
  if (isa<Apply>(value) && value->name.empty()) value->name = old->name;
  old->ReplaceUsesWith(value);
  old->Erase();
}

Apply* Workspace::Redirect(Apply* call, Node* callee, ArrayRef<Node*> operands) {
  MoveBefore(call);
  Apply* redirected = Emit(callee, operands, call->type);
  Replace(call, redirected);
  return redirected;
}

Apply* Workspace::Jump(FuncGraph* from, FuncGraph* to, ArrayRef<Node*> arguments) {
  MoveTo(from);
  location = to->location;
  Apply* jump = Emit(to, arguments, from->function()->type);
  from->SetResult(jump);
  return jump;
}

void Workspace::MoveToStart(FuncGraph* block) {
  MoveTo(block, block->body().empty() ? nullptr : &block->body().front());
  location = block->location;
}

Status Workspace::CheckSizes(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  if (!op || (op->scalar && apply.type->is_scalar())) return Ok();
  SmallVector<Node*, 4> operands = apply.operands();
  InferContext cx(types(), *op, operands);
  SORUS_CHECK(op->infer(cx));
  return Ok();
}

void Workspace::Retype(Apply* apply, const Substitution& substitution) {
  if (substitution.empty()) return;
  apply->type = substitution(types(), apply->type);
  // Sizes that are now known to clash are behind a check that must fail.
  if (Status status = CheckSizes(*apply); !status.ok()) {
    MoveBefore(apply);
    EndAt(Emit(kRaise, {Const(StringRef("ValueError")), Const(StringRef(status.error()->message))},
               types().Never()));
  }
}

bool CanStandFor(Type value, Type old) {
  if (value == old) return true;
  if (old->is_scalar())
    return value->is_scalar() && value->number_type() == old->number_type() && !old->literal() &&
           !old->is_symbolic();
  return old->is_aggregate() && value->is(old->compound()) &&
         llvm::equal(value->items(), old->items(), CanStandFor);
}

bool IsView(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && apply.type->is_tensor() && (op->write_back || op == &kIota);
}

bool IsWrite(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && op->writes;
}

bool IsStore(const Apply& apply) {
  return IsWrite(apply) || apply.is(kRefStore) || apply.is(kRefTake) || apply.is(kPublish);
}

bool MayOverflow(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && op->scalar && apply.type->is_scalar() && EffectOf(apply) == Effect::kMayFail;
}

bool IsSmall(Dim dim) {
  constexpr uint32_t kMaxSize = 24;
  uint32_t size = 0;
  for (const Term& term : dim.terms())
    for (const Atom* factor : term.factors) size += factor->size;
  return !dim.is_unknown() && size <= kMaxSize;
}

bool HasSmallDims(Type type) {
  bool small = true;
  if (type->is_symbolic()) ForEachDim(type, [&](Dim dim) { small &= dim.is_unknown() || IsSmall(dim); });
  return small;
}

SmallVector<Apply*, 4> Callers(const FuncGraph* graph) {
  SmallVector<Apply*, 4> callers;
  for (const Use& use : graph->uses()) callers.push_back(cast<Apply>(use.user()));
  return callers;
}

FuncGraph* CalledFunction(const Apply& apply) {
  auto* graph = dyn_cast<FuncGraph>(apply.callee());
  return graph && !graph->is_block() ? graph : nullptr;
}

CallEffects::CallEffects(const Workspace& w) {
  auto effect_of = [&](const Function& function) {
    Effect most = Effect::kMayFail;
    for (const FuncGraph* block : function.blocks) {
      if (w.StartsCycle(block)) return Effect::kOrdered;
      for (const Apply& apply : block->body()) {
        if (!IsJump(&apply)) most = std::max(most, (*this)(apply));
        if (most == Effect::kOrdered) return most;
      }
    }
    return most;
  };
  for (const Function& function : llvm::reverse(w.functions()))
    if (!function.graph->unused()) functions_.try_emplace(function.graph, effect_of(function));
}

Binders BindersOf(const Function& function) {
  Binders binders;
  auto note = [&](Node* node) {
    if (!node->type->newest_local()) return;
    ForEachBareSymbol(node->type, [&](const Atom& symbol) {
      if (symbol.is_local()) binders.try_emplace(&symbol, node);
    });
  };
  for (FuncGraph* block : function.blocks) {
    llvm::for_each(block->parameters(), note);
    for (Apply& apply : block->body())
      if (!IsJump(&apply)) note(&apply);
  }
  return binders;
}

SmallVector<const Atom*> SymbolsBoundIn(ArrayRef<FuncGraph*> blocks) {
  Function scope{blocks[0]->function()};
  for (FuncGraph* outer = blocks[0]->parent(); outer; outer = outer->parent()) scope.blocks.push_back(outer);
  std::ranges::reverse(scope.blocks);
  llvm::append_range(scope.blocks, blocks);
  SmallVector<const Atom*> symbols;
  for (auto [symbol, binder] : BindersOf(scope))
    if (llvm::is_contained(blocks, binder->parent())) symbols.push_back(symbol);
  llvm::sort(symbols, [](const Atom* a, const Atom* b) { return a->id < b->id; });
  return symbols;
}

}  // namespace sorus
