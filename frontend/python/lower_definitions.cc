// The constructs that open a scope: functions, classes and comprehensions.
#include "frontend/python/lower.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {
namespace {

using enum Syntax;

/// The first `yield` of a function's own.
const Ast* FindYield(const Ast* node) {
  if (!node || node->kind == kFunction || node->kind == kAsyncFunction || node->kind == kLambda)
    return nullptr;
  if (node->kind == kYield) return node;
  for (const Ast* child : node->children)
    if (const Ast* found = FindYield(child)) return found;
  return nullptr;
}

}  // namespace

void Lowerer::Inside(FuncGraph* graph, Continuation body) {
  llvm::SaveAndRestore outside(ssa_.block, graph);
  llvm::SaveAndRestore loops(loops_, {});
  body();
  if (ssa_.block) Return(Const(None()));
}

Node* Lowerer::Definition(const Ast& node) {
  auto decorators =
      llvm::map_to_vector(node[0]->children, [&](const Ast* each) { return Expression(*each); });
  Node* value = node.kind == kClass ? Class(node) : Function(node);
  for (size_t i = decorators.size(); i-- > 0;) value = Call(decorators[i], value, (*node[0])[i]->span);
  return value;
}

Node* Lowerer::Function(const Ast& node) {
  FuncGraph* graph = module_.NewFunction(node.kind == kLambda ? "lambda" : node.text, ssa_.block);
  FillFunction(node, graph);
  return graph;
}

void Lowerer::FillFunction(const Ast& node, FuncGraph* graph) {
  const Ast &parameters = *node[node.kind == kLambda ? 0 : 1], &body = *node.children.back();
  graph->location = module_.Locate(node.span);
  for (const Ast* each : parameters.children) {
    Parameter* parameter = module_.AddParameter(graph, each->text);
    parameter->location = module_.Locate(each->span);
    parameter->passing =
        static_cast<Parameter::Passing>(static_cast<int>(each->kind) - static_cast<int>(kPositionalOnly));
    if ((*each)[1]) parameter->fallback.Set(Expression(*(*each)[1]));
  }
  llvm::SaveAndRestore method(method_, class_ && !method_ && node.kind == kFunction ? &node : method_);
  Inside(graph, [&] {
    if (const Ast* yield = FindYield(&body)) return Return(Unsupported("a generator function", yield->span));
    if (node.kind == kAsyncFunction) return Return(Unsupported("an async function", node.span));
    OpenScope(node);
    for (auto [each, parameter] : llvm::zip(parameters.children, graph->parameters()))
      Bind(*each, each->text, parameter);
    node.kind == kLambda ? Return(Expression(body)) : Statements(&body);
  });
}

/// make_class(name, bases, the names that have annotations, then each attribute's name and value).
Node* Lowerer::Class(const Ast& node) {
  SmallVector<Node*> operands{Text(node.text), Sequence(node[1]->children, node.span)}, annotated;
  for (const Ast* statement : node[2]->children) {
    if (statement->kind == kAnnotatedAssign && (*statement)[0]->kind == kName)
      annotated.push_back(Text((*statement)[0]->text));
    if (statement->kind == Syntax::kRaise || (kIf <= statement->kind && statement->kind <= kFor))
      return Unsupported("control flow in the body of a class", statement->span);
  }
  operands.push_back(Call(kMakeTuple, annotated, node.span));
  llvm::SaveAndRestore owner(class_, &node);
  llvm::SaveAndRestore<const Ast*> method(method_, nullptr);
  OpenScope(node);
  Statements(node[2]);
  for (Variable* variable : scopes_.VariablesOf(node))
    if (!ssa_.Get(variable).maybe_unbound) operands.append({Text(variable->name), ssa_.Read(variable)});
  return Call("objects.make_class", operands, node.span);
}

Node* Lowerer::Comprehension(const Ast& node) {
  Node* iterable = Expression(*(*node[1])[1]);
  OpenScope(node);
  if (node.kind == kGenerator) return Generator(node, 1, iterable);
  const Ast& item = *node[0];
  Node* result = Make(item.kind == kPair ? "dict" : "list", {}, node.span);
  Clauses(node, 1, iterable, [&] {
    item.kind == kPair
        ? Call("dicts.__setitem__", {result, Expression(*item[0]), Expression(*item[1])}, item.span)
        : Call("core.append", {result, Expression(item)}, item.span);
  });
  return result;
}

void Lowerer::Clauses(const Ast& node, size_t index, Node* iterable, Continuation innermost) {
  auto rest = [&] {
    if (index + 1 == node.children.size()) return innermost();
    Clauses(node, index + 1, Expression(*(*node[index + 1])[1]), innermost);
  };
  EmitFor(
      node.span, false, *(*node[index])[0], iterable,
      [&] { Conditions(node, node[index]->children.drop_front(2), rest); }, [] {});
}

void Lowerer::Conditions(const Ast& node, ArrayRef<const Ast*> conditions, Continuation rest) {
  if (conditions.empty()) return rest();
  auto [condition, sense] = Test(*conditions[0]);
  Choose(condition, node.span, false, [&, sense = sense](bool holds) {
    if (holds == sense) Conditions(node, conditions.drop_front(), rest);
  });
}

/// A lazy map over the clause's iterable, by a function that gives the unbound value to skip an item. With
/// more clauses it gives generators, which are chained.
Node* Lowerer::Generator(const Ast& node, size_t index, Node* iterable) {
  bool is_last = index + 1 == node.children.size();
  FuncGraph* step = module_.NewFunction("generator", ssa_.block);
  step->location = module_.Locate(node.span);
  Inside(step, [&] {
    Assign(*(*node[index])[0], module_.AddParameter(step, "item"));
    for (const Ast* each : node[index]->children.drop_front(2)) {
      auto [condition, sense] = Test(*each);
      Choose(condition, each->span, true, [&, sense = sense](bool holds) {
        if (holds != sense) Return(Call("core.unbound", {}, each->span));
      });
    }
    Return(is_last ? Expression(*node[0]) : Generator(node, index + 1, Expression(*(*node[index + 1])[1])));
  });
  Node* mapped = Call("iterators.mapped", {step, iterable}, node.span);
  return is_last ? mapped : Call("iterators.chained", mapped, node.span);
}

}  // namespace sorus::python
