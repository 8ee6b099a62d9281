#include "ir/verifier.h"

#include "ir/blocks.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {
namespace {

constexpr Diag<StringRef> kInvalidGraph{"invalid-graph", "{0}"};

Error Invalid(const Node& node, StringRef problem) { return kInvalidGraph(problem).At(node.location); }

Status VerifyBlocks(FuncGraph* function) {
  Regions regions(function);
  for (FuncGraph* block : regions.all()) {
    if (!block->result()) return Invalid(*block, "the graph has no result");
    if (MatchBlock(block->result())) return Invalid(*block, "a block is not a value");
    for (Apply& apply : block->body()) {
      SmallVector<FuncGraph*, 2> targets = Targets(apply);
      bool is_switch = apply.is(kSwitch);
      if (is_switch && (apply.size() != 3 || targets.size() != 2 || MatchBlock(apply.operand(0))))
        return Invalid(apply, "a switch takes a condition and two blocks");
      if (!is_switch && targets.size() != (MatchBlock(apply.callee()) ? 1 : 0))
        return Invalid(apply, "a block is not a value");
      for (FuncGraph* target : targets) {
        if (target->function() != function) return Invalid(apply, "the block belongs to another function");
        if (target->parameters().size() != (is_switch ? 0 : apply.size()))
          return Invalid(apply, Str("the block takes ", target->parameters().size(), " arguments"));
        if (regions.opener(target) != (apply.is_tail() ? regions.opener(block) : &apply))
          return Invalid(apply, "the block belongs to another region");
        if (regions.order(target) <= regions.order(block) && !Encloses(target, block))
          return Invalid(apply, "a jump may go back only to a block that encloses it");
      }
    }
  }
  return Ok();
}

/// Walks the tree of scopes. A graph sees the nodes of its parent that come before the application through
/// which it is first reached.
class ScopeChecker {
 public:
  explicit ScopeChecker(const Module& module) : visible_(module.node_count()) {}

  Status Run(FuncGraph* top) {
    Enter(top);
    while (!stack_.empty()) {
      if (Scope& scope = stack_.back(); !scope.waiting.empty()) {
        Enter(scope.waiting.pop_back_val());
      } else {
        SORUS_CHECK(Step());
      }
    }
    return Ok();
  }

 private:
  struct Scope {
    FuncGraph* graph;
    FuncGraph::Body::iterator next;
    SmallVector<FuncGraph*, 2> waiting;  // Children that have been reached, and not yet entered.
    Apply* unfinished = nullptr;         // Becomes visible after them.
    bool started = false;
    bool ended = false;
  };

  void Enter(FuncGraph* graph) {
    depth_[graph] = stack_.size();
    stack_.push_back({graph, graph->body().begin()});
  }

  Status Step() {
    Scope& scope = stack_.back();
    FuncGraph* graph = scope.graph;
    if (scope.unfinished) visible_[std::exchange(scope.unfinished, nullptr)->id()] = true;
    if (!std::exchange(scope.started, true)) {
      for (Parameter* parameter : graph->parameters())
        if (parameter->fallback.get()) SORUS_CHECK(Use(*parameter, parameter->fallback.get()));
      for (Parameter* parameter : graph->parameters()) visible_[parameter->id()] = true;
    } else if (scope.next != graph->body().end()) {
      scope.unfinished = &*scope.next++;
      for (const sorus::Use& input : scope.unfinished->inputs())
        SORUS_CHECK(Use(*scope.unfinished, input.get()));
    } else if (!std::exchange(scope.ended, true)) {
      return Use(*graph, graph->result());
    } else {
      for (Parameter* parameter : graph->parameters()) visible_[parameter->id()] = false;
      for (Apply& apply : graph->body()) visible_[apply.id()] = false;
      depth_.erase(graph);
      stack_.pop_back();
    }
    return Ok();
  }

  Status Use(const Node& user, Node* value) {
    if (isa<Parameter, Apply>(value) && !visible_[value->id()])
      return Invalid(user, "an operand is not in scope");
    auto* graph = dyn_cast<FuncGraph>(value);
    if (!graph || !graph->parent()) return Ok();
    auto parent = depth_.find(graph->parent());
    if (parent == depth_.end()) return Invalid(user, "a graph is named outside its parent");
    if (reached_.insert(graph).second) stack_[parent->second].waiting.push_back(graph);
    return Ok();
  }

  std::vector<bool> visible_;
  std::vector<Scope> stack_;
  llvm::DenseMap<const FuncGraph*, size_t> depth_;
  llvm::DenseSet<const FuncGraph*> reached_;
};

}  // namespace

Status VerifyStructure(const Module& module) {
  std::vector<FuncGraph*> graphs = ReachableGraphs(module.roots);
  for (FuncGraph* graph : graphs)
    if (!graph->is_block()) SORUS_CHECK(VerifyBlocks(graph));
  ScopeChecker scopes(module);
  for (FuncGraph* graph : graphs)
    if (!graph->parent()) SORUS_CHECK(scopes.Run(graph));
  return Ok();
}

}  // namespace sorus
