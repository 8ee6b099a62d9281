#include "abstract/engine/calls/tracing.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/operators/contents.h"
#include "ir/blocks.h"

namespace sorus::engine {
namespace {

constexpr Diag<Dim> kNegativeSize{"negative-size", "a size cannot be {0}", "ValueError"};

/// Thrown where the path raises or never returns.
struct Ended {};

/// Turns a tracer's exceptions into the engine's results: an Error, or null for a path that has ended.
Result<Val> Catch(function_ref<Val()> work) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (Ended) {
    return nullptr;
  }
}

Status StatusOf(const Result<Val>& result) { return result.ok() ? Status(Ok()) : result.error(); }

/// Sizes are followed through i32 as if it had no bounds, so a run must stop where one would wrap around.
void CheckNarrowed(Tracer& t, const Node* folded) {
  if (!folded->type->is_numeric() || folded->type->dtype() != DType::kI32 || isa<Constant>(folded)) return;
  std::optional<int64_t> count = Product(folded->type->shape()).constant();
  if (!count || *count > kSmallArray) return;
  auto require = [&](Dim low, Dim high) {
    if (ProvablyAtMost(low, high)) return;
    Node* holds = t.Call(*t.types().operators.lookup("less_equal"), {t.Size(low), t.Size(high)});
    t.Call(kCheck, {holds, t.Text(kRefusal), t.Text("unsupported: a size that does not fit in int32")});
  };
  for (int64_t i = 0; i < *count; ++i) {
    Dim value = ElementValue(folded, i);
    if (value.is_unknown()) continue;
    require(INT32_MIN, value);
    require(value, INT32_MAX);
  }
}

}  // namespace

Result<Val> Tracing::Run(const TracedFunction& function, ArrayRef<Val> arguments) {
  return Catch([&] {
    Nodes nodes = ToNodes(arguments);
    return ToValue(is_shape_only() && !typed.graph()->is_block() ? TraceOnce(function, nodes)
                                                                 : function.Trace(*this, nodes));
  });
}

/// Traces a function only once for the same argument types, since a model's layers repeat and a shape-only
/// analysis needs only the type of a large result. The first call has emitted the checks.
Node* Tracing::TraceOnce(const TracedFunction& function, ArrayRef<Node*> arguments) {
  SmallVector<const void*, 16> key{&function};
  for (const Node* node : arguments)
    key.push_back(IsOnlyAType(node) ? static_cast<const void*>(node->type) : node);
  if (Type known = repeated_layers_.lookup(key)) return typed.Emit(kUndefined, {}, known);
  uint32_t old_symbols = types().dims().watermark();
  size_t warnings = e_.warnings.size();
  Node* result = function.Trace(*this, arguments);
  if (IsOnlyAType(result) && result->type->newest_local() <= old_symbols && e_.warnings.size() == warnings)
    repeated_layers_[ArrayRef(key).copy(keys_)] = result->type;
  return result;
}

Node* Tracing::ToNode(Val value) {
  if (!value) throw Ended();
  if (value->is_leaf() && !GraphOf(value)) return value->node;
  Val content = Must(e_.heap.Load(value));
  if (value->is_array()) return content->node;
  Node* stand_in = typed.module().NewApply(nullptr, {}, nullptr);
  stand_in->type = Must(TypeOf(e_.heap, value));
  stand_ins_[stand_in] = value->is(Compound::kList) ? content : value;
  return stand_in;
}

Nodes Tracing::ToNodes(ArrayRef<Val> values) {
  return Nodes(llvm::map_range(values, [&](Val value) { return ToNode(value); }));
}

/// Each value has one form, so that a join makes no needless union: a tensor of rank 0 is a scalar, and no
/// scalar is weak.
Val Tracing::ToValue(Node* node) {
  Type type = node->type;
  if (type->is_tensor() && type->rank() > 0) return e_.heap.Array(e_.heap.Leaf(node));
  if (type->is_tensor()) return e_.heap.Leaf(ReadElement(typed, node, 0));
  if (type->is_scalar()) return e_.heap.Leaf(Must(typed.Cast(node, {type->dtype()})));
  Val value = stand_ins_.lookup(node);
  if (!value) return e_.heap.Leaf(node);
  return type->is_list() || type->is(Compound::kList) ? e_.heap.Container(Compound::kList, value) : value;
}

Vals Tracing::ToValues(ArrayRef<Node*> nodes) {
  return Vals(llvm::map_range(nodes, [&](Node* node) { return ToValue(node); }));
}

Node* Tracing::Size(Dim dim) {
  if (dim.is_unknown()) throw kUnsupported("a size that overflows 64 bits, or whose expression is too large");
  return dim.constant() ? Int(dim.offset()) : typed.Size(dim);
}

Node* Tracing::Call(Node* callee, ArrayRef<Node*> operands) {
  return ToNode(Must(e_.CallInline(ToValue(callee), ToValues(operands))));
}

Node* Tracing::Call(const Primitive& primitive, ArrayRef<Node*> operands) {
  if (&primitive == &kCheck && operands[0]->integer() != 0) {
    if (operands[0]->integer()) return Const(None());
    auto* check = cast<Apply>(Must(typed.Call(kCheck, operands)));
    Learn(*check);
    return check;
  }
  if (!isa<OpDef>(primitive)) return Call(Const(&primitive), operands);
  auto* apply = cast<Apply>(Must(typed.Call(primitive, operands)));
  Node* folded = Fold(typed.module(), primitive, operands, apply->type);
  if (!folded) folded = FoldContents(typed, *apply, [&](Dim dim) { return !KnownSize(dim).is_unknown(); });
  if (folded && folded != apply && apply->unused()) apply->Erase();
  if (folded && !is_shape_only()) CheckNarrowed(*this, folded);
  return folded ? folded : apply;
}

