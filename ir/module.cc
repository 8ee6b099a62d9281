#include "ir/module.h"

#include "ir/blocks.h"
#include "ir/limits.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus {

const Location* Module::Locate(Span span, const Location* caller) {
  return new (arena_) Location{span, caller};
}

Constant* Module::Const(const Literal& literal) {
  if (auto known = constants_.find(literal); known != constants_.end()) return known->second;
  Literal saved = literal;
  if (auto* text = std::get_if<StringRef>(&saved)) *text = Save(*text);
  if (auto* name = std::get_if<Name>(&saved)) name->path = Save(name->path);
  auto* constant = new (arena_) Constant(next_id_++, saved);
  constant->type = types_.TypeOf(saved);
  return constants_[saved] = constant;
}

Constant* Module::Const(const Primitive* primitive) {
  Constant*& known = primitives_[primitive];
  return known ? known : known = Const(Literal(primitive));
}

Constant* Module::Int(int64_t value) {
  if (value < 0 || value > INT32_MAX) return Const(Number::Int(value));
  Constant*& known = ints_[value];
  return known ? known : known = Const(Number::Int(value));
}

FuncGraph* Module::NewGraph(StringRef name, FuncGraph* parent, bool is_block) {
  auto* graph = new (graph_arena_.Allocate()) FuncGraph(next_id_++, parent, is_block);
  graph->name = Save(name);
  graph->library = parent && parent->library;
  graphs_.push_back(graph);
  return graph;
}

FuncGraph* Module::NewFunction(StringRef name, FuncGraph* parent) { return NewGraph(name, parent, false); }
FuncGraph* Module::NewBlock(StringRef name, FuncGraph* parent) { return NewGraph(name, parent, true); }

Parameter* Module::AddParameter(FuncGraph* graph, StringRef name, const Abstract* type) {
  auto* parameter = new (arena_) Parameter(next_id_++, graph);
  parameter->name = Save(name);
  parameter->type = type;
  parameter->location = graph->location;
  graph->parameters_.push_back(parameter);
  return parameter;
}

Apply* Module::NewApply(Node* callee, ArrayRef<Node*> operands, const Location* location) {
  if (next_id_ > limits::kNodes)
    throw FatalError{kUnsupported(Str("a program of more than ", limits::kNodes, " nodes")).At(location)};
  Use* uses = arena_.Allocate<Use>(operands.size() + 1);
  auto* apply = new (arena_) Apply(next_id_++, uses, operands.size());
  new (uses) Use(apply, callee);
  for (Node* operand : operands) new (++uses) Use(apply, operand);
  apply->location = location;
  return apply;
}

ArrayRef<FuncGraph*> Module::Sweep() {
  std::vector<FuncGraph*> reached = ReachableGraphs(roots);
  llvm::DenseSet<FuncGraph*> live(reached.begin(), reached.end());
  for (FuncGraph* graph : graphs_) {
    if (live.contains(graph)) continue;
    graph->SetResult(nullptr);
    for (Parameter* parameter : graph->parameters()) parameter->fallback.Set(nullptr);
    while (!graph->body().empty()) graph->body().back().Erase();
  }
  return graphs_ = std::move(reached);
}

}  // namespace sorus
