// Calls each kind of callable value.
#include "abstract/engine/arrays/views.h"
#include "abstract/engine/calls/binding.h"
#include "abstract/engine/evaluator.h"
#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/intrinsics/intrinsics.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/mappings.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/objects/sequences.h"
#include "ir/checkpoint.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

constexpr Diag<StringRef, size_t, Type> kNotAnOperand{"wrong-operand", "operand {1} of {0} cannot be {2}"};

/// How many arguments a function takes before any `*args`, whose tuple may hold unions as any tuple does.
size_t CountNamedParameters(const FuncGraph& graph) {
  return llvm::count_if(graph.parameters(),
                        [](const Parameter* each) { return each->passing < Parameter::Passing::kVariadic; });
}

/// The first union that lies inside tuples and slices, or null.
Val FindInnerUnion(AbstractHeap& heap, ArrayRef<Val> values) {
  CheckStack();
  for (Val value : values) {
    value = heap.Narrowed(value);
    if (value->is_union()) return value;
    if (!value->is(Compound::kTuple) && !value->is(Compound::kSlice)) continue;
    if (Val inner = FindInnerUnion(heap, value->items)) return inner;
  }
  return nullptr;
}

Result<SmallVector<Type, 4>> TypesOf(AbstractHeap& heap, ArrayRef<Val> values) {
  SmallVector<Type, 4> types;
  for (Val value : values) {
    SORUS_TRY(types.emplace_back(), TypeOf(heap, value));
  }
  return types;
}

}  // namespace

Result<Val> Evaluator::Call(Val callee, ArrayRef<Val> arguments, bool inlines) try {
  callee = heap.Narrowed(callee);
  if (callee->is_union()) return CallOnEachAlternative(callee, arguments, callee);
  if (callee->is(Compound::kMethod)) {
    Vals all{callee->items[1]};
    llvm::append_range(all, arguments);
    return Call(callee->items[0], all, inlines);
  }

  FuncGraph* graph = GraphOf(callee);
  const Intrinsic* intrinsic = graph ? nullptr : intrinsics_.lookup(callee);
  const auto* primitive = callee->literal<const Primitive*>();
  // A callee that only passes a union along takes it whole. Any other is called for each alternative.
  size_t inspected = arguments.size();
  if (graph) inspected = graph->library ? CountNamedParameters(*graph) : 0;
  if (primitive && *primitive == &kMakeTuple) inspected = 0;
  if (intrinsic) inspected = intrinsic->inspects;
  Vals narrowed = llvm::map_to_vector<4>(arguments, [&](Val argument) { return heap.Narrowed(argument); });
  const MetaFuncGraph* meta = graph ? nullptr : metas_.lookup(callee);
  if (meta) {
    SORUS_TRY(std::optional<Val> result, CallOnCarriers(*this, callee, narrowed));
    if (result) return *result;
  }
  for (Val argument : ArrayRef(narrowed).take_front(inspected))
    if (argument->is_union()) return CallOnEachAlternative(callee, narrowed, argument);

  if (graph) return CallGraph(callee, narrowed, inlines);
  if (intrinsic) return CallIntrinsic(*this, *intrinsic, narrowed);
  if (primitive) return CallPrimitive(**primitive, narrowed);
  if (meta) return CallMeta(*meta, callee, narrowed);
  if (const TracedFunction* traced = traced_.lookup(callee)) {
    // A traced function counts extra against the limits: its stack frames are large, and it may be called for
    // each alternative of many unions.
    constexpr unsigned kWeight = 8;
    llvm::SaveAndRestore depth(depth_, depth_ + kWeight);
    steps_ += kWeight;
    SORUS_CHECK(CheckLimits());
    return model_tracing_.Run(*traced, narrowed);
  }
  // The source language decides what it means to call anything else, such as a class.
  SORUS_TRY(Val fallback, EvaluateLiteral(Name{"python.call"}));
  narrowed.insert(narrowed.begin(), callee);
  return Call(fallback, narrowed);
} catch (const Error& error) {
  return error;  // From the builder.
}

/// If the call is invalid for only some alternatives, those raise at run time, since they may never occur.
/// `chosen` is the union, which is the callee or lies among the arguments.
Result<Val> Evaluator::CallOnEachAlternative(Val callee, ArrayRef<Val> arguments, Val chosen) {
  std::optional<Error> failure;
  bool any_valid = false;
  SORUS_TRY(Val result, flow.Split(chosen, [&](Val) -> Result<Val> {
    Mark before = flow.Now();
    const Location* location = b.location;
    Result<Val> own = Call(callee, arguments);
    any_valid |= own.ok();
    if (!own.fails_as(ErrorKind::kInvalid) || is_fatal()) return own;
    if (!failure) failure = own.error();
    flow.Rewind(before);
    b.location = own.error()->span.data() ? b.module().Locate(own.error()->span, location) : location;
    Result<Val> raised = Raise(own.error());
    b.location = location;
    return raised;
  }));
  return any_valid || !failure ? Result<Val>(result) : *failure;
}

Result<Val> Evaluator::CallGraph(Val function, ArrayRef<Val> arguments, bool inlines) {
  const FuncGraph& graph = *GraphOf(function);
  // A function of the library may be a closure that another has made, under a name that users never see.
  Val public_name = graph.library ? heap.public_names.lookup(function) : nullptr;
  StringRef name =
      public_name ? public_name->literal<Name>()->path.rsplit('.').second : StringRef(graph.name);
  SORUS_TRY(Vals parameters, BindArguments(heap, graph, name, arguments,
                                           [&](Node* node) { return Evaluate(NewFrame(function), node); }));
  if (!graph.library && !inlines) {
    auto [calls, is_first] = calls_.try_emplace(&graph, Calls{running_, !heap.loop_starts.empty()});
    calls->second.are_several |= !is_first;
    SORUS_TRY(Val result, specialiser_.Call(function, parameters));
    // Each use of a class that is defined once makes it anew, with the same methods.
    if (result && result->is(Compound::kClass) && result->is_static()) calls_.erase(&graph);
    return result;
  }
  JoinPoint exit(flow);
  SORUS_CHECK(RunBody(function, parameters, exit));
  return flow.Close(exit);
}

