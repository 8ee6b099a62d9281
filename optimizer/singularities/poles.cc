#include "optimizer/singularities/poles.h"

#include <cmath>

#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/transform_rules.h"
#include "optimizer/autodiff/autodiff.h"
#include "optimizer/autodiff/shadows.h"
#include "optimizer/autodiff/tangents.h"
#include "optimizer/singularities/kinks.h"
#include "optimizer/singularities/roots.h"
#include "optimizer/singularities/selections.h"

namespace sorus::autodiff {
namespace {

constexpr size_t kMaxSearched = 16;  // Values, in the formula of a term.

/// The exponent of a power, or NaN if only the run decides it.
double ExponentOf(const Apply& power) {
  const auto* number = power.operand(1)->type->literal<Number>();
  return number ? number->As<double>() : NAN;
}

/// The prelude gives a slope of its own to `cbrt`, and to the functions of complex numbers.
bool HasOwnSlope(const Apply& apply, size_t i) { return apply.is(kSurrogate) && apply.size() == 3 && i == 1; }

/// Whether the result may be infinite at a finite value of an operand.
bool IsPole(const Apply& apply, size_t i) {
  if (HasOwnSlope(apply, i)) return !IsReal(&apply);
  if (apply.is(kAtanh)) return true;
  if (apply.is(kLog1p)) return !IsPositive(apply.operand(0), true);
  bool at_zero = apply.is(kDivide)  ? i == 1
                 : apply.is(kPower) ? i == 0 && !(ExponentOf(apply) >= 0)
                                    : IsAny(apply, {&kLog, &kLog2, &kLog10});
  return at_zero && !IsPositive(apply.operand(i));
}

/// Whether the slope may be 0 at an infinite value of an operand.
bool HasAsymptote(const Apply& apply, size_t i) {
  if (apply.is(kDivide)) return i == 1;
  if (apply.is(kSolve)) return i == 0;
  if (apply.is(kPower)) return i == 1 || !(ExponentOf(apply) >= 1);
  if (HasOwnSlope(apply, i)) return IsReal(&apply);
  return IsAny(apply, {&kExp, &kExpm1, &kTanh, &kAtan, &kAtan2, &kErf});
}

/// The p for which the result may move as the p-th power of an operand does, or 1 if its slope is finite.
double OrderOfRoot(const Apply& apply, size_t i) {
  if (HasOwnSlope(apply, i)) return 1.0 / 3;
  if (IsArc(apply)) return 0.5;
  if (i != 0 || !IsAny(apply, {&kSqrt, &kPower}) || IsPositive(apply.operand(0))) return 1;
  double exponent = apply.is(kSqrt) ? 0.5 : ExponentOf(apply);
  return std::isnan(exponent) ? 0 : exponent > 0 ? std::min(exponent, 1.0) : 1;
}

bool IsSum(const Apply& apply) { return IsAny(apply, {&kAdd, &kSubtract}); }
bool IsLongProduct(const Apply& apply) { return IsAny(apply, {&kMatmul, &kReduceProd, &kScanProd, &kDet}); }

/// Whether both terms of a sum are elementwise functions of one value, so that their slopes may cancel.
bool MayCancel(const Apply& sum, function_ref<bool(const Node*)> counts) {
  auto sources_of = [](Node* term) {
    llvm::SmallSetVector<Node*, 8> found;
    found.insert(term);
    for (size_t i = 0; i < std::min(found.size(), kMaxSearched); ++i)
      if (const OpDef* op = OperatorOf(found[i]); op && op->scalar) found.insert_range(SourcesOf(found[i]));
    return found;
  };
  auto others = sources_of(sum.operand(1));
  return llvm::any_of(sources_of(sum.operand(0)), [&](Node* x) { return others.contains(x) && counts(x); });
}

bool IsFollowed(const Apply& apply, size_t /*i*/) {
  return OperatorOf(&apply)->scalar || SelectsElements(apply) || IsLongProduct(apply) ||
         IsAny(apply, {&kSurrogate, &kSolve, &kReduceSum, &kReduceMax, &kReduceMin, &kScanSum, &kScatterAdd,
                       &kScanMin, &kScanMax, &kSort, &kFft, &kWindows, &kOverlapAdd});
}

class Bypass {
 public:
  Bypass(Workspace& w, Apply* marker) : w_(w), t_(w), marker_(marker), root_(marker->parent()->function()) {}

  enum class Order : uint8_t { kSteepFirst, kFlatFirst };

