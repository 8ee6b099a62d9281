// Puts loops in the order of memory. One that goes from the end of its arrays to their start is reversed. If
// all the accesses of two nested loops go down columns, the loops are interchanged. If some go down columns
// and some along rows, as in a transpose, they are tiled.
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;

/// No trip of a loop depends on another, so each keeps its meaning wherever it runs.
bool HasFreeOrder(const PassContext& cx, Inst* loop) {
  Guard guard(cx.routine, loop);
  Dependences dependences(cx.routine, loop, 0, cx.strict_fp, guard);
  Carried carried(cx.routine, loop, cx.strict_fp);
  return !dependences.obstacle && dependences.distances.empty() && guard.empty() && !carried.obstacle &&
         carried.selections.empty();
}

/// Whether a loop stores to falling addresses, and no access of it rises.
bool GoesBackward(const Inst* loop) {
  auto stride = [&](const Inst* inst) {
    return RangeOf(inst->accesses_memory() ? Coefficient(inst->index, loop->symbol).value_or(0) : 0);
  };
  return Find(loop, [&](const Inst* inst) { return inst->writes_memory() && stride(inst).low < 0; }) &&
         !Find(loop, [&](const Inst* inst) { return stride(inst).high > 0; });
}

/// Appends a copy of a loop whose counter is -1 less the old one.
Inst* AppendReversed(Builder& b, const Inst* loop) {
  Inst* reversed = b.For(-loop->index, -loop->begin, [&](Dim counter) {
    Cloner copy(b);
    copy.Map(loop->symbol, -1 - counter);
    copy.Clone(loop->body);
  });
  reversed->origin = loop->origin;
  reversed->is_independent = loop->is_independent;
  return reversed;
}

void ReverseInside(const PassContext& cx, Inst* scope) {
  for (Inst* inst : llvm::to_vector(llvm::concat<Inst*>(scope->body, scope->otherwise))) {
    if (inst->kind < Kind::kIf || inst->is_cold) continue;
    if (inst->is(Kind::kFor) && GoesBackward(inst) && !Find(inst, Kind::kCheck) && !FindExitFrom(inst) &&
        HasFreeOrder(cx, inst)) {
      // The least i64 has no negative.
      Guard guard(cx.routine, inst);
      if (guard.Fits(inst->begin) && guard.Fits(inst->index) && guard.empty())
        Replace(cx.routine, inst, [&](Builder& b) { inst = AppendReversed(b, inst); });
    }
    ReverseInside(cx, inst);
  }
}

/// A `for` whose body ends with the only other loop, and otherwise just has values that could be computed
/// there.
struct PerfectNest {
  static std::optional<PerfectNest> Match(const Routine& routine, Inst* outer) {
    Inst* inner = outer->is(Kind::kFor) && !outer->body.empty() ? outer->body.back() : nullptr;
    if (!inner || !inner->is(Kind::kFor) || HasLoop(inner) || routine.VariesIn(inner->begin, outer) ||
        routine.VariesIn(inner->index, outer) || Find(outer, Kind::kCheck) || FindExitFrom(outer))
      return std::nullopt;
    bool may_sink = llvm::all_of(llvm::drop_end(outer->body), [&](const Inst* inst) {
      auto changes_it = [&](const Inst* other) {
        return other->writes_memory() && other->target == inst->target;
      };
      return inst->is_pure() || inst->is(Kind::kPoll) || (inst->is(Kind::kLoad) && !Find(outer, changes_it));
    });
    return may_sink ? std::optional(PerfectNest{outer, inner}) : std::nullopt;
  }

  /// The number of accesses that jump about as `loop` goes on, but would stay in their line as `other` does.
  int CountColumnWalks(const Inst* loop, const Inst* other) const {
    int count = 0;
    Walk(inner, [&](const Inst* inst) {
      count += inst->accesses_memory() && JumpsAbout(inst, loop) &&
               Coefficient(inst->index, other->symbol) == Dim(1);
    });
    return count;
  }

  /// Appends the inner loop, with the outer one inside it.
  void AppendInterchanged(Builder& b) const {
    Body polls;
    llvm::copy_if(outer->body, std::back_inserter(polls),
                  [](const Inst* inst) { return inst->is(Kind::kPoll); });
    outer->body.pop_back();
    std::erase_if(outer->body, [](const Inst* inst) { return inst->is(Kind::kPoll); });
    b.Inside(outer, outer->body, [&] {
      for (Inst* inst : std::exchange(inner->body, {})) b.Append(inst);
    });
    b.Inside(b.Append(inner), inner->body, [&] {
      for (Inst* inst : polls) b.Append(inst);
      b.Append(outer);
    });
    // Independence of all trips of one loop, for each trip of the other, holds only in the old order.
    inner->is_independent = outer->is_independent = inner->is_independent && outer->is_independent;
  }

  Inst *outer, *inner;
};

void ForEachPerfectNest(const PassContext& cx, function_ref<void(const PerfectNest&)> visit) {
  SmallVector<PerfectNest> nests;
  Walk(cx.routine.root(), [&](Inst* inst) {
    if (std::optional<PerfectNest> nest = IsCold(inst) ? std::nullopt : PerfectNest::Match(cx.routine, inst))
      nests.push_back(*nest);
  });
  llvm::for_each(nests, visit);
}

}  // namespace

void ReverseLoops(const PassContext& cx) { ReverseInside(cx, cx.routine.root()); }

void Interchange(const PassContext& cx) {
  ForEachPerfectNest(cx, [&](const PerfectNest& nest) {
    if (nest.CountColumnWalks(nest.inner, nest.outer) > nest.CountColumnWalks(nest.outer, nest.inner) &&
        HasFreeOrder(cx, nest.outer))
      Replace(cx.routine, nest.outer, [&](Builder& b) { nest.AppendInterchanged(b); });
  });
}

void Tile(const PassContext& cx) {
  // The lines that a shorter row goes through are still in the cache for the next.
  constexpr int64_t kTileRows = 32, kLongRow = 256;
  ForEachPerfectNest(cx, [&](const PerfectNest& nest) {
    auto [outer, inner] = nest;
    if (RangeOf(TripsOf(cx.routine, inner)).high < kLongRow || !nest.CountColumnWalks(inner, outer) ||
        !IsBounded(RangeOf(outer->index - outer->begin)) || Find(outer, Kind::kSet) ||
        !HasFreeOrder(cx, outer))
      return;
    Dim begin = outer->begin, end = outer->index;
    Replace(cx.routine, outer, [&, outer = outer](Builder& b) {
      b.For(0, FloorDiv(end - begin + (kTileRows - 1), kTileRows), [&](Dim tile) {
        outer->begin = begin + tile * kTileRows;
        outer->index = cx.routine.DimOf(
            b.Compute(ScalarOp::kMinimum, {b.Index(outer->begin + kTileRows), b.Index(end)}));
        nest.AppendInterchanged(b);
      });
    });
  });
}

}  // namespace sorus::native
