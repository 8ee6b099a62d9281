// Puts the outermost loops whose trips are independent on all threads.
//
// Totals and histograms get a copy for each part of the range, and the copies are merged in order. Only sizes
// decide the parts, so the result does not depend on the number of threads.
//
// A histogram whose updates stay near the counter, as in `d[i - 1] += t; d[i + 1] += t`, needs no copies.
// Each part leaves out a seam of its last few trips, and all the seams run afterwards.
//
// A task stops at its first error, and the earliest one is raised. Later tasks may have run by then, which is
// harmless unless the caller can see their stores (two_phases.h).
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"
#include "backend/native/schedule/two_phases.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

class LoopThreader {
 public:
  LoopThreader(const PassContext& cx, Inst* loop)
      : cx_(cx), routine_(cx.routine), loop_(loop), guard_(routine_, loop) {
    for (const Inst* around = loop; around && !origin_; around = around->parent) origin_ = around->origin;
  }

  Obstacle Run() {
    if (Obstacle obstacle = Analyse()) return obstacle;
    Replace(routine_, loop_, [&](Builder& b) {
      if (pivot_) return LaunchAroundPivot(b);
      if (!rehearsal_ && !speculates_ && !carried_->has_limits() && !MayLackWork()) return Launch(b, nullptr);
      b.Block([&](Inst* done) {
        Inst* serial = routine_.New({.kind = Kind::kBlock});
        Builder aside(routine_, serial, serial->body);
        // Two phases cost more than one thread does, unless there is work for several.
        bool may_be_small = (rehearsal_ || deferral_) && !work_.constant();
        Cloner(aside).Clone(loop_)->is_cold = !may_be_small;
        b.Block([&](Inst* retry) {
          if (Inst* has_room = Partials::HaveRoom(b, *carried_)) b.ExitIf(b.Not(has_room), retry);
          if (may_be_small) b.ExitIf(b.Less(work_, 2 * Grain()), retry);
          Dim begin = loop_->begin, count = Count(b);
          if (rehearsal_) {
            b.ExitIf(LaunchPhase(b, rehearsal_, begin, count), retry);
            EraseIf(loop_, [](const Inst* inst) { return inst->is(Kind::kCheck); });
          }
          // Trips that depend on each other need their stores at once.
          if (deferral_ && !guard_.empty()) b.ExitIf(b.Not(guard_.Emit(b)), retry);
          if (deferral_) deferral_->Redirect(b, loop_);
          Launch(b, retry);
          if (deferral_) LaunchPhase(b, deferral_->commit, begin, count);
          b.Exit(done);
        });
        b.Append(serial);
      });
    });
    return {};
  }

 private:
  /// Whether only the run can tell if the work repays the copies of the histograms.
  bool MayLackWork() const {
    auto is_symbolic = [](const Histogram& each) { return !SizeOf(*each.updates[0].store).constant(); };
    return !histograms_.empty() && (!work_.constant() || llvm::any_of(histograms_, is_symbolic));
  }

  bool IsShared(const Inst* access) const {
    auto is_target = [&](const Histogram& histogram) { return histogram.memory == access->target; };
    return !loop_->Contains(access->target) && llvm::none_of(histograms_, is_target);
  }

  bool IsWritten(const Inst* memory) const {
    return Find(loop_, [&](const Inst* inst) { return inst->writes_memory() && inst->target == memory; });
  }

