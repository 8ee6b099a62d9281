#include "composite/indexing/gather.h"

#include <utility>

#include "composite/indexing/slices.h"
#include "composite/operands.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type, int64_t> kBatchMismatch{
    "gather-mismatch", "{0} and indices of type {1} do not share {2} batch dims", "ValueError"};
constexpr Diag<Type, Type, int64_t> kTooDeep{
    "too-many-indices", "indices of type {0} are too long for {1}, of which {2} axes are batch dims",
    "IndexError"};

void CheckOperands(StringRef op, Type params, Type indices) {
  if (!params->is_numeric()) throw kBadArgument(op, "params", "an array", params);
  if (indices->is_numeric() && IsInteger(indices->dtype())) return;
  throw kBadArgument(op, "indices", "integers", indices);
}

}  // namespace

Shape MergeAxes(ArrayRef<Dim> shape, size_t first, size_t count) {
  return Joined(
      {shape.take_front(first), Product(shape.slice(first, count)), shape.drop_front(first + count)});
}

Num MergeIndices(Num indices, Type array, size_t first, bool wraps) {
  Num positions;
  for (int64_t k = 0; k < indices.dim(-1).offset(); ++k) {
    Num column = WrapIndexOnAxis(indices.At(-1, k), array, first + k, wraps);
    positions = k ? (positions * indices.Int(array->dim(first + k))) + column : column;
  }
  return positions ? positions : indices.Int(0).Broadcast(indices.shape().drop_back());
}

Node* GenerateGather(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Type params = arguments[0]->type, indices = arguments[1]->type;
  CheckOperands("gather", params, indices);
  int64_t given_axis = ConstantOf(arguments[2]->type, "gather", "axis");
  int64_t given_batch = ConstantOf(arguments[3]->type, "gather", "batch_dims");
  int64_t wraps = ConstantOf(arguments[4]->type, "gather", "wraps");
  size_t axis = CheckAxis(given_axis, params->rank());
  int64_t batch = given_batch < 0 ? given_batch + std::ssize(indices->shape()) : given_batch;
  if (batch < 0) throw kBatchMismatch(params, indices, given_batch);
  Node* positions = WrapIndexOnAxis({b, arguments[1]}, params, axis, wraps);
  return b.Call(kGather, {arguments[0], positions, b.Int(axis), b.Int(batch)});
}

Node* GenerateGatherNd(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Type params = arguments[0]->type, indices = arguments[1]->type;
  CheckOperands("gather_nd", params, indices);
  int64_t batch = ConstantOf(arguments[2]->type, "gather_nd", "batch_dims");
  int64_t wraps = ConstantOf(arguments[3]->type, "gather_nd", "wraps");
  if (indices->rank() == 0) throw kBadArgument("gather_nd", "indices", "of rank 1 or more", indices);
  ArrayRef<Dim> shape = params->shape(), rows = indices->shape().drop_back();
  auto mismatch = [&] { return kBatchMismatch(params, indices, batch); };
  if (batch < 0 || batch > std::min(std::ssize(rows), std::ssize(shape))) throw mismatch();
  for (int64_t i = 0; i < batch; ++i) Require(b, Equal(shape[i], rows[i]), mismatch);
  std::optional<int64_t> depth = indices->shape().back().constant();
  if (!depth)
    throw kUnsupported(Str("gather_nd with indices of type ", indices, ", whose last size decides the rank"));
  if (*depth > std::ssize(shape) - batch) throw kTooDeep(indices, params, batch);

  Num merged = Num(b, arguments[0]).Reshape(MergeAxes(shape, batch, *depth));
  return merged.Take(MergeIndices({b, arguments[1]}, params, batch, wraps), batch, batch);
}

Node* GenerateConcat(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!IsSequence(arguments[0]->type))
    throw kBadArgument("concat", "tensors", "a tuple or a list of known length", arguments[0]->type);
  SmallVector<Node*> operands = b.Items(arguments[0]);
  operands.push_back(arguments[1]);
  return b.Call(kConcat, operands);
}

}  // namespace sorus
