#include "backend/native/schedule/carried.h"

#include "backend/native/schedule/twin_sums.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

/// A selection's trip before any is chosen. A counter is below its bound, and so never has this value.
constexpr int64_t kNoTrip = Interval().high;
/// The partial totals of up to 64 lanes or tasks, with one at half the limit, stay within the limit.
constexpr int kLimitShift = 8;

int64_t LimitOf(const Inst* test) { return test->index == 0 ? Interval().high : test->index.offset(); }

/// Follows a variable's value through a trip. Each value met must be the old one with some terms combined in.
class ReductionMatcher {
 public:
  ReductionMatcher(const Inst* loop, const Users& users, bool strict_fp)
      : loop_(loop), users_(users), strict_fp_(strict_fp) {}

  std::optional<Reduction> Match(Inst* variable) {
    reduction_ = {variable, kCast};
    totals_.insert(variable);
    for (size_t i = 0; i < totals_.size(); ++i)  // NOLINT(modernize-loop-convert): the list grows.
      for (Inst* user : users_.of(totals_[i]))
        if (!Follow(totals_[i], user)) return std::nullopt;
    bool is_sound = llvm::all_of(totals_, [&](Inst* total) { return IsSound(total); }) &&
                    llvm::all_of(reduction_.overflows, [&](const Inst* test) { return HasOneTotal(*test); });
    is_sum_ = is_sound && reduction_.op == kAdd;
    return is_sound && IsFree(*variable) ? std::optional(reduction_) : std::nullopt;
  }

  /// Whether the variable is a sum, even if its order is not free.
  bool is_sum() const { return is_sum_; }

 private:
  bool Follow(const Inst* total, Inst* user) {
    if (total->is(Kind::kVariable)) {
      if (user->is(Kind::kGet)) totals_.insert(user);
      return true;
    }
    if (user->mask == total) return false;
    if (user->is(Kind::kOverflows)) {
      reduction_.overflows.push_back(user);
      return user->op == kAdd || user->op == kSubtract;
    }
    if (user->is(Kind::kSet)) {
      totals_.insert(user->target);
      return user->target == reduction_.variable || loop_->Contains(user->target);
    }
    totals_.insert(user);
    return user->is(Kind::kCompute) || user->is(Kind::kMultiplyAdd);
  }

  bool HasOneTotal(const Inst& inst) const {
    auto is_total = [&](Inst* operand) { return totals_.contains(operand); };
    bool is_in_place = inst.is(Kind::kMultiplyAdd) ? is_total(inst.operands[2])
                                                   : inst.op != kSubtract || is_total(inst.operands[0]);
    return is_in_place && llvm::count_if(inst.operands, is_total) == 1;
  }

  bool IsSound(const Inst* total) {
    if (total->is(Kind::kVariable))
      return llvm::all_of(users_.of(total), [&](const Inst* access) {
        return access->is(Kind::kGet) || totals_.contains(access->operands[0]);
      });
    if (total->is(Kind::kGet)) return true;
    if (total->computes(kSelect))
      return !totals_.contains(total->operands[0]) && totals_.contains(total->operands[1]) &&
             totals_.contains(total->operands[2]);
    ScalarOp op = total->is(Kind::kMultiplyAdd) || total->op == kSubtract ? kAdd : total->op;
    bool agrees = reduction_.op == kCast || reduction_.op == op;
    reduction_.op = op;
    return agrees && op != kCast && HasOneTotal(*total);
  }

  bool IsFree(const Inst& variable) const {
    if (reduction_.op == kAdd) return variable.is_tensor_total || MayReorderSum(variable.dtype, strict_fp_);
    if (!reduction_.overflows.empty()) return false;
    if (reduction_.op == kMultiply) return !IsInexact(variable.dtype);
    return llvm::is_contained({kMinimum, kMaximum, kAnd, kOr, kXor}, reduction_.op);
  }

  const Inst* loop_;
  const Users& users_;
  bool strict_fp_;
  Reduction reduction_{};
  bool is_sum_ = false;
  llvm::SmallSetVector<Inst*, 8> totals_;
};

/// The masks that hold only where `test` does, if nothing but sets use them or the test.
bool CollectSets(const Inst* test, const Users& users, SmallVectorImpl<Inst*>& sets) {
  return llvm::all_of(users.of(test), [&](Inst* user) {
    if (user->computes(kAnd)) return CollectSets(user, users, sets);
    sets.push_back(user);
    return user->is(Kind::kSet) && user->operands[0] != test;
  });
}

