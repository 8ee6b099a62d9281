#include "backend/native/loops/shape.h"

#include "ops/ops.h"

namespace sorus::native {
namespace {

bool OnlyRaises(const FunctionFacts& facts, const FuncGraph* block) {
  ArrayRef<Step> steps = facts.bodies.lookup(block);
  auto raises = [](const Step& step) {
    return step.kind == Step::Kind::kApply && cast<Apply>(step.node)->is(kRaise);
  };
  return block->has_one_use() && steps.back().kind == Step::Kind::kReturn && llvm::any_of(steps, raises);
}

/// What each jump to a block passes for one of its parameters.
SmallVector<std::pair<const FuncGraph*, const Node*>> ArgumentsOf(const Parameter* parameter) {
  const FuncGraph* block = parameter->parent();
  size_t index = llvm::find(block->parameters(), parameter) - block->parameters().begin();
  SmallVector<std::pair<const FuncGraph*, const Node*>> arguments;
  for (const Use& use : block->uses())
    arguments.emplace_back(use.user()->parent(), cast<Apply>(use.user())->operand(index));
  return arguments;
}

/// Looks through `bind`, and through a cast that changes no bits.
const Node* Unwrapped(const Node* node) {
  const auto* apply = dyn_cast<Apply>(node);
  bool keeps = apply && (apply->is(kBind) || (apply->is(kCast) && apply->operand(0)->type->is_scalar() &&
                                              apply->type->dtype() == apply->operand(0)->type->dtype()));
  return keeps ? Unwrapped(apply->operand(0)) : node;
}

const Atom* SymbolOf(const Parameter* parameter) {
  for (const Use& use : parameter->uses())
    if (const Apply* bind = MatchApply(use.user(), kBind); bind && bind->parent() == parameter->parent())
      return bind->type->value().symbol();
  return parameter->type->value().is_unknown() ? nullptr : parameter->type->value().symbol();
}

/// `less(a, b)` or `less_equal(a, b)`.
const Apply* MatchOrder(const Node* node) {
  const auto* test = dyn_cast<Apply>(Unwrapped(node));
  return test && (test->is(kLess) || test->is(kLessEqual)) ? test : nullptr;
}

}  // namespace

LoopShape::LoopShape(FunctionFacts& facts, FuncGraph* header) : facts_(facts) {
  // Outer loops come first, so each block ends up with its innermost.
  for (FuncGraph* block : facts.LoopAt(header).blocks) {
    blocks_.push_back(block);
    if (!facts.plan.regions.is_loop(block)) continue;
    outer_loop_[block] = loop_of_.lookup(block);
    for (const FuncGraph* inside : facts.LoopAt(block).blocks) loop_of_[inside] = block;
  }
  for (const FuncGraph* block : facts.LoopAt(header).blocks) {
    for (const FuncGraph* target : Targets(*block->tail())) {
      if (contains(target) || target->parent() != block || !OnlyRaises(facts, target)) continue;
      blocks_.push_back(target);
      const FuncGraph* loop = loop_of_.lookup(block);
      loop_of_[target] = loop;
    }
  }
  for (const FuncGraph* block : llvm::drop_begin(blocks_)) Place(block);
  for (const FuncGraph* block : blocks_) {
    if (!is_header(block)) continue;
    for (const Parameter* parameter : block->parameters()) {
      llvm::DenseMap<const Node*, bool> seen;
      for (auto [from, argument] : ArgumentsOf(parameter))
        if (parameter->type->is_scalar() && IsIn(from, block)) Coalesce(argument, parameter, seen);
    }
  }
}

bool LoopShape::IsIn(const FuncGraph* block, const FuncGraph* header) const {
  const FuncGraph* loop = loop_of_.lookup(block);
  while (loop && loop != header) loop = outer_loop_.lookup(loop);
  return loop != nullptr;
}

const FuncGraph* LoopShape::LoopLeft(const FuncGraph* from, const FuncGraph* to) const {
  const FuncGraph* left = nullptr;
  for (const FuncGraph* loop = loop_of_.lookup(from); loop && !IsIn(to, loop);
       loop = outer_loop_.lookup(loop))
    left = loop;
  return left;
}

void LoopShape::Place(const FuncGraph* block) {
  auto is_forward = [&](const Use& use) { return !is_header(block) || !IsIn(use.user()->parent(), block); };
  auto jumps = llvm::make_filter_range(block->uses(), is_forward);
  const FuncGraph* closed = LoopLeft(block->parent(), block);
  if (!closed && llvm::hasSingleElement(jumps) && jumps.begin()->user()->parent() == block->parent()) {
    inlined_.insert(block);
  } else {
    followers_[{closed ? closed : block->parent(), closed != nullptr}].push_back(block);
  }
}

ArrayRef<const FuncGraph*> LoopShape::Followers(const FuncGraph* anchor, bool of_loop) const {
  auto found = followers_.find({anchor, of_loop});
  return found == followers_.end() ? ArrayRef<const FuncGraph*>() : found->second;
}

/// Any two parameters of different blocks could share a variable, since a block reads its own as it starts.
/// Those on the way from a header's parameter to its next value do, so that a total is one variable.
bool LoopShape::Coalesce(const Node* value, const Parameter* carried,
                         llvm::DenseMap<const Node*, bool>& seen) {
  if (value == carried) return true;
  if (IsInvariant(value, carried->parent()) ||
      (value->parent() == carried->parent() && isa<Parameter>(value)))
    return false;
  if (auto [known, is_new] = seen.try_emplace(value, false); !is_new) return known->second;
  bool reaches = false;
  if (const auto* parameter = dyn_cast<Parameter>(value)) {
    for (auto [from, argument] : ArgumentsOf(parameter))
      if (!is_header(parameter->parent()) || !IsIn(from, parameter->parent()))
        reaches |= Coalesce(argument, carried, seen);
    const Node* variable = VariableOf(carried);
    auto has_it = [&](const Parameter* other) { return VariableOf(other) == variable; };
    if (reaches && parameter->type->is_scalar() && parameter->type->dtype() == carried->type->dtype() &&
        llvm::none_of(parameter->parent()->parameters(), has_it))
      variables_.try_emplace(parameter, variable);
  } else if (const auto* apply = cast<Apply>(value); apply->type->is_scalar()) {
    bool combines = llvm::is_contained<std::initializer_list<const Primitive*>>(
        {&kAdd, &kSubtract, &kMultiply, &kMinimum, &kMaximum, &kAnd, &kOr, &kXor, &kSelect, &kCast, &kBind},
        apply->primitive());
    for (size_t i = apply->is(kSelect) ? 1 : 0; combines && i < apply->size(); ++i)
      reaches |= Coalesce(apply->operand(i), carried, seen);
  }
  return seen[value] = reaches;
}

std::optional<Induction> LoopShape::StepTo(const Node* value, const Parameter* parameter, int depth) const {
  const FuncGraph* header = parameter->parent();
  value = Unwrapped(value);
  if (IsInvariant(value, header)) return std::nullopt;
  if (const auto* joined = dyn_cast<Parameter>(value)) {
    if (is_header(joined->parent()) || depth == 0) return std::nullopt;
    std::optional<Induction> all;
    for (auto [from, argument] : ArgumentsOf(joined)) {
      std::optional<Induction> each = StepTo(argument, parameter, depth - 1);
      if (!each || (all && (all->step != each->step || all->constant != each->constant))) return std::nullopt;
      all = each;
    }
    return all;
  }
  const auto* apply = cast<Apply>(value);
  if (const Atom* symbol = apply->is(kSize) ? SymbolOf(parameter) : nullptr) {
    std::optional<int64_t> step = (apply->type->value() - symbol->self).constant();
    return step ? std::optional(Induction{parameter, nullptr, *step}) : std::nullopt;
  }
  if ((!apply->is(kAdd) && !apply->is(kSubtract)) || Unwrapped(apply->operand(0)) != parameter ||
      apply->type->number_type() != parameter->type->number_type())
    return std::nullopt;
  const Node* step = apply->operand(1);
  if (std::optional<int64_t> constant = step->integer(); constant && *constant != Interval().low)
    return Induction{parameter, nullptr, apply->is(kAdd) ? *constant : -*constant};
  return apply->is(kAdd) && IsInvariant(step, header) ? std::optional(Induction{parameter, step})
                                                      : std::nullopt;
}

std::optional<Induction> LoopShape::InductionOf(const Parameter* parameter) const {
  constexpr int kMaxJoins = 3;
  if (!parameter->type->is_scalar() || parameter->type->dtype() != DType::kI64) return std::nullopt;
  std::optional<Induction> all;
  for (auto [from, argument] : ArgumentsOf(parameter)) {
    if (!IsIn(from, parameter->parent())) continue;
    std::optional<Induction> each = StepTo(argument, parameter, kMaxJoins);
    if (!each || (all && (all->step != each->step || all->constant != each->constant))) return std::nullopt;
    all = each;
  }
  return all;
}

std::optional<CountedLoop> LoopShape::Count(const FuncGraph* header) const {
  const Apply* branch = header->tail();
  auto makes_array = [](const Step& step) {
    return step.kind > Step::Kind::kCheckSize && step.kind < Step::Kind::kNest;
  };
  if (!branch->is(kSwitch) || llvm::any_of(facts_.bodies.lookup(header), makes_array)) return std::nullopt;
  const auto *stay = cast<FuncGraph>(branch->operand(1)), *leave = cast<FuncGraph>(branch->operand(2));
  bool stays_if = IsIn(stay, header) && !OnlyRaises(facts_, stay);
  if (!stays_if) std::swap(stay, leave);
  if (IsIn(leave, header) && !OnlyRaises(facts_, leave)) return std::nullopt;

  // For a step that is known only at run time, `range` tests select(0 < step, i < stop, stop < i).
  const auto* either = dyn_cast<Apply>(branch->operand(0));
  if (either && !either->is(kSelect)) either = nullptr;
  const Apply* test = MatchOrder(either ? either->operand(1) : branch->operand(0));
  if (!test || (either && !stays_if)) return std::nullopt;
  const Node *low = Unwrapped(test->operand(stays_if ? 0 : 1)),
             *high = Unwrapped(test->operand(stays_if ? 1 : 0));
  bool rises = !IsInvariant(low, header);
  const auto* counter = dyn_cast<Parameter>(rises ? low : high);
  CountedLoop loop{{}, rises ? high : low, test->is(kLessEqual) == stays_if, stay, leave};
  std::optional<Induction> tested =
      counter && counter->parent() == header ? InductionOf(counter) : std::nullopt;
  if (!tested || !IsInvariant(loop.bound, header) || loop.bound->type->dtype() != DType::kI64)
    return std::nullopt;
  if (either) {
    const Apply *is_up = MatchOrder(either->operand(0)), *down = MatchOrder(either->operand(2));
    auto is_less = [](const Apply* order, auto first, const Node* second) {
      return order && order->is(kLess) && first(Unwrapped(order->operand(0))) &&
             Unwrapped(order->operand(1)) == second;
    };
    if (!rises || loop.includes_bound || !tested->step ||
        !is_less(
            is_up, [](const Node* zero) { return zero->integer() == 0; }, Unwrapped(tested->step)) ||
        !is_less(down, [&](const Node* stop) { return stop == loop.bound; }, counter))
      return std::nullopt;
  } else if (tested->step ? !rises || tested->step->type->value().range().low <= 0
                          : tested->constant == 0 || (tested->constant > 0) != rises) {
    return std::nullopt;
  }
  // A NumPy integer could wrap past its bound, where a Python int raises.
  bool cannot_pass = !tested->step && std::abs(tested->constant) == 1 && !loop.includes_bound;
  if (!cannot_pass && counter->type->number_type() != kPyInt) return std::nullopt;

  loop.inductions.push_back(*tested);
  for (const Parameter* parameter : header->parameters())
    if (std::optional<Induction> other = parameter == counter ? std::nullopt : InductionOf(parameter))
      loop.inductions.push_back(*other);
  return loop;
}

}  // namespace sorus::native
