#include "optimizer/loops/loops.h"

#include "ir/blocks.h"
#include "ops/ops.h"
#include "optimizer/surgery.h"

namespace sorus {
namespace {

constexpr int64_t kMaxStep = 1 << 16;

bool IsStep(std::optional<int64_t> step) { return step >= -kMaxStep && step <= kMaxStep; }

Interval Shift(Interval range, int64_t by) {
  return {range.low == Interval().low ? range.low : range.low + by,
          range.high == Interval().high ? range.high : range.high + by};
}

Interval Excess(const Node* value, const Node* base, int& budget) {
  if (value == base) return {0, 0};
  if (--budget < 0 || value->type->number_type() != kPyInt) return {};
  Interval any{Interval().high, Interval().low};
  auto include = [&](const Node* source) {
    Interval own = Excess(source, base, budget);
    any = {std::min(any.low, own.low), std::max(any.high, own.high)};
  };
  if (const auto* parameter = dyn_cast<Parameter>(value)) {
    const FuncGraph* block = parameter->parent();
    if (!block->is_block() || block == base->parent()) return {};
    llvm::for_each(SourcesOf(parameter), include);
    return any;
  }
  const auto* apply = dyn_cast<Apply>(value);
  if (!apply) return {};
  if (apply->is(kSelect)) {
    include(apply->operand(1));
    include(apply->operand(2));
    return any;
  }
  if (const Atom* symbol = apply->is(kSize) || apply->is(kBind) ? BoundSymbol(base) : nullptr) {
    std::optional<int64_t> step = (apply->type->value() - symbol->self).constant();
    return IsStep(step) ? Interval{*step, *step} : Interval();
  }
  std::optional<int64_t> step =
      apply->is(kAdd) || apply->is(kSubtract) ? apply->operand(1)->integer() : std::nullopt;
  if (!IsStep(step)) return {};
  return Shift(Excess(apply->operand(0), base, budget), apply->is(kAdd) ? *step : -*step);
}

}  // namespace

NaturalLoop::NaturalLoop(const Workspace& w, FuncGraph* header) : header(header) {
  SmallVector<Apply*, 2> entries;
  for (Apply* jump : Callers(header))
    (w.GoesBack(jump->parent(), header) ? repeats : entries).push_back(jump);
  if (entries.size() == 1 && !entries[0]->is(kSwitch)) entry = entries[0];
  blocks = BlocksOfLoop(header, llvm::map_to_vector(repeats, [](Apply* jump) { return jump->parent(); }));
  llvm::sort(blocks, [&](FuncGraph* a, FuncGraph* b) { return !w.GoesBack(a, b); });
  inside_.insert_range(blocks);
}

std::optional<Counter> NaturalLoop::CounterAt(size_t index) const {
  const Parameter* parameter = header->parameters()[index];
  if (repeats.size() != 1 || !parameter->type->is_integer()) return std::nullopt;
  Interval step = Excess(repeats[0]->operand(index), parameter);
  return step.low == step.high && step.low ? std::optional(Counter{index, step.low}) : std::nullopt;
}

SmallVector<FuncGraph*> LoopHeaders(const Workspace& w, const Function& function) {
  return llvm::filter_to_vector<6>(llvm::reverse(llvm::drop_begin(function.blocks)),
                                   [&](FuncGraph* block) { return w.StartsCycle(block); });
}

std::vector<NaturalLoop> InnermostLoops(const Workspace& w) {
  std::vector<NaturalLoop> loops;
  auto is_header = [&](const FuncGraph* block) { return w.StartsCycle(block); };
  for (const Function& function : w.functions())
    for (FuncGraph* header : LoopHeaders(w, function))
      if (NaturalLoop loop(w, header); llvm::count_if(loop.blocks, is_header) == 1)
        loops.push_back(std::move(loop));
  return loops;
}

Interval Excess(const Node* value, const Node* base) {
  int budget = 24;
  return Excess(value, base, budget);
}

const Atom* BoundSymbol(const Node* integer) {
  if (!integer->type->value().is_unknown()) return integer->type->value().symbol();
  for (const Use& use : integer->uses())
    if (Apply* bind = MatchApply(use.user(), kBind); bind && bind->parent() == integer->parent())
      return bind->type->value().symbol();
  return nullptr;
}

bool IsUpdate(const Apply& apply) { return apply.is(kUpdate) || apply.is(kWrite); }

std::optional<SmallVector<Node*, 3>> ElementIndices(const Apply& apply) {
  if (!apply.is(kSlice) && !(IsUpdate(apply) && apply.operand(1)->type->is_scalar())) return std::nullopt;
  SmallVector<Node*, 3> indices;
  for (size_t i = apply.is(kSlice) ? 1 : 2; i < apply.size(); i += 3) {
    if (!apply.operand(i + 1)->literal<None>()) return std::nullopt;
    indices.push_back(apply.operand(i));
  }
  return indices;
}

}  // namespace sorus