  Obstacle Analyse() {
    if (!origin_) return {"it only copies"};
    if (FindExitFrom(loop_)) return {"it may end early"};
    work_ = WorkOf(routine_, loop_);
    count_ = loop_->index - loop_->begin;
    // If the range changes from run to run, as in an elimination, rows keep moving to another core's cache.
    constexpr int64_t kCostOfMoving = 8;
    if (routine_.VariesIn(count_, routine_.root()) && LoopAround(loop_) && Grain() > 1)
      work_ = FloorDiv(work_, kCostOfMoving);
    if (RangeOf(work_).high < 2 * Grain() || RangeOf(count_).high < 2) return {"it has too little work"};
    // Each launch costs time, which is wasted on the short rows of a sparse or triangular matrix.
    if (LoopAround(loop_) && !HasLoop(loop_) && routine_.VariesIn(count_, routine_.root()) && Grain() > 1)
      return {"it is an inner loop of varying length"};
    if (Obstacle obstacle = carried_.emplace(routine_, loop_, cx_.strict_fp).obstacle) return obstacle;
    Dependences dependences(routine_, loop_, 0, cx_.strict_fp, guard_);
    if (dependences.obstacle) return dependences.obstacle;
    bool has_free_order = guard_.empty() && dependences.distances.empty() && carried_->selections.empty() &&
                          !Find(loop_, Kind::kCheck);
    for (const Histogram& histogram : dependences.histograms) {
      if (std::optional<int64_t> reach = has_free_order ? ReachOf(histogram) : std::nullopt) {
        seam_ = std::max(seam_, *reach);
        continue;
      }
      histograms_.push_back(histogram);
      Dim size = Product(histogram.updates[0].store->shape);
      if (routine_.VariesIn(size, loop_) ||
          (Grain() > 1 && RangeOf(work_ - size * (2 * kWorkOfCopy)).high < 0))
        return {"a copy of an array for each thread would cost too much", histogram.updates[0].store};
    }
    if (dependences.distances.empty()) return AnalyseErrors();
    pivot_ = loop_->symbol->self - dependences.distances[0];
    bool is_plain = dependences.distances.size() == 1 && carried_->empty() && histograms_.empty() &&
                    !Find(loop_, Kind::kCheck);
    return is_plain ? Obstacle() : Obstacle{"a trip may read what another writes"};
  }

  /// How far apart two trips can be that update one element. Nothing unless that is a few trips.
  std::optional<int64_t> ReachOf(const Histogram& histogram) const {
    constexpr int64_t kFewTrips = 16;
    const Inst& first = *histogram.updates[0].store;
    for (auto [axis, index] : llvm::enumerate(first.position)) {
      if (routine_.VariesIn(index - loop_->symbol->self, loop_)) continue;
      int64_t low = 0, high = 0;
      auto is_near = [&, axis = axis, index = index](const Update& update) {
        if (update.store->shape != first.shape) return false;
        std::optional<int64_t> distance = (update.store->position[axis] - index).constant();
        if (!distance || *distance < -kFewTrips || *distance > kFewTrips) return false;
        low = std::min(low, *distance);
        high = std::max(high, *distance);
        return true;
      };
      if (llvm::all_of(histogram.updates, is_near)) return high - low;
    }
    return std::nullopt;
  }

  Obstacle AnalyseErrors() {
    const Inst* check = Find(loop_, Kind::kCheck);
    if (!check) return {};
    auto is_seen = [&](const Inst* inst) {
      return inst->writes_memory() && inst->target->is_visible && IsShared(inst);
    };
    const Inst* visible = Find(loop_, is_seen);
    if (visible && !carried_->has_limits()) rehearsal_ = MakeRehearsal(cx_, loop_);
    if (visible && !rehearsal_) deferral_ = Deferral::Make(cx_, loop_, is_seen);
    if (visible && !rehearsal_ && !deferral_)
      return {"an error may come before a write to the caller's array", visible};
    auto is_visible = [](const Histogram& histogram) { return histogram.memory->is_visible; };
    speculates_ = !rehearsal_ && (deferral_ || HasLargeTerms() || llvm::any_of(histograms_, is_visible));
    auto is_overwritten = [&](const Inst* inst) {
      if (!inst->is(Kind::kLoad) || !IsShared(inst) || !IsWritten(inst->target)) return false;
      // A deferred store leaves the old value, which is right for a load that comes before it.
      auto is_first = [&](const Inst* other) {
        return other == inst || (other->writes_memory() && other->target == inst->target);
      };
      bool may_repeat = LoopAround(inst) != loop_ && !IsOwnElement(*inst);
      return !deferral_ || !inst->target->is_visible || Find(loop_, is_first) != inst || may_repeat;
    };
    if (const Inst* load = speculates_ ? Find(loop_, is_overwritten) : nullptr)
      return {"it overwrites what it would have to read again after an error", load};
    return {};
  }

