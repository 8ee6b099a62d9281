#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kMatmulMismatch{"matmul-mismatch", "cannot multiply the matrices {0} and {1}"};

/// The batch axes of a stack of matrices.
Strided StackOf(Strided x) {
  x.shape.resize(x.shape.size() - 2);
  x.strides.resize(x.shape.size());
  return x;
}

template <typename T>
void Multiply(T* out, const T* a, const T* b, int64_t rows, int64_t depth, int64_t columns) {
  using Wide = std::conditional_t<AnyComplex<T>, Complex<double>,
                                  std::conditional_t<std::integral<T>, uint64_t, double>>;
  std::vector<Wide> row(columns);
  for (int64_t i = 0; i < rows; ++i) {
    llvm::fill(row, Wide());
    for (int64_t k = 0; k < depth; ++k)
      for (int64_t j = 0; j < columns; ++j)
        row[j] = row[j] + Convert<Wide>(a[(i * depth) + k]) * Convert<Wide>(b[(k * columns) + j]);
    llvm::transform(row, out + (i * columns), Convert<T, Wide>);
  }
}

/// The rows of a stack of matrices, as one matrix.
Num Rows(Formulas& f, Node* x) {
  return f.Reshape(x, {Product(x->type->shape().drop_back()), x->type->shape().back()});
}

/// matmul(f32[B,M,K], f32[K,N]) is f32[B,M,N].
struct Matmul {
  static constexpr const char* kKernel = "matmul";

  static Result<Type> Infer(InferContext& cx, TensorType a, TensorType b) {
    auto error = [&] { return kMatmulMismatch(a, b); };
    if (a->rank() < 2 || b->rank() < 2 || a->dtype() != b->dtype()) return error();
    SORUS_CHECK(cx.Unify(a->shape().back(), b->dim(b->rank() - 2), error));
    SORUS_TRY(Shape shape, cx.BroadcastShapes(a->shape().drop_back(2), b->shape().drop_back(2), error));
    shape.append({a->dim(a->rank() - 2), b->shape().back()});
    return cx.types.Tensor(a->dtype(), shape);
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    int64_t rows = out.shape().rbegin()[1], depth = in[0].shape().back(), columns = out.shape().back();
    VisitDType(out.dtype(), [&]<typename T>(T) {
      ForEachElement({StackOf(out), StackOf(in[0]), StackOf(in[1])}, [&](std::byte* const* at) {
        Multiply(&As<T>(at[0]), &As<T>(at[1]), &As<T>(at[2]), rows, depth, columns);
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
      return l.Compute(ScalarOp::kMultiply, dtype,
                       {at(op.operand(0), index.end()[-2], k[0]), at(op.operand(1), k[0], index.back())});
    });
  }

  static Node* Tangent(Forward& f) {
    return f.Sum([&](size_t i, Num dx) { return i == 0 ? dx(kMatmul, f.x(1)) : f.x(0)(kMatmul, dx); });
  }

  static Node* Adjoint(Backward& b, size_t i) {
    Num other = b.x(1 - i).Conjugate(), dy = b.dy;
    // The sum over a stack is then part of the product.
    if (i == 1 && b.type(1)->rank() == 2) other = Rows(b, other), dy = Rows(b, dy);
    Num product = i == 0 ? dy(kMatmul, b.Transposed(other)) : b.Transposed(other)(kMatmul, dy);
    return b.Unbroadcast(product, b.type(i));
  }

  /// One large product beats many small ones.
  static Node* Batch(Batching& b) {
    auto stacked = [&](Node* rows, Node* matrix) {
      return b.Reshape(Rows(b, rows)(kMatmul, matrix), b.Batched(b.type()->shape()));
    };
    if (!b.varies(1) && b.type(1)->rank() == 2) return stacked(b.all(0), b.x(1));
    if (!b.varies(0) && b.type(0)->rank() == 2 && b.type(1)->shape().back() == 1)
      return stacked(b.Transposed(b.all(1)), b.Transposed(b.x(0)));
    return b.Call(kMatmul, {b.Aligned(0, b.type()->rank()), b.Aligned(1, b.type()->rank())});
  }
};

}  // namespace

constinit const OpDef kMatmul = Define<Matmul>(
    "matmul", "(a, b): the product of matrices in the last two axes. The other axes are broadcast.");

}  // namespace sorus
