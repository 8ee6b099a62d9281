#include "backend/native/schedule/borders.h"

#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// A border has no more trips than this, unless a window's radius sets its width.
constexpr int64_t kNarrow = 16, kFar = 1 << 20;

class InteriorFinder {
 public:
  InteriorFinder(Routine& routine, Inst* loop, Guard& guard)
      : routine_(routine), loop_(loop), counter_(loop->symbol->self), guard_(guard) {
    std::tie(begin_, end_) = WholeRange(routine, loop);
  }

  /// Gives whether it decided anything.
  bool Visit(bool only_checks) {
    changed_ = false;
    Walk(loop_, [&](Inst* inst) {
      if (inst->is(Kind::kCheck)) return VisitCheck(inst);
      if (only_checks) return;
      if (inst->is(Kind::kCompute) && inst->operands.size() == 2 && inst->operands[0]->dtype == DType::kI64)
        VisitValue(inst);
      if (inst->is(Kind::kIndex) || inst->is(Kind::kFor) || inst->accesses_memory())
        RewriteDims(*inst, [&](Dim dim) { return Decide(dim, inst); });
    });
    return changed_;
  }

  std::optional<Interior> interior;

 private:
  /// Narrows the interior to where an inequality holds, on all trips of the loops inside.
  bool Assume(const Inequality& holds, const Inst* at) {
    std::optional<Dim> step = Coefficient(holds.margin(), loop_->symbol);
    if (!step || step->constant().value_or(0) == 0) return false;
    Guard guard = guard_;
    std::optional<Dim> rest = guard.Least(holds.margin() - *step * counter_, at);
    if (!rest || !guard.IsExact(holds) || !guard.Fits(*rest) || !guard.Fits(counter_)) return false;
    Interior narrowed = interior.value_or(Interior{begin_, end_});
    if (step->offset() > 0) {
      narrowed.first = Max(narrowed.first, -FloorDiv(*rest, *step));
    } else {
      narrowed.last = Min(narrowed.last, FloorDiv(*rest, -*step) + 1);
    }
    if (RangeOf(narrowed.last - narrowed.first).high <= 0) return false;
    interior = narrowed;
    guard_ = guard;
    return changed_ = true;
  }

  Dim OnTrip(Dim dim, Dim trip) const {
    return Substitute(dim, [&](const Atom& symbol) { return &symbol == loop_->symbol ? trip : symbol.self; });
  }

  /// How far from 0 a dim is at one end of the loop. A radius counts as near, and a size as far.
  int64_t DistanceAt(Dim dim, Dim trip, const Inst* at) const {
    dim = OnTrip(dim, trip);
    Guard unused(routine_, loop_);
    bool is_window = routine_.VariesIn(dim, loop_);
    int64_t distance = 0;
    for (std::optional<Dim> end : {unused.Least(dim, at->parent), unused.Greatest(dim, at->parent)}) {
      if (!end || (!end->constant() && !is_window)) return kFar;
      int64_t symbols = 0;
      ForEachSymbol(*end, [&](const Atom& symbol) { symbols += symbol.is_integer ? 1 : kFar; });
      distance = std::max(distance, std::min(std::abs(std::max(end->offset(), -kFar)), kFar) + symbols);
    }
    return distance;
  }

  /// Whether b - a is positive in the interior, if it changes its sign near an end of the loop.
  std::optional<bool> RisesInside(Dim a, Dim b, const Inst* at) const {
    std::optional<Dim> step = Coefficient(b - a, loop_->symbol);
    if (!step || step->constant().value_or(0) == 0) return std::nullopt;
    // A sum such as i + k, which moves away from 0, has most likely passed it from the start.
    Dim start = OnTrip(b - a, begin_) * step->offset();
    auto adds = [](const Term& term) { return term.coefficient > 0; };
    if (!start.is_unknown() && !routine_.VariesIn(start, loop_) && start.offset() >= -kNarrow &&
        llvm::all_of(start.terms(), adds))
      return step->offset() > 0;
    int64_t at_start = DistanceAt(b - a, begin_, at), at_end = DistanceAt(b - a, end_, at);
    if (std::min(at_start, at_end) > kNarrow * std::abs(step->offset())) return std::nullopt;
    return (at_start <= at_end) == (step->offset() > 0);
  }