  /// Whether the loops inside never come back to an element that is loaded and then stored.
  bool IsOwnElement(const Inst& load) const {
    for (const Inst* inner = LoopAround(&load); inner != loop_; inner = LoopAround(inner))
      if (!inner->is(Kind::kFor) || !llvm::is_contained(load.position, inner->symbol->self)) return false;
    auto stores_elsewhere = [&](const Inst* other) {
      return other->writes_memory() && other->target == load.target && other->index != load.index;
    };
    return !Find(loop_, stores_elsewhere);
  }

  bool HasLargeTerms() const {
    return llvm::any_of(carried_->reductions, [&](const Reduction& reduction) {
      return llvm::any_of(reduction.overflows,
                          [&](Inst* test) { return !Partials::HasSmallTerm(routine_, test); });
    });
  }

  /// Runs a loop that carries nothing. Gives whether a speculation has failed.
  Inst* LaunchPhase(Builder& b, Inst* phase, Dim begin, Dim count) const {
    Inst* parallel = b.Parallel(count, GuardedWork(b), origin_, [&](Dim from, Dim to) {
      phase->begin = begin + from;
      phase->index = begin + to;
      b.Append(phase);
    });
    parallel->is_user_loop = true;
    return parallel;
  }

  /// Runs the trips before the pivot, then the pivot, and then those after it.
  void LaunchAroundPivot(Builder& b) const {
    Inst *begin = b.Index(loop_->begin), *end = b.Compute(kMaximum, {b.Index(loop_->index), begin});
    Inst* pivot = b.Compute(kMinimum, {b.Compute(kMaximum, {b.Index(*pivot_), begin}), end});
    Inst* after = b.Select(b.Compute(kLess, {pivot, end}), b.Compute(kAdd, {pivot, b.Index(1)}), end);
    Interval range{RangeOf(loop_->begin).low,
                   std::max(RangeOf(loop_->begin).high, RangeOf(loop_->index).high)};
    b.For(0, 3, [&](Dim piece) {
      auto pick = [&](Inst* first, Inst* second, Inst* third) {
        return b.Select(b.Less(piece, 1), first, b.Select(b.Less(piece, 2), second, third));
      };
      Inst *from = pick(begin, pivot, after), *to = pick(pivot, after, end);
      LaunchPhase(b, loop_, routine_.Name(from, range), routine_.DimOf(b.Distance(from, to)));
    });
  }

  /// Where the guard fails, a launch claims no work, and so runs its parts in order.
  Dim GuardedWork(Builder& b) const {
    Inst* holds = guard_.Emit(b);
    return holds ? routine_.DimOf(b.Select(holds, b.Index(work_), b.Index(0))) : work_;
  }

  /// The number of trips. One that an i64 cannot hold is cut short, since no run gets that far.
  Dim Count(Builder& b) const {
    if (IsBounded(RangeOf(count_)) || loop_->begin == 0) return count_;
    return routine_.DimOf(b.Distance(b.Index(loop_->begin), b.Index(loop_->index)));
  }

  /// The trips of each part, for a loop whose parts each have their own copies.
  Dim PartLength(Dim count, Dim work) const {
    // Work that is worth a thread makes two parts. More balance the load, and serve more threads.
    Dim parts =
        Min(FloorDiv(work, 4 * Grain()), kMaxParts / 2 - 1) * 2 + Min(FloorDiv(work, 2 * Grain()), 1) + 1;
    for (const Histogram& histogram : histograms_) {
      Dim copies = FloorDiv(work, Max(Product(histogram.updates[0].store->shape), 1) * kWorkOfCopy);
      parts = Min(parts, Grain() == 1 ? kMaxParts : Min(copies, 16));
    }
    Dim length = Max(FloorDiv(Max(count, 1) - 1, Max(parts, 1)) + 1, std::max<int64_t>(2 * seam_, 1));
    // Whole vectors fit in each part, unless that would leave too few parts.
    int64_t unit = Grain() == 1 ? 1 : !HasLoop(loop_) ? kMaxLanes : RangeOf(count).low >= 512 ? 16 : 1;
    return (FloorDiv(length - 1, unit) + 1) * unit;
  }