  /// Joins the operands that `starts` picks to the applications that the sweep reads. `may_start` is the part
  /// of that test which needs no activity analysis.
  void Run(Order order, OperandTest may_start,
           function_ref<bool(const Apply&, size_t, const Activity&)> starts, const Sweep& sweep) {
    if (!Occurs(may_start) || !Occurs(sweep.reads)) return;
    Activity active(w_, root_, {.start = marker_->is(kGradient) ? kWatch : kPerturb});
    SmallVector<std::pair<Apply*, size_t>> sources;
    for (FuncGraph* function : active.functions())
      for (Apply* apply : ApplicationsOf(function))
        for (size_t i = 0; active(apply) && i < apply->size(); ++i)
          if (active(apply->operand(i)) && may_start(*apply, i) && starts(*apply, i, active))
            sources.emplace_back(apply, i);
    if (sources.empty()) return;
    for (auto [apply, i] : sources) {
      Wrap(*apply, [&] {
        Num x = t_.Fit(apply->operand(i), TypeFor(apply->operand(i)));
        // NaN outlasts further factors of 0, and sums whose terms cancel.
        if (order == Order::kFlatFirst) x = x(kStrongMultiply, NAN, w_.Int(0));
        Node* seed = Gate(*apply, i, x, order == Order::kSteepFirst);
        return w_.Emit(kBend, {apply, t_.Zeros(TypeFor(apply))(kInfinitesimal, seed)}, apply->type);
      });
    }
    SeparateStores(w_);
    SmallVector<Reading> readings = ReadAlongBends(w_, root_, sweep);
    DropBends(root_);
    for (const Reading& reading : readings) Close(reading, order == Order::kFlatFirst);
  }

 private:
  Type TypeFor(const Node* x) { return TangentType(w_.types(), x->type); }

  bool Occurs(OperandTest test) const {
    return FindReachable(root_, [&](const Apply& apply) {
      return IsInexactValue(&apply) &&
             llvm::any_of(llvm::seq(apply.size()), [&](size_t i) { return test(apply, i); });
    });
  }

  void Wrap(Apply& apply, function_ref<Node*()> make) {
    SmallVector<Use*> uses(llvm::make_pointer_range(apply.uses()));
    MoveAfter(w_, apply);
    Node* wrapped = make();
    for (Use* use : uses) use->Set(wrapped);
  }

  /// Lets the derivative of z through where the slope along an operand is 0, or else makes it NaN where that
  /// slope is not finite. A sum that may cancel always counts as flat.
  Num Gate(Apply& apply, size_t i, Num z, bool is_steep) {
    if (IsLongProduct(apply)) return GateOfProduct(apply, i, z);
    if (apply.is(kSolve)) {
      Num a = t_(apply.operand(0)), sum = SumOfMatrices((a - a)(kNotEqual, 0.0)(kSelect, z, z.Like(0)));
      return t_.Fit(t_.Insert(sum, sum->rank(), 2), TypeFor(&apply));
    }
    z = t_.Fit(z, TypeFor(&apply));
    if (IsSum(apply)) return z;
    Channel slopes;
    slopes[apply.operand(i)] = t_.Fit(z.Like(1), TypeFor(apply.operand(i)));
    t_.Push(slopes, apply);
    Num slope = t_(slopes[&apply]), is_open = is_steep ? (slope - slope)(kNotEqual, 0.0) : slope.Is(0.0);
    if (is_steep) z = z(kSeldom, AnyOf(is_open))(kStrongMultiply, NAN, w_.Int(0));
    return t_.Fit(is_open(kSelect, z, z.Like(0)), TypeFor(&apply));
  }

  Num SumOfMatrices(Num x) { return t_.WithAxes(kReduceSum, x, {x->rank() - 2, x->rank() - 1}); }

  /// The same for the flat products that are not elementwise: lets through what meets another factor of 0.
  Num GateOfProduct(Apply& apply, size_t i, Num z) {
    auto zeros_of = [&](Node* x) { return t_(x).Is(0.0).As(z->dtype()); };
    if (apply.is(kMatmul))
      return i == 0 ? z(kMatmul, zeros_of(apply.operand(1))) : zeros_of(apply.operand(0))(kMatmul, z);
    if (apply.is(kDet))
      return SumOfMatrices(t_(apply.operand(0))(kAdjugate).Transposed().Is(0.0)(kSelect, z, z.Like(0)));
    Forward site(w_, apply, {});
    const OpDef& sum = apply.is(kScanProd) ? kScanSum : kReduceSum;
    Num is_once = t_(site.CallWith(sum, zeros_of(apply.operand(0)).node(), 1)).Is(1.0);
    return t_(&apply).Is(0.0)(kAnd, is_once(kInvert))(kSelect, site.CallWith(sum, z.node(), 1), z.Like(0));
  }

  void Close(const Reading& reading, bool is_steep) {
    Apply& apply = *reading.apply;
    // A factor that is not steep itself vanishes at least as fast as the input, as in x * sqrt(x).
    if (IsAny(apply, {&kMultiply, &kMatmul}) && !(reading.tangents[0] && reading.tangents[1])) return;
    Wrap(apply, [&] {
      Node* twin = t_.Fit(&apply, TypeFor(&apply));
      for (auto [i, z] : llvm::enumerate(reading.tangents)) {
        if (z) twin = t_.Add(twin, Gate(apply, i, t_(z), is_steep));
      }
      return w_.Emit(kSurrogate, {&apply, twin}, apply.type);
    });
  }

