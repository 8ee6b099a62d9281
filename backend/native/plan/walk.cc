#include "backend/native/plan/walk.h"

#include <algorithm>
#include <utility>

namespace sorus::native {

std::vector<Event> Walk(const Regions& regions) {
  using enum Event::Kind;
  struct Scope {
    const FuncGraph* graph;
    FuncGraph::Body::const_iterator next;
    const Apply* branch = nullptr;     // The last application, if it went to blocks.
    SmallVector<unsigned, 2> waiting;  // A heap of the children that have been reached, by their order.
  };
  std::vector<Event> events;
  std::vector<Scope> stack;
  std::vector<size_t> depth(regions.all().size());
  std::vector<bool> reached(regions.all().size());
  auto enter = [&](unsigned order) {
    const FuncGraph* graph = regions.all()[order];
    depth[order] = stack.size();
    stack.push_back({graph, graph->body().begin()});
    events.push_back({kEnter, graph});
  };

  for (enter(0); !stack.empty();) {
    Scope& scope = stack.back();
    if (!scope.waiting.empty()) {
      std::ranges::pop_heap(scope.waiting, std::greater());
      enter(scope.waiting.pop_back_val());
    } else if (scope.branch && !scope.branch->is_tail()) {
      events.push_back({kResume, std::exchange(scope.branch, nullptr)});
    } else if (scope.next != scope.graph->body().end()) {
      const Apply& apply = *scope.next++;
      events.push_back({kApply, &apply});
      for (const FuncGraph* target : Targets(apply)) {
        scope.branch = &apply;
        if (reached[regions.order(target)]) continue;
        reached[regions.order(target)] = true;
        auto& waiting = stack[depth[regions.order(target->parent())]].waiting;
        waiting.push_back(regions.order(target));
        std::ranges::push_heap(waiting, std::greater());
      }
    } else {
      if (!scope.branch) events.push_back({kReturn, scope.graph});
      events.push_back({kLeave, scope.graph});
      stack.pop_back();
    }
  }
  return events;
}

}  // namespace sorus::native
