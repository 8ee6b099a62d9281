#include "ir/blocks.h"

#include <algorithm>

#include "llvm/ADT/DenseSet.h"

namespace sorus {
namespace {

std::vector<FuncGraph*> ReversePostOrder(ArrayRef<FuncGraph*> roots, bool only_blocks) {
  struct Step {
    FuncGraph* graph;
    bool leaving;
  };
  std::vector<FuncGraph*> order;
  llvm::SmallDenseSet<FuncGraph*, 16> seen;
  // The last to be pushed is the first to finish, and so the last in the order.
  SmallVector<Step, 16> stack;
  for (FuncGraph* root : roots) stack.push_back({root, false});
  while (!stack.empty()) {
    Step step = stack.pop_back_val();
    if (step.leaving) {
      order.push_back(step.graph);
    } else if (seen.insert(step.graph).second) {
      stack.push_back({step.graph, true});
      ForEachInput(*step.graph, [&](Node* input) {
        auto* graph = dyn_cast<FuncGraph>(input);
        if (graph && (graph->is_block() || !only_blocks) && !seen.contains(graph))
          stack.push_back({graph, false});
      });
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

SmallVector<FuncGraph*, 2> Targets(const Apply& apply) {
  SmallVector<FuncGraph*, 2> targets;
  for (const Use& input : apply.inputs())
    if (FuncGraph* block = MatchBlock(input.get())) targets.push_back(block);
  return targets;
}

void ForEachInput(const FuncGraph& graph, function_ref<void(Node*)> visit) {
  for (Parameter* parameter : graph.parameters())
    if (Node* fallback = parameter->fallback.get()) visit(fallback);
  for (const Apply& apply : graph.body())
    for (const Use& input : apply.inputs()) visit(input.get());
  if (graph.result()) visit(graph.result());
}

std::vector<FuncGraph*> ReachableGraphs(ArrayRef<FuncGraph*> roots) { return ReversePostOrder(roots, false); }
std::vector<FuncGraph*> BlocksOf(FuncGraph* graph) { return ReversePostOrder(graph, true); }

bool Encloses(const FuncGraph* outer, const FuncGraph* inner) {
  while (inner && inner != outer) inner = inner->parent();
  return inner;
}

Regions::Regions(FuncGraph* function) : all_(BlocksOf(function)) {
  for (auto [order, block] : llvm::enumerate(all_)) facts_[block].order = order;
  for (FuncGraph* block : all_) {
    blocks_[opener(block)].push_back(block);
    for (Apply& apply : block->body()) {
      for (FuncGraph* target : Targets(apply)) {
        if (order(target) <= order(block)) {
          facts_[target].is_loop = true;
        } else {
          facts_[target].opener = apply.is_tail() ? opener(block) : &apply;
        }
      }
    }
  }
}

}  // namespace sorus
