#include "composite/indexing/gather.h"

#include <utility>

#include "composite/arithmetic/multitype.h"
#include "composite/indexing/slices.h"
#include "composite/operands.h"
#include "composite/sequences/zip.h"
#include "ops/ops.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type, int64_t> kBatchMismatch{
    "gather-mismatch", "{0} and indices of type {1} do not share {2} batch dims", "ValueError"};
constexpr Diag<Type, Type, int64_t> kTooDeep{
    "too-many-indices", "indices of type {0} are too long for {1}, of which {2} axes are batch dims",
    "IndexError"};

Status CheckOperands(StringRef op, Type params, Type indices) {
  if (!params->is_numeric()) return kBadArgument(op, "params", "an array", params);
  if (indices->is_numeric() && IsInteger(indices->dtype())) return Ok();
  return kBadArgument(op, "indices", "integers", indices);
}

}  // namespace

Result<Node*> GenerateGather(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 5) return NoOverload("gather", arguments);
  Type params = arguments[0]->type, indices = arguments[1]->type;
  SORUS_CHECK(CheckOperands("gather", params, indices));
  SORUS_TRY(int64_t given_axis, ConstantOf(arguments[2]->type, "gather", "axis"));
  SORUS_TRY(int64_t given_batch, ConstantOf(arguments[3]->type, "gather", "batch_dims"));
  SORUS_TRY(int64_t wraps, ConstantOf(arguments[4]->type, "gather", "wraps"));
  SORUS_TRY(size_t axis, InferContext::CheckAxis(given_axis, params->rank()));
  int64_t batch = given_batch < 0 ? given_batch + std::ssize(indices->shape()) : given_batch;
  if (batch < 0) return kBatchMismatch(params, indices, given_batch);
  Node* positions = WrapIndexOnAxis(b, arguments[1], params, axis, wraps);
  return b.Call(kGather, {arguments[0], positions, b.Int(axis), b.Int(batch)});
}

Result<Node*> GenerateGatherNd(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 4) return NoOverload("gather_nd", arguments);
  Type params = arguments[0]->type, indices = arguments[1]->type;
  SORUS_CHECK(CheckOperands("gather_nd", params, indices));
  SORUS_TRY(int64_t batch, ConstantOf(arguments[2]->type, "gather_nd", "batch_dims"));
  SORUS_TRY(int64_t wraps, ConstantOf(arguments[3]->type, "gather_nd", "wraps"));
  if (indices->rank() == 0) return kBadArgument("gather_nd", "indices", "of rank 1 or more", indices);
  ArrayRef<Dim> shape = params->shape(), rows = indices->shape().drop_back();
  auto mismatch = [&] { return kBatchMismatch(params, indices, batch); };
  if (batch < 0 || batch > std::min(std::ssize(rows), std::ssize(shape))) return mismatch();
  for (int64_t i = 0; i < batch; ++i) SORUS_CHECK(Require(b, Equal(shape[i], rows[i]), mismatch));
  std::optional<int64_t> depth = indices->shape().back().constant();
  if (!depth)
    return kUnsupported(
        Str("gather_nd with indices of type ", indices, ", whose last size decides the rank"));
  if (*depth > std::ssize(shape) - batch) return kTooDeep(indices, params, batch);

  // The indexed axes become one, and each row of the indices a position in it.
  Node* positions = *depth ? nullptr : CallWithSizes(b, kBroadcast, b.Int(0), rows);
  for (int64_t k = 0; k < *depth; ++k) {
    SmallVector<Node*> operands{arguments[1]};
    for (Dim size : rows) operands.append({b.Int(0), b.Size(size), b.Int(1)});
    operands.append({b.Int(k), b.Const(None()), b.Int(1)});
    Node* column = b.Expect(b.Call(kSlice, operands), b.types().TensorOrScalar(indices->dtype(), rows));
    column = WrapIndexOnAxis(b, column, params, batch + k, wraps);
    positions = k ? b.Call(kAdd, {b.Call(kMultiply, {positions, b.Size(shape[batch + k])}), column}) : column;
  }
  Shape merged = Joined(
      {shape.take_front(batch), Product(shape.slice(batch, *depth)), shape.drop_front(batch + *depth)});
  return b.Call(kGather, {Reshape(b, arguments[0], merged), positions, b.Int(batch), b.Int(batch)});
}

Result<Node*> GenerateConcat(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 2) return NoOverload("concat", arguments);
  if (!IsSequence(arguments[0]->type))
    return kBadArgument("concat", "tensors", "a tuple or a list of known length", arguments[0]->type);
  SmallVector<Node*> operands = b.Items(arguments[0]);
  operands.push_back(arguments[1]);
  return b.Call(kConcat, operands);
}

}  // namespace sorus
