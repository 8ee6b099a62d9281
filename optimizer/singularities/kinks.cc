#include "optimizer/singularities/kinks.h"

#include <cmath>

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/activity.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/autodiff/tangents.h"
#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {

constinit const OpDef kBend{{Primitive::Form::kOperator, Effect::kNone, "bend", ""}};
constinit const OpDef kOneSided{{Primitive::Form::kOperator, Effect::kNone, "one_sided", ""}};
constinit const OpDef kHeading{{Primitive::Form::kOperator, Effect::kNone, "heading", ""}};

namespace {

bool IsNonzeroConstant(const Node* x) {
  const auto* number = x->type->literal<Number>();
  return number && number->As<double>() != 0;
}

/// The square root that a kink applies, or null. In the prelude's norms it is the operand of an `abs`.
const Apply* RootOf(const Apply& kink) {
  const auto* inner = kink.is(kAbs) ? dyn_cast<Apply>(kink.operand(0)) : &kink;
  return inner && IsSquareRoot(*inner) ? inner : nullptr;
}

/// The kink of max(a, b) counts only beside abs(a - b), which it may cancel: max(x, 0) + log1p(exp(-abs(x))).
bool HasAbsOfDifference(const Apply& extreme) {
  auto has_abs = [](const Node* x) {
    return llvm::any_of(x->uses(), [](const Use& use) { return MatchApply(use.user(), kAbs); });
  };
  for (size_t i : {0, 1}) {
    Node *a = extreme.operand(i), *b = extreme.operand(1 - i);
    if (!a->parent()) continue;
    const Apply* negative = MatchApply(a, kNegative);
    if (IsConstant(b, 0) && (has_abs(a) || (negative && has_abs(negative->operand(0))))) return true;
    for (const Use& use : a->uses())
      if (const Apply* difference = MatchApply(use.user(), kSubtract))
        if (difference->operand(1) == b && has_abs(difference)) return true;
  }
  return false;
}

bool IsKink(const Apply& apply) {
  if (!IsReal(&apply)) return false;
  if (apply.is(kMaximum) || apply.is(kMinimum)) return HasAbsOfDifference(apply);
  if (apply.is(kHypot)) return llvm::none_of(apply.operands(), IsNonzeroConstant);
  if (!IsSquareRoot(apply)) return apply.is(kAbs);
  const Apply* sum = MatchApply(apply.operand(0), kAdd);
  if (sum && llvm::any_of(sum->operands(), IsNonzeroConstant)) return false;
  return !llvm::all_of(apply.uses(), [](const Use& use) { return MatchApply(use.user(), kAbs); });
}

/// Whether it is known which vector a kink is the length of.
bool HasVector(const Apply& kink) { return !RootOf(kink) || IsSumOfSquares(RootOf(kink)->operand(0)); }

/// Wraps each kink in a `bend`, with the tangents for the two sweeps.
class Bender {
 public:
  Bender(Workspace& w, bool is_reverse, bool is_deep)
      : w_(w), f_(w), is_reverse_(is_reverse), is_deep_(is_deep) {}

  /// Returns whether any element is at the kink.
  Node* Bend(Apply& kink) {
    SmallVector<Use*> uses(llvm::make_pointer_range(kink.uses()));
    MoveAfter(w_, kink);
    bool is_extreme = kink.is(kMaximum) || kink.is(kMinimum);
    Num r = f_(&kink), at_kink = is_extreme ? f_(kink.operand(0)).Is(kink.operand(1)) : r.Is(0.0);
    hit_ = AnyOf(at_kink);
    // If the radicand is not a known sum of squares, k * k is taken to be the radicand. That is exact unless
    // y mixes several such roots.
    Num q = HasVector(kink) ? OddPart(kink)
                            : Infinitesimal(f_(RootOf(kink)->operand(0)), r.Like(is_deep_ ? NAN : 1));
    auto seed = [&](Num x) { return f_.Fit(at_kink(kSelect, x, x.Like(0)), TypeFor(&kink)); };
    Node* bent = w_.Emit(kBend, {&kink, seed(HasVector(kink) ? q : r.Like(1)), seed(q * 0.5)}, kink.type);
    for (Use* use : uses) use->Set(bent);
    return hit_;
  }

