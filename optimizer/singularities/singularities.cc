#include "optimizer/singularities/singularities.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "ops/linalg_tangents.h"
#include "ops/markers.h"
#include "optimizer/singularities/selections.h"
#include "optimizer/singularities/ties.h"
#include "optimizer/surgery.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxSearched = 32;  // Applications, on the way from a value to one that picks from it.

bool IsExtreme(const Apply& apply) { return apply.is(kReduceMax) || apply.is(kReduceMin); }

/// Whether an application may leave some elements of an operand out.
bool Picks(const Apply& apply) {
  return IsExtreme(apply) || llvm::is_contained({&kSlice, &kStrided, &kGather, &kSelect, &kUpdate, &kScatter},
                                                OperatorOf(&apply));
}

bool CanFollow(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && IsInexactValue(&apply) &&
         (op->scalar || op == &kMatmul || op == &kSolve || op == &kReduceSum || IsExtreme(apply) ||
          SelectsElements(apply));
}

bool LeadsToPick(Apply& first, const MatrixFunctions& functions) {
  llvm::SmallSetVector<Apply*, 8> found;
  found.insert(&first);
  for (size_t i = 0; i < std::min(found.size(), kMaxSearched); ++i) {
    if (!CanFollow(*found[i])) continue;
    if (Picks(*found[i]) || functions.Find(found[i])) return true;
    for (Use& use : found[i]->uses())
      if (auto* user = dyn_cast<Apply>(use.user()); user && !functions.Made(user)) found.insert(user);
  }
  return false;
}

/// A taint analysis at run time, from one factorisation and for the derivative of one order.
class Guard {
 public:
  Guard(Workspace& w, Apply& source, const MatrixFunctions& functions, int order)
      : w_(w),
        f_(w),
        source_(source),
        functions_(functions),
        order_(order),
        first_new_(w.module().node_count()) {}

  void Run() {
    std::vector<Apply*> applications = ApplicationsOf(source_.parent()->function());
    MoveAfter(w_, source_);
    Forward site(w_, source_, {});
    Singular singular = SingularElements(site, order_);
    if (!singular.where) return;
    what_ = singular.what;
    taints_[&source_] = f_.Broadcast(singular.where, source_.type->shape());
    Num total = f_.WithAxes(kReduceSum, &source_, llvm::to_vector(llvm::seq(source_.type->rank())));
    probe_ = IsComplex(total->dtype()) ? total(kReal) : total;
    for (Apply* apply : applications) {
      auto is_tainted = [&](Node* x) { return taints_.contains(x); };
      if (functions_.Made(apply) || !llvm::any_of(apply->operands(), is_tainted) ||
          !LeadsToPick(*apply, functions_))
        continue;
      const MatrixFunctions::Sum* sum = order_ == 1 ? functions_.Find(apply) : nullptr;
      MoveAfter(w_, sum ? *sum->corrected : *apply);
      Num taint = f_.Fit(Propagate(*apply), TypeFor(apply));
      taints_[apply] = sum ? f_.Fit(taint(kAnd, f_(sum->is_smooth)(kInvert)), TypeFor(apply)) : taint;
    }
    for (auto [value, taint] : taints_)
      for (Use* use : llvm::to_vector(llvm::make_pointer_range(value->uses()))) Protect(*use, taint);
  }

 private:
  Type TypeFor(const Node* x) { return w_.types().TensorOrScalar(DType::kBool, x->type->shape()); }
  Num TaintOf(Node* x) { return taints_.contains(x) ? f_(taints_.lookup(x)) : f_.Zeros(TypeFor(x)); }
  /// Whether any element along an axis is true, with a size of 1 in its place.
  Num Any(Num x, size_t axis) { return f_.Insert(f_.WithAxes(kReduceMax, x, axis), axis); }

  Node* Propagate(Apply& apply) {
    SmallVector<Node*> operands = apply.operands();
    if (apply.is(kMatmul)) {
      Num a = TaintOf(operands[0]), b = TaintOf(operands[1]);
      return Any(a, a->rank() - 1)(kOr, Any(b, b->rank() - 2));
    }
    if (apply.is(kSolve)) {
      Num a = TaintOf(operands[0]), b = TaintOf(operands[1]);
      return Any(Any(a, a->rank() - 1), a->rank() - 2)(kOr, Any(b, b->rank() - 2));
    }
    if (apply.is(kReduceSum)) {
      operands[0] = TaintOf(operands[0]);
      return f_.Call(kReduceMax, operands);
    }
    if (IsExtreme(apply)) {
      Forward site(w_, apply, {});
      Shape kept(operands[0]->type->shape());
      for (size_t axis : site.axes_from(1)) kept[axis] = 1;
      operands[0] = TaintOf(operands[0])(kAnd, f_(operands[0]).Is(f_.Reshape(&apply, kept)));
      return f_.Call(kReduceMax, operands);
    }
    if (apply.is(kPrivate) || apply.is(kAlias)) return f_.Reshape(TaintOf(operands[0]), apply.type->shape());
    if (SelectsElements(apply)) {
      for (Node*& operand : operands)
        if (IsInexactValue(operand)) operand = TaintOf(operand);
      return f_.Call(*apply.primitive(), operands);
    }
    Node* any = nullptr;
    for (Node* operand : operands)
      if (Node* taint = taints_.lookup(operand)) any = any ? f_(any)(kOr, taint) : taint;
    return any;
  }

  /// Makes the derivative through a use raise if the value is tainted. The guard is on `probe_`, since the
  /// value may also depend on other inputs, and a derivative along only those is sound.
  void Protect(Use& use, Node* taint) {
    auto* user = dyn_cast<Apply>(use.user());
    if (use.user()->id() >= first_new_ || functions_.Made(use.user()) || taints_.contains(use.user())) return;
    user ? w_.MoveBefore(user) : w_.MoveTo(cast<FuncGraph>(use.user()));
    w_.location = source_.location;
    Num is_clean = f_.WithAxes(kReduceMax, taint, llvm::to_vector(llvm::seq(taint->type->rank())))(kInvert);
    Num value = f_(use.get()),
        marked = f_(probe_)(kDifferentiable, is_clean, w_.Int(order_), w_.Const(what_));
    Num nothing = value.Like(0)(kStrongMultiply, marked.As(value->dtype()), w_.Int(0));
    use.Set(value(kSurrogate, value + nothing));
  }

  Workspace& w_;
  Formulas f_;
  Apply& source_;
  const MatrixFunctions& functions_;
  int order_;
  uint32_t first_new_;  // Nodes from this id on are the analysis's own.
  StringRef what_;
  Node* probe_ = nullptr;  // A scalar that is active exactly when the source is.
  llvm::MapVector<Node*, Node*> taints_;
};

}  // namespace

void GuardSingularities(Workspace& w, FuncGraph* function) {
  auto is_source = [](Apply* apply) { return apply->is(kEigh) || apply->is(kSvd) || apply->is(kEig); };
  for (Apply* apply : llvm::filter_to_vector(ApplicationsOf(function), is_source)) {
    MatrixFunctions functions = MatrixFunctions::Of(w, *apply);
    for (int order = 1; order <= kMostSingularOrder; ++order) Guard(w, *apply, functions, order).Run();
    functions.Correct();
  }
}

}  // namespace sorus::autodiff
