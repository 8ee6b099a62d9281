#include "optimizer/autodiff/contagion.h"

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "ops/markers.h"
#include "ops/ops.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxSearched = 256;  // Blocks, on the way from a value to its uses.

bool IsPositiveConstant(const Node* x) {
  const auto* number = x->type->literal<Number>();
  return number && number->As<double>() > 0;
}

/// Whether the result is finite only if an operand is.
bool Infects(const Apply& apply, size_t operand) {
  // It may be broadcast against what a mask picks, which may be nothing.
  if (apply.type->newest_local() && apply.type->shape() != apply.operand(operand)->type->shape())
    return false;
  if (apply.is(kMatmul)) return apply.size() == 2;
  if (apply.is(kPower)) return IsPositiveConstant(apply.operand(1));
  if (apply.is(kDivide) || apply.is(kBind)) return operand == 0;
  return llvm::is_contained({&kAdd, &kSubtract, &kMultiply, &kNegative, &kAbs, &kSqrt, &kLog, &kSin, &kCos,
                             &kCast, &kReduceSum, &kReshape, &kTranspose, &kBroadcast, &kConcat, &kPrivate},
                            OperatorOf(&apply));
}

}  // namespace

/// Finds the greatest fixed point, since a loop's variables depend on one another.
Contagion::Contagion(const Activity& active, FuncGraph* end) : end_(end) {
  SmallVector<Node*> work;
  for (FuncGraph* block : BlocksOf(end->function())) {
    llvm::append_range(work, block->parameters());
    llvm::append_range(work, llvm::make_pointer_range(block->body()));
  }
  llvm::erase_if(work, [&](Node* value) { return !active(value) || !value->type->is_numeric(); });
  values_.insert_range(work);
  while (!work.empty()) {
    Node* value = work.pop_back_val();
    if (!values_.contains(value) || SpreadsOnEachPath(value)) continue;
    values_.erase(value);
    work.append(SourcesOf(value));
  }
}

bool Contagion::Spreads(const Use& use) const {
  const auto* user = dyn_cast<Apply>(use.user());
  if (!user) return false;
  size_t operand = &use - user->inputs().data() - 1;
  if (user->is(kSeed)) return IsPositiveConstant(user->operand(1));
  if (const FuncGraph* target = MatchBlock(user->callee()))
    return values_.contains(target->parameters()[operand]);
  return values_.contains(user) && Infects(*user, operand);
}

bool Contagion::SpreadsOnEachPath(const Node* value) const {
  llvm::SmallPtrSet<const FuncGraph*, 4> users;
  for (const Use& use : value->uses())
    if (Spreads(use)) users.insert(use.user()->parent());
  llvm::SmallSetVector<const FuncGraph*, 8> reached;
  reached.insert(value->parent());
  for (size_t i = 0; i < reached.size(); ++i) {
    const FuncGraph* block = reached[i];
    if (users.contains(block)) continue;
    if (block == end_ || i >= kMaxSearched) return false;
    if (!IsJump(block->result())) continue;  // It raises.
    for (const FuncGraph* target : Targets(*block->tail())) {
      if (target == value->parent()) return false;
      reached.insert(target);
    }
  }
  return true;
}

bool Contagion::HasFiniteSlopes(const Apply& apply) const {
  // An outer derivative must keep the zeros of an inner one.
  if (apply.is(kMatmul)) return values_.contains(&apply) && apply.size() == 2;
  return values_.contains(&apply) &&
         llvm::is_contained({&kMultiply, &kSin, &kCos, &kTan, &kTanh, &kAtan, &kErf}, OperatorOf(&apply));
}

}  // namespace sorus::autodiff
