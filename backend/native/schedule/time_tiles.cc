// Time tiling. The steps of a stencil run in batches, and each batch goes through the arrays once: a front
// moves down the rows, and each sweep of each step follows it at its own lag, while those rows are in the
// cache.
//
//     step 2      /  /\  \        Each thread first does a trapezoid, which needs nothing from the others.
//     step 1     /  /  \  \       The wedges between the trapezoids follow. This is split tiling. No element
//     step 0    /__/    \__\      is computed twice or in another way, so the tiles may depend on the number
//                  rows           of threads.
#include "backend/native/plan/plan.h"
#include "backend/native/schedule/cost.h"
#include "backend/native/schedule/sweeps.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// The rows that a front passes at a time should fit the first cache, and those of all its sweeps the second.
constexpr int64_t kFirstCache = 16 << 10, kSecondCache = 256 << 10;
constexpr int64_t kLeastSteps = 4, kMostSteps = 128;

class Tiler {
 public:
  Tiler(Builder& b, Inst* loop, const TimeLoop& time) : b_(b), loop_(loop), time_(time) {}

  void Run() {
    Dim work = WorkOfStep();
    Body body = std::exchange(loop_->body, {});
    for (Inst* inst : body)
      if (inst->is(Kind::kScratch)) b_.Append(inst);
    std::erase_if(body, [](const Inst* inst) { return inst->is(Kind::kScratch) || inst->is(Kind::kPoll); });
    ChooseSizes(work);
    Dim first = loop_->begin;
    Dim count = b_.Opaque(b_.Distance(b_.Index(first), b_.Index(loop_->index)), {0, Interval().high});
    Repeat(0, FloorDiv(count - 1, steps_) + 1, [&](Dim batch) {
      // Only here are all rows at the same step, so only here may an interrupt end the run.
      b_.Add({.kind = Kind::kPoll, .origin = loop_->origin});
      Dim steps = Named(Min(count - batch * steps_, steps_), 0, kMostSteps);
      Repeat(0, 2, [&](Dim is_wedge) {
        b_.Parallel(parts_ - is_wedge, work * steps, loop_->origin, [&](Dim from, Dim to) {
            Repeat(from, to, [&](Dim part) {
              RunTile(part, is_wedge, [&] { RunSteps(first + batch * steps_, steps, body); });
            });
          })->is_tiling = true;
      });
    });
  }

 private:
  Dim Named(Dim dim, int64_t least, int64_t most = kMaxElements) {
    return b_.Opaque(b_.Index(dim), {least, most});
  }

  void Repeat(Dim begin, Dim end, function_ref<void(Dim)> code) {
    b_.For(begin, end, code)->is_tiling = true;
  }

  Dim WorkOfStep() {
    Dim work = 0;
    for (const Sweep& sweep : time_.sweeps)
      if (sweep.trips_per_row != 0) work += WorkOf(b_.routine, sweep.code[0]);
    return Named(b_.routine.VariesIn(work, loop_) ? kLongWork : Min(work, kLongWork), 0);
  }

  void ChooseSizes(Dim work) {
    Dim threads = b_.routine.Name(b_.Add({.kind = Kind::kThreadCount}), {1, kMaxElements});
    Dim row_bytes = Named(Max(time_.row_bytes, 1), 1), period = std::max<int64_t>(time_.period, 1);
    rows_ = Named(time_.rows, 0);
    Dim for_cache = Max(FloorDiv(kSecondCache, row_bytes * period), kLeastSteps);
    // The wedges keep fewer threads busy, so they should be small. But a batch must have work for the
    // threads.
    Dim tallest = FloorDiv(rows_, threads * period * 3), for_work = FloorDiv(4 * Grain(), Max(work, 1)) + 1;
    Dim for_threads = time_.period ? Max(Max(FloorDiv(tallest, 3), Min(tallest, for_work)), 2) : kMostSteps;
    steps_ = Named(Min(Min(for_cache, for_threads), kMostSteps), 1, kMostSteps);
    depth_ = Named((steps_ - 1) * time_.period + time_.greatest_lag(), 0);
    // Wedges must not touch each other. Several wide parts for each thread balance the load.
    Dim most = FloorDiv(rows_, 2 * depth_ + 1), each = FloorDiv(most, threads * 2);
    parts_ = Named(Max(Min(threads * Max(Min(each, 4), 1), most), 1), 1);
    stride_ = Named(Grain() == 1 ? 1 : Max(FloorDiv(kFirstCache, row_bytes), 1), 1);
  }

