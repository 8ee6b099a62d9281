#include "composite/indexing/top_k.h"

#include "composite/arithmetic/multitype.h"
#include "composite/indexing/slices.h"
#include "composite/operands.h"
#include "ops/ops.h"

namespace sorus {
namespace {

constexpr Diag<Dim, size_t, Type> kBadCount{"top-k-count", "cannot take {0} elements from axis {1} of {2}",
                                            "ValueError"};

}  // namespace

Result<Node*> GenerateTopK(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 4) return NoOverload("top_k", arguments);
  Type type = arguments[0]->type;
  if (!type->is_tensor() || IsComplex(type->dtype()))
    return kBadArgument("top_k", "data", "a real array", type);
  SORUS_TRY(Dim k, SizeOf(arguments[1]->type, "top_k", "k"));
  SORUS_TRY(int64_t given, ConstantOf(arguments[2]->type, "top_k", "axis"));
  SORUS_TRY(int64_t largest, ConstantOf(arguments[3]->type, "top_k", "largest"));
  SORUS_TRY(size_t axis, InferContext::CheckAxis(given, type->rank()));
  Dim length = type->dim(axis);
  for (Comparison bound : {AtMost(0, k), AtMost(k, length)})
    SORUS_CHECK(Require(b, bound, [&] { return kBadCount(k, axis, type); }));

  int64_t last = std::ssize(type->shape()) - 1;
  auto order = llvm::to_vector_of<Dim>(llvm::seq(last + 1));
  Shape shape(type->shape());
  std::swap(order[axis], order[last]), std::swap(shape[axis], shape[last]);
  auto swapped = [&](Node* x) { return CallWithSizes(b, kTranspose, x, order); };
  auto leading = [&](Node* x, Dim count) {
    return SliceAxis(b, x, shape, last, largest ? length - 1 : 0, count, largest ? -1 : 1);
  };
  // The greatest come from reversing, sorting and reversing again, which keeps equal elements in order.
  Node* rows = swapped(arguments[0]);
  Node* positions = leading(b.Call(kArgsort, leading(rows, length)), k);
  if (largest) positions = b.Call(kSubtract, {b.Size(length - 1), positions});
  Node* values = b.Call(kGather, {rows, positions, b.Int(last), b.Int(last)});
  return b.Tuple({b.Call("core.copy", swapped(values)), b.Call("core.copy", swapped(positions))});
}

}  // namespace sorus