  void Launch(Builder& b, Inst* retry) {
    if (!seam_) return Launch(b, retry, 0);
    b.For(0, 2, [&](Dim is_seam) { Launch(b, retry, is_seam); });
  }

  void Launch(Builder& b, Inst* retry, Dim is_seam) {
    bool has_copies = !carried_->empty() || !histograms_.empty() || seam_;
    // The dims that use an expression would take it for one that cannot wrap.
    auto named = [&](Dim dim, int64_t least, int64_t most) { return b.Opaque(b.Index(dim), {least, most}); };
    Dim count = Count(b), begin = loop_->begin;
    Dim length = has_copies ? named(PartLength(count, named(work_, Interval().low, Interval().high)), 1,
                                    Interval().high)
                            : 0;
    Dim parts = has_copies ? named(FloorDiv(Max(count, 0) - 1, length) + 1, 0, kMaxParts) : 0;
    if (retry && !histograms_.empty()) b.ExitIf(b.Less(parts, 2), retry);
    Partials::LimitTotals(routine_, *carried_);
    if (speculates_) Speculate(loop_);

    llvm::SmallDenseMap<Inst*, Inst*> firsts, slots;
    auto before = [&](Inst* variable) { firsts[variable] = b.Get(variable); };
    for (const Reduction& reduction : carried_->reductions) before(reduction.variable);
    for (const Selection& selection : carried_->selections) llvm::for_each(selection.variables, before);
    SmallVector<Inst*> tables = llvm::map_to_vector(histograms_, [&](const Histogram& histogram) {
      const Inst* store = histogram.updates[0].store;
      return b.Scratch(store->dtype, parts * Padded(*store), origin_);
    });
    Dim work = GuardedWork(b);
    std::optional<Partials> partials;
    Inst* parallel = b.Parallel(count, work, origin_, [&](Dim from, Dim to) {
      Dim part = has_copies ? routine_.Name(b.Compute(kFloorDivide, {b.Index(from), b.Index(length)}),
                                            {0, kMaxParts})
                            : 0;
      partials.emplace(b, loop_, *carried_, 0, [&](Inst* variable) { return firsts[variable]; });
      // The first part goes on from each sum so far, so a loop in one part adds in the user's order.
      for (auto [reduction, copy] : llvm::zip(carried_->reductions, partials->variables()))
        if (IsInexact(copy->dtype)) b.Set(copy, firsts[reduction.variable], b.Less(from, 1));
      for (auto [histogram, table] : llvm::zip(histograms_, tables)) Privatise(b, histogram, table, part);
      if (seam_) {
        Dim seam = from + length - seam_;
        to = named(Min(to, seam + is_seam * seam_), 0, RangeOf(to).high);
        from = named(Min(to, from + is_seam * (length - seam_)), 0, RangeOf(to).high);
      }
      loop_->begin = begin + from;
      loop_->index = begin + to;
      b.Append(loop_);
      for (Inst* copy : partials->variables()) {
        slots[copy] = routine_.New({.kind = Kind::kScratch, .dtype = copy->dtype, .index = kMaxParts});
        b.Store(slots[copy], part, b.Get(copy));
      }
    });
    parallel->begin = length;
    parallel->is_user_loop = true;
    InsertBefore(routine_, parallel, [&](Builder& at) {
      for (Inst* copy : partials->variables()) at.Append(slots[copy]);
    });
    if (speculates_) b.ExitIf(parallel, retry);
    for (const auto& [variable, op, may_cancel, overflows] : carried_->reductions)
      if (op == kAdd && IsInexact(variable->dtype))
        b.Set(variable, b.Constant(IdentityOf(op, variable->dtype)), b.Less(0, parts));
    if (!carried_->empty())
      b.For(0, parts, [&](Dim part) {
         partials->Merge(b, [&](Inst* copy) { return b.Load(slots[copy], copy->dtype, part); });
       })->is_cold = true;
    for (auto [histogram, table] : llvm::zip(histograms_, tables)) MergeHistogram(b, histogram, table, parts);
  }

