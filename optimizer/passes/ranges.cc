// Follows the bounds of integers, from the tests and checks on the way to them and from the direction in
// which loops count. That decides comparisons, and so the checks of indices; shows that arithmetic cannot
// overflow; and takes the clamps out of the sizes of slices.
#include <unordered_map>

#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "ops/ops.h"
#include "optimizer/analyses/inequalities.h"
#include "optimizer/loops/loops.h"
#include "optimizer/passes/passes.h"

namespace sorus {
namespace {

/// Whether a value's order is that of the i64 that it converts to.
bool IsTracked(Type type) {
  return type && type->is_scalar() && IsInteger(type->dtype()) && type->dtype() != DType::kU64;
}

Interval RangeOf(DType dtype) {
  if (dtype == DType::kI64) return {};
  int64_t count = int64_t{1} << (8 * ByteSize(dtype));
  return IsSigned(dtype) ? Interval{-count / 2, (count / 2) - 1} : Interval{0, count - 1};
}

/// Replaces the symbols and the operations of a dim, innermost first.
Dim Rebuild(Dim dim, function_ref<Dim(const Atom&)> replace) {
  if (dim.terms().empty()) return dim;
  Dim sum = dim.offset();
  for (const Term& term : dim.terms()) {
    Dim product = term.coefficient;
    for (const Atom* atom : term.factors) product *= replace(*atom);
    sum += product;
  }
  return sum;
}

struct DimHash {
  size_t operator()(Dim dim) const { return hash_value(dim); }
};

class RangeFinder {
 public:
  RangeFinder(Workspace& w, const Function& function) : w_(w), function_(function) {}

  bool Run() {
    Examine(function_.graph->type);
    WalkScopes(
        function_.graph, [&](FuncGraph* block) { Enter(block); }, [&](Apply* apply) { Visit(apply); },
        [&](FuncGraph* block) { known_.Close(), open_.erase(block); });
    Unclamp();
    return changed_;
  }

 private:
  /// Which operand a min or a max equals, at every place where it has been seen.
  struct Choice {
    const Dim* operand;  // Null if that is unknown, or differs between places.
    const FuncGraph* block;
  };

  // Values. They are polynomials of symbols of our own, one for each integer that is not plain arithmetic.

  Dim ValueOf(Node* integer) {
    CheckStack();
    if (std::optional<int64_t> constant = integer->type->value().constant()) return *constant;
    auto [entry, is_new] = values_.try_emplace(integer);
    if (is_new) {
      entry->second = w_.types().dims().Fresh("$", RangeOf(integer->type->dtype()));
      sources_[entry->second.symbol()] = integer;
    }
    return entry->second;
  }

  /// The value of a dim that a type spells, or unknown if working it out might wrap.
  Dim ValueOf(Dim dim) {
    Dim value = Rebuild(dim, [&](const Atom& atom) {
      if (atom.kind == Atom::Kind::kSymbol) return meanings_.lookup_or(&atom, atom.self);
      Dim left = ValueOf(atom.left), right = ValueOf(atom.right);
      const Dim* chosen = Choose(atom, left, right);
      return chosen ? (chosen == &atom.left ? left : right) : Combine(atom.kind, left, right);
    });
    return known_.Fits(value) ? value : Dim::Unknown();
  }

  const Dim* Choose(const Atom& atom, Dim left, Dim right) {
    if (atom.kind != Atom::Kind::kMin && atom.kind != Atom::Kind::kMax) return nullptr;
    auto [entry, is_new] = choices_.try_emplace(&atom);
    Choice& choice = entry->second;
    if (!is_new && choice.operand && open_.contains(choice.block)) return choice.operand;
    if (atom.kind == Atom::Kind::kMax) std::swap(left, right);
    const Dim* own = known_.AtMost(left, right)   ? &atom.left
                     : known_.AtMost(right, left) ? &atom.right
                                                  : nullptr;
    choice = {is_new || own == choice.operand ? own : nullptr, block_};
    return own;
  }

