#include "backend/native/schedule/guard.h"

#include <bit>

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

int BitsOf(uint64_t magnitude) { return std::bit_width(magnitude); }

int BitsOf(Interval range) {
  return IsBounded(range) ? BitsOf(std::max(std::abs(range.low), std::abs(range.high))) : 64;
}

/// The conditions that hold wherever an instruction runs.
class Path {
 public:
  /// Goes out as far as `scope`.
  Path(Routine& routine, const Inst* at, const Inst* scope) : routine_(routine) {
    if (at->mask) Learn(at->mask, true);
    for (; at != scope && at->parent; at = at->parent) {
      if (at->is(Kind::kBlock) && at->target) at = at->target;
      const Body& siblings = at->siblings();
      auto place = llvm::find(siblings, at);
      if (place == siblings.end()) continue;
      if (at->parent->is(Kind::kIf)) Learn(at->parent->operands[0], &siblings == &at->parent->body);
      std::for_each(siblings.begin(), place, [&](const Inst* each) { Pass(each); });
    }
  }

  SmallVector<Inequality> facts;
  bool is_plain = true;

 private:
  void Pass(const Inst* earlier) {
    if (earlier->kind < Kind::kIf) return;
    if (earlier->is(Kind::kIf) && !earlier->body.empty() && earlier->body.back()->is(Kind::kExit) &&
        earlier->otherwise.empty()) {
      Learn(earlier->operands[0], false);
    } else if (FindExitFrom(earlier)) {
      is_plain = false;
    }
  }

  void Learn(Inst* condition, bool truth) {
    if (condition->computes(kInvert)) return Learn(condition->operands[0], !truth);
    if (condition->computes(truth ? kAnd : kOr)) {
      for (Inst* operand : condition->operands) Learn(operand, truth);
    } else if (ComparesIntegers(condition) && condition->op >= kLess) {
      facts.append(InequalitiesOf(routine_, condition, truth));
    } else {
      // Only a test of the data is sure to say nothing about the counters.
      bool tests_data = condition->is(Kind::kLoad) ||
                        (condition->is(Kind::kCompute) && condition->operands[0]->dtype != DType::kBool &&
                         (!ComparesIntegers(condition) || condition->operands[0]->is(Kind::kLoad)));
      // That two counters differ, as in `i != j`, does not move the ends of their ranges.
      auto is_counter = [&](Inst* side) { return routine_.VariesIn(routine_.DimOf(side), routine_.root()); };
      is_plain &=
          tests_data || (ComparesIntegers(condition) && llvm::all_of(condition->operands, is_counter));
    }
  }

  Routine& routine_;
};

/// An atom, or the value that a symbol names, as an operation on two dims.
struct Operation {
  static std::optional<Operation> Of(Routine& routine, const Atom& atom) {
    if (atom.kind != Atom::Kind::kSymbol) return Operation{OperationOf(atom), atom.left, atom.right};
    const Inst* value = routine.DefinitionOf(atom);
    if (!value || !value->is(Kind::kCompute) ||
        !llvm::is_contained({kSelect, kMinimum, kMaximum, kRemainder, kFloorDivide}, value->op))
      return std::nullopt;
    return Operation{value->op, routine.DimOf(value->operands.end()[-2]),
                     routine.DimOf(value->operands.back())};
  }

  ScalarOp op;
  Dim left, right;
};

}  // namespace

bool ComparesIntegers(const Inst* value) {
  return value->is(Kind::kCompute) && value->op >= kEqual && value->op <= kLessEqual &&
         value->operands[0]->dtype == DType::kI64;
}

bool IsWrapOfIndex(const Inst& value) {
  if (!value.computes(kSelect) || value.dtype != DType::kI64 || value.operands[2]->integer() != 0)
    return false;
  const Inst* test = value.operands[0];
  return ComparesIntegers(test) && test->op == kLess && test->operands[1]->integer() == 0;
}

SmallVector<Inequality, 2> InequalitiesOf(Routine& routine, Inst* condition, bool truth) {
  if (condition->computes(kInvert)) return InequalitiesOf(routine, condition->operands[0], !truth);
  if (condition->computes(truth ? kAnd : kOr)) {
    SmallVector<Inequality, 2> first = InequalitiesOf(routine, condition->operands[0], truth);
    SmallVector<Inequality, 2> second = InequalitiesOf(routine, condition->operands[1], truth);
    if (first.empty() || second.empty()) return {};
    first.append(second);
    return first;
  }
  if (!ComparesIntegers(condition) || condition->op < kLess) return {};
  Dim a = routine.DimOf(condition->operands[0]), b = routine.DimOf(condition->operands[1]);
  return {{truth ? a : b, truth ? b : a, (condition->op == kLess) == truth ? 1 : 0}};
}

