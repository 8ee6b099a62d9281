// In the equations, x* is the conjugate transpose. Like the operators, Cholesky and eigh read one triangle.
#include "ops/linalg_tangents.h"

#include "ops/markers.h"

namespace sorus {
namespace {

/// Values that lie within this part of the greatest are one repeated value. A quotient of differences
/// between them would be mostly rounding.
constexpr double kTie = 0x1p-40;
/// The same, as a part of the values themselves, for a matrix that came in single precision.
constexpr double kSingleTie = 0x1p-18;
/// An eigenvalue whose condition number is greater belongs to a matrix that is defective but for rounding.
constexpr double kMostCondition = 0x1p20;
/// A phase that hangs on a smaller component jumps with the rounding, so it has no derivative to follow.
constexpr double kLeastPivot = 0x1p-20;

Dim RowsOf(Num x) { return x->dim(x->rank() - 2); }
Dim ColumnsOf(Num x) { return x->shape().back(); }
int64_t OptionOf(Forward& f, size_t i) { return f.type(i)->value().offset(); }

Num Transposed(Num x) { return x.formulas->Transposed(x); }
Num Star(Num x) { return Transposed(x).Conjugate(); }
Num Dot(Num a, Num b) { return a(kMatmul, b); }
Num Rows(Num x, Dim first, Dim count) { return x.formulas->Along(x, x->rank() - 2, first, count); }
Num Columns(Num x, Dim count) { return x.formulas->Along(x, x->rank() - 1, 0, count); }
Num Above(Num top, Num bottom) { return top(kConcat, bottom, top.formulas->b.Int(-2)); }

Num RealPart(Num x) { return IsComplex(x->dtype()) ? x(kReal) : x; }
/// x without its imaginary part, in the same dtype.
Num Realised(Num x) { return RealPart(x).As(x->dtype()); }
Num Over(Num x, Num real) {
  return IsComplex(x->dtype()) ? (x(kReal) / real)(kMakeComplex, x(kImag) / real) : x / real;
}

/// For each element of square matrices, its row less its column.
Num Depth(Num x) {
  Formulas& f = *x.formulas;
  Num positions = f.Call(kIota, f.b.Size(ColumnsOf(x)));
  return f.Insert(positions, 1) - positions;
}
Num Where(Num mask, Num x) { return mask(kSelect, x, x.Like(0)); }
Num OnDiagonal(Num x) { return Where(Depth(x).Is(0.0), x); }
/// The diagonal, as a row.
Num Diagonal(Num x) {
  Formulas& f = *x.formulas;
  return f.Insert(f.WithAxes(kReduceSum, OnDiagonal(x), x->rank() - 2), x->rank() - 2);
}
Num Trace(Num x) { return x.formulas->WithAxes(kReduceSum, OnDiagonal(x), {x->rank() - 2, x->rank() - 1}); }
/// The lower triangle, with half of the diagonal.
Num Lower(Num x) { return Where(-Depth(x) < 0.0, x) + OnDiagonal(x) * 0.5; }
/// The Hermitian matrix that the lower triangle gives.
Num Hermitian(Num x) {
  Num half = Lower(x);
  return half + Star(half);
}
/// Reduces an axis, counted from the end, to a size of 1.
Num Greatest(Num x, size_t from_end) {
  size_t axis = x->rank() - from_end;
  return x.formulas->Insert(x.formulas->WithAxes(kReduceMax, x, axis), axis);
}
/// For a row of real values, the size below which a difference is rounding.
Num Noise(Num values) { return Greatest(values(kAbs), 1) * kTie; }
Num Gaps(Num values) { return values - Transposed(values); }
/// x / divisors, but 0 where those are noise. Nothing may read such an element: see SingularElements.
Num OverAllBut(Num x, Num divisors, Num noise) {
  Num is_noise = divisors(kAbs)(kLessEqual, noise);
  return Over(Where(is_noise(kInvert), x), is_noise(kSelect, divisors.Like(1), divisors));
}

/// The turn of each column's phase that keeps a row of complex vectors real, as LAPACK leaves it.
Num PhaseTurn(Num v, Num dv, Dim row) {
  Formulas& f = *v.formulas;
  Num is_row = f.Insert(f.Call(kIota, f.b.Size(RowsOf(v))), 1).Is(f.b.Size(row));
  auto take = [&](Num x) {
    return f.Insert(f.WithAxes(kReduceSum, Where(is_row, x), x->rank() - 2), x->rank() - 2);
  };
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

/// The eigenvalues that are too sensitive, as a row.
Num Defective(Forward& f) {
  Num both = f.x(0)(kEig, f.b.Int(1)), v = Rows(both, 1, ColumnsOf(both));
  Num left = v(kSolve, Depth(v).Is(0.0).As(DType::kC128)), sizes = left(kReal)(kAbs) + left(kImag)(kAbs);
  return Transposed((Greatest(sizes, 1) < kMostCondition)(kInvert));
}

Node* Refuse(Forward& f, StringRef what) {
  f.Fail(kUnsupported(Str("the derivative of ", what)));
  return nullptr;
}

}  // namespace

/// a dx = db - da x
Node* SolveTangent(Forward& f) {
  return f.x(0)(kSolve, f.Sum([&](size_t i, Num d) { return i == 0 ? -Dot(d, f.y()) : d; }));
}

Node* DetTangent(Forward& f) {
  size_t rank = f.type(0)->rank();
  Num terms = f.dx(0)(kStrongMultiply, Transposed(f.x(0)(kAdjugate)), f.b.Int(0));
  return f.WithAxes(kReduceSum, terms, {rank - 2, rank - 1});
}

/// With c = a⁻¹ da, the change is (tr c - c) adj a.
Node* AdjugateTangent(Forward& f) {
  Num regular = f.x(0)(kDet).Is(0.0)(kInvert);
  f.Call(kCheck, {f.WithAxes(kReduceMin, regular, llvm::to_vector(llvm::seq(regular->rank()))),
                  f.b.Const(StringRef("NotImplementedError")),
                  f.b.Const(StringRef("unsupported: the second derivative of det at a singular matrix"))});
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
  Num l = f.y();
  return Dot(l, Lower(l(kSolve, Star(l(kSolve, Hermitian(f.dx(0)))))));
}

/// With b = da r⁻¹ on the first columns, the rotation q* dq is the skew part of q* b that keeps r triangular.
Node* QrTangent(Forward& f) {
  Num da = f.dx(0);
  Dim m = RowsOf(da), n = ColumnsOf(da), k = Min(m, n);
  if (OptionOf(f, 1) == 0 || f.type()->shape().back() != k) return Refuse(f, "qr, in any mode but 'reduced'");
  Num q = Rows(f.y(), 0, m), r = Rows(f.y(), m, n);
  Num b = Transposed(Rows(r, 0, k)(kSolve, Transposed(Columns(da, k))));
  Num c = Dot(Star(q), b), half = Lower(c), rotation = half - Star(half);
  return Above(b + Dot(q, rotation - c), Transposed(Dot(Star(q), da) - Dot(rotation, Transposed(r))));
}

/// In the basis of the eigenvectors, the diagonal of da moves the values, and the rest turns the vectors.
Node* EighTangent(Forward& f) {
  Num both = OptionOf(f, 1) ? f.y() : f.x(0)(kEigh, f.b.Int(1), f.x(2));
  Num v = Rows(both, 1, ColumnsOf(both));
  Num change = Dot(Star(v), Dot(Hermitian(OptionOf(f, 2) ? Star(f.dx(0)) : f.dx(0)), v));
  Num values = Realised(Diagonal(change));
  if (!OptionOf(f, 1)) return values;
  Num sizes = RealPart(Rows(both, 0, 1)), dv = Dot(v, OverAllBut(change, Gaps(sizes), Noise(sizes)));
  if (IsComplex(v->dtype())) dv = dv + (v * PhaseTurn(v, dv, OptionOf(f, 2) ? RowsOf(v) - 1 : 0));
  return Above(values, dv);
}

Node* EigTangent(Forward& f) {
  if (OptionOf(f, 1)) return Refuse(f, "the eigenvectors of a general matrix");
  Num both = f.x(0)(kEig, f.b.Int(1)), v = Rows(both, 1, ColumnsOf(both));
  return Diagonal(v(kSolve, Dot(f.dx(0).As(DType::kC128), v)));
}

/// With p = u* da v, u and v turn within their spans as the eigenvectors of a a* and a* a do, and leave them
/// by the rest of da.
Node* SvdTangent(Forward& f) {
  Num da = f.dx(0);
  Dim m = RowsOf(da), n = ColumnsOf(da);
  if (f.type()->shape().back() != Min(m, n))
    return Refuse(f, "svd with full_matrices, unless they are square");
  Num all = OptionOf(f, 1) ? f.y() : f.x(0)(kSvd, f.b.Int(1));
  Num s = Rows(all, 0, 1), u = Rows(all, 1, m), v = Rows(all, 1 + m, n).Conjugate();
  Num sizes = RealPart(s), p = Dot(Star(u), Dot(da, v));
  // A singular value is a magnitude, and so has slope 0 at 0.
  Num values = Where(sizes.Is(0.0)(kInvert), Realised(Diagonal(p)));
  if (!OptionOf(f, 1)) return values;
  Num noise = Noise(sizes), is_wide = IsOblong(f, f.type(0), true);
  Num together = OverAllBut((p + Star(p)) * 0.5, Gaps(sizes), noise);
  Num apart = OverAllBut((p - Star(p)) * 0.5, sizes + Transposed(sizes), noise);
  auto outside = [&](Num is_longer, Num rest) { return OverAllBut(Where(is_longer, rest), sizes, noise); };
  Num du = Dot(u, together + apart) + outside(IsOblong(f, f.type(0), false), Dot(da, v) - Dot(u, p));
  Num dv = Dot(v, together - apart) + outside(is_wide, Dot(Star(da), u) - Dot(v, Star(p)));
  if (IsComplex(v->dtype())) {
    Num turn = is_wide(kSelect, PhaseTurn(u, du, 0), PhaseTurn(v, dv, 0));
    du = du + (u * turn);
    dv = dv + (v * turn);
  }
  return Above(Above(values, du), dv.Conjugate());
}

/// A value's derivative takes its own vector, and a vector's takes all the others.
Singular SingularElements(Forward& f, int order) {
  if (f.op.is(kEig))
    return {order == 1 ? Defective(f).node : nullptr, "the eigenvalues of a defective matrix"};
  if (order == 1 && !OptionOf(f, 1)) return {};
  Num values = RealPart(Rows(f.y(), 0, 1)), noise = Noise(values);
  Num reach = CameInSinglePrecision(f.op) ? noise + (values(kAbs) * kSingleTie) : noise;
  Num repeated = Greatest(Gaps(values)(kAbs)(kLessEqual, reach)(kAnd, Depth(values).Is(0.0)(kInvert)), 2);
  Num row = f.Insert(f.Call(kIota, f.b.Size(RowsOf(f.y()))), 1), is_vector = row.Like(0) < row;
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

}  // namespace sorus
