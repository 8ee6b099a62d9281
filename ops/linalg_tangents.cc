// In the equations, x* is the conjugate transpose. Like the operators, Cholesky and eigh read one triangle.
#include "ops/linalg_tangents.h"

#include <cmath>
#include <numbers>

#include "ops/markers.h"

namespace sorus {
namespace {

/// Values that differ by at most this fraction of the greatest count as one repeated value. Dividing by their
/// gap would give mostly rounding error.
constexpr double kTie = 0x1p-40;
/// The further tolerance for a matrix that came in single precision, as a fraction of the values themselves.
constexpr double kSingleTie = 0x1p-18;
/// An eigenvalue whose condition number is greater belongs to a matrix that is defective but for rounding.
constexpr double kMostCondition = 0x1p20;
/// A phase that is fixed by a component smaller than this jumps with the rounding, so it has no derivative.
constexpr double kLeastPivot = 0x1p-20;

Dim RowsOf(Num x) { return x.dim(-2); }
Dim ColumnsOf(Num x) { return x->shape().back(); }
int64_t OptionOf(Forward& f, size_t i) { return f.type(i)->value().offset(); }

Num Star(Num x) { return x.Transposed().Conjugate(); }
Num Dot(Num a, Num b) { return a(kMatmul, b); }
Num Rows(Num x, Dim first, Dim count) { return x.Along(-2, first, count); }
Num Columns(Num x, Dim count) { return x.Along(-1, 0, count); }
Num Above(Num top, Num bottom) { return top(kConcat, bottom, top.builder().Int(-2)); }

Num RealPart(Num x) { return IsComplex(x->dtype()) ? x(kReal) : x; }
/// x without its imaginary part, in the same dtype.
Num Realised(Num x) { return RealPart(x).As(x->dtype()); }
Num Over(Num x, Num real) {
  return IsComplex(x->dtype()) ? (x(kReal) / real)(kMakeComplex, x(kImag) / real) : x / real;
}

/// For each element of square matrices, its row less its column.
Num Depth(Num x) {
  Num positions = x.Positions(-1);
  return positions.Insert(1) - positions;
}
Num Where(Num mask, Num x) { return mask(kSelect, x, x.Like(0)); }
Num OnDiagonal(Num x) { return Where(Depth(x).Is(0.0), x); }
/// The diagonal, as a row.
Num Diagonal(Num x) { return OnDiagonal(x).Reduce(kReduceSum, x.rank() - 2, true); }
Num Trace(Num x) { return OnDiagonal(x).Reduce(kReduceSum, {x.rank() - 2, x.rank() - 1}); }
/// The lower triangle, with half of the diagonal.
Num Lower(Num x) { return Where(-Depth(x) < 0.0, x) + OnDiagonal(x) * 0.5; }
/// The Hermitian matrix that the lower triangle gives.
Num Hermitian(Num x) {
  Num half = Lower(x);
  return half + Star(half);
}
/// Reduces an axis, counted from the end, to a size of 1.
Num Greatest(Num x, int64_t from_end) { return x.Reduce(kReduceMax, x.rank() - from_end, true); }
/// For a row of real values, the size below which a difference is rounding.
Num Noise(Num values) { return Greatest(values(kAbs), 1) * kTie; }
Num Gaps(Num values) { return values - values.Transposed(); }
/// x / divisors where a mask holds, and 0 elsewhere.
Num OverWhere(Num mask, Num x, Num divisors) {
  return Over(Where(mask, x), mask(kSelect, divisors, divisors.Like(1)));
}
/// x / divisors, but 0 where those are noise. Nothing may read such an element: see SingularElements.
Num OverAllBut(Num x, Num divisors, Num noise) {
  return OverWhere(divisors(kAbs)(kLessEqual, noise)(kInvert), x, divisors);
}

Num IsFinite(Num x) { return (x - x).Is(0.0); }
/// Replaces the non-finite elements. A NaN reaches only the later part of a triangular factor, and the
/// tangent of the earlier part does not depend on that.
Num FiniteOr(Num x, Num other) { return IsFinite(x)(kSelect, x, other); }
Num FiniteTriangle(Num x) { return FiniteOr(x, Depth(x).Is(0.0).As(x->dtype())); }
/// Undoes FiniteOr: makes the tangent NaN where y is not finite, unless the tangent is 0 there.
Num SpoiltAs(Num tangent, Num y) {
  return tangent(kStrongMultiply, IsFinite(y)(kSelect, y.Like(1), y.Like(NAN)), y.builder().Int(0));
}

/// The turn of each column's phase that keeps a row of complex vectors real, as LAPACK leaves it.
Num PhaseTurn(Num v, Num dv, Dim row) {
  Num is_row = v.Positions(-2).Is(v.Int(row));
  auto take = [&](Num x) { return Where(is_row, x).Reduce(kReduceSum, x.rank() - 2, true); };
  Num pivots = take(v(kReal));
  return pivots.Like(0)(kMakeComplex, -OverAllBut(take(dv(kImag)), pivots, pivots.Like(kLeastPivot)));
}

/// Whether an operand has more rows than columns, or with `wide` fewer.
Num IsOblong(Formulas& f, Type a, bool wide) {
  Num rows = f(f.b.Size(a->dim(a->rank() - 2))), columns = f(f.b.Size(a->shape().back()));
  return wide ? rows < columns : columns < rows;
}

bool CameInSinglePrecision(const Apply& op) {
  const Node* a = op.operand(0);
  while (isa<Apply>(a) && OperatorOf(a) && PartOf(a->type->dtype()) == DType::kF64 &&
         (OperatorOf(a)->view || OperatorOf(a) == &kCast))
    a = cast<Apply>(a)->operand(0);
  return PartOf(a->type->dtype()) == DType::kF32;
}

/// For each pair from a row of values, whether they are one repeated value. Each is with itself.
Num AreTied(const Apply& op, Num values) {
  Num reach = Noise(values), sizes = values(kAbs);
  if (CameInSinglePrecision(op)) reach = reach + (sizes(kMaximum, sizes.Transposed()) * kSingleTie);
  return Gaps(values)(kAbs)(kLessEqual, reach);
}
Num OffDiagonal(Num mask) { return mask(kAnd, Depth(mask).Is(0.0)(kInvert)); }

/// The change of the matrix that eigh reads, in the basis of the eigenvectors.
Num InEigenbasis(Forward& f, Num v, Num da) {
  return Dot(Star(v), Dot(Hermitian(OptionOf(f, 2) ? Star(da) : da), v));
}

/// The eigenvalues near 0, as a row, if rounding has scattered them. It has not if all are 0, or if each is
/// of the size of the diagonal elements that its vector weighs, as in diag(1e-20, 1e-18, 1).
Num Scattered(Num a, Num values, Num v) {
  Num sizes = values(kAbs), is_small = sizes(kLessEqual, Noise(values)),
      diagonal = RealPart(Diagonal(a))(kAbs);
  Num weighed = Dot(diagonal, RealPart(v * v.Conjugate()));
  Num is_noise =
      (sizes < weighed * 0x1p-20)(kOr, weighed < sizes * 0x1p-10)(kOr, Greatest(diagonal.Is(0.0), 1));
  return is_small(kAnd, Greatest(is_small(kAnd, is_noise)(kAnd, sizes(kNotEqual, 0.0)), 1));
}

/// The terms to take in the tangents of singular vectors. Each divides by a value, or by two of them.
struct SvdTerms {
  Num values, by_gap, by_sum, by_size;
};

/// With p = u* da v, u and v turn within their spans as the eigenvectors of a a* and a* a do, and leave them
/// by the rest of da.
std::pair<Num, Num> SvdTurns(Forward& f, Num u, Num v, Num da, Num p, const SvdTerms& terms) {
  Num together = OverWhere(terms.by_gap, (p + Star(p)) * 0.5, Gaps(terms.values));
  Num apart = OverWhere(terms.by_sum, (p - Star(p)) * 0.5, terms.values + terms.values.Transposed());
  auto outside = [&](bool wide, Num rest) {
    return OverWhere(terms.by_size, Where(IsOblong(f, f.type(0), wide), rest), terms.values);
  };
  return {Dot(u, together + apart) + outside(false, Dot(da, v) - Dot(u, p)),
          Dot(v, together - apart) + outside(true, Dot(Star(da), u) - Dot(v, Star(p)))};
}

/// The terms whose divisors are noise.
SvdTerms SingularTerms(const Apply& op, Num sizes) {
  Num noise = Noise(sizes);
  return {sizes, AreTied(op, sizes), (sizes + sizes.Transposed())(kLessEqual, noise),
          sizes(kLessEqual, noise)};
}

/// The eigenvalues that are too sensitive, as a row.
Num Defective(Forward& f) {
  Num both = f.x(0)(kEig, f.b.Int(1)), v = Rows(both, 1, ColumnsOf(both));
  Num left = v(kSolve, Depth(v).Is(0.0).As(DType::kC128)), sizes = left(kReal)(kAbs) + left(kImag)(kAbs);
  return (Greatest(sizes, 1) < kMostCondition)(kInvert).Transposed();
}

}  // namespace

/// a dx = db - da x
Node* SolveTangent(Forward& f) {
  return f.x(0)(kSolve, f.Sum([&](size_t i, Num d) { return i == 0 ? -Dot(d, f.y()) : d; }));
}

Node* DetTangent(Forward& f) {
  size_t rank = f.type(0)->rank();
  Num terms = f.dx(0)(kStrongMultiply, f.x(0)(kAdjugate).Transposed(), f.b.Int(0));
  return f.WithAxes(kReduceSum, terms, {rank - 2, rank - 1});
}

/// With c = a⁻¹ da, the change is (tr c - c) adj a.
Node* AdjugateTangent(Forward& f) {
  Num regular = f.x(0)(kDet).Is(0.0)(kInvert);
  f.Call(kCheck, {regular.ReduceAll(kReduceMin), f.b.Text(kRefusal),
                  f.b.Text("unsupported: the second derivative of det at a singular matrix")});
  Num c = f.x(0)(kSolve, f.dx(0)), trace = Trace(c);
  return (f.Insert(trace, trace->rank(), 2) * f.y()) - Dot(c, f.y());
}

/// The change of log det is real for its magnitude, and imaginary for its sign.
Node* SlogdetTangent(Forward& f) {
  size_t last = f.type()->rank() - 1;
  Num change = f.Insert(Trace(f.x(0)(kSolve, f.dx(0))), last), magnitude = Realised(change);
  return (Columns(f.y(), 1) * (change - magnitude))(kConcat, magnitude, f.b.Int(last));
}

/// dl = l Lower(l⁻¹ da l⁻*)
Node* CholeskyTangent(Forward& f) {
  Num l = FiniteTriangle(f.y());
  return SpoiltAs(Dot(l, Lower(l(kSolve, Star(l(kSolve, Hermitian(f.dx(0))))))), f.y());
}

/// With b = da r⁻¹ on the first columns, the rotation q* dq is the skew part of q* b that keeps r triangular.
Node* QrTangent(Forward& f) {
  Num da = f.dx(0);
  Dim m = RowsOf(da), n = ColumnsOf(da), k = Min(m, n);
  if (OptionOf(f, 1) == 0 || f.type()->shape().back() != k)
    Unsupported("the derivative of qr, in any mode but 'reduced'");
  Num finite = FiniteOr(f.y(), da.Like(0)), q = Rows(finite, 0, m), r = Rows(finite, m, n);
  Num b = FiniteTriangle(Rows(f.y(), m, k))(kSolve, Columns(da, k).Transposed()).Transposed();
  Num c = Dot(Star(q), b), half = Lower(c), rotation = half - Star(half);
  Num dq = b + Dot(q, rotation - c), dr = (Dot(Star(q), da) - Dot(rotation, r.Transposed())).Transposed();
  return SpoiltAs(Above(dq, dr), f.y());
}

/// In the basis of the eigenvectors, the diagonal of da moves the values, and the rest turns the vectors.
Node* EighTangent(Forward& f) {
  Num both = OptionOf(f, 1) ? f.y() : f.x(0)(kEigh, f.b.Int(1), f.x(2));
  Num v = Rows(both, 1, ColumnsOf(both));
  Num change = InEigenbasis(f, v, f.dx(0));
  Num values = Realised(Diagonal(change));
  if (!OptionOf(f, 1)) return values;
  Num sizes = RealPart(Rows(both, 0, 1)),
      dv = Dot(v, OverWhere(AreTied(f.op, sizes)(kInvert), change, Gaps(sizes)));
  if (IsComplex(v->dtype())) dv = dv + (v * PhaseTurn(v, dv, OptionOf(f, 2) ? RowsOf(v) - 1 : 0));
  return Above(values, dv);
}

Node* EigTangent(Forward& f) {
  if (OptionOf(f, 1)) Unsupported("the derivative of the eigenvectors of a general matrix");
  Num both = f.x(0)(kEig, f.b.Int(1)), v = Rows(both, 1, ColumnsOf(both));
  return Diagonal(v(kSolve, Dot(f.dx(0).As(DType::kC128), v)));
}

Node* SvdTangent(Forward& f) {
  Num da = f.dx(0);
  Dim m = RowsOf(da), n = ColumnsOf(da);
  if (f.type()->shape().back() != Min(m, n))
    Unsupported("the derivative of svd with full_matrices, unless they are square");
  Num all = OptionOf(f, 1) ? f.y() : f.x(0)(kSvd, f.b.Int(1));
  Num s = Rows(all, 0, 1), u = Rows(all, 1, m), v = Rows(all, 1 + m, n).Conjugate();
  Num sizes = RealPart(s), p = Dot(Star(u), Dot(da, v));
  // A singular value is a magnitude, and so has slope 0 at 0.
  Num values = Where(sizes.Is(0.0)(kInvert), Realised(Diagonal(p)));
  if (!OptionOf(f, 1)) return values;
  SvdTerms singular = SingularTerms(f.op, sizes);
  auto [du, dv] = SvdTurns(
      f, u, v, da, p, {sizes, singular.by_gap(kInvert), singular.by_sum(kInvert), singular.by_size(kInvert)});
  if (IsComplex(v->dtype())) {
    Num turn = IsOblong(f, f.type(0), true)(kSelect, PhaseTurn(u, du, 0), PhaseTurn(v, dv, 0));
    du = du + (u * turn);
    dv = dv + (v * turn);
  }
  return Above(Above(values, du), dv.Conjugate());
}

/// An eigenvalue's derivative uses only its own vector, whereas a vector's uses all the others.
Singular SingularElements(Forward& f, int order) {
  if (f.op.is(kEig))
    return {order == 1 ? Defective(f).node() : nullptr, "the eigenvalues of a defective matrix"};
  if (order == 1 && !OptionOf(f, 1)) return {};
  Num values = RealPart(Rows(f.y(), 0, 1)), noise = Noise(values);
  Num repeated = Greatest(OffDiagonal(AreTied(f.op, values)), 2);
  Num row = Iota(f.b, RowsOf(f.y())).Insert(1), is_vector = row.Like(0) < row;
  Num vectors = repeated;
  if (f.op.is(kSvd)) {
    // At a value of 0, the longer vector may point anywhere outside the span. A complex one has any phase.
    Num vanishes = values(kLessEqual, noise), is_wide = IsOblong(f, f.type(0), true);
    Num frees_u = IsComplex(f.type()->dtype()) ? is_wide(kInvert) : IsOblong(f, f.type(0), false);
    Num is_free = row(kLessEqual, f.b.Size(RowsOf(f.x(0))))(kSelect, frees_u, is_wide);
    vectors = repeated(kOr, vanishes(kAnd, is_free));
    repeated = repeated(kOr, vanishes);
  }
  const char* what = f.op.is(kSvd) ? "singular vectors where a singular value is repeated or 0"
                                   : "eigenvectors where an eigenvalue is repeated";
  if (order == 1) return {is_vector(kAnd, vectors), what};
  Num any = Greatest(repeated, 1);
  return {order == 2 ? is_vector(kSelect, any, repeated) : any, what};
}

Num Arbitrary(Formulas& f, Type type) {
  Num positions = Iota(f.b, Product(type->shape())).As(DType::kF64) + 1.0;
  // The fractions of the multiples of squares are spread evenly, and cost less than a sine.
  auto spread = [&](double factor) {
    Num multiples = positions * positions * factor;
    return multiples - multiples(kFloor);
  };
  Num numbers = spread(std::numbers::inv_pi);
  if (IsComplex(type->dtype())) numbers = numbers(kMakeComplex, spread(std::numbers::ln2));
  return f.Fit(f.Reshape(numbers.As(type->dtype()), type->shape()), type);
}

Tie TieOf(Forward& f) {
  DType dtype = f.type()->dtype();
  Dim m = RowsOf(f.x(0)), k = ColumnsOf(f.y());
  Num all = f.y()(kSurrogate, f.Zeros(f.type())), values = RealPart(Rows(all, 0, 1));
  Num apart = f.Fit(Iota(f.b, k).As(DType::kF64) + 1.0, values.type());
  Num tied = OffDiagonal(AreTied(f.op, values)), moves = Greatest(tied, 2);
  if (f.op.is(kSvd)) moves = moves(kOr, SingularTerms(f.op, values).by_size);
  Num occurs = AnyOf(moves), any = Arbitrary(f, f.type(0));
  Num da = f.Zeros(f.type(0))(kInfinitesimal, f.x(0)(kSeldom, occurs));
  Num none = f.Zeros(Rows(all, 0, 1).type()), u = Rows(all, 1, m);
  auto of_values = [&](Num row) {
    return Above(row.As(dtype), f.Zeros(Rows(all, 1, RowsOf(all) - 1).type()));
  };

  Tie tie{.occurs = occurs, .rounding = CameInSinglePrecision(f.op) ? 0x1p-13 : 0x1p-32};
  Num never = apart < 0.0, scattered = never;
  if (f.op.is(kEigh)) {
    auto turn = [&](Num change) { return Above(none, Dot(u, OverWhere(tied, change, Gaps(apart)))); };
    tie.any_turn = tie.even_turn = turn(Hermitian(any));
    // Scattered values may lie on both sides of a kink at 0, that of maximum(w, 0). If the split is in
    // proportion to them, the limit is the divided difference across the kink. Equal ones must still move
    // apart.
    scattered = Scattered(f.x(0)(kSurrogate, f.Zeros(f.type(0))), values, u)(kAnd, moves)(kSeldom, occurs);
    Num spread =
        OverWhere(scattered, values, Greatest(Where(scattered, values(kAbs)), 1)(kMaximum, 0x1p-1022) * 2.0);
    apart = scattered(kSelect, spread + (apart * 0x1p-20), apart);
    tie.turn = turn(InEigenbasis(f, u, da));
  } else {
    Num v = Rows(all, 1 + m, ColumnsOf(da)).Conjugate();
    auto in_basis = [&](Num change) { return Dot(Star(u), Dot(change, v)); };
    auto turn = [&](Num change, const SvdTerms& terms) {
      auto [du, dv] = SvdTurns(f, u, v, change, in_basis(change), terms);
      return Above(Above(none, du), dv.Conjugate());
    };
    SvdTerms singular = SingularTerms(f.op, values), terms{apart, tied, singular.by_sum, singular.by_size};
    tie.turn = turn(da, terms);
    tie.any_turn = turn(any, terms);
    tie.even_turn = turn(any, {apart, tied, never, never});
    tie.rest = of_values(Where(values.Is(0.0), Realised(Diagonal(in_basis(da)))));
  }
  Num scale = Greatest(values(kAbs), 1);
  tie.split = of_values(Where(moves, apart));
  tie.blur = of_values(Where(scattered, Noise(values)));
  tie.shift = of_values(Where(moves(kAnd, scattered(kInvert)), scale.Is(0.0)(kSelect, scale.Like(1), scale)));
  return tie;
}

}  // namespace sorus
