// Moves what is the same on every trip of a loop to just before it. What may fail moves only if the first
// trip is sure to reach it, and what may raise only if no effect comes before it. The load of a field moves
// if nothing in the loop changes that field.
#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/loops/loops.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

class Hoister {
 public:
  Hoister(Workspace& w, FuncGraph* header, const Binders& binders, Changes& changes)
      : w_(w), loop_(w, header), binders_(binders) {
    if (w.Uses(kRefLoad)) changed_fields_ = changes.Of(loop_.blocks);
  }

  bool Run() {
    if (loop_.entry) FollowFirstTrip();
    for (FuncGraph* block : loop_.blocks)
      for (Apply& apply : block->body())
        if (CanRunEarly(apply) && IsInvariant(apply)) invariants_.insert(&apply);

    // Something that is not worth moving goes along only if something else needs it.
    llvm::DenseSet<const Node*> needed;
    for (Apply* apply : llvm::reverse(invariants_)) {
      if (!IsWorthMoving(*apply) && !needed.contains(apply)) continue;
      needed.insert(apply);
      needed.insert_range(apply->operands());
    }
    FuncGraph* before = loop_.header->parent();
    for (Apply* apply : invariants_)
      if (needed.contains(apply)) before->Insert(apply, before->tail());
    return !needed.empty();
  }

 private:
  bool IsInvariant(Node* node) const {
    return !loop_.Defines(node) || invariants_.contains(dyn_cast<Apply>(node));
  }

  bool IsInvariant(const Apply& apply) const {
    bool invariant = llvm::all_of(apply.inputs(), [&](const Use& input) { return IsInvariant(input.get()); });
    if (!invariant) return false;
    ForEachSymbol(apply.type, [&](const Atom& symbol) {
      Node* binder = binders_.lookup(&symbol);
      invariant &= !binder || binder == &apply || IsInvariant(binder);
    });
    return invariant;
  }

  /// A load of a field that the loop does not change. The loop must have one entry, since with several a
  /// store may lie on one of them.
  bool IsSteadyLoad(const Apply& apply) const {
    return apply.is(kRefLoad) && loop_.entry && !changed_fields_.contains(FieldOf(apply));
  }

  /// Whether an application is safe to speculate. A reference may be undefined, so a load is safe only if the
  /// object is new, or is already accessed before the loop.
  bool CanRunEarly(const Apply& apply) const {
    if (!IsSteadyLoad(apply)) return EffectOf(apply) == Effect::kNone;
    Node* ref = apply.operand(0);
    return MatchApply(ref, kRefNew) || llvm::any_of(ref->uses(), [&](const Use& use) {
             auto* other = dyn_cast<Apply>(use.user());
             return other && AccessesField(*other) && other->operand(0) == ref &&
                    (invariants_.contains(other) || Encloses(other->parent(), loop_.header->parent()));
           });
  }

  /// Containers, views and undefined values stay: hoisted, they might be copied on each trip. A node that
  /// binds a symbol always moves, since the types of others may need it.
  static bool IsWorthMoving(const Apply& apply) {
    if (apply.is(kCheck) || apply.is(kRefLoad) || (apply.type->newest_local() && !OperatorOf(&apply)))
      return true;
    return apply.type->is_numeric() && !IsView(apply) && !apply.is(kUndefined);
  }

  void FollowFirstTrip() {
    bool may_have_overflowed = false, has_stored = false;
    for (FuncGraph* block = loop_.header; block; block = FirstSuccessor(block)) {
      for (Apply& apply : block->body()) {
        if (IsJump(&apply)) break;
        Effect effect = EffectOf(apply);
        bool may_overflow = MayOverflow(apply);
        bool keeps_order = apply.is(kCheck) ? !may_have_overflowed && !has_stored
                                            : (effect < Effect::kRead || IsSteadyLoad(apply)) &&
                                                  !(may_overflow && has_stored);
        if (keeps_order && IsInvariant(apply)) {
          invariants_.insert(&apply);
        } else if (IsStore(apply)) {
          has_stored = true;
        } else if (effect == Effect::kOrdered) {
          return;
        } else {
          may_have_overflowed |= may_overflow;
        }
      }
    }
  }

  /// The arm that a block takes on the first trip, if the types of the loop's arguments tell.
  FuncGraph* FirstSuccessor(FuncGraph* block) const {
    Apply* branch = MatchApply(block->result(), kSwitch);
    const OpDef* op = branch ? OperatorOf(branch->operand(0)) : nullptr;
    if (!op || !op->scalar) return nullptr;
    SmallVector<Node*, 4> operands = cast<Apply>(branch->operand(0))->operands();
    for (auto [i, parameter] : llvm::enumerate(loop_.header->parameters()))
      std::ranges::replace(operands, static_cast<Node*>(parameter), loop_.entry->operand(i));
    InferContext cx(w_.types(), *op, operands);
    Result<Type> type = op->infer(cx);
    Constant* truth = type.ok() ? Fold(w_.module(), *op, operands, *type) : nullptr;
    if (!truth) return nullptr;
    auto* arm = cast<FuncGraph>(branch->operand(truth->integer() == 1 ? 1 : 2));
    return arm->has_one_use() && loop_.Contains(arm) ? arm : nullptr;
  }

  Workspace& w_;
  NaturalLoop loop_;
  const Binders& binders_;
  FieldSet changed_fields_;
  llvm::SmallSetVector<Apply*, 8> invariants_;  // Each after those that it depends on.
};

}  // namespace

bool HoistInvariants(Workspace& w) {
  bool changed = false;
  Changes changes;
  for (const Function& function : w.functions()) {
    if (function.blocks.size() == 1) continue;
    Binders binders = BindersOf(function);
    for (FuncGraph* header : LoopHeaders(w, function)) changed |= Hoister(w, header, binders, changes).Run();
  }
  return changed;
}

}  // namespace sorus
