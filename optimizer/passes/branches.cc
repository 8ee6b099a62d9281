// Simplifies control flow: folds decided branches, merges and bypasses blocks, and if-converts cheap arms. A
// block absorbs its successors from the top down, folding constants as it goes, so that a chain of decided
// branches collapses in one walk.
#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

constexpr size_t kMaxSpeculated = 4;  // Applications in each arm.

/// Whether it is harmless and cheap to run an application whose value is not needed.
bool IsCheap(const Apply& apply) {
  if (apply.is(kSize)) return true;
  const OpDef* op = OperatorOf(&apply);
  using enum ScalarOp;
  return op && EffectOf(apply) == Effect::kNone && op->scalar <= kCopysign &&
         !llvm::is_contained({kDivide, kFloorDivide, kRemainder, kFmod, kPower}, *op->scalar);
}

Span SpanOf(const Apply& apply) { return apply.location ? apply.location->span : Span(); }

/// How an arm ends: the block that it jumps to, or null if it returns, and what it passes.
struct Exit {
  FuncGraph* target = nullptr;
  SmallVector<Node*, 4> values;
};

std::optional<Exit> ExitOfCheapArm(FuncGraph* arm) {
  if (!arm->has_one_use() || !llvm::hasNItemsOrLess(arm->body(), kMaxSpeculated + 1)) return std::nullopt;
  Apply* jump = arm->tail() && MatchBlock(arm->tail()->callee()) ? arm->tail() : nullptr;
  if (!llvm::all_of(arm->body(), [&](const Apply& apply) { return &apply == jump || IsCheap(apply); }))
    return std::nullopt;
  return jump ? Exit{cast<FuncGraph>(jump->callee()), jump->operands()} : Exit{nullptr, {arm->result()}};
}

class BranchSimplifier {
 public:
  explicit BranchSimplifier(Workspace& w) : w_(w) {}

  bool Run() {
    for (const Function& function : w_.functions()) {
      for (FuncGraph* block : function.blocks) {
        if (!block->result()) continue;
        for (Apply& apply : llvm::make_early_inc_range(block->body())) EndIfFailing(&apply);
        while (IsJump(block->result()) && SimplifyTail(block)) changed_ = true;
      }
    }
    if (changed_) w_.Refresh();
    return changed_;
  }

 private:
  void EndIfFailing(Apply* check) {
    if (!check->is(kCheck) || check->operand(0)->integer() != 0) return;
    w_.MoveBefore(check);
    w_.EndAt(w_.Emit(kRaise, ArrayRef(check->operands()).drop_front(), w_.types().Never()));
    changed_ = true;
  }

  bool SimplifyTail(FuncGraph* block) {
    Apply* tail = block->tail();
    if (tail->is(kSwitch)) return Decide(tail) || Hoist(tail) || (!w_.awaits_derivatives && Speculate(tail));
    auto* target = cast<FuncGraph>(tail->callee());
    if (target == block) return false;
    if (!target->has_one_use()) return Bypass(tail, target);
    Merge(tail, target);
    return true;
  }

  bool Decide(Apply* branch) {
    const auto* known = branch->operand(0)->type->literal<Number>();
    if (!known && branch->operand(1) != branch->operand(2)) return false;
    bool first = !known || known->As<bool>();
    auto* other = cast<FuncGraph>(branch->operand(first ? 2 : 1));
    w_.Redirect(branch, branch->operand(first ? 1 : 2), {});
    DropIfUnused(other);
    return true;
  }

  /// Does before a branch what both arms begin with.
  bool Hoist(Apply* branch) {
    SmallVector<FuncGraph*, 2> arms = Targets(*branch);
    if (!llvm::all_of(arms, [](FuncGraph* arm) { return arm->has_one_use() && !arm->body().empty(); }))
      return false;
    Apply *kept = &arms[0]->body().front(), *twin = &arms[1]->body().front();
    if (!kept->primitive() || IsJump(kept) || kept->type->is_never() || kept->callee() != twin->callee() ||
        kept->type != twin->type || kept->operands() != twin->operands())
      return false;
    // An error must name the line of the arm that runs.
    if (EffectOf(*kept) != Effect::kNone && SpanOf(*kept).data() != SpanOf(*twin).data()) return false;
    branch->parent()->Insert(kept, branch);
    Workspace::Replace(twin, kept);
    return true;
  }

