#include "abstract/engine/flow/flow.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {

JoinPoint::JoinPoint(Flow& flow) : flow_(flow), mark_(flow.Now()) { flow.join_points_.push_back(this); }
JoinPoint::~JoinPoint() {
  flow_.join_points_.erase(std::prev(llvm::find(llvm::reverse(flow_.join_points_), this).base()));
}

Mark Flow::Now() const {
  Watermark watermark{heap_.clock(), b_.module().node_count(), heap_.types.dims().watermark()};
  return {watermark, b_.graph(), heap_.trail_size(), jumps_.size(), edges_, loops_};
}

void Flow::Rewind(const Mark& mark) {
  heap_.Undo(mark.trail);
  jumps_.resize(mark.jumps);
  for (JoinPoint* join_point : edges_ == mark.edges ? ArrayRef<JoinPoint*>() : ArrayRef(join_points_)) {
    for (; !join_point->serials_.empty() && join_point->serials_.back() >= mark.edges;
         join_point->serials_.pop_back()) {
      join_point->edges_.pop_back();
      join_point->direct_ = false;
    }
  }
  mark.block->SetResult(nullptr);
  // Keep each `bind` of an integer that is older than the mark, since abstract states may mention its symbol.
  SmallVector<Apply*> young;
  for (Apply& apply : llvm::reverse(mark.block->body())) {
    if (apply.id() < mark.watermark.nodes) break;
    if (!apply.is(kBind) || apply.operand(0)->id() >= mark.watermark.nodes) young.push_back(&apply);
  }
  for (Apply* apply : young) apply->Erase();
  b_.MoveTo(mark.block);
}

void Flow::Arrive(JoinPoint& join_point, ArrayRef<Val> values) {
  join_point.direct_ = b_.graph() == join_point.mark_.block;
  join_point.edges_.push_back(
      {b_.graph(), Vals(values), join_point.direct_ ? Writes() : heap_.WritesSince(join_point.mark_.trail)});
  join_point.serials_.push_back(edges_++);
}

Edge Flow::PreviousIterate(const Mark& mark, ArrayRef<Val> values) {
  return {b_.module().NewBlock("", b_.graph()), Vals(values), heap_.WritesSince(mark.trail)};
}

void Flow::EndWith(FuncGraph* block, Node* callee, ArrayRef<Node*> operands) {
  b_.MoveTo(block);
  block->SetResult(jumps_.emplace_back(b_.Emit(callee, operands, nullptr)));
}

void Flow::SetJumpTypes(size_t first, Type type) {
  for (; jumps_.size() > first; jumps_.pop_back()) jumps_.back()->type = type;
}

void Flow::Narrow(Val value, function_ref<bool(size_t)> keep) {
  value = heap_.Narrowed(value);
  if (!value->is_union()) return;
  Vals left;
  for (auto [tag, alternative] : llvm::enumerate(value->items))
    left.push_back(keep(tag) ? alternative : nullptr);
  Vals present = llvm::filter_to_vector<4>(left, [](Val alternative) { return alternative; });
  if (!present.empty())
    heap_.SetContent(value,
                     present.size() == 1 ? present[0] : heap_.Union(value->node, left, value->carrier));
}

Status Flow::Branch(Node* condition, function_ref<Status(bool)> arm) {
  FuncGraph* fork = b_.graph();
  FuncGraph *then = b_.module().NewBlock("then", fork), *otherwise = b_.module().NewBlock("else", fork);
  EndWith(fork, b_.Const(&kSwitch), {condition, then, otherwise});
  size_t trail = heap_.trail_size();
  const Location* location = b_.location;
  for (bool holds : {true, false}) {
    b_.MoveTo(holds ? then : otherwise);
    b_.location = location;
    if (auto test = tests_.find(condition); test != tests_.end())
      Narrow(test->second.value, [&](size_t tag) {
        return !llvm::is_contained(holds ? test->second.failing : test->second.passing, tag);
      });
    SORUS_CHECK(arm(holds));
    heap_.Undo(trail);
  }
  b_.location = location;
  return Ok();
}

