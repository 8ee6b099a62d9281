// Follows the blocks of a function.
#include "abstract/engine/evaluator.h"

#include <list>

#include "abstract/engine/flow/mixed_numbers.h"
#include "abstract/engine/flow/waiting.h"
#include "abstract/engine/intrinsics/intrinsics.h"
#include "abstract/engine/objects/labels.h"
#include "abstract/engine/objects/pack.h"
#include "abstract/engine/origins.h"
#include "ir/checkpoint.h"
#include "llvm/Support/SaveAndRestore.h"
#include "runtime/stack.h"

namespace sorus::engine {
namespace {

constexpr unsigned kMaxDepth = 50'000;
constexpr uint64_t kMaxSteps = 20'000'000;
constexpr uint64_t kMaxUnrolledSteps = 2'000'000;
/// A loop of up to this many trips is unrolled if that keeps its types more exact.
constexpr int32_t kShortLoop = 64;
/// Once the user's loops inside one outermost loop have been unrolled for so many trips in all, what is left
/// of the nest stays rolled. The second limit is for loops over items that are known one by one.
constexpr int kMaxNestTrips = 128, kMaxNestItems = 2048;
/// A loop that has no valid type is unrolled up to this many trips.
constexpr int kMaxTrips = 2000;
/// How many trips are peeled off such a loop first, in case its variables' types are then stable.
constexpr int kMaxPeeled = 2;

constexpr Diag<> kNotCondition{"wrong-operand", "the condition of a switch must be a bool"};

/// The counter among a loop's values that has the fewest trips, or null.
Val CounterOf(ArrayRef<Val> values) {
  CheckStack();
  Val least = nullptr;
  for (Val value : values) {
    Val counter = value->is(Compound::kTuple) ? CounterOf(value->items) : value;
    if (counter && counter->trips && (!least || counter->trips < least->trips)) least = counter;
  }
  return least;
}

/// Whether an input makes an application's result unknown. A tuple may hold known values beside unknown ones.
/// Each part that it looks at is a step of the analysis.
bool IsUnknown(const Primitive* callee, Val input, uint64_t& steps) {
  CheckStack();
  if (input->kind == Value::Kind::kUnknown) return callee != &kMakeTuple;
  bool looks_inside = callee != &kMakeTuple && callee != &kTupleGetItem;
  return looks_inside && (input->is_union() || input->is(Compound::kTuple)) &&
         llvm::any_of(input->items, [&](Val item) {
           return item && (++steps > kMaxSteps || IsUnknown(callee, item, steps));
         });
}

bool IsControl(const Apply& apply) { return apply.is(kSwitch) || MatchBlock(apply.callee()); }

}  // namespace

FuncGraph* GraphOf(Val function) {
  if (function->is(Compound::kClosure)) function = function->items[0];
  return function->is_leaf() ? dyn_cast<FuncGraph>(function->node) : nullptr;
}

FuncGraph* OutermostOf(const FuncGraph* graph) {
  return graph->parent() ? OutermostOf(graph->parent()) : graph->function();
}

const Outline& Evaluator::OutlineOf(FuncGraph* function) {
  std::unique_ptr<Outline>& outline = outlines_[function];
  // The limit on steps also bounds memory, so each new graph counts as this many steps.
  constexpr unsigned kWeight = 24;
  if (!outline) outline = std::make_unique<Outline>(function), steps_ += kWeight;
  return *outline;
}

Evaluator::Frame Evaluator::NewFrame(Val function) {
  FuncGraph* graph = GraphOf(function);
  return {graph, OutlineOf(graph), function->is_leaf() ? ArrayRef<Val>() : function->items.drop_front()};
}

Result<Val> Evaluator::Lookup(StringRef path) {
  if (Val known = names_.lookup(path)) return known;
  Val name = heap.Const(Name{path});
  if (const Intrinsic* intrinsic = FindIntrinsic(path)) {
    intrinsics_[name] = intrinsic;
    return names_[path] = name;
  }
  SORUS_TRY(Definition definition, library_.Find(path));
  using Found = Result<Val>;
  SORUS_TRY(
      Val value,
      std::visit(Overloaded{
                     [&](std::monostate) -> Found { return heap.Unbound(); },
                     [&](FuncGraph* graph) -> Found { return heap.Leaf(graph); },
                     [&](Computed computed) -> Found { return CallInline(heap.Leaf(computed.graph), {}); },
                     [&](const MetaFuncGraph* meta) -> Found {
                       metas_[name] = meta;
                       return name;
                     },
                     [&](const TracedFunction* traced) -> Found {
                       traced_[name] = traced;
                       return name;
                     },
                     [&](const Literal& literal) -> Found { return EvaluateLiteral(literal); },
                     [&](Namespace) -> Found { return name; },
                 },
                 definition));
  if (!value || !value->is_static()) return kUnsupported(Str(path, ", which is not a constant"));
  if (library_.IsPublic(path)) heap.public_names.try_emplace(value, name);
  return names_[path] = value;
}

Result<Val> Evaluator::EvaluateLiteral(const Literal& literal) {
  if (std::holds_alternative<const Array*>(literal)) return heap.ConstantArray(heap.Const(literal));
  const auto* name = std::get_if<Name>(&literal);
  if (!name) return heap.Const(literal);
  SORUS_TRY(Val value, Lookup(name->path));
  if (value != heap.Unbound()) return value;
  auto [space, last] = name->path.contains('.') ? name->path.rsplit('.') : std::pair(StringRef(), name->path);
  return kUnsupported(Str(name->path, Suggestion(last, library_.NamesIn(space))));
}

Result<Val> Evaluator::Evaluate(const Frame& frame, Node* node) {
  if (const auto* constant = dyn_cast<Constant>(node)) {
    if (Val known = constants_.lookup(node)) return known;
    SORUS_TRY(Val value, EvaluateLiteral(constant->value()));
    return constants_[node] = value;
  }
  if (auto* graph = dyn_cast<FuncGraph>(node)) {
    Vals items{heap.Leaf(graph)};
    if (!graph->parent()) return items[0];
    for (auto [captured, _] : OutlineOf(graph).captures)
      items.push_back(*Evaluate(frame, const_cast<Node*>(captured)));
    return items.size() == 1 ? items[0] : heap.Aggregate(Compound::kClosure, items);
  }
  if (node->parent()->function() != frame.function)
    return frame.captures[frame.outline.captures.lookup(node)];
  Val value = frame.slots[frame.outline.slots.lookup(node)];
  SORUS_ASSERT(value, "a node is evaluated before its uses");
  return heap.Narrowed(value);
}

void Evaluator::Define(Frame& frame, const Node& node, Val value) {
  frame.slots[frame.outline.slots.lookup(&node)] = value;
  if (node.name.empty() || frame.function->library) return;
  Val holder = value->kind == Value::Kind::kArray ? heap.Content(value) : value;
  if (Result<Type> type = is_shape_only ? TypeOf(heap, value) : nullptr; type.ok() && *type)
    facts.push_back({node.name, Promoted(heap.types, *type), node.location, OutermostOf(frame.function)->name,
                     b.graph(), holder->is_leaf() ? holder->node : nullptr});
  if (!holder->node || !isa<Apply, Parameter>(holder->node)) return;
  if (holder->node->name.empty()) holder->node->name = node.name;
  if (holder->node->location == frame.function->location && node.location)
    holder->node->location = node.location;
}

/// An error belongs to the innermost application of the user's. Notes say where the operands that it names
/// came from.
Error Evaluator::Place(const Error& error, const Frame& frame, const Apply& apply, ArrayRef<Val> operands) {
  if (error->span.data() || frame.function->library || !apply.location) return error;
  failed_at = apply.location;
  return WithOrigins(heap, error.At(apply.location), operands);
}

Status Evaluator::RunBody(Val function, ArrayRef<Val> parameters, JoinPoint& exit) {
  if (const MetaFuncGraph* meta = generators_.lookup(GraphOf(function))) {
    SORUS_TRY(Val result, Generate(*meta, parameters));
    if (result) flow.Arrive(exit, result);
    return Ok();
  }
  Frame frame = NewFrame(function);
  frame.slots.resize(frame.outline.slots.size());
  frame.exit = &exit;
  // A function of the library is inlined, so the objects of each call have sites of their own.
  frame.site = frame.function->library ? heap.site : reinterpret_cast<uintptr_t>(frame.function);
  llvm::SaveAndRestore location(b.location);
  llvm::SaveAndRestore running(running_, frame.function->library ? running_ : frame.function);
  return RunBlock(frame, GraphOf(function), parameters);
}

Status Evaluator::CheckLimits() {
  Checkpoint();
  if (depth_ > kMaxDepth) return Fatal(kUnsupported("blocks and calls that are nested so deeply"));
  if (IsStackLow())
    return Fatal(kUnsupported("blocks and calls that are nested so deeply, in the memory that is left"));
  if (steps_ > (strategy_.unroll ? kMaxUnrolledSteps : kMaxSteps))
    return Fatal(kUnsupported("a program that takes so long to analyse"));
  return Ok();
}

Status Evaluator::RunBlock(Frame& frame, FuncGraph* block, ArrayRef<Val> arguments) {
  llvm::SaveAndRestore depth(depth_, depth_ + 1);
  SORUS_CHECK(CheckLimits());
  SORUS_ASSERT(block->parameters().size() == arguments.size(), "a block gets a value for each parameter");
  for (auto [parameter, argument] : llvm::zip(block->parameters(), arguments))
    Define(frame, *parameter, argument);
  for (const Apply& apply : block->body()) {
    steps_ += IsControl(apply);
    if (!frame.function->library && apply.location) b.location = apply.location;
    if (IsControl(apply) && apply.is_tail()) {
      Status status = Transfer(frame, apply);
      return status.ok() ? status : Place(status.error(), frame, apply);
    }
    Result<Val> value = RunApply(frame, apply);
    if (!value.ok()) return Place(value.error(), frame, apply);
    if (!*value) return Ok();
    Define(frame, apply, *value);
  }
  SORUS_TRY(Val result, Evaluate(frame, block->result()));
  flow.Arrive(*frame.exit, result);
  return Ok();
}

Result<Val> Evaluator::RunApply(Frame& frame, const Apply& apply) {
  if (IsControl(apply)) {
    JoinPoint exit(flow);
    llvm::SaveAndRestore outer(frame.exit, &exit);
    const Location* location = b.location;
    SORUS_CHECK(Transfer(frame, apply));
    b.location = location;
    return flow.Close(exit);
  }
  if (apply.is(kSize) && apply.type && !apply.type->value().is_unknown())
    return heap.Leaf(b.Size(apply.type->value()));
  SmallVector<Val, 8> inputs;
  for (const Use& input : apply.inputs()) {
    SORUS_TRY(inputs.emplace_back(),
              strategy_.failed.contains(apply.location) ? heap.Unknown() : Evaluate(frame, input.get()));
  }
  std::optional<Mark> before;
  if (strategy_.deferred.contains(apply.location)) before = flow.Now();
  Site site = Within(frame.site, frame.outline.slots.lookup(&apply));
  Result<Val> result = CallAt(site, inputs[0], ArrayRef(inputs).drop_front());
  if (before && result.fails_as(ErrorKind::kInvalid) && !is_fatal()) {
    flow.Rewind(*before);
    b.location = apply.location;
    return Raise(result.error());
  }
  return result.ok() ? result : Place(result.error(), frame, apply, ArrayRef(inputs).drop_front());
}

Result<Val> Evaluator::CallAt(Site site, Val callee, ArrayRef<Val> arguments) {
  ++steps_;
  if (!strategy_.failed.empty()) {
    const auto* primitive = callee->literal<const Primitive*>();
    auto is_unknown = [&](Val input) { return IsUnknown(primitive ? *primitive : nullptr, input, steps_); };
    if (is_unknown(callee) || llvm::any_of(arguments, is_unknown)) return heap.Unknown();
  }
  heap.site = site;
  Result<Val> result = Call(callee, arguments);
  // Only the caller can supply what is missing.
  return result.fails_as(ErrorKind::kNeedsCapture) ? Fatal(result.error()) : result;
}

Status Evaluator::Transfer(Frame& frame, const Apply& apply) {
  auto found = frame.outline.joins.find(&apply);
  ArrayRef<FuncGraph*> joins = found == frame.outline.joins.end() ? ArrayRef<FuncGraph*>() : found->second;
  std::list<JoinPoint> join_points;
  for (FuncGraph* join : joins) frame.join_points[join] = &join_points.emplace_back(flow);

  Vals arguments;
  for (Node* operand : apply.is(kSwitch) ? SmallVector<Node*, 4>{apply.operand(0)} : apply.operands()) {
    SORUS_TRY(arguments.emplace_back(), Evaluate(frame, operand));
  }
  auto arm = [&](bool holds) { return Jump(frame, cast<FuncGraph>(apply.operand(holds ? 1 : 2)), {}); };
  if (!apply.is(kSwitch)) {
    SORUS_CHECK(Jump(frame, cast<FuncGraph>(apply.callee()), arguments));
  } else if (IsUnknown(&kSwitch, arguments[0], steps_)) {
    SORUS_CHECK(flow.Branch(b.Emit(kUndefined, {}, b.types().Scalar(kPyBool)), arm));
    frame.undecided = apply.parent();
  } else if (Val condition = arguments[0];
             !condition->is_number() || condition->node->type->dtype() != DType::kBool) {
    return kNotCondition();
  } else if (condition->is_static()) {
    SORUS_CHECK(arm(condition->integer() != 0));
  } else {
    SORUS_CHECK(flow.Branch(condition->node, arm));
    if (apply.is_tail() && frame.outline.regions.is_loop(apply.parent())) frame.undecided = apply.parent();
  }

  for (auto [join, join_point] : llvm::zip(joins, join_points)) {
    if (!frame.function->library && join->location) b.location = join->location;
    SORUS_TRY(std::optional<Vals> values, flow.Join(join_point, join->name));
    if (!values) continue;
    SORUS_CHECK(frame.outline.regions.is_loop(join) ? RunLoop(frame, join, *values)
                                                    : RunBlock(frame, join, *values));
  }
  return Ok();
}

Status Evaluator::Jump(Frame& frame, FuncGraph* block, ArrayRef<Val> arguments) {
  if (block->has_one_use()) return RunBlock(frame, block, arguments);
  JoinPoint* target = frame.join_points.lookup(block);
  SORUS_ASSERT(target, "the block that dominates a join has been entered");
  flow.Arrive(*target, arguments);
  return Ok();
}

Status Evaluator::RunLoop(Frame& frame, FuncGraph* header, Vals values) {
  FuncGraph* typed = nullptr;
  auto body = [&](JoinPoint& back, ArrayRef<Val> carried) {
    typed = b.graph();
    frame.join_points[header] = &back;
    return RunBlock(frame, header, carried);
  };
  const Location* location = b.location;
  std::optional<Error> failure;
  Val counter = CounterOf(values), previous = nullptr;
  bool is_users = !frame.function->library;
  if (open_loops_ == 0) nest_trips_ = 0;
  llvm::SaveAndRestore open(open_loops_, open_loops_ + is_users);
  bool unrolling = strategy_.unroll && (!counter || counter->trips <= kMaxTrips);
  for (int failures = 0, unrolled = 0;;
       previous = std::exchange(counter, CounterOf(values)), b.location = location) {
    // If the counter has not moved and the exit test is not constant, unrolling would never end: ignore it.
    int32_t trips = !counter || (counter == previous && frame.undecided == header) ? 0 : counter->trips;
    if (is_users && !strategy_.unroll && !failure &&
        nest_trips_ > (trips == Value::kUnroll ? kMaxNestItems : kMaxNestTrips)) {
      trips = 0;
      unrolling = false;
    }
    if (!unrolling && (trips != Value::kUnroll || unrolled > kMaxTrips)) {
      Mark before = flow.Now();
      bool is_short = trips > 0 && trips <= kShortLoop;
      size_t doubts = heap.escapes.doubts();
      Result<bool> looped = flow.Loop(header->name, values, is_short, body);
      if (looped.ok() && *looped) {
        auto is_number = [&](Node* node) {
          auto slot = frame.outline.slots.find(node);
          Val value = slot == frame.outline.slots.end() ? nullptr : frame.slots[slot->second];
          return value && (value->is_number() || IsMixedNumber(value));
        };
        if (heap.in_place) RefuseWaiting(b, header, typed, before.watermark, is_number);
        return Ok();
      }
      if (is_fatal()) return looped.error();
      // Boxing the objects in doubt costs less than unrolling a long loop.
      if (!looped.ok() && heap.escapes.doubts() > doubts && !is_short && failures == kMaxPeeled)
        return looped.error().At(frame.function->library ? nullptr : location);
      flow.Rewind(before);
      b.location = location;
      if (!looped.ok()) failure = looped.error().At(frame.function->library ? nullptr : location);
      unrolling = looped.ok() || ++failures > kMaxPeeled;
    }
    nest_trips_ += is_users && open_loops_ > 1;
    JoinPoint next(flow);
    frame.undecided = nullptr;
    SORUS_CHECK(body(next, values));
    if (++unrolled > kMaxTrips || (unrolling && frame.undecided == header)) {
      if (failure) return *failure;
      // Another iterator, of unknown length, may end a short loop early.
      unrolling = trips > 0 && unrolled <= kShortLoop;
    }
    b.location = location;
    SORUS_TRY(std::optional<Vals> carried, flow.Join(next, header->name));
    if (!carried) return Ok();
    values = *carried;
  }
}

}  // namespace sorus::engine
