// Loop distribution, for updates that overlap. In
//
//     for j in 1 to n { d[j - 1] += t; d[j + 1] += t }
//
// the second vector load needs part of what the first update has just stored. A processor cannot forward
// that, and stalls. So the loop runs in strips, and keeps the second update's terms for a loop of their own.
#include "backend/native/plan/plan.h"
#include "backend/native/schedule/dependence.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

constexpr int64_t kStrip = 256;
/// A store this many elements away has left the processor's queue before a load needs it.
constexpr int64_t kFarEnough = 32;

/// The updates that every trip makes a few elements away from an earlier one.
SmallVector<Update> OverlappingUpdates(const PassContext& cx, Inst* loop) {
  SmallVector<Update> later;
  SmallVector<const Inst*> kept;
  for (Inst* store : loop->body) {
    if (!store->is(Kind::kStore) || store->mask || loop->Contains(store->target) ||
        cx.routine.VariesIn(store->index - loop->symbol->self, loop))
      continue;
    auto overlaps = [&](const Inst* earlier) {
      int64_t distance = (store->index - earlier->index).constant().value_or(0);
      return earlier->target == store->target && distance != 0 && -kFarEnough < distance &&
             distance < kFarEnough;
    };
    if (llvm::none_of(kept, overlaps)) {
      kept.push_back(store);
    } else if (auto histogram = MatchHistogram(store->target, Users(cx.routine, loop), cx.strict_fp)) {
      later.push_back(
          *llvm::find_if(histogram->updates, [&](const Update& each) { return each.store == store; }));
    }
  }
  return later;
}

/// Takes an update out of a loop that runs one strip, and appends the loop that makes it instead.
void Postpone(Builder& b, Inst* loop, const Update& update, Inst* terms) {
  auto [load, combine, store] = update;
  Dim start = store->index - loop->symbol->self;
  DType dtype = store->dtype;
  b.For(loop->begin, loop->index, [&, op = combine->op, memory = store->target](Dim trip) {
     Inst* old = b.Load(memory, dtype, start + trip);
     b.Store(memory, start + trip, b.Compute(op, {old, b.Load(terms, dtype, trip - loop->begin)}));
   })->is_independent = true;
  Inst* term = combine->operands[combine->operands[0] == load ? 1 : 0];
  Replace(b.routine, store, [&](Builder& at) { at.Store(terms, loop->symbol->self - loop->begin, term); });
  llvm::erase(loop->body, combine);
  llvm::erase(loop->body, load);
}

}  // namespace

void Distribute(const PassContext& cx) {
  SmallVector<Inst*> loops;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (inst->is(Kind::kFor) && !HasLoop(inst) && !IsCold(inst) && !Find(inst, Kind::kCheck) &&
        !Find(inst, Kind::kPoll) && !FindExitFrom(inst))
      loops.push_back(inst);
  });
  for (Inst* loop : loops) {
    SmallVector<Update> updates = OverlappingUpdates(cx, loop);
    if (updates.empty() || RangeOf(TripsOf(cx.routine, loop)).high < kFarEnough) continue;
    Dim begin = loop->begin, end = loop->index;
    Replace(cx.routine, loop, [&](Builder& b) {
      // Each trip touches another element, so the count is far from the limit of an i64.
      Dim count = b.Opaque(b.Distance(b.Index(begin), b.Index(end)), {0, kMaxElements});
      SmallVector<Inst*> terms = llvm::map_to_vector(updates, [&](const Update& update) {
        return b.Scratch(update.store->dtype, kStrip, loop->origin);
      });
      b.For(0, FloorDiv(count + (kStrip - 1), kStrip), [&](Dim strip) {
        loop->begin = begin + strip * kStrip;
        loop->index = begin + Min(strip * kStrip + kStrip, count);
        b.Append(loop);
        for (auto [update, own] : llvm::zip(updates, terms)) Postpone(b, loop, update, own);
      });
    });
  }
}

}  // namespace sorus::native
