// Analyses of a plan's loops: which buffers are updated in place throughout a loop, which loops move no data,
// and whether any loop is tight.
#include "backend/native/plan/loops.h"

#include "backend/writes.h"
#include "llvm/ADT/SetVector.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Step::Kind;

/// The cells that hold one buffer in the course of a loop, and the kind of step that makes it writable.
struct Holders {
  Cells cells;
  Kind request = Kind::kAllocate;
};

/// Gives no cells unless a header's buffer is changed, by updates alone or by writes alone, and is never
/// shared or exchanged for another.
Holders FollowBuffer(const Plan& plan, const Bodies& bodies, const NaturalLoop& loop, Cell start) {
  llvm::SmallSetVector<Cell, 8> held;
  held.insert(start);
  std::optional<Kind> request;
  SmallVector<std::pair<Cell, Cell>> passed;
  for (const FuncGraph* block : loop.blocks) {
    for (const Step& step : bodies.lookup(block)) {
      auto is_held = [&](Cell cell) { return held.contains(cell); };
      if (llvm::any_of(step.retains, is_held)) return {};
      // Whether a `publish` keeps a reference is known only at run time.
      if (step.kind == Kind::kApply && cast<Apply>(step.node)->is(kPublish) &&
          llvm::any_of(step.reads, is_held))
        return {};
      const FuncGraph* target =
          step.kind == Kind::kApply ? MatchBlock(cast<Apply>(step.node)->callee()) : nullptr;
      if (target) {
        const Cells& parameters = bodies.lookup(target).front().makes;
        if (parameters.size() != step.takes.size()) return {};
        for (auto [argument, parameter] : llvm::zip(step.takes, parameters)) {
          passed.emplace_back(argument, parameter);
          if (is_held(argument) && target != loop.blocks[0]) held.insert(parameter);
        }
      } else if (llvm::any_of(step.takes, is_held)) {
        if ((step.kind != Kind::kAllocate && step.kind != Kind::kClaim) ||
            request.value_or(step.kind) != step.kind)
          return {};
        request = step.kind;
        held.insert(step.makes[0]);
      }
    }
  }
  auto is_mixed = [&](std::pair<Cell, Cell> pair) {
    return held.contains(pair.first) != held.contains(pair.second);
  };
  if (!request || !plan.cell_types[start]->is_tensor() || llvm::any_of(passed, is_mixed)) return {};
  return {Cells(held.getArrayRef()), *request};
}

/// Whether a step takes so long that the code around it does not matter.
bool DominatesItsLoop(const Step& step) {
  constexpr int64_t kDominantWork = 1 << 18;
  Dim work = 0;
  if (step.kind == Kind::kNest) work = step.nest->Work();
  if (step.kind == Kind::kKernel) work = Product(step.windows.back().shape) * kWorkOfMoving;
  if (step.kind == Kind::kZeros) work = Product(step.node->type->shape()) * kWorkOfMoving;
  return work.constant() ? work.offset() >= kDominantWork
                         : !work.is_unknown() && work.terms()[0].factors.size() > 1;
}

}  // namespace

Bodies BodiesOf(Plan& plan) {
  Bodies bodies;
  const Node* block = nullptr;
  for (Step& step : plan.steps) {
    if (step.kind == Kind::kResume) return Bodies();
    if (step.kind == Kind::kEnter) bodies[block = step.node] = {&step, 1};
    if (step.kind != Kind::kLeave) bodies[block] = {bodies[block].data(), &step + 1};
  }
  return bodies;
}

NaturalLoop::NaturalLoop(const Regions& regions, FuncGraph* header) {
  for (const Use& use : header->uses()) {
    FuncGraph* from = use.user()->parent();
    (regions.order(from) >= regions.order(header) ? latches : entries).push_back(from);
  }
  blocks = BlocksOfLoop(header, latches);
  llvm::sort(blocks, [&](FuncGraph* a, FuncGraph* b) { return regions.order(a) < regions.order(b); });
}

