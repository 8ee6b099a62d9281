// The constructs that open a scope: functions, classes and comprehensions.
#include "abstract/types/class_key.h"
#include "frontend/python/lowering/lower.h"
#include "frontend/python/syntax/parser.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {
namespace {

using enum Syntax;

/// The first `yield` in a function's body, not counting nested functions.
const Ast* FindYield(const Ast* node) {
  if (!node || node->kind == kFunction || node->kind == kAsyncFunction || node->kind == kLambda)
    return nullptr;
  if (node->kind == kYield) return node;
  for (const Ast* child : node->children)
    if (const Ast* found = FindYield(child)) return found;
  return nullptr;
}

/// Whether a decorator changes its class in place in CPython. The prelude's version returns a new class.
bool ExtendsClass(const Ast* decorator) {
  StringRef name = (decorator->kind == kCall ? (*decorator)[0] : decorator)->text;
  return name == "dataclass" || name == "total_ordering";
}

/// "ClassVar" for `typing.ClassVar[int]`, even in quotes.
StringRef HeadOf(const Ast& annotation) {
  StringRef head = annotation.span.split('[').first.trim("\"' ");
  return head.substr(head.rfind('.') + 1);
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
  for (size_t i = decorators.size(); i-- > 0;) {
    const Ast& decorator = *(*node[0])[i];
    if (ExtendsClass(&decorator) && !llvm::all_of(node[0]->children.drop_front(i), ExtendsClass))
      return Unsupported("this decorator above one that may keep the class", decorator.span);
    value = Call(decorators[i], value, decorator.span);
  }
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
  for (const Ast* each : parameters.children) Annotation((*each)[0]);
  if (node.kind != kLambda) Annotation(node[2]);
  llvm::SaveAndRestore function(function_, &node);
  StringRef name = node.kind == kLambda ? "<lambda>" : WrittenName(node);
  llvm::SaveAndRestore prefix(prefix_, Str(prefix_, name, ".<locals>."));
  Inside(graph, [&] {
    if (const Ast* yield = FindYield(&body)) return Return(Unsupported("a generator function", yield->span));
    if (node.kind == kAsyncFunction) return Return(Unsupported("an async function", node.span));
    OpenScope(node);
    for (auto [each, parameter] : llvm::zip(parameters.children, graph->parameters()))
      Bind(*each, each->text, parameter);
    node.kind == kLambda ? Return(Expression(body)) : Statements(&body);
  });
}

/// Looks up the names in an annotation, and runs its calls. It does not build types such as `list[int] |
/// None`.
void Lowerer::Annotation(const Ast* node) {
  if (!node || !scopes_.evaluates_annotations) return;
  if (node->kind == kAttribute && globals_->Resolve(Str("absent ", node->text)).ok())
    return void(Expression(*node));
  if (llvm::is_contained({kSubscript, kSlice, kAttribute, kTuple, kList, kStarred, kBinary}, node->kind)) {
    for (const Ast* part : node->children) Annotation(part);
  } else if (node->kind == kName ? scopes_.Find(*node) || !globals_->Resolve(node->text).ok()
                                 : !node->children.empty()) {
    Expression(*node);
  }
}

Node* Lowerer::ModuleName(Span span) {
  return ssa_.block->library ? Const(None()) : Load(Ast{kName, span, "__name__"});
}

/// The annotated names of a class, less its class variables. "*" stands for a marker of `dataclasses`.
Node* Lowerer::Fields(const Ast& body) {
  SmallVector<Node*> names;
  for (const Ast* statement : body.children) {
    if (statement->kind != kAnnotatedAssign || (*statement)[0]->kind != kName) continue;
    StringRef head = HeadOf(*(*statement)[1]);
    if (head != "ClassVar")
      names.push_back(Text(head == "InitVar" || head == "KW_ONLY" ? "*" : (*statement)[0]->text));
  }
  return Call(kMakeTuple, names, body.span);
}

/// make_class(key, bases, fields, then each attribute's name and value, then the keyword arguments).
Node* Lowerer::Class(const Ast& node) {
  for (const Ast* statement : node[2]->children)
    if (statement->kind == Syntax::kRaise || (kIf <= statement->kind && statement->kind <= kFor))
      return Unsupported("control flow in the body of a class", statement->span);
  ArrayRef<const Ast*> bases = node[1]->children.take_until(
      [](const Ast* argument) { return argument->kind == kKeyword || argument->kind == kDoubleStarred; });
  StringRef name = WrittenName(node);
  Node* key = NewClassKey(name);
  SmallVector<Node*> operands{key, Sequence(bases, node.span), Fields(*node[2])}, keywords;
  for (const Ast* keyword : node[1]->children.drop_front(bases.size())) {
    if (keyword->kind != kKeyword || keyword->text == "metaclass")
      return Unsupported(keyword->kind == kKeyword ? "a metaclass" : "this argument of a class",
                         keyword->span);
    keywords.push_back(Expression(*keyword));
  }
  if (!prefix_.empty())
    operands.append(
        {Text("__qualname__"), Text(Str(prefix_, name)), Text("__module__"), ModuleName(node.span)});
  llvm::SaveAndRestore identity(class_, RunsOnce() ? key : Make("cell", {}, node.span));
  if (class_ != key) operands.append({Text(kIdentityAttribute), class_});
  llvm::SaveAndRestore prefix(prefix_, Str(prefix_, name, '.'));
  OpenScope(node);
  for (const Ast* statement : node[2]->children) {
    Statement(*statement);
    if (statement->kind == kAnnotatedAssign) Annotation((*statement)[1]);
  }
  for (Variable* variable : scopes_.VariablesOf(node))
    if (!ssa_.Get(variable).maybe_unbound) operands.append({Text(variable->name), ssa_.Read(variable)});
  operands.append(keywords);
  return Call("objects.make_class", operands, node.span);
}

Node* Lowerer::Super(Span span) {
  if (!function_ || function_->kind != kFunction || (*function_)[1]->children.empty()) return nullptr;
  Node* first = Load(*(*(*function_)[1])[0]);
  if (class_) return Call("objects.super_of", {class_, first}, span);
  // A live method's closure has its class.
  Result<Global> owner = globals_->Resolve("__class__");
  if (!owner.ok()) return nullptr;
  return Call("builtins.super", {Load(owner, Ast{kName, span, "__class__"}), first}, span);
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
  llvm::SaveAndRestore function(function_, &node);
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
  Node* mapped =
      Call(step->library ? "iterators.mapped" : "iterators.generated", {step, iterable}, node.span);
  return is_last ? mapped : Call("iterators.chained", mapped, node.span);
}

}  // namespace sorus::python