std::optional<Selection> MatchExtremum(const Inst* loop, Inst* key, const Users& users) {
  Selection selection{{key}};
  ArrayRef<Inst*> accesses = users.of(key);
  if (accesses.size() % 2) return std::nullopt;
  for (size_t i = 0; i < accesses.size(); i += 2) {
    Inst *get = accesses[i], *set = accesses[i + 1];
    if (!get->is(Kind::kGet) || !set->is(Kind::kSet) || LoopAround(get) != LoopAround(set) ||
        users.of(get).size() != 1)
      return std::nullopt;
    const Inst* test = users.of(get)[0];
    SmallVector<Inst*> sets;
    if ((!test->computes(kLess) && !test->computes(kLessEqual)) ||
        !llvm::is_contained(test->operands, set->operands[0]) || !CollectSets(test, users, sets) ||
        !llvm::is_contained(sets, set))
      return std::nullopt;
    Selection here{{key}, {}, test->operands[1] == get ? kMinimum : kMaximum, test->op == kLess};
    for (const Inst* other : sets) {
      if (other->mask != set->mask || &other->siblings() != &set->siblings() || loop->Contains(other->target))
        return std::nullopt;
      if (other != set) here.variables.push_back(other->target);
    }
    if (i == 0) selection = here;
    if (here.order != selection.order || here.keeps_first != selection.keeps_first ||
        !std::ranges::is_permutation(here.variables, selection.variables))
      return std::nullopt;
    selection.sites.push_back(set);
  }
  // The other variables are set nowhere else, and are not read.
  auto is_only_set_here = [&](const Inst* variable) {
    return users.of(variable).size() == selection.sites.size();
  };
  return llvm::all_of(llvm::drop_begin(selection.variables), is_only_set_here) ? std::optional(selection)
                                                                               : std::nullopt;
}

}  // namespace

Carried::Carried(Routine& routine, Inst* loop, bool strict_fp) {
  llvm::SmallSetVector<Inst*, 8> read, written;
  Walk(loop, [&](Inst* inst) {
    if ((inst->is(Kind::kGet) || inst->is(Kind::kSet)) && !loop->Contains(inst->target))
      (inst->is(Kind::kGet) ? read : written).insert(inst->target);
  });
  if (written.empty()) return;
  Users users(routine, loop);
  for (Inst* variable : read) {
    if (!written.remove(variable)) continue;
    ReductionMatcher matcher(loop, users, strict_fp);
    if (std::optional<Reduction> reduction = matcher.Match(variable)) {
      reduction->may_cancel = reduction->op == kAdd && IsInexact(variable->dtype) &&
                              !variable->is_tensor_total && MayCancel(loop, variable);
      reductions.push_back(*reduction);
    } else if (std::optional<Selection> selection = MatchExtremum(loop, variable, users)) {
      for (Inst* chosen : selections.emplace_back(*selection).variables) written.remove(chosen);
    } else {
      obstacle = {"each trip needs a value from the one before", variable};
      if (matcher.is_sum())
        obstacle.text =
            strict_fp ? "strict_fp keeps the order of a sum" : "a sum of narrow floats keeps its order";
      return;
    }
  }
  for (Inst* variable : written) {
    Selection& last =
        selections.emplace_back(Selection{{variable}, SmallVector<Inst*, 1>(users.of(variable))});
    Inst* value = last.sites[0]->operands[0];
    if (value->is(Kind::kConstant) &&
        llvm::all_of(last.sites, [&](const Inst* set) { return set->operands[0] == value; }))
      last.only_value = value;
  }
}

Number IdentityOf(ScalarOp op, DType dtype) {
  if (op == kAdd && IsComplex(dtype)) return {{dtype}, Complex<double>{-0.0, -0.0}};
  if (op == kAdd && IsFloat(dtype)) return {{dtype}, -0.0};
  if (op != kMinimum && op != kMaximum) return {{dtype}, op == kMultiply ? 1 : op == kAnd ? -1 : 0};
  int64_t greatest = IsSigned(dtype) ? Interval().high >> (64 - (8 * ByteSize(dtype))) : -1;
  return {{dtype}, op == kMinimum ? greatest : ~greatest};
}

Partials::Partials(Builder& b, Inst* loop, const Carried& carried, unsigned lanes,
                   function_ref<Inst*(Inst*)> first)
    : carried_(carried), lanes_(lanes) {
  llvm::SmallDenseMap<const Inst*, Inst*> copy_of;
  auto declare = [&](Inst* variable, Inst* start) {
    Inst* copy = copy_of[variable] = copies_.emplace_back(b.Variable(start, lanes));
    copy->origin = variable->origin;
    copy->is_tensor_total = variable->is_tensor_total;
  };
  for (const auto& [variable, op, may_cancel, overflows] : carried.reductions) {
    bool may_repeat = op == kMinimum || op == kMaximum;
    declare(variable, may_repeat ? first(variable) : b.Constant(IdentityOf(op, variable->dtype)));
  }
  for (const Selection& selection : carried.selections) {
    // Which trip set a constant does not matter. Only whether one did is kept.
    if (selection.only_value) {
      declare(selection.variables[0], b.Bool(false));
      for (Inst* site : selection.sites) {
        site->dtype = DType::kBool;
        site->operands[0] = b.Bool(true);
      }
      continue;
    }
    for (Inst* variable : selection.variables) declare(variable, first(variable));
    Inst* trip = copies_.emplace_back(b.Variable(b.Index(kNoTrip), lanes));
    for (Inst* site : selection.sites)
      InsertAfter(b.routine, site,
                  [&](Builder& at) { at.Set(trip, at.Index(loop->symbol->self), site->mask); });
  }
  Walk(loop, [&](Inst* inst) { inst->target = copy_of.lookup_or(inst->target, inst->target); });
}

