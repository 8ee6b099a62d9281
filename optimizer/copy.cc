#include "optimizer/copy.h"

#include "ir/blocks.h"

namespace sorus {

std::vector<FuncGraph*> CopyGraphs(ArrayRef<FuncGraph*> graphs, Module& into) {
  llvm::DenseMap<const Node*, Node*> copies;
  auto copy_of = [&](Node* node) -> Node* {
    const auto* constant = dyn_cast_if_present<Constant>(node);
    return constant ? into.Const(constant->value()) : copies.lookup_or(node, node);
  };
  auto note = [&](const Node* original, Node* copy) {
    copy->name = into.Save(original->name), copy->type = original->type, copy->location = original->location;
    copies[original] = copy;
  };
  std::vector<FuncGraph*> made;
  for (FuncGraph* graph : graphs) {
    // Between two calls of Workspace::Refresh, a block's parent may be one that nothing reaches any more.
    bool is_orphan =
        graph->is_block() && copies.contains(graph->function()) && !copies.contains(graph->parent());
    auto* parent = llvm::cast_if_present<FuncGraph>(copy_of(is_orphan ? graph->function() : graph->parent()));
    FuncGraph* copy =
        made.emplace_back(graph->is_block() ? into.NewBlock("", parent) : into.NewFunction("", parent));
    copy->library = graph->library, copy->never_inline = graph->never_inline;
    note(graph, copy);
  }
  for (auto [graph, copy] : llvm::zip(graphs, made)) {
    for (Parameter* parameter : graph->parameters()) {
      Parameter* twin = into.AddParameter(copy, "");
      twin->passing = parameter->passing, twin->written = parameter->written;
      twin->fallback.Set(copy_of(parameter->fallback.get()));
      note(parameter, twin);
    }
    for (Apply& apply : graph->body()) {
      Apply* twin =
          into.NewApply(copy_of(apply.callee()), llvm::map_to_vector(apply.operands(), copy_of), nullptr);
      copy->Insert(twin);
      note(&apply, twin);
    }
    copy->SetResult(copy_of(graph->result()));
  }
  return made;
}

void CopyModule(const Module& from, Module& into) {
  std::vector<FuncGraph*> graphs = ReachableGraphs(from.roots), copies = CopyGraphs(graphs, into);
  for (FuncGraph* root : from.roots) into.roots.push_back(copies[llvm::find(graphs, root) - graphs.begin()]);
}

}  // namespace sorus
