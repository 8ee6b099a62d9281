#include "abstract/engine/outline.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::engine {
namespace {

bool IsInside(const Node* node, const FuncGraph* function) {
  for (const FuncGraph* scope = node->parent(); scope; scope = scope->function()->parent())
    if (scope->function() == function) return true;
  return false;
}

/// To make the closure of a sibling that it names, a function must also capture what that sibling captures.
void FindCaptures(FuncGraph* start, Outline& outline) {
  llvm::SmallSetVector<FuncGraph*, 4> functions;
  functions.insert(start);
  for (size_t next = 0; next < functions.size(); ++next) {
    FuncGraph* function = functions[next];
    llvm::SmallSetVector<FuncGraph*, 8> graphs;
    graphs.insert(function);
    for (size_t i = 0; i < graphs.size(); ++i) {
      ForEachInput(*graphs[i], [&](Node* input) {
        if (!input->parent()) return;
        if (auto* graph = dyn_cast<FuncGraph>(input)) {
          IsInside(graph, function) ? graphs.insert(graph) : functions.insert(graph);
        } else if (!IsInside(input, function)) {
          outline.captures.insert({input, outline.captures.size()});
        }
      });
    }
  }
}

}  // namespace

Outline::Outline(FuncGraph* function) : regions(function) {
  if (function->parent()) FindCaptures(function, *this);
  for (FuncGraph* block : regions.all()) {
    for (const Parameter* parameter : block->parameters()) slots.try_emplace(parameter, slots.size());
    for (const Apply& apply : block->body()) slots.try_emplace(&apply, slots.size());
    if (block == function || block->has_one_use()) continue;
    const Apply* opener = regions.opener(block);
    joins[opener && opener->parent() == block->parent() ? opener : block->parent()->tail()].push_back(block);
  }
}

}  // namespace sorus::engine
