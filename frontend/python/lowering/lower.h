// Turns Python's syntax into untyped graphs. Each construct becomes calls of library functions, such as
// `operator.add` and `objects.get`, which hold its meaning. Lowering never fails: what cannot be compiled
// becomes a call that reports the error if the analysis reaches it.
#pragma once

#include <deque>

#include "frontend/python/lowering/globals.h"
#include "frontend/python/lowering/ssa.h"

namespace sorus::python {

class Lowerer {
 public:
  /// `name_values` marks each assignment, so that the analysis reports the variable's type.
  Lowerer(Module& module, Globals& globals, const Scopes& scopes, bool name_values)
      : module_(module), globals_(&globals), scopes_(scopes), ssa_(module), name_values_(name_values) {}

  // Each of these fills an empty graph. A lowerer serves for only one such call.
  /// A function without decorators, whose defaults are constants. They are computed in the graph's parent.
  void LowerFunction(const Ast& definition, FuncGraph* graph);
  /// A statement at the top of a module.
  void LowerStatement(const Ast& statement, FuncGraph* graph);
  /// An expression, or the value that a `def` or `class` binds. `prefix` starts its `__qualname__`.
  void LowerValue(const Ast& node, FuncGraph* graph, StringRef prefix = "");

 private:
  struct Loop {
    Ssa::Join* header;
    Ssa::Join* exit;
  };
  /// Emits the rest of a comprehension, for one combination of its variables.
  using Continuation = function_ref<void()>;

  // lower.cc: helpers, names and control flow.
  Node* Const(const Literal& literal) { return module_.Const(literal); }
  Node* Text(StringRef text) { return Const(text); }
  Node* Call(Node* callee, ArrayRef<Node*> operands, Span span);
  Node* Call(StringRef path, ArrayRef<Node*> operands, Span span) {
    return Call(Const(Name{path}), operands, span);
  }
  Node* Call(const Primitive& primitive, ArrayRef<Node*> operands, Span span) {
    return Call(Const(&primitive), operands, span);
  }
  Node* Make(StringRef kind, ArrayRef<Node*> items, Span span);
  Node* Item(Node* items, int64_t index, Span span) {
    return Call(kTupleGetItem, {items, module_.Int(index)}, span);
  }
  Node* Fail(const Error& error, Span span);
  Node* Unsupported(StringRef what, Span span) { return Fail(kUnsupported(what.str()), span); }
  void OpenScope(const Ast& owner);
  Variable* NewTemporary() { return &temporaries_.emplace_back(); }
  Node* Load(const Ast& name);
  Node* Load(const Result<Global>& global, const Ast& use);
  /// Binds a name, parameter, function, class or alias.
  void Bind(const Ast& node, StringRef name, Node* value);
  FuncGraph* NewBlock(StringRef name, Span span);
  void Fork(Node* condition, Span span, ArrayRef<Variable*> variables, function_ref<void(bool)> arm);
  /// Runs `arm` both ways, and goes on where they meet. `has_exits` says that they may jump or return.
  void Choose(Node* condition, Span span, bool has_exits, function_ref<void(bool)> arm,
              Variable* extra = nullptr);
  Node* ChooseValue(Node* condition, Span span, function_ref<Node*(bool)> arm);
  /// A bool, and its sense: true if the condition equals that bool, and false if it is the negation.
  std::pair<Node*, bool> Test(const Ast& condition);
  /// `test` gives a pair as Test does. `body` runs while it holds, and `otherwise` once it fails.
  void EmitLoop(Span span, bool has_exits, Variable* extra, function_ref<std::pair<Node*, bool>()> test,
                Continuation body, Continuation otherwise);
  void EmitFor(Span span, bool has_exits, const Ast& target, Node* iterable, Continuation body,
               Continuation otherwise);

  // lower_statements.cc
  void Statements(const Ast* block);
  void Statement(const Ast& node);
  void Assign(const Ast& target, Node* value);
  void AugmentedAssign(const Ast& node);
  void Delete(const Ast& target);
  Node* ExceptionClass(const Ast& node);
  void Raise(const Ast& node);
  void Return(Node* value);

  // lower_expressions.cc
  Node* Expression(const Ast& node);
  Node* NumberLiteral(const Ast& node, bool negated);
  Node* Sequence(ArrayRef<const Ast*> items, Span span);
  Node* Dict(const Ast& node);
  Node* Boolean(const Ast& node, ArrayRef<const Ast*> operands, bool as_test);
  Node* Comparisons(Node* left, ArrayRef<const Ast*> rest, Span span);
  /// Calls with the arguments of a call expression.
  Node* CallWith(Node* callee, const Ast& node);
  /// What stands between the brackets of a subscript.
  Node* Index(Node* container, const Ast& node);
  Node* Attribute(const Ast& node);
  std::optional<Result<Global>> AsGlobal(const Ast& node);
  Node* FormatString(const Ast& node);

  // lower_definitions.cc
  Node* Definition(const Ast& node);
  Node* Function(const Ast& node);
  void FillFunction(const Ast& node, FuncGraph* graph);
  void Annotation(const Ast* node);
  /// The `__module__` of what is defined here. None in the library.
  Node* ModuleName(Span span);
  Node* Class(const Ast& node);
  Node* Fields(const Ast& body);
  /// "Box#12", as abstract/types/class_key.h describes.
  Node* NewClassKey(StringRef name) { return Text(Str(name, '#', module_.node_count())); }
  /// Whether the code that is being emitted runs at most once.
  bool RunsOnce() const { return !function_ && loops_.empty(); }
  /// What `super()` gives, or null where it has no meaning.
  Node* Super(Span span);
  Node* Comprehension(const Ast& node);
  void Clauses(const Ast& node, size_t index, Node* iterable, Continuation innermost);
  void Conditions(const Ast& node, ArrayRef<const Ast*> conditions, Continuation rest);
  Node* Generator(const Ast& node, size_t index, Node* iterable);
  /// Lowers the body of a nested function, and comes back.
  void Inside(FuncGraph* graph, Continuation body);

  Module& module_;
  Globals* globals_;
  const Scopes& scopes_;
  Ssa ssa_;
  bool name_values_;
  std::deque<Variable> temporaries_;
  SmallVector<Loop> loops_;
  const Ast* function_ = nullptr;  // The innermost function, lambda or generator expression.
  Node* class_ = nullptr;          // The key or the identity of the innermost class.
  std::string prefix_;             // Of the `__qualname__` of what is defined here.
};

/// "operator.add" for "+". `in_place` gives "operator.iadd".
std::string BinaryOperator(StringRef symbol, bool in_place);

}  // namespace sorus::python