/// Puts a bound in the place of each atom that varies, the newest first, since a bound may mention older
/// ones.
class Guard::Search {
 public:
  Search(Guard& guard, const Inst* at)
      : guard_(guard), routine_(*guard.routine_), path_(routine_, at, guard.scope_) {}

  std::optional<Dim> Least(Dim dim) {
    if (dim.is_unknown() || --budget_ < 0) return std::nullopt;
    const Atom* atom = NewestVarying(dim);
    if (!atom) return dim;
    std::optional<Dim> factor = FactorOf(dim, atom);
    if (!factor) return std::nullopt;
    Line line{*factor, dim - *factor * atom->self};
    Interval sign = RangeOf(*factor);
    if (sign.low >= 0 || sign.high <= 0) return Bound(line, *atom, sign.low >= 0);
    return Worse(Bound(line, *atom, true), Bound(line, *atom, false));
  }

 private:
  struct Line {
    Dim factor, rest;
  };

  static std::optional<Dim> Worse(std::optional<Dim> a, std::optional<Dim> b) {
    return a && b ? std::optional(Min(*a, *b)) : std::nullopt;
  }

  const Atom* NewestVarying(Dim dim) const {
    const Atom* newest = nullptr;
    for (const Term& term : dim.terms())
      for (const Atom* atom : term.factors)
        if ((!newest || atom->id > newest->id) && routine_.VariesIn(atom->self, guard_.scope_)) newest = atom;
    return newest;
  }

  /// The multiple of an atom in a dim, unless it has a higher power of that.
  static std::optional<Dim> FactorOf(Dim dim, const Atom* atom) {
    Dim factor = 0;
    for (const Term& term : dim.terms()) {
      size_t power = llvm::count(term.factors, atom);
      if (power > 1) return std::nullopt;
      Dim others = term.coefficient * static_cast<int64_t>(power);
      for (const Atom* each : term.factors) others *= each == atom ? 1 : each->self;
      factor += others;
    }
    return factor;
  }

  std::optional<Dim> At(const Line& line, Dim value) { return Least(line.factor * value + line.rest); }

  /// The least value of the line, which it takes where the atom is least, or else where it is greatest.
  std::optional<Dim> Bound(const Line& line, const Atom& atom, bool is_lower) {
    std::optional<Dim> best;
    auto consider = [&](std::optional<Dim> bound) {
      if (bound) best = best ? Max(*best, *bound) : bound;
    };
    const Inst* definition = routine_.DefinitionOf(atom);
    if (definition && definition->is(Kind::kFor)) {
      auto [begin, end] = WholeRange(routine_, definition);
      if (guard_.IsExact(is_lower ? begin : end)) consider(At(line, is_lower ? begin : end - 1));
    } else if (std::optional<Operation> operation = Operation::Of(routine_, atom)) {
      BoundOperation(line, *operation, is_lower, consider);
    }
    for (const Inequality& fact : path_.facts) {
      Dim margin = fact.margin();
      if (NewestVarying(margin) != &atom || FactorOf(margin, &atom) != Dim(is_lower ? 1 : -1)) continue;
      if (guard_.IsExact(fact)) consider(At(line, atom.self + (is_lower ? -margin : margin)));
    }
    // The limit of a narrow dtype is so far off that a guard which relied on it would fail.
    Interval range = RangeOf(atom.self);
    int64_t end = is_lower ? range.low : range.high;
    bool is_data = !definition || !definition->computes(kAnd);
    if (!best && (end == 0 || (!is_data && IsBounded(range)))) consider(At(line, Dim(end)));
    return best;
  }

  void BoundOperation(const Line& line, const Operation& operation, bool is_lower,
                      function_ref<void(std::optional<Dim>)> consider) {
    auto [op, left, right] = operation;
    if (op != kRemainder && !(guard_.IsExact(left) && guard_.IsExact(right))) return;
    if (op == kRemainder) {
      if (routine_.VariesIn(right, guard_.scope_) || !guard_.Require(right - 1)) return;
      consider(At(line, is_lower ? 0 : right - 1));
    } else if (op == kFloorDivide) {
      if (right.constant().value_or(0) <= 0) return;
      std::optional<Dim> bound = Least(is_lower ? left : -left);
      if (bound) consider(At(line, FloorDiv(is_lower ? *bound : -*bound, right)));
    } else if (op == (is_lower ? kMaximum : kMinimum)) {
      consider(At(line, left));
      consider(At(line, right));
    } else {
      consider(Worse(At(line, left), At(line, right)));
    }
  }

  Guard& guard_;
  Routine& routine_;
  Path path_;
  int budget_ = 48;
};

std::optional<Dim> Guard::Least(Dim dim, const Inst* at) {
  return routine_->VariesIn(dim, scope_) ? Search(*this, at).Least(dim) : dim;
}