  /// What a minimum, a maximum or a remainder equals in the interior.
  std::optional<Dim> Choose(ScalarOp op, Dim a, Dim b, const Inst* at) {
    if (op == kMinimum || op == kMaximum) {
      std::optional<bool> rises = RisesInside(a, b, at);
      if (!rises || !Assume(*rises ? Inequality{a, b} : Inequality{b, a}, at)) return std::nullopt;
      return *rises == (op == kMinimum) ? a : b;
    }
    // A counter by itself is more often taken modulo a small period than wrapped around an axis.
    if (op != kRemainder || routine_.VariesIn(b, loop_) || (a == counter_ && b != end_)) return std::nullopt;
    for (Dim wrapped : {a, a - b}) {
      if (RisesInside(0, wrapped, at) != true || (b.constant() && RisesInside(wrapped, b, at) != true))
        continue;
      Guard guard = guard_;
      if (!guard.IsExact(a)) continue;
      guard_ = guard;
      if (Assume({0, wrapped}, at) && Assume({wrapped, b, 1}, at)) return wrapped;
    }
    return std::nullopt;
  }

  Dim Decide(Dim dim, const Inst* at) {
    return RewriteAtoms(dim, [&](const Atom& atom) -> std::optional<Dim> {
      if (atom.kind == Atom::Kind::kSymbol) return std::nullopt;
      return Choose(OperationOf(atom), Decide(atom.left, at), Decide(atom.right, at), at);
    });
  }

  void VisitValue(Inst* value) {
    bool chooses = value->op == kMinimum || value->op == kMaximum || value->op == kRemainder;
    if (!chooses && !ComparesIntegers(value)) return;
    Dim a = routine_.DimOf(value->operands[0]), b = routine_.DimOf(value->operands[1]);
    if (chooses) {
      if (std::optional<Dim> chosen = Choose(value->op, a, b, value))
        *value = {.kind = Kind::kIndex, .index = *chosen, .symbol = value->symbol, .parent = value->parent};
      return;
    }
    std::optional<bool> rises = RisesInside(a, b, value);
    if (!rises) return;
    bool may_be_equal = value->op == (*rises ? kLessEqual : kLess);
    if (!Assume({*rises ? a : b, *rises ? b : a, may_be_equal ? 0 : 1}, value)) return;
    Become(value, routine_.Constant(Number::Bool(value->op == kNotEqual || (value->op != kEqual && *rises))));
  }

  void VisitCheck(Inst* check) {
    Inst*& condition = check->operands[0];
    bool is_decided = false;
    bool tests_overflow = condition->computes(kInvert) && condition->operands[0]->is(Kind::kOverflows);
    if (Guard guard = guard_;
        guard.Require(*check) || (tests_overflow && guard.RulesOut(*condition->operands[0]))) {
      is_decided = true;
      guard_ = guard;
      interior = interior.value_or(Interior{begin_, end_});
    } else {
      SmallVector<Inequality, 2> needed = InequalitiesOf(routine_, condition, true);
      is_decided = !needed.empty() &&
                   llvm::all_of(needed, [&](const Inequality& each) { return Assume(each, check); });
    }
    if (is_decided) condition = routine_.Constant(Number::Bool(true));
    changed_ |= is_decided;
  }

  Routine& routine_;
  Inst* loop_;
  Dim counter_, begin_, end_;
  Guard& guard_;
  bool changed_ = false;
};

}  // namespace

std::optional<Interior> AssumeInterior(Routine& routine, Inst* loop, bool only_checks, Guard& guard) {
  // One decision may make another test linear: the check of an index follows its clamp.
  constexpr int kMaxRounds = 3;
  InteriorFinder finder(routine, loop, guard);
  for (int round = 0; round < kMaxRounds && finder.Visit(only_checks); ++round) Simplify(routine, loop);
  return finder.interior;
}

}  // namespace sorus::native
