#include "abstract/builders/meta_graph.h"

#include "abstract/operators/op_def.h"

namespace sorus {
namespace {

constexpr Diag<Type, size_t> kNoSuchItem{"wrong-operand", "a meta-graph asks for item {1} of {0}"};
constexpr Diag<> kUntyped{"wrong-operand", "a meta-graph asks for all items of a value that has no type yet"};

constexpr StringRef kCompoundNames[] = {"tuple",  "list",      "dict",   "union", "text",
                                        "tagged", "reference", "slice",  "range", "record",
                                        "class",  "closure",   "method", "cell",  "keyword"};

}  // namespace

StringRef NameOf(Compound compound) { return kCompoundNames[static_cast<size_t>(compound)]; }

std::optional<Compound> FindCompound(StringRef name) {
  const StringRef* found = llvm::find(kCompoundNames, name);
  if (found == std::end(kCompoundNames)) return std::nullopt;
  return static_cast<Compound>(found - std::begin(kCompoundNames));
}

Node* GraphBuilder::Call(Node* callee, ArrayRef<Node*> operands) {
  Apply* apply = module_.NewApply(callee, operands, nullptr);
  graph_->Insert(apply);
  return apply;
}

Node* GraphBuilder::Size(Dim dim) {
  return dim.constant() ? Int(dim.offset()) : Expect(Call(kSize, {}), types().Int(dim));
}

Node* GraphBuilder::Make(Compound compound, ArrayRef<Node*> items) {
  if (compound == Compound::kTuple) return Tuple(items);
  SmallVector<Node*> operands{Text(NameOf(compound))};
  llvm::append_range(operands, items);
  return Call("core.make", operands);
}

Node* GraphBuilder::Item(Node* aggregate, size_t index) {
  Type type = aggregate->type;
  if (type && index >= type->items().size()) throw kNoSuchItem(type, index);
  return Expect(Call(kTupleGetItem, {aggregate, Int(index)}), type ? type->item(index) : nullptr);
}

SmallVector<Node*> GraphBuilder::Items(Node* aggregate) {
  if (!aggregate->type) throw kUntyped();
  SmallVector<Node*> items;
  for (size_t i = 0; i < aggregate->type->items().size(); ++i) items.push_back(Item(aggregate, i));
  return items;
}

Node* GraphBuilder::Cast(Node* value, NumberType type) {
  if (value->type && value->type->number_type() == type) return value;
  return Call(*types().operators.lookup("cast"), {value, Const(type)});
}

Result<FuncGraph*> MetaFuncGraph::Instantiate(Module& module, StringRef name,
                                              ArrayRef<Type> arguments) const {
  FuncGraph* graph = module.NewFunction(name);
  graph->library = true;
  SmallVector<Node*> parameters;
  for (Type type : arguments) parameters.push_back(module.AddParameter(graph, "", type));
  GraphBuilder builder(module, graph);
  try {
    SORUS_TRY(Node * result, Generate(builder, parameters));
    SORUS_ASSERT(result, "a meta-graph gives a node");
    graph->SetResult(result);
  } catch (const Error& error) {
    return error;
  }
  return graph;
}

}  // namespace sorus
