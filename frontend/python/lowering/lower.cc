#include "frontend/python/lowering/lower.h"

#include "ir/checkpoint.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::python {

void Lowerer::LowerFunction(const Ast& definition, FuncGraph* graph) {
  ssa_.block = graph->parent();
  FillFunction(definition, graph);
  ssa_.Finish();
}

void Lowerer::LowerStatement(const Ast& statement, FuncGraph* graph) {
  Inside(graph, [&] { Statement(statement); });
  ssa_.Finish();
}

void Lowerer::LowerValue(const Ast& node, FuncGraph* graph, StringRef prefix) {
  prefix_ = prefix;
  Inside(graph, [&] { Return(node.kind >= Syntax::kBlock ? Definition(node) : Expression(node)); });
  ssa_.Finish();
}

Node* Lowerer::Call(Node* callee, ArrayRef<Node*> operands, Span span) {
  return ssa_.Emit(callee, operands, module_.Locate(span));
}

Node* Lowerer::Make(StringRef kind, ArrayRef<Node*> items, Span span) {
  SmallVector<Node*> operands{Text(kind)};
  llvm::append_range(operands, items);
  return Call("core.make", operands, span);
}

Node* Lowerer::Fail(const Error& error, Span span) {
  return Call("core.fail", {Text(error->name), Text(error->exception), Text("{0}"), Text(error->message)},
              error->span.data() ? error->span : span);
}

/// A variable in a cell is defined as that cell, for the whole of its scope.
void Lowerer::OpenScope(const Ast& owner) {
  for (Variable* variable : scopes_.VariablesOf(owner))
    variable->in_cell ? ssa_.Set(variable, Make("cell", {}, owner.span))
                      : ssa_.Set(variable, Ssa::Definition());
}

Node* Lowerer::Load(const Ast& name) {
  Variable* variable = scopes_.Find(name);
  if (!variable || (variable->is_of_class && ssa_.Get(variable).maybe_unbound))
    return Load(globals_->Resolve(name.text), name);
  Node* value = ssa_.Read(variable);
  if (variable->in_cell) return Load(Global(GlobalCell{value}), name);
  return ssa_.Get(variable).maybe_unbound ? Call("core.defined", {value, Text(name.text)}, name.span) : value;
}

Node* Lowerer::Load(const Result<Global>& global, const Ast& use) {
  if (!global.ok()) return Fail(globals_->Explain(global.error(), use.text, scopes_.variables()), use.span);
  return std::visit(
      Overloaded{
          [&](Node* value) { return value; },
          [&](GlobalCell in) {
            SmallVector<Node*> operands{Item(in.cell, 0, use.span), Text(use.text)};
            if (in.holds_module) operands[0] = Call("core.get", operands, use.span);
            if (use.kind == Syntax::kName && !scopes_.Find(use))
              if (Result<Global> builtin = globals_->Resolve(Str("builtin ", use.text)); builtin.ok())
                return Call("live.unless_hidden", {Load(builtin, use), operands[0]}, use.span);
            if (!scopes_.IsLocal(use))
              operands.append({Text("NameError"), Text("the variable '{0}' has no value here")});
            return Call("core.defined", operands, use.span);
          },
          [&](GlobalConstant constant) {
            llvm::SaveAndRestore home(globals_, constant.home);
            return Expression(*constant.value);
          },
          [&](GlobalClass type) { return Call(type.maker, {}, use.span); },
          [&](const LibraryModule& library) { return Const(Name{library.path}); },
          [&](Globals*) { return Unsupported("a module as a value", use.span); },
      },
      *global);
}

void Lowerer::Bind(const Ast& node, StringRef name, Node* value) {
  if (value->name.empty() && isa<Apply>(value)) value->name = module_.Save(name);
  if (name_values_ && node.kind < Syntax::kBlock)
    Call("core.name", {value, Text(name), Text(ssa_.block->function()->name)}, node.span);
  Variable* variable = scopes_.Find(node);
  if (variable && !variable->in_cell) return ssa_.Set(variable, value);
  Result<Global> place = variable ? Global(GlobalCell{ssa_.Read(variable)}) : globals_->Resolve(name);
  // A global without a cell needs no store, since each use resolves it directly, as for an import.
  const auto* in = place.ok() ? std::get_if<GlobalCell>(&*place) : nullptr;
  if (in && in->holds_module)
    Call("core.put", {Item(in->cell, 0, node.span), Text(name), value}, node.span);
  else if (in)
    Call("core.set_item", {in->cell, module_.Int(0), value}, node.span);
}

FuncGraph* Lowerer::NewBlock(StringRef name, Span span) {
  FuncGraph* block = module_.NewBlock(name, ssa_.block);
  block->location = module_.Locate(span);
  return block;
}