/// A lone path needs no merge: the engine carries on where it stopped.
Vals Flow::Resume(JoinPoint& join_point) {
  Edge& edge = join_point.edges_[0];
  if (!join_point.direct_) heap_.Undo(join_point.mark_.trail);
  for (auto [object, content] : edge.writes) heap_.SetContent(object, content);
  b_.MoveTo(edge.block);
  return edge.values;
}

/// Puts the heap back as it was at the join point's mark.
void Flow::RestoreHeap(JoinPoint& join_point) {
  if (std::exchange(join_point.direct_, false))
    join_point.edges_[0].writes = heap_.WritesSince(join_point.mark_.trail);
  heap_.Undo(join_point.mark_.trail);
}

Status Flow::JoinPreviousIterate(JoinPoint& join_point, const AbstractState& state) {
  RestoreHeap(join_point);
  FuncGraph* nowhere = b_.module().NewBlock("", join_point.mark_.block);
  b_.MoveTo(nowhere);
  SORUS_TRY(Vals values, Instantiation(heap_, state).BuildFromParameters(nowhere));
  join_point.edges_.insert(join_point.edges_.begin(), PreviousIterate(join_point.mark_, values));
  join_point.serials_.insert(join_point.serials_.begin(), join_point.mark_.edges);
  return Ok();
}

Result<Merged> Flow::MergePaths(JoinPoint& join_point) {
  RestoreHeap(join_point);
  return Merge(heap_, join_point.edges_, join_point.mark_.watermark);
}

Result<std::optional<Vals>> Flow::Join(JoinPoint& join_point, StringRef name) {
  if (join_point.edges_.empty()) return std::nullopt;
  if (join_point.edges_.size() == 1) return Resume(join_point);
  SORUS_TRY(Merged merged, MergePaths(join_point));
  unroll_votes_ += merged.lost_a_length;
  FuncGraph* block = b_.module().NewBlock(name, join_point.mark_.block);
  block->location = b_.location;
  for (auto [edge, slots] : llvm::zip(join_point.edges_, merged.slots)) EndWith(edge.block, block, slots);
  b_.MoveTo(block);
  SORUS_TRY(Vals values, Instantiation(heap_, merged.state).BuildFromParameters(block));
  return values;
}

void Flow::Return(JoinPoint& join_point, ArrayRef<SmallVector<Node*>> slots, Type type) {
  for (auto [edge, own] : llvm::zip(join_point.edges_, slots)) ReturnSlots(b_, edge.block, own);
  SetJumpTypes(join_point.mark_.jumps, type);
}

Result<Val> Flow::Close(JoinPoint& join_point) {
  const Mark& mark = join_point.mark_;
  if (join_point.edges_.empty()) {
    SetJumpTypes(mark.jumps, heap_.types.Never());
    return nullptr;
  }
  if (join_point.direct_ || (join_point.edges_.size() == 1 && loops_ == mark.loops))
    return Resume(join_point)[0];
  SORUS_TRY(Merged merged, MergePaths(join_point));
  Instantiation instance(heap_, merged.state);
  Return(join_point, merged.slots, instance.result_type());
  Node* opener = mark.block->result();
  mark.block->SetResult(nullptr);
  b_.MoveTo(mark.block);
  SORUS_TRY(Vals values, instance.BuildFromResult(opener));
  return values[0];
}

Status Flow::Fork(JoinPoint& join_point, Node* selector, ArrayRef<int64_t> cases,
                  function_ref<Result<Val>(int64_t)> arm) {
  SORUS_ASSERT(!cases.empty(), "a selector has some value");
  if (cases.size() == 1) {
    SORUS_TRY(Val result, arm(cases[0]));
    if (result) Arrive(join_point, result);
    return Ok();
  }
  size_t half = cases.size() / 2;
  Node* is_low = b_.Compute("less", {selector, b_.Int(cases[half])});
  return Branch(is_low, [&](bool low) {
    return Fork(join_point, selector, low ? cases.take_front(half) : cases.drop_front(half), arm);
  });
}

