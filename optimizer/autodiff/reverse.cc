// Reverse mode. Each block gets a reverse, whose parameters are the cotangents of the active values that are
// live at the block's end, and which goes on to the reverse of the block that ran before it.
#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/cotangents.h"
#include "optimizer/autodiff/cycles.h"

namespace sorus::autodiff {
namespace {

constexpr Diag<> kLateWatch{"misplaced-marker",
                            "the watches of a gradient must be in one block, outside of loops"};

using Values = llvm::SmallSetVector<Node*, 4>;

/// A function with one block that ends it, in which each join knows where control came from.
struct Prepared {
  FuncGraph* end = nullptr;
  /// Each block's predecessors. With several, the block's last parameter is an index into this list.
  llvm::DenseMap<const FuncGraph*, SmallVector<FuncGraph*, 2>> sources;
};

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

void NumberSources(Workspace& w, FuncGraph* function, Prepared& prepared) {
  for (auto blocks = BlocksOf(function); FuncGraph* block : llvm::drop_begin(blocks)) {
    SmallVector<Use*> entries(llvm::make_pointer_range(block->uses()));
    if (entries.size() > 1) w.module().AddParameter(block, "from", w.types().Int());
    for (auto [number, entry] : llvm::enumerate(entries)) {
      auto* jump = cast<Apply>(entry->user());
      if (entries.size() > 1 && jump->is(kSwitch)) {
        FuncGraph* arm = w.module().NewBlock("arm", jump->parent());
        prepared.sources[arm] = {jump->parent()};
        entry->Set(arm);
        jump = w.Jump(arm, block, {});
      }
      prepared.sources[block].push_back(jump->parent());
      if (entries.size() > 1) AddOperands(w, jump, w.Int(number));
    }
  }
}

/// Guesses whether a function only reads parts of a parameter. The caller then passes in the cotangent so far
/// for the pullback to add to, so that a call costs what it reads, not the size of the whole.
bool IsOnlyRead(const Node* parameter, Type result) {
  CheckStack();
  Type type = parameter->type;
  if (result->is_aggregate())
    return llvm::all_of(result->items(), [&](Type item) { return IsOnlyRead(parameter, item); });
  return (type->is_tensor() || type->is_list()) &&
         (result->kind() != type->kind() || result->rank() != type->rank());
}

class Reverser {
 public:
  Reverser(Workspace& w, const Activity& active, const Contagion& contagion, Shadows& shadows,
           const Pullbacks& pullbacks, Tape& tape, FuncGraph* function, const Prepared& prepared)
      : w_(w),
        active_(active),
        contagion_(contagion),
        shadows_(shadows),
        pullbacks_(pullbacks),
        tape_(tape),
        function_(function),
        prepared_(prepared) {
    // A block that cannot reach the end raises, and so is never reversed.
    blocks_.insert(prepared.end);
    for (size_t i = 0; i < blocks_.size(); ++i) blocks_.insert_range(prepared.sources.lookup(blocks_[i]));
    for (FuncGraph* block : blocks_)
      for (Apply& apply : block->body())
        for (size_t i = 0; i < apply.size(); ++i)
          if (active.Carries(apply, i)) MarkLive(apply.operand(i), block);
  }

  /// The backward pass takes the marker's place.
  void RunInPlace(Apply* marker, FuncGraph* rest) {
    FindLasting();
    FuncGraph* start = NewReverses(function_);
    w_.MoveTo(prepared_.end);
    JumpTo(w_, start, {});
    marker->ReplaceUsesWith(w_.module().AddParameter(rest, "gradient", marker->type));
    SmallVector<Node*> inputs = marker->operands();
    marker->Erase();
    return Run({}, inputs, [&](Node* results) { JumpTo(w_, rest, results); });
  }

  void RunAsFunction(const Pullback& pullback) {
    SmallVector<Node*> given{prepared_.end->result()}, inputs;
    given.append(pullback.gathered);
    for (Node* value : given) MarkLive(value, prepared_.end);
    llvm::copy_if(function_->parameters(), std::back_inserter(inputs),
                  [&](Node* parameter) { return active_(parameter); });
    FuncGraph* start = NewReverses(pullback.graph);
    SmallVector<Node*> arguments(pullback.graph->parameters());
    w_.MoveTo(pullback.graph);
    JumpTo(w_, start, arguments);
    return Run(given, inputs, [&](Node* results) { w_.graph()->SetResult(results); });
  }

