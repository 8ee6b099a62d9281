// Vectorisation of any loop of a nest, inner or outer.
//
// A loop that cannot fail and has no borders becomes one vector loop, whose last trip is masked. Any other
// keeps its scalar form beside the vector one:
//
//     while {
//       if next is in the interior { block bail { for j in next to last vector 4 { ... exit bail ... } } }
//       for j in next to a little further { ... }
//     }
//
// The scalar loop does the borders and the tail. It also redoes any vector trip in which some lane would fail
// or leave the loop, and so raises the right error after the right writes.
#include <bit>

#include "backend/native/plan/plan.h"
#include "backend/native/schedule/borders.h"
#include "backend/native/schedule/carried.h"
#include "backend/native/schedule/cost.h"
#include "backend/native/schedule/pack.h"
#include "runtime/services.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// One way to vectorise a loop.
struct Attempt {
  Inst* loop;  ///< As its lanes will run it. This is a copy if the scalar loop stays.
  Guard guard;
  std::optional<Interior> interior;
  std::optional<Carried> carried;
  std::optional<Packing> packing;
  bool redoes_sums = false;  ///< The scalar loop does all trips again if a sum in lanes overflows.
  unsigned lanes = 0;
  double cycles = HUGE_VAL;
  Obstacle obstacle;
};

bool IsEarlyExit(const Inst* inst, const Inst* loop) {
  return inst->is(Kind::kExit) && inst->target->Contains(loop);
}

/// Whether an instruction changes memory that its loop reads.
bool IsUnrepeatable(const Inst* inst, const Inst* loop) {
  auto reads_it = [&](const Inst* other) { return other->is(Kind::kLoad) && other->target == inst->target; };
  return inst->writes_memory() && !loop->Contains(inst->target) &&
         (inst->is(Kind::kAccumulate) || Find(loop, reads_it));
}

/// The first store that the scalar loop could not simply do again, if a check may follow it in the same trip.
const Inst* FindStoreBeforeCheck(const Inst* loop) {
  const Inst *store = nullptr, *outermost = nullptr;
  bool may_leave = Find(loop, [](const Inst* inst) { return inst->leaves_loop; });
  auto is_lasting = [&](const Inst* inst) {
    return inst->writes_memory() && !loop->Contains(inst->target) &&
           (may_leave || inst->target->is_visible || IsUnrepeatable(inst, loop));
  };
  bool fails = Find(loop, [&](const Inst* inst) {
    // In an inner loop, a store also comes before the checks of the next trip.
    if (inst->is_loop() && !(outermost && outermost->Contains(inst))) {
      outermost = inst;
      if (!store) store = Find(inst, is_lasting);
    }
    if (!store && is_lasting(inst)) store = inst;
    return store && inst->is(Kind::kCheck);
  });
  return fails ? store : nullptr;
}

class Vectoriser {
 public:
  explicit Vectoriser(const PassContext& cx) : cx_(cx), routine_(cx.routine) {}

  void Run() {
    Consider(routine_.root());
    Apply(routine_.root(), nullptr);
  }

 private:
  // Choosing. Inner loops come first, so that an outer one is compared with the best that they can do.

  void Consider(Inst* scope) {
    if (scope->is_cold) return;
    for (Inst* inst : llvm::concat<Inst*>(scope->body, scope->otherwise))
      if (inst->kind >= Kind::kIf) Consider(inst);
    if (!scope->is_loop() || scope->is_tiling) return;
    double scalar = EstimateTrips(routine_, scope) * CostModel(routine_, cx_.target, &cycles_).Trip(scope);
    cycles_[scope] = scalar;
    if (scope->is(Kind::kWhile)) {
      obstacles_[scope] = {"its number of trips is not known when it starts"};
      return;
    }
    Attempt best = Try(scope, /*only_checks=*/true, scalar);
    if (HasIntegerTests(scope)) {
      // Borders cost a second copy of the loop, which takes time to compile.
      Attempt peeled = Try(scope, /*only_checks=*/false, scalar);
      if (peeled.cycles < 0.85 * best.cycles ||
          (peeled.loop != scope && best.loop != scope && peeled.cycles <= best.cycles))
        best = std::move(peeled);
    }
    if (best.cycles < scalar) {
      cycles_[scope] = best.cycles;
      chosen_.try_emplace(scope, std::move(best));
    } else {
      obstacles_[scope] = best.obstacle ? best.obstacle : Obstacle{"vectors would be no faster"};
    }
  }

