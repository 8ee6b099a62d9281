#include "abstract/engine/flow/flow.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace sorus::engine {

Meeting::Meeting(Flow& flow) : flow_(flow), mark_(flow.Now()) { flow.meetings_.push_back(this); }
Meeting::~Meeting() {
  flow_.meetings_.erase(std::prev(llvm::find(llvm::reverse(flow_.meetings_), this).base()));
}

Mark Flow::Now() const {
  Moment moment{heap_.clock(), b_.module().node_count(), heap_.types.dims().watermark()};
  return {moment, b_.graph(), heap_.trail_size(), jumps_.size(), edges_, loops_};
}

void Flow::Rewind(const Mark& mark) {
  heap_.Undo(mark.trail);
  jumps_.resize(mark.jumps);
  for (Meeting* meeting : edges_ == mark.edges ? ArrayRef<Meeting*>() : ArrayRef(meetings_)) {
    for (; !meeting->serials_.empty() && meeting->serials_.back() >= mark.edges;
         meeting->serials_.pop_back()) {
      meeting->edges_.pop_back();
      meeting->direct_ = false;
    }
  }
  mark.block->SetResult(nullptr);
  // An old integer keeps the symbol that it was given meanwhile, since signatures may mention it.
  SmallVector<Apply*> young;
  for (Apply& apply : llvm::reverse(mark.block->body())) {
    if (apply.id() < mark.moment.nodes) break;
    if (!apply.is(kBind) || apply.operand(0)->id() >= mark.moment.nodes) young.push_back(&apply);
  }
  for (Apply* apply : young) apply->Erase();
  b_.MoveTo(mark.block);
}

void Flow::Arrive(Meeting& meeting, ArrayRef<Val> values) {
  meeting.direct_ = b_.graph() == meeting.mark_.block;
  meeting.edges_.push_back(
      {b_.graph(), Vals(values), meeting.direct_ ? Writes() : heap_.WritesSince(meeting.mark_.trail)});
  meeting.serials_.push_back(edges_++);
}