 private:
  void MarkLive(Node* value, FuncGraph* user) {
    for (SmallVector<FuncGraph*> work{user}; !work.empty();) {
      FuncGraph* block = work.pop_back_val();
      if (block != value->parent() && live_[block].insert(value))
        work.append(prepared_.sources.lookup(block));
    }
  }

  void FindLasting() {
    for (FuncGraph* block = prepared_.end; block; block = block->parent()) lasting_.blocks.insert(block);
    for (const std::vector<FuncGraph*>& cycle : CyclesAmong(blocks_.getArrayRef()))
      for (FuncGraph* block : cycle) lasting_.blocks.erase(block);
    std::vector<FuncGraph*> all = BlocksOf(function_);
    for (auto [symbol, binder] : BindersOf({function_, {all.begin(), all.end()}}))
      if (lasting_.Has(binder)) lasting_.symbols.insert(symbol);
  }

  FuncGraph* NewReverses(FuncGraph* function) {
    for (FuncGraph* block : blocks_) {
      reverses_[block] = w_.module().NewBlock(Str(block->name, ".back"), function);
      reverses_[block]->location = block->location;
    }
    return reverses_[prepared_.end];
  }

  /// The values whose cotangents pass from the reverse of a jump's targets to that of its block.
  SmallVector<Node*> Crossing(const Apply& jump) {
    Values values;
    for (FuncGraph* target : Targets(jump)) {
      for (Parameter* parameter : target->parameters())
        if (active_(parameter)) values.insert(parameter);
      values.insert_range(live_[target]);
    }
    return {values.begin(), values.end()};
  }

  void Run(ArrayRef<Node*> given, ArrayRef<Node*> inputs, function_ref<void(Node*)> finish) {
    for (FuncGraph* block : blocks_) Reverse(block, given, inputs, finish);
    std::vector<FuncGraph*> all = BlocksOf(reverses_[prepared_.end]);
    MakeReducible(w_, all, [&](Type type) { return lasting_.Loosen(w_.types(), type); });
  }

  void Reverse(FuncGraph* block, ArrayRef<Node*> given, ArrayRef<Node*> inputs,
               function_ref<void(Node*)> finish) {
    FuncGraph *prologue = reverses_[block], *body = w_.module().NewBlock(prologue->name, prologue);
    w_.MoveTo(body);
    w_.location = block->location;
    Memory memory(w_, lasting_, block, prologue);
    Cotangents cotangents(w_, active_, contagion_, shadows_, pullbacks_, memory);
    SmallVector<Apply*> applications(llvm::make_pointer_range(block->body()));

    const Apply* jump = block == prepared_.end ? nullptr : block->tail();
    for (Node* value : jump ? Crossing(*jump) : SmallVector<Node*>(given)) {
      Type type = NameSizes(w_.types(), lasting_.Loosen(w_.types(), TangentType(w_.types(), value->type)));
      Node* cotangent = w_.module().AddParameter(prologue, value->name, type);
      if (jump && isa<Parameter>(value) && value->parent() == jump->callee()) {
        ArrayRef<Parameter*> parameters = value->parent()->parameters();
        value = jump->operand(llvm::find(parameters, value) - parameters.begin());
      }
      cotangents.Add(value, cotangent);
    }
    for (Apply* apply : llvm::reverse(applications)) cotangents.Reverse(*apply);

    SmallVector<FuncGraph*, 2> sources = prepared_.sources.lookup(block);
    SmallVector<Node*> passed = sources.empty() ? SmallVector<Node*>(inputs) : Crossing(*sources[0]->tail());
    for (Node*& value : passed) value = cotangents.TakeOrZero(value);
    if (sources.empty()) {
      finish(w_.Tuple(passed));
    } else {
      Node* from = sources.size() > 1 ? memory.ValueOf(block->parameters().back()) : nullptr;
      Dispatch(w_, from, sources.size(), [&](size_t i) { JumpTo(w_, reverses_[sources[i]], passed); });
    }
    memory.Close(tape_);
    w_.Jump(prologue, body, {});
  }

