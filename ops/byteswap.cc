// An array of the other byte order is a view of the same memory, whose elements are swapped as they are read
// and written.
#include <algorithm>

#include "ops/elementwise.h"

namespace sorus {
namespace {

template <typename T>
void Swap(std::byte* const* at) {
  constexpr size_t kPart = sizeof(T) / (AnyComplex<T> ? 2 : 1);
  for (size_t first = 0; first < sizeof(T); first += kPart)
    std::reverse_copy(at[1] + first, at[1] + first + kPart, at[0] + first);
}

struct Byteswap {
  static constexpr ScalarOp kScalar = ScalarOp::kByteswap;
  static constexpr bool kStacked = true;

  static Result<Type> Infer(InferContext& cx, TensorType x) {
    return x->is_tensor() ? x.type : cx.types.Scalar(x->number_type());
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    VisitDType(out.dtype(), [&]<typename T>(T) { ForEachElement({out, in[0]}, Swap<T>); });
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return GenerateElementwise(l, op, index);
  }
  static void View(const ViewSite& /*site*/, Geometry& /*g*/) {}
  static Node* WriteBack(GraphBuilder& b, ArrayRef<Node*> /*operands*/, Node* value) {
    return b.Call(kByteswap, value);
  }
};

}  // namespace

constinit const OpDef kByteswap = Define<Byteswap>(
    "byteswap", "(x): x with the bytes of each element, or of each part of a complex one, in reverse order.");

}  // namespace sorus