void Partials::AddTwins(Builder& b, Inst* loop) {
  for (auto [i, reduction] : llvm::enumerate(carried_.reductions)) {
    if (!reduction.may_cancel) continue;
    twins_[reduction.variable] = copies_.size();
    copies_.push_back(b.Variable(b.Constant(Number({copies_[i]->dtype})), lanes_));
    Mirror(b.routine, loop, copies_[i], copies_.back());
  }
}

Inst* Partials::AreFinite(Builder& b, function_ref<Inst*(Inst*)> last) const {
  Inst* holds = nullptr;
  for (auto [reduction, copy] : llvm::zip(carried_.reductions, copies_)) {
    if (!reduction.may_cancel) continue;
    Inst *sum = b.Fold(kAdd, last(copy), lanes_), *zero = b.Compute(kSubtract, {sum, sum});
    holds = b.And(holds, b.Compute(kEqual, {zero, zero}));
  }
  return holds;
}

void Partials::Merge(Builder& b, function_ref<Inst*(Inst*)> last) const {
  SmallVector<Inst*> values = llvm::map_to_vector(copies_, last);
  ArrayRef<Inst*> rest = values;
  for (const auto& [variable, op, may_cancel, overflows] : carried_.reductions) {
    Inst* partial = lanes_ ? b.Fold(op, rest.consume_front(), lanes_) : rest.consume_front();
    Inst *before = b.Get(variable), *after = b.Compute(op, {before, partial});
    if (auto twin = twins_.find(variable); twin != twins_.end())
      after = SumInRange(b, after, before, b.Fold(kAdd, values[twin->second], lanes_));
    b.Set(variable, after);
  }
  for (const Selection& selection : carried_.selections) {
    if (selection.only_value) {
      Inst* is_set = rest.consume_front();
      b.Set(selection.variables[0], selection.only_value, lanes_ ? b.Fold(kOr, is_set, lanes_) : is_set);
      continue;
    }
    MergeSelection(b, selection, rest.take_front(selection.variables.size() + 1));
    rest = rest.drop_front(selection.variables.size() + 1);
  }
}

void Partials::MergeSelection(Builder& b, const Selection& selection, ArrayRef<Inst*> values) const {
  Inst *trip = values.back(), *chosen = b.Compute(kNotEqual, {trip, b.Index(kNoTrip)});
  if (lanes_) {
    if (selection.order)
      chosen = b.And(chosen, b.Compute(kEqual, {values[0], b.Fold(*selection.order, values[0], lanes_)}));
    ScalarOp tie = selection.keeps_first ? kMinimum : kMaximum;
    Inst* trips = b.Select(chosen, trip, b.Constant(IdentityOf(tie, DType::kI64)));
    chosen = b.And(chosen, b.Compute(kEqual, {trip, b.Fold(tie, trips, lanes_)}));
  } else if (selection.order) {
    // Tasks are merged in the order of their trips, so each is put to the loop's own test.
    Inst *low = values[0], *high = b.Get(selection.variables[0]);
    if (selection.order == kMaximum) std::swap(low, high);
    chosen = b.And(chosen, b.Compute(selection.keeps_first ? kLess : kLessEqual, {low, high}));
  }
  Inst* any = lanes_ ? b.Fold(kOr, chosen, lanes_) : chosen;
  for (auto [variable, value] : llvm::zip(selection.variables, values))
    b.Set(variable, lanes_ ? b.Fold(kSelect, value, lanes_, chosen) : value, any);
}

Inst* Partials::HaveRoom(Builder& b, const Carried& carried) {
  Inst* holds = nullptr;
  for (const Reduction& reduction : carried.reductions) {
    if (reduction.overflows.empty()) continue;
    Dim total = b.routine.DimOf(b.Get(reduction.variable)), room = LimitOf(reduction.overflows[0]) / 2;
    holds = b.And(holds, b.And(b.Less(-room, total), b.Less(total, room)));
  }
  return holds;
}

bool Partials::HasSmallTerm(Routine& routine, const Inst* test) {
  constexpr int64_t kSmallTerm = 255;
  return llvm::any_of(test->operands, [&](Inst* term) {
    Interval range = RangeOf(routine.DimOf(term));
    return range.low >= -kSmallTerm && range.high <= kSmallTerm;
  });
}

void Partials::LimitTotals(Routine& routine, const Carried& carried) {
  for (const Reduction& reduction : carried.reductions) {
    for (Inst* test : reduction.overflows) {
      if (HasSmallTerm(routine, test)) {
        Become(test, routine.Constant(Number::Bool(false)));
      } else {
        test->index = LimitOf(test) >> kLimitShift;
      }
    }
  }
}

}  // namespace sorus::native
