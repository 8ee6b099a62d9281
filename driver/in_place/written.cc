#include "driver/in_place/written.h"

#include "abstract/operators/op_def.h"
#include "ir/blocks.h"
#include "llvm/ADT/SetVector.h"
#include "ops/markers.h"

namespace sorus {
namespace {

constexpr Diag<> kStaleWrite{
    "stale-write",
    "this writes to an old value of an argument; a write must take the result of the one before it"};

bool ReadsObject(const Node& node) {
  const auto* apply = dyn_cast<Apply>(&node);
  return apply && (apply->is(kRefLoad) || apply->is(kRefTake));
}

/// The nodes that this one may alias, other than through the field of an object.
SmallVector<Node*, 4> SourcesOf(const Node& node) {
  if (const auto* graph = dyn_cast<FuncGraph>(&node)) return {graph->result()};
  if (const auto* apply = dyn_cast<Apply>(&node)) {
    const OpDef* op = OperatorOf(apply);
    if (isa<FuncGraph>(apply->callee())) return {apply->callee()};
    if (!op || IsMarker(*apply) || op->scalar == ScalarOp::kSelect) return apply->operands();
    if (op->writes || op->reinterprets) return {apply->operand(0)};
    return {};
  }
  SmallVector<Node*, 4> sources;
  if (!isa<Parameter>(node)) return sources;
  const FuncGraph* graph = node.parent();
  size_t position = llvm::find(graph->parameters(), &node) - graph->parameters().begin();
  for (const Use& use : graph->uses())
    if (const auto* call = dyn_cast<Apply>(use.user()); call && call->callee() == graph)
      sources.push_back(call->operand(position));
  return sources;
}

}  // namespace

llvm::SmallBitVector FindWrittenArguments(const Module& module) {
  llvm::SetVector<const Node*> found;
  std::vector<const Node*> stored;
  for (const FuncGraph* graph : ReachableGraphs(module.roots)) {
    for (const Apply& apply : graph->body()) {
      if (const OpDef* op = OperatorOf(&apply); op && op->writes) found.insert(apply.operand(0));
      if (apply.is(kRefNew) || apply.is(kRefStore)) llvm::append_range(stored, apply.operands());
    }
  }
  for (size_t next = 0; next < found.size(); ++next) {
    const Node& node = *found[next];
    if (node.type && node.type->is_scalar()) continue;
    found.insert_range(SourcesOf(node));
    if (ReadsObject(node)) found.insert_range(std::exchange(stored, {}));
  }
  llvm::SmallBitVector written;
  for (const Parameter* parameter : module.roots[0]->parameters())
    written.push_back(found.contains(parameter));
  return written;
}

Status CheckWrites(FuncGraph* entry) {
  llvm::DenseSet<const Node*> in_argument(llvm::from_range, entry->parameters()), open;
  llvm::DenseMap<const Node*, const FuncGraph*> written_in;
  Status status = Ok();
  auto visit = [&](Apply* apply) {
    const OpDef* op = OperatorOf(apply);
    if (!op || !op->writes || !in_argument.contains(apply->operand(0))) return;
    in_argument.insert(apply);
    if (open.contains(std::exchange(written_in[apply->operand(0)], apply->parent())))
      status = kStaleWrite().At(apply->location);
  };
  WalkScopes(
      entry, [&](FuncGraph* block) { open.insert(block); }, visit,
      [&](FuncGraph* block) { open.erase(block); });
  return status;
}

}  // namespace sorus
