#include "composite/indexing/top_k.h"

#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<Dim, size_t, Type> kBadCount{"top-k-count", "cannot take {0} elements from axis {1} of {2}",
                                            "ValueError"};

}  // namespace

Node* GenerateTopK(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Type type = arguments[0]->type;
  if (!type->is_tensor() || IsComplex(type->dtype()))
    throw kBadArgument("top_k", "data", "a real array", type);
  Dim k = SizeOf(arguments[1]->type, "top_k", "k");
  int64_t given = ConstantOf(arguments[2]->type, "top_k", "axis");
  int64_t largest = ConstantOf(arguments[3]->type, "top_k", "largest");
  size_t axis = CheckAxis(given, type->rank());
  Dim length = type->dim(axis);
  for (Comparison bound : {AtMost(0, k), AtMost(k, length)})
    Require(b, bound, [&] { return kBadCount(k, axis, type); });

  int64_t last = std::ssize(type->shape()) - 1;
  Ints order = Sequence(0, last + 1);
  std::swap(order[axis], order[last]);
  auto leading = [&](Num x, Dim count) {
    return x.Along(last, largest ? length - 1 : 0, count, largest ? -1 : 1);
  };
  auto restored = [&](Num x) { return b.Call("core.copy", x.Transpose(order).node()); };
  // The greatest come from reversing, sorting and reversing again, which keeps equal elements in order.
  Num rows = Num(b, arguments[0]).Transpose(order);
  Num positions = leading(leading(rows, length)(kArgsort), k);
  if (largest) positions = rows.Int(length - 1) - positions;
  return b.Tuple({restored(rows.Take(positions, last, last)), restored(positions)});
}

}  // namespace sorus
