// Arrays that are overwritten before they are read. If each trip of a loop does that to its work space, the
// trips can each have their own. If a whole routine does, the array need not be filled with zeros first.
#include "backend/native/plan/plan.h"
#include "backend/native/schedule/dependence.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// Whether a store's offset takes each value below the size of its array, as these loops run.
bool ReachesAll(const Inst& store, SmallVector<const Inst*> loops) {
  Dim rest = store.index, covered = 1;
  while (!loops.empty()) {
    auto* next =
        llvm::find_if(loops, [&](const Inst* loop) { return Coefficient(rest, loop->symbol) == covered; });
    if (next == loops.end()) return false;
    Dim trips = (*next)->index - (*next)->begin;
    if (!llvm::is_contained(store.shape, trips) && RangeOf(trips).low < 0) return false;
    if (RangeOf((*next)->begin).high > kMaxElements) return false;
    rest = rest - covered * ((*next)->symbol->self - (*next)->begin);
    covered *= trips;
    loops.erase(next);
  }
  return rest == 0 && !covered.is_unknown() && covered == Product(store.shape);
}

/// Whether the first thing that a scope does to a memory is to store to all its elements.
bool OverwritesFirst(const Routine& routine, const Inst* scope, const Inst* memory) {
  const Inst* store = Find(scope, [&](const Inst* inst) { return inst->target == memory; });
  if (!store || !store->is(Kind::kStore) || store->mask || store->shape.empty() ||
      store->dtype != memory->dtype)
    return false;
  SmallVector<const Inst*> loops;
  for (const Inst* inner = store; inner != scope; inner = inner->parent) {
    const Inst* outer = inner->parent;
    // Nothing may jump past the store, or end one of its loops early.
    for (const Inst* earlier : outer->body) {
      if (earlier == inner) break;
      if (FindExitFrom(earlier)) return false;
    }
    if (outer == scope || outer->is(Kind::kBlock)) continue;
    if (!outer->is(Kind::kFor) || FindExitFrom(outer)) return false;
    loops.push_back(outer);
  }
  auto varies = [&](const Inst* loop) {
    return routine.VariesIn(loop->begin, loops.back()) || routine.VariesIn(loop->index, loops.back());
  };
  auto reads_ahead = [&](const Inst* other) {
    return other->target == memory && (other->index != store->index || other->dtype != store->dtype);
  };
  return !loops.empty() && llvm::none_of(loops, varies) && !Find(loops.back(), reads_ahead) &&
         ReachesAll(*store, loops);
}

}  // namespace

void Privatise(const PassContext& cx) {
  llvm::SmallMapVector<Inst*, SmallVector<Inst*>, 2> accesses;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (inst->accesses_memory() && inst->target->is_global()) accesses[inst->target].push_back(inst);
  });
  for (auto& [memory, all] : accesses) {
    memory->is_overwritten = OverwritesFirst(cx.routine, cx.routine.root(), memory);
    Inst* loop = memory->is_work_space ? LoopAround(all[0]) : nullptr;
    auto owns_it = [&, memory = memory, &all = all] {
      return llvm::all_of(all, [&](const Inst* access) { return loop->Contains(access); }) &&
             OverwritesFirst(cx.routine, loop, memory);
    };
    while (loop && !owns_it()) loop = LoopAround(loop);
    if (!loop || cx.routine.VariesIn(Product(all[0]->shape), loop)) continue;
    InsertBefore(cx.routine, loop->body.front(), [&, memory = memory, &all = all](Builder& b) {
      Inst* own = b.Scratch(memory->dtype, Product(all[0]->shape), memory->origin);
      for (Inst* access : all) access->target = own;
    });
  }
}

}  // namespace sorus::native