  /// Runs both arms, and selects among what they pass on.
  bool Speculate(Apply* branch) {
    SmallVector<FuncGraph*, 2> arms = Targets(*branch);
    std::optional<Exit> yes = ExitOfCheapArm(arms[0]), no = ExitOfCheapArm(arms[1]);
    if (!yes || !no || yes->target != no->target) return false;
    FuncGraph* block = branch->parent();
    auto declared = [&](size_t i) {
      return yes->target ? yes->target->parameters()[i]->type : block->function()->type;
    };
    for (size_t i = 0; i < yes->values.size(); ++i)
      if (yes->values[i] != no->values[i] &&
          (!declared(i)->is_scalar() || declared(i)->is_symbolic() || declared(i)->literal()))
        return false;

    for (FuncGraph* arm : arms) {
      if (yes->target) arm->tail()->Erase();
      arm->SetResult(nullptr);
      while (!arm->body().empty()) block->Insert(&arm->body().front(), branch);
    }
    w_.MoveBefore(branch);
    for (auto [i, value] : llvm::enumerate(yes->values))
      if (value != no->values[i])
        value = w_.Emit(kSelect, {branch->operand(0), value, no->values[i]}, declared(i));
    Leave(branch, *yes);
    return true;
  }

  void Leave(Apply* tail, const Exit& exit) {
    if (exit.target) return void(w_.Redirect(tail, exit.target, exit.values));
    tail->parent()->SetResult(exit.values[0]);
    tail->Erase();
  }

  void Merge(Apply* jump, FuncGraph* target) {
    FuncGraph* block = jump->parent();
    w_.MoveBefore(jump);
    for (auto [i, parameter] : llvm::enumerate(target->parameters()))
      parameter->ReplaceUsesWith(w_.Respell(jump->operand(i), parameter->type));
    jump->Erase();
    block->SetResult(target->result());
    target->SetResult(nullptr);
    while (!target->body().empty()) {
      Apply* apply = &target->body().front();
      block->Insert(apply);
      EndIfFailing(apply);
      if (!apply->primitive() || !apply->type->is_scalar()) continue;
      Constant* value = Fold(w_.module(), *apply->primitive(), apply->operands(), apply->type);
      if (value && CanStandFor(value->type, apply->type)) Workspace::Replace(apply, value);
    }
  }

  /// Redirects a jump past a block that only jumps on or returns. A copied return may expose a tail call.
  bool Bypass(Apply* jump, FuncGraph* target) {
    Apply* next = target->tail();
    bool forwards = next && next == &target->body().front() && MatchBlock(next->callee());
    if ((!forwards && !target->body().empty()) || w_.StartsCycle(target)) return false;
    for (Parameter* parameter : target->parameters()) {
      auto is_local = [&](const Use& use) { return use.user() == next || use.user() == target; };
      if (forwards && (parameter->type->newest_local() || !llvm::all_of(parameter->uses(), is_local)))
        return false;
    }
    Exit exit = forwards ? Exit{cast<FuncGraph>(next->callee()), next->operands()}
                         : Exit{nullptr, {target->result()}};
    for (Node*& value : exit.values)
      if (const auto* at = llvm::find(target->parameters(), value); at != target->parameters().end())
        value = jump->operand(at - target->parameters().begin());
    Leave(jump, exit);
    DropIfUnused(target);
    return true;
  }

  /// Erases a dead block's jumps at once, so that its successors' counts of predecessors are right.
  static void DropIfUnused(FuncGraph* first) {
    for (SmallVector<FuncGraph*> work{first}; !work.empty();) {
      FuncGraph* block = work.pop_back_val();
      if (!block->unused() || !block->result()) continue;
      if (IsJump(block->result())) {
        work.append(Targets(*block->tail()));
        block->tail()->Erase();
      }
      block->SetResult(nullptr);
    }
  }

  Workspace& w_;
  bool changed_ = false;
};

}  // namespace

bool SimplifyBranches(Workspace& w) { return BranchSimplifier(w).Run(); }

}  // namespace sorus
