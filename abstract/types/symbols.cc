#include "abstract/types/symbols.h"

#include "ir/blocks.h"

namespace sorus {

void ForEachBareSymbol(Type type, function_ref<void(const Atom&)> visit) {
  if (!type->is_symbolic() || type->is_list()) return;
  if (const Atom* symbol = type->value().symbol()) visit(*symbol);
  for (Dim dim : type->shape())
    if (const Atom* symbol = dim.symbol()) visit(*symbol);
  for (Type item : type->items()) ForEachBareSymbol(item, visit);
}

void ForEachSymbol(Type type, function_ref<void(const Atom&)> visit) {
  if (type->is_symbolic()) ForEachDim(type, [&](Dim dim) { ForEachSymbol(dim, visit); });
}

Type NameSizes(Types& types, Type type) {
  if (type->is_tensor())
    return types.MapDims(type, [&](Dim dim) { return dim.is_unknown() ? types.dims().Fresh() : dim; });
  if (!type->is_aggregate()) return type;
  SmallVector<Type> items;
  for (Type item : type->items()) items.push_back(NameSizes(types, item));
  return types.Aggregate(type->compound(), items);
}

void WalkBinders(FuncGraph* function,
                 function_ref<void(Node*, ArrayRef<const Atom*> bound, const SymbolSet& scope)> visit) {
  SymbolSet scope;
  SmallVector<const Atom*> stack;
  SmallVector<size_t> marks;
  auto bind = [&](Node* node) {
    size_t mark = stack.size();
    if (node->type->newest_local()) {
      ForEachBareSymbol(node->type, [&](const Atom& symbol) {
        if (symbol.is_local() && scope.insert(&symbol).second) stack.push_back(&symbol);
      });
    }
    return mark;
  };
  auto enter = [&](FuncGraph* block) {
    // Parameters are bound together, so one may mention the symbols of a later one.
    marks.push_back(stack.size());
    SmallVector<size_t> starts = llvm::to_vector(llvm::map_range(block->parameters(), bind));
    starts.push_back(stack.size());
    for (auto [i, parameter] : llvm::enumerate(block->parameters()))
      visit(parameter, ArrayRef(stack).slice(starts[i], starts[i + 1] - starts[i]), scope);
  };
  auto step = [&](Apply* apply) {
    if (IsJump(apply)) return;
    size_t start = bind(apply);
    visit(apply, ArrayRef(stack).drop_front(start), scope);
  };
  WalkScopes(function, enter, step, [&](FuncGraph*) {
    for (size_t mark = marks.pop_back_val(); stack.size() > mark;) scope.erase(stack.pop_back_val());
  });
}

void Substitution::Refresh(const Atom& symbol) {
  Set(symbol, symbol.self.pool()->Fresh(StringRef(symbol.name).take_front(), symbol.range));
}

void Substitution::Match(Type formal, Type actual, function_ref<bool(const Atom&)> free) {
  if (!formal->newest_local()) return;
  Conforms(actual, formal, [&](Dim pattern, Dim dim) {
    if (const Atom* symbol = pattern.symbol(); symbol && symbol->is_local() && free(*symbol))
      if (Dim& value = values_.try_emplace(symbol, dim).first->second; value.is_unknown()) value = dim;
    return true;
  });
}

void Substitution::MatchCall(const Apply& call) {
  for (auto [i, parameter] : llvm::enumerate(cast<FuncGraph>(call.callee())->parameters()))
    Match(parameter->type, call.operand(i)->type, [](const Atom&) { return true; });
}

Dim Substitution::operator()(Dim dim) const {
  if (!dim.newest_local()) return dim;
  auto value_of = [&](const Atom& symbol) { return values_.lookup_or(&symbol, symbol.self); };
  return dim.symbol() ? value_of(*dim.symbol()) : Substitute(dim, value_of);
}

Type Substitution::operator()(Types& types, Type type) const {
  if (empty() || !type->newest_local()) return type;
  bool changes = false;
  ForEachSymbol(type, [&](const Atom& symbol) { changes |= contains(symbol); });
  return changes ? types.MapDims(type, *this) : type;
}

}  // namespace sorus