  static bool HasIntegerTests(const Inst* loop) {
    auto is_operation = [](const Term& term) {
      return llvm::any_of(term.factors, [](const Atom* atom) {
        return atom->kind == Atom::Kind::kMin || atom->kind == Atom::Kind::kMax ||
               atom->kind == Atom::Kind::kMod;
      });
    };
    return Find(loop, [&](const Inst* inst) {
      bool chooses = inst->dtype == DType::kI64 &&
                     (inst->computes(kMinimum) || inst->computes(kMaximum) || inst->computes(kRemainder));
      return chooses || ComparesIntegers(inst) || llvm::any_of(inst->index.terms(), is_operation);
    });
  }

  /// A copy that stands in no body, in which each exit from the loop and each cold branch has become a check.
  Inst* Copy(Inst* loop) {
    Inst* copy = TrialCopy(routine_, loop, [&](Builder& b, Cloner& cloner, const Inst* inst) {
      bool is_arm = inst->is(Kind::kIf) && !inst->body.empty() &&
                    (inst->is_cold || IsEarlyExit(inst->body.back(), loop));
      if (!is_arm && !IsEarlyExit(inst, loop)) return false;
      b.Add({.kind = Kind::kCheck,
             .operands = {is_arm ? b.Not(cloner[inst->operands[0]]) : b.Bool(false)},
             .leaves_loop = !inst->is_cold});
      if (is_arm) cloner.Clone(inst->otherwise);
      return true;
    });
    Simplify(routine_, copy);
    return copy;
  }

  Attempt Try(Inst* original, bool only_checks, double scalar) {
    bool is_rewritten = !only_checks || Find(original, Kind::kCheck) || FindExitFrom(original) ||
                        Find(original, [](const Inst* inst) { return inst->is_cold; });
    Inst* loop =
        is_rewritten || !original->is_independent || LoopAround(original) ? Copy(original) : original;
    Attempt attempt{loop, Guard(routine_, loop)};
    if (Find(loop, Kind::kParallel)) {
      attempt.obstacle = {"a loop inside it has the threads"};
      return attempt;
    }
    if (is_rewritten) attempt.interior = AssumeInterior(routine_, loop, only_checks, attempt.guard);
    if (attempt.interior) {
      PromoteElements(cx_, loop);
      Simplify(routine_, loop);
    }
    attempt.obstacle = attempt.carried.emplace(routine_, loop, cx_.strict_fp).obstacle;
    if (!attempt.obstacle) attempt.obstacle = Legalise(attempt);
    // A tensor's sum is compensated in blocks, which needs the loop in one piece.
    auto is_tensor_sum = [](const Reduction& each) {
      return each.variable->is_tensor_total && IsInexact(each.variable->dtype);
    };
    if (attempt.interior && llvm::any_of(attempt.carried->reductions, is_tensor_sum)) return attempt;
    if (attempt.obstacle) return attempt;
    attempt.redoes_sums = loop != original &&
                          llvm::any_of(attempt.carried->reductions, std::mem_fn(&Reduction::may_cancel)) &&
                          !Find(loop, [&](const Inst* inst) { return IsUnrepeatable(inst, loop); });
    if (loop != original) attempt.packing.emplace(routine_, loop);
    ChooseLanes(attempt, scalar);
    return attempt;
  }

