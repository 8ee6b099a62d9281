// Finds where each buffer is last used, by liveness over the straight runs of a plan's steps.
#include "backend/native/plan/plan.h"

namespace sorus::native {
namespace {

/// Turns what is live after a step into what is live before it.
void StepBack(const Plan& plan, Step& step, LiveCells& live) {
  step.retains.clear(), step.releases.clear();
  for (Cell cell : step.makes) {
    if (plan.is_owned(cell) && !live.test(cell)) step.releases.push_back(cell);
    live.reset(cell);
  }
  for (Cell cell : step.reads)
    if (plan.is_owned(cell) && live.test_and_set(cell)) step.releases.push_back(cell);
  for (Cell cell : step.takes)
    if (plan.is_owned(cell) && !live.test_and_set(cell)) step.retains.push_back(cell);
}

}  // namespace

void PlaceRetainsAndReleases(Plan& plan, function_ref<void(const Step&, const LiveCells&)> visit) {
  auto& live_at = plan.live_at;
  live_at.clear();
  for (bool changed = true; std::exchange(changed, false);) {
    LiveCells live;
    for (Step& step : llvm::reverse(plan.steps)) {
      if (step.kind == Step::Kind::kReturn)
        live = live_at.lookup(plan.regions.opener(cast<FuncGraph>(step.node)));
      if (step.kind == Step::Kind::kApply) {
        SmallVector<FuncGraph*, 2> targets = Targets(cast<Apply>(*step.node));
        if (!targets.empty()) live.clear();
        for (const FuncGraph* target : targets) live |= live_at[target];
        for (auto [target, drops] : llvm::zip(targets, step.drops)) {
          drops.clear();
          for (Cell cell : live - live_at[target]) drops.push_back(cell);
        }
      }
      if (visit) visit(step, live);
      StepBack(plan, step, live);
      if (step.kind == Step::Kind::kEnter || step.kind == Step::Kind::kResume) {
        // In this backward pass, only a loop header's live set is read before it is computed.
        bool is_loop = step.kind == Step::Kind::kEnter && plan.regions.is_loop(cast<FuncGraph>(step.node));
        changed |= (live_at[step.node] |= live) && is_loop;
      }
    }
  }
}

}  // namespace sorus::native
