#include "abstract/engine/calls/tracing.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/pack.h"
#include "ir/blocks.h"

namespace sorus::engine {
namespace {

constexpr Diag<Dim> kNegativeSize{"negative-size", "a size cannot be {0}", "ValueError"};
constexpr Diag<> kNullNode{"wrong-operand", "a meta-graph has a null node as an operand or as its result"};
constexpr Diag<Type> kNotData{"wrong-operand", "expected a number or an array, not {0}"};

Status StatusOf(const Result<Val>& result) { return result.ok() ? Status(Ok()) : result.error(); }

/// Whether TypeOf can describe a value without emitting a read, making an object escape, or visiting more
/// than `budget` parts.
bool IsPlain(const AbstractHeap& heap, Val value, int& budget) {
  if (--budget < 0) return false;
  if (value->kind == Value::Kind::kContainer) value = heap.Content(value);
  if (!value) return false;
  if (value->is_leaf() || value->is_array() || value->is(Compound::kClosure)) return true;
  return value->kind == Value::Kind::kAggregate && value->compound <= Compound::kRange &&
         llvm::all_of(value->items, [&](Val item) { return IsPlain(heap, item, budget); });
}

}  // namespace

Tracing::Tracing(Evaluator& evaluator, Nodes& spare)
    : Tracer(evaluator.b.module()), e_(evaluator), spare_(spare), site_(evaluator.heap.site) {}

Tracing::~Tracing() { llvm::append_range(spare_, llvm::make_first_range(stand_ins_)); }

Result<Val> Tracing::Follow(function_ref<Result<Val>()> work) {
  try {
    return work();
  } catch (const Error& error) {
    return error;
  } catch (Ended) {
    return nullptr;
  }
}

Result<Val> Tracing::Generate(const MetaFuncGraph& meta, ArrayRef<Val> arguments, ArrayRef<Type> types) {
  return Follow([&]() -> Result<Val> {
    Nodes nodes;
    for (auto [argument, type] : llvm::zip(arguments, types)) nodes.push_back(ToNode(argument, type));
    SORUS_TRY(Node * result, meta.Generate(*this, nodes));
    return ToValue(result);
  });
}

Node* Tracing::NewStandIn(Val value, Type type) {
  Node* stand_in =
      spare_.empty() ? module().NewApply(Const(&kUndefined), {}, nullptr) : spare_.pop_back_val();
  stand_in->type = type;
  stand_ins_[stand_in] = value;
  return stand_in;
}

/// Most results are only passed on, so one that is not plain is left opaque.
Node* Tracing::ToNode(Val value, Type type) {
  if (!value) throw Ended();
  if (value->is_number() && !value->trips) return value->node;
  constexpr int kMaxParts = 1024;
  if (int budget = kMaxParts; !type)
    type = IsPlain(e_.heap, value, budget) ? Must(TypeOf(e_.heap, value)) : types().TypeOf(Opaque());
  return NewStandIn(value, type);
}

Val Tracing::ToValue(Node* node) {
  if (!node) throw kNullNode();
  if (Val value = stand_ins_.lookup(node)) return value;
  if (const auto* constant = dyn_cast<Constant>(node); constant && !node->literal<Number>())
    return Must(e_.EvaluateLiteral(constant->value()));
  return node->type->is_tensor() ? e_.heap.Array(e_.heap.Leaf(node)) : e_.heap.Leaf(node);
}

Nodes Tracing::ToNodes(ArrayRef<Val> values) {
  return Nodes(llvm::map_range(values, [&](Val value) { return ToNode(value, nullptr); }));
}

Vals Tracing::ToValues(ArrayRef<Node*> nodes) {
  return Vals(llvm::map_range(nodes, [&](Node* node) { return ToValue(node); }));
}

Node* Tracing::Load(Node* node) {
  Val value = stand_ins_.lookup(node);
  if (!value) return node;
  value = Must(e_.heap.Load(value));
  if (!value->is_leaf()) throw kNotData(node->type);
  return value->node;
}

Val Tracing::CallValue(Val function, ArrayRef<Val> arguments) {
  site_ = Within(site_, 1);
  Result<Val> result = e_.CallAt(site_, function, arguments);
  has_failed_call_ = !result.ok();
  return Must(std::move(result));
}

Node* Tracing::Call(const Primitive& primitive, ArrayRef<Node*> operands) {
  return Call(Const(&primitive), operands);
}

Node* Tracing::Call(Node* function, ArrayRef<Node*> operands) {
  return ToNode(CallValue(ToValue(function), ToValues(operands)), nullptr);
}

Node* Tracing::ReadItem(Node* aggregate, size_t index) {
  Val item = CallValue(e_.heap.Const(&kTupleGetItem), {ToValue(aggregate), e_.heap.Int(index)});
  return ToNode(item, aggregate->type->item(index));
}

Apply* Tracing::Emit(Node* callee, ArrayRef<Node*> operands, Type type) {
  return e_.b.Emit(callee, llvm::map_to_vector(operands, [&](Node* node) { return Load(node); }), type);
}

/// The engine folds the cast of a constant, as it does any operator.
Node* Tracing::Cast(Node* value, NumberType type) {
  return value && value->type->number_type() == type ? value : Compute("cast", {value, Const(type)});
}

Dim Tracing::Symbolise(Node* integer) { return e_.b.Symbolise(Load(integer)); }

Node* Tracing::If(Node* condition, function_ref<Node*(bool)> arm) {
  if (std::optional<int64_t> known = condition->integer()) return arm(*known != 0);
  Node* test = ToValue(Cast(condition, {DType::kBool}))->node;
  JoinPoint join_point(e_.flow);
  Must(e_.flow.Branch(test, [&](bool holds) {
    return StatusOf(Follow([&] {
      e_.flow.Arrive(join_point, ToValue(arm(holds)));
      return nullptr;
    }));
  }));
  return ToNode(Must(e_.flow.Close(join_point)), nullptr);
}

Nodes Tracing::While(ArrayRef<Node*> values, function_ref<Node*(ArrayRef<Node*>)> condition,
                     function_ref<Nodes(ArrayRef<Node*>)> body) {
  Vals first = ToValues(values);
  JoinPoint exit(e_.flow);
  Must(e_.flow.Loop("loop", first, false, [&](JoinPoint& back, ArrayRef<Val> carried) {
    return StatusOf(Follow([&] {
      Nodes nodes = ToNodes(carried);
      Must(e_.flow.Branch(ToValue(Cast(condition(nodes), {DType::kBool}))->node, [&](bool goes_on) {
        if (!goes_on) {
          e_.flow.Arrive(exit, e_.heap.Tuple(carried));
          return Status(Ok());
        }
        return StatusOf(Follow([&] {
          e_.flow.Arrive(back, ToValues(body(nodes)));
          return nullptr;
        }));
      }));
      return nullptr;
    }));
  }));
  return Items(ToNode(Must(e_.flow.Close(exit)), nullptr));
}

Result<Node*> Tracing::Attempt(function_ref<Node*()> work) {
  Mark before = e_.flow.Now();
  const Location* location = e_.b.location;
  try {
    return work();
  } catch (const Error& error) {
    if (e_.is_fatal()) throw;
    e_.flow.Rewind(before);
    e_.b.location = location;
    return error;
  }
}

Node* Tracing::Changed(StringRef path, ArrayRef<Node*> operands) {
  Vals values = ToValues(operands);
  return ToNode(CallValue(Must(e_.Lookup(path)), values) ? values[0] : nullptr, nullptr);
}

Dim Tracing::KnownSize(Dim dim) const {
  if (dim.range().low >= 0) return dim;
  const Node* holder = sizes_.empty() ? nullptr : sizes_.lookup(types().Int(dim));
  bool is_in_scope = holder && holder->parent() && Encloses(holder->parent(), e_.b.graph());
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
    Node* holds = Compute("less_equal", {Int(0), size});
    Call(kCheck, {holds, Text("ValueError"), Text(kNegativeSize.pattern), size});
  }
  if (is_data) size = e_.b.Emit(kBind, size, types().Int(types().dims().Fresh()));
  return (sizes_[types().Int(integer)] = size)->type->value();
}

bool Tracing::is_shape_only() const { return e_.is_shape_only; }

void Tracing::Warn(const Error& error) {
  Diagnostic warning = *error.At(e_.b.location);
  warning.is_warning = true;
  e_.warnings.try_emplace(e_.b.location, std::move(warning));
}

}  // namespace sorus::engine