  Obstacle Legalise(Attempt& attempt) {
    Inst* loop = attempt.loop;
    Dependences dependences(routine_, loop, kMaxLanes, cx_.strict_fp, attempt.guard);
    if (dependences.obstacle) return dependences.obstacle;
    // A short sum gains nothing by another order, so it keeps the user's.
    constexpr int64_t kFewestTerms = 24;
    auto is_user_sum = [](const Reduction& each) {
      return each.op == kAdd && IsInexact(each.variable->dtype) && !each.variable->is_tensor_total;
    };
    if (llvm::any_of(attempt.carried->reductions, is_user_sum) &&
        !attempt.guard.Require(TripsOf(routine_, loop) - kFewestTerms))
      return {"its sum is short"};
    Divergence diverges(routine_, loop);
    for (const Histogram& histogram : dependences.histograms) {
      for (auto [load, combine, store] : histogram.updates) {
        // Lanes that update elements of their own can do so at once.
        if (diverges.Stride(store).value_or(0).constant().value_or(0) != 0) continue;
        store->kind = Kind::kAccumulate;
        store->op = combine->op;
        store->operands = {combine->operands[combine->operands[0] == load ? 1 : 0]};
      }
    }
    for (Dim distance : dependences.distances) {
      InsertBefore(routine_, loop->body.front(), [&](Builder& b) {
        b.Add({.kind = Kind::kCheck, .operands = {b.Compute(kNotEqual, {b.Index(distance), b.Index(0)})}});
      });
    }
    if (!dependences.histograms.empty()) RemoveDeadInstructions(routine_, loop);
    if (const Inst* store = FindStoreBeforeCheck(loop)) return {"an error may come after a write", store};
    diverges = Divergence(routine_, loop);
    const Inst* uneven = Find(loop, [&](const Inst* inst) {
      if (inst->is(Kind::kOverflows)) return inst->op == kPower && diverges(inst);
      if (inst->is(Kind::kScratch)) return !inst->index.constant() && routine_.VariesIn(inst->index, loop);
      if (inst->accesses_memory()) return loop->Contains(inst->target) && inst->dtype != inst->target->dtype;
      auto sums_tensor = [](const Inst* set) { return set->is(Kind::kSet) && set->target->is_tensor_total; };
      return inst->is(Kind::kFor) && diverges(inst) && Find(inst, sums_tensor);
    });
    return uneven ? Obstacle{"an operation has no form in lanes", uneven} : Obstacle();
  }

  static bool KeepsScalarLoop(const Attempt& attempt) {
    return attempt.interior || !attempt.guard.empty() || attempt.carried->has_limits() ||
           attempt.redoes_sums || Find(attempt.loop, Kind::kCheck);
  }

  void ChooseLanes(Attempt& attempt, double scalar) {
    Inst* loop = attempt.loop;
    Divergence diverges(routine_, loop);
    double trips = EstimateTrips(routine_, loop);
    bool is_exact = TripsOf(routine_, loop).constant().has_value(), keeps_scalar = KeepsScalarLoop(attempt);
    unsigned natural = NaturalLanes(cx_.target, loop, diverges);
    if (is_exact && !keeps_scalar)
      natural = std::min(natural, std::bit_ceil(static_cast<unsigned>(std::min<double>(trips, kMaxLanes))));
    size_t results = attempt.carried->reductions.size() + (4 * attempt.carried->selections.size());
    // More than one register at a time hides latency, but takes longer to compile.
    for (unsigned lanes = std::max(natural, 2U); lanes <= std::min<int64_t>(4 * natural, kMaxLanes);
         lanes *= 2) {
      double trip = CostModel(routine_, cx_.target, lanes, diverges).Trip(loop);
      double left = is_exact ? std::fmod(trips, lanes) : 0.5 * lanes;
      double tail = keeps_scalar ? 10 + (left * scalar / trips) : left > 0 ? trip : 0;
      double cycles = (std::max(trips - left, 0.0) / lanes * trip) + tail +
                      (2.0 * static_cast<double>(results) * std::log2(lanes));
      if (attempt.lanes && cycles > 0.85 * attempt.cycles) break;
      attempt.lanes = lanes;
      attempt.cycles = cycles;
    }
  }

  // Rewriting.

  /// `outer` is the vector loop around the scope, if there is one.
  void Apply(Inst* scope, const Inst* outer) {
    if (scope->is_cold) return;
    auto chosen = outer ? chosen_.end() : chosen_.find(scope);
    if (scope->is_loop()) {
      Obstacle obstacle = outer || chosen != chosen_.end() ? Obstacle() : obstacles_.lookup(scope);
      if (obstacle && !obstacle.culprit &&
          Find(scope, [&](const Inst* inst) { return chosen_.contains(inst); }))
        obstacle = {"a loop inside it has them"};
      cx_.Note(scope, Remark::Feature::kVectors, obstacle ? obstacle.text : "", obstacle.culprit);
    }
    if (chosen != chosen_.end()) outer = scope;
    for (Inst* inst : llvm::to_vector(llvm::concat<Inst*>(scope->body, scope->otherwise)))
      if (inst->kind >= Kind::kIf) Apply(inst, outer);
    if (chosen == chosen_.end()) return;
    Attempt& attempt = chosen->second;
    if (attempt.packing) attempt.packing->Apply(scope);
    if (Inst* task = TaskSharing(scope)) task->lanes = std::max(task->lanes, attempt.lanes);
    KeepsScalarLoop(attempt) ? AddVectorLoop(scope, attempt) : ConvertWhole(scope, attempt);
  }

