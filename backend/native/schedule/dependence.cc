// Two accesses are independent if, on some axis, their indices differ whenever their trips do. An index is
// known to be in bounds where it is used, so the axes can be taken one at a time.
#include "backend/native/schedule/dependence.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// The pairs of indices that must all be equal for two accesses to meet.
SmallVector<std::pair<Dim, Dim>> Subscripts(const Inst& a, const Inst& b) {
  SmallVector<std::pair<Dim, Dim>> pairs;
  if (a.dtype != b.dtype) return pairs;
  if (a.shape == b.shape && a.shape.size() > 1)
    for (auto [first, second] : llvm::zip(a.position, b.position))
      if (!first.is_unknown() && !second.is_unknown()) pairs.emplace_back(first, second);
  pairs.emplace_back(a.index, b.index);
  return pairs;
}

/// One pair of accesses, of which `a` comes first in the text.
class PairTest {
 public:
  PairTest(Routine& routine, const Inst* loop, const Inst* a, const Inst* b, Guard& guard)
      : routine_(routine), loop_(loop), a_(a), b_(b), guard_(guard), tried_(guard) {}

  /// Whether trips that are less than `lanes` apart, or any two if that is 0, are independent.
  bool AcrossTrips(unsigned lanes) {
    for (auto [first, second] : Subscripts(*a_, *b_)) {
      Try([&](Guard& guard) { return MarginInStep(first, second, lanes, guard); });
      TryApart(first, second);
    }
    Try([&](Guard& guard) { return MarginAcrossDiagonal(guard); });
    return Finish();
  }

  bool AtAll() {
    for (auto [first, second] : Subscripts(*a_, *b_)) TryApart(first, second);
    return Finish();
  }

 private:
  /// Each test gives a margin that shows independence if it is not negative.
  void Try(function_ref<std::optional<Dim>(Guard&)> test) {
    if (is_proved_) return;
    Guard alone(routine_, loop_);
    std::optional<Dim> margin = test(alone);
    if (!margin || !alone.Require(*margin)) return;
    is_proved_ = alone.empty();
    if (!is_proved_ && IsPlausible(*margin)) margins_.push_back(*test(tried_));
  }

  /// A guard that fails on each trip of the loops around this one is worse than none.
  bool IsPlausible(Dim margin) const {
    std::optional<Dim> most = Guard(routine_, routine_.root()).Greatest(margin, loop_);
    auto adds = [](const Term& term) {
      return term.coefficient > 0 || term.factors[0]->kind != Atom::Kind::kSymbol;
    };
    bool is_outer = most && *most == margin;
    return !most || most->offset() >= (most->constant() || is_outer ? 0 : 1) ||
           llvm::any_of(most->terms(), adds);
  }

  bool Finish() {
    if (is_proved_) return true;
    if (margins_.empty() || !llvm::all_of(margins_, [&](Dim margin) { return tried_.IsExact(margin); }))
      return false;
    Dim best = margins_[0];
    for (Dim margin : margins_) best = Max(best, margin);
    if (!tried_.Require(best)) return false;
    guard_ = tried_;
    return true;
  }

  /// Both indices move by one step, as i and i + 1 do, or i * n + j and i * n + k.
  std::optional<Dim> MarginInStep(Dim first, Dim second, unsigned lanes, Guard& guard) const {
    Dim counter = loop_->symbol->self;
    std::optional<Dim> step = Coefficient(first, loop_->symbol);
    if (!step || *step == 0 || routine_.VariesIn(*step, loop_) || Coefficient(second, loop_->symbol) != step)
      return std::nullopt;
    Dim a = first - *step * counter, b = second - *step * counter, size = Max(*step, -*step);
    bool is_fixed = !routine_.VariesIn(a, loop_) && !routine_.VariesIn(b, loop_);
    if (is_fixed && a == b && size == 1) return 0;
    if (!guard.IsExact(first) || !guard.IsExact(second)) return std::nullopt;
    if (is_fixed && step->constant()) {
      // On a later trip, `a` touches the element that `b` touches this many steps before.
      Dim ahead = step->offset() > 0 ? b - a : a - b;
      if (ahead.constant() && ahead.offset() % size.offset() != 0) return 0;
      if (lanes && !HasLoop(loop_)) return Max(-ahead, ahead - size * lanes);
    }
    std::optional<Dim> a_low = guard.Least(a, a_), a_high = guard.Greatest(a, a_);
    std::optional<Dim> b_low = guard.Least(b, b_), b_high = guard.Greatest(b, b_);
    if (!a_low || !a_high || !b_low || !b_high) return std::nullopt;
    return size - 1 - Max(*a_high - *b_low, *b_high - *a_low);
  }

