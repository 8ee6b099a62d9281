#include "optimizer/singularities/squares.h"

#include <cmath>

#include "ir/blocks.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "ops/formula.h"
#include "ops/markers.h"
#include "optimizer/singularities/selections.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxFactors = 16;

bool IsNorm(const Apply& apply) { return apply.is(kAbs) || apply.is(kHypot) || IsSquareRoot(apply); }
/// Whether the result has the magnitude of the first operand.
bool KeepsMagnitude(const Apply& apply) {
  return apply.is(kAbs) || apply.is(kNegative) || apply.is(kCast) || apply.is(kBind);
}
bool IsProduct(const Apply& apply) { return apply.is(kMultiply) || apply.is(kDivide); }

bool HasSurrogate(const Apply& apply) {
  return llvm::any_of(apply.uses(), [&](const Use& use) {
    const Apply* surrogate = MatchApply(use.user(), kSurrogate);
    return surrogate && surrogate->operand(0) == &apply;
  });
}

/// The operands of a product that are not divisors.
SmallVector<Node*> Multiplicands(Node* node) {
  auto* apply = dyn_cast<Apply>(node);
  if (apply && apply->is(kMultiply)) return apply->operands();
  if (apply && (apply->is(kDivide) || apply->is(kNegative))) return {apply->operand(0)};
  return {};
}

/// A value, its factors, and so on down.
SmallVector<Node*> FactorsOf(Node* node) {
  SmallVector<Node*> factors{node};
  for (size_t i = 0; i < factors.size() && factors.size() < kMaxFactors; ++i)
    factors.append(Multiplicands(factors[i]));
  return factors;
}

/// Redirects the uses of a surrogate's value to the surrogate, except those that come between the two.
void TakeOverUses(Apply* surrogate) {
  auto* value = cast<Apply>(surrogate->operand(0));
  llvm::SmallPtrSet<const Node*, 16> between;
  for (Apply& apply : llvm::make_range(value->getIterator(), std::next(surrogate->getIterator())))
    between.insert(&apply);
  for (Use& use : llvm::make_early_inc_range(value->uses()))
    if (!between.contains(use.user())) use.Set(surrogate);
}

class Smoother {
 public:
  Smoother(Workspace& w, FuncGraph* function, bool for_curvature)
      : w_(w), f_(w), applications_(ApplicationsOf(function)), for_curvature_(for_curvature) {}

  void Run() {
    FindNorms();
    llvm::MapVector<Apply*, Node*> squared;
    for (Apply* apply : applications_)
      if (Node* norm = NormSquaredBy(*apply)) squared[apply] = norm;
    llvm::SetVector<Node*> needed = WithSources(llvm::to_vector(llvm::make_second_range(squared)));
    for (Node* node : needed)
      if (isa<Parameter>(node)) squares_[node] = w_.module().AddParameter(node->parent(), "", TypeFor(node));

    SmallVector<Apply*> surrogates;
    for (Apply* apply : applications_) {
      MoveAfter(w_, *apply);
      if (needed.contains(apply)) squares_.try_emplace(apply, f_.Fit(Derive(*apply), TypeFor(apply)));
      if (Node* norm = squared.lookup(apply)) {
        Node* twin = f_.Fit(Twin(*apply, norm), TypeFor(apply));
        surrogates.push_back(w_.Emit(kSurrogate, {apply, twin}, TypeFor(apply)));
      }
    }
    for (Node* node : needed)
      if (isa<Parameter>(node)) PassSquares(node);
    llvm::for_each(surrogates, TakeOverUses);
  }

 private:
  /// A value counts as a norm if any of its elements may be one. With `for_curvature`, so does a multiple.
  void FindNorms() {
    for (Apply* apply : applications_)
      if (IsReal(apply) && IsNorm(*apply)) norms_.insert(apply);
    for (size_t i = 0; i < norms_.size(); ++i) {
      for (Use& use : norms_[i]->uses()) {
        auto* user = dyn_cast<Apply>(use.user());
        if (!user) continue;
        size_t operand = &use - user->inputs().data() - 1;
        if (FuncGraph* target = MatchBlock(user->callee())) {
          if (IsReal(target->parameters()[operand])) norms_.insert(target->parameters()[operand]);
        } else if (IsReal(user) && Passes(*user, operand)) {
          norms_.insert(user);
        }
      }
    }
  }

  bool Passes(const Apply& user, size_t operand) const {
    if (user.is(kSurrogate)) return operand == 0 && MatchApply(user.operand(0), kHypot);
    if (SelectsElements(user) || (for_curvature_ && user.is(kMultiply))) return true;
    return operand == 0 && (KeepsMagnitude(user) || (for_curvature_ && user.is(kDivide)));
  }