  /// Lets each min and max of a type be decided, once in each scope.
  void Examine(Type type) {
    if (!type || !type->is_symbolic()) return;
    ForEachDim(type, [&](Dim dim) {
      if (dim.terms().empty() || dim.symbol()) return;
      const FuncGraph*& home = examined_[dim];
      if (!home || !open_.contains(home)) home = block_, ValueOf(dim);
    });
  }

  /// Unknown unless the result is linear in the operands.
  Dim Compute(const Apply& apply) {
    if (apply.is(kSize)) return ValueOf(apply.type->value());
    const OpDef* op = OperatorOf(&apply);
    if (!apply.is(kBind) && !(op && op->scalar)) return Dim::Unknown();
    if (!IsTracked(apply.operand(0)->type)) return Dim::Unknown();
    Dim a = ValueOf(apply.operand(0));
    if (apply.is(kBind) || apply.is(kCast)) return a;
    if (apply.is(kNegative)) return -a;
    if (apply.size() != 2) return Dim::Unknown();
    Dim b = ValueOf(apply.operand(1));
    int64_t constant = b.constant().value_or(0);
    switch (*op->scalar) {
      case ScalarOp::kAdd: return a + b;
      case ScalarOp::kSubtract: return a - b;
      case ScalarOp::kMultiply: return b.constant() ? a * b : Dim::Unknown();
      case ScalarOp::kMinimum: return Min(a, b);
      case ScalarOp::kMaximum: return Max(a, b);
      case ScalarOp::kFloorDivide: return constant > 0 ? FloorDiv(a, b) : Dim::Unknown();
      case ScalarOp::kRightShift:
        return constant > 0 && constant < 24 ? FloorDiv(a, 1 << constant) : Dim::Unknown();
      default: return Dim::Unknown();
    }
  }

  bool Holds(Dim value, DType dtype) const {
    Interval range = RangeOf(dtype);
    return dtype == DType::kI64 ? known_.Fits(value)
                                : known_.AtMost(range.low, value) && known_.AtMost(value, range.high);
  }

  /// Learns bounds for a result that has its own symbol: a count, a length, `x & m` or `x % m`.
  void Bound(Apply* apply) {
    Dim value = ValueOf(apply), zero = 0;
    Apply* terms = apply->is(kReduceSum) ? MatchApply(apply->operand(0), kCast) : nullptr;
    bool counts =
        terms && terms->operand(0)->type->dtype() == DType::kBool && apply->type->dtype() == DType::kI64;
    if (counts || apply->is(kListLength)) known_.Learn(zero, value);
    if (!apply->is(kAnd) && !apply->is(kRemainder)) return;
    Dim greatest = ValueOf(apply->operand(1)) - apply->is(kRemainder);
    if (known_.AtMost(zero, greatest)) known_.Learn(zero, value), known_.Learn(value, greatest);
  }

  // Conditions.

  void Assume(Node* condition, bool truth, int depth = 8) {
    auto* test = dyn_cast<Apply>(condition);
    if (!test || !OperatorOf(test) || depth == 0) return;
    Node* first = test->operand(0);
    if (test->is(truth ? kAnd : kOr))
      for (Node* part : test->operands()) Assume(part, truth, depth - 1);
    if (test->is(kInvert) || (test->is(kCast) && first->type->dtype() == DType::kBool))
      Assume(first, truth != test->is(kInvert), depth - 1);
    if (!IsComparison(*test)) return;
    Dim a = ValueOf(first), b = ValueOf(test->operand(1));
    if (test->is(kLess) || test->is(kLessEqual)) {
      truth ? known_.Learn(a + test->is(kLess), b) : known_.Learn(b + test->is(kLessEqual), a);
    } else if (truth == test->is(kEqual)) {
      known_.Learn(a, b), known_.Learn(b, a);
    } else if (known_.AtMost(a, b)) {
      known_.Learn(a + 1, b);
    } else if (known_.AtMost(b, a)) {
      known_.Learn(b + 1, a);
    }
  }