  /// The indices have ranges that do not overlap.
  void TryApart(Dim first, Dim second) {
    auto try_below = [&](Dim low, const Inst* at_low, Dim high, const Inst* at_high) {
      Try([&](Guard& guard) -> std::optional<Dim> {
        if (low == high || !guard.IsExact(low) || !guard.IsExact(high)) return std::nullopt;
        std::optional<Dim> top = guard.Greatest(low, at_low), bottom = guard.Least(high, at_high);
        return top && bottom ? std::optional(*bottom - *top - 1) : std::nullopt;
      });
    };
    try_below(first, a_, second, b_);
    try_below(second, b_, first, a_);
  }

  /// `d[i, j]` and `d[j, i]` for j >= i. They can meet only on the diagonal, and so on one trip.
  std::optional<Dim> MarginAcrossDiagonal(Guard& guard) const {
    auto has_counter = [&](const Inst* access) {
      return access->position.size() >= 2 &&
             llvm::is_contained(ArrayRef(access->position).take_front(2), loop_->symbol->self);
    };
    if (a_->shape != b_->shape || a_->dtype != b_->dtype || !has_counter(a_) || !has_counter(b_))
      return std::nullopt;
    auto side = [&](const Inst* access, int sign) -> std::optional<Dim> {
      if (!guard.IsExact(access->position[0]) || !guard.IsExact(access->position[1])) return std::nullopt;
      return guard.Least((access->position[0] - access->position[1]) * sign, access);
    };
    for (int sign : {1, -1}) {
      std::optional<Dim> first = side(a_, sign), second = side(b_, -sign);
      if (first && second && RangeOf(Min(*first, *second)).low >= 0) return 0;
    }
    return std::nullopt;
  }

  Routine& routine_;
  const Inst *loop_, *a_, *b_;
  Guard& guard_;
  Guard tried_;
  SmallVector<Dim, 2> margins_;
  bool is_proved_ = false;
};

/// The difference between the offset of a store that moves and that of a load that stays.
std::optional<Dim> DistanceFromFixedLoad(Routine& routine, const Inst* loop, const Inst& a, const Inst& b) {
  const Inst &load = a.is(Kind::kLoad) ? a : b, &store = a.is(Kind::kLoad) ? b : a;
  if (!load.is(Kind::kLoad) || a.dtype != b.dtype || routine.VariesIn(load.index, loop)) return std::nullopt;
  std::optional<Dim> step = Coefficient(store.index, loop->symbol);
  if (!step || *step == 0 || routine.VariesIn(store.index - *step * loop->symbol->self, loop) ||
      routine.VariesIn(*step, loop))
    return std::nullopt;
  return store.index - load.index;
}

/// The same on one axis, where the store's index moves by 1.
std::optional<Dim> DistanceFromFixedRow(Routine& routine, const Inst* loop, const Inst& a, const Inst& b) {
  const Inst &load = a.is(Kind::kLoad) ? a : b, &store = a.is(Kind::kLoad) ? b : a;
  if (!load.is(Kind::kLoad)) return std::nullopt;
  for (auto [read, written] : Subscripts(load, store))
    if (!routine.VariesIn(read, loop) && !routine.VariesIn(written - loop->symbol->self, loop))
      return written - read;
  return std::nullopt;
}

}  // namespace

