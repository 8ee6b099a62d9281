#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kMatmulMismatch{"matmul-mismatch", "cannot multiply the matrices {0} and {1}",
                                           "ValueError"};

/// The batch axes of a stack of matrices.
Strided StackOf(Strided x) {
  x.shape.resize(x.shape.size() - 2);
  x.strides.resize(x.shape.size());
  return x;
}

/// In a strong product, bit i says that a 0 of operand i times anything is 0.
bool ZerosWin(int64_t strong, size_t operand) { return (strong >> operand) & 1; }
int64_t StrongOf(const Apply& op) { return op.size() == 3 ? op.operand(2)->type->value().offset() : 0; }

template <typename T>
void Multiply(T* out, const T* a, const T* b, int64_t rows, int64_t depth, int64_t columns, int64_t strong) {
  using Wide = std::conditional_t<AnyComplex<T>, Complex<double>,
                                  std::conditional_t<std::integral<T>, uint64_t, double>>;
  std::vector<Wide> row(columns);
  for (int64_t i = 0; i < rows; ++i) {
    llvm::fill(row, Wide());
    for (int64_t k = 0; k < depth; ++k) {
      T left = a[(i * depth) + k];
      if (ZerosWin(strong, 0) && !Convert<bool>(left)) continue;
      for (int64_t j = 0; j < columns; ++j)
        if (T right = b[(k * columns) + j]; !ZerosWin(strong, 1) || Convert<bool>(right))
          row[j] = row[j] + Convert<Wide>(left) * Convert<Wide>(right);
    }
    llvm::transform(row, out + (i * columns), Convert<T, Wide>);
  }
}

/// The rows of a stack of matrices, as one matrix.
Num Rows(Formulas& f, Node* x) {
  return f.Reshape(x, {Product(x->type->shape().drop_back()), x->type->shape().back()});
}

Num Times(Num a, Num b, int64_t strong) {
  return strong ? a(kMatmul, b, a.builder().Int(strong)) : a(kMatmul, b);
}

/// matmul(f32[B,M,K], f32[K,N]) is f32[B,M,N].
struct Matmul {
  static constexpr const char* kKernel = "matmul";

  static Result<Type> Infer(InferContext& cx, TensorType a, TensorType b, const Variadic<StaticInt>& strong) {
    if (strong.size() > 1) return cx.WrongCount();
    auto error = [&] { return kMatmulMismatch(a, b); };
    if (a->rank() < 2 || b->rank() < 2 || a->dtype() != b->dtype()) return error();
    SORUS_CHECK(cx.Unify(a->shape().back(), b->dim(b->rank() - 2), error));
    SORUS_TRY(Shape shape, cx.BroadcastShapes(a->shape().drop_back(2), b->shape().drop_back(2), error));
    shape.append({a->dim(a->rank() - 2), b->shape().back()});
    return cx.types.Tensor(a->dtype(), shape);
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    int64_t rows = out.shape().rbegin()[1], depth = in[0].shape().back(), columns = out.shape().back();
    int64_t strong = in.size() == 3 ? in[2].number()->As<int64_t>() : 0;
    VisitDType(out.dtype(), [&]<typename T>(T) {
      ForEachElement({StackOf(out), StackOf(in[0]), StackOf(in[1])}, [&](std::byte* const* at) {
        Multiply(&As<T>(at[0]), &As<T>(at[1]), &As<T>(at[2]), rows, depth, columns, strong);
      });
    });
    return Ok();
  }

  static Element Generate(Lowering& l, const Apply& op, Index index) {
    auto at = [&](Node* x, Dim row, Dim column) {
      Shape position =
          BroadcastIndex(x->type->shape().drop_back(2), op.type->shape().drop_back(2), index.drop_back(2));
      position.append({row, column});
      return l.At(x, position);
    };
    DType dtype = op.type->dtype();
    return l.Reduce(ScalarOp::kAdd, Number({dtype}), op.operand(0)->type->shape().back(), [&](Index k) {
      Element factors[] = {at(op.operand(0), index.end()[-2], k[0]), at(op.operand(1), k[0], index.back())};
      Element term = l.Compute(ScalarOp::kMultiply, dtype, factors);
      for (size_t i : {0, 1}) {
        if (!ZerosWin(StrongOf(op), i)) continue;
        Element zero = l.Constant(Number({dtype}));
        Element is_zero = l.Compute(ScalarOp::kEqual, DType::kBool, {factors[i], zero});
        term = l.Compute(ScalarOp::kSelect, dtype, {is_zero, zero, term});
      }
      return term;
    });
  }

  /// If the product is strong, a zero of the same factor still gives 0, and so does a zero of the tangent.
  static Node* Tangent(Forward& f) {
    int64_t strong = StrongOf(f.op);
    return f.Sum([&](size_t i, Num dx) {
      return Times(i == 0 ? dx : f.x(0), i == 1 ? dx : f.x(1), strong ? strong | (1 << i) : 0);
    });
  }

  /// A row of the result that went unused has a cotangent of 0, which wins over a NaN in that row of `a`.
  static Node* Adjoint(Backward& b, size_t i) {
    Num other = b.x(1 - i).Conjugate(), dy = b.dy;
    // The sum over a stack is then part of the product.
    if (i == 1 && b.type(1)->rank() == 2) other = Rows(b, other), dy = Rows(b, dy);
    int64_t strong = StrongOf(b.op) | (1 << i);
    Num product = i == 0 ? Times(dy, b.Transposed(other), strong) : Times(b.Transposed(other), dy, strong);
    return b.Unbroadcast(product, b.type(i));
  }

  /// One large product beats many small ones.
  static Node* Batch(Batching& b) {
    int64_t strong = StrongOf(b.op);
    auto stacked = [&](Node* rows, Num matrix, int64_t zeros) {
      return b.Reshape(Times(Rows(b, rows), matrix, zeros), b.Batched(b.type()->shape()));
    };
    if (!b.varies(1) && b.type(1)->rank() == 2) return stacked(b.all(0), b.x(1), strong);
    if (!b.varies(0) && b.type(0)->rank() == 2 && b.type(1)->shape().back() == 1)
      return stacked(b.Transposed(b.all(1)), b.Transposed(b.x(0)),
                     ZerosWin(strong, 1) | (ZerosWin(strong, 0) << 1));
    return Times(b.Aligned(0, b.type()->rank()), b.Aligned(1, b.type()->rank()), strong);
  }
};

}  // namespace

constinit const OpDef kMatmul = Define<Matmul>(
    "matmul",
    "(a, b[, strong]): the product of matrices in the last two axes. The other axes are broadcast. With a "
    "`strong` of 1, a 0 of a times anything is 0; with 2, a 0 of b; with 3, either.");

}  // namespace sorus
