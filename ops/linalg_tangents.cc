// In the equations, x* is the conjugate transpose. Like the operators, Cholesky and eigh read one triangle.
#include "ops/linalg_tangents.h"

namespace sorus {
namespace {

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
/// x[i, j] / (values[j] - values[i]) off the diagonal, for a row of real values.
Num OverGaps(Num x, Num values) {
  Num diagonal = Depth(x).Is(0.0);
  return Over(Where(diagonal(kInvert), x), diagonal(kSelect, values.Like(1), values - Transposed(values)));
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
  Num regular = f.y().Is(0.0)(kInvert);
  f.Call(kCheck, {f.WithAxes(kReduceMin, regular, llvm::to_vector(llvm::seq(regular->rank()))),
                  f.b.Const(StringRef("NotImplementedError")),
                  f.b.Const(StringRef("unsupported: the derivative of det at a singular matrix"))});
  return f.y() * Trace(f.x(0)(kSolve, f.dx(0)));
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
  return OptionOf(f, 1) ? Above(values, Dot(v, OverGaps(change, RealPart(Rows(both, 0, 1))))) : values;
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
  Num p = Dot(Star(u), Dot(da, v)), values = Realised(Diagonal(p));
  if (!OptionOf(f, 1)) return values;
  Num sizes = RealPart(s), left = p * s, right = Transposed(s) * p;
  Num phases = Over(OnDiagonal(p - Realised(p)), sizes);
  Num du = Dot(u, OverGaps(left + Star(left), sizes * sizes) + phases) + Over(Dot(da, v) - Dot(u, p), sizes);
  Num dv =
      Dot(v, OverGaps(right + Star(right), sizes * sizes)) + Over(Dot(Star(da), u) - Dot(v, Star(p)), sizes);
  return Above(Above(values, du), dv.Conjugate());
}

}  // namespace sorus
