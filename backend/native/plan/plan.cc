#include "backend/native/plan/plan.h"

#include <utility>

#include "backend/native/plan/fusion.h"
#include "backend/native/plan/overlap.h"
#include "backend/native/plan/products.h"
#include "backend/writes.h"
#include "ops/ops.h"
#include "runtime/heap.h"

namespace sorus::native {
namespace {

using Kind = Step::Kind;

void ForEachLeaf(Type type, function_ref<void(Type)> visit) {
  if (type->is_numeric() || type->is_list() || type->is_ref()) return visit(type);
  for (Type item : type->items()) ForEachLeaf(item, visit);
}

size_t CountLeaves(ArrayRef<Type> types) {
  size_t count = 0;
  for (Type type : types) ForEachLeaf(type, [&](Type) { ++count; });
  return count;
}

/// Whether an operation's result may have more elements than both kMaxElements and its operands.
bool MayBeHuge(const Apply& op) {
  Dim count = Product(op.type->shape());
  auto steps = llvm::make_filter_range(llvm::seq(op.size()), [](size_t i) { return i && i % 3 == 0; });
  if (op.is(kSlice) && llvm::all_of(steps, [&](size_t i) { return op.operand(i)->integer().value_or(0); }))
    return false;
  return count.range().high > kMaxElements && llvm::none_of(op.operands(), [&](const Node* operand) {
           return operand->type->is_tensor() && ProvablyAtMost(count, Product(operand->type->shape()));
         });
}

/// Whether a tensor has either no elements or too many to be made, whatever its symbols are.
bool IsVastOrEmpty(Type type) {
  double count = 1;
  for (Dim dim : type->shape()) count *= static_cast<double>(dim.constant().value_or(1));
  return count > kMaxElements;
}

/// Whether the stages only fill with zeros a tensor that may be worth pages of its own.
bool FillsLargeWithZeros(const Apply& op, ArrayRef<Stage> stages) {
  if (stages.size() != 1 || OperatorOf(&op)->scatter) return false;
  const Expr& value = stages[0][stages[0].value];
  return value.kind == Expr::Kind::kConstant &&
         llvm::all_of(ArrayRef(static_cast<const char*>(value.constant.data()), ByteSize(value.dtype)),
                      std::logical_not()) &&
         (Product(op.type->shape()) * ByteSize(value.dtype)).range().high >= Heap::kZeroedBytes;
}

class Planner {
 public:
  Planner(Plan& plan, Stager& stager, bool lends) : plan_(plan), stager_(stager), lends_(lends) {}

  Status Run(Folder& folder) {
    std::vector<Event> events = Walk(plan_.regions);
    placements_ = PlaceTensors(events, stager_, folder);
    for (auto [kind, node] : events) {
      if (kind == Event::Kind::kApply) {
        SORUS_CHECK(AddApply(cast<Apply>(*node)));
        continue;
      }
      Step step{static_cast<Kind>(kind), node};
      if (kind == Event::Kind::kEnter)
        for (const Node* parameter : cast<FuncGraph>(node)->parameters())
          step.makes.append(Define(parameter));
      if (kind == Event::Kind::kResume) step.makes = Define(node);
      if (kind == Event::Kind::kReturn) step.takes = CellsOf(cast<FuncGraph>(node)->result());
      CloseNest();
      plan_.steps.push_back(std::move(step));
    }
    LocaliseBuffers();
    MergeProducts(plan_);
    for (Step& step : plan_.steps)
      if (step.nest) step.nest->Finish(/*is_epilogue=*/step.kind == Kind::kKernel);
    return Ok();
  }

 private:
  Cells Define(const Node* node) {
    Cells cells;
    ForEachLeaf(node->type, [&](Type leaf) { cells.push_back(plan_.NewCell(leaf, node)); });
    if (const auto* array = node->literal<const Array*>()) plan_.constants[cells[0]] = *array;
    return plan_.node_cells[node] = cells;
  }

  Cells CellsOf(const Node* node) {
    return isa<Constant>(node) && plan_.cells(node).empty() ? Define(node) : Cells(plan_.cells(node));
  }

