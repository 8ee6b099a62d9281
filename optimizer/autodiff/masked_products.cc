#include "optimizer/autodiff/masked_products.h"

#include "llvm/ADT/SetVector.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxSearched = 64;  // Applications, on the way from a product to its mask.

bool ComesFromMask(Node* positions) {
  while (OperatorOf(positions) && !MatchApply(positions, kNonzero) && cast<Apply>(positions)->size() > 0)
    positions = cast<Apply>(positions)->operand(0);
  return MatchApply(positions, kNonzero) != nullptr;
}

/// A select on the sign or size of an active value is a function such as relu, and hides no missing data.
bool IsMask(const Activity& active, Apply& apply) {
  if (apply.is(kGather) || apply.is(kScatter)) return ComesFromMask(apply.operand(apply.size() - 3));
  if (!apply.is(kSelect) || (active(apply.operand(1)) && active(apply.operand(2)))) return false;
  const auto* test = dyn_cast<Apply>(apply.operand(0));
  return !test || !(test->is(kLess) || test->is(kLessEqual)) || MatchApply(test->operand(0), kAbs) ||
         llvm::none_of(test->operands(), [&](Node* x) { return active.depends_on_input(x); });
}

bool LeadsToMask(const Activity& active, Apply& product) {
  llvm::SmallSetVector<Apply*, 8> found;
  found.insert(&product);
  for (size_t i = 0; i < std::min(found.size(), kMaxSearched); ++i) {
    if (IsMask(active, *found[i])) return true;
    for (Use& use : found[i]->uses())
      if (OperatorOf(use.user()) && use.user()->type->is_tensor() && active(use.user()))
        found.insert(cast<Apply>(use.user()));
  }
  return false;
}

}  // namespace

llvm::DenseSet<const Node*> FindMaskedProducts(const Activity& active) {
  llvm::DenseSet<const Node*> products;
  for (FuncGraph* function : active.functions())
    for (Apply* apply : ApplicationsOf(function))
      if (apply->is(kMatmul) && active(apply) && LeadsToMask(active, *apply)) products.insert(apply);
  return products;
}

Node* WithoutMaskedNans(Formulas& f, Node* factor, size_t operand, Node* cotangent) {
  Num x = f(factor), dy = f(cotangent);
  size_t across = dy->rank() - 1 - operand;
  Num is_idle = f.Insert(f.WithAxes(kReduceMin, dy.Is(0.0), across), across);
  return is_idle(kAnd, (x - x).Is(0.0)(kInvert))(kSelect, x.Like(0), x);
}

}  // namespace sorus::autodiff