bool Evaluator::MayBeDefinedAgain(const FuncGraph& function) {
  if (function.library || !function.parent()) return false;
  FuncGraph* outer = function.parent()->function();
  for (const FuncGraph* block = function.parent(); block != outer; block = block->parent())
    if (OutlineOf(outer).regions.is_loop(block)) return true;
  for (auto calls = calls_.find(outer); calls != calls_.end();
       calls = calls_.find(calls->second.first_caller))
    if (calls->second.are_several) return true;
  return false;
}

Result<Val> Evaluator::CallMeta(const MetaFuncGraph& meta, Val name, ArrayRef<Val> arguments) {
  if (!meta.is_out_of_line()) return Generate(meta, arguments, name);
  SORUS_TRY(auto types, TypesOf(heap, arguments));
  FuncGraph*& function = out_of_line_[{&meta, b.types().Tuple(types)}];
  if (!function) {
    function = source_.NewFunction(name->literal<Name>()->path);
    function->library = function->never_inline = true;
    generators_[function] = &meta;
  }
  return specialiser_.Call(heap.Leaf(function), arguments);
}

/// Given its `name`, a meta-graph that rejects a union inside a tuple or slice is called for each
/// alternative, as `x[:n or None]` needs.
Result<Val> Evaluator::Generate(const MetaFuncGraph& meta, ArrayRef<Val> arguments, Val name) {
  llvm::SaveAndRestore depth(depth_, depth_ + 1);
  SORUS_CHECK(CheckLimits());
  SORUS_TRY(auto types, TypesOf(heap, arguments));
  Val inner = name ? FindInnerUnion(heap, arguments) : nullptr;
  std::optional<Mark> before = inner ? std::optional(flow.Now()) : std::nullopt;
  Tracing tracing(*this, spare_stand_ins_);
  Result<Val> result = tracing.Generate(meta, arguments, types);
  if (result.ok() || !before || tracing.has_failed_call()) return result;
  flow.Rewind(*before);
  return CallOnEachAlternative(name, arguments, inner);
}

Result<Val> Evaluator::CallPrimitive(const Primitive& primitive, ArrayRef<Val> arguments) {
  using enum Primitive::Form;
  switch (primitive.form) {
    case kOperator: return Compute(cast<OpDef>(primitive), arguments);
    case kMakeTuple: return heap.Tuple(arguments);
    case kTupleGetItem:
      if (arguments.size() == 2) return GetItem(*this, arguments[0], arguments[1]);
      break;
    case kCheck:
      if (!arguments.empty() && arguments[0]->integer())
        return arguments[0]->integer() == 0 ? Emit(sorus::kRaise, arguments.drop_front())
                                            : heap.Const(None());
      break;
    case kPrint:
      if (mode.quiet) return heap.Const(None());
      break;
    default: break;
  }
  return Emit(primitive, arguments);
}

/// For the primitives that take whole values and give nothing.
Result<Val> Evaluator::Emit(const Primitive& primitive, ArrayRef<Val> arguments) {
  SmallVector<Node*> operands;
  for (Val argument : arguments) {
    SORUS_TRY(operands.emplace_back(), Pack(heap, argument));
  }
  Node* node = b.Call(primitive, operands);
  if (primitive.effect != Effect::kOrdered) return kUnsupported(Str(primitive.name, " in an untyped graph"));
  if (!node->type->is_never()) return heap.Const(None());
  b.graph()->SetResult(node);
  return nullptr;
}

Result<Val> Evaluator::Raise(StringRef exception, StringRef pattern, ArrayRef<Val> values) {
  return Check(heap.Bool(false), exception, pattern, values);
}

Result<Val> Evaluator::Raise(const Error& error) {
  return Raise(error->exception, "{0}", heap.Text(error->message));
}

Result<Val> Evaluator::Check(Val condition, StringRef exception, StringRef pattern, ArrayRef<Val> values) {
  Vals arguments{condition, heap.Const(exception), heap.Const(pattern)};
  llvm::append_range(arguments, values);
  return CallPrimitive(kCheck, arguments);
}

Result<Val> Evaluator::Compute(const OpDef& op, ArrayRef<Val> operands) {
  SmallVector<Node*, 8> nodes;
  for (Val operand : operands) {
    // A scalar type such as np.float32 stands for its dtype.
    if (operand->is(Compound::kClass)) {
      SORUS_TRY(Val dtype, GetEntry(*this, operand, heap.Text("__sorus_dtype__")));
      if (dtype != heap.Unbound()) operand = dtype;
    }
    if (!operand->is_array() && !(operand->is_leaf() && !GraphOf(operand))) {
      if (IsStub(operand)) return StubError(operand);
      SORUS_TRY(Type type, TypeOf(heap, operand));
      return kNotAnOperand(op.name, nodes.size(), type);
    }
    SORUS_TRY(Val loaded, heap.Load(operand));
    nodes.push_back(loaded->node);
  }
  Node* node = b.Call(op, nodes);
  auto* apply = cast<Apply>(node);
  if (Constant* constant = Fold(b.module(), op, nodes, apply->type)) {
    apply->Erase();
    return heap.Leaf(constant);
  }
  return apply->type->is_tensor() ? ArrayFor(*this, apply, operands) : heap.Leaf(apply);
}

}  // namespace sorus::engine