Edge Flow::Phantom(const Mark& mark, ArrayRef<Val> values) {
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
Vals Flow::Resume(Meeting& meeting) {
  Edge& edge = meeting.edges_[0];
  if (!meeting.direct_) heap_.Undo(meeting.mark_.trail);
  for (auto [object, content] : edge.writes) heap_.SetContent(object, content);
  b_.MoveTo(edge.block);
  return edge.values;
}

/// Puts the heap back as it was at the meeting's mark.
void Flow::Disengage(Meeting& meeting) {
  if (std::exchange(meeting.direct_, false))
    meeting.edges_[0].writes = heap_.WritesSince(meeting.mark_.trail);
  heap_.Undo(meeting.mark_.trail);
}

Status Flow::AddPhantom(Meeting& meeting, const Signature& signature) {
  Disengage(meeting);
  FuncGraph* nowhere = b_.module().NewBlock("", meeting.mark_.block);
  b_.MoveTo(nowhere);
  SORUS_TRY(Vals values, Instance(heap_, signature).BuildFromParameters(nowhere));
  meeting.edges_.insert(meeting.edges_.begin(), Phantom(meeting.mark_, values));
  meeting.serials_.insert(meeting.serials_.begin(), meeting.mark_.edges);
  return Ok();
}

Result<Merged> Flow::Settle(Meeting& meeting) {
  Disengage(meeting);
  return Merge(heap_, meeting.edges_, meeting.mark_.moment);
}

Result<std::optional<Vals>> Flow::Join(Meeting& meeting, StringRef name) {
  if (meeting.edges_.empty()) return std::nullopt;
  if (meeting.edges_.size() == 1) return Resume(meeting);
  SORUS_TRY(Merged merged, Settle(meeting));
  unroll_votes_ += merged.lost_a_length;
  FuncGraph* block = b_.module().NewBlock(name, meeting.mark_.block);
  block->location = b_.location;
  for (auto [edge, slots] : llvm::zip(meeting.edges_, merged.slots)) EndWith(edge.block, block, slots);
  b_.MoveTo(block);
  SORUS_TRY(Vals values, Instance(heap_, merged.signature).BuildFromParameters(block));
  return values;
}

void Flow::Return(Meeting& meeting, ArrayRef<SmallVector<Node*>> slots, Type type) {
  for (auto [edge, own] : llvm::zip(meeting.edges_, slots)) ReturnSlots(b_, edge.block, own);
  SetJumpTypes(meeting.mark_.jumps, type);
}

Result<Val> Flow::Close(Meeting& meeting) {
  const Mark& mark = meeting.mark_;
  if (meeting.edges_.empty()) return SetJumpTypes(mark.jumps, heap_.types.Never()), nullptr;
  if (meeting.direct_ || (meeting.edges_.size() == 1 && loops_ == mark.loops)) return Resume(meeting)[0];
  SORUS_TRY(Merged merged, Settle(meeting));
  Instance instance(heap_, merged.signature);
  Return(meeting, merged.slots, instance.result_type());
  Node* opener = mark.block->result();
  mark.block->SetResult(nullptr);
  b_.MoveTo(mark.block);
  SORUS_TRY(Vals values, instance.BuildFromResult(opener));
  return values[0];
}

Status Flow::Fork(Meeting& meeting, Node* selector, ArrayRef<int64_t> cases,
                  function_ref<Result<Val>(int64_t)> arm) {
  SORUS_ASSERT(!cases.empty(), "a selector has some value");
  if (cases.size() == 1) {
    SORUS_TRY(Val result, arm(cases[0]));
    if (result) Arrive(meeting, result);
    return Ok();
  }
  size_t half = cases.size() / 2;
  SORUS_TRY(Node * is_low, b_.Call("less", {selector, b_.Int(cases[half])}));
  return Branch(is_low, [&](bool low) {
    return Fork(meeting, selector, low ? cases.take_front(half) : cases.drop_front(half), arm);
  });
}

Result<Val> Flow::Select(Node* selector, ArrayRef<int64_t> cases, function_ref<Result<Val>(int64_t)> arm) {
  Meeting meeting(*this);
  SORUS_CHECK(Fork(meeting, selector, cases, arm));
  return Close(meeting);
}

Result<Val> Flow::Split(Val value, function_ref<Result<Val>(Val)> arm) {
  SmallVector<int64_t> cases;
  for (auto [tag, alternative] : llvm::enumerate(value->items))
    if (alternative) cases.push_back(tag);
  Meeting meeting(*this);
  Test test{value};
  bool is_test = true;
  SORUS_CHECK(Fork(meeting, value->node, cases, [&](int64_t tag) -> Result<Val> {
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
    SORUS_TRY(Val result, Close(meeting));
    if (result && result->is_number() && result->node->id() >= meeting.mark_.moment.nodes &&
        !result->is_static())
      tests_[result->node] = test;
    return result;
  }

  Rewind(meeting.mark_);
  if (test.passing.empty() || test.failing.empty()) return heap_.Bool(test.failing.empty());
  Node* condition = nullptr;
  for (int64_t tag : test.passing) {
    SORUS_TRY(Node * chosen, b_.Call("equal", {value->node, b_.Int(tag)}));
    SORUS_TRY(condition, condition ? b_.Call("or", {condition, chosen}) : chosen);
  }
  tests_[condition] = test;
  return heap_.Leaf(condition);
}

Result<bool> Flow::Loop(StringRef name, ArrayRef<Val> values, bool may_give_up,
                        function_ref<Status(Meeting&, ArrayRef<Val>)> body) {
  constexpr int kMaxPasses = 12;
  Mark start = Now();
  const Location* location = b_.location;
  uint32_t votes = unroll_votes_;
  llvm::SaveAndRestore recurring(heap_.recurring, start.moment.values);
  heap_.loop_starts.push_back(start.moment.values);
  llvm::scope_exit leave([&] { heap_.loop_starts.pop_back(); });
  Edge entry{start.block, Vals(values), {}};
  SORUS_TRY(Merged merged, Merge(heap_, entry, start.moment, {.numbers_vary = true}));
  NestingWatch watch;
  SORUS_CHECK(watch.Check(heap_, merged.nesting));
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    Rewind(start);
    Meeting back(*this);
    FuncGraph* header = b_.module().NewBlock(name, start.block);
    header->location = location;
    b_.MoveTo(header);
    SORUS_TRY(Vals carried, Instance(heap_, merged.signature).BuildFromParameters(header));
    std::vector<Edge> edges{Phantom(start, carried), entry};
    SORUS_CHECK(body(back, carried));

    heap_.Undo(start.trail);
    b_.location = location;
    llvm::append_range(edges, back.edges_);
    Signature assumed = std::move(merged.signature);
    SORUS_TRY(merged, Merge(heap_, edges, start.moment, {.is_first_pass = pass == 0}));
    SORUS_CHECK(watch.Check(heap_, merged.nesting));
    if (may_give_up && (merged.lost_a_length || unroll_votes_ != votes)) return false;
    if (merged.signature != assumed) continue;
    Identify(heap_.escapes, assumed, merged.signature);
    for (size_t i = 1; i < edges.size(); ++i) EndWith(edges[i].block, header, merged.slots[i]);
    ++loops_;
    return true;
  }
  return kUnsupported("a loop whose variables take a new type on every trip");
}

}  // namespace sorus::engine
