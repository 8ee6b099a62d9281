// Reductions over some axes, which the result drops.
#include <cmath>
#include <limits>
#include <vector>

#include "ops/elementwise.h"
#include "ops/markers.h"

namespace sorus {
namespace {

Number Identity(ScalarOp op, DType dtype) {
  if (op == ScalarOp::kAdd || op == ScalarOp::kMultiply) return {{dtype}, op == ScalarOp::kMultiply};
  if (IsInexact(dtype)) return {{dtype}, op == ScalarOp::kMinimum ? HUGE_VAL : -HUGE_VAL};
  return VisitDType(dtype, [&]<typename T>(T) {
    return Number({dtype},
                  op == ScalarOp::kMinimum ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min());
  });
}

Result<Type> InferReduction(InferContext& cx, TensorType x, const Variadic<StaticInt>& given) {
  SORUS_TRY(SmallVector<size_t> axes, CheckAxes(given, x->rank()));
  Shape shape;
  for (auto [axis, dim] : llvm::enumerate(x->shape()))
    if (!llvm::is_contained(axes, axis)) shape.push_back(dim);
  return cx.types.TensorOrScalar(x->dtype(), shape);
}

/// Sums are kept in a wider type, which makes long ones at least as accurate as pairwise summation.
template <typename T>
void Total(ScalarOp op, Datum& out, const Strided& x, Extents kept) {
  using Exact = std::conditional_t<Signed<T>, int64_t, uint64_t>;
  using Wide = std::conditional_t<AnyComplex<T>, Complex<long double>,
                                  std::conditional_t<std::integral<T>, Exact, long double>>;
  std::vector<Wide> totals(out.array() ? out.array()->size() : 1, Identity(op, out.dtype()).As<Wide>());
  ForEachElement({x, Strided(totals.data(), sizeof(Wide), std::move(kept))}, [&](std::byte* const* at) {
    using Wrapping = std::conditional_t<std::integral<T>, uint64_t, Wide>;
    Wide &total = As<Wide>(at[1]), term = Convert<Wide>(As<T>(at[0]));
    if (op == ScalarOp::kAdd) {
      total = Wrapping(total) + Wrapping(term);
    } else if (op == ScalarOp::kMultiply) {
      using Factor = std::conditional_t<std::integral<T>, uint64_t, Widened<T>>;
      total = Convert<Wide>(Convert<Factor>(total) * Convert<Factor>(term));
    } else if constexpr (Ordered<Wide>) {
      if (std::isnan(term) || (op == ScalarOp::kMinimum ? term < total : term > total)) total = term;
    }
  });
  llvm::transform(totals, static_cast<T*>(out.data()), Convert<T, Wide>);
}

Status EvalReduction(ScalarOp op, Datum& out, ArrayRef<Datum> in) {
  Strided x = in[0];
  Extents kept = x.shape;
  for (const Datum& axis : in.drop_front()) kept[AxisOf(axis, kept.size())] = 1;
  VisitDType(out.dtype(), [&]<typename T>(T) { Total<T>(op, out, x, kept); });
  return Ok();
}

Element GenerateReduction(ScalarOp combine, Lowering& l, const Apply& op, Index outer) {
  Type x = op.operand(0)->type;
  SmallVector<bool> reduced(x->rank());
  for (size_t i = 1; i < op.size(); ++i) reduced[AxisOf(op.operand(i), x->rank())] = true;
  Shape extents;
  for (auto [dim, is_reduced] : llvm::zip(x->shape(), reduced))
    if (is_reduced) extents.push_back(dim);
  return l.Reduce(combine, Identity(combine, x->dtype()), extents, [&](Index inner) {
    Shape index;
    Index kept = outer;
    for (bool is_reduced : reduced) index.push_back((is_reduced ? inner : kept).consume_front());
    return l.At(op.operand(0), index);
  });
}

/// A reduction's result with an axis of size 1 in the place of each of these.
Num Keep(Formulas& f, Node* reduced, ArrayRef<Dim> whole, ArrayRef<size_t> axes) {
  Shape shape(whole);
  for (size_t axis : axes) shape[axis] = 1;
  return f.Reshape(reduced, shape);
}

/// For each element, the product of all the others. It divides by none, since they may be 0.
Num ProductOfOthers(Formulas& f, Num x, ArrayRef<size_t> axes) {
  if (axes.empty()) return x.Like(1);
  auto earlier = [&](Num factors) { return f.Shift(factors(kScanProd, f.b.Int(axes[0])), axes[0], 1); };
  Num others = earlier(x) * earlier(x.Flip(axes[0])).Flip(axes[0]);
  return others * ProductOfOthers(f, Keep(f, f.WithAxes(kReduceProd, x, axes[0]), x->shape(), axes[0]),
                                  axes.drop_front());
}

/// `g` times the slope of a product or an extreme along each element. Ties share it evenly.
Num TimesSlopes(RuleSite& s, Num g, bool backward) {
  SmallVector<size_t> axes = s.axes_from(1);
  if (s.op.is(kReduceProd)) {
    Num others = ProductOfOthers(s, s.x(0), axes);
    return g(kStrongMultiply, backward ? others.Conjugate() : others, s.b.Int(0));
  }
  Num wins = s.x(0).Is(Keep(s, s.y(), s.type(0)->shape(), axes)).As(s.type()->dtype());
  Num share = Keep(s, s.WithAxes(kReduceSum, wins, axes).Reciprocal(), s.type(0)->shape(), axes);
  return g(kStrongMultiply, wins * share, s.b.Int(1));
}

template <const OpDef& Combine>
struct Reduction {
  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<StaticInt>& axes) {
    SORUS_CHECK(CheckCombines(cx, Combine, x));
    return InferReduction(cx, x, axes);
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) { return EvalReduction(*Combine.scalar, out, in); }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return GenerateReduction(*Combine.scalar, l, op, index);
  }
  static Node* Tangent(Forward& f) {
    return f.CallWith(kReduceSum, {&Combine == &kAdd ? f.dx(0) : TimesSlopes(f, f.dx(0), false)}, 1);
  }
  static Node* Adjoint(Backward& b, size_t /*i*/) {
    Num spread = Keep(b, b.dy, b.type(0)->shape(), b.axes_from(1));
    return &Combine == &kAdd ? spread : TimesSlopes(b, spread, true);
  }
  static Node* Batch(Batching& b) { return b.ShiftAxes(); }
};

}  // namespace

constinit const OpDef kReduceSum = Define<Reduction<kAdd>>("reduce_sum", "(x, axes...): the sum.");
constinit const OpDef kReduceProd = Define<Reduction<kMultiply>>("reduce_prod", "(x, axes...): the product.");
constinit const OpDef kReduceMin = Define<Reduction<kMinimum>>(
    "reduce_min", "(x, axes...): the least element, or the dtype's greatest value if there is none.");
constinit const OpDef kReduceMax = Define<Reduction<kMaximum>>(
    "reduce_max", "(x, axes...): the greatest element, or the dtype's least value if there is none.");

}  // namespace sorus
