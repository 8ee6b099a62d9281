#include "abstract/builders/builder.h"

#include "abstract/types/symbols.h"
#include "ir/limits.h"
#include "llvm/ADT/SetVector.h"

namespace sorus {
namespace {

constexpr Diag<Type, size_t> kNoSuchItem{"wrong-operand", "there is no item {1} in {0}"};
constexpr Diag<Type> kNoItems{"wrong-operand", "{0} has no known number of items"};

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

Apply* GraphBuilder::Emit(Node* callee, ArrayRef<Node*> operands, Type type) {
  SORUS_ASSERT(graph_, "a builder has a place for its nodes");
  SORUS_ASSERT(!llvm::is_contained(operands, nullptr), "each operand is a node");
  Apply* apply = module_.NewApply(callee, operands, location);
  apply->type = type;
  graph_->Insert(apply, next_);
  return apply;
}

Apply* GraphBuilder::Emit(const Primitive& primitive, ArrayRef<Node*> operands, Type type) {
  return Emit(module_.Const(&primitive), operands, type);
}

Node* GraphBuilder::Call(const Primitive& primitive, ArrayRef<Node*> operands) {
  for (Node* operand : operands) {
    SORUS_ASSERT(operand && operand->type, "each operand is a typed node");
    if (isa<OpDef>(primitive) && operand->type->rank() > limits::kRank) throw limits::RankError();
  }
  SmallVector<Node*, 8> actual(operands);
  auto symbolise = [&](size_t i) { actual[i] = Size(Symbolise(actual[i])); };
  InferContext cx(context_, primitive, actual, symbolise);
  Type type = Must(Infer(cx, nullptr));
  if (isa<OpDef>(primitive) && type->rank() > limits::kRank) throw limits::RankError();
  for (const Requirement& requirement : cx.requirements) Enforce(requirement);
  if (isa<OpDef>(primitive) && llvm::is_contained(type->shape(), Dim::Unknown())) throw SizeTooLarge();
  bool reads_item = llvm::is_contained({&kListGet, &kRefLoad, &kRefTake}, &primitive);
  return Emit(primitive, actual, reads_item ? NameSizes(context_, type) : type);
}

Node* GraphBuilder::Call(Node* /*function*/, ArrayRef<Node*> /*operands*/) {
  throw kUnsupported("a call of a function in a graph that has been analysed");
}

Node* GraphBuilder::Compute(StringRef op, ArrayRef<Node*> operands) {
  const OpDef* found = context_.operators.lookup(op);
  if (!found) throw kUnsupported(Str("the operator ", op));
  return Call(*found, operands);
}

Node* GraphBuilder::Size(Dim dim, NumberType type) {
  if (dim.is_unknown()) throw SizeTooLarge();
  return dim.constant() ? Const(Number(type, dim.offset())) : Emit(kSize, {}, context_.Scalar(type, dim));
}

Node* GraphBuilder::Cast(Node* value, NumberType type) {
  SORUS_ASSERT(value, "each operand is a node");
  if (value->type->number_type() == type) return value;
  const auto* constant = value->literal<Number>();
  // Only the operator knows what becomes of a float that an integer cannot hold.
  if (!constant || (IsInexact(constant->dtype()) && IsInteger(type.dtype)))
    return Compute("cast", {value, Const(type)});
  return Const(
      VisitDType(constant->dtype(), [&](auto zero) { return Number(type, constant->As<decltype(zero)>()); }));
}

Node* GraphBuilder::Make(Compound compound, ArrayRef<Node*> items) {
  if (compound == Compound::kTuple) return Tuple(items);
  Nodes operands{Text(NameOf(compound))};
  llvm::append_range(operands, items);
  return Call("core.make", operands);
}

Node* GraphBuilder::Item(Node* aggregate, size_t index) {
  SORUS_ASSERT(aggregate, "each operand is a node");
  if (index >= aggregate->type->items().size()) throw kNoSuchItem(aggregate->type, index);
  return ReadItem(aggregate, index);
}

Node* GraphBuilder::ReadItem(Node* aggregate, size_t index) {
  return Emit(kTupleGetItem, {aggregate, Int(index)}, aggregate->type->item(index));
}

Nodes GraphBuilder::Items(Node* aggregate) {
  SORUS_ASSERT(aggregate, "each operand is a node");
  if (!aggregate->type->is_aggregate()) throw kNoItems(aggregate->type);
  Nodes items;
  for (size_t i = 0; i < aggregate->type->items().size(); ++i) items.push_back(ReadItem(aggregate, i));
  return items;
}

Dim GraphBuilder::Symbolise(Node* integer, int depth) {
  if (!integer->type->value().is_unknown()) return integer->type->value();
  for (const Use& use : integer->uses())
    if (Apply* bind = MatchApply(use.user(), kBind); bind && bind->parent() == integer->parent())
      return bind->type->value();

  // Linear arithmetic is looked through, so that x[i:i + 2] has two elements where it has room.
  auto* apply = dyn_cast<Apply>(integer);
  const OpDef* op = OperatorOf(integer);
  if (depth > 0 && op && op->scalar && apply->operand(0)->type->is_scalar() &&
      apply->operand(0)->type->dtype() == DType::kI64 &&
      (integer->type->number_type().weak || op->scalar == ScalarOp::kCast)) {
    auto operand = [&](size_t i) { return Symbolise(apply->operand(i), depth - 1); };
    Dim value = Dim::Unknown();
    switch (*op->scalar) {
      case ScalarOp::kCast: value = operand(0); break;
      case ScalarOp::kNegative: value = -operand(0); break;
      case ScalarOp::kAdd: value = operand(0), value += operand(1); break;
      case ScalarOp::kSubtract: value = operand(0), value += -operand(1); break;
      case ScalarOp::kMultiply: {
        Dim left = operand(0), right = operand(1);
        value = left * right;
        if (checks_products && !value.is_unknown()) CheckProduct(left, right);
        break;
      }
      default: break;
    }
    if (!value.is_unknown()) return value;
  }

  FuncGraph::Body& body = integer->parent()->body();
  auto next = apply ? std::next(apply->getIterator()) : body.begin();
  Apply* bind = module_.NewApply(Const(&kBind), integer, integer->location);
  Dim symbol = apply && apply->is(kListLength) ? context_.dims().Fresh() : context_.dims().Fresh("$", {});
  bind->type = context_.Scalar(integer->type->number_type(), symbol);
  integer->parent()->Insert(bind, next == body.end() ? nullptr : &*next);
  sources_[symbol.symbol()] = integer;
  return symbol;
}

void GraphBuilder::CheckProduct(Dim a, Dim b) {
  constexpr double kLimit = 0x1p63;
  auto bound = [](Dim x) {
    return std::max(std::abs(static_cast<double>(x.range().low)),
                    std::abs(static_cast<double>(x.range().high)));
  };
  if (bound(a) * bound(b) <= kLimit) return;
  Node* product = Compute("multiply", {Cast(Size(a), kPyFloat), Cast(Size(b), kPyFloat)});
  Node* fits = Compute("less", {Compute("abs", product), Const(Number::Float(kLimit))});
  Call(kCheck, {fits, Text("OverflowError"), Text("the size does not fit in a 64-bit int")});
}

namespace {

/// Replaces a size wherever it is a whole axis of a type in a message. Gives whether it was anywhere.
bool ReplaceSize(std::string& message, const std::string& size, const std::string& replacement) {
  bool found = false;
  for (size_t at = message.find(size, 1); at != std::string::npos; at = message.find(size, at + 1)) {
    StringRef before = StringRef(message).take_front(at).rtrim(' '),
              after = StringRef(message).drop_front(at + size.size());
    bool is_in_call = before.count('(') != before.count(')');
    if (is_in_call || !(before.ends_with("[") || before.ends_with(",")) ||
        !(after.starts_with("]") || after.starts_with(",")))
      continue;
    message.replace(at, size.size(), replacement);
    found = true;
  }
  return found;
}

}  // namespace

void GraphBuilder::Enforce(const Requirement& requirement) {
  Node* condition = nullptr;
  std::string message = requirement.message;
  Nodes values;
  llvm::SmallSetVector<const Atom*, 4> symbols;
  for (const Comparison& comparison : requirement.any_of) {
    StringRef op = comparison.relation == Comparison::Relation::kEqual ? "equal" : "less_equal";
    Node *left = Size(comparison.left), *right = Size(comparison.right), *holds = Compute(op, {left, right});
    condition = condition ? Compute("or", {condition, holds}) : holds;
    for (auto [side, value] : {std::pair(comparison.left, left), std::pair(comparison.right, right)}) {
      bool is_local = false;
      ForEachSymbol(side, [&](const Atom& symbol) {
        symbols.insert(&symbol);
        is_local |= symbol.is_local();
      });
      // The user never named a local symbol, so such a size is shown as a number.
      if (is_local && ReplaceSize(message, Str(side), Str('{', values.size(), '}'))) values.push_back(value);
    }
  }
  symbols.remove_if(
      [&](const Atom* symbol) { return symbol->is_local() && !StringRef(message).contains(symbol->name); });
  for (auto [i, symbol] : llvm::enumerate(symbols)) {
    message += Str(i ? ", " : ", where ", symbol->name, " = {", values.size(), '}');
    values.push_back(Size(symbol->self));
  }
  Nodes operands{condition, Text("ValueError"), Text(message)};
  operands.append(values);
  Call(kCheck, operands);
}

Constant* Fold(Module& module, const Primitive& primitive, ArrayRef<Node*> operands, Type type) {
  if (primitive.effect == Effect::kOrdered) return nullptr;
  if (type->literal()) return module.Const(*type->literal());
  const auto* op = dyn_cast<OpDef>(&primitive);
  if (!op || !op->scalar || !type->is_scalar()) return nullptr;
  SmallVector<Datum, 3> values;
  for (Node* operand : operands) {
    if (!operand->type->literal()) return nullptr;
    const auto* number = operand->type->literal<Number>();
    values.push_back(number ? Datum(*number) : Datum());
  }
  Datum out = Number(type->number_type());
  return op->eval(out, values).ok() ? module.Const(*out.number()) : nullptr;
}

}  // namespace sorus