  /// The parallel that gives each task a share of a loop's trips, or null.
  Inst* TaskSharing(const Inst* loop) const {
    Inst* task = nullptr;
    ForEachSymbol(loop->begin, [&](const Atom& symbol) {
      const Inst* part = routine_.DefinitionOf(symbol);
      if (part && part->is(Kind::kPart) && part->cell == Inst::kFirstTrip) task = part->parent;
    });
    return task;
  }

  void ConvertWhole(Inst* original, const Attempt& attempt) {
    Inst* loop = attempt.loop;
    Replace(routine_, original, [&](Builder& b) { b.Append(loop); });
    std::optional<int64_t> trips = TripsOf(routine_, loop).constant();
    const Inst* task = TaskSharing(loop);
    if (task && task->begin.constant().value_or(1) % attempt.lanes != 0) trips = std::nullopt;
    bool masks_all = cx_.target.has_masks && IsBounded(RangeOf(loop->index)) && !IsStrided(loop);
    loop->tail = trips && *trips % attempt.lanes == 0             ? Inst::Tail::kNone
                 : masks_all || (trips && *trips < attempt.lanes) ? Inst::Tail::kMaskEveryTrip
                                                                  : Inst::Tail::kMaskedCopy;
    Inst* around = OutermostWithSameTotals(loop, *attempt.carried);
    Replace(routine_, around, [&](Builder& b) {
      Partials partials(b, loop, *attempt.carried, attempt.lanes,
                        [&](Inst* variable) { return b.Get(variable); });
      partials.AddTwins(b, loop);
      b.Append(around);
      partials.Merge(b, [&](Inst* copy) { return b.Get(copy); });
    });
    ConvertToMasks(routine_, cx_.target, loop, attempt.lanes, nullptr);
  }

  /// Whether a loop moves elements one by one, which is quicker without a mask.
  bool IsStrided(Inst* loop) const {
    Divergence diverges(routine_, loop);
    return Find(loop, [&](const Inst* inst) {
      std::optional<Dim> stride = inst->accesses_memory() ? diverges.Stride(inst) : std::nullopt;
      return stride && (RangeOf(*stride).high > 4 || RangeOf(*stride).low < -1);
    });
  }

  /// The lanes of a total need be added up only after the last loop that does nothing else with it.
  static Inst* OutermostWithSameTotals(Inst* loop, const Carried& carried) {
    Inst* around = loop;
    while (carried.selections.empty() && !carried.empty() && around->parent->is(Kind::kFor)) {
      Inst* outer = around->parent;
      auto is_needed_inside = [&](const Reduction& reduction) {
        return outer->Contains(reduction.variable) || Find(outer, [&](const Inst* inst) {
                 return inst->target == reduction.variable && !loop->Contains(inst);
               });
      };
      if (FindExitFrom(outer) || llvm::any_of(carried.reductions, is_needed_inside)) break;
      around = outer;
    }
    return around;
  }