  static bool IsComparison(const Apply& apply) {
    return (apply.is(kLess) || apply.is(kLessEqual) || apply.is(kEqual) || apply.is(kNotEqual)) &&
           IsTracked(apply.operand(0)->type) && IsTracked(apply.operand(1)->type);
  }

  std::optional<bool> Decide(const Apply& test) {
    Dim a = ValueOf(test.operand(0)), b = ValueOf(test.operand(1));
    if (test.is(kLess) || test.is(kLessEqual)) {
      if (known_.AtMost(a + test.is(kLess), b)) return true;
      if (known_.AtMost(b + test.is(kLessEqual), a)) return false;
      return std::nullopt;
    }
    if (known_.AtMost(a + 1, b) || known_.AtMost(b + 1, a)) return test.is(kNotEqual);
    if (known_.AtMost(a, b) && known_.AtMost(b, a)) return test.is(kEqual);
    return std::nullopt;
  }

  // The walk.

  void Enter(FuncGraph* block) {
    known_.Open();
    open_.insert(block_ = block);
    Apply* branch = block->has_one_use() ? MatchApply(block->uses().begin()->user(), kSwitch) : nullptr;
    if (branch) Assume(branch->operand(0), branch->operand(1) == block);
    for (auto [i, parameter] : llvm::enumerate(block->parameters())) {
      Examine(parameter->type);
      if (!IsTracked(parameter->type)) continue;
      if (Dim own = parameter->type->value(); own.symbol()) values_[parameter] = ValueOf(own);
      ValueOf(parameter);
      if (block->is_block() && w_.StartsCycle(block)) BoundByStart(parameter, i);
    }
  }

  void BoundByStart(Parameter* parameter, size_t index) {
    Node* start = nullptr;
    bool rises = true, falls = true;
    for (Apply* jump : Callers(block_)) {
      if (!w_.GoesBack(jump->parent(), block_)) {
        if (std::exchange(start, jump->operand(index))) return;
        continue;
      }
      Interval step = Excess(jump->operand(index), parameter);
      rises &= step.low >= 0, falls &= step.high <= 0;
    }
    if (!IsTracked(start->type)) return;
    if (rises) known_.Learn(ValueOf(start), ValueOf(parameter));
    if (falls) known_.Learn(ValueOf(parameter), ValueOf(start));
  }

  void Visit(Apply* apply) {
    if (IsJump(apply)) return;
    block_ = apply->parent();
    if (apply->is(kCheck)) return Assume(apply->operand(0), true);
    Examine(apply->type);
    if (IsComparison(*apply)) {
      if (std::optional<bool> truth = Decide(*apply))
        Replace(apply, w_.Const(Number(apply->type->number_type(), *truth)));
      return;
    }
    if (!IsTracked(apply->type)) return;
    if (std::optional<int64_t> truth = apply->is(kSelect) ? apply->operand(0)->integer() : std::nullopt) {
      values_.try_emplace(apply, ValueOf(apply->operand(*truth ? 1 : 2)));
      return;
    }
    Dim value = Compute(*apply);
    bool is_checked = EffectOf(*apply) == Effect::kMayFail,
         holds = IsSmall(value) && Holds(value, apply->type->dtype());
    if (!holds && !(is_checked && IsSmall(value))) return Bound(apply);
    values_[apply] = value;
    if (const Atom* symbol = apply->is(kBind) ? apply->type->value().symbol() : nullptr;
        symbol && symbol->is_integer)
      meanings_.try_emplace(symbol, value);
    if (holds && is_checked && apply->type->value().is_unknown()) DropOverflowCheck(apply, value);
  }

  /// Replaces checked arithmetic by a `size`, which has no overflow check. Only short sums are worth it,
  /// since their terms go straight into addresses.
  void DropOverflowCheck(Apply* apply, Dim value) {
    auto is_plain = [&](const Term& term) {
      const Atom* atom = term.factors[0];
      Node* source = sources_.lookup(atom);
      return term.factors.size() == 1 && atom->kind == Atom::Kind::kSymbol &&
             (!source || source->type->dtype() == DType::kI64);
    };
    if (value.terms().size() > 3 || !llvm::all_of(value.terms(), is_plain)) return;
    Dim spelled = Rebuild(value, [&](const Atom& symbol) { return Spell(symbol); });
    w_.MoveBefore(apply);
    Node* size = w_.Size(spelled);
    values_[size] = value;
    Replace(apply, size);
  }

