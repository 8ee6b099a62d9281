#include "backend/native/plan/nest.h"

#include <utility>

#include "runtime/services.h"

namespace sorus::native {
namespace {

constexpr size_t kMaxStages = 16;
/// A loop shorter than this leaves most of a vector idle.
constexpr int64_t kShort = 16;
/// With only a few rows of this length, separate stages spread over the threads better than a fused nest.
constexpr int64_t kLongRow = 1 << 15;

bool Below(Dim dim, int64_t limit) { return dim.constant() && dim.offset() < limit; }

/// The part of a stage's offset that its first loops decide.
Dim RowStart(const Stage& stage, size_t loops) {
  Dim start = 0;
  for (const Loop& loop : ArrayRef(stage.loops).take_front(loops))
    start += loop.variable->self * *Coefficient(stage.offset, loop.variable);
  return start;
}

/// Whether each index moves as far for a trip of `outer` as for all of `inner`.
bool Contiguous(const Stage& stage, const Loop& outer, const Loop& inner) {
  auto runs_on = [&](Dim index) {
    std::optional<Dim> far = Coefficient(index, outer.variable), near = Coefficient(index, inner.variable);
    return far && near && !stage.Varies(*near) && !far->is_unknown() && *far == *near * inner.extent;
  };
  return !outer.ordered && !inner.ordered && !(outer.extent * inner.extent).is_unknown() &&
         runs_on(stage.offset) &&
         llvm::all_of(stage.exprs, [&](const Expr& expr) { return runs_on(expr.index); });
}

/// Collapses the loop at `outer` into the next one.
void Join(Stage& stage, Loops& loops, size_t outer) {
  const Atom* gone = loops[outer].variable;
  auto drop = [&](Dim& index) { index = index - gone->self * *Coefficient(index, gone); };
  auto forget = [&](Shape& position) {
    for (Dim& index : position)
      if (stage.Varies(index) & (loops[outer].bit | loops[outer + 1].bit)) index = Dim::Unknown();
  };
  drop(stage.offset);
  forget(stage.position);
  for (Expr& expr : stage.exprs) {
    drop(expr.index);
    forget(expr.position);
  }
  loops[outer + 1].extent *= loops[outer].extent;
  loops.erase(loops.begin() + outer);
}

void JoinAll(Stage& stage, Loops& loops, size_t first) {
  for (size_t i = first; i + 1 < loops.size();)
    Contiguous(stage, loops[i], loops[i + 1]) ? Join(stage, loops, i) : void(++i);
}

void JoinReductions(Stage& stage) {
  for (Expr& expr : stage.exprs) JoinAll(stage, expr.loops, 0);
}

bool IsGather(const Stage& stage, const Expr& load, const Loop& loop) {
  std::optional<Dim> stride = stage.Stride(load.index, loop);
  return !stride || stride->range().low < -1 || stride->range().high > 1;
}

bool ReducesAcrossVectors(const Stage& stage) { return stage.reduction() && !ReducesAlongVectors(stage); }

}  // namespace

int CountGathers(const Stage& stage, const Loop& loop) {
  return llvm::count_if(stage.loads(), [&](const Expr& load) { return IsGather(stage, load, loop); });
}

bool ReducesAlongVectors(const Stage& stage) {
  const Expr* reduction = stage.reduction();
  if (!reduction || stage.loops.empty()) return reduction;
  const Loop &along = reduction->loops.back(), &across = stage.loops.back();
  if (along.ordered) return false;
  if (Below(along.extent, kShort) && !Below(across.extent, along.extent.offset())) return false;
  return CountGathers(stage, along) <= CountGathers(stage, across);
}

Nest::Nest(Stage first) : shared_(std::ranges::find_if(first.loops, &Loop::ordered) - first.loops.begin()) {
  JoinReductions(stages_.emplace_back(std::move(first)));
}

bool Nest::TryAdd(Stage& stage) {
  if (stage.ordered || stages_[0].ordered) return false;
  JoinReductions(stage);
  size_t common = std::ranges::mismatch(shared(), stage.loops).in2 - stage.loops.begin();
  if (!has_loops()) {
    // Single elements of one result need no function at all.
    if (!stage.loops.empty() || stage.reduction() || stage.op != stages_[0].op) return false;
  } else {
    if (stages_.size() == kMaxStages || ReducesAcrossVectors(stages_[0]) || ReducesAcrossVectors(stage))
      return false;
    while (common > 0 && !(ReadsOwnRow(stage, common) && Suits(stage, common))) --common;
    if (common == 0) return false;
  }
  shared_ = common;
  stages_.push_back(std::move(stage));
  return true;
}

/// An offset that is a fixed distance from the start of each row lies within it, or else it would be out of
/// bounds for the first row or the last.
bool Nest::ReadsOwnRow(const Stage& stage, size_t shared) const {
  LoopSet rows = 0;
  for (const Loop& loop : ArrayRef(stage.loops).take_front(shared)) rows |= loop.bit;
  for (const Expr& load : stage.loads())
    for (const Stage& writer : stages_)
      if (writer.target == load.cell &&
          (OperatorOf(writer.op)->scatter || load.dtype != writer[writer.value].dtype ||
           (stage.Varies(load.index - RowStart(writer, shared)) & rows)))
        return false;
  return true;
}

bool Nest::Suits(const Stage& added, size_t shared) const {
  SmallVector<const Stage*> all(llvm::make_pointer_range(stages_));
  all.push_back(&added);
  auto flat = [&](const Stage* stage) { return stage->loops.size() == shared && !stage->reduction(); };
  if (llvm::all_of(all, flat)) return true;
  // Otherwise the shared loops are not vectorised. That is fine only for what follows from a reduction.
  bool reduced = false;
  for (const Stage* stage : all) {
    const Expr* reduction = stage->reduction();
    reduced |= reduction != nullptr;
    Dim row = Trips(ArrayRef(stage->loops).drop_front(shared)) * (reduction ? Trips(reduction->loops) : 1);
    // The pieces of one result share its cache lines, and so should share a thread.
    bool is_piece = stage->op == added.op && stages_[0].op == added.op && !reduced;
    if (!is_piece && (flat(stage) ? !reduced : Below(row, kShort))) return false;
    if (Below(Trips(ArrayRef(added.loops).take_front(shared)), 8) && !Below(row, kLongRow)) return false;
  }
  return true;
}

void Nest::Localise(Cell target) {
  Stage& writer = *llvm::find_if(stages_, [&](const Stage& stage) { return stage.target == target; });
  writer.storage = own_loops(writer).empty() ? Stage::Storage::kRegister : Stage::Storage::kRow;
  if (writer.storage == Stage::Storage::kRegister) return;
  Dim start = RowStart(writer, shared_);
  writer.offset = writer.offset - start;
  for (Stage& stage : stages_)
    for (Expr& expr : stage.exprs)
      if (expr.kind == Expr::Kind::kLoad && expr.cell == target) expr.index = expr.index - start;
}

void Nest::Rename(Cell old, Cell other) {
  for (Stage& stage : stages_)
    for (Expr& expr : stage.exprs)
      if (expr.kind == Expr::Kind::kLoad && expr.cell == old) expr.cell = other;
}

void Nest::Finish(bool is_epilogue) {
  in_lockstep_ = shared_ > 0 && llvm::all_of(stages_, [&](const Stage& stage) {
                   return own_loops(stage).empty() && !ReducesAlongVectors(stage);
                 });
  for (size_t i = 0; i + 1 + is_epilogue < shared_; ++i) {
    auto contiguous = [&](const Stage& stage) {
      return Contiguous(stage, stage.loops[i], stage.loops[i + 1]);
    };
    if (!llvm::all_of(stages_, contiguous)) continue;
    for (Stage& stage : stages_) Join(stage, stage.loops, i);
    --shared_, --i;
  }
  for (Stage& stage : stages_) JoinAll(stage, stage.loops, shared_);

  is_tiled_ = in_lockstep_ && !stages_[0].ordered && shared_ > 1 && !Below(shared().back().extent, 256) &&
              llvm::any_of(stages_, [&](const Stage& stage) {
                return !stage.reduction() && llvm::any_of(stage.loads(), [&](const Expr& load) {
                  return IsGather(stage, load, stage.loops.back()) &&
                         stage.Stride(load.index, stage.loops.end()[-2]) == Dim(1);
                });
              });

  // Each further loop in `parallel()` costs a division for each row, so take no more than may be needed.
  parallel_ = std::min<size_t>(shared_, 1);
  while (parallel_ + in_lockstep_ + is_tiled_ < shared_ &&
         (Below(Trips(parallel()), 64) || (parallel_ == 1 && !Trips(parallel()).constant())))
    ++parallel_;
}

const Expr* Nest::divisible_reduction() const {
  using enum ScalarOp;
  const Stage& stage = stages_[0];
  const Expr& root = stage[stage.value];
  bool divisible = stages_.size() == 1 && root.kind == Expr::Kind::kReduce && !root.loops.front().ordered &&
                   !OperatorOf(stage.op)->scatter &&
                   llvm::is_contained({kAdd, kMultiply, kMinimum, kMaximum}, root.op);
  return divisible ? &root : nullptr;
}

Dim Nest::Work() const {
  Dim work = 0;
  for (const Stage& stage : stages_) {
    const Expr* reduction = stage.reduction();
    // Wider elements take more vectors, and more of the memory's time.
    int64_t cost = (stage.cost() + kWorkOfMoving) * (ByteSize(stage[stage.value].dtype) >= 8 ? 2 : 1);
    work += Trips(stage.loops) * (reduction ? Trips(reduction->loops) : 1) * cost;
  }
  return work.is_unknown() ? Interval().high : work;
}

}  // namespace sorus::native
