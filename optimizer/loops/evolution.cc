#include "optimizer/loops/evolution.h"

#include "optimizer/surgery.h"

namespace sorus {
namespace {

using Kind = Scev::Kind;

/// Within these, an index cannot wrap all the way round.
constexpr int64_t kMostTrips = int64_t{1} << 40, kMaxStep = 1 << 20;

/// select(i < 0, n, 0), which counts a negative index from the end.
bool IsWrap(const Apply& apply) {
  Apply* test = apply.is(kSelect) ? MatchApply(apply.operand(0), kLess) : nullptr;
  return test && test->operand(1)->integer() == 0 && apply.operand(2)->integer() == 0 &&
         apply.type->number_type() == kPyInt && apply.operand(2)->type->number_type() == kPyInt;
}

}  // namespace

void ScalarEvolution::Enforce() {
  if (!guard_) return;
  auto [yes, no] = Branch(w_, std::exchange(guard_, nullptr));
  w_.MoveTo(no);
  JumpTo(w_, fallback_, {});
  w_.MoveTo(yes);
}

bool ScalarEvolution::Count(Counter counter, Node* bound, int64_t fewest) {
  Parameter* parameter = loop_.header->parameters()[counter.index];
  int64_t step = counter.step, stride = std::abs(step);
  Dim first = w_.Symbolise(loop_.entry->operand(counter.index)), end = w_.Symbolise(bound);
  Dim span = step > 0 ? end - first : first - end;
  count_ = FloorDiv(span + (stride - 1), stride);
  if (parameter->type->is_symbolic() || count_.is_unknown() || count_.range().high < fewest) return false;
  Guard(Call(kLess, {w_.Size(step > 0 ? first : end), w_.Size(step > 0 ? end : first)}));
  Guard(Call(kLess, {w_.Int((fewest - 1) * stride), w_.Size(span)}));
  Guard(Call(kLess, {w_.Size(span), w_.Int(kMostTrips)}));
  std::optional<Scev> scev = Linear(first, step);
  if (scev) Set(parameter, *scev);
  return scev.has_value();
}

std::optional<Scev> ScalarEvolution::Linear(Dim first, Dim step, NumberType type) {
  Dim last = first + (count_ - 1) * step;
  if (last.is_unknown()) return std::nullopt;
  return Scev{step != 0 ? Kind::kLinear : Kind::kFixed, w_.Size(first, type), w_.Size(last, type), step};
}

void ScalarEvolution::SetSizes(const Node* node, const Node* before) {
  Conforms(before->type, node->type, [&](Dim own, Dim size) {
    if (own.symbol() && own != size) named_.try_emplace(own.symbol(), Scev::Fixed(w_.Size(size)));
    return true;
  });
}

Dim ScalarEvolution::OnTrip(Dim dim, Dim trip) {
  return Substitute(dim, [&](const Atom& symbol) {
    auto found = named_.find(&symbol);
    return found == named_.end() ? symbol.self
                                 : w_.Symbolise(found->second.first) + trip * found->second.step;
  });
}

bool ScalarEvolution::Follow(Apply* apply) {
  SmallVector<Scev, 4> in(llvm::map_range(apply->operands(), [&](Node* x) { return Of(x); }));
  if (apply->is(kSize) || apply->is(kBind)) return FollowSize(apply, in);
  if (llvm::all_of(in, [](const Scev& x) { return x.kind == Kind::kFixed; })) {
    Set(apply, Scev::Fixed(Copy(apply, in, &Scev::first)));
  } else if (IsWrap(*apply) && GuardAtEnds(apply->operand(0), false)) {
    Set(apply, in[2]);
  } else if (Dim step = StepOf(*apply, in); step != 0 && GuardStep(step)) {
    Scev own{Kind::kLinear, Copy(apply, in, &Scev::first), Copy(apply, in, &Scev::last), step};
    Set(apply, own);
    if (apply->type->number_type() != kPyInt) GuardDirection(own);
  }
  return true;
}

Node* ScalarEvolution::Copy(Apply* apply, ArrayRef<Scev> in, Node* Scev::* end) {
  // Arithmetic that may overflow must not run unless the loop would have run it.
  if (MayOverflow(*apply) && !std::exchange(has_trips_, true)) Enforce();
  return Call(*apply->primitive(), llvm::map_to_vector(in, [&](const Scev& x) { return x.*end; }));
}

/// 0 unless the result is linear.
Dim ScalarEvolution::StepOf(const Apply& apply, ArrayRef<Scev> in) {
  if (!apply.type->is_scalar() || apply.type->dtype() != DType::kI64 ||
      !llvm::all_of(in, std::mem_fn(&Scev::is_affine)))
    return 0;
  if (apply.is(kCast) || apply.is(kAdd)) return in[0].step + in[1].step;
  if (apply.is(kSubtract)) return in[0].step - in[1].step;
  if (apply.is(kNegative)) return -in[0].step;
  if (!apply.is(kMultiply) || (in[0].moves() && in[1].moves())) return 0;
  const Scev &moving = in[in[1].moves()], &factor = in[in[0].moves()];
  // NumPy's integers may as well be multiplied as vectors, which needs no guard.
  if (!factor.first->integer() && apply.type->number_type() != kPyInt) return 0;
  return moving.step * w_.Symbolise(factor.first);
}

bool ScalarEvolution::GuardStep(Dim step) {
  if (step.is_unknown()) return false;
  if (step.constant()) return -kMaxStep <= step.offset() && step.offset() <= kMaxStep;
  Guard(Call(kLessEqual, {w_.Int(-kMaxStep), w_.Size(step)}));
  Guard(Call(kLessEqual, {w_.Size(step), w_.Int(kMaxStep)}));
  has_trips_ = false;
  return true;
}

/// An inequality of linear values holds on every trip if it holds on the first and the last.
bool ScalarEvolution::GuardAtEnds(Node* condition, bool truth) {
  auto guard = [&](Node* holds) { Guard(truth ? holds : Call(kInvert, holds)); };
  if (Scev known = Of(condition); known.kind == Kind::kFixed) {
    guard(known.first);
    return true;
  }
  auto* test = dyn_cast<Apply>(condition);
  if (!test || !(test->is(kLess) || test->is(kLessEqual))) return false;
  Scev a = Of(test->operand(0)), b = Of(test->operand(1));
  if (!a.is_affine() || !b.is_affine()) return false;
  // If the steps show at which end it comes nearest to failing, only that end is tested.
  std::optional<int64_t> gain = (a.step - b.step).constant();
  if (!gain || (*gain > 0) != truth) guard(Copy(test, {a, b}, &Scev::first));
  if (!gain || (*gain > 0) == truth) guard(Copy(test, {a, b}, &Scev::last));
  return true;
}

bool ScalarEvolution::FollowSize(Apply* apply, ArrayRef<Scev> in) {
  if (apply->is(kBind)) {
    if (!in[0].is_affine()) return false;
    if (const Atom* symbol = apply->type->value().symbol()) named_.try_emplace(symbol, in[0]);
    Set(apply, in[0]);
    return true;
  }
  Dim dim = apply->type->value(), trip = w_.types().dims().Fresh("$", {});
  Dim first = OnTrip(dim, 0), step = OnTrip(dim, 1) - first;
  if (OnTrip(dim, trip) - first != trip * step || !GuardStep(step)) return false;
  std::optional<Scev> scev = Linear(first, step, apply->type->number_type());
  if (scev) Set(apply, *scev);
  return scev.has_value();
}

}  // namespace sorus