 private:
  Type TypeFor(const Node* x) { return TangentType(w_.types(), x->type); }
  Num OneSided(Node* u) { return f_(w_.Emit(kOneSided, u, TypeFor(u))); }
  Num Infinitesimal(Num x, Num slope) {
    return f_.Zeros(TypeFor(x))(kInfinitesimal, x(kSeldom, hit_), f_.Fit(slope, TypeFor(x)));
  }

  Num OddPart(Apply& kink) {
    if (const Apply* root = RootOf(kink)) {
      Node* squares = root->operand(0);
      return MatchApply(squares, kReduceSum) || MatchApply(squares, kAdd) ? Root(squares)
                                                                          : Magnitude(Root(squares));
    }
    if (kink.is(kAbs)) return Magnitude(OneSided(kink.operand(0)));
    Num a = OneSided(kink.operand(0)), b = OneSided(kink.operand(1));
    if (kink.is(kHypot)) return Hypot(a, b, TypeFor(&kink));
    return Magnitude(a - b) * (kink.is(kMaximum) ? 0.5 : -0.5);
  }

  /// A value whose square moves away from 0 as a sum of squares does.
  Num Root(Node* squares) {
    auto& apply = *cast<Apply>(squares);
    if (IsPlainSquare(apply)) return OneSided(apply.operand(0));
    if (apply.is(kAdd)) return Hypot(Root(apply.operand(0)), Root(apply.operand(1)), TypeFor(&apply));
    if (apply.is(kMultiply) || apply.is(kDivide)) {
      size_t at = !IsSumOfSquares(apply.operand(0));
      return Root(apply.operand(at))(*OperatorOf(&apply), Frozen(f_(apply.operand(1 - at)))(kSqrt));
    }
    Num inner = Root(apply.operand(0));
    Forward site(w_, apply, {});
    if (MovesElements(apply)) return f_(site.CallWith(*OperatorOf(&apply), inner.node(), 1));
    if (!apply.is(kReduceSum)) return f_.Fit(inner, TypeFor(&apply));
    SmallVector<size_t> summed = site.axes_from(1), order;
    for (size_t axis : llvm::seq(inner->rank()))
      if (!llvm::is_contained(summed, axis)) order.push_back(axis);
    order.append(summed);
    Shape shape(apply.type->shape());
    shape.push_back(Product(llvm::map_to_vector(summed, [&](size_t axis) { return inner->dim(axis); })));
    return Length(f_.Reshape(f_.WithAxes(kTranspose, inner, order), shape));
  }

  Num Magnitude(Num u) { return Length(f_.Insert(u, u->rank())); }

  Num Hypot(Num a, Num b, Type type) {
    auto column = [&](Num x) { return f_.Insert(f_.Fit(x, type), type->rank()); };
    return Length(column(a)(kConcat, column(b), w_.Int(-1)));
  }

  /// 0, with the slope of the length along the last axis, on the side to which u moves.
  Num Length(Num u) {
    size_t last = u->rank() - 1;
    u = f_.Insert(f_.WithAxes(kReduceSum, u * u, last).Is(0.0), last)(kSelect, u, u.Like(0));
    auto zeros = [&](Dim count) {
      Shape shape(u->shape());
      shape.back() = count;
      return f_.Broadcast(u.Like(0), shape);
    };
    if (is_reverse_ && !is_deep_)
      return f_.WithAxes(kReduceSum, zeros(1)(kKink, u, zeros(u->shape().back() + 1)(kKinkSide, u)), last);
    Num direction =
        is_deep_ ? u.Like(NAN) : Polar(Frozen(f_(w_.Emit(kHeading, u.node(), u.type())))).direction;
    return f_.WithAxes(kReduceSum, Infinitesimal(u, direction), last);
  }

