#include "optimizer/batching/batching.h"

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"
#include "ops/transform_rules.h"
#include "optimizer/analyses/provenance.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

/// The tensors that may have no elements to read: the undefined ones, and the parameters that they go to.
llvm::SetVector<Node*> FindUndefined(FuncGraph* function) {
  llvm::SetVector<Node*> found;
  for (Apply* apply : ApplicationsOf(function))
    if (apply->is(kUndefined) && apply->type->is_tensor()) found.insert(apply);
  for (size_t i = 0; i < found.size(); ++i)
    for (Use& use : found[i]->uses())
      if (auto* jump = dyn_cast<Apply>(use.user()); jump && MatchBlock(jump->callee()))
        found.insert(MatchBlock(jump->callee())->parameters()[&use - jump->inputs().data() - 1]);
  return found;
}

class Batcher {
 public:
  Batcher(Workspace& w, FuncGraph* function)
      : w_(w), f_(w), function_(function), size_(FindIn(function, kStackLanes)->operand(0)->type->value()) {}

  /// On failure the function is left in pieces.
  bool Run() try {
    if (!FindVarying()) return false;
    for (Node* node : varying_)
      if (isa<Parameter>(node))
        batches_[node] = w_.module().AddParameter(node->parent(), node->name, TypeFor(node));
    for (Apply* apply : ApplicationsOf(function_))
      if (!Visit(*apply)) return false;
    for (Node* node : varying_) {
      isa<Apply>(node) ? w_.MoveBefore(cast<Apply>(node)) : w_.MoveToStart(node->parent());
      node->ReplaceUsesWith(w_.Emit(kUndefined, {}, node->type));
      if (auto* apply = dyn_cast<Apply>(node)) apply->Erase();
    }
    return true;
  } catch (const Error&) {
    return false;  // A batch may be beyond a limit, such as that on ranks, which its rows are not.
  }

 private:
  /// Finds what differs among the elements, and whether all of that is numbers and tensors.
  bool FindVarying() {
    auto runs_for_each = [](const Apply& apply) { return apply.is(kPrint) || apply.is(kRefStore); };
    if (FindReachable(function_, runs_for_each)) return false;
    for (Apply* apply : ApplicationsOf(function_))
      if (apply->is(kLane)) varying_.insert(apply);
    llvm::SetVector<Node*> undefined = FindUndefined(function_);
    for (size_t i = 0; i < varying_.size(); ++i) {
      // An undefined tensor cannot be broadcast where it joins a batch, so it is a batch from the start.
      if (isa<Parameter>(varying_[i]))
        for (Node* given : SourcesOf(varying_[i]))
          if (undefined.contains(given)) varying_.insert(given);
      for (Use& use : varying_[i]->uses()) {
        auto* apply = dyn_cast<Apply>(use.user());
        if (!apply) return false;
        FuncGraph* target = MatchBlock(apply->callee());
        if (apply->is(kStackLanes) || apply->is(kCheck)) continue;
        Node* user =
            target ? static_cast<Node*>(target->parameters()[&use - apply->inputs().data() - 1]) : apply;
        const OpDef* op = OperatorOf(apply);
        if (!user->type->is_numeric() || (user->type->is_scalar() && user->type->is_symbolic()) ||
            (user->type->newest_local() && !op) || !(target || (op && op->batch)))
          return false;
        varying_.insert(user);
      }
    }
    return true;
  }

  Type TypeFor(const Node* node) {
    Shape shape{size_};
    llvm::append_range(shape, node->type->shape());
    return w_.types().Tensor(node->type->dtype(), shape);
  }

  Node* BatchOf(Node* node) { return f_.Fit(batches_.lookup_or(node, node), TypeFor(node)); }

  bool Visit(Apply& apply) {
    w_.MoveBefore(&apply);
    SmallVector<Node*> batches =
        llvm::map_to_vector(apply.operands(), [&](Node* x) { return batches_.lookup(x); });
    if (FuncGraph* target = MatchBlock(apply.callee())) {
      SmallVector<Node*> more;
      for (Node* node : varying_) {
        ArrayRef<Parameter*> parameters = target->parameters();
        if (isa<Parameter>(node) && node->parent() == target)
          more.push_back(BatchOf(apply.operand(llvm::find(parameters, node) - parameters.begin())));
      }
      AddOperands(w_, &apply, more);
    } else if (apply.is(kStackLanes)) {
      SmallVector<Node*> results;
      for (size_t i = 1; i < apply.size(); ++i) results.push_back(BatchOf(apply.operand(i)));
      Workspace::Replace(&apply, w_.Tuple(results));
    } else if (apply.is(kCheck)) {
      if (llvm::count(batches, nullptr) < std::ssize(batches)) return Check(apply);
    } else if (apply.is(kUndefined)) {
      if (varying_.contains(&apply)) batches_[&apply] = w_.Emit(kUndefined, {}, TypeFor(&apply));
    } else if (varying_.contains(&apply)) {
      Batching batching(w_, apply, batches, size_);
      Node* batch = apply.is(kLane) ? apply.operand(0) : OperatorOf(&apply)->batch(batching);
      if (!batch) return false;
      batches_[&apply] = f_.Fit(batch, TypeFor(&apply));
    }
    return true;
  }

