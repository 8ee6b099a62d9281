// Value numbering: one walk that folds what it can, shares equal values, and forwards what variables and
// elements are known to hold. It also turns `set v = select(c, x, get v)` into `set v = x where c`, which is
// the form in which the later passes look for a maximum.
#include <unordered_map>

#include "backend/native/schedule/guard.h"
#include "backend/native/schedule/passes.h"

namespace sorus::native {
namespace {

using Kind = Inst::Kind;
using enum ScalarOp;

size_t HashOf(const Inst& value) {
  return llvm::hash_combine(value.kind, value.op, value.dtype, value.index,
                            llvm::hash_combine_range(value.operands));
}

bool AreEqual(const Inst& a, const Inst& b) {
  return a.kind == b.kind && a.op == b.op && a.dtype == b.dtype && a.index == b.index &&
         a.operands == b.operands && a.mask == b.mask && a.lanes == b.lanes;
}

bool IsPolynomial(ScalarOp op) { return op == kAdd || op == kSubtract || op == kMultiply || op == kNegative; }

class Numberer {
 public:
  explicit Numberer(Routine& routine) : routine_(routine), b_(routine) {}

  void VisitBody(Inst* parent, Body& body, Inst* condition = nullptr, bool truth = true) {
    size_t values = numbered_.size(), truths = decided_.size();
    if (condition) Learn(condition, truth);
    Body old = std::exchange(body, {});
    b_.Inside(parent, body, [&] { VisitAll(old); });
    for (; numbered_.size() > values; numbered_.pop_back()) values_.erase(numbered_.back());
    for (; decided_.size() > truths; decided_.pop_back()) truths_.erase(decided_.back());
  }

 private:
  struct Contents {
    llvm::SmallDenseMap<const Inst*, Inst*, 8> variables;
    SmallVector<Inst*, 8> accesses;  // Loads and stores whose elements have not changed since.
  };

  /// Gives whether control can reach the end.
  bool VisitAll(const Body& body) {
    return llvm::all_of(body, [&](Inst* inst) {
      Update(*inst);
      return Visit(inst);
    });
  }

  Inst* Resolve(Inst* value) {
    value = replaced_.lookup_or(value, value);
    auto known = truths_.find(value);
    return known == truths_.end() ? value : b_.Bool(known->second);
  }

  void Update(Inst& inst) {
    for (Inst*& operand : inst.operands) operand = Resolve(operand);
    if (inst.mask) inst.mask = Resolve(inst.mask);
    if (inst.mask && inst.mask->integer() == 1 && !inst.is(Kind::kFold)) inst.mask = nullptr;
    RewriteDims(inst, [&](Dim dim) {
      return RewriteAtoms(dim, [&](const Atom& atom) -> std::optional<Dim> {
        Inst* definition = routine_.DefinitionOf(atom);
        Inst* now = replaced_.lookup_or(definition, definition);
        if (now == definition && !(now && now->is(Kind::kIndex))) return std::nullopt;
        return routine_.DimOf(now);
      });
    });
  }

  void Learn(Inst* condition, bool truth) {
    if (condition->is(Kind::kConstant) || !truths_.try_emplace(condition, truth).second) return;
    decided_.push_back(condition);
    if (condition->computes(kInvert)) Learn(condition->operands[0], !truth);
    if (condition->computes(truth ? kAnd : kOr))
      for (Inst* operand : condition->operands) Learn(operand, truth);
  }

  bool Visit(Inst* inst) {
    if (inst->mask && inst->mask->integer() == 0 && !inst->is(Kind::kFold)) {
      if (inst->is_value()) replaced_[inst] = b_.Constant(Number({inst->dtype}));
      return true;
    }
    if (inst->is_value()) {
      if (Inst* value = Share(inst); value != inst) replaced_[inst] = value;
      return true;
    }
    switch (inst->kind) {
      case Kind::kSet: VisitSet(inst); return true;
      case Kind::kStore:
      case Kind::kAccumulate: VisitStore(inst); return true;
      case Kind::kCheck: return VisitCheck(inst);
      case Kind::kExit: b_.Append(inst); return false;
      case Kind::kIf:
        if (std::optional<int64_t> truth = inst->operands[0]->integer())
          return VisitAll(*truth ? inst->body : inst->otherwise);
        break;
      case Kind::kFor:
        if (RangeOf(inst->index).high <= RangeOf(inst->begin).low) return true;
        break;
      default: break;
    }
    b_.Append(inst);
    if (inst->kind >= Kind::kIf) VisitControl(inst);
    return true;
  }

  void VisitControl(Inst* inst) {
    Contents before = contents_, after = contents_;
    Walk(inst, [&](const Inst* inner) {
      if (inner->is(Kind::kSet)) after.variables.erase(inner->target);
      if (inner->writes_memory())
        llvm::erase_if(after.accesses, [&](const Inst* access) { return access->target == inner->target; });
    });
    bool is_branch = inst->is(Kind::kIf);
    if (!is_branch && !inst->is(Kind::kBlock)) contents_ = after;
    VisitBody(inst, inst->body, is_branch ? inst->operands[0] : nullptr, true);
    if (!inst->otherwise.empty()) {
      contents_ = std::move(before);
      VisitBody(inst, inst->otherwise, inst->operands[0], false);
    }
    contents_ = std::move(after);
    // What follows `if c { exit }` runs only without c.
    if (is_branch && !inst->body.empty() && inst->body.back()->is(Kind::kExit))
      Learn(inst->operands[0], false);
  }

