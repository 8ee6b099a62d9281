#include "frontend/python/syntax/validate.h"

#include <optional>
#include <string>
#include <utility>

#include "frontend/python/syntax/lexer.h"
#include "llvm/ADT/DenseSet.h"

namespace sorus::python {
namespace {

using enum Syntax;

/// What encloses a node, as far as the nearest function or class.
struct Context {
  bool top_level = false;
  bool function = false;
  bool async = false;
  bool loop = false;
  bool comprehension = false;
};

std::string Describe(const Ast* node) {
  switch (node->kind) {
    case kInt:
    case kFloat:
    case kImaginary:
    case kString:
    case kBytes:
    case kFormatString:
    case kSet:
    case kDict: return "a literal";
    case kKeywordValue: return Str("'", node->text, "'");
    case kCall: return "a function call";
    case kCompare: return "a comparison";
    case kTuple: return "a tuple";
    case kList: return "a list";
    case kStarred: return "a starred expression";
    default: return "an expression";
  }
}

bool IsSingleTarget(const Ast* node) {
  return node->kind == kName || node->kind == kAttribute || node->kind == kSubscript;
}

class Validator {
 public:
  void Visit(const Ast* node, Context context) {
    if (!node) return;
    Check(node, context);
    ArrayRef<const Ast*> children = node->children;
    switch (node->kind) {
      case kFunction:
      case kAsyncFunction:
      case kLambda:
      case kClass:
        VisitAll(children.drop_back(), context);
        return Visit(children.back(),
                     {.function = node->kind != kClass, .async = node->kind == kAsyncFunction});
      case kWhile:
      case kFor: {
        Context body = context;
        body.loop = true;
        VisitAll(children.drop_back(2), context);
        Visit(children[children.size() - 2], body);
        return Visit(children.back(), context);
      }
      case kListComprehension:
      case kSetComprehension:
      case kDictComprehension:
      case kGenerator: return VisitComprehension(node, context);
      case kTuple:
      case kList:
      case kSet:
      case kCall:
      case kVariadic:
        for (const Ast* child : children)
          Visit(child && child->kind == kStarred ? (*child)[0] : child, context);
        return;
      default: return VisitAll(children, context);
    }
  }

  Status status() const { return error_ ? Status(*error_) : Ok{}; }

 private:
  void Fail(const Ast* node, const std::string& message) {
    if (!error_) error_ = kSyntaxError(message).At(node->span);
  }

  void VisitAll(ArrayRef<const Ast*> nodes, Context context) {
    for (const Ast* node : nodes) Visit(node, context);
  }

  /// The first iterable is evaluated outside. A generator expression may be asynchronous anywhere.
  void VisitComprehension(const Ast* node, Context outer) {
    Context inner{.async = outer.async || node->kind == kGenerator, .comprehension = true};
    const Ast* first = (*node)[1];
    Visit((*node)[0], inner);
    Check(first, inner);
    for (auto [index, child] : llvm::enumerate(first->children)) Visit(child, index == 1 ? outer : inner);
    VisitAll(node->children.drop_front(2), inner);
  }

  void Check(const Ast* node, Context context) {
    auto require = [&](bool holds, const char* message) {
      if (!holds) Fail(node, message);
    };
    switch (node->kind) {
      case kStarred: return Fail(node, "cannot use a starred expression here");
      case kBreak: return require(context.loop, "'break' outside a loop");
      case kContinue: return require(context.loop, "'continue' outside a loop");
      case kReturn: return require(context.function, "'return' outside a function");
      case kAwait: return require(context.async, "'await' outside an async function");
      case kNonlocal: return require(!context.top_level, "'nonlocal' outside a function");
      case kAlias:
        return require(context.top_level || node->text != "*", "'import *' inside a function or a class");
      case kYield:
        require(!context.comprehension, "'yield' inside a comprehension");
        require(context.function, "'yield' outside a function");
        return require(!context.async || node->text.empty(), "'yield from' inside an async function");
      case kWith:
        return require(context.async || node->text.empty(), "'async with' outside an async function");
      case kFor:
      case kClause:
        require(context.async || node->text.empty(), "'async for' outside an async function");
        return CheckTarget((*node)[0]);
      case kWithItem:
        if ((*node)[1]) CheckTarget((*node)[1]);
        return;
      case kAssign:
        for (const Ast* target : node->children.drop_back()) CheckTarget(target);
        return;
      case kAugmentedAssign:
        if (!IsSingleTarget((*node)[0]))
          Fail((*node)[0], Str("cannot assign to ", Describe((*node)[0]), " with '", node->text, "='"));
        return;
      case kAnnotatedAssign:
        if (!IsSingleTarget((*node)[0])) Fail((*node)[0], Str("cannot annotate ", Describe((*node)[0])));
        return;
      case kDelete: return CheckDeleted(node->children);
      case kCall: return CheckArguments(node->children.drop_front());
      case kClass: return CheckArguments((*node)[1]->children);
      case kParameters: return CheckParameters(node->children);
      default: return;
    }
  }

  void CheckTarget(const Ast* target) {
    if (IsSingleTarget(target)) return;
    if (target->kind == kStarred) return Fail(target, "a starred target must be in a list or a tuple");
    if (target->kind != kTuple && target->kind != kList)
      return Fail(target, Str("cannot assign to ", Describe(target)));
    bool starred = false;
    for (const Ast* item : target->children) {
      if (item->kind == kStarred && std::exchange(starred, true))
        Fail(item, "only one target can be starred");
      CheckTarget(item->kind == kStarred ? (*item)[0] : item);
    }
  }

  void CheckDeleted(ArrayRef<const Ast*> targets) {
    for (const Ast* target : targets) {
      if (target->kind == kTuple || target->kind == kList)
        CheckDeleted(target->children);
      else if (!IsSingleTarget(target))
        Fail(target, Str("cannot delete ", Describe(target)));
    }
  }

  void CheckArguments(ArrayRef<const Ast*> arguments) {
    llvm::DenseSet<StringRef> keywords;
    bool unpacked_keywords = false;
    for (const Ast* argument : arguments) {
      if (argument->kind == kKeyword) {
        if (!keywords.insert(argument->text).second)
          Fail(argument, Str("the keyword argument '", argument->text, "' is repeated"));
      } else if (argument->kind == kDoubleStarred) {
        unpacked_keywords = true;
      } else if (unpacked_keywords) {
        Fail(argument, "a positional argument cannot follow '**' unpacking");
      } else if (!keywords.empty() && argument->kind != kStarred) {
        Fail(argument, "a positional argument cannot follow a keyword argument");
      }
    }
  }

  void CheckParameters(ArrayRef<const Ast*> parameters) {
    llvm::DenseSet<StringRef> names;
    bool defaults = false;
    for (const Ast* parameter : parameters) {
      if (!names.insert(parameter->text).second)
        Fail(parameter, Str("duplicate parameter '", parameter->text, "'"));
      if (parameter->kind != kPositionalOnly && parameter->kind != kOrdinary) continue;
      if ((*parameter)[1])
        defaults = true;
      else if (defaults)
        Fail(parameter, "a parameter without a default cannot follow one with a default");
    }
  }

  std::optional<Error> error_;
};

}  // namespace

Status Validate(const Ast* block) {
  Validator validator;
  validator.Visit(block, {.top_level = true});
  return validator.status();
}

}  // namespace sorus::python