  /// The message shows the values of the first element that fails.
  bool Check(Apply& check) {
    SmallVector<Node*> operands = check.operands();
    Num holds = f_(BatchOf(operands[0])), positions = f_.Call(kIota, w_.Size(size_));
    Num first = f_.WithAxes(kReduceMin, holds(kSelect, w_.Size(size_), positions), 0);
    operands[0] = f_.Call(kLessEqual, {w_.Size(size_), first});
    for (Node*& value : llvm::drop_begin(operands)) {
      if (!batches_.contains(value)) continue;
      if (!value->type->is_scalar()) return false;
      Num all = f_(BatchOf(value));
      value = f_.Fit(f_.WithAxes(kReduceSum, positions.Is(first)(kSelect, all, all.Like(0)), 0), value->type);
    }
    Workspace::Replace(&check, f_.Call(kCheck, operands));
    return true;
  }

  Workspace& w_;
  Formulas f_;
  FuncGraph* function_;
  Dim size_;
  llvm::SetVector<Node*> varying_;
  llvm::DenseMap<const Node*, Node*> batches_;
};

/// The operands that take one position of a tensor's first axis.
SmallVector<Node*> Row(GraphBuilder& b, ArrayRef<Node*> leading, Node* index) {
  SmallVector<Node*> operands(leading);
  operands.append({index, b.Const(None()), b.Int(1)});
  for (Dim dim : leading[0]->type->shape().drop_front()) operands.append({b.Int(0), b.Size(dim), b.Int(1)});
  return operands;
}

void Loop(Workspace& w, Apply* marker) {
  FuncGraph *end = marker->parent(), *function = end->function();
  SymbolSet known;
  for (Parameter* parameter : function->parameters())
    ForEachSymbol(parameter->type, [&](const Atom& symbol) { known.insert(&symbol); });
  auto is_known = [&](const Atom& symbol) { return !symbol.is_local() || known.contains(&symbol); };
  if (Loosen(w.types(), marker->type, is_known) != marker->type)
    throw kUnsupported("vmap of a function that decides the sizes of its result").At(marker->location);

  Formulas f(w);
  bool writes = FindReachable(function, IsWrite) != nullptr;
  std::vector<Apply*> applications = ApplicationsOf(function);
  FuncGraph *rest = SplitOff(w, end, marker), *loop = w.module().NewBlock("lanes", function);
  FuncGraph* body = SplitOff(w, function, function->body().empty() ? nullptr : &function->body().front());
  Node* index = w.module().AddParameter(loop, "lane", w.types().Int());
  for (Apply* lane : applications) {
    if (!lane->is(kLane)) continue;
    w.MoveBefore(lane);
    Num row = f.Call(kSlice, Row(w, lane->operand(0), index));
    Workspace::Replace(lane, writes && row->is_tensor() ? row(kPrivate) : row);
  }
  SmallVector<Node*> first{w.Int(0)}, stacks, next;
  w.MoveTo(function);
  w.location = marker->location;
  for (Type type : marker->type->items())
    first.push_back(f.Zeros(type)), stacks.push_back(w.module().AddParameter(loop, "", type));
  JumpTo(w, loop, first);
  w.MoveTo(loop);
  loop->SetResult(
      w.Emit(kSwitch, {f(index) < w.Size(marker->operand(0)->type->value()), body, rest}, function->type));
  w.MoveTo(end == function ? body : end);
  next.push_back(f(index) + 1.0);
  for (auto [i, stack] : llvm::enumerate(stacks))
    next.push_back(f.Call(kUpdate, Row(w, {stack, marker->operand(i + 1)}, index)));
  JumpTo(w, loop, next);
  w.MoveBefore(marker);
  Workspace::Replace(marker, w.Tuple(stacks));
}

/// Whether code after the marker uses a value from inside the lanes, as after a write to a captured array.
bool Leaks(Apply* marker) {
  FuncGraph* block = marker->parent();
  llvm::DenseSet<const Node*> after;
  auto leaks = [&](const Node* node) {
    return node->parent() && !after.contains(node) &&
           !llvm::is_contained(block->function()->parameters(), node);
  };
  for (Apply& apply : llvm::make_range(marker->getIterator(), block->body().end())) {
    if (&apply != marker && (leaks(apply.callee()) || llvm::any_of(apply.operands(), leaks))) return true;
    after.insert(&apply);
  }
  return leaks(block->result());
}

/// Whether the lanes may change the caller's memory or objects, or certainly change a shared object.
bool ChangesShared(FuncGraph* function) {
  if (!FindReachable(function, IsStore)) return false;
  Provenance provenance(function);
  Provenance::Values given = provenance.Given(), made = provenance.Made();
  return FindReachable(function, [&](const Apply& apply) {
    if (apply.is(kRefStore)) return given.contains(apply.operand(0)) && !made.contains(apply.operand(0));
    // Handle 0 is that of an exception, which ends the run.
    if (apply.is(kPublish)) return apply.operand(0)->integer() != 0;
    return IsWrite(apply) && given.contains(&apply);
  });
}

}  // namespace

void ExpandLanes(Workspace& w, Apply* marker) {
  FuncGraph* function = marker->parent()->function();
  if (Leaks(marker) || ChangesShared(function))
    throw kUnsupported("vmap of a function that writes to what it captures or shares").At(marker->location);
  FuncGraph* batched = Clone(w, function);
  if (!Batcher(w, batched).Run()) return Loop(w, marker);
  function->ReplaceUsesWith(batched);
  llvm::replace(w.module().roots, function, batched);
}

}  // namespace sorus