  /// Moves a front through the trapezoid of a part, or through the wedge after it.
  void RunTile(Dim part, Dim is_wedge, Builder::Code follow) {
    Dim width = FloorDiv(rows_, parts_), beyond = depth_ + 2 * kMaxReach;
    // The outer edges of the first and the last trapezoid lie beyond all rows.
    auto edge = [&](Dim number) {
      Inst* inner = b_.Select(b_.Less(number, parts_), b_.Index(number * width), b_.Index(rows_ + beyond));
      return b_.Opaque(b_.Select(b_.Less(0, number), inner, b_.Index(-beyond)),
                       {-kMaxElements, kMaxElements});
    };
    low_ = edge(part + is_wedge);
    high_ = edge(part + 1);
    slope_ = 1 - 2 * is_wedge;
    Repeat(0, FloorDiv(high_ + 2 * is_wedge * depth_ - low_ - 1, stride_) + 1, [&](Dim number) {
      front_ = Named(low_ + number * stride_, -kMaxElements);
      follow();
    });
  }

  void RunSteps(Dim first, Dim steps, const Body& body) {
    Repeat(0, steps, [&](Dim step) {
      Cloner copy(b_);
      copy.Map(loop_->symbol, b_.Opaque(b_.Index(first + step), loop_->symbol->range));
      auto is_poll = [](const Inst* inst) { return inst->is(Kind::kPoll); };
      copy.intercept = is_poll;
      const Sweep* sweep = time_.sweeps.begin();
      for (size_t i = 0; i < body.size();) {
        if (sweep == time_.sweeps.end() || body[i] != sweep->code[0]) {
          copy.Clone(body[i++]);
          continue;
        }
        RunSweep(*sweep, step * time_.period + sweep->lag, copy);
        i += sweep++->code.size();
      }
    });
  }

  void RunSweep(const Sweep& sweep, Dim lag, Cloner& copy) {
    Dim from = Named(Max(low_ + slope_ * lag, front_ - lag) - sweep.row, -kMaxElements);
    Dim to = Named(Min(high_ - slope_ * lag, front_ + stride_ - lag) - sweep.row, -kMaxElements);
    if (sweep.trips_per_row == 0)
      return void(b_.If(b_.And(b_.AtMost(from, 0), b_.Less(0, to)), [&] { copy.Clone(sweep.code); }));
    Dim begin = copy[sweep.code[0]->begin], end = copy[sweep.code[0]->index];
    auto trip = [&](Dim row) {
      Inst* at_most = b_.Compute(kMinimum, {b_.Index(row * sweep.trips_per_row), b_.Index(end)});
      return b_.Opaque(b_.Compute(kMaximum, {at_most, b_.Index(begin)}),
                       {RangeOf(begin).low, std::max(RangeOf(begin).high, RangeOf(end).high)});
    };
    from = trip(from);
    to = trip(to);
    Inst* loop = copy.Clone(sweep.code[0]);
    loop->begin = from;
    loop->index = to;
    loop->is_independent = true;
  }

  Builder& b_;
  Inst* loop_;
  const TimeLoop& time_;
  Dim rows_, parts_;
  Dim steps_;   // Of a batch.
  Dim depth_;   // The greatest lag in a batch.
  Dim stride_;  // The rows that a front passes at a time.
  // The tile. At a lag of L it has the rows from low_ + slope_ L up to high_ - slope_ L.
  Dim low_, high_, slope_, front_;
};

/// Tiles bring arrays into a nearer cache, and bring threads to sweeps that are too short for them alone.
bool GainsByTiles(Routine& routine, const TimeLoop& time) {
  constexpr int64_t kFewRows = 32, kSharedCache = 12 << 20;
  int64_t bytes = RangeOf(time.rows * time.row_bytes).high;
  auto has_threads = [&](const Sweep& sweep) {
    return sweep.trips_per_row != 0 && RangeOf(WorkOf(routine, sweep.code[0])).low >= 2 * Grain();
  };
  int64_t rows = RangeOf(time.rows).high;
  if (bytes > kSharedCache) return rows >= kFewRows;
  return bytes > 2 * kFirstCache && rows >= 2 * kFewRows * time.period &&
         llvm::none_of(time.sweeps, has_threads);
}

}  // namespace

Inst* TileTime(const PassContext& cx, Inst* loop) {
  if (!HasLoop(loop)) return nullptr;
  TimeLoop time(cx, loop);
  Obstacle obstacle = time.obstacle;
  if (!obstacle &&
      (RangeOf(TripsOf(cx.routine, loop)).high < 2 || (Grain() > 1 && !GainsByTiles(cx.routine, time))))
    obstacle = {"they would be no faster at these sizes"};
  cx.Note(loop, Remark::Feature::kTiles, obstacle ? obstacle.text : "", obstacle.culprit);
  if (obstacle) return nullptr;
  Inst* tiled = nullptr;
  Replace(cx.routine, loop, [&](Builder& b) { tiled = b.Block([&](Inst*) { Tiler(b, loop, time).Run(); }); });
  return tiled;
}

}  // namespace sorus::native