  Workspace& w_;
  Formulas f_;
  bool is_reverse_, is_deep_;
  Num hit_;
};

SmallVector<Apply*> AllOf(FuncGraph* root, const OpDef& op) {
  SmallVector<Apply*> found;
  for (FuncGraph* graph : ReachableGraphs(root))
    for (Apply& apply : graph->body())
      if (apply.is(op)) found.push_back(&apply);
  return found;
}

/// Returns, for each kink, whether any of its elements is at it.
SmallVector<Node*> BendKinks(Workspace& w, Apply* marker, bool with_vectors, int order) {
  SmallVector<Node*> hits;
  FuncGraph* root = marker->parent()->function();
  auto is_wanted = [&](const Apply& apply) { return IsKink(apply) && HasVector(apply) == with_vectors; };
  if (!FindReachable(root, is_wanted)) return hits;
  Activity active(w, root, {.start = marker->is(kGradient) ? kWatch : kPerturb});
  SmallVector<Apply*> kinks;
  for (FuncGraph* function : active.functions())
    for (Apply* apply : ApplicationsOf(function))
      if (active(apply) && is_wanted(*apply)) kinks.push_back(apply);
  // In reverse order, so that no bend has yet been put inside a kink's sum of squares.
  Bender bender(w, marker->is(kGradient), order > 2);
  for (Apply* kink : llvm::reverse(kinks)) hits.push_back(bender.Bend(*kink));
  // A kink's direction must reach the run whose result was used, so a function with a bend cannot be rerun.
  for (FuncGraph* function : active.functions())
    if (Apply* checkpoint = FindIn(function, kCheckpoint); checkpoint && !AllOf(function, kBend).empty()) {
      Workspace::Replace(checkpoint, w.Const(None()));
      function->never_inline = false;
    }
  return hits;
}

/// Adds to each output its second derivative along the seeds of the bends.
void AddCurvature(Workspace& w, Apply* marker, ArrayRef<Node*> hits) {
  FuncGraph* root = marker->parent()->function();
  SmallVector<std::pair<Use*, Node*>> outputs;
  for (Apply* apply : ApplicationsOf(root)) {
    size_t count = apply->is(kSeed) ? 1 : apply->is(kTangents) ? apply->size() : 0;
    for (Use& output : apply->inputs().slice(1, count)) outputs.emplace_back(&output, output.get());
  }
  for (size_t seed : {1, 2}) {
    if (outputs.empty()) break;
    // A sweep replaces the calls that it follows, so each output has a node of its own.
    for (auto& [use, term] : outputs) {
      w.MoveBefore(cast<Apply>(use->user()));
      term = w.Emit(kBind, term, term->type);
    }
    SeparateStores(w);
    SmallVector<Node*> tangents =
        TangentsAlongBends(w, root, llvm::to_vector(llvm::make_second_range(outputs)), seed);
    for (auto [output, tangent] : llvm::zip(outputs, tangents)) output.second = tangent;
    llvm::erase_if(outputs, [](const auto& output) { return !output.second; });
  }
  Tangents t(w);
  for (auto [use, term] : outputs) {
    w.MoveBefore(cast<Apply>(use->user()));
    auto is_here = [&](Node* hit) { return hit->parent() == use->user()->parent(); };
    if (term->type->is_numeric() && llvm::all_of(hits, is_here)) {
      Num any = t(hits[0]);
      for (Node* hit : hits.drop_front()) any = any(kOr, hit);
      term = t(term)(kSeldom, any);
    }
    use->Set(t.Add(t.Respell(use->get(), TangentType(w.types(), use->get()->type)), term));
  }
  DropBends(root);
}

}  // namespace

/// Kinks with and without a known vector have seeds that must not mix, so each kind gets its own sweeps.
void AddCurvatureOfKinks(Workspace& w, Apply* marker, int order) {
  for (bool with_vectors : {false, true}) {
    SmallVector<Node*> hits = BendKinks(w, marker, with_vectors, order);
    if (!hits.empty()) AddCurvature(w, marker, hits);
  }
}

void DropBends(FuncGraph* root) {
  for (const OpDef* op : {&kBend, &kOneSided})
    for (Apply* apply : AllOf(root, *op)) Workspace::Replace(apply, apply->operand(0));
}

void DropHeadings(Workspace& w) {
  for (FuncGraph* root : w.module().roots) {
    for (Apply* heading : AllOf(root, kHeading)) {
      w.MoveBefore(heading);
      Workspace::Replace(heading, Formulas(w).Zeros(heading->type));
    }
  }
}

}  // namespace sorus::autodiff