  Status AddApply(const Apply& apply) {
    using enum Primitive::Form;
    if (IsTensorOperation(apply)) return AddOperation(apply);
    Cells operands;
    for (const Node* operand : apply.operands()) operands.append(CellsOf(operand));
    Step step{Kind::kApply, &apply};
    switch (const Primitive* primitive = apply.primitive(); primitive ? primitive->form : kSwitch) {
      case kMakeTuple:
      case kPack: plan_.node_cells[&apply] = operands; return Ok();
      case kTupleGetItem: {
        ArrayRef<Type> items = apply.operand(0)->type->items();
        int64_t index = apply.operand(1)->type->value().offset();
        size_t first = CountLeaves(items.take_front(index < 0 ? index + items.size() : index));
        SORUS_ASSERT(first + CountLeaves(apply.type) <= operands.size(),
                     "all tensors in an aggregate are stored");
        plan_.node_cells[&apply] = Cells(ArrayRef(operands).slice(first, CountLeaves(apply.type)));
        return Ok();
      }
      case kBind: plan_.node_cells[&apply] = operands; break;
      case kCheck:
      case kRaise:
      case kPrint:
      case kListLength:
      case kListGet:
      case kRefLoad:
      case kRefTake:
      case kRefSame:
      case kPublish: step.reads = operands, step.makes = Define(&apply); break;
      case kRefStore: step.reads = CellsOf(apply.operand(0)), step.takes = CellsOf(apply.operand(2)); break;
      default:
        step.takes = operands;
        if (Targets(apply).empty()) step.makes = Define(&apply);
    }
    // Scalar steps are put before the open nest and do not close it, so later stages can still join it.
    auto counted = [&](Cell cell) { return plan_.is_counted(cell); };
    if (!apply.primitive() || apply.is(sorus::kSwitch) || llvm::any_of(operands, counted)) CloseNest();
    plan_.steps.push_back(std::move(step));
    return Ok();
  }

  Status AddOperation(const Apply& op) {
    Placement placement = placements_.of.lookup(&op);
    if (placement == Placement::kUnused) return Ok();
    if (placement == Placement::kFolded) {
      plan_.constants[Define(&op)[0]] = placements_.arrays[&op];
      return Ok();
    }
    const OpDef& rules = *OperatorOf(&op);
    if (!KernelOf(op) && !rules.generate && !rules.scatter && !rules.reinterprets)
      return kUnsupported(Str(rules.name, " of ", op.type, " in native code")).At(op.location);
    if (MayBeHuge(op)) plan_.steps.push_back({Kind::kCheckSize, &op});
    if (placement == Placement::kAlias) AddAlias(op);
    if (placement != Placement::kStored) return Ok();
    if (KernelOf(op)) {
      AddKernel(op);
    } else if (rules.updates_first) {
      AddUpdate(op);
    } else {
      Store(op);
    }
    if (std::exchange(has_lost_index_, false) && !IsVastOrEmpty(op.type))
      return kUnsupported("a position that overflows 64 bits, or whose expression is too large")
          .At(op.location);
    // A temporary may not dominate the tensor's other readers, so they must not see it.
    for (const Node* node : std::exchange(temporaries_, {})) plan_.node_cells.erase(node);
    return Ok();
  }

  void AddAlias(const Apply& op) {
    Cells source = CellsOf(op.operand(0));
    if (op.is(kPrivate) && lends_) {
      CloseNest();
      plan_.steps.push_back({Kind::kPrivate, &op, {}, source, Define(&op)});
    } else {
      plan_.node_cells[&op] = source;
    }
  }

  SmallVector<Stage, 1> Lower(const Apply& op) {
    SmallVector<Stage, 1> stages = stager_.Lower(op, [&](const Node* node) {
      Cells cells = CellsOf(node);
      return cells.empty() ? std::nullopt : std::optional(cells[0]);
    });
    for (const Stage& stage : stages)
      has_lost_index_ |= stage.offset.is_unknown() ||
                         llvm::any_of(stage.exprs, [](const Expr& expr) { return expr.index.is_unknown(); });
    has_lost_index_ |= Product(op.type->shape()).is_unknown();
    return stages;
  }

