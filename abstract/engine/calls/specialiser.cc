#include "abstract/engine/calls/specialiser.h"

#include "abstract/engine/evaluator.h"
#include "abstract/engine/objects/exports.h"
#include "abstract/engine/objects/pack.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {
namespace {

/// After this many specialisations of a function, constant arguments that differ become parameters.
constexpr size_t kMaxExact = 8;
constexpr size_t kMaxStructural = 256;
constexpr int kMaxNested = 300;
constexpr int kMaxPasses = 12;
/// The limit on the components of all keys together. A function's analysis may keep over a kilobyte for each.
constexpr size_t kMaxKeyComponents = 750'000;

constexpr Diag<StringRef> kEndless{
    "endless-specialisation",
    "unsupported: each recursive call of {0}() has arguments or a result of a new type",
    ErrorKind::kUnsupported};

size_t Hash(const FuncGraph* graph, const AbstractState& key) {
  return llvm::hash_combine(graph, ArrayRef(key));
}

}  // namespace

Result<Merged> Specialiser::KeyFor(ArrayRef<Val> inputs, MergeOptions options) {
  Edge edge{evaluator_.b.graph(), Vals(inputs), {}};
  // A view is passed as an array of its own and copied back, so that recursion on slices keeps one abstract
  // state. That is exact unless another argument shares its memory.
  SORUS_TRY(Merged key, Merge(evaluator_.heap, edge, Watermark(), options));
  if (!key.views_overlap || options.keep_views || options.widen_sizes) return key;
  options.keep_views = true;
  return Merge(evaluator_.heap, edge, Watermark(), options);
}

/// Recursion on a part of a structure, such as a tree of layers, ends without any widening.
bool Specialiser::IsSmaller(ArrayRef<Val> inputs, const Specialisation& caller) {
  auto objects = [](const AbstractState& key) {
    return llvm::count_if(
        key, [](const Component& component) { return component.kind == Component::Kind::kContainer; });
  };
  Result<Merged> key = KeyFor(inputs, {.keep_views = false});
  return key.ok() && objects(key->state) < objects(caller.key);
}

Result<Val> Specialiser::Call(Val function, ArrayRef<Val> parameters) {
  const FuncGraph* graph = GraphOf(function);
  Vals inputs{function};
  llvm::append_range(inputs, parameters);
  ArrayRef<Specialisation*> earlier = by_source_[graph];
  auto is_this = [&](const Specialisation* other) { return other->source == graph; };
  auto innermost = llvm::find_if(llvm::reverse(active_), is_this);
  bool recursive = innermost != active_.rend();
  const Specialisation* caller = recursive ? *innermost : nullptr;
  if (recursive && llvm::count_if(active_, is_this) > kMaxNested)
    return evaluator_.Fatal(kEndless(graph->name));
  if (key_components_ > kMaxKeyComponents)
    return evaluator_.Fatal(kUnsupported("calls with so many different types of arguments"));

  Mark before = evaluator_.flow.Now();
  Result<Val> result = nullptr;
  // Where widening applies, try the widened key first. Fall back on the exact key if the function cannot be
  // analysed without its constants.
  for (bool wide : {true, false}) {
    if (wide && (recursive ? earlier.size() < kMaxStructural && IsSmaller(inputs, *caller)
                           : earlier.size() < kMaxExact))
      continue;
    MergeOptions options{.keep_views = false};
    if (wide) {
      options.guide = &(recursive ? caller : earlier.back())->key;
      options.widen_sizes = recursive;
    }
    evaluator_.flow.Rewind(before);
    result = CallWith(inputs, options, caller);
    if (result.ok() || evaluator_.is_fatal()) return result;
  }
  return InCall(result.error(), *graph, parameters);
}

Error Specialiser::InCall(const Error& error, const FuncGraph& graph, ArrayRef<Val> parameters) {
  if (!error->span.data() || !evaluator_.b.location || graph.library) return error;
  SmallVector<std::string> types;
  for (Val parameter : parameters) {
    Result<Type> type = TypeOf(evaluator_.heap, parameter);
    types.push_back(type.ok() ? Str(*type) : "...");
  }
  return error.WithNote(Str("in ", graph.name, '(', llvm::join(types, ", "), "), called here"),
                        evaluator_.b.location->span);
}

/// An argument that must be passed as a view and not as a copy, or null: a view of the caller's memory that
/// the callee writes to, or any view that it publishes.
Val Specialiser::ViewThatMustStay(const Specialisation& callee, const Merged& key) {
  for (uint32_t component : callee.written)
    if (Val argument = key.originals[component]; argument->is_view() && argument->root()->traits.has_handle())
      return argument;
  for (uint32_t component : callee.published)
    if (key.originals[component]->is_view()) return key.originals[component];
  return nullptr;
}