  void VisitSet(Inst* set) {
    Inst* old = contents_.variables.lookup(set->target);
    Inst*& value = set->operands[0];
    while (value->computes(kSelect) && (value->operands[1] == old || value->operands[2] == old)) {
      bool keeps_if_true = value->operands[1] == old;
      Inst* changes = keeps_if_true ? Make(kInvert, value->operands[0]) : value->operands[0];
      set->mask = set->mask ? Make(kAnd, {set->mask, changes}) : changes;
      value = value->operands[keeps_if_true ? 2 : 1];
    }
    if (Inst* wins = set->mask || !old ? nullptr : FindTestOf(*value, old)) {
      set->mask = wins;
      value = value->operands[value->operands[0] == old ? 1 : 0];
    }
    if (value == old) return;
    contents_.variables[set->target] = set->mask ? nullptr : value;
    b_.Append(set);
  }

  /// For the integer maximum of x and `old`, the test that x is the greater, if the program makes that too.
  Inst* FindTestOf(const Inst& extremum, Inst* old) {
    if ((!extremum.computes(kMinimum) && !extremum.computes(kMaximum)) || !IsInteger(extremum.dtype) ||
        !llvm::is_contained(extremum.operands, old))
      return nullptr;
    SmallVector<Inst*, 3> order{old, extremum.operands[extremum.operands[0] == old ? 1 : 0]};
    if (extremum.op == kMinimum) std::swap(order[0], order[1]);
    for (ScalarOp op : {kLess, kLessEqual}) {
      Inst test{.kind = Kind::kCompute, .dtype = DType::kBool, .op = op, .operands = order};
      if (auto found = values_.find(HashOf(test)); found != values_.end() && AreEqual(*found->second, test))
        return found->second;
    }
    return nullptr;
  }

  void VisitStore(Inst* store) {
    llvm::erase_if(contents_.accesses, [&](const Inst* access) {
      if (access->target != store->target) return false;
      return access->dtype != store->dtype || (access->index - store->index).constant().value_or(0) == 0;
    });
    if (store->is(Kind::kStore)) Remember(store);
    b_.Append(store);
  }

  void Remember(Inst* access) {
    constexpr size_t kMaxRemembered = 32;
    if (contents_.accesses.size() == kMaxRemembered) contents_.accesses.erase(contents_.accesses.begin());
    if (!access->mask) contents_.accesses.push_back(access);
  }

  bool VisitCheck(Inst* check) {
    Inst*& holds = check->operands[0];
    if (holds->integer() == 1) return true;
    if (holds->integer() == 0 && check->mask) holds = Make(kInvert, std::exchange(check->mask, nullptr));
    b_.Append(check);
    if (!check->mask) Learn(holds, true);
    return holds->integer() != 0;
  }

  // Values.

  Inst* Make(ScalarOp op, ArrayRef<Inst*> operands) {
    return Share(routine_.New({.kind = Kind::kCompute,
                               .dtype = DType::kBool,
                               .op = op,
                               .operands = SmallVector<Inst*, 3>(operands)}));
  }

  /// Gives an earlier value that equals this one, or else appends it.
  Inst* Share(Inst* value) {
    if (value->is(Kind::kGet)) {
      Inst*& known = contents_.variables[value->target];
      return known ? known : known = b_.Append(value);
    }
    if (value->is(Kind::kLoad)) {
      for (Inst* access : contents_.accesses)
        if (access->target == value->target && access->index == value->index && access->dtype == value->dtype)
          return access->is(Kind::kLoad) ? access : access->operands[0];
      Remember(value);
    }
    if (!value->is_pure()) return b_.Append(value);
    if (Inst* simpler = Fold(value)) return simpler;
    size_t hash = HashOf(*value);
    if (auto found = values_.find(hash); found != values_.end())
      return AreEqual(*found->second, *value) ? found->second : b_.Append(value);
    values_.emplace(hash, value);
    numbered_.push_back(hash);
    return b_.Append(value);
  }

  /// An existing value that equals this one, or null. It may also rewrite the value in place.
  Inst* Fold(Inst* value) {
    if (value->is(Kind::kIndex)) return ValueOf(value->index);
    if (value->is(Kind::kOverflows)) return CannotOverflow(*value) ? b_.Bool(false) : nullptr;
    if (value->is(Kind::kAny)) return value->operands[0]->integer() ? value->operands[0] : nullptr;
    if (!value->is(Kind::kCompute)) return nullptr;
    Inst* last = value->operands.back();
    if (value->op == kCast) return last->dtype == value->dtype ? last : nullptr;
    if (value->op == kSelect) return FoldSelect(value);
    if (last->dtype == DType::kBool) return FoldLogic(*value);
    return last->dtype == DType::kI64 ? FoldInteger(value) : nullptr;
  }