std::optional<Dim> Guard::Greatest(Dim dim, const Inst* at) {
  std::optional<Dim> negated = Least(-dim, at);
  return negated ? std::optional(-*negated) : std::nullopt;
}

bool Guard::Fits(Dim dim, int bits) {
  // An input that needs more than this is too likely for a guard to exclude it.
  constexpr int kFewestBits = 18;
  if (dim.is_unknown()) return false;
  if (BitsOf(RangeOf(dim)) <= bits) return true;
  if (dim.symbol()) return Fits(*dim.symbol(), bits);
  bits -= BitsOf(dim.terms().size());
  if (BitsOf(Interval{dim.offset(), dim.offset()}) > bits) return false;
  return llvm::all_of(dim.terms(), [&](const Term& term) {
    // The factors that are known to be small leave more bits to the others.
    auto factors = llvm::to_vector(term.factors);
    llvm::sort(factors, [](const Atom* a, const Atom* b) {
      return std::pair(BitsOf(RangeOf(a->self)), a->id) < std::pair(BitsOf(RangeOf(b->self)), b->id);
    });
    int left =
        bits + 1 - BitsOf(Interval{term.coefficient, term.coefficient}) - (std::abs(term.coefficient) > 1);
    for (auto [i, factor] : llvm::enumerate(factors)) {
      int share = left / static_cast<int>(factors.size() - i), known = BitsOf(RangeOf(factor->self));
      if (known > share && (share < kFewestBits || !Fits(*factor, share))) return false;
      left -= std::min(known, share);
    }
    return true;
  });
}

bool Guard::Fits(const Atom& atom, int bits) {
  if (atom.kind == Atom::Kind::kSymbol && !routine_->VariesIn(atom.self, scope_)) {
    int& tested = bits_.try_emplace(&atom, bits).first->second;
    tested = std::min(tested, bits);
    return true;
  }
  const Inst* definition = routine_->DefinitionOf(atom);
  if (definition && definition->is(Kind::kFor)) {
    auto [begin, end] = WholeRange(*routine_, definition);
    return Fits(begin, bits) && Fits(end, bits);
  }
  std::optional<Operation> operation = Operation::Of(*routine_, atom);
  if (!operation) return false;
  auto [op, left, right] = *operation;
  return Fits(left, op == kRemainder ? 62 : bits) && Fits(right, op == kFloorDivide ? 62 : bits);
}

bool Guard::RulesOut(const Inst& overflow) {
  if (overflow.op == kPower || overflow.op == kLeftShift || overflow.index != 0) return false;
  Dim a = routine_->DimOf(overflow.operands.front()), b = routine_->DimOf(overflow.operands.back());
  // Two numbers of 62 bits have a sum that fits.
  return Fits(a) && Fits(b) && (overflow.op != kMultiply || Fits(a * b));
}

bool Guard::Require(Dim margin) {
  if (margin.is_unknown() || RangeOf(margin).high < 0) return false;
  if (IsNeverNegative(*routine_, margin, scope_)) return true;
  if (!IsExact(margin)) return false;
  for (Dim& known : margins_) {
    if (!(known - margin).constant()) continue;
    known = (known - margin).offset() > 0 ? margin : known;
    return true;
  }
  margins_.push_back(margin);
  return true;
}

bool Guard::Require(const Inst& check) {
  Inst *condition = check.operands[0], *mask = scope_->Contains(check.mask) ? nullptr : check.mask;
  if (condition->integer() || scope_->Contains(condition)) return false;
  // A test that the loop does not change, such as `if n != 0`, may be what protects the check.
  for (const Inst* outer = check.parent; outer != scope_; outer = outer->parent)
    if (outer->is(Kind::kIf) && !scope_->Contains(outer->operands[0])) return false;
  conditions_.emplace_back(condition, mask);
  return true;
}

Inst* Guard::Emit(Builder& b) const {
  Inst* holds = nullptr;
  for (auto [symbol, bits] : bits_) {
    Dim limit = int64_t{1} << bits;
    holds = b.And(holds, b.And(b.Less(-limit, symbol->self), b.Less(symbol->self, limit)));
  }
  for (Dim margin : margins_) holds = b.And(holds, b.AtMost(0, margin));
  for (auto [condition, mask] : conditions_)
    holds = b.And(holds, mask ? b.Compute(kOr, {b.Not(mask), condition}) : condition);
  return holds;
}

bool IsNeverNegative(Routine& routine, Dim dim, const Inst* at) {
  if (RangeOf(dim).low >= 0) return true;
  if (at == routine.root() || dim.constant()) return false;
  Guard guard(routine, routine.root());
  std::optional<Dim> least = guard.Least(dim, at);
  return least && guard.empty() && RangeOf(*least).low >= 0;
}

bool HasPlainPath(Routine& routine, const Inst* at, const Inst* scope) {
  return Path(routine, at, scope).is_plain;
}

}  // namespace sorus::native
