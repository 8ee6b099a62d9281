// Scalar replacement: an object whose reference is only used to reach its fields needs no memory. Each field
// becomes a variable, which is a parameter of the joins where it is live.
#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "optimizer/analyses/fields.h"
#include "optimizer/passes/passes.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

/// A `ref_new` and the index of a field.
using Variable = std::pair<Node*, size_t>;
using Values = llvm::SmallDenseMap<Variable, Node*, 4>;

bool Escapes(const Apply& object) {
  return llvm::any_of(object.uses(), [](const Use& use) {
    const auto* user = dyn_cast<Apply>(use.user());
    return !user || !AccessesField(*user) || &use != &user->inputs()[1] || user->type->is_never();
  });
}

Type TypeOf(Variable variable) { return variable.first->type->object()->fields[variable.second]; }

/// What an undefined field holds.
Node* Blank(GraphBuilder& b, Type type) {
  if (type->literal()) return b.Const(*type->literal());
  if (type->is_scalar() && !type->is_symbolic()) return b.Const(Number(type->number_type()));
  if (type->is_list()) return b.Emit(kListNew, {}, type);
  Substitution none;
  Type named = NameSizes(b.types(), type);
  ForEachSymbol(named, [&](const Atom& symbol) { none.Set(symbol, 0); });
  Type empty = none(b.types(), named);
  if (!type->is_aggregate()) return b.Emit(kUndefined, {}, empty);
  auto items = llvm::map_to_vector(type->items(), [&](Type item) { return Blank(b, item); });
  return type->is(Compound::kTuple) ? b.Tuple(items) : b.Emit(kPack, items, empty);
}

class Unboxer {
 public:
  Unboxer(Workspace& w, const Function& function) : w_(w), function_(function) {}

  bool Run() {
    for (FuncGraph* block : function_.blocks)
      for (Apply& apply : block->body())
        if (apply.is(kRefNew) && !Escapes(apply)) objects_.insert(&apply);
    if (objects_.empty()) return false;
    FindLive();
    for (FuncGraph* block : function_.blocks) {
      if (block->has_one_use()) continue;
      for (Variable variable : live_[block])
        at_start_[block][variable] =
            w_.module().AddParameter(block, "", NameSizes(w_.types(), TypeOf(variable)));
    }
    for (FuncGraph* block : function_.blocks) Rewrite(block);
    for (Node* object : objects_) cast<Apply>(object)->Erase();
    return true;
  }

 private:
  std::optional<Variable> VariableOf(const Apply& apply) const {
    if (!AccessesField(apply) || !objects_.contains(apply.operand(0))) return std::nullopt;
    return Variable(apply.operand(0), FieldOf(apply).second);
  }

  void FindLive() {
    llvm::DenseSet<std::pair<const FuncGraph*, Variable>> assigned;
    SmallVector<std::pair<FuncGraph*, Variable>> work;
    auto needs = [&](FuncGraph* block, Variable variable) {
      if (block != variable.first->parent() && !assigned.contains({block, variable}))
        work.emplace_back(block, variable);
    };
    for (FuncGraph* block : function_.blocks) {
      for (const Apply& apply : block->body()) {
        std::optional<Variable> variable = VariableOf(apply);
        if (variable && !apply.is(kRefStore)) needs(block, *variable);
        if (variable && !apply.is(kRefLoad)) assigned.insert({block, *variable});
      }
    }
    while (!work.empty()) {
      auto [block, variable] = work.pop_back_val();
      if (!live_[block].insert(variable)) continue;
      for (const Apply* jump : Callers(block)) needs(jump->parent(), variable);
    }
  }

  /// Null in `values` stands for a field that was taken.
  Node* ValueOf(Variable variable, const Values& values) {
    const auto* object = cast<Apply>(variable.first);
    Node* value = values.lookup_or(variable, object->size() ? object->operand(variable.second) : nullptr);
    return value ? value : Blank(w_, TypeOf(variable));
  }

  void Rewrite(FuncGraph* block) {
    Values values = at_start_.lookup(block);
    for (Apply& apply : llvm::make_early_inc_range(block->body())) {
      std::optional<Variable> variable = VariableOf(apply);
      if (!variable) continue;
      w_.MoveBefore(&apply);
      Node* result =
          apply.is(kRefStore) ? w_.Const(None()) : w_.Respell(ValueOf(*variable, values), apply.type);
      if (!apply.is(kRefLoad)) values[*variable] = apply.is(kRefStore) ? apply.operand(2) : nullptr;
      Workspace::Replace(&apply, result);
    }
    if (IsJump(block->result())) PassOn(block->tail(), values);
  }

  void PassOn(Apply* jump, const Values& values) {
    for (auto [i, target] : llvm::enumerate(Targets(*jump))) {
      if (live_[target].empty()) continue;
      w_.MoveBefore(jump);
      SmallVector<Node*> arguments;
      for (Variable variable : live_[target]) arguments.push_back(ValueOf(variable, values));
      if (target->has_one_use()) {
        for (auto [variable, value] : llvm::zip(live_[target], arguments))
          at_start_[target][variable] = value;
      } else if (jump->is(kSwitch)) {
        FuncGraph* arm = w_.module().NewBlock("arm", jump->parent());
        arm->location = target->location;
        w_.Jump(arm, target, arguments);
        jump->SetOperand(i + 1, arm);
      } else {
        AddOperands(w_, jump, arguments);
      }
    }
  }

  Workspace& w_;
  const Function& function_;
  llvm::SmallSetVector<Node*, 4> objects_;
  llvm::DenseMap<const FuncGraph*, llvm::SmallSetVector<Variable, 4>> live_;  // At the start of each block.
  llvm::DenseMap<const FuncGraph*, Values> at_start_;
};

}  // namespace

bool UnboxObjects(Workspace& w) {
  if (!w.Uses(kRefNew)) return false;
  bool changed = false;
  for (const Function& function : w.functions()) changed |= Unboxer(w, function).Run();
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