  Node* NormSquaredBy(Apply& apply) const {
    if (!IsReal(&apply) || HasSurrogate(apply)) return nullptr;
    auto norm_if = [&](Node* x, bool squares) { return squares && norms_.contains(x) ? x : nullptr; };
    if (IsPlainSquare(apply)) return norm_if(apply.operand(0), true);
    if (!for_curvature_) return nullptr;
    if (apply.is(kPower)) {
      const auto* exponent = apply.operand(1)->type->literal<Number>();
      return norm_if(apply.operand(0), !exponent || std::fmod(exponent->As<double>(), 2) == 0);
    }
    if (apply.is(kHypot))
      return norm_if(&apply, norms_.contains(apply.operand(0)) || norms_.contains(apply.operand(1)));
    if (!apply.is(kMultiply)) return nullptr;
    SmallVector<Node*> others = FactorsOf(apply.operand(1));
    for (Node* factor : FactorsOf(apply.operand(0)))
      if (norm_if(factor, llvm::is_contained(others, factor))) return factor;
    return nullptr;
  }

  /// These norms, and those that they are made from.
  llvm::SetVector<Node*> WithSources(ArrayRef<Node*> wanted) const {
    llvm::SetVector<Node*> all(wanted.begin(), wanted.end());
    for (size_t i = 0; i < all.size(); ++i) {
      if (isa<Apply>(all[i]) && IsSquareRoot(*cast<Apply>(all[i]))) continue;
      for (Node* source : SourcesOf(all[i]))
        if (norms_.contains(source)) all.insert(source);
    }
    return all;
  }

  void PassSquares(Node* parameter) {
    for (Apply* jump : Callers(parameter->parent())) {
      w_.MoveBefore(jump);
      Node* given = jump->operand(PositionOf(parameter));
      AddOperands(w_, jump, f_.Fit(Square(given), TypeFor(given)).node());
    }
  }

  static size_t PositionOf(const Node* parameter) {
    ArrayRef<Parameter*> all = parameter->parent()->parameters();
    return llvm::find(all, parameter) - all.begin();
  }

  Type TypeFor(const Node* node) {
    return node->type->is_scalar() ? w_.types().Scalar(node->type->number_type()) : node->type;
  }

  Num Square(Node* x) { return squares_.contains(x) ? f_(squares_.lookup(x)) : f_(x) * x; }

  Node* Derive(Apply& norm) {
    if (IsSquareRoot(norm)) return norm.operand(0);
    if (norm.is(kHypot)) return Square(norm.operand(0)) + Square(norm.operand(1));
    if (norm.is(kBind)) return w_.Emit(kBind, Square(norm.operand(0)).node(), TypeFor(&norm));
    if (KeepsMagnitude(norm) || norm.is(kSurrogate)) return Square(norm.operand(0)).As(norm.type->dtype());
    SmallVector<Node*> operands = norm.operands();
    for (Node*& operand : operands)
      if (IsReal(operand)) operand = Square(operand);
    Num square = f_.Call(*norm.primitive(), operands);
    // The squares of the factors may overflow where that of the product does not.
    return IsProduct(norm) ? f_(&norm).Is(0.0)(kSelect, square, f_(&norm) * &norm) : square;
  }

  /// A product with one of its factors replaced.
  Node* Replaced(Node* product, Node* factor, Node* replacement) {
    CheckStack();
    if (product == factor) return replacement;
    auto* apply = cast<Apply>(product);
    SmallVector<Node*> operands = apply->operands();
    size_t at = apply->is(kMultiply) && !llvm::is_contained(FactorsOf(operands[0]), factor);
    operands[at] = Replaced(operands[at], factor, replacement);
    return f_.Call(*apply->primitive(), operands);
  }

  Node* Twin(Apply& apply, Node* norm) {
    Num square = Square(norm);
    if (IsPlainSquare(apply)) return square;
    Num plain = f_(&apply);
    if (apply.is(kHypot)) {
      Num at_kink = f_(apply.operand(0)).Is(0.0)(kOr, f_(apply.operand(1)).Is(0.0));
      Num in_range = (square.Like(0) < square)(kAnd, square < HUGE_VAL);
      return at_kink(kAnd, in_range)(kSelect, square(kSqrt), plain);
    }
    Num at_kink = f_(norm).Is(0.0);
    if (apply.is(kMultiply)) {
      Num left = f_(Replaced(apply.operand(0), norm, square));
      return at_kink(kSelect, left * Replaced(apply.operand(1), norm, square.Like(1)), plain);
    }
    Num half = f_(apply.operand(1)) * 0.5;
    return at_kink(kAnd, half.Is(half(kFloor)))(kSelect, square(kPower, half), plain);
  }

  Workspace& w_;
  Formulas f_;
  std::vector<Apply*> applications_;
  bool for_curvature_;
  llvm::SetVector<Node*> norms_;
  llvm::DenseMap<const Node*, Node*> squares_;
};

}  // namespace

void SmoothSquares(Workspace& w, FuncGraph* function, bool for_curvature) {
  return Smoother(w, function, for_curvature).Run();
}

}  // namespace sorus::autodiff
