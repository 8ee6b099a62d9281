#include "frontend/python/lowering/ssa.h"

namespace sorus::python {

Apply* Ssa::Emit(Node* callee, ArrayRef<Node*> operands, const Location* location) {
  Apply* apply = module_.NewApply(callee, operands, location);
  block->Insert(apply);
  return apply;
}

Ssa::Join& Ssa::NewJoin(SmallVector<Variable*> variables, FuncGraph* target) {
  Join& join = joins_.emplace_back(Join{std::move(variables), target});
  join.nodes.resize(join.variables.size());
  return join;
}

void Ssa::Jump(Join& join, const Location* location) {
  if (!block) return;
  Join::Edge& edge =
      join.edges.emplace_back(Join::Edge{block, join.block ? Emit(join.block, {}, location) : nullptr});
  for (Variable* variable : join.variables) edge.values.push_back(Get(variable));
  block->SetResult(edge.jump);
  block = nullptr;
}

void Ssa::Enter(Join& join, FuncGraph* fork) {
  if (join.edges.empty()) return;
  block = join.block ? join.block : fork;
  if (!join.block) {
    join.opener = fork->tail();
    fork->SetResult(nullptr);
  }
  for (auto [index, variable] : llvm::enumerate(join.variables)) {
    bool maybe_unbound = variable->is_deleted;
    for (const Join::Edge& edge : join.edges) maybe_unbound |= edge.values[index].maybe_unbound;
    Set(variable, {nullptr, &join, index, maybe_unbound});
  }
}

Node* Ssa::Materialise(const Definition& definition, FuncGraph* user) {
  if (definition.node) return definition.node;
  if (!definition.join) {
    Apply* unbound = module_.NewApply(module_.Const(Name{"core.unbound"}), {}, nullptr);
    user->Insert(unbound, user->body().empty() ? nullptr : &user->body().front());
    return unbound;
  }
  Join& join = *definition.join;
  Node*& node = join.nodes[definition.index];
  if (node) return node;
  if (join.block) {
    node = module_.AddParameter(join.block, "");
  } else {
    Apply* item = module_.NewApply(module_.Const(&kTupleGetItem),
                                   {join.opener, module_.Int(join.needed.size())}, join.opener->location);
    FuncGraph* fork = join.opener->parent();
    auto next = std::next(join.opener->getIterator());
    fork->Insert(item, next == fork->body().end() ? nullptr : &*next);
    node = item;
  }
  node->name = module_.Save(join.variables[definition.index]->name);
  join.needed.push_back(definition.index);
  pending_.emplace_back(&join, definition.index);
  return node;
}

void Ssa::Finish() {
  while (!pending_.empty()) {
    auto [join, index] = pending_.pop_back_val();
    for (Join::Edge& edge : join->edges) edge.values[index].node = Materialise(edge.values[index], edge.from);
  }
  // Nodes are replaced only after all have their uses.
  SmallVector<std::pair<Node*, Node*>> replacements;
  for (Join& join : joins_) {
    for (Join::Edge& edge : join.edges) {
      SmallVector<Node*> values =
          llvm::map_to_vector(join.needed, [&](size_t index) { return edge.values[index].node; });
      block = edge.from;
      if (edge.jump) {
        Apply* jump = module_.NewApply(join.block, values, edge.jump->location);
        block->Insert(jump, edge.jump);
        replacements.emplace_back(edge.jump, jump);
      } else if (values.size() > 1) {
        block->SetResult(Emit(module_.Const(&kMakeTuple), values, join.opener->location));
      } else {
        block->SetResult(values.empty() ? module_.Const(None()) : values[0]);
      }
    }
  }
  for (Join& join : joins_)
    if (!join.block && join.needed.size() == 1)
      replacements.emplace_back(join.nodes[join.needed[0]], join.opener);
  for (auto [old, replacement] : llvm::reverse(replacements)) {
    replacement->name = old->name;
    old->ReplaceUsesWith(replacement);
    cast<Apply>(old)->Erase();
  }
}

}  // namespace sorus::python