/// `caller` is the specialisation of the same function that this call is inside, if any.
Result<Val> Specialiser::CallWith(ArrayRef<Val> inputs, MergeOptions options, const Specialisation* caller) {
  AbstractHeap& heap = evaluator_.heap;
  const FuncGraph* graph = GraphOf(inputs[0]);
  Mark before = evaluator_.flow.Now();
  Result<Merged> key = KeyFor(inputs, options);
  if (!key.ok()) return caller ? evaluator_.Fatal(kEndless(graph->name)) : key.error();
  NestingWatch watch = caller ? caller->key_watch : NestingWatch();
  SORUS_CHECK(watch.Check(heap, key->nesting));
  Specialisation& callee = Specialise(graph, key->state, watch);
  callee.recursive |= callee.depth.has_value();
  if (!active_.empty())
    active_.back()->rests_on = std::min(active_.back()->rests_on, callee.depth.value_or(callee.rests_on));
  if (callee.error) return *callee.error;

  if (Val view = ViewThatMustStay(callee, *key)) {
    // Box it instead: a recursion that kept views would add one to the key at each level, and never end.
    if (callee.recursive || options.keep_views) {
      std::optional<Error> restart = heap.escapes.Abandon(view);
      return restart ? *restart : heap.escapes.EscapeOnFailure(view);
    }
    evaluator_.flow.Rewind(before);
    options.keep_views = true;
    return CallWith(inputs, options, caller);
  }
  for (uint32_t component : callee.written) heap.NoteWrite(key->originals[component]->root());
  for (uint32_t component : callee.published) {
    if (callee.recursive) heap.escapes.Escape(key->originals[component]);
    NotePublishedByCallee(heap, key->originals[component]);
  }
  return EmitCall(callee, *key);
}

Specialiser::Specialisation& Specialiser::Specialise(const FuncGraph* graph, const AbstractState& key,
                                                     const NestingWatch& key_watch) {
  size_t hash = Hash(graph, key);
  for (auto [_, known] : llvm::make_range(memo_.equal_range(hash))) {
    if (known->source != graph || known->key != key || known->mode != evaluator_.mode) continue;
    Identify(evaluator_.heap.escapes, known->key, key);
    return *known;
  }
  Specialisation& made = storage_.emplace_back(Specialisation{graph, key, evaluator_.mode});
  made.key_watch = key_watch;
  memo_.emplace(hash, &made);
  key_components_ += key.size();
  by_source_[graph].push_back(&made);

  GraphBuilder& b = evaluator_.b;
  Mark caller = evaluator_.flow.Now();
  const Location* location = b.location;
  size_t depth = active_.size(), first = provisional_.size();
  made.depth = depth;
  active_.push_back(&made);
  if (Status status = Catch([&] { return Analyse(made); }); !status.ok()) {
    made.error = status.error().At(graph->location);
    Invalidate(first, depth);
  }
  active_.pop_back();
  made.depth.reset();
  provisional_.push_back(&made);
  if (made.rests_on >= depth) {
    for (Specialisation* settled : llvm::drop_begin(provisional_, first)) settled->rests_on = SIZE_MAX;
    provisional_.resize(first);
  }
  evaluator_.flow.Rewind(caller);
  b.location = location;
  return made;
}

void Specialiser::Invalidate(size_t first, size_t depth) {
  for (Specialisation* stale : llvm::drop_begin(provisional_, first)) {
    auto [begin, end] = memo_.equal_range(Hash(stale->source, stale->key));
    memo_.erase(std::find_if(begin, end, [&](const auto& entry) { return entry.second == stale; }));
    active_[depth]->rests_on = std::min(active_[depth]->rests_on, stale->rests_on);
  }
  provisional_.resize(first);
}

Status Specialiser::Analyse(Specialisation& made) {
  GraphBuilder& b = evaluator_.b;
  AbstractHeap& heap = evaluator_.heap;
  made.typed = b.module().NewFunction(made.source->name);
  made.typed->never_inline = made.source->never_inline;
  made.typed->type = heap.types.Never();
  b.location = made.typed->location = made.source->library ? b.location : made.source->location;
  b.MoveTo(made.typed);
  Instantiation parameters(heap, made.key);
  SORUS_TRY(Vals inputs, parameters.BuildFromParameters(made.typed));
  SmallVector<std::pair<Val, uint32_t>> objects;
  for (auto [component, value] : llvm::enumerate(parameters.made())) {
    if (!value || !made.components.try_emplace(value, component).second || !made.key[component].origin)
      continue;
    value->is_parameter = true;
    objects.emplace_back(value, component);
  }
  made.symbols = Shape(parameters.symbols());

  SORUS_CHECK(AnalyseBody(made, inputs));
  for (auto [object, component] : objects) {
    if (object->written_at) made.written.push_back(component);
    if (!made.key[component].traits.is_published && heap.IsPublishedUnderAnyName(object))
      made.published.push_back(component);
  }
  return Ok();
}

