// Which loops can be raised.
#include "backend/native/loops/raise.h"

#include "backend/native/loops/raiser.h"

namespace sorus::native {
namespace {

using Form = Primitive::Form;

/// Longer loops take too long to schedule, and gain little.
constexpr size_t kMaxSteps = 1500, kMaxNests = 40;

bool HasOnlyNumbers(Type type) {
  return llvm::all_of(LayoutOf(type), [](const Word& word) {
    return !word.absent && (word.kind == Word::Kind::kNumber || word.kind == Word::Kind::kImaginary);
  });
}

const char* ObjectionTo(const Step& step) {
  if (step.is_call()) return "it calls a function that is not inlined";
  if (step.kind == Step::Kind::kKernel) return "it calls a precompiled kernel";
  const Primitive* primitive =
      step.kind == Step::Kind::kApply ? cast<Apply>(step.node)->primitive() : nullptr;
  if (!primitive) return nullptr;
  const auto& apply = *cast<Apply>(step.node);
  auto is_plain = [](const Node* operand) { return HasOnlyNumbers(operand->type); };
  switch (primitive->form) {
    case Form::kOperator:
    case Form::kSize:
    case Form::kSwitch:
    case Form::kBind:
    case Form::kListLength: return nullptr;
    case Form::kCheck:
    case Form::kRaise:
      return llvm::all_of(apply.operands(), is_plain) ? nullptr : "an error's message shows an array";
    case Form::kUndefined: return is_plain(&apply) ? nullptr : "an array may be absent";
    case Form::kListGet:
      return is_plain(&apply) && apply.type->is_scalar() && !IsComplex(apply.type->dtype())
                 ? nullptr
                 : "it reads a list of other than numbers";
    case Form::kListNew: return IsTable(apply) ? nullptr : "it makes a list";
    case Form::kPrint: return "it prints";
    case Form::kPublish:
    case Form::kRefNew:
    case Form::kRefLoad:
    case Form::kRefTake:
    case Form::kRefStore:
    case Form::kRefSame: return "it uses an object";
    default: return "it changes a list";
  }
}

Refusal Inspect(const FunctionFacts& facts, const LoopShape& shape) {
  size_t steps = 0, nests = 0;
  for (const FuncGraph* block : shape.blocks()) {
    for (const Step& step : facts.bodies.lookup(block)) {
      if (const char* objection = ObjectionTo(step)) return {objection, step.node};
      nests += step.nest && step.nest->has_loops();
      if (++steps > kMaxSteps || nests > kMaxNests) return {"its body is too long"};
    }
    for (const Word& word : LayoutOfParameters(*block))
      if (word.kind == Word::Kind::kObject) return {"it uses an object"};
  }
  return {};
}

/// The header's tensors that a loop changes in place, and that no one reads afterwards.
llvm::DenseSet<Cell> WorkSpaces(const FunctionFacts& facts, const LoopShape& shape) {
  const Plan& plan = facts.plan;
  llvm::DenseSet<Cell> needed, spaces;
  for (const FuncGraph* block : shape.blocks()) {
    for (const Step& step : facts.bodies.lookup(block))
      if (step.kind == Step::Kind::kClaim) needed.insert(plan.pinned.lookup_or(step.makes[0], step.makes[0]));
    for (const FuncGraph* target : block->tail() ? Targets(*block->tail()) : SmallVector<FuncGraph*, 2>())
      for (Cell cell : shape.contains(target) ? LiveCells() : plan.live_at.lookup(target))
        needed.insert(plan.pinned.lookup_or(cell, cell));
  }
  for (Cell cell : facts.bodies.lookup(shape.blocks().front()).front().makes)
    if (plan.pinned.contains(cell) && !needed.contains(plan.pinned.lookup(cell)) &&
        !facts.maybe_absent.contains(cell))
      spaces.insert(cell);
  return spaces;
}

}  // namespace

std::unique_ptr<RaisedLoop> Raise(FunctionFacts& facts, FuncGraph* header, DimPool& pool, Refusal& refusal) {
  if (facts.LoopAt(header).entries.size() != 1) {
    refusal = {"it has several entries"};
    return nullptr;
  }
  LoopShape shape(facts, header);
  refusal = Inspect(facts, shape);
  llvm::DenseSet<Cell> work_spaces = WorkSpaces(facts, shape), copied;
  for (Cell cell : work_spaces)
    if (IsSmall(facts.plan.cell_types[cell])) copied.insert(cell);
  SmallVector<Cells, 1> rings;
  while (!refusal.text) {
    auto loop = std::make_unique<RaisedLoop>(pool);
    Raiser raiser(facts, shape, *loop, copied, rings);
    raiser.Run();
    refusal = raiser.refusal;
    if (raiser.needs_copy.empty() && !refusal.text) {
      for (Cell cell : work_spaces) raiser.BufferOf(cell)->is_work_space = true;
      // Large scratch stays where its array is made, and may be needed beyond that body.
      if (!Verify(loop->routine)) return loop;
      refusal = {"an array that it makes outlives its branch or loop"};
    }
    // Rings serve only to tile a time loop, which must be counted and carry no numbers.
    if (std::optional<CountedLoop> counted = rings.empty() ? shape.Count(header) : std::nullopt) {
      auto is_number = [](const Parameter* parameter) { return parameter->type->is_scalar(); };
      if (llvm::count_if(header->parameters(), is_number) == std::ssize(counted->inductions))
        rings = FindRings(facts.plan, raiser.successors);
      // What else needs a copy may have been due to the arrays in the rings.
      if (!rings.empty()) {
        refusal = {};
        continue;
      }
    }
    copied.insert_range(raiser.needs_copy);
  }
  return nullptr;
}

}  // namespace sorus::native
