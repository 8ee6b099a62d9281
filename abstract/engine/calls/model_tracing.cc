#include "abstract/engine/calls/model_tracing.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/operators/contents.h"

namespace sorus::engine {
namespace {

/// Sizes are followed through i32 as if it had no bounds, so a run must stop where one would wrap around.
void CheckNarrowed(Tracer& t, const Node* folded) {
  if (!folded->type->is_numeric() || folded->type->dtype() != DType::kI32 || isa<Constant>(folded)) return;
  std::optional<int64_t> count = Product(folded->type->shape()).constant();
  if (!count || *count > kSmallArray) return;
  auto require = [&](Dim low, Dim high) {
    if (ProvablyAtMost(low, high)) return;
    Node* holds = t.Compute("less_equal", {t.Size(low), t.Size(high)});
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

Result<Val> ModelTracing::Run(const TracedFunction& function, ArrayRef<Val> arguments) {
  return Follow([&]() -> Result<Val> {
    Nodes nodes = ToNodes(arguments);
    return ToValue(is_shape_only() && !e_.b.graph()->is_block() ? TraceOnce(function, nodes)
                                                                : function.Trace(*this, nodes));
  });
}

/// Traces a function only once for the same argument types, since a model's layers repeat and a shape-only
/// analysis needs only the type of a large result. The first call has emitted the checks.
Node* ModelTracing::TraceOnce(const TracedFunction& function, ArrayRef<Node*> arguments) {
  SmallVector<const void*, 16> key{&function};
  for (const Node* node : arguments)
    key.push_back(IsOnlyAType(node) ? static_cast<const void*>(node->type) : node);
  if (Type known = repeated_layers_.lookup(key)) return e_.b.Emit(kUndefined, {}, known);
  uint32_t old_symbols = types().dims().watermark();
  size_t warnings = e_.warnings.size();
  Node* result = function.Trace(*this, arguments);
  if (IsOnlyAType(result) && result->type->newest_local() <= old_symbols && e_.warnings.size() == warnings)
    repeated_layers_[ArrayRef(key).copy(keys_)] = result->type;
  return result;
}

Node* ModelTracing::ToNode(Val value, Type /*type*/) {
  if (!value) throw Ended();
  if (value->is_leaf() && !GraphOf(value)) return value->node;
  Val content = Must(e_.heap.Load(value));
  if (value->is_array()) return content->node;
  return NewStandIn(value->is(Compound::kList) ? content : value, Must(TypeOf(e_.heap, value)));
}

/// Each value has one form, so that a join makes no needless union: a tensor of rank 0 is a scalar, and no
/// scalar is weak.
Val ModelTracing::ToValue(Node* node) {
  SORUS_ASSERT(node, "each operand and each result is a node");
  Type type = node->type;
  if (type->is_tensor() && type->rank() > 0) return e_.heap.Array(e_.heap.Leaf(node));
  if (type->is_tensor()) return e_.heap.Leaf(ReadElement(e_.b, node, 0));
  if (type->is_scalar()) return e_.heap.Leaf(e_.b.Cast(node, {type->dtype()}));
  Val value = stand_ins_.lookup(node);
  if (!value) return e_.heap.Leaf(node);
  return type->is_list() || type->is(Compound::kList) ? e_.heap.Container(Compound::kList, value) : value;
}

Val ModelTracing::CallValue(Val function, ArrayRef<Val> arguments) {
  return Must(e_.CallInline(function, arguments));
}

Node* ModelTracing::Call(const Primitive& primitive, ArrayRef<Node*> operands) {
  if (&primitive == &kCheck && operands[0]->integer() != 0) {
    if (operands[0]->integer()) return Const(None());
    auto* check = cast<Apply>(e_.b.Call(kCheck, operands));
    Learn(*check);
    return check;
  }
  if (!isa<OpDef>(primitive)) return Call(Const(&primitive), operands);
  auto* apply = cast<Apply>(e_.b.Call(primitive, operands));
  Node* folded = Fold(module(), primitive, operands, apply->type);
  if (!folded) folded = FoldContents(e_.b, *apply, [&](Dim dim) { return !KnownSize(dim).is_unknown(); });
  if (folded && folded != apply && apply->unused()) apply->Erase();
  if (folded && !is_shape_only()) CheckNarrowed(*this, folded);
  return folded ? folded : apply;
}

Node* ModelTracing::Call(StringRef path, ArrayRef<Node*> operands) {
  if (path == "core.copy") return operands[0];
  Val callee = Must(e_.Lookup(path));
  if (const MetaFuncGraph* meta = e_.MetaGraphOf(callee)) return Must(meta->Generate(*this, operands));
  return ToNode(CallValue(callee, ToValues(operands)), nullptr);
}

/// A shape-only analysis describes only the runs that succeed, so it may take for granted a bound that they
/// all check.
void ModelTracing::Learn(const Apply& check) {
  constexpr int kMaxLearned = 32;
  const OpDef* test = OperatorOf(check.operand(0));
  if (!is_shape_only() || e_.b.graph()->is_block() || !test || test->scalar != ScalarOp::kLessEqual ||
      !IsRequirement(check))
    return;
  const auto& sides = *cast<Apply>(check.operand(0));
  Dim slack = sides.operand(1)->type->value() - sides.operand(0)->type->value();
  const Atom* symbol = slack.is_unknown() ? nullptr : (slack - slack.offset()).symbol();
  if (symbol && !symbol->is_local() && ++learned_ <= kMaxLearned)
    types().dims().Assume(*symbol, {.low = (-Dim(slack.offset())).offset()});
}

}  // namespace sorus::engine
