#include "backend/native/plan/folding.h"

#include <cstring>

#include "backend/kernels/kernels.h"
#include "ops/define.h"
#include "ops/strided.h"
#include "runtime/thread_pool.h"

namespace sorus::native {
namespace {

constexpr int kMaxOperations = 16;
/// In elements. PanelsFor's limit for a matrix that is much larger than its constants, as a fill is.
constexpr int64_t kMaxMade = 1 << 24;

/// Nothing if an operator fails or memory runs out, which the run is left to find.
std::optional<Datum> Evaluate(const Node* node) {
  if (const auto* array = node->literal<const Array*>()) return Datum(**array);
  if (const auto* number = node->type->literal<Number>()) return Datum(*number);
  if (node->type->literal()) return Datum();
  const auto& op = *cast<Apply>(node);
  SmallVector<Datum, 4> operands;
  for (const Node* operand : op.operands()) {
    std::optional<Datum> value = Evaluate(operand);
    if (!value) return std::nullopt;
    operands.push_back(*std::move(value));
  }
  Datum out = Number(op.type->number_type());
  if (op.type->is_tensor()) {
    Extents shape;
    for (Dim dim : op.type->shape()) shape.push_back(dim.offset());
    if (op.is(kReshape) && operands[0].array())
      return Datum(Array(op.type->dtype(), shape, operands[0].array()->memory()));
    std::optional<Array> array = Array::Allocate(op.type->dtype(), shape);
    if (!array) return std::nullopt;
    out = *std::move(array);
  }
  return OperatorOf(&op)->eval(out, operands).ok() ? std::optional(out) : std::nullopt;
}

std::optional<Array> CutIntoPanels(const Strided& matrix, DType dtype) {
  int64_t depth = matrix.shape[0], columns = matrix.shape[1], width = kPanelBytes / ByteSize(dtype);
  std::optional<Array> panels = Array::Allocate(dtype, {(columns + width - 1) / width, depth, width});
  ParallelFor(UsableThreads(0), panels ? panels->shape()[0] : 0, [&](int64_t panel, int) {
    int64_t first = panel * width;
    Strided from = matrix, to(static_cast<std::byte*>(panels->data()) + (first * depth * matrix.width),
                              matrix.width, {depth, width});
    from.data += first * matrix.strides[1];
    if (columns - first < width) std::memset(to.data, 0, depth * kPanelBytes);
    from.shape[1] = to.shape[1] = std::min(width, columns - first);
    to.CopyFrom(from);
  });
  return panels;
}

}  // namespace

std::optional<Folder::Cost> Folder::CostOf(const Node* node, int depth) {
  if (const auto* array = node->literal<const Array*>()) return Cost{0, (*array)->size()};
  if (node->type->literal()) return Cost();
  const OpDef* op = OperatorOf(node);
  if (!op || !op->eval || op->kernel || op->updates_first || op->reinterprets || node->type->is_symbolic() ||
      depth > kMaxOperations)
    return std::nullopt;
  if (auto known = costs_.find(node); known != costs_.end()) return known->second;
  Cost total{1, 0, Product(node->type->shape()).constant().value_or(Interval().high)};
  for (const Node* operand : cast<Apply>(node)->operands()) {
    std::optional<Cost> cost = CostOf(operand, depth + 1);
    if (!cost || total.operations + cost->operations > kMaxOperations) return costs_[node] = std::nullopt;
    total.operations += cost->operations;
    total.given += cost->given, total.largest = std::max(total.largest, cost->largest);
  }
  // A float sum that is also computed at run time would add its terms in two orders, and have two values.
  bool is_folded = node->type->is_tensor() && total.is_worthwhile();
  if (op == &kReduceSum && IsInexact(node->type->dtype()) && !is_folded) return costs_[node] = std::nullopt;
  return costs_[node] = total;
}

const Array* Folder::Fold(const Apply& op) {
  std::optional<Cost> cost = op.type->is_tensor() ? CostOf(&op) : std::nullopt;
  std::optional<Datum> value = cost && cost->is_worthwhile() ? Evaluate(&op) : std::nullopt;
  return value ? &kept_.emplace_back(*value->array()) : nullptr;
}

const Array* Folder::PanelsFor(const Apply& matmul) {
  Node* matrix = matmul.operand(1);
  DType dtype = matrix->type->dtype();
  std::optional<Cost> cost = CostOf(matrix);
  if (!cost || cost->largest > std::max(2 * cost->given, kMaxMade) || matrix->type->rank() != 2 ||
      (dtype != DType::kF32 && dtype != DType::kF64) ||
      matrix->type->dim(1).offset() * ByteSize(dtype) < kPanelBytes / 4)
    return nullptr;
  auto [entry, is_new] = panels_.try_emplace(matrix);
  if (!is_new) return entry->second;
  // A transposed matrix is read where it lies.
  Apply* turn = MatchApply(matrix, kTranspose);
  std::optional<Datum> value = Evaluate(turn ? turn->operand(0) : matrix);
  if (!value) return nullptr;
  Strided view = *value;
  if (turn && AxisOf(turn->operand(1), 2) == 1)
    std::ranges::reverse(view.shape), std::ranges::reverse(view.strides);
  std::optional<Array> panels = CutIntoPanels(view, dtype);
  return entry->second = panels ? &kept_.emplace_back(*std::move(panels)) : nullptr;
}

}  // namespace sorus::native
