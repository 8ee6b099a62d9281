#include "optimizer/autodiff/memory.h"

#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "ops/ops.h"

namespace sorus::autodiff {

Memory::Memory(GraphBuilder& b, const Lasting& lasting, FuncGraph* forward, FuncGraph* prologue)
    : b_(b), lasting_(lasting), saver_(b.module()), restorer_(b.module()) {
  saver_.MoveTo(forward, IsJump(forward->result()) ? forward->tail() : nullptr);
  restorer_.MoveTo(prologue);
  saver_.location = restorer_.location = b.location;
  restored_ = restorer_.Emit(kUndefined, {}, nullptr);
}

Node* Memory::ValueOf(Node* node) {
  CheckStack();
  Type type = node->type;
  if (type->literal()) return b_.Const(*type->literal());
  if (Node* known = values_.lookup(node)) return known;
  if (lasting_.Has(node)) return node;
  if (type->is_scalar() && type->is_symbolic()) return b_.Size(Spell(type)->value(), type->number_type());
  if (IsWorthRepeating(node)) return Repeat(cast<Apply>(*node));
  Node* value = Restore(node, Spell(type));
  return values_[node] = value;
}

/// A view is recomputed, since saving it would copy it. But a slice is saved unless its array is available
/// anyway: keeping that array alive would make the next write to it copy all of it.
bool Memory::IsWorthRepeating(const Node* node) const {
  const auto* apply = dyn_cast<Apply>(node);
  if (!apply) return false;
  if (lasting_.repeated.contains(apply->parent()) && OperatorOf(apply) && apply->type->is_numeric() &&
      lasting_.Loosen(b_.types(), apply->type)->shape() == apply->type->shape())
    return true;
  if (!IsView(*apply)) return false;
  bool is_part = apply->is(kSlice) || apply->is(kStrided);
  return !is_part || lasting_.Has(apply->operand(0)) || values_.contains(apply->operand(0));
}

Node* Memory::Repeat(Apply& apply) {
  SmallVector<Node*> operands =
      llvm::map_to_vector(apply.operands(), [&](Node* operand) { return ValueOf(operand); });
  if (OperatorOf(&apply) || apply.is(kTupleGetItem) || apply.is(kMakeTuple)) {
    Result<Node*> copy = Catch([&]() -> Result<Node*> { return b_.Call(*apply.primitive(), operands); });
    if (copy.ok()) return values_[&apply] = *copy;
  }
  Node* copy = b_.Emit(
      apply.callee(), operands,
      CalledFunction(apply) ? NameSizes(b_.types(), Loosen(b_.types(), apply.type)) : Spell(apply.type));
  return values_[&apply] = copy;
}

Type Memory::Spell(Type type) {
  ForEachSymbol(type, [&](const Atom& symbol) {
    if (lasting_.Has(symbol) || symbols_.contains(symbol)) return;
    symbols_.Refresh(symbol);
    Restore(saver_.Size(symbol.self), b_.types().Int(symbols_(symbol.self)));
  });
  return symbols_(b_.types(), type);
}

Node* Memory::Restore(Node* value, Type type) {
  saved_types_.push_back(NameSizes(b_.types(), Loosen(b_.types(), value->type)));
  Node* item = restorer_.Emit(kTupleGetItem, {restored_, b_.Int(saved_.size())}, saved_types_.back());
  saved_.push_back(value);
  return item->type == type ? item : restorer_.Emit(kBind, item, type);
}

std::optional<Saved> Memory::Close() {
  if (saved_.empty()) {
    restored_->Erase();
    return std::nullopt;
  }
  restored_->type = b_.types().Tuple(saved_types_);
  return Saved{cast<Apply>(saver_.Tuple(saved_)), restored_};
}

}  // namespace sorus::autodiff