  void AddVectorLoop(Inst* scalar, const Attempt& attempt) {
    Dim begin = scalar->begin, end = scalar->index, lanes = attempt.lanes;
    Interval range{RangeOf(begin).low, std::max(RangeOf(begin).high, RangeOf(end).high)};
    bool may_bail = Find(attempt.loop, Kind::kCheck);
    Dim start = WholeRange(routine_, scalar).first, head = attempt.interior ? attempt.interior->first : start;
    // A search often ends at once, and then vectors would only be in the way.
    bool searches = Find(attempt.loop, [](const Inst* inst) { return inst->leaves_loop; });
    if (searches && RangeOf(start).high < kMaxElements) head = Max(head, start + 8);
    bool has_head = head != start;
    Replace(routine_, scalar, [&](Builder& b) {
      auto least = [&](Inst* x, Inst* y) { return b.Compute(kMinimum, {x, y}); };
      Inst *stop = b.Index(end), *next = b.Variable(b.Index(begin)), *stretch = b.Variable(b.Index(lanes));
      Inst* first = has_head ? least(b.Index(head), stop) : nullptr;
      Inst* last = attempt.interior ? least(b.Index(attempt.interior->last), stop) : stop;
      if (Inst* holds = attempt.guard.Emit(b)) last = b.Select(holds, last, b.Index(begin));
      b.Block([&](Inst* done) {
        auto round = [&] {
          Dim from = routine_.Name(b.Get(next), range);
          Inst* has_started = has_head ? b.Compute(kLessEqual, {first, b.Index(from)}) : nullptr;
          Dim count = routine_.DimOf(b.Compute(kAnd, {b.Distance(b.Index(from), last), b.Index(-lanes)}));
          b.If(b.And(b.And(has_started, b.Less(0, count)), Partials::HaveRoom(b, *attempt.carried)),
               [&] { RunLanes(b, attempt, from, from + count, next, stretch); });
          Dim at = routine_.Name(b.Get(next), range);
          Inst* to = may_bail ? EndOfStretch(b, stretch, from, at, count, lanes, stop) : stop;
          if (has_head) to = b.Select(has_started, to, first);
          scalar->begin = at;
          scalar->index = routine_.DimOf(to);
          b.Append(scalar);
          b.ExitIf(b.Compute(kLessEqual, {stop, to}), done);
          b.Set(next, to);
        };
        has_head || may_bail ? void(b.While(round)) : round();
      });
    });
  }

  /// Where the scalar loop ends, if the vector loop has stopped at `at`. After a vector trip that fails, it
  /// runs for a stretch that doubles until a trip succeeds.
  static Inst* EndOfStretch(Builder& b, Inst* stretch, Dim from, Dim at, Dim count, Dim lanes, Inst* stop) {
    constexpr int64_t kLongestStretch = 4096;
    Inst* length = b.Select(b.Less(from, at), b.Index(lanes), b.Get(stretch));
    b.Set(stretch, b.Compute(kMinimum, {b.Compute(kAdd, {length, length}), b.Index(kLongestStretch)}));
    Inst* further =
        b.Compute(kAdd, {b.Index(at), b.Compute(kMinimum, {length, b.Distance(b.Index(at), stop)})});
    return b.Select(b.Less(at, from + count), further, stop);
  }

  /// Leaves in `next` the first trip that has not been done. `stretch` is as for EndOfStretch.
  void RunLanes(Builder& b, const Attempt& attempt, Dim from, Dim to, Inst* next, Inst* stretch) {
    Inst* loop = attempt.loop;
    Partials::LimitTotals(routine_, *attempt.carried);
    Partials partials(b, loop, *attempt.carried, attempt.lanes,
                      [&](Inst* variable) { return b.Get(variable); });
    if (!attempt.redoes_sums) partials.AddTwins(b, loop);
    // A trip's partial results count only once it is complete.
    llvm::SmallDenseMap<Inst*, Inst*> complete;
    for (Inst* copy : partials.variables()) complete[copy] = b.Variable(b.Get(copy), attempt.lanes);
    b.Block([&](Inst* bail) {
      ConvertToMasks(routine_, cx_.target, b.Append(loop), attempt.lanes, bail);
      loop->begin = from;
      loop->index = to;
      b.Inside(loop, loop->body, [&] {
        for (Inst* copy : partials.variables()) b.Set(complete[copy], b.Get(copy));
        b.Set(next, b.Compute(kAdd, {b.Add({.kind = Kind::kFirstLane}), b.Index(attempt.lanes)}));
      });
    });
    auto last = [&](Inst* copy) { return b.Get(complete[copy]); };
    if (!attempt.redoes_sums) return partials.Merge(b, last);
    auto redo = [&] {
      b.Set(next, b.Index(from));
      b.Set(stretch, b.Index(to - from));
    };
    b.If(b.Not(partials.AreFinite(b, last)), redo, [&] { partials.Merge(b, last); })->is_cold = true;
  }

  const PassContext& cx_;
  Routine& routine_;
  CostModel::Cycles cycles_;
  llvm::DenseMap<const Inst*, Attempt> chosen_;
  llvm::DenseMap<const Inst*, Obstacle> obstacles_;
};

}  // namespace

void Vectorise(const PassContext& cx) { Vectoriser(cx).Run(); }

}  // namespace sorus::native
