// Factorisations of the matrices in the last two axes, in f64 or c128. They have no plain evaluation, so both
// back ends call their kernels. Several factors come as blocks of rows of one matrix, padded with zeros.
//
// Where a factorisation fails, each element of its result is the NaN with the bits kFailedBits
// (backend/kernels/factorisations/problems.h), so that the caller can raise an error. Any other NaN comes
// from the operands.
#include "ops/define.h"
#include "ops/linalg_tangents.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, Type> kNotSquare{"not-square", "{0} takes square matrices, not {1}", "LinAlgError"};
constexpr Diag<Type, Type> kSolveMismatch{"solve-mismatch", "cannot solve {0} for the right-hand sides {1}",
                                          "ValueError"};

struct Matrices {
  Type type;
  Dim rows, columns;

  ArrayRef<Dim> batch() const { return type->shape().drop_back(2); }
  /// The same stack, of items with another shape.
  Type Of(InferContext& cx, ArrayRef<Dim> item, std::optional<DType> dtype = {}) const {
    Shape shape(batch());
    llvm::append_range(shape, item);
    return cx.types.Tensor(dtype.value_or(type->dtype()), shape);
  }

  static Result<Matrices> Read(InferContext& cx, size_t i) {
    Type type = cx.operand(i);
    if (type->rank() < 2 || PartOf(type->dtype()) != DType::kF64)
      return cx.WrongOperand(i, "matrices of dtype f64 or c128");
    return Matrices{type, type->dim(type->rank() - 2), type->shape().back()};
  }
};

struct Square : Matrices {
  static Result<Square> Read(InferContext& cx, size_t i) {
    SORUS_TRY(Matrices a, Matrices::Read(cx, i));
    SORUS_TRY(Dim size, cx.Unify(a.rows, a.columns, [&] { return kNotSquare(cx.primitive.name, a.type); }));
    return Square{{a.type, size, size}};
  }
};

/// A constant int from 0 to `Last`.
template <int64_t Last>
struct Option : StaticInt {
  static Result<Option> Read(InferContext& cx, size_t i) {
    SORUS_TRY(StaticInt option, StaticInt::Read(cx, i));
    if (option < 0 || option > Last || cx.operand(i)->dtype() != DType::kI64)
      return cx.WrongOperand(i, Str("an int from 0 to ", Last));
    return Option{option};
  }
};

struct Solve {
  static constexpr const char* kKernel = "solve";
  static Node* Tangent(Forward& f) { return SolveTangent(f); }
  static Node* Adjoint(Backward& b, size_t i) {
    if (i == 0) return Backward::FromTangent(b, i);
    Num solution = b.Transposed(b.x(0)).Conjugate()(kSolve, b.dy);
    // A column that went unused adds nothing, even if its matrix has a NaN.
    size_t down = b.dy->rank() - 2;
    Num is_unused = b.Insert(b.WithAxes(kReduceMin, b.dy.Is(0.0), down), down);
    return b.Unbroadcast(is_unused(kAnd, solution(kNotEqual, solution))(kSelect, solution.Like(0), solution),
                         b.type(1));
  }
  static Node* Batch(Batching& b) {
    return b.Call(kSolve, {b.Aligned(0, b.type()->rank()), b.Aligned(1, b.type()->rank())});
  }
  static Result<Type> Infer(InferContext& cx, Square a, Matrices b) {
    auto error = [&] { return kSolveMismatch(a.type, b.type); };
    if (a.type->dtype() != b.type->dtype()) return error();
    SORUS_TRY(Dim rows, cx.Unify(b.rows, a.rows, error));
    SORUS_TRY(Shape shape, cx.BroadcastShapes(a.batch(), b.batch(), error));
    shape.append({rows, b.columns});
    return cx.types.Tensor(a.type->dtype(), shape);
  }
};

template <Node* (*Rule)(Forward&)>
struct Factorisation {
  static constexpr bool kStacked = true;
  static Node* Tangent(Forward& f) { return Rule(f); }
};

