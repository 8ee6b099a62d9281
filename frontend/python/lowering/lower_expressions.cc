#include "frontend/python/lowering/lower.h"
#include "ir/checkpoint.h"
#include "llvm/ADT/StringSwitch.h"

namespace sorus::python {
namespace {

using enum Syntax;

bool IsSpread(const Ast* node) { return node->kind == kStarred || node->kind == kDoubleStarred; }

/// Whether a name could be one of the prelude's private ones, such as `_core`.
bool IsInternal(StringRef name) { return name.starts_with('_') && !name.ends_with("__"); }

}  // namespace

std::string BinaryOperator(StringRef symbol, bool in_place) {
  // clang-format off
  StringRef name = llvm::StringSwitch<StringRef>(symbol)
      .Case("+", "add").Case("-", "sub").Case("*", "mul").Case("/", "truediv").Case("//", "floordiv")
      .Case("%", "mod").Case("**", "pow").Case("@", "matmul").Case("<<", "lshift").Case(">>", "rshift")
      .Case("&", "and_").Case("|", "or_").Case("^", "xor")
      .Case("==", "eq").Case("!=", "ne").Case("<", "lt").Case("<=", "le").Case(">", "gt").Default("ge");
  // clang-format on
  return in_place ? Str("operator.i", name.rtrim('_')) : Str("operator.", name);
}

Node* Lowerer::Expression(const Ast& node) {
  CheckStack();
  Span span = node.span;
  switch (node.kind) {
    case kName: return Load(node);
    case kInt:
    case kImaginary:
    case kFloat: return NumberLiteral(node, false);
    case kString: return Text(node.text);
    case kKeywordValue:
      return node.text == "None"  ? Const(None())
             : node.text == "..." ? Const(Ellipsis())
                                  : Const(Number::Bool(node.text == "True"));
    case kFormatString: return FormatString(node);
    case kTuple: return Sequence(node.children, span);
    case kList:
      if (llvm::any_of(node.children, IsSpread))
        return Call("builtins.list", Sequence(node.children, span), span);
      return Make("list",
                  llvm::map_to_vector(node.children, [&](const Ast* item) { return Expression(*item); }),
                  span);
    case kDict: return Dict(node);
    case kUnary:
      if (node.text == "-" && (node[0]->kind == kInt || node[0]->kind == kFloat))
        return NumberLiteral(*node[0], true);
      return Call(node.text == "-"   ? "operator.neg"
                  : node.text == "~" ? "operator.invert"
                  : node.text == "+" ? "operator.pos"
                                     : "operator.not_",
                  Expression(*node[0]), span);
    case kBinary:
      return Call(BinaryOperator(node.text, false), {Expression(*node[0]), Expression(*node[1])}, span);
    case kBoolean: return Boolean(node, node.children, false);
    case kCompare: return Comparisons(Expression(*node[0]), node.children.drop_front(), span);
    case kConditional: {
      auto [condition, sense] = Test(*node[0]);
      return ChooseValue(condition, span, [&, sense = sense](bool holds) {
        return Expression(*node[holds == sense ? 1 : 2]);
      });
    }
    case kNamed: {
      Node* value = Expression(*node[1]);
      Assign(*node[0], value);
      return value;
    }
    case kLambda: return Function(node);
    case kCall: return CallWith(Expression(*node[0]), node);
    case kKeyword: return Make("keyword", {Text(node.text), Expression(*node[0])}, span);
    case kAttribute: return Attribute(node);
    case kSubscript: {
      Node* container = Expression(*node[0]);
      return Call("operator.getitem", {container, Index(container, *node[1])}, span);
    }
    case kSlice: return Index(Const(None()), node);
    case kListComprehension:
    case kDictComprehension:
    case kGenerator: return Comprehension(node);
    case kBytes: return Unsupported("bytes", span);
    case kSet:
    case kSetComprehension: return Unsupported("a set", span);
    case kYield: return Unsupported("'yield'", span);
    case kAwait: return Unsupported("'await'", span);
    default: return Unsupported("this expression", span);
  }
}

Node* Lowerer::Index(Node* container, const Ast& node) {
  if (node.kind == kTuple && llvm::none_of(node.children, IsSpread)) {
    auto index = [&](const Ast* item) { return Index(container, *item); };
    return Call(kMakeTuple, llvm::map_to_vector(node.children, index), node.span);
  }
  if (node.kind != kSlice) return Expression(node);
  auto bound = [&](const Ast* part) {
    Node* value = part ? Expression(*part) : Const(None());
    return isa<Constant>(value) ? value : Call("core.slice_bound", {container, value}, part->span);
  };
  return Make("slice", llvm::map_to_vector(node.children, bound), node.span);
}

Node* Lowerer::NumberLiteral(const Ast& node, bool negated) {
  if (node.kind != kInt) {
    double value = 0;
    node.text.getAsDouble(value);
    if (node.kind == kImaginary) return Const(Number(kPyComplex, Complex<double>{0, value}));
    return Const(Number::Float(negated ? -value : value));
  }
  uint64_t magnitude = 0;
  if (StringRef(node.text.lower()).getAsInteger(0, magnitude) || magnitude > uint64_t{INT64_MAX} + negated)
    return Unsupported("an int that does not fit in 64 bits", node.span);
  return module_.Int(static_cast<int64_t>(negated ? -magnitude : magnitude));
}

/// A tuple of the items, with those of any starred one in its place.
Node* Lowerer::Sequence(ArrayRef<const Ast*> items, Span span) {
  SmallVector<Node*> values;
  for (const Ast* item : items) {
    Node* value = Expression(IsSpread(item) ? *(*item)[0] : *item);
    if (item->kind == kStarred) value = Call("builtins.tuple", value, item->span);
    values.push_back(IsSpread(item) || llvm::none_of(items, IsSpread) ? value
                                                                      : Call(kMakeTuple, value, item->span));
  }
  if (llvm::none_of(items, IsSpread)) return Call(kMakeTuple, values, span);
  values.insert(values.begin(), Const(&kMakeTuple));
  return Call("unpack_call", values, span);
}

Node* Lowerer::Dict(const Ast& node) {
  // The dict is made with its first entries, as far as their keys are plainly distinct.
  ArrayRef<const Ast*> entries = node.children;
  llvm::StringSet<> keys;
  SmallVector<Node*> items;
  while (!entries.empty() && entries[0]->kind == kPair && (*entries[0])[0]->kind == kString &&
         keys.insert((*entries[0])[0]->text).second) {
    const Ast& pair = *entries.consume_front();
    items.append({Expression(*pair[0]), Expression(*pair[1])});
  }
  Node* dict = Make("dict", items, node.span);
  for (const Ast* entry : entries) {
    entry->kind == kPair
        ? Call("dicts.__setitem__", {dict, Expression(*(*entry)[0]), Expression(*(*entry)[1])}, entry->span)
        : Call("dicts.update", {dict, Expression(*(*entry)[0])}, entry->span);
  }
  return dict;
}

/// `as_test` gives only the truth of the result.
Node* Lowerer::Boolean(const Ast& node, ArrayRef<const Ast*> operands, bool as_test) {
  Node* value = as_test ? nullptr : Expression(*operands[0]);
  if (!as_test && operands.size() == 1) return value;
  auto [condition, sense] =
      as_test ? Test(*operands[0]) : std::pair(Call("operator.truth", value, operands[0]->span), true);
  if (operands.size() == 1) return sense ? condition : Call("operator.not_", condition, node.span);
  bool goes_on_if = node.text == "and";
  return ChooseValue(condition, node.span, [&, sense = sense](bool holds) {
    if ((holds == sense) == goes_on_if) return Boolean(node, operands.drop_front(), as_test);
    return as_test ? Const(Number::Bool(!goes_on_if)) : value;
  });
}

Node* Lowerer::Comparisons(Node* left, ArrayRef<const Ast*> rest, Span span) {
  StringRef symbol = rest[0]->text;
  Node* right = Expression(*(*rest[0])[0]);
  Node* result = symbol.starts_with("is") ? Call("core.same", {left, right}, span)
                 : symbol.ends_with("in") ? Call("operator.contains", {right, left}, span)
                                          : Call(BinaryOperator(symbol, false), {left, right}, span);
  if (symbol.contains("not")) result = Call("operator.not_", result, span);
  if (rest.size() == 1) return result;
  return ChooseValue(Call("operator.truth", result, span), span, [&](bool holds) {
    return holds ? Comparisons(right, rest.drop_front(), span) : result;
  });
}

Node* Lowerer::CallWith(Node* callee, const Ast& node) {
  ArrayRef<const Ast*> arguments = node.children.drop_front();
  const Name* name = callee->literal<Name>();
  StringRef path = name ? name->path : "";
  if (Node* proxy = path == "builtins.super" && arguments.empty() ? Super(node.span) : nullptr) return proxy;
  if (path == "collections.namedtuple")
    callee = Call("collections._namedtuple_at",
                  {ModuleName(node.span), RunsOnce() ? NewClassKey("") : Const(None())}, node.span);

  bool spreads = llvm::any_of(arguments, IsSpread);
  SmallVector<Node*> operands;
  for (const Ast* argument : arguments) {
    Node* value = Expression(IsSpread(argument) ? *(*argument)[0] : *argument);
    if (argument->kind == kStarred) value = Call("builtins.tuple", value, argument->span);
    operands.push_back(spreads && !IsSpread(argument) ? Call(kMakeTuple, value, argument->span) : value);
  }
  if (!spreads) return Call(callee, operands, node.span);
  operands.insert(operands.begin(), callee);
  return Call("unpack_call", operands, node.span);
}

/// What a global name stands for, or a chain of attributes that leads through modules.
std::optional<Result<Global>> Lowerer::AsGlobal(const Ast& node) {
  if (node.kind == kName && !scopes_.Find(node)) return globals_->Resolve(node.text);
  std::optional<Result<Global>> owner = node.kind == kAttribute ? AsGlobal(*node[0]) : std::nullopt;
  if (!owner || !owner->ok()) return owner;
  if (auto* const* sibling = std::get_if<Globals*>(&**owner)) return (*sibling)->Resolve(node.text);
  const auto* library = std::get_if<LibraryModule>(&**owner);
  if (!library) return std::nullopt;
  std::string path = Str(library->path, '.', node.text);
  if (IsInternal(node.text) && !ssa_.block->library) return Result<Global>(kUnsupported(path));
  return Result<Global>(Const(Name{path}));
}

Node* Lowerer::Attribute(const Ast& node) {
  if (std::optional<Result<Global>> global = AsGlobal(node)) return Load(*global, node);
  Node* owner = Expression(*node[0]);
  // The library only computes with a dtype, but a user's code could see its byte order.
  if (node.text == "dtype" && !ssa_.block->library) Call("core.require_native", owner, node.span);
  bool may_be_hidden = IsInternal(node.text) && !ssa_.block->library;
  return Call(may_be_hidden ? "reflection.get" : "objects.get", {owner, Text(node.text)}, node.span);
}

Node* Lowerer::FormatString(const Ast& node) {
  SmallVector<Node*> parts;
  for (const Ast* part : node.children) {
    if (part->kind == kString) {
      parts.push_back(Text(part->text));
      continue;
    }
    Node* value = Expression(*(*part)[0]);
    parts.push_back(Call("texts.field",
                         {value, Text(part->text), (*part)[1] ? FormatString(*(*part)[1]) : Text("")},
                         part->span));
  }
  return Call("texts.joined", parts, node.span);
}

}  // namespace sorus::python
