#include "optimizer/analyses/provenance.h"

#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/analyses/fields.h"

namespace sorus {
namespace {

bool HoldsMemory(Type type) {
  return type && (type->is_tensor() || type->is_ref() || llvm::any_of(type->items(), HoldsMemory));
}

const void* VertexOf(Field field) { return &field.first->fields[field.second]; }

}  // namespace

Provenance::Provenance(ArrayRef<FuncGraph*> roots) {
  for (const FuncGraph* root : roots) llvm::append_range(parameters_, root->parameters());
  for (const FuncGraph* graph : ReachableGraphs(roots)) {
    for (const Apply& apply : graph->body()) Follow(apply);
    if (!IsJump(graph->result())) Connect(graph->result(), graph->function(), graph->result()->type);
  }
}

void Provenance::Follow(const Apply& apply) {
  auto pass = [&](size_t operand, const void* to) {
    Connect(apply.operand(operand), to, apply.operand(operand)->type);
  };
  if (const auto* callee = dyn_cast<FuncGraph>(apply.callee())) {
    for (auto [i, parameter] : llvm::enumerate(callee->parameters())) pass(i, parameter);
    if (!callee->is_block()) Connect(callee, &apply, apply.type);
  } else if (const OpDef* op = OperatorOf(&apply)) {
    if (op->writes || (op->reinterprets && op != &kPrivate)) pass(0, &apply);
  } else if (apply.is(kRefNew)) {
    objects_.push_back(&apply);
    for (size_t i = 0; i < apply.size(); ++i) pass(i, VertexOf({apply.type->object(), i}));
  } else if (apply.is(kRefStore)) {
    pass(2, VertexOf(FieldOf(apply)));
  } else if (!apply.is(kSwitch) && HoldsMemory(apply.type)) {
    if (AccessesField(apply)) Connect(VertexOf(FieldOf(apply)), &apply, apply.type);
    for (size_t i = 0; i < apply.size(); ++i) pass(i, &apply);
  }
}

void Provenance::Connect(const void* from, const void* to, Type type) {
  if (!HoldsMemory(type)) return;
  successors_[from].push_back(to);
  predecessors_[to].push_back(from);
}

Provenance::Values Provenance::Reach(ArrayRef<const void*> starts, const Edges& edges) {
  Values reached;
  for (SmallVector<const void*> work(starts); !work.empty();) {
    const void* vertex = work.pop_back_val();
    if (auto next = edges.find(vertex); reached.insert(vertex).second && next != edges.end())
      work.append(next->second);
  }
  return reached;
}

}  // namespace sorus
