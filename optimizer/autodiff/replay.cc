#include "optimizer/autodiff/replay.h"

#include "ir/blocks.h"
#include "ops/markers.h"
#include "optimizer/autodiff/autodiff.h"

namespace sorus::autodiff {
namespace {

/// Builds the function that reverses one trip. It takes the loop's symbols, its counters, the `inputs` and
/// the cotangents of its active values after the trip. It gives those cotangents before the trip.
class TripReverser {
 public:
  TripReverser(Workspace& w, const Replay& loop)
      : w_(w), b_(w.module()), loop_(loop), header_(loop.blocks[0]), inside_(llvm::from_range, loop.blocks) {
    for (Node* value : loop.needed)
      if (!inside_.contains(value->parent()) && !IsSize(value)) inputs.push_back(value);
  }

  FuncGraph* Run() {
    trip_ = w_.module().NewFunction(Str(header_->name, ".trip"));
    trip_->location = b_.location = header_->location;
    b_.MoveTo(trip_);
    for (const Atom* symbol : loop_.symbols)
      w_.module().AddParameter(trip_, "", w_.types().Int(symbol->self));
    for (const Replay::Counter& counter : loop_.counters) CopyParameter(trip_, counter.parameter);
    for (Node* value : inputs) CopyParameter(trip_, value);
    SmallVector<Node*> cotangents, watches;
    SmallVector<Type> types;
    for (Node* value : loop_.active) {
      types.push_back(TangentType(w_.types(), value->type));
      cotangents.push_back(w_.module().AddParameter(trip_, value->name, types.back()));
      watches.push_back(b_.Emit(kWatch, CopyOf(value), value->type));
      copies_[value] = watches.back();
    }
    trip_->type = w_.types().Tuple(types);

    FuncGraph* end = CopyBlocks();
    b_.MoveTo(end);
    // A value from before the loop is seeded with its cotangent so far, so the trip adds to that in place.
    for (auto [i, cotangent] : llvm::enumerate(cotangents))
      b_.Emit(kSeed, {i < end->parameters().size() ? end->parameters()[i] : watches[i], cotangent},
              w_.Const(None())->type);
    Apply* gradient = b_.Emit(kGradient, watches, trip_->type);
    end->SetResult(gradient);
    ExpandGradient(w_, gradient, /*is_replay=*/true);
    DropUnneeded();
    return trip_;
  }

  SmallVector<Node*> inputs;

 private:
  static bool IsSize(const Node* value) { return value->type->is_scalar() && value->type->is_symbolic(); }

  void CopyParameter(FuncGraph* graph, const Node* original) {
    copies_[original] = w_.module().AddParameter(graph, original->name, original->type);
  }

  /// What has not been copied comes from before the trip, and is either a size or not needed.
  Node* CopyOf(Node* node) {
    if (isa<Constant>(node)) return node;
    if (node->type->literal()) return b_.Const(*node->type->literal());
    if (Node* copy = copies_.lookup(node)) return copy;
    if (IsSize(node) && loop_.needed.contains(node))
      return b_.Size(node->type->value(), node->type->number_type());
    return unneeded_.emplace_back(
        b_.Emit(kUndefined, {}, IsSize(node) ? Loosen(w_.types(), node->type) : node->type));
  }

  FuncGraph* BlockFor(const FuncGraph* block) const { return cast<FuncGraph>(copies_.lookup(block)); }

  /// Gives the block that stands for the header of the next trip. It has the active parameters.
  FuncGraph* CopyBlocks() {
    copies_[header_] = trip_;
    FuncGraph* last = nullptr;  // Dominates the latches.
    for (FuncGraph* block : loop_.blocks) {
      if (block->tail()->callee() == header_) {
        if (!last) last = block;
        while (!Encloses(last, block)) last = last->parent();
      }
      if (block == header_) continue;
      FuncGraph* copy = w_.module().NewBlock(block->name, BlockFor(block->parent()));
      copy->location = block->location;
      copies_[block] = copy;
      for (Parameter* parameter : block->parameters()) CopyParameter(copy, parameter);
    }
    FuncGraph* end = w_.module().NewBlock("end", BlockFor(last));
    end->location = header_->location;
    for (Parameter* parameter : header_->parameters())
      if (loop_.active.contains(parameter)) w_.module().AddParameter(end, parameter->name, parameter->type);
    for (FuncGraph* block : loop_.blocks) {
      b_.MoveTo(BlockFor(block));
      for (Apply& apply : block->body()) {
        b_.location = apply.location;
        // The forward pass has passed the checks.
        if (!apply.is(kCheck)) &apply == block->tail() ? CopyJump(apply, end) : CopyApplication(apply);
      }
    }
    return end;
  }