Status Specialiser::AnalyseBody(Specialisation& made, ArrayRef<Val> inputs) {
  GraphBuilder& b = evaluator_.b;
  AbstractHeap& heap = evaluator_.heap;
  Flow& flow = evaluator_.flow;
  size_t first = provisional_.size();
  Mark start = flow.Now();
  llvm::SaveAndRestore recurring(heap.recurring, start.watermark.values);
  llvm::SaveAndRestore<decltype(heap.loop_starts)> loops(heap.loop_starts, {});
  NestingWatch watch;
  for (int pass = 0; pass < kMaxPasses; ++pass, flow.Rewind(start), Invalidate(first, *made.depth)) {
    JoinPoint exit(flow);
    SORUS_CHECK(evaluator_.RunBody(inputs[0], ArrayRef(inputs).drop_front(), exit));
    if (exit.edges().empty()) {
      flow.Return(exit, {}, made.typed->type);
      return Ok();
    }
    if (made.result) SORUS_CHECK(flow.JoinPreviousIterate(exit, *made.result));
    SORUS_TRY(Merged merged, flow.MergePaths(exit));
    bool stable = !made.recursive || merged.state == made.result;
    if (made.recursive) SORUS_CHECK(watch.Check(heap, merged.nesting));
    // The recursive calls made their results from the previous guess, so link its origins to the new state's.
    if (made.recursive && stable) Identify(heap.escapes, *made.result, merged.state);
    made.result = merged.state;
    Instantiation result(heap, merged.state);
    // If an int parameter decides a size of the result, put its symbol in its type, where callers see it.
    for (const Component& component : merged.state) {
      if (!component.type) continue;
      ForEachDim(component.type, [&](Dim dim) {
        ForEachSymbol(dim, [&](const Atom& symbol) {
          if (Node* source = b.SourceOf(symbol))
            source->type = heap.types.Scalar(source->type->number_type(), symbol.self);
        });
      });
    }
    if (stable) {
      flow.Return(exit, merged.slots, made.typed->type = result.result_type());
      return Ok();
    }
  }
  return kEndless(made.source->name);
}

Result<Val> Specialiser::EmitCall(const Specialisation& callee, const Merged& key) {
  GraphBuilder& b = evaluator_.b;
  AbstractHeap& heap = evaluator_.heap;
  if (!callee.result) {
    b.graph()->SetResult(b.Emit(callee.typed, key.slots[0], heap.types.Never()));
    return nullptr;
  }
  SmallVector<Node*> operands = key.slots[0];
  auto outside = [&](auto& self, Val value) -> Val {
    if (value->is_static()) return value;
    if (value->kind != Value::Kind::kAggregate)
      return key.originals[callee.components.lookup(value->is_leaf() ? heap.Leaf(value->node) : value)];
    return heap.Aggregate(value->compound,
                          llvm::map_to_vector(value->items, [&](Val item) { return self(self, item); }));
  };
  auto value = [&](Val inside) { return outside(outside, inside); };
  auto symbol = [&](const Atom& atom) {
    if (const auto* found = llvm::find(callee.symbols, atom.self); found != callee.symbols.end())
      return key.sizes[found - callee.symbols.begin()];
    Node* source = b.SourceOf(atom);
    if (!source) return atom.self;
    Node*& operand =
        operands[llvm::find(callee.typed->parameters(), source) - callee.typed->parameters().begin()];
    Dim size = b.Symbolise(operand);
    if (operand->type->value() != size) operand = b.Size(size, operand->type->number_type());
    return size;
  };
  CallSite site{value, symbol, key.originals};
  Instantiation result(heap, *callee.result, &site);
  SORUS_TRY(Vals values, result.BuildFromResult(b.Emit(callee.typed, operands, result.result_type())));
  // Code that uses a constant result folds away. An empty print after the call keeps it out of tail position,
  // so that endless recursion still overflows.
  if (callee.depth && result.slot_types().empty() && values[0]->is_number())
    b.Emit(kPrint, b.Text(""), heap.types.TypeOf(None()));
  return values[0];
}

}  // namespace sorus::engine
