#include "backend/native/plan/overlap.h"

namespace sorus::native {
namespace {

/// The least and the greatest value of an index over a stage's loops, or unknown.
std::pair<Dim, Dim> Span(const Stage& stage, Dim index) {
  Dim low = index, high = index;
  auto run_over = [&](const Loop& loop) {
    std::optional<Dim> stride = stage.Stride(index, loop);
    Dim step = stride && stride->constant() ? *stride : Dim::Unknown(), reach = step * (loop.extent - 1);
    low += (step.offset() < 0 ? reach : 0) - step * loop.variable->self;
    high += (step.offset() > 0 ? reach : 0) - step * loop.variable->self;
  };
  llvm::for_each(stage.loops, run_over);
  for (const Expr& expr : stage.exprs) llvm::for_each(expr.loops, run_over);
  return {low, high};
}

/// Whether a load reads only the element that its own trip stores, or elements that no trip does.
bool IsHarmless(const Stage& stage, const Expr& load) {
  if (load.index == stage.offset) return true;
  if (load.tensor->shape() != stage.op->type->shape()) return false;
  // Two rows of a matrix are the same or apart, and need no proof of which.
  bool is_parallel = true;
  for (auto [read, written] : llvm::zip(load.position, stage.position)) {
    is_parallel &= read == written || !(stage.Varies(read) | stage.Varies(written));
    auto [read_low, read_high] = Span(stage, read);
    auto [written_low, written_high] = Span(stage, written);
    if (ProvablyAtMost(read_high + 1, written_low) || ProvablyAtMost(written_high + 1, read_low)) return true;
  }
  return is_parallel;
}

}  // namespace

bool Overlaps(ArrayRef<Stage> stages, Cell source) {
  return llvm::any_of(stages, [&](const Stage& stage) {
    return llvm::any_of(stage.loads(), [&](const Expr& load) {
      return load.cell == source && (stages.size() > 1 || load.dtype != stage[stage.value].dtype ||
                                     (!stage.loops.empty() && (stage.ordered || !IsHarmless(stage, load))));
    });
  });
}

}  // namespace sorus::native