struct Det : Factorisation<DetTangent> {
  static constexpr const char* kKernel = "det";
  static Result<Type> Infer(InferContext& cx, Square a) { return a.Of(cx, {}); }
};

struct Adjugate : Factorisation<AdjugateTangent> {
  static constexpr const char* kKernel = "adjugate";
  static Result<Type> Infer(InferContext& cx, Square a) { return a.Of(cx, {a.rows, a.rows}); }
};

struct Slogdet : Factorisation<SlogdetTangent> {
  static constexpr const char* kKernel = "slogdet";
  static Result<Type> Infer(InferContext& cx, Square a) { return a.Of(cx, Dim(2)); }
};

struct Cholesky : Factorisation<CholeskyTangent> {
  static constexpr const char* kKernel = "cholesky";
  static Result<Type> Infer(InferContext& cx, Square a) { return a.Of(cx, {a.rows, a.rows}); }
};

struct Qr : Factorisation<QrTangent> {
  static constexpr const char* kKernel = "qr";
  static Result<Type> Infer(InferContext& cx, Matrices a, Option<2> vectors) {
    if (vectors == 0) return a.Of(cx, {a.columns + 1, a.rows});
    return a.Of(cx, {a.rows + a.columns, vectors == 2 ? a.rows : Min(a.rows, a.columns)});
  }
};

struct Eigh : Factorisation<EighTangent> {
  static constexpr const char* kKernel = "eigh";
  static Result<Type> Infer(InferContext& cx, Square a, Option<1> vectors, Option<1> /*upper*/) {
    return a.Of(cx, {vectors ? 1 + a.rows : 1, a.rows});
  }
};

struct Eig : Factorisation<EigTangent> {
  static constexpr const char* kKernel = "eig";
  static Result<Type> Infer(InferContext& cx, Square a, Option<1> vectors) {
    return a.Of(cx, {vectors ? 1 + a.rows : 1, a.rows}, DType::kC128);
  }
};

struct Svd : Factorisation<SvdTangent> {
  static constexpr const char* kKernel = "svd";
  static Result<Type> Infer(InferContext& cx, Matrices a, Option<2> vectors) {
    return a.Of(cx, {vectors ? 1 + a.rows + a.columns : 1, (vectors == 2 ? Max : Min)(a.rows, a.columns)});
  }
};

}  // namespace

constinit const OpDef kSolve = Define<Solve>(
    "solve", "(a, b): the x for which a x = b. The stacks are broadcast. Fails if a is singular.");
constinit const OpDef kDet = Define<Det>("det", "(a): the determinant.");
constinit const OpDef kAdjugate = Define<Adjugate>(
    "adjugate", "(a): the transposed cofactors, which are det(a) times any inverse that a has.");
constinit const OpDef kSlogdet = Define<Slogdet>(
    "slogdet", "(a): along a last axis, the determinant's sign and the logarithm of its magnitude.");
constinit const OpDef kCholesky = Define<Cholesky>(
    "cholesky",
    "(a): the lower triangle l for which l l* = a, from a's own. Fails unless a is positive definite.");
constinit const OpDef kQr = Define<Qr>("qr",
                                       "(a, vectors): q above the transpose of r, reduced for 1 and complete "
                                       "for 2. For 0, the transpose of r with "
                                       "the Householder vectors, above a row of their factors.");
constinit const OpDef kEigh = Define<Eigh>(
    "eigh",
    "(a, vectors, upper): a row of ascending eigenvalues of the Hermitian matrix that a triangle of a gives, "
    "above its eigenvectors if they are asked for.");
constinit const OpDef kEig = Define<Eig>(
    "eig", "(a, vectors): a row of complex eigenvalues, above the eigenvectors if they are asked for.");
constinit const OpDef kSvd = Define<Svd>("svd",
                                         "(a, vectors): a row of descending singular values, above u and the "
                                         "transpose of vh, which are left out for "
                                         "0, reduced for 1 and complete for 2.");

}  // namespace sorus