  Workspace& w_;
  Tangents t_;
  Apply* marker_;
  FuncGraph* root_;
};

/// Whether a value is a Euclidean length, with or without a constant that keeps it from 0.
bool IsLength(const Node* x, const Activity& active) {
  bool is_root = false;
  while (const auto* apply = dyn_cast<Apply>(x)) {
    if (is_root && IsSumOfSquares(x)) return true;
    is_root |= IsSquareRoot(*apply);
    bool is_offset = IsAny(*apply, {&kAdd, &kMaximum}) && !llvm::all_of(apply->operands(), std::cref(active));
    if (!is_offset && !IsSquareRoot(*apply) && !MovesElements(*apply) && !apply->is(kAbs)) break;
    x = apply->operand(is_offset && active(apply->operand(1)));
  }
  return false;
}

/// 1 / (1 / x + 1). With a square before or after the pole, a first derivative of 0 is right, or that of a
/// kink.
void BypassAsymptotes(Bypass& bypass, int order) {
  auto starts = [&](const Apply& apply, size_t i, const Activity& active) {
    return order > 1 || !(IsSumOfSquares(apply.operand(i)) || IsLength(apply.operand(i), active));
  };
  // Of the operators with an asymptote, only exponentials may also pass an infinity on.
  auto passes = [&](const Apply& apply, size_t i) {
    if (HasAsymptote(apply, i)) return IsAny(apply, {&kExp, &kExpm1, &kPower});
    return IsFollowed(apply, i) && (order > 1 || !IsPlainSquare(apply));
  };
  return bypass.Run(Bypass::Order::kSteepFirst, IsPole, starts, {passes, HasAsymptote});
}

/// cbrt(x) ** 3, for a cotangent. A higher power of the steepest root is flat indeed.
void BypassPowersOfRoots(Bypass& bypass) {
  double least = 1;
  auto starts = [&](const Apply& apply, size_t i, const Activity& active) {
    if (OrderOfRoot(apply, i) == 0.5 && MayLoseToZero(apply, active)) return false;
    least = std::min(least, OrderOfRoot(apply, i));
    return true;
  };
  auto is_root = [](const Apply& apply, size_t i) { return OrderOfRoot(apply, i) < 1; };
  auto gives_root = [&](const Node* x) {
    return OperatorOf(x) &&
           (OperatorOf(x) == &kBend || is_root(*cast<Apply>(x), 0) || is_root(*cast<Apply>(x), 1));
  };
  auto is_flat = [&](const Apply& apply, size_t i) {
    if (IsSum(apply)) return i == 0 && MayCancel(apply, gives_root);
    if (!apply.is(kPower)) return IsAny(apply, {&kMultiply, &kCos, &kCosh, &kHypot}) || IsLongProduct(apply);
    return i == 0 && !(ExponentOf(apply) <= 1) && !(least < 1 && ExponentOf(apply) * least > 1 + 1e-6);
  };
  return bypass.Run(Bypass::Order::kSteepFirst, is_root, starts, {IsFollowed, is_flat});
}

/// cbrt(x ** 3), for a tangent. A square root or an even power makes a kink at worst, whose slope is 0.
void BypassRootsOfPowers(Bypass& bypass) {
  auto is_flat = [](const Apply& apply, size_t i) {
    if (IsSum(apply)) return i == 0;
    if (!apply.is(kPower)) return (apply.is(kMultiply) && !IsPlainSquare(apply)) || IsLongProduct(apply);
    return i == 0 && !(ExponentOf(apply) <= 1) && std::fmod(ExponentOf(apply), 2) != 0;
  };
  auto starts = [](const Apply& apply, size_t i, const Activity& active) {
    if (IsSum(apply)) return MayCancel(apply, [&](const Node* x) { return active(x); });
    return !IsAny(apply, {&kMultiply, &kMatmul}) || active(apply.operand(1 - i));
  };
  auto is_root = [](const Apply& apply, size_t i) { return IsReal(&apply) && OrderOfRoot(apply, i) < 0.5; };
  return bypass.Run(Bypass::Order::kFlatFirst, is_flat, starts, {IsFollowed, is_root});
}

}  // namespace

/// A derivative that meets the infinite slope first becomes NaN with no help.
void BypassPoles(Workspace& w, Apply* marker, int order) {
  Bypass bypass(w, marker);
  marker->is(kGradient) ? BypassPowersOfRoots(bypass) : BypassRootsOfPowers(bypass);
  BypassAsymptotes(bypass, order);
}

}  // namespace sorus::autodiff
