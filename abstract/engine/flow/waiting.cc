#include "abstract/engine/flow/waiting.h"

#include "ir/blocks.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SetOperations.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

struct Loop {
  explicit Loop(FuncGraph* header) {
    for (const Use& use : header->uses())
      if (Encloses(header, use.user()->parent())) latches.push_back(use.user()->parent());
    blocks.insert_range(BlocksOfLoop(header, latches));
    for (FuncGraph* block : blocks)
      if (const Apply* branch = MatchApply(block->result(), kSwitch))
        if (Leaves(branch->operand(1)) || Leaves(branch->operand(2))) exits.push_back(block->tail());
  }
  bool Leaves(Node* target) const { return !blocks.contains(MatchBlock(target)); }
  /// What the only latch passes for a parameter of the header, or else null.
  Node* NextValueOf(Node* node) const {
    if (latches.size() != 1) return nullptr;
    const Apply* jump = latches[0]->tail();
    const FuncGraph* header = MatchBlock(jump->callee());
    if (!header || !isa<Parameter>(node) || node->parent() != header) return nullptr;
    return jump->operand(llvm::find(header->parameters(), node) - header->parameters().begin());
  }

  SmallVector<FuncGraph*> latches;
  llvm::SmallSetVector<FuncGraph*, 8> blocks;
  SmallVector<Apply*> exits;
};

bool IsBool(Type type) { return type->is_scalar() && type->dtype() == DType::kBool; }

/// What some applications do to boxed objects, with the graphs that they call.
struct Accesses {
  explicit Accesses(ArrayRef<Apply*> applications) {
    SmallVector<FuncGraph*> callees;
    for (Apply* apply : applications) {
      Note(*apply);
      for (const Use& input : apply->inputs())
        if (auto* graph = dyn_cast<FuncGraph>(input.get()); graph && !IsJump(apply)) callees.push_back(graph);
    }
    for (FuncGraph* graph : ReachableGraphs(callees)) {
      is_complete &= graph->result() != nullptr;
      for (const Apply& apply : graph->body()) Note(apply);
    }
  }
  void Note(const Apply& apply) {
    const OpDef* op = OperatorOf(&apply);
    is_repeatable &= !op || op->effect <= Effect::kMayFail;
    if (apply.is(kRefLoad) || apply.is(kRefTake) || apply.is(kRefStore))
      (apply.is(kRefStore) ? stored : loaded)
          .insert({apply.operand(0)->type->object(), *apply.operand(1)->integer()});
  }

  llvm::DenseSet<std::pair<const ObjectType*, int64_t>> loaded, stored;
  bool is_complete = true;    // False if a callee is still being analysed.
  bool is_repeatable = true;  // No operator has an effect of its own.
};

/// Whether each test that leaves a typed loop gives the same on every trip. The tests may also read bools
/// that the loop carries, as in `while not done: done = self.stop`. `flags` gets each of those, with its next
/// value.
bool HasSteadyExits(const Loop& loop, Watermark start, SmallVectorImpl<std::pair<Node*, Node*>>& flags) {
  llvm::SetVector<Node*> inputs;
  for (Apply* exit : loop.exits) inputs.insert(exit->operand(0));
  SmallVector<Apply*> tests, all;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Node* node = inputs[i];
    if (node->id() < start.nodes) continue;
    if (auto* apply = dyn_cast<Apply>(node)) {
      if (apply->is(kSize) && apply->type->newest_local() > start.atoms) return false;
      for (const Use& input : apply->inputs()) inputs.insert(input.get());
      tests.push_back(apply);
    } else if (const FuncGraph* block = MatchBlock(node)) {
      ForEachInput(*block, [&](Node* input) { inputs.insert(input); });
    } else if (Node* next = loop.NextValueOf(node); next && IsBool(node->type)) {
      flags.emplace_back(node, next);
      inputs.insert(next);
    } else if (isa<Parameter>(node) && !inputs.contains(node->parent())) {
      return false;
    }
  }
  Accesses test(tests);
  if (!test.is_complete || !test.is_repeatable) return false;
  if (test.loaded.empty()) return true;
  for (FuncGraph* block : loop.blocks) llvm::append_range(all, llvm::make_pointer_range(block->body()));
  Accesses trip(all);
  return trip.is_complete && !llvm::set_intersects(test.loaded, trip.stored);
}

/// Whether an exit in the source is neither that of `while True`, nor that of a `for`, which calls a cursor.
bool TestsAValue(const Apply* exit) {
  const auto* test = dyn_cast<Apply>(exit->operand(0));
  return test && !isa<Apply>(test->callee()) && !(test->size() == 1 && test->operand(0)->literal<Number>());
}

/// Whether the source computes each exit's test from numbers that it had before the loop, as `while n > 0`
/// does. No other thread can change those, so the loop is just as endless in CPython.
bool TestsOnlyNumbers(const Loop& source, function_ref<bool(Node*)> is_number) {
  llvm::SetVector<Node*> inputs;
  for (Apply* exit : source.exits) inputs.insert(exit->operand(0));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->literal<Number>()) continue;
    if (!is_number(inputs[i])) return false;
    auto* apply = dyn_cast<Apply>(inputs[i]);
    if (!source.blocks.contains(inputs[i]->parent())) continue;
    if (!apply || !isa<Constant>(apply->callee())) return false;
    inputs.insert_range(apply->operands());
  }
  return true;
}

}  // namespace

void RefuseWaiting(GraphBuilder& b, FuncGraph* source, FuncGraph* header, Watermark start,
                   function_ref<bool(Node*)> is_number) {
  if (TestsOnlyNumbers(Loop(source), is_number)) return;
  Loop loop(header);
  llvm::scope_exit restore([&, block = b.graph()] { b.MoveTo(block); });
  llvm::SaveAndRestore location(b.location);
  auto require = [&](Node* ends) {
    StringRef message = "unsupported: a loop that waits for another thread or a signal handler";
    b.Emit(kCheck, {ends, b.Text(kRefusal), b.Text(message)}, b.types().TypeOf(None()));
  };
  if (loop.latches.empty()) return;
  if (loop.exits.empty()) {
    // Its tests have folded, as `while not queue` does if the list came in empty.
    if (source->library || llvm::none_of(Loop(source).exits, TestsAValue)) return;
    for (FuncGraph* latch : loop.latches) {
      b.MoveBefore(latch->tail());
      b.location = header->location;
      require(b.Const(Number::Bool(false)));
    }
    return;
  }
  // A trip that reaches the last exit has passed all the others.
  Apply* last = loop.exits[0];
  for (Apply* exit : loop.exits)
    if (Encloses(last->parent(), exit->parent())) last = exit;
  auto precedes = [&](Apply* exit) { return Encloses(exit->parent(), last->parent()); };
  SmallVector<std::pair<Node*, Node*>> flags;
  if (!llvm::all_of(loop.exits, precedes) || !HasSteadyExits(loop, start, flags)) return;
  if (!flags.empty()) {
    // A trip that passes every exit and changes no flag is repeated for ever.
    if (!Encloses(last->parent(), loop.latches[0])) return;
    b.MoveBefore(loop.latches[0]->tail());
    b.location = header->location;
    Node* changes = b.Const(Number::Bool(false));
    for (auto [flag, next] : flags)
      changes = b.Compute("or", {changes, b.Compute("not_equal", {flag, next})});
    return require(changes);
  }
  b.MoveBefore(last);
  require(b.Compute("equal", {last->operand(0), b.Const(Number::Bool(loop.Leaves(last->operand(1))))}));
}

}  // namespace sorus::engine