  void Store(const Apply& op) {
    SmallVector<Stage, 1> stages = Lower(op);
    if (FillsLargeWithZeros(op, stages))
      return plan_.steps.push_back({Kind::kZeros, &op, {}, {}, Define(&op)});
    AddStages(op, stages, Define(&op)[0], {});
    if (!op.type->is_tensor()) CloseNest();
  }

  /// Stores a lazy tensor for the current operation alone.
  void StoreForNow(const Node* node) {
    if (!node->type->is_tensor() || !CellsOf(node).empty()) return;
    Store(*cast<Apply>(node));
    temporaries_.push_back(node);
  }

  void AddUpdate(const Apply& op) {
    SORUS_ASSERT(!CellsOf(op.operand(0)).empty(), "a tensor that is updated has been stored");
    Cell source = CellsOf(op.operand(0))[0];
    SmallVector<Stage, 1> stages = Lower(op);
    if (Overlaps(stages, source)) {
      // A stencil fills a new buffer. That takes one pass over memory, where a temporary would take two.
      if (stager_.AddBorder(op, source, stages)) return AddStages(op, stages, Define(&op)[0], {});
      std::optional<MaskedWrite> masked = MaskedWrite::Match(op);
      for (const Node* operand : masked ? SmallVector<Node*, 4>{masked->mask, masked->value} : op.operands())
        StoreForNow(operand);
      stages = Lower(op);
    }
    CloseNest();
    Cell target = Define(&op)[0];
    // If the stages still need the source, it stays live, and so it is copied.
    if (!Overlaps(stages, source))
      for (Stage& stage : stages)
        for (Expr& expr : stage.exprs)
          if (expr.kind == Expr::Kind::kLoad && expr.cell == source) expr.cell = target;
    AddStages(op, stages, target, {source});
    CloseNest();
  }

  void AddKernel(const Apply& op) {
    std::vector<Window> windows{DenseWindow(&op, Define(&op)[0])};
    Cells reads{windows[0].cell};
    const Array* panels = placements_.arrays.lookup(&op);
    for (const Node* operand : llvm::to_vector(ArrayRef(op.operands()).drop_back(panels != nullptr))) {
      if (!operand->type->is_numeric()) continue;
      std::optional<Window> view = CellsOf(operand).empty() ? ViewOf(cast<Apply>(*operand)) : std::nullopt;
      if (!view) StoreForNow(operand);
      windows.push_back(view ? *view : DenseWindow(operand, CellsOf(operand)[0]));
      reads.push_back(windows.back().cell);
    }
    if (panels) {
      windows.push_back(DenseWindow({plan_.NewCell(op.operand(1)->type, op.operand(1)), panels->dtype(),
                                     false, Shape(panels->shape().begin(), panels->shape().end())}));
      plan_.constants[windows.back().cell] = panels;
    }
    CloseNest();
    if (op.type->is_tensor()) plan_.steps.push_back({Kind::kAllocate, &op, {}, {}, {reads[0]}});
    plan_.steps.push_back({.kind = Kind::kKernel,
                           .node = &op,
                           .reads = reads,
                           .windows = std::move(windows),
                           .kernel = panels ? "sorus_matmul_panels" : KernelOf(op)});
  }

  static Window DenseWindow(Window window) {
    for (size_t axis = 0; axis < window.shape.size(); ++axis)
      window.strides.push_back(Product(ArrayRef(window.shape).drop_front(axis + 1)));
    return window;
  }

  static Window DenseWindow(const Node* node, Cell cell) {
    return DenseWindow({cell, node->type->dtype(), node->type->is_scalar(), Shape(node->type->shape())});
  }