Node* Tracing::Call(StringRef path, ArrayRef<Node*> operands) {
  if (path == "core.copy") return operands[0];
  Val callee = Must(e_.Lookup(path));
  if (const MetaFuncGraph* meta = e_.MetaGraphOf(callee)) return Must(meta->Generate(*this, operands));
  return ToNode(Must(e_.CallInline(callee, ToValues(operands))));
}

/// A shape-only analysis describes only the runs that succeed, so it may take for granted a bound that they
/// all check.
void Tracing::Learn(const Apply& check) {
  constexpr int kMaxLearned = 32;
  const OpDef* test = OperatorOf(check.operand(0));
  if (!is_shape_only() || typed.graph()->is_block() || !test || test->scalar != ScalarOp::kLessEqual ||
      !IsRequirement(check))
    return;
  const auto& sides = *cast<Apply>(check.operand(0));
  Dim slack = sides.operand(1)->type->value() - sides.operand(0)->type->value();
  const Atom* symbol = slack.is_unknown() ? nullptr : (slack - slack.offset()).symbol();
  if (symbol && !symbol->is_local() && ++learned_ <= kMaxLearned)
    types().dims().Assume(*symbol, {.low = (-Dim(slack.offset())).offset()});
}

Node* Tracing::Changed(StringRef path, ArrayRef<Node*> operands) {
  Vals values = ToValues(operands);
  return ToNode(Must(e_.Call(Must(e_.Lookup(path)), values)) ? values[0] : nullptr);
}

Node* Tracing::If(Node* condition, function_ref<Node*(bool)> arm) {
  if (std::optional<int64_t> known = condition->integer()) return arm(*known != 0);
  Node* test = ToValue(Cast(condition, {DType::kBool}))->node;
  JoinPoint join_point(e_.flow);
  Must(e_.flow.Branch(test, [&](bool holds) {
    return StatusOf(Catch([&] {
      e_.flow.Arrive(join_point, ToValue(arm(holds)));
      return nullptr;
    }));
  }));
  return ToNode(Must(e_.flow.Close(join_point)));
}

Nodes Tracing::While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
                     function_ref<Nodes(ArrayRef<Node*>)> body) {
  Vals first = ToValues(values);
  JoinPoint exit(e_.flow);
  Must(e_.flow.Loop("loop", first, false, [&](JoinPoint& back, ArrayRef<Val> carried) {
    return StatusOf(Catch([&] {
      Nodes nodes = ToNodes(carried);
      Must(e_.flow.Branch(ToValue(Cast(condition(nodes), {DType::kBool}))->node, [&](bool goes_on) {
        if (!goes_on) {
          e_.flow.Arrive(exit, e_.heap.Tuple(carried));
          return Status(Ok());
        }
        return StatusOf(Catch([&] {
          e_.flow.Arrive(back, ToValues(body(nodes)));
          return nullptr;
        }));
      }));
      return nullptr;
    }));
  }));
  return Items(ToNode(Must(e_.flow.Close(exit))));
}

Result<Node*> Tracing::Attempt(function_ref<Node*()> work) {
  Mark before = e_.flow.Now();
  const Location* location = typed.location;
  try {
    return work();
  } catch (const Error& error) {
    if (e_.is_fatal()) throw;
    e_.flow.Rewind(before);
    typed.location = location;
    return error;
  }
}

Dim Tracing::KnownSize(Dim dim) const {
  if (dim.range().low >= 0) return dim;
  const Node* holder = sizes_.empty() ? nullptr : sizes_.lookup(types().Int(dim));
  bool is_in_scope = holder && holder->parent() && Encloses(holder->parent(), typed.graph());
  return is_in_scope ? holder->type->value() : Dim::Unknown();
}

void Tracing::NoteSize(Dim dim) {
  if (KnownSize(dim).is_unknown()) sizes_[types().Int(dim)] = Size(dim);
}

Dim Tracing::AsSize(Dim integer) {
  if (integer.constant() && integer.offset() < 0) throw kNegativeSize(integer);
  bool is_data = false;
  ForEachSymbol(integer, [&](const Atom& symbol) { is_data |= symbol.range.low < 0; });
  if (Dim known = KnownSize(integer); !known.is_unknown() && (!is_data || known != integer)) return known;
  Node* size = Size(integer);
  if (!ProvablyAtMost(0, integer)) {
    Node* holds = Call(*types().operators.lookup("less_equal"), {Int(0), size});
    Call(kCheck, {holds, Text("ValueError"), Text(kNegativeSize.pattern), size});
  }
  if (is_data) size = typed.Emit(kBind, size, types().Int(types().dims().Fresh()));
  return (sizes_[types().Int(integer)] = size)->type->value();
}

bool Tracing::is_shape_only() const { return e_.is_shape_only; }

void Tracing::Warn(const Error& error) {
  Diagnostic warning = *error.At(typed.location);
  warning.is_warning = true;
  e_.warnings.try_emplace(typed.location, std::move(warning));
}

}  // namespace sorus::engine