void Lowerer::Fork(Node* condition, Span span, ArrayRef<Variable*> variables, function_ref<void(bool)> arm) {
  CheckStack();
  FuncGraph *then = NewBlock("then", span), *otherwise = NewBlock("else", span);
  ssa_.block->SetResult(Call(kSwitch, {condition, then, otherwise}, span));
  auto before = llvm::map_to_vector(variables, [&](Variable* variable) { return ssa_.Get(variable); });
  for (bool holds : {true, false}) {
    for (auto [variable, definition] : llvm::zip(variables, before)) ssa_.Set(variable, definition);
    ssa_.block = holds ? then : otherwise;
    arm(holds);
  }
}

void Lowerer::Choose(Node* condition, Span span, bool has_exits, function_ref<void(bool)> arm,
                     Variable* extra) {
  FuncGraph* fork = ssa_.block;
  SmallVector<Variable*> variables = scopes_.BoundIn(span);
  if (extra) variables.push_back(extra);
  Ssa::Join& end = ssa_.NewJoin(variables, has_exits ? NewBlock("join", span) : nullptr);
  Fork(condition, span, variables, [&](bool holds) {
    arm(holds);
    ssa_.Jump(end, module_.Locate(span));
  });
  ssa_.Enter(end, fork);
}

Node* Lowerer::ChooseValue(Node* condition, Span span, function_ref<Node*(bool)> arm) {
  Variable* result = NewTemporary();
  Choose(condition, span, false, [&](bool holds) { ssa_.Set(result, arm(holds)); }, result);
  return ssa_.Read(result);
}

/// A negation swaps the arms, so that the switch is on the very test that narrows an optional.
std::pair<Node*, bool> Lowerer::Test(const Ast& condition) {
  using enum Syntax;
  if (condition.kind == kUnary && condition.text == "not") {
    auto [test, sense] = Test(*condition[0]);
    return {test, !sense};
  }
  if (condition.kind == kBoolean) return {Boolean(condition, condition.children, true), true};
  if (condition.kind == kCompare && condition.children.size() == 2 && condition[1]->text.starts_with("is"))
    return {Call("core.same", {Expression(*condition[0]), Expression(*(*condition[1])[0])}, condition.span),
            condition[1]->text == "is"};
  Node* value = Expression(condition);
  auto* call = dyn_cast<Apply>(value);
  const Name* callee = call ? call->callee()->literal<Name>() : nullptr;
  bool is_bool = callee && callee->path.starts_with("core.is_");
  return {is_bool ? value : Call("operator.truth", value, condition.span), true};
}

void Lowerer::EmitLoop(Span span, bool has_exits, Variable* extra,
                       function_ref<std::pair<Node*, bool>()> test, Continuation body,
                       Continuation otherwise) {
  FuncGraph* before = ssa_.block;
  SmallVector<Variable*> variables = scopes_.BoundIn(span);
  Ssa::Join& exit = ssa_.NewJoin(variables, has_exits ? NewBlock("done", span) : nullptr);
  if (extra) variables.push_back(extra);
  Ssa::Join& header = ssa_.NewJoin(variables, NewBlock("loop", span));
  ssa_.Jump(header, header.block->location);
  ssa_.Enter(header, before);
  auto [condition, sense] = test();
  Fork(condition, span, variables, [&, sense = sense](bool holds) {
    if (holds != sense) {
      otherwise();
      return ssa_.Jump(exit, header.block->location);
    }
    loops_.push_back({&header, &exit});
    body();
    loops_.pop_back();
    ssa_.Jump(header, header.block->location);
  });
  ssa_.Enter(exit, before);
}

/// `iterators.cursor` gives (more, take, first state). more(state) tests for another item, and take(state)
/// gives it with the next state. The item is unbound where the source, such as a filter, skips one.
void Lowerer::EmitFor(Span span, bool has_exits, const Ast& target, Node* iterable, Continuation body,
                      Continuation otherwise) {
  Span at = target.span;
  Node *cursor = Call("iterators.cursor", iterable, at), *more = Item(cursor, 0, at),
       *take = Item(cursor, 1, at);
  Variable* state = NewTemporary();
  ssa_.Set(state, Item(cursor, 2, at));
  auto test = [&] { return std::pair(Call(more, ssa_.Read(state), at), true); };
  auto trip = [&] {
    Node *taken = Call(take, ssa_.Read(state), at), *item = Item(taken, 0, at);
    ssa_.Set(state, Item(taken, 1, at));
    Fork(Call("core.is_a", {item, Text("unbound")}, at), at, {}, [&](bool skipped) {
      if (skipped) return ssa_.Jump(*loops_.back().header, module_.Locate(at));
      Assign(target, item);
      body();
    });
  };
  EmitLoop(span, has_exits, state, test, trip, otherwise);
}

}  // namespace sorus::python