  /// A lazy tensor as a window on a buffer, if it is one.
  std::optional<Window> ViewOf(const Apply& op) {
    SmallVector<Stage, 1> stages = Lower(op);
    if (stages.empty() || stages[0][stages[0].value].kind != Expr::Kind::kLoad) return std::nullopt;
    const Stage& stage = stages[0];
    Window window{stage[stage.value].cell, op.type->dtype(), false, Shape(op.type->shape()),
                  stage[stage.value].index};
    ArrayRef<Loop> loops = stage.loops;
    for (Dim size : op.type->shape()) {
      window.strides.emplace_back();
      if (size == 1) continue;
      const Loop& loop = loops.consume_front();
      std::optional<Dim> stride = stage.Stride(window.offset, loop);
      if (!stride) return std::nullopt;
      window.strides.back() = *stride;
      window.offset = window.offset - *stride * loop.variable->self;
    }
    // A start or a step that is known only at run time must be a plain scalar.
    for (const auto& [symbol, variable] : stage.variables) {
      if (!variable.element) continue;
      if (stage[*variable.element].kind != Expr::Kind::kScalar) return std::nullopt;
      window.scalars.emplace_back(symbol, stage[*variable.element].cell);
    }
    return window;
  }

  void AddStages(const Apply& op, llvm::MutableArrayRef<Stage> stages, Cell target, const Cells& source) {
    auto add = [&](Stage& stage) {
      stage.target = target;
      for (Expr& expr : stage.exprs)
        if (expr.cell == kOwnTarget) expr.cell = target;
      if (open_ && open_->TryAdd(stage)) return;
      CloseNest();
      open_ = std::make_unique<Nest>(std::move(stage));
    };
    // If the first stage closes the open nest, that nest runs and frees its inputs before this allocation.
    if (!stages.empty()) add(stages.consume_front());
    if (op.type->is_tensor())
      plan_.steps.push_back({IsWrite(&op) ? Kind::kClaim : Kind::kAllocate, &op, {}, source, {target}});
    llvm::for_each(stages, add);
  }

  void CloseNest() {
    if (!open_) return;
    Step step{Kind::kNest, open_->stages().back().op};
    auto read = [&](Cell cell) {
      if (!llvm::is_contained(step.reads, cell)) step.reads.push_back(cell);
    };
    for (const Stage& stage : open_->stages()) {
      read(stage.target);
      for (const Expr& load : stage.loads()) read(load.cell);
    }
    step.nest = std::move(open_);
    plan_.steps.push_back(std::move(step));
  }

  /// Takes away the buffers that only one nest uses.
  void LocaliseBuffers() {
    std::vector<unsigned> users(plan_.cell_types.size());
    for (const Step& step : plan_.steps)
      for (Cell cell : llvm::concat<const Cell>(step.reads, step.takes)) ++users[cell];
    std::vector<bool> local(users.size());
    for (Step& step : plan_.steps) {
      if (!step.nest) continue;
      for (const Stage& stage : step.nest->stages().drop_back())
        if (users[stage.target] == 1 && !OperatorOf(stage.op)->scatter)
          local[stage.target] = true, step.nest->Localise(stage.target);
      llvm::erase_if(step.reads, [&](Cell cell) { return local[cell]; });
    }
    std::erase_if(plan_.steps,
                  [&](const Step& step) { return step.kind == Kind::kAllocate && local[step.makes[0]]; });
  }

  Plan& plan_;
  Stager& stager_;
  bool lends_;
  Placements placements_;
  std::unique_ptr<Nest> open_;  // Runs just before the first step that may need it.
  SmallVector<const Node*> temporaries_;
  bool has_lost_index_ = false;
};

}  // namespace

Result<std::unique_ptr<Plan>> MakePlan(FuncGraph* function, Stager& stager, Folder& folder, bool lends) {
  auto plan = std::make_unique<Plan>(function);
  SORUS_CHECK(Planner(*plan, stager, lends).Run(folder));
  PlaceRetainsAndReleases(*plan);
  PinBuffers(*plan);
  if (lends) FindMovableData(*plan);
  BorrowFields(*plan);
  plan->has_tight_loop = HasTightLoop(*plan);
  return {std::move(plan)};
}

}  // namespace sorus::native