void PinBuffers(Plan& plan) {
  Bodies bodies = BodiesOf(plan);
  llvm::DenseMap<const Step*, std::vector<Step>> before;
  for (FuncGraph* header : plan.regions.all()) {
    if (bodies.empty() || !plan.regions.is_loop(header)) continue;
    NaturalLoop loop(plan.regions, header);
    Step& jump = bodies[loop.entries[0]].back();
    const Cells& parameters = bodies[header].front().makes;
    if (loop.entries.size() > 1 || jump.takes.size() != parameters.size()) continue;
    for (auto [argument, parameter] : llvm::zip(jump.takes, parameters)) {
      if (!plan.is_counted(parameter) || plan.pinned.contains(parameter) ||
          !plan.cell_types[argument]->is_tensor())
        continue;
      auto [held, request] = FollowBuffer(plan, bodies, loop, parameter);
      if (held.empty()) continue;
      Cell own = plan.NewCell(plan.cell_types[argument], plan.cell_origins[argument]);
      before[&jump].push_back({request, jump.node, {}, {argument}, {own}});
      for (Cell cell : held) plan.pinned[cell] = own;
      argument = own;
    }
  }
  if (before.empty()) return;
  std::vector<Step> steps;
  for (Step& step : plan.steps) {
    if (auto found = before.find(&step); found != before.end())
      llvm::move(found->second, std::back_inserter(steps));
    steps.push_back(std::move(step));
  }
  plan.steps = std::move(steps);
  PlaceRetainsAndReleases(plan);
}

void DropFill(Plan& plan, Cell pinned, const FuncGraph* header) {
  auto pin =
      llvm::find_if(plan.steps, [&](const Step& step) { return llvm::is_contained(step.makes, pinned); });
  if (cast<Apply>(pin->node)->callee() != header || !pin->retains.empty()) return;
  Cell buffer = pin->takes[0];
  auto uses = llvm::make_filter_range(plan.steps, [&](const Step& step) {
    return &step != &*pin &&
           (llvm::is_contained(step.reads, buffer) || llvm::is_contained(step.takes, buffer));
  });
  const Nest* nest =
      llvm::hasSingleElement(uses) && uses.begin()->kind == Kind::kNest ? uses.begin()->nest.get() : nullptr;
  if (!nest || nest->stages().size() > 1 || nest->stages()[0].target != buffer ||
      nest->stages()[0].exprs.size() > 1 || uses.begin()->reads.size() > 1 || IsWrite(nest->stages()[0].op))
    return;
  plan.steps.erase(plan.steps.begin() + (&*uses.begin() - plan.steps.data()));
}

void FindMovableData(Plan& plan) {
  auto may_move = [&](const Step& step) {
    return step.is_call() || (step.kind == Kind::kClaim && !plan.pinned.contains(step.makes[0]));
  };
  PlaceRetainsAndReleases(plan, [&](const Step& step, const LiveCells& after) {
    if (!may_move(step)) return;
    for (Cell cell : after)
      if (!llvm::is_contained(step.makes, cell)) plan.movable.insert(plan.pinned.lookup_or(cell, cell));
  });

  Bodies bodies = BodiesOf(plan);
  for (FuncGraph* header : plan.regions.all()) {
    if (bodies.empty() || !plan.regions.is_loop(header) || plan.quiet_loops.contains(header)) continue;
    NaturalLoop loop(plan.regions, header);
    auto moves = [&](const FuncGraph* block) { return llvm::any_of(bodies.lookup(block), may_move); };
    if (loop.entries.size() > 1 || llvm::any_of(loop.blocks, moves)) continue;
    auto quiet = std::make_shared<Plan::QuietLoop>(Plan::QuietLoop{header});
    for (const FuncGraph* block : loop.blocks) {
      plan.quiet_loops[block] = quiet;
      for (const Step& step : bodies.lookup(block)) quiet->made.insert_range(step.makes);
    }
  }
}

bool HasTightLoop(Plan& plan) {
  Bodies bodies = BodiesOf(plan);
  return llvm::any_of(plan.regions.all(), [&](FuncGraph* header) {
    if (!plan.regions.is_loop(header)) return false;
    NaturalLoop loop(plan.regions, header);
    return !llvm::all_of(loop.latches, [&](const FuncGraph* block) {
      for (; block != header->parent(); block = block->parent())
        if (llvm::any_of(bodies.lookup(block), DominatesItsLoop)) return true;
      return false;
    });
  });
}

}  // namespace sorus::native
