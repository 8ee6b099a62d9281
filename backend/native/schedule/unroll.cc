// Small arrays in registers. The loops over a point's three coordinates are unrolled, after which each
// element of its scratch array has a constant offset, and can be a variable.
#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

constexpr int64_t kMaxVariables = 36;

bool IsSmallScratch(const Inst* memory) {
  return memory->is(Kind::kScratch) && memory->index.constant().value_or(kMaxVariables + 1) <= kMaxVariables;
}

/// Whether a load would leave the loop around `loop` once that is unrolled, as `point[i, k]` leaves a loop
/// over the centres. That saves most if it is a gather.
bool FreesLoad(const Routine& routine, const Inst* loop, const Inst* load) {
  const Inst* middle = LoopAround(loop);
  std::optional<Dim> step = Coefficient(load->index, loop->symbol);
  return load->is(Kind::kLoad) && middle && LoopAround(middle) && step.value_or(0) != 0 &&
         !routine.VariesIn(load->index - *step * loop->symbol->self, middle);
}

bool GainsByUnrolling(const Routine& routine, const Inst* loop) {
  // Fewer trips than this leave a vector half idle, or cost more in branches than in work.
  constexpr int64_t kFewTrips = 5, kSpareRegisters = 12, kMaxInstructions = 400;
  std::optional<int64_t> trips = (loop->index - loop->begin).constant();
  if (!trips || *trips > kMaxVariables || HasLoop(loop) || !IsBounded(RangeOf(loop->begin))) return false;
  int64_t size = 0;
  bool indexes_scratch = false, frees_load = false;
  Walk(loop, [&](const Inst* inst) {
    ++size;
    frees_load |= *trips <= kSpareRegisters && inst->accesses_memory() && FreesLoad(routine, loop, inst);
    indexes_scratch |= inst->accesses_memory() && IsSmallScratch(inst->target) &&
                       !loop->Contains(inst->target) && Coefficient(inst->index, loop->symbol) != Dim(0);
  });
  // A loop of the user's that stands alone keeps its shape, and its remarks.
  return LoopAround(loop)
             ? (*trips <= kFewTrips || indexes_scratch || frees_load) && *trips * size <= kMaxInstructions
             : !loop->origin && indexes_scratch;
}

bool UnrollInnermost(const PassContext& cx) {
  SmallVector<Inst*> loops;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (inst->is(Kind::kFor) && GainsByUnrolling(cx.routine, inst)) loops.push_back(inst);
  });
  for (Inst* loop : loops) {
    cx.Note(loop, Remark::Feature::kVectors, "it is unrolled");
    cx.Note(loop, Remark::Feature::kThreads, "it is unrolled");
    Replace(cx.routine, loop, [&](Builder& b) {
      // A block keeps an exit at the end of its body.
      for (int64_t trip = 0; trip < (loop->index - loop->begin).offset(); ++trip)
        b.Block([&](Inst*) {
          Cloner copy(b);
          copy.Map(loop->symbol, loop->begin + trip);
          copy.Clone(loop->body);
        });
    });
  }
  return !loops.empty();
}

void Scalarise(Routine& routine, Inst* scratch) {
  SmallVector<Inst*> accesses;
  Walk(scratch->parent, [&](Inst* inst) {
    if (inst->target == scratch) accesses.push_back(inst);
  });
  auto is_fixed = [&](const Inst* access) {
    int64_t offset = access->index.constant().value_or(-1);
    return offset >= 0 && offset < scratch->index.offset() && access->dtype == scratch->dtype;
  };
  if (!llvm::all_of(accesses, is_fixed)) return;
  SmallVector<Inst*> variables;
  Replace(routine, scratch, [&](Builder& b) {
    for (int64_t i = 0; i < scratch->index.offset(); ++i)
      variables.push_back(
          b.Add({.kind = Kind::kVariable, .dtype = scratch->dtype, .origin = scratch->origin}));
  });
  for (Inst* access : accesses) BecomeVariableAccess(access, variables[access->index.offset()]);
}

}  // namespace

void Unroll(const PassContext& cx) {
  constexpr int kMaxDepth = 3;
  Inst* root = cx.routine.root();
  for (int depth = 0; depth < kMaxDepth && UnrollInnermost(cx); ++depth) Simplify(cx.routine, root);
  SmallVector<Inst*> small;
  Walk(root, [&](Inst* inst) {
    if (IsSmallScratch(inst)) small.push_back(inst);
  });
  for (Inst* scratch : small) Scalarise(cx.routine, scratch);
}

}  // namespace sorus::native