  void CopyApplication(Apply& apply) {
    SmallVector<Node*> operands = llvm::map_to_vector(apply.operands(), [&](Node* x) { return CopyOf(x); });
    Apply* copy = b_.Emit(apply.callee(), operands, apply.type);
    copy->name = apply.name;
    copies_[&apply] = copy;
    if (!loop_.needed.contains(&apply)) unneeded_.push_back(copy);
  }

  void CopyJump(const Apply& jump, FuncGraph* end) {
    SmallVector<FuncGraph*, 2> targets = Targets(jump);
    llvm::erase_if(targets, [&](const FuncGraph* target) { return !inside_.contains(target); });
    if (targets.size() == 2) {
      SmallVector<Node*> operands{CopyOf(jump.operand(0)), BlockFor(targets[0]), BlockFor(targets[1])};
      return b_.graph()->SetResult(b_.Emit(kSwitch, operands, trip_->type));
    }
    SmallVector<Node*> arguments;
    for (auto [i, parameter] : llvm::enumerate(targets[0]->parameters()))
      if (targets[0] != header_ || loop_.active.contains(parameter))
        arguments.push_back(CopyOf(jump.operand(i)));
    JumpTo(b_, targets[0] == header_ ? end : BlockFor(targets[0]), arguments);
  }

  /// The copies that no slope needs were there only to be reversed. They may lack their operands.
  void DropUnneeded() {
    for (Apply* apply : llvm::reverse(unneeded_)) {
      SORUS_ASSERT(llvm::all_of(apply->uses(), [](const Use& use) { return IsJump(use.user()); }),
                   "an adjoint rule asks for the same values each time");
      b_.MoveBefore(apply);
      if (!apply->unused()) apply->ReplaceUsesWith(b_.Emit(kUndefined, {}, apply->type));
      apply->Erase();
    }
  }

  Workspace& w_;
  GraphBuilder b_;
  const Replay& loop_;
  FuncGraph *header_, *trip_ = nullptr;
  llvm::DenseSet<const FuncGraph*> inside_;
  llvm::DenseMap<const Node*, Node*> copies_;
  SmallVector<Apply*> unneeded_;
};

}  // namespace

void Replay::Reverse(Workspace& w, Memory& memory, Cotangents& cotangents) const {
  if (active.empty()) return;
  FuncGraph* here = w.graph();
  TripReverser reverser(w, *this);
  FuncGraph* trip = reverser.Run();
  w.MoveTo(here);
  w.location = blocks[0]->location;

  SmallVector<Node*> operands, state;
  for (const Atom* symbol : symbols)
    operands.push_back(w.Size(memory.Spell(w.types().Int(symbol->self))->value()));
  SmallVector<Node*> inputs =
      llvm::map_to_vector(reverser.inputs, [&](Node* x) { return memory.ValueOf(x); });
  Node* first = memory.ValueOf(counters[0].first);
  for (const Counter& counter : counters) state.push_back(w.Cast(memory.ValueOf(counter.end), kPyInt));
  for (Node* value : active) state.push_back(cotangents.TakeOrZero(value));
  Type result = memory.Spell(trip->type);

  FuncGraph* header = w.module().NewBlock(Str(blocks[0]->name, ".back"), here);
  header->location = w.location;
  for (const Counter& counter : counters)
    w.module().AddParameter(header, counter.parameter->name, w.types().Int());
  for (auto [value, type] : llvm::zip(active, result->items()))
    w.module().AddParameter(header, value->name, type);
  JumpTo(w, header, state);
  w.MoveTo(header);
  ArrayRef<Parameter*> positions = header->parameters().take_front(counters.size()),
                       sums = header->parameters().drop_front(counters.size());
  auto [again, done] = Branch(
      w, counters[0].step > 0 ? w.Call(kLess, {first, positions[0]}) : w.Call(kLess, {positions[0], first}));
  w.MoveTo(again);
  state.clear();
  for (auto [counter, position] : llvm::zip(counters, positions))
    state.push_back(w.Call(kAdd, {position, w.Int(-counter.step)}));
  llvm::append_range(operands, llvm::concat<Node* const>(state, inputs));
  llvm::append_range(operands, sums);
  llvm::append_range(state, w.Items(w.Emit(trip, operands, result)));
  JumpTo(w, header, state);

  w.MoveTo(done);
  for (auto [value, sum] : llvm::zip(active, sums)) cotangents.Add(value, sum);
}

}  // namespace sorus::autodiff