  Workspace& w_;
  const Activity& active_;
  const Contagion& contagion_;
  Shadows& shadows_;
  const Pullbacks& pullbacks_;
  Tape& tape_;
  FuncGraph* function_;
  const Prepared& prepared_;
  llvm::SetVector<FuncGraph*> blocks_;
  llvm::DenseMap<const FuncGraph*, Values> live_;  // At the start of each block.
  llvm::DenseMap<const FuncGraph*, FuncGraph*> reverses_;
  Lasting lasting_;
};

Pullback Declare(Workspace& w, const Activity& active, FuncGraph* function) {
  Pullback pullback{w.module().NewFunction(Str(function->name, ".back"))};
  pullback.graph->location = function->location;
  pullback.is_checkpoint = FindIn(function, kCheckpoint) != nullptr;
  auto type_for = [&](Type type) {
    return NameSizes(w.types(), Loosen(w.types(), TangentType(w.types(), type)));
  };
  w.module().AddParameter(pullback.graph, "", type_for(function->type));
  SmallVector<Type> results;
  for (Parameter* parameter : function->parameters()) {
    if (!active(parameter)) continue;
    results.push_back(type_for(parameter->type));
    if (!IsOnlyRead(parameter, function->type)) continue;
    pullback.gathered.push_back(parameter);
    w.module().AddParameter(pullback.graph, parameter->name, type_for(parameter->type));
  }
  pullback.graph->type = w.types().Tuple(results);
  return pullback;
}

/// The block that holds the `watch` markers of a gradient, where the backward pass ends. Null if they are in
/// several blocks or in a loop.
FuncGraph* StartOf(const Apply& marker) {
  FuncGraph *root = marker.parent()->function(), *start = marker.size() ? marker.operand(0)->parent() : root;
  auto is_watch = [&](Node* input) { return MatchApply(input, kWatch) && input->parent() == start; };
  auto repeats = [&](const std::vector<FuncGraph*>& cycle) { return llvm::is_contained(cycle, start); };
  if (!llvm::all_of(marker.operands(), is_watch)) return nullptr;
  return start == root || llvm::none_of(CyclesAmong(BlocksOf(root)), repeats) ? start : nullptr;
}

/// Removes the markers that this derivative has used. An outer one sees ordinary code in their place.
void Consume(Workspace& w, const Activity& active, FuncGraph* function) {
  for (Apply* apply : ApplicationsOf(function)) {
    if (apply->is(kSeed)) {
      apply->Erase();
    } else if (apply->is(kAttach) && active.depends_on_input(apply->operand(1))) {
      DropAttachment(w, apply);
    }
  }
  for (auto all = ApplicationsOf(function); Apply* apply : llvm::reverse(all))
    if (apply->is(kWatch) || (apply->is(kDetach) && active.depends_on_input(apply->operand(0))))
      Workspace::Replace(apply, apply->operand(0));
}

}  // namespace

SmallVector<Apply*> DeferredCode(Apply* attach) {
  auto first = attach->getIterator();
  while (first != attach->parent()->body().begin() && !first->is(kCotangents)) --first;
  if (!first->is(kCotangents)) return {};
  return llvm::to_vector(llvm::make_pointer_range(llvm::make_range(first, attach->getIterator())));
}

void DropAttachment(Workspace& w, Apply* attach) {
  // What is pure may have been shared with other code, and goes only if it is dead.
  for (Apply* deferred : DeferredCode(attach)) {
    w.MoveBefore(deferred);
    if (EffectOf(*deferred) == Effect::kOrdered)
      Workspace::Replace(deferred, w.Emit(kUndefined, {}, deferred->type));
  }
  Workspace::Replace(attach, attach->operand(0));
}

void ExpandGradient(Workspace& w, Apply* marker) {
  FuncGraph *end = marker->parent(), *root = end->function(), *rest = nullptr;
  FuncGraph* start = StartOf(*marker);
  if (!start) throw kLateWatch().At(marker->location);
  std::unordered_map<const FuncGraph*, Prepared> prepared;
  Activity active(w, root, {.start = kWatch, .is_reverse = true}, [&](FuncGraph* function) {
    prepared[function].end = function == root ? end : JoinReturns(w, function);
    NumberSources(w, function, prepared[function]);
  });
  prepared[root].sources.erase(start);
  Contagion contagion(active, end);
  Shadows shadows(w, active);
  Pullbacks pullbacks;
  for (FuncGraph* function : active.functions().drop_front())
    pullbacks[function] = Declare(w, active, function);

  Tape tape(w);
  SmallVector<FuncGraph*> functions(active.functions());
  for (FuncGraph* function : active.functions()) {
    Reverser reverser(w, active, contagion, shadows, pullbacks, tape, function, prepared[function]);
    if (function == root) rest = SplitOff(w, end, marker);
    function == root ? reverser.RunInPlace(marker, rest) : reverser.RunAsFunction(pullbacks[function]);
    if (function != root) functions.push_back(pullbacks[function].graph);
  }
  for (FuncGraph* function : active.functions()) Consume(w, active, function);
  tape.Thread(functions);
}

}  // namespace sorus::autodiff