  Inst* ValueOf(Dim dim) {
    if (dim.constant()) return b_.Index(dim);
    Inst* definition = dim.symbol() ? routine_.DefinitionOf(*dim.symbol()) : nullptr;
    return definition && definition->is_value() ? definition : nullptr;
  }

  Inst* FoldSelect(Inst* select) {
    Inst *condition = select->operands[0], *a = select->operands[1], *b = select->operands[2];
    if (condition->integer() || a == b) return condition->integer() == 0 ? b : a;
    if (select->dtype != DType::kBool) return nullptr;
    if (b == condition || b->integer() == 0) return Make(kAnd, {condition, a});
    if (a == condition || a->integer() == 1) return Make(kOr, {condition, b});
    return nullptr;
  }

  Inst* FoldLogic(const Inst& value) {
    Inst *a = value.operands.front(), *b = value.operands.back();
    if (value.op == kInvert)
      return a->integer() ? b_.Bool(a->integer() == 0) : a->computes(kInvert) ? a->operands[0] : nullptr;
    if (value.op != kAnd && value.op != kOr) return nullptr;
    if (a->integer()) std::swap(a, b);
    if (a != b && !b->integer()) return nullptr;
    return b->integer() == (value.op == kAnd ? 1 : 0) ? a : b;
  }

  Inst* FoldInteger(Inst* value) {
    if (IsPolynomial(value->op)) {
      auto is_index = [](const Inst* operand) { return operand->is(Kind::kIndex) || operand->integer(); };
      if (!llvm::any_of(value->operands, is_index)) return nullptr;
      Dim dim = routine_.DimOf(value);
      if (Inst* same = ValueOf(dim)) return same == value ? nullptr : same;
      if (!llvm::all_of(value->operands, is_index)) return nullptr;
      *value = {.kind = Kind::kIndex, .index = dim, .symbol = value->symbol};
      return nullptr;
    }
    bool orders = value->op == kMinimum || value->op == kMaximum;
    if (!orders && (value->op < kEqual || value->op > kLessEqual)) return nullptr;
    Inst *a = value->operands[0], *b = value->operands[1];
    std::optional<Interval> gap = Gap(routine_.DimOf(a), routine_.DimOf(b));
    if (!gap) return nullptr;
    bool below = gap->low > 0, above = gap->high < 0, at_most = gap->low >= 0, at_least = gap->high <= 0;
    if (orders) return at_most || at_least ? (at_most == (value->op == kMinimum) ? a : b) : nullptr;
    if (value->op == kLess) return below || at_least ? b_.Bool(below) : nullptr;
    if (value->op == kLessEqual) return at_most || above ? b_.Bool(at_most) : nullptr;
    bool differ = below || above;
    return differ || (at_most && at_least) ? b_.Bool(differ == (value->op == kNotEqual)) : nullptr;
  }

  /// Bounds on b - a, or at least on its sign.
  static std::optional<Interval> Gap(Dim a, Dim b) {
    Interval first = RangeOf(a), second = RangeOf(b);
    if (IsBounded(first) && IsBounded(second)) return RangeOf(b - a);
    if (first.high <= second.low) return Interval{.low = first.high < second.low ? 1 : 0};
    if (first.low >= second.high) return Interval{.high = first.low > second.high ? -1 : 0};
    return std::nullopt;
  }

  bool CannotOverflow(const Inst& test) {
    if (test.index != 0) return false;
    // A size is added only to an index that is negative.
    const Inst* last = test.operands.back();
    if (test.op == kAdd && IsWrapOfIndex(*last) && last->operands[0]->operands[0] == test.operands[0] &&
        RangeOf(routine_.DimOf(last->operands[1])).low >= 0)
      return true;
    Dim a = routine_.DimOf(test.operands.front()), b = routine_.DimOf(test.operands.back());
    if (test.op == kFloorDivide && RangeOf(b).low >= 0) return true;
    if (!IsBounded(RangeOf(a)) || !IsBounded(RangeOf(b))) return false;
    if (test.op == kAdd || test.op == kSubtract) return IsBounded(RangeOf(test.op == kAdd ? a + b : a - b));
    return test.op == kMultiply ? IsBounded(RangeOf(a * b)) : test.op != kPower && test.op != kLeftShift;
  }

  Routine& routine_;
  Builder b_;
  llvm::DenseMap<const Inst*, Inst*> replaced_;
  Contents contents_;
  // What dominates this point, and the keys in the order in which they were added.
  std::unordered_map<size_t, Inst*> values_;
  llvm::SmallDenseMap<const Inst*, bool, 8> truths_;
  SmallVector<size_t, 32> numbered_;
  SmallVector<const Inst*> decided_;
};

}  // namespace

void NumberValues(Routine& routine, Inst* scope) { Numberer(routine).VisitBody(scope, scope->body); }

}  // namespace sorus::native