std::optional<Histogram> MatchHistogram(Inst* memory, const Users& users, bool strict_fp) {
  Histogram histogram{memory, kCast};
  ArrayRef<Inst*> accesses = users.of(memory);
  for (Inst* store : accesses) {
    if (!store->is(Kind::kStore)) continue;
    Inst* combine = store->operands[0];
    if (!combine->is(Kind::kCompute) || users.of(combine).size() != 1) return std::nullopt;
    ScalarOp op = combine->op == kSubtract ? kAdd : combine->op;
    bool is_free = op == kAdd ? MayReorderSum(store->dtype, strict_fp)
                              : llvm::is_contained({kMinimum, kMaximum, kOr, kAnd, kXor}, op) &&
                                    !IsInexact(store->dtype);
    auto reads_old = [&](const Inst* load) {
      return load->is(Kind::kLoad) && load->target == memory && load->index == store->index && !load->mask;
    };
    Inst* load = combine->operands[combine->op != kSubtract && !reads_old(combine->operands[0])
                                       ? combine->operands.size() - 1
                                       : 0];
    // Nothing else touches the memory between the load and its store.
    size_t place = 2 * histogram.updates.size();
    if (!is_free || !reads_old(load) || users.of(load).size() != 1 || load->parent != store->parent ||
        place + 1 >= accesses.size() || accesses[place] != load || accesses[place + 1] != store ||
        store->dtype != accesses[0]->dtype || store->shape.empty() ||
        (histogram.op != kCast && histogram.op != op))
      return std::nullopt;
    histogram.op = op;
    histogram.updates.push_back({load, combine, store});
  }
  return 2 * histogram.updates.size() == accesses.size() ? std::optional(histogram) : std::nullopt;
}

Users::Users(const Routine& routine, const Inst* scope) {
  Walk(scope, [&](Inst* inst) {
    routine.ForEachUse(*inst, [&](const Inst* used) { users_[used].push_back(inst); });
    if (inst->target) users_[inst->target].push_back(inst);
  });
}

Dependences::Dependences(Routine& routine, Inst* loop, unsigned lanes, bool strict_fp, Guard& guard) {
  constexpr size_t kMaxAccesses = 64;
  if (loop->is_independent) return;
  if (const Inst* rotation = Find(loop, Kind::kRotation)) {
    obstacle = {"it replaces an array", rotation};
    return;
  }
  llvm::SmallMapVector<Inst*, SmallVector<Inst*>, 4> accesses;
  Walk(loop, [&](Inst* inst) {
    if (inst->accesses_memory() && !loop->Contains(inst->target)) accesses[inst->target].push_back(inst);
  });
  auto first_conflict = [&](ArrayRef<Inst*> all, Guard& tests) -> const Inst* {
    for (auto [i, a] : llvm::enumerate(all)) {
      for (const Inst* b : all.drop_front(i)) {
        if (!a->writes_memory() && !b->writes_memory()) continue;
        if (all.size() <= kMaxAccesses && PairTest(routine, loop, a, b, tests).AcrossTrips(lanes)) continue;
        std::optional<Dim> distance = lanes ? DistanceFromFixedLoad(routine, loop, *a, *b)
                                            : DistanceFromFixedRow(routine, loop, *a, *b);
        if (!distance) return a->writes_memory() ? b : a;
        if (!llvm::is_contained(distances, *distance)) distances.push_back(*distance);
      }
    }
    return nullptr;
  };
  for (auto& [memory, all] : accesses) {
    Guard tests = guard;
    size_t known_distances = distances.size();
    const Inst* conflict = first_conflict(all, tests);
    if (!conflict) {
      guard = tests;
    } else if (std::optional<Histogram> histogram = MatchHistogram(memory, Users(routine, loop), strict_fp)) {
      distances.truncate(known_distances);
      histograms.push_back(*histogram);
    } else {
      obstacle = {conflict->is(Kind::kLoad) ? "a trip may read what another writes"
                                            : "two trips may write one element",
                  conflict};
      return;
    }
  }
}

bool NeverMeet(Routine& routine, const Inst* loop, const Inst* a, const Inst* b) {
  Guard guard(routine, loop);
  return PairTest(routine, loop, a, b, guard).AtAll() && guard.empty();
}

bool IsAlwaysInBounds(Routine& routine, const Inst* access) {
  Inst nowhere{.kind = Kind::kPoll};
  return !access->shape.empty() && llvm::all_of(llvm::zip(access->position, access->shape), [&](auto axis) {
    auto [index, size] = axis;
    return IsNeverNegative(routine, index, &nowhere) && IsNeverNegative(routine, size - 1 - index, &nowhere);
  });
}

}  // namespace sorus::native
