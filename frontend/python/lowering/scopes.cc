#include "frontend/python/lowering/scopes.h"

#include "frontend/python/syntax/lexer.h"
#include "llvm/ADT/SetVector.h"

namespace sorus::python {
namespace {

using enum Syntax;

bool IsComprehension(const Ast* owner) {
  return owner && kListComprehension <= owner->kind && owner->kind <= kGenerator;
}
bool IsFunction(const Ast* owner) {
  return owner && (owner->kind == kFunction || owner->kind == kAsyncFunction || owner->kind == kLambda);
}

}  // namespace

StringRef BoundName(const Ast& alias) { return alias[0] ? alias[0]->text : alias.text.split('.').first; }

Scopes::Scope* Scopes::Open(const Ast& owner, Scope* parent) {
  return owners_[&owner] = &scopes_.emplace_back(Scope{&owner, parent});
}

void Scopes::Bind(const Ast& node, StringRef name, Scope* scope, const char* bound_at, Scope* from) {
  if (scope->owner && !scope->names.contains(name))
    scope->names[name] = scope->variables.emplace_back(
        &variables_.emplace_back(Variable{.name = name, .is_of_class = scope->owner->kind == kClass}));
  mentions_.push_back({&node, name, from ? from : scope, bound_at, from || scope->loops > 0});
}

void Scopes::VisitTarget(const Ast* target, Scope* scope, const char* bound_at) {
  if (!target) return;
  if (target->kind == kName) return Bind(*target, target->text, scope, bound_at);
  if (target->kind != kTuple && target->kind != kList && target->kind != kStarred)
    return Visit(target, scope);
  for (const Ast* part : target->children) VisitTarget(part, scope, bound_at);
}

void Scopes::VisitFunction(const Ast& node, const Ast& parameters, const Ast* body, Scope* scope) {
  Scope* inner = Open(node, scope);
  for (const Ast* parameter : parameters.children) {
    Visit((*parameter)[1], scope);
    if (evaluates_annotations) Visit((*parameter)[0], scope);
    Bind(*parameter, parameter->text, inner, node.span.begin());
  }
  Visit(body, inner);
}

void Scopes::VisitComprehension(const Ast& node, Scope* scope) {
  Scope* inner = Open(node, scope);
  inner->loops = 1;
  for (const Ast* clause : node.children.drop_front()) {
    Visit((*clause)[1], clause == node[1] ? scope : inner);
    VisitTarget((*clause)[0], inner, clause->span.end());
    for (const Ast* condition : clause->children.drop_front(2)) Visit(condition, inner);
  }
  Visit(node[0], inner);
}

void Scopes::Visit(const Ast* node, Scope* scope) {
  if (!node) return;
  const Ast& n = *node;
  const char* end = n.span.end();
  // The children that are targets. The rest are visited as they are.
  size_t first = 0, count = 0;
  switch (n.kind) {
    case kName: return mentions_.push_back({node, n.text, scope, nullptr, false});
    case kLambda: return VisitFunction(n, *n[0], n[1], scope);
    case kFunction:
    case kAsyncFunction:
      Visit(n[0], scope);
      if (evaluates_annotations) Visit(n[2], scope);
      VisitFunction(n, *n[1], n[3], scope);
      return Bind(n, n.text, scope, end);
    case kClass:
      Visit(n[0], scope), Visit(n[1], scope), Visit(n[2], Open(n, scope));
      return Bind(n, n.text, scope, end);
    case kListComprehension:
    case kSetComprehension:
    case kDictComprehension:
    case kGenerator: return VisitComprehension(n, scope);
    case kAlias: return n.text == "*" ? void() : Bind(n, BoundName(n), scope, end);
    case kNamed: {
      Scope* home = scope;
      while (IsComprehension(home->owner)) home = home->parent;
      Visit(n[1], scope);
      return Bind(*n[0], n[0]->text, home, end, scope);
    }
    case kGlobal:
    case kNonlocal:
      for (const Ast* name : n.children) {
        if (!error_ && scope->names.lookup(name->text))
          error_ = kSyntaxError(Str('\'', name->text, "' is bound before this declaration")).At(name->span);
        scope->names[name->text] = nullptr;
        if (n.kind == kNonlocal) scope->nonlocals.insert(name->text), Visit(name, scope);
      }
      return;
    case kAnnotatedAssign:
      // A bare annotation makes a name local to a function, but gives it no value.
      if (n[2] || n[0]->kind != kName || IsFunction(scope->owner)) VisitTarget(n[0], scope, end);
      if (evaluates_annotations && !IsFunction(scope->owner)) Visit(n[1], scope);
      return Visit(n[2], scope);
    case kAugmentedAssign: Visit(n[0], scope), count = 1; break;
    case kAssign: count = n.children.size() - 1; break;
    case kDelete: count = n.children.size(); break;
    case kFor:
    case kCase:
    case kTypeAlias: count = 1; break;
    case kWithItem:
    case kHandler: first = count = 1; break;
    default: break;
  }
  bool is_loop = n.kind == kFor || n.kind == kWhile;
  scope->loops += is_loop;
  size_t before = mentions_.size();
  for (auto [i, child] : llvm::enumerate(n.children))
    first <= i&& i < first + count ? VisitTarget(child, scope, end) : Visit(child, scope);
  scope->loops -= is_loop;
  for (const Mention& mention : ArrayRef(mentions_).drop_front(n.kind == kDelete ? before : mentions_.size()))
    if (Variable* variable = scope->names.lookup(mention.name); variable && mention.bound_at)
      variable->is_deleted = true;
}

void Scopes::Resolve() {
  struct History {
    int bindings = 0;
    const char* bound_at = nullptr;
    const char* first_capture = nullptr;
  };
  llvm::DenseMap<Variable*, History> histories;
  for (const Mention& mention : mentions_) {
    Variable* variable = nullptr;
    bool in_function = false, in_generator = false, is_nonlocal = false;
    Scope* scope = mention.scope;
    for (; scope->owner; scope = scope->parent) {
      // The names of a class are not seen from the scopes inside it.
      auto found = scope->names.find(mention.name);
      if (found != scope->names.end() && (scope == mention.scope || scope->owner->kind != kClass)) {
        if (variable = found->second; variable || !scope->nonlocals.contains(mention.name)) break;
        is_nonlocal = true;
      }
      in_function |= IsFunction(scope->owner);
      in_generator |= scope->owner->kind == kGenerator;
    }
    if (!variable) {
      if (is_nonlocal && !is_nested && !error_)
        error_ = kSyntaxError(Str("no enclosing function has a variable '", mention.name, '\''))
                     .At(mention.node->span);
      globals.insert(mention.name);
      if (!mention.bound_at && !in_function && !in_generator) eager_reads.insert(mention.name);
      if (mention.bound_at)
        bindings.insert(bindings.end(), mention.repeats || mention.scope->owner ? 2 : 1, mention.name);
      continue;
    }
    resolved_[mention.node] = variable;
    if (variable->is_of_class && !mention.bound_at && !histories[variable].bindings)
      globals.insert(mention.name);
    History& history = histories[variable];
    bool captured = in_function || in_generator;
    if (captured) captured_.insert(mention.node);
    if (mention.bound_at) {
      history.bindings += mention.repeats || captured ? 2 : 1;
      history.bound_at = mention.bound_at;
      stores_.emplace_back(mention.node->span.begin(), variable);
    }
    if (captured && (!history.first_capture || mention.node->span.begin() < history.first_capture))
      history.first_capture = mention.node->span.begin();
  }
  // A closure can take the value itself only if that is final by the time the closure is made.
  for (auto [variable, history] : histories)
    variable->in_cell =
        history.first_capture && (history.bindings != 1 || history.first_capture < history.bound_at);
  llvm::sort(stores_, llvm::less_first());
}

Status Scopes::Analyse(const Ast& root) {
  Visit(&root, &scopes_.emplace_back(Scope{}));
  Resolve();
  return error_ ? Status(*error_) : Ok();
}

SmallVector<Variable*> Scopes::BoundIn(Span span) const {
  llvm::SmallSetVector<Variable*, 8> bound;
  auto store = llvm::partition_point(stores_, [&](auto each) { return each.first < span.begin(); });
  for (; store != stores_.end() && store->first < span.end(); ++store)
    if (!store->second->in_cell) bound.insert(store->second);
  return SmallVector<Variable*>(bound.getArrayRef());
}

}  // namespace sorus::python