Result<Val> Flow::Select(Node* selector, ArrayRef<int64_t> cases, function_ref<Result<Val>(int64_t)> arm) {
  JoinPoint join_point(*this);
  SORUS_CHECK(Fork(join_point, selector, cases, arm));
  return Close(join_point);
}

Result<Val> Flow::Split(Val value, function_ref<Result<Val>(Val)> arm) {
  SmallVector<int64_t> cases;
  for (auto [tag, alternative] : llvm::enumerate(value->items))
    if (alternative) cases.push_back(tag);
  JoinPoint join_point(*this);
  Test test{value};
  bool is_test = true;
  SORUS_CHECK(Fork(join_point, value->node, cases, [&](int64_t tag) -> Result<Val> {
    heap_.SetContent(value, value->items[tag]);
    Mark before = Now();
    SORUS_TRY(Val result, arm(value->items[tag]));
    is_test &= (result == heap_.Bool(true) || result == heap_.Bool(false)) && b_.graph() == before.block &&
               before.block->body().empty() && heap_.trail_size() == before.trail;
    if (result == heap_.Bool(true)) test.passing.push_back(tag);
    if (result == heap_.Bool(false)) test.failing.push_back(tag);
    return result;
  }));
  if (!is_test) {
    SORUS_TRY(Val result, Close(join_point));
    if (result && result->is_number() && result->node->id() >= join_point.mark_.watermark.nodes &&
        !result->is_static())
      tests_[result->node] = test;
    return result;
  }

  Rewind(join_point.mark_);
  if (test.passing.empty() || test.failing.empty()) return heap_.Bool(test.failing.empty());
  Node* condition = nullptr;
  for (int64_t tag : test.passing) {
    Node* chosen = b_.Compute("equal", {value->node, b_.Int(tag)});
    condition = condition ? b_.Compute("or", {condition, chosen}) : chosen;
  }
  tests_[condition] = test;
  return heap_.Leaf(condition);
}

Result<bool> Flow::Loop(StringRef name, ArrayRef<Val> values, bool may_give_up,
                        function_ref<Status(JoinPoint&, ArrayRef<Val>)> body) {
  constexpr int kMaxPasses = 12;
  Mark start = Now();
  const Location* location = b_.location;
  uint32_t votes = unroll_votes_;
  llvm::SaveAndRestore recurring(heap_.recurring, start.watermark.values);
  heap_.loop_starts.push_back(start.watermark.values);
  llvm::scope_exit leave([&] { heap_.loop_starts.pop_back(); });
  Edge entry{start.block, Vals(values), {}};
  SORUS_TRY(Merged merged, Merge(heap_, entry, start.watermark, {.numbers_vary = true}));
  NestingWatch watch;
  SORUS_CHECK(watch.Check(heap_, merged.nesting));
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    Rewind(start);
    JoinPoint back(*this);
    FuncGraph* header = b_.module().NewBlock(name, start.block);
    header->location = location;
    b_.MoveTo(header);
    SORUS_TRY(Vals carried, Instantiation(heap_, merged.state).BuildFromParameters(header));
    std::vector<Edge> edges{PreviousIterate(start, carried), entry};
    SORUS_CHECK(body(back, carried));

    heap_.Undo(start.trail);
    b_.location = location;
    llvm::append_range(edges, back.edges_);
    AbstractState assumed = std::move(merged.state);
    SORUS_TRY(merged, Merge(heap_, edges, start.watermark, {.is_first_pass = pass == 0}));
    SORUS_CHECK(watch.Check(heap_, merged.nesting));
    if (may_give_up && (merged.lost_a_length || unroll_votes_ != votes)) return false;
    if (merged.state != assumed) continue;
    Identify(heap_.escapes, assumed, merged.state);
    for (size_t i = 1; i < edges.size(); ++i) EndWith(edges[i].block, header, merged.slots[i]);
    ++loops_;
    return true;
  }
  return kUnsupported("a loop whose variables take a new type on every trip");
}

}  // namespace sorus::engine
