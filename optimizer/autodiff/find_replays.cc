// Which loops can be replayed, and what a replay needs.
#include "ir/blocks.h"
#include "ops/markers.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/replay.h"
#include "optimizer/loops/loops.h"

namespace sorus::autodiff {
namespace {

/// Runs an adjoint rule only to see which values it asks for.
class Probe final : public Backward {
 public:
  Probe(GraphBuilder& builder, Apply& op, function_ref<void(Node*)> ask)
      : Backward(builder, op, builder.Emit(kUndefined, {}, TangentType(builder.types(), op.type))),
        ask_(ask) {}
  Node* Take(size_t /*i*/) override { return nullptr; }

 private:
  Node* ValueOf(Node* node) override {
    ask_(node);
    return node->type->literal() ? b.Const(*node->type->literal()) : b.Emit(kUndefined, {}, node->type);
  }

  function_ref<void(Node*)> ask_;
};

/// Whether an application can be repeated, or left out, with no one the wiser.
bool IsRepeatable(const Apply& apply) {
  if (OperatorOf(&apply)) return !IsBoundary(apply) || apply.is(kStopGradient);
  return MatchBlock(apply.callee()) ||
         llvm::is_contained({&kSwitch, &kCheck, &kSize, &kBind, &kUndefined, &kMakeTuple, &kTupleGetItem,
                             &kListNew, &kListGet, &kListLength},
                            apply.primitive());
}

/// Whether it would cost more to compute a value again than to save it.
bool IsWorthSaving(const Node* value) {
  const OpDef* op = OperatorOf(value);
  return op && (op->writes || (op->kernel && Product(value->type->shape()) != 1));
}

class Finder {
 public:
  Finder(Workspace& w, const Activity& active, const Binders& binders, SmallVector<FuncGraph*> blocks)
      : w_(w), active_(active), binders_(binders), header_(blocks[0]), inside_(llvm::from_range, blocks) {
    loop_.blocks = std::move(blocks);
  }

  std::optional<Replay> Run(FuncGraph* preheader, ArrayRef<FuncGraph*> latches) {
    loop_.preheader = preheader;
    for (Parameter* parameter : header_->parameters()) {
      if (active_(parameter)) loop_.active.insert(parameter);
      if (parameter->type->is_scalar()) continue;
      bool changes_shape = false;
      ForEachSymbol(parameter->type,
                    [&](const Atom& symbol) { changes_shape |= Defines(binders_.lookup(&symbol)); });
      if (changes_shape) return std::nullopt;
    }
    for (FuncGraph* block : loop_.blocks) {
      for (Parameter* parameter : block->parameters()) Note(parameter);
      for (Apply& apply : block->body())
        if (!Visit(apply)) return std::nullopt;
    }
    if (loop_.active.empty()) return loop_;
    for (size_t i = 0; i < loop_.needed.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
      Node* value = loop_.needed[i];
      NeedSymbols(value->type);
      if (!Defines(value) || (isa<Parameter>(value) && value->parent() == header_)) continue;
      if (IsWorthSaving(value)) return std::nullopt;
      for (Node* source : SourcesOf(value)) Need(source);
    }
    return FindCounters(latches) ? std::optional(loop_) : std::nullopt;
  }

 private:
  bool Defines(const Node* node) const { return node && inside_.contains(node->parent()); }

  void Need(Node* value) {
    if (!isa<Constant>(value) && !value->type->literal()) loop_.needed.insert(value);
  }

  void NeedSymbols(Type type) {
    ForEachSymbol(type, [&](const Atom& symbol) {
      if (Node* binder = binders_.lookup(&symbol); Defines(binder)) Need(binder);
    });
  }

  /// A value that the loop defines or uses.
  void Note(Node* value) {
    ForEachSymbol(value->type, [&](const Atom& symbol) {
      if (symbol.is_local() && !Defines(binders_.lookup(&symbol))) loop_.symbols.insert(&symbol);
    });
    if (!active_(value)) return;
    // A cotangent's sizes follow from its type, except those of a list.
    value->type->is_numeric() ? NeedSymbols(value->type) : Need(value);
  }

  bool Visit(Apply& apply) {
    if (!IsRepeatable(apply)) return false;
    if (apply.is(kSwitch)) {
      auto is_inside = [&](const FuncGraph* target) { return inside_.contains(target); };
      Note(apply.operand(0));
      if (llvm::all_of(Targets(apply), is_inside)) Need(apply.operand(0));
      return true;
    }
    for (auto [i, operand] : llvm::enumerate(apply.operands())) {
      if (isa<Constant>(operand)) continue;
      Note(operand);
      if (!Defines(operand) && active_.Carries(apply, i)) loop_.active.insert(operand);
    }
    if (IsJump(&apply)) return true;
    Note(&apply);
    if (!active_(&apply) || apply.is(kBind)) return true;
    // The header runs once more than the other blocks, and that run is not reversed.
    if (apply.parent() == header_) return false;
    if (OperatorOf(&apply)) return ProbeAdjoint(apply);
    for (Node* operand : apply.operands()) Need(operand);
    return true;
  }