  /// Turns a symbol of this pass into one that types may mention, by a `bind` right after its integer.
  Dim Spell(const Atom& symbol) {
    Node* source = sources_.lookup(&symbol);
    if (!source) return symbol.self;
    auto [entry, is_new] = spellings_.try_emplace(&symbol, symbol.self);
    if (!is_new) return entry->second;
    Apply* bind = nullptr;
    for (const Use& use : source->uses())
      if (Apply* user = MatchApply(use.user(), kBind);
          user && user->parent() == source->parent() && Binds(*user))
        bind = user;
    if (!bind) {
      bind = w_.module().NewApply(w_.Const(&kBind), source, source->location);
      bind->type = w_.types().Scalar(source->type->number_type(), symbol.self);
      values_[bind] = symbol.self;
    }
    FuncGraph::Body& body = source->parent()->body();
    auto next = isa<Apply>(source) ? std::next(cast<Apply>(source)->getIterator()) : body.begin();
    if (&*next != bind) source->parent()->Insert(bind, &*next);
    return entry->second = bind->type->value();
  }

  /// Whether a `bind` has been visited, and is the binder of its symbol.
  bool Binds(const Apply& bind) const {
    auto meaning = meanings_.find(bind.type->value().symbol());
    return meaning != meanings_.end() && meaning->second == values_.lookup(bind.operand(0));
  }

  void Replace(Apply* apply, Node* value) {
    Workspace::Replace(apply, value);
    changed_ = true;
  }

  /// A dim must be spelled alike wherever it stands, so only what was decided everywhere is replaced.
  void Unclamp() {
    if (llvm::none_of(choices_, [](const auto& entry) { return entry.second.operand; })) return;
    auto retype = [&](Node* node) {
      if (!node->type->is_symbolic() || IsJump(node)) return;
      Type type = w_.types().MapDims(node->type, [&](Dim dim) { return Unclamped(dim); });
      changed_ |= std::exchange(node->type, type) != type;
    };
    for (FuncGraph* block : function_.blocks) {
      llvm::for_each(block->parameters(), retype);
      for (Apply& apply : block->body()) retype(&apply);
    }
  }

  Dim Unclamped(Dim dim) const {
    return Rebuild(dim, [&](const Atom& atom) {
      if (atom.kind == Atom::Kind::kSymbol) return atom.self;
      if (const Dim* operand = choices_.lookup(&atom).operand) return Unclamped(*operand);
      Dim left = Unclamped(atom.left), right = Unclamped(atom.right);
      Dim combined = left == atom.left && right == atom.right ? atom.self : Combine(atom.kind, left, right);
      return combined.is_unknown() ? atom.self : combined;
    });
  }

  Workspace& w_;
  const Function& function_;
  Inequalities known_;
  FuncGraph* block_ = nullptr;
  llvm::DenseSet<const FuncGraph*> open_;
  llvm::DenseMap<const Node*, Dim> values_;
  llvm::DenseMap<const Atom*, Node*> sources_;  // The integer that each of our symbols names.
  llvm::DenseMap<const Atom*, Dim> meanings_;   // The value of each symbol that a `bind` names.
  llvm::DenseMap<const Atom*, Dim> spellings_;  // For each of our symbols, the one in types.
  llvm::DenseMap<const Atom*, Choice> choices_;
  std::unordered_map<Dim, const FuncGraph*, DimHash> examined_;
  bool changed_ = false;
};

}  // namespace

bool FollowRanges(Workspace& w) {
  bool changed = false;
  for (const Function& function : w.functions()) changed |= RangeFinder(w, function).Run();
  return changed;
}

}  // namespace sorus
