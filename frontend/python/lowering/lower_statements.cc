#include "frontend/python/lowering/lower.h"
#include "frontend/python/prelude.h"

namespace sorus::python {
namespace {

using enum Syntax;

/// Whether a statement may leave by `return`, or by a `break` or `continue` of a loop around it.
bool HasExits(const Ast* node, bool in_loop = false) {
  if (!node) return false;
  switch (node->kind) {
    case kReturn: return true;
    case kBreak:
    case kContinue: return !in_loop;
    case kFor:
    case kWhile: return HasExits(node->children.end()[-2], true) || HasExits(node->children.back(), in_loop);
    case kIf:
    case kWith:
    case kBlock:
      return llvm::any_of(node->children, [&](const Ast* child) { return HasExits(child, in_loop); });
    default: return false;
  }
}

}  // namespace

void Lowerer::Statements(const Ast* block) {
  for (const Ast* statement : block ? block->children : ArrayRef<const Ast*>())
    if (ssa_.block) Statement(*statement);
}

void Lowerer::Return(Node* value) { std::exchange(ssa_.block, nullptr)->SetResult(value); }

void Lowerer::Statement(const Ast& node) {
  switch (node.kind) {
    case kExpression: Expression(*node[0]); return;
    case kAssign: {
      Node* value = Expression(*node.children.back());
      for (const Ast* target : node.children.drop_back()) Assign(*target, value);
      return;
    }
    case kAugmentedAssign: return AugmentedAssign(node);
    case kAnnotatedAssign:
      if (node[2]) return Assign(*node[0], Expression(*node[2]));
      // `a[f()]: int` evaluates `a` and `f()`.
      for (const Ast* part : node[0]->children) Expression(*part);
      return;
    case kReturn: return Return(node[0] ? Expression(*node[0]) : Const(None()));
    case kBreak: return ssa_.Jump(*loops_.back().exit, module_.Locate(node.span));
    case kContinue: return ssa_.Jump(*loops_.back().header, module_.Locate(node.span));
    case kDelete:
      for (const Ast* target : node.children) Delete(*target);
      return;
    case kRaise: return Raise(node);
    case kAssert: {
      auto [condition, sense] = Test(*node[0]);
      auto no_message = [&] { return Call("exceptions.no_assertion_message", {}, node.span); };
      if (!node[1] && sense)
        return void(Call(kCheck, {condition, Text("AssertionError"), no_message()}, node.span));
      return Choose(condition, node.span, false, [&, sense = sense](bool holds) {
        if (holds == sense) return;
        Node* message = node[1] ? Expression(*node[1]) : no_message();
        Return(Call("exceptions.fail_assertion", message, node.span));
      });
    }
    case kImport:
    case kImportFrom:
      for (const Ast* alias : node.children) {
        if (alias->text == "*") continue;
        Result<Global> place = scopes_.Find(*alias) ? Global() : globals_->Resolve(BoundName(*alias));
        if (scopes_.Find(*alias) || (place.ok() && std::holds_alternative<GlobalCell>(*place)))
          Bind(*alias, BoundName(*alias), Load(globals_->Import(node, *alias), *alias));
      }
      return;
    case kIf: {
      auto [condition, sense] = Test(*node[0]);
      return Choose(condition, node.span, HasExits(&node),
                    [&, sense = sense](bool holds) { Statements(node[holds == sense ? 1 : 2]); });
    }
    case kWhile:
      return EmitLoop(
          node.span, HasExits(&node), nullptr, [&] { return Test(*node[0]); }, [&] { Statements(node[1]); },
          [&] { Statements(node[2]); });
    case kFor:
      return EmitFor(
          node.span, HasExits(&node), *node[0], Expression(*node[1]), [&] { Statements(node[2]); },
          [&] { Statements(node[3]); });
    case kFunction:
    case kAsyncFunction:
    case kClass: return Bind(node, node.text, Definition(node));
    case kWith:
      for (const Ast* item : node.children.drop_back()) {
        Node* value = Call("python.enter", Expression(*(*item)[0]), item->span);
        if ((*item)[1]) Assign(*(*item)[1], value);
      }
      return Statements(node.children.back());
    case kTry: Unsupported("a 'try' statement", node.span); return;
    case kMatch: Unsupported("a 'match' statement", node.span); return;
    default: return;  // Declarations and `pass`.
  }
}

void Lowerer::Assign(const Ast& target, Node* value) {
  switch (target.kind) {
    case kName: return Bind(target, target.text, value);
    case kAttribute:
      Call("objects.put", {Expression(*target[0]), Text(target.text), value}, target.span);
      return;
    case kSubscript: {
      Node* container = Expression(*target[0]);
      Call("operator.setitem", {container, Index(container, *target[1]), value}, target.span);
      return;
    }
    default: break;
  }
  int64_t count = std::ssize(target.children);
  int64_t star = llvm::find_if(target.children, [](const Ast* part) { return part->kind == kStarred; }) -
                 target.children.begin();
  Node* items = star == count ? Call("iterators.unpack", {value, module_.Int(count)}, target.span)
                              : Call("iterators.unpack_star",
                                     {value, module_.Int(star), module_.Int(count - star - 1)}, target.span);
  for (int64_t i = 0; i < count; ++i)
    Assign(i == star ? *(*target[i])[0] : *target[i], Item(items, i, target.span));
}

void Lowerer::AugmentedAssign(const Ast& node) {
  const Ast& target = *node[0];
  auto update = [&](Node* old) {
    return Call(BinaryOperator(node.text, true), {old, Expression(*node[1])}, node.span);
  };
  if (target.kind == kName) return Bind(target, target.text, update(Load(target)));
  bool is_item = target.kind == kSubscript;
  Node *object = Expression(*target[0]), *key = is_item ? Index(object, *target[1]) : Text(target.text);
  Node* updated = update(Call(is_item ? "operator.getitem" : "objects.get", {object, key}, target.span));
  Call(is_item ? "operator.setitem" : "objects.put", {object, key, updated}, node.span);
}

void Lowerer::Delete(const Ast& target) {
  if (target.kind == kName) {
    Load(target);
    Variable* variable = scopes_.Find(target);
    // Deleting a global uncovers the builtin of the same name.
    if (std::string builtin = Str("builtins.", target.text); !variable && PreludeDefines(builtin)) {
      if (function_) return void(Unsupported("deleting a global that hides a builtin", target.span));
      return Bind(target, target.text, Const(Name{builtin}));
    }
    return variable && !variable->in_cell ? ssa_.Set(variable, Ssa::Definition())
                                          : Bind(target, target.text, Call("core.unbound", {}, target.span));
  }
  if (target.kind == kSubscript) {
    Call("python.delitem", {Expression(*target[0]), Expression(*target[1])}, target.span);
  } else if (target.kind == kAttribute) {
    Unsupported("deleting an attribute", target.span);
  } else {
    for (const Ast* part : target.children) Delete(*part);
  }
}

/// A global that is unsupported, as `json.JSONDecodeError` is, stops only the runs that would raise it.
Node* Lowerer::ExceptionClass(const Ast& node) {
  const Ast* root = &node;
  while (root->kind == kAttribute) root = (*root)[0];
  if (root->kind != kName || scopes_.Find(*root) || (root == &node && IsBuiltin(node.text)))
    return Expression(node);
  FuncGraph* find = module_.NewFunction("exception", ssa_.block);
  find->location = module_.Locate(node.span);
  Inside(find, [&] { Return(Expression(node)); });
  return Call("exceptions.if_reached", find, node.span);
}

void Lowerer::Raise(const Ast& node) {
  if (!node[0]) return Return(Unsupported("'raise' without an exception", node.span));
  const Ast& exception = *node[0];
  SmallVector<Node*, 2> operands{exception.kind == kCall ? CallWith(ExceptionClass(*exception[0]), exception)
                                                         : ExceptionClass(exception)};
  if (node[1]) operands.push_back(Expression(*node[1]));
  Return(Call("exceptions.throw", operands, node.span));
}

}  // namespace sorus::python
