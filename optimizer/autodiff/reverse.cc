// Reverse mode. Each block gets a reverse, whose parameters are the cotangents of the active values that are
// live at the block's end, and which goes on to the reverse of the block that ran before it. A loop that can
// be replayed (replay.h) is reversed as a whole instead.
#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/cotangents.h"
#include "optimizer/autodiff/cycles.h"
#include "optimizer/autodiff/replay.h"

namespace sorus::autodiff {
namespace {

constexpr Diag<> kLateWatch{"misplaced-marker",
                            "the watches of a gradient must be in one block, outside of loops"};

using Values = llvm::SmallSetVector<Node*, 4>;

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
           const Pullbacks& pullbacks, Tape& tape, FuncGraph* function, const Joins& joins)
      : w_(w),
        active_(active),
        contagion_(contagion),
        shadows_(shadows),
        pullbacks_(pullbacks),
        tape_(tape),
        function_(function),
        joins_(joins) {
    // A block that cannot reach the end raises, and so is never reversed.
    blocks_.insert(joins.end);
    for (size_t i = 0; i < blocks_.size(); ++i) blocks_.insert_range(joins.sources.lookup(blocks_[i]));
    for (FuncGraph* block : blocks_)
      for (Apply& apply : block->body())
        for (size_t i = 0; i < apply.size(); ++i)
          if (active.Carries(apply, i)) MarkLive(apply.operand(i), block);
    replays_ = FindReplays(w, active, joins, function);
  }

  /// The backward pass takes the marker's place.
  void RunInPlace(Apply* marker, FuncGraph* rest, bool is_replay) {
    FindLasting();
    if (is_replay) lasting_.repeated = run_once_;
    FuncGraph* start = NewReverses(function_);
    w_.MoveTo(joins_.end);
    JumpTo(w_, start, {});
    marker->ReplaceUsesWith(w_.module().AddParameter(rest, "gradient", marker->type));
    SmallVector<Node*> inputs = marker->operands();
    marker->Erase();
    return Run({}, inputs, [&](Node* results) { JumpTo(w_, rest, results); });
  }

  void RunAsFunction(const Pullback& pullback) {
    SmallVector<Node*> given{joins_.end->result()}, inputs;
    given.append(pullback.gathered);
    for (Node* value : given) MarkLive(value, joins_.end);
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
      if (block != value->parent() && live_[block].insert(value)) work.append(joins_.sources.lookup(block));
    }
  }

  void FindLasting() {
    run_once_.insert_range(blocks_);
    for (FuncGraph* block = joins_.end; block; block = block->parent()) lasting_.blocks.insert(block);
    for (const std::vector<FuncGraph*>& cycle : CyclesAmong(blocks_.getArrayRef())) {
      for (FuncGraph* block : cycle) {
        lasting_.blocks.erase(block);
        run_once_.erase(block);
      }
    }
    std::vector<FuncGraph*> all = BlocksOf(function_);
    for (auto [symbol, binder] : BindersOf({function_, {all.begin(), all.end()}}))
      if (lasting_.Has(binder)) lasting_.symbols.insert(symbol);
  }

  FuncGraph* NewReverses(FuncGraph* function) {
    llvm::DenseSet<const FuncGraph*> replayed;
    for (const auto& [_, loop] : replays_) replayed.insert_range(loop.blocks);
    blocks_.remove_if([&](const FuncGraph* block) { return replayed.contains(block); });
    for (FuncGraph* block : blocks_) {
      reverses_[block] = w_.module().NewBlock(Str(block->name, ".back"), function);
      reverses_[block]->location = block->location;
    }
    return reverses_[joins_.end];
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
    for (auto [entry, restored] : kept_) {
      Node* passed = PassToEnd(w_, joins_, entry);
      w_.MoveBefore(restored);
      Workspace::Replace(restored, w_.Respell(passed, restored->type));
    }
    std::vector<FuncGraph*> all = BlocksOf(reverses_[joins_.end]);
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

    const Apply* jump = block == joins_.end ? nullptr : block->tail();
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

    SmallVector<FuncGraph*, 2> sources = joins_.sources.lookup(block);
    if (auto loop = replays_.find(block); loop != replays_.end()) {
      loop->second.Reverse(w_, memory, cotangents);
      sources = {loop->second.preheader};
    }
    SmallVector<Node*> passed = sources.empty() ? SmallVector<Node*>(inputs) : Crossing(*sources[0]->tail());
    for (Node*& value : passed) value = cotangents.TakeOrZero(value);
    if (sources.empty()) {
      finish(w_.Tuple(passed));
    } else {
      Node* from = sources.size() > 1 ? memory.ValueOf(block->parameters().back()) : nullptr;
      Dispatch(w_, from, sources.size(), [&](size_t i) { JumpTo(w_, reverses_[sources[i]], passed); });
    }
    if (std::optional<Saved> saved = memory.Close())
      run_once_.contains(block) ? kept_.push_back(*saved) : tape_.Connect(*saved);
    w_.Jump(prologue, body, {});
  }

  Workspace& w_;
  const Activity& active_;
  const Contagion& contagion_;
  Shadows& shadows_;
  const Pullbacks& pullbacks_;
  Tape& tape_;
  FuncGraph* function_;
  const Joins& joins_;
  llvm::SetVector<FuncGraph*> blocks_;
  llvm::DenseMap<const FuncGraph*, Values> live_;  // At the start of each block.
  llvm::DenseMap<const FuncGraph*, FuncGraph*> reverses_;
  Replays replays_;
  Lasting lasting_;
  /// The blocks that run at most once before the backward pass, and what they have saved. That needs no tape.
  llvm::DenseSet<const FuncGraph*> run_once_;
  SmallVector<Saved> kept_;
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

void ExpandGradient(Workspace& w, Apply* marker, bool is_replay) {
  FuncGraph *end = marker->parent(), *root = end->function(), *rest = nullptr;
  FuncGraph* start = StartOf(*marker);
  if (!start) throw kLateWatch().At(marker->location);
  std::unordered_map<const FuncGraph*, Joins> joins;
  Activity active(w, root, {.start = kWatch, .is_reverse = true}, [&](FuncGraph* function) {
    joins[function].end = function == root ? end : JoinReturns(w, function);
    NumberSources(w, function, joins[function]);
  });
  joins[root].sources.erase(start);
  Contagion contagion(active, end);
  Shadows shadows(w, active);
  Pullbacks pullbacks;
  for (FuncGraph* function : active.functions().drop_front())
    pullbacks[function] = Declare(w, active, function);

  Tape tape(w);
  SmallVector<FuncGraph*> functions(active.functions());
  for (FuncGraph* function : active.functions()) {
    Reverser reverser(w, active, contagion, shadows, pullbacks, tape, function, joins[function]);
    if (function == root) rest = SplitOff(w, end, marker);
    function == root ? reverser.RunInPlace(marker, rest, is_replay)
                     : reverser.RunAsFunction(pullbacks[function]);
    if (function != root) functions.push_back(pullbacks[function].graph);
  }
  for (FuncGraph* function : active.functions()) Consume(w, active, function);
  tape.Thread(functions);
}

}  // namespace sorus::autodiff