  /// The elements from one part's copy to the next, which keep the copies in different cache lines.
  static Dim Padded(const Inst& store) { return SizeOf(store) + 64; }
  static Dim SizeOf(const Inst& store) { return Product(store.shape); }

  void Privatise(Builder& b, const Histogram& histogram, Inst* table, Dim part) {
    const Inst& store = *histogram.updates[0].store;
    Dim start = part * Padded(store);
    Inst* identity = b.Constant(IdentityOf(histogram.op, store.dtype));
    b.For(0, SizeOf(store), [&](Dim i) { b.Store(table, start + i, identity); })->is_independent = true;
    for (const Update& update : histogram.updates) {
      for (Inst* access : {update.load, update.store}) {
        access->target = table;
        access->index += start;
      }
    }
  }

  void MergeHistogram(Builder& b, const Histogram& histogram, Inst* table, Dim parts) {
    const Inst& store = *histogram.updates[0].store;
    Inst* identity = b.Constant(IdentityOf(histogram.op, store.dtype));
    b.For(0, parts, [&](Dim part) {
      b.For(0, SizeOf(store), [&](Dim i) {
         Inst *term = b.Load(table, store.dtype, part * Padded(store) + i), *changes = nullptr;
         if (histogram.memory->is_visible || histogram.memory->may_be_absent) {
           // The caller's other elements must not be written, nor an absent array touched. As 1 / x, the
           // identity -0.0 differs from 0.0.
           auto signed_form = [&](Inst* x) {
             return IsFloat(x->dtype) ? b.Compute(kDivide, {b.Constant({{x->dtype}, 1}), x}) : x;
           };
           changes = b.Compute(kOr, {b.Compute(kNotEqual, {term, identity}),
                                     b.Compute(kNotEqual, {signed_form(term), signed_form(identity)})});
         }
         b.Store(histogram.memory, i,
                 b.Compute(histogram.op, {b.Load(histogram.memory, store.dtype, i, changes), term}), changes);
       })->is_independent = true;
    });
  }

  static constexpr int64_t kMaxParts = 64;
  /// A copy of a histogram must be earned by so much work for each of its elements.
  static constexpr int64_t kWorkOfCopy = 16 * kWorkOfMoving;

  const PassContext& cx_;
  Routine& routine_;
  Inst* loop_;
  Guard guard_;
  const Node* origin_ = nullptr;  // The user's loop, which this is or lies in.
  Dim work_, count_;
  std::optional<Carried> carried_;
  SmallVector<Histogram, 1> histograms_;
  int64_t seam_ = 0;          // Its trips.
  std::optional<Dim> pivot_;  // The one trip that writes what the others read.
  Inst* rehearsal_ = nullptr;
  std::optional<Deferral> deferral_;
  bool speculates_ = false;  // A task's failure is no error, but calls for the serial loop.
};

void Visit(const PassContext& cx, Inst* scope, bool has_threads) {
  if (scope->is_cold) return;
  auto inner = llvm::to_vector(llvm::concat<Inst*>(scope->body, scope->otherwise));
  if (scope->is_loop()) {
    Obstacle obstacle = has_threads ? Obstacle{"a loop around it has them"}
                        : scope->is(Kind::kWhile)
                            ? Obstacle{"its number of trips is not known when it starts"}
                            : LoopThreader(cx, scope).Run();
    if (Inst* tiled = obstacle && !has_threads ? TileTime(cx, scope) : nullptr) return Visit(cx, tiled, true);
    cx.Note(scope, Remark::Feature::kThreads, obstacle ? obstacle.text : "", obstacle.culprit);
    has_threads |= !obstacle;
  }
  for (Inst* inst : inner)
    if (inst->kind >= Kind::kIf) Visit(cx, inst, has_threads);
}

}  // namespace

void Parallelise(const PassContext& cx) { Visit(cx, cx.routine.root(), false); }

}  // namespace sorus::native
