// Gives calls that pass the same constants a copy of their callee that has those constants built in. This
// reaches what inlining leaves: large functions, and recursions that only pass an argument on.
#include <map>

#include "ops/ops.h"
#include "optimizer/copy.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

constexpr size_t kMaxCopies = 8;       // Of one function.
constexpr size_t kLeastBudget = 2000;  // In applications.
constexpr int kMaxSearch = 64;         // Uses that are followed from one parameter.

/// Whether a constant here would settle a branch, a check or a size, or make a division or a power cheaper.
bool Decides(const Node* value, int& fuel) {
  for (const Use& use : value->uses()) {
    auto* user = dyn_cast<Apply>(use.user());
    if (!user) continue;
    if (--fuel < 0) return false;
    size_t place = &use - user->inputs().data() - 1;
    auto is = [&](ArrayRef<const Primitive*> any) { return llvm::is_contained(any, user->primitive()); };
    if (place == 0 ? is({&kSwitch, &kCheck, &kSelect, &kBind}) : is({&kPower, &kFloorDivide, &kRemainder}))
      return true;
    if (auto* callee = dyn_cast<FuncGraph>(user->callee())) {
      if (Parameter* next = callee->parameters()[place]; next != value && Decides(next, fuel)) return true;
    } else if (OperatorOf(user) && user->type->is_scalar()) {
      bool folds = llvm::all_of(user->operands(), [&](Node* x) { return x == value || isa<Constant>(x); });
      if (folds && Decides(user, fuel)) return true;
    }
  }
  return false;
}

/// The calls that pass one list of constants, which has null for each other argument.
struct Group {
  SmallVector<Node*> constants;
  SmallVector<Apply*> calls;
};

std::vector<Group> GroupCalls(const Workspace& w, FuncGraph* function, uint32_t first_copy) {
  SmallVector<Apply*, 4> inner, outer;
  for (Apply* call : Callers(function)) {
    FuncGraph* caller = call->parent()->function();
    // In mutual recursion, the call that closes the cycle would lead from a copy back to the original.
    if (caller != function && w.StartsCycle(function) && caller->id() < first_copy &&
        w.GoesBack(caller, function))
      return {};
    (caller == function ? inner : outer).push_back(call);
  }
  llvm::sort(outer, [](const Apply* a, const Apply* b) { return a->id() < b->id(); });
  SmallVector<bool> wanted;
  for (Parameter* parameter : function->parameters()) {
    auto passes_on = [&](const Apply* call) { return call->operand(wanted.size()) == parameter; };
    int fuel = kMaxSearch;
    wanted.push_back(parameter->type->is_scalar() && llvm::all_of(inner, passes_on) &&
                     Decides(parameter, fuel));
  }
  std::vector<Group> groups;
  std::map<SmallVector<Node*>, size_t> places;
  for (Apply* call : outer) {
    SmallVector<Node*> constants;
    for (auto [argument, parameter, is_wanted] :
         llvm::zip(call->operands(), function->parameters(), wanted)) {
      bool fits = is_wanted && isa<Constant>(argument) && CanStandFor(argument->type, parameter->type);
      constants.push_back(fits ? argument : nullptr);
    }
    auto [place, is_new] = places.try_emplace(constants, groups.size());
    if (is_new) groups.push_back({constants});
    groups[place->second].calls.push_back(call);
  }
  return groups;
}

}  // namespace

bool Specialise(Workspace& w) {
  size_t budget = kLeastBudget;
  for (const Function& function : w.functions()) budget += function.size();
  uint32_t first_copy = w.module().node_count();
  bool changed = false;
  for (const Function& function : w.functions()) {
    if (function.graph->unused()) continue;
    std::vector<Group> groups = GroupCalls(w, function.graph, first_copy);
    size_t size = function.size(), copies = 0;
    for (const Group& group : groups) {
      if (llvm::all_of(group.constants, std::logical_not())) continue;
      FuncGraph* own = function.graph;
      // The last group keeps the original, if all the others have left it.
      if (copies + 1 < groups.size() || w.IsRoot(own)) {
        if (copies == kMaxCopies || size > budget) break;
        own = CopyGraphs(function.blocks, w.module())[0];
        ++copies, budget -= size;
      }
      for (Apply* call : group.calls) call->inputs()[0].Set(own);
      for (auto [parameter, constant] : llvm::zip(own->parameters(), group.constants))
        if (constant) parameter->ReplaceUsesWith(constant);
      changed = true;
    }
  }
  if (changed) w.Refresh();
  return changed;
}

}  // namespace sorus
