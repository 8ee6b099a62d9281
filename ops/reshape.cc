#include <cstring>

#include "abstract/types/geometry.h"
#include "ops/define.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kReshapeMismatch{"reshape-mismatch", "cannot reshape {0} to {1}", "ValueError"};

/// Gives a value the shape of the base that it is a view of.
Node* Restore(GraphBuilder& b, const OpDef& op, Type base, Node* value) {
  SmallVector<Node*> operands{value};
  for (Dim dim : base->shape()) operands.push_back(b.Size(dim));
  return b.Emit(op, operands, base);
}

struct Reshape {
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<SizeValue>& sizes) {
    SORUS_TRY(Shape shape, CheckShape(cx, sizes));
    Type result = cx.types.Tensor(x->dtype(), shape);
    SORUS_CHECK(
        cx.Require(Equal(Product(x->shape()), Product(shape)), [&] { return kReshapeMismatch(x, result); }));
    return result;
  }

  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    if (out.array()->bytes()) std::memcpy(out.data(), in[0].data(), out.array()->bytes());
    return Ok();
  }

  /// Pairs up the shortest groups of old and new axes that hold equally many elements, so that an axis which
  /// is only kept or split needs no division.
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    ArrayRef<Dim> from = op.operand(0)->type->shape(), to = op.type->shape();
    Shape source;
    while (!from.empty()) {
      auto [taken, given] = ShortestRuns(from, to);
      Dim offset = 0;
      for (size_t i = 0; i < given; ++i) offset = offset * to[i] + (to[i] == 1 ? 0 : index[i]);
      // The remainder is written as a difference, so that it cancels when the indices are flattened again.
      for (size_t i = 0; i < taken; ++i) {
        Dim stride = Product(from.slice(i + 1, taken - i - 1));
        source.push_back(from[i] == 1 || stride == 0 ? 0 : FloorDiv(offset, stride));
        offset += -source.back() * stride;
      }
      from = from.drop_front(taken), to = to.drop_front(given), index = index.drop_front(given);
    }
    return l.At(op.operand(0), source);
  }

  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.Reshape(b.dy, b.type(0)->shape()); }
  static Node* Batch(Batching& b) { return b.Reshape(b.all(0), b.Batched(b.type()->shape())); }

  static void View(const ViewSite& site, Geometry& g) { g.Reshape(site.result->shape()); }

  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    return Restore(b, kReshape, operands[0]->type, value);
  }
};

/// A back end may copy to reshape, and a write to the copy would not reach the caller's memory.
struct Alias : Reshape {
  static constexpr bool kReinterprets = true;

  static Result<Type> Infer(InferContext& cx, TensorType x, const Variadic<SizeValue>& sizes) {
    if (!x->is_tensor()) return cx.WrongOperand(0, "an array");
    return Reshape::Infer(cx, x, sizes);
  }
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> operands, Node* value) {
    return Restore(b, kAlias, operands[0]->type, value);
  }
};

}  // namespace

constinit const OpDef kReshape =
    Define<Reshape>("reshape", "(x, sizes...): the elements of x, in row-major order, with another shape.");
constinit const OpDef kAlias =
    Define<Alias>("alias", "(x, sizes...): as reshape, and always in the same memory.");

}  // namespace sorus