  bool ProbeAdjoint(Apply& apply) {
    const OpDef& op = *OperatorOf(&apply);
    if (!op.adjoint) return false;
    FuncGraph* scratch = w_.module().NewBlock("probe", apply.parent());
    GraphBuilder b(w_.module());
    b.MoveTo(scratch);
    auto ask = [&](Node* value) { Need(value); };
    Status status = Catch([&]() -> Status {
      Probe probe(b, apply, ask);
      for (size_t i = 0; i < apply.size(); ++i)
        if (active_(apply.operand(i))) op.adjoint(probe, i);
      return Ok();
    });
    while (!scratch->body().empty()) scratch->body().back().Erase();
    return status.ok();
  }

  /// False unless the header tests a counter, and all the parameters that a replay needs are counters.
  bool FindCounters(ArrayRef<FuncGraph*> latches) {
    Apply* branch = header_->tail();
    auto* test = dyn_cast<Apply>(branch->operand(0));
    bool is_found = false;
    for (auto [i, parameter] : llvm::enumerate(header_->parameters())) {
      std::optional<int64_t> step = StepOf(i, latches);
      if (!step && loop_.needed.contains(parameter)) return false;
      if (!step) continue;
      Replay::Counter counter{parameter, *step, loop_.preheader->tail()->operand(i), parameter};
      auto is_it = [&](const Node* operand) {
        const Atom* symbol = BoundSymbol(counter.parameter);
        return operand == counter.parameter ||
               (symbol && operand->type->is_scalar() && operand->type->value() == symbol->self);
      };
      if (is_found || !test || llvm::none_of(test->operands(), is_it)) {
        if (loop_.needed.contains(parameter)) loop_.counters.push_back(counter);
        continue;
      }
      is_found = true;
      // A loop by steps of 1 ends at its bound, of which later passes know more than of a last value.
      Node* bound = test->is(kLess) && std::abs(*step) == 1 ? test->operand(*step > 0 ? 1 : 0) : nullptr;
      if (bound && IsInvariant(bound) && inside_.contains(cast<FuncGraph>(branch->operand(1))))
        counter.end = bound;
      loop_.counters.insert(loop_.counters.begin(), counter);
    }
    return is_found;
  }

  /// What each trip adds to a parameter of the header, if that is a constant.
  std::optional<int64_t> StepOf(size_t index, ArrayRef<FuncGraph*> latches) const {
    const Parameter* parameter = header_->parameters()[index];
    if (!parameter->type->is_integer()) return std::nullopt;
    int64_t step = Excess(latches[0]->tail()->operand(index), parameter).low;
    auto agrees = [&](FuncGraph* latch) {
      Interval own = Excess(latch->tail()->operand(index), parameter);
      return own.low == step && own.high == step;
    };
    return step != 0 && llvm::all_of(latches, agrees) ? std::optional(step) : std::nullopt;
  }

  bool IsInvariant(Node* integer) const {
    bool varies = Defines(integer) && !MatchApply(integer, kSize);
    ForEachSymbol(integer->type, [&](const Atom& symbol) { varies |= Defines(binders_.lookup(&symbol)); });
    return !varies;
  }

  Workspace& w_;
  const Activity& active_;
  const Binders& binders_;
  FuncGraph* header_;
  llvm::DenseSet<const FuncGraph*> inside_;
  Replay loop_;
};

}  // namespace

Replays FindReplays(Workspace& w, const Activity& active, const Joins& joins, FuncGraph* function) {
  llvm::SetVector<FuncGraph*> reversed;
  reversed.insert(joins.end);
  for (size_t i = 0; i < reversed.size(); ++i) reversed.insert_range(joins.sources.lookup(reversed[i]));
  std::vector<FuncGraph*> all = BlocksOf(function);
  llvm::DenseMap<const FuncGraph*, size_t> order;
  for (auto [i, block] : llvm::enumerate(all)) order[block] = i;
  Binders binders = BindersOf({function, {all.begin(), all.end()}});

  Replays replays;
  llvm::DenseSet<const FuncGraph*> taken;
  for (FuncGraph* header : all) {
    SmallVector<FuncGraph*, 2> entries, latches;
    for (FuncGraph* source : joins.sources.lookup(header))
      (order[source] < order[header] ? entries : latches).push_back(source);
    if (latches.empty() || entries.size() > 1 || !reversed.contains(header) || taken.contains(header))
      continue;
    SmallVector<FuncGraph*> blocks = BlocksOfLoop(header, latches);
    llvm::sort(blocks, [&](FuncGraph* a, FuncGraph* b) { return order[a] < order[b]; });
    // Only the header may end the loop, except to raise.
    llvm::DenseSet<const FuncGraph*> inside(llvm::from_range, blocks);
    SmallVector<FuncGraph*> exits;
    for (FuncGraph* block : blocks)
      for (FuncGraph* target : Targets(*block->tail()))
        if (!inside.contains(target) && reversed.contains(target)) exits.push_back(target);
    if (exits.size() != 1 || !llvm::is_contained(Targets(*header->tail()), exits[0])) continue;
    if (std::optional<Replay> loop = Finder(w, active, binders, blocks).Run(entries[0], latches)) {
      taken.insert_range(blocks);
      replays[exits[0]] = std::move(*loop);
    }
  }
  return replays;
}

}  // namespace sorus::autodiff
