#include "backend/native/plan/stage.h"

#include <utility>

#include "backend/writes.h"

namespace sorus::native {
namespace {

using Kind = Expr::Kind;

bool Mentions(Dim index, const Atom* variable) {
  bool found = false;
  ForEachSymbol(index, [&](const Atom& symbol) { found |= &symbol == variable; });
  return found;
}

Dim RowMajorOffset(ArrayRef<Dim> shape, Index index) {
  Dim offset = 0;
  for (auto [size, i] : llvm::zip(shape, index)) offset = offset * size + (size == 1 ? 0 : i);
  return offset;
}

}  // namespace

Dim Trips(ArrayRef<Loop> loops) {
  Dim trips = 1;
  for (const Loop& loop : loops) trips *= loop.extent;
  return trips;
}

int CostOf(ScalarOp op) {
  using enum ScalarOp;
  if (op == kDivide || op == kSqrt) return 4;
  return op >= kHypot || llvm::is_contained({kFloorDivide, kRemainder, kFmod, kPower}, op) ? 16 : 1;
}

std::optional<Dim> Coefficient(Dim index, const Atom* variable) {
  Dim sum = 0;
  for (const Term& term : index.terms()) {
    auto hides = [&](const Atom* atom) {
      return Mentions(atom->left, variable) || Mentions(atom->right, variable);
    };
    size_t power = llvm::count(term.factors, variable);
    if (power > 1 || llvm::any_of(term.factors, hides)) return std::nullopt;
    if (power == 0) continue;
    Dim product = term.coefficient;
    for (const Atom* factor : term.factors)
      if (factor != variable) product *= factor->self;
    sum += product;
  }
  return sum;
}

const Expr* Stage::reduction() const {
  auto found =
      llvm::find_if(llvm::reverse(exprs), [](const Expr& expr) { return expr.kind == Kind::kReduce; });
  return found == exprs.rend() ? nullptr : &*found;
}

int Stage::cost() const {
  int total = 0;
  for (const Expr& expr : exprs)
    if (expr.kind != Kind::kConstant && expr.kind != Kind::kScalar) total += CostOf(expr.op);
  return total;
}

LoopSet Stage::Varies(Dim index) const {
  LoopSet set = 0;
  ForEachSymbol(index, [&](const Atom& symbol) { set |= variables.lookup(&symbol).varies; });
  return set;
}

std::optional<Dim> Stage::Stride(Dim index, const Loop& loop) const {
  bool picked = false;
  ForEachSymbol(index, [&](const Atom& symbol) {
    Variable variable = variables.lookup(&symbol);
    picked |= variable.element && (variable.varies & loop.bit);
  });
  std::optional<Dim> stride = picked ? std::nullopt : Coefficient(index, loop.variable);
  return stride && !Varies(*stride) ? stride : std::nullopt;
}

class Stager::Builder final : public Lowering {
 public:
  Builder(Stager& stager, const Apply& op, function_ref<std::optional<Cell>(const Node*)> cell_of)
      : stager_(stager), op_(op), cell_of_(cell_of), masked_(MaskedWrite::Match(op)) {}

  Element At(Node* operand, Index index) override {
    for (const auto& [known, element] : memo_[operand])
      if (index.equals(known)) return element;
    for (Dim i : index)
      for (const Term& term : i.terms())
        for (const Atom* atom : term.factors) stage_.divides |= stage_.Varies(atom->left) != 0;
    Element element = Read(*operand, index);
    memo_[operand].emplace_back(index, element);
    return element;
  }

  Element Constant(Number number) override {
    return Add({.kind = Kind::kConstant, .dtype = number.dtype(), .constant = number});
  }

  Element Compute(ScalarOp op, DType result, ArrayRef<Element> operands) override {
    if (op == ScalarOp::kCast && stage_[operands[0]].dtype == result) return operands[0];
    return Add(
        {.kind = Kind::kCompute, .dtype = result, .op = op, .operands = SmallVector<Element, 3>(operands)});
  }

  Element Reduce(ScalarOp op, Number identity, ArrayRef<Dim> extents,
                 function_ref<Element(Index)> term) override {
    if (llvm::is_contained(extents, 0)) return Constant(identity);
    if (IsHalf(identity.dtype())) {
      Element total = Reduce(op, {{DType::kF32}, identity.As<float>()}, extents,
                             [&](Index index) { return Compute(ScalarOp::kCast, DType::kF32, term(index)); });
      return Compute(ScalarOp::kCast, identity.dtype(), total);
    }
    Loops loops;
    Element each = term(Open(extents, loops));
    // In another order, a product of floats would round otherwise, and might overflow.
    for (Loop& loop : loops) loop.ordered = op == ScalarOp::kMultiply && IsInexact(identity.dtype());
    if (loops.empty()) return Compute(op, identity.dtype(), {Constant(identity), each});
    return Add({.kind = Kind::kReduce,
                .dtype = identity.dtype(),
                .op = op,
                .operands = {each},
                .constant = identity,
                .loops = loops});
  }

  Dim ToIndex(Element element) override {
    const Expr& expr = stage_[element];
    if (expr.kind == Kind::kIndex) return expr.index;
    const Atom* symbol = stager_.Symbol(static_cast<size_t>(element), {});
    stage_.variables[symbol] = {expr.varies, element};
    return symbol->self;
  }

  Element FromIndex(Dim index) override {
    return Add({.kind = Kind::kIndex, .dtype = DType::kI64, .index = index});
  }

  Element Stored(Index position) override {
    Element element = Add({.kind = Kind::kLoad,
                           .dtype = op_.type->dtype(),
                           .cell = kOwnTarget,
                           .index = RowMajorOffset(op_.type->shape(), position)});
    for (const Loop& loop : stage_.loops) stage_.exprs.back().varies |= loop.bit;
    return element;
  }

  void StoreInOrder(ArrayRef<Dim> extents, size_t first, size_t count, Placer place) override {
    if (llvm::is_contained(extents, 0)) return;
    Shape position, index = Open(extents, stage_.loops);
    for (Loop& loop : stage_.loops)
      loop.ordered = llvm::is_contained(Index(index).slice(first, count), loop.variable->self);
    stage_.ordered = count > 0;
    stage_.value = place(index, position);
    stage_.offset = RowMajorOffset(op_.type->shape(), position);
    stage_.position = position;
    stage_.op = &op_;
    stages.push_back(std::exchange(stage_, Stage()));
    memo_.clear();
    depth_ = 0;
  }

  SmallVector<Stage, 1> stages;

 private:
  Element Read(const Node& operand, Index index) {
    Type type = operand.type;
    if (const auto* number = type->literal<Number>()) return Constant(*number);
    // No run ever reads an element of an empty tensor, and its own operands may not have been kept.
    if (llvm::is_contained(type->shape(), 0)) return Constant(Number(type->number_type()));
    if (masked_ && &operand == op_.operand(1)) return ReadMasked(type->shape(), index);
    std::optional<Cell> cell = cell_of_(&operand);
    if (!cell) return OperatorOf(&operand)->generate(*this, cast<Apply>(operand), index);
    return Add({.kind = type->is_scalar() ? Kind::kScalar : Kind::kLoad,
                .dtype = type->dtype(),
                .cell = *cell,
                .index = RowMajorOffset(type->shape(), index),
                .tensor = type,
                .position = Shape(index)});
  }

  /// Turns the select of a masked write into a mask on the store, so the kept elements are never read.
  Element ReadMasked(ArrayRef<Dim> shape, Index index) {
    Element mask = BroadcastAt(masked_->mask, shape, index);
    stage_.mask = masked_->stores_if ? mask : Compute(ScalarOp::kInvert, DType::kBool, mask);
    return BroadcastAt(masked_->value, shape, index);
  }

  Element Add(Expr expr) {
    expr.varies = stage_.Varies(expr.index);
    for (Element operand : expr.operands) expr.varies |= stage_[operand].varies;
    for (const Loop& loop : expr.loops) expr.varies &= ~loop.bit | kDeepest;
    stage_.exprs.push_back(std::move(expr));
    return static_cast<Element>(stage_.exprs.size() - 1);
  }

  /// Adds a loop for each extent but 1, and gives the index that they make.
  Shape Open(ArrayRef<Dim> extents, Loops& loops) {
    Shape index;
    for (Dim extent : extents) {
      index.emplace_back();
      if (extent == 1) continue;
      int64_t last = extent.constant() ? std::max<int64_t>(extent.offset() - 1, 1) : Interval().high;
      loops.push_back(
          {stager_.Symbol(depth_, {0, last}), extent, depth_ < 63 ? LoopSet{1} << depth_ : kDeepest});
      stage_.variables[loops.back().variable] = {loops.back().bit};
      index.back() = loops.back().variable->self;
      ++depth_;
    }
    return index;
  }

  static constexpr LoopSet kDeepest = LoopSet{1} << 63;

  Stager& stager_;
  const Apply& op_;
  function_ref<std::optional<Cell>(const Node*)> cell_of_;
  std::optional<MaskedWrite> masked_;
  Stage stage_;
  size_t depth_ = 0;
  llvm::SmallDenseMap<const Node*, SmallVector<std::pair<Shape, Element>, 1>, 8> memo_;
};

SmallVector<Stage, 1> Stager::Lower(const Apply& op, function_ref<std::optional<Cell>(const Node*)> cell_of) {
  Builder builder(*this, op, cell_of);
  const OpDef& rules = *OperatorOf(&op);
  if (rules.scatter) {
    rules.scatter(builder, op);
  } else {
    builder.Store(op.type->shape(), [&](Index index, Shape& position) {
      position.assign(index.begin(), index.end());
      return rules.generate(builder, op, index);
    });
  }
  return std::move(builder.stages);
}

bool Stager::AddBorder(const Apply& update, Cell source, SmallVector<Stage, 1>& stages) {
  constexpr int64_t kThin = 4, kLeastInside = 32;
  if (!update.is(kUpdate) || update.size() != 2 + (3 * update.type->rank())) return false;
  auto cell_of = [&](const Node*) { return std::optional(source); };
  Builder builder(*this, update, cell_of);
  SmallVector<Stage, 1> first_rows, last_rows;
  Shape starts(update.type->rank()), counts(update.type->shape());
  for (auto [axis, size] : llvm::enumerate(update.type->shape())) {
    auto value = [&, axis = axis](size_t i) { return update.operand(2 + (3 * axis) + i)->type->value(); };
    Dim start = value(0), count = value(1), rest = size - start - count;
    if (update.operand(3 + (3 * axis))->literal<None>() || value(2) != 1 || start.is_unknown() ||
        rest.is_unknown() || !ProvablyAtMost(start, kThin) || !ProvablyAtMost(rest, kThin) ||
        (count != size && count.range().high < kLeastInside))
      return false;
    // The slabs before and after the block on this axis lie within it on the axes before.
    for (bool is_after : {false, true}) {
      starts[axis] = is_after ? start + count : 0;
      counts[axis] = is_after ? rest : start;
      builder.Store(counts, [&](Index index, Shape& position) {
        for (auto [from, i] : llvm::zip(starts, index)) position.push_back(from + i);
        return builder.At(update.operand(0), position);
      });
      if (axis == 0) (is_after ? last_rows : first_rows).swap(builder.stages);
    }
    starts[axis] = start, counts[axis] = count;
  }
  llvm::move(llvm::concat<Stage>(builder.stages, stages, last_rows), std::back_inserter(first_rows));
  stages = std::move(first_rows);
  return true;
}

const Atom* Stager::Symbol(size_t number, Interval range) {
  const Atom*& symbol = symbols_[{number, range.low, range.high}];
  if (!symbol) symbol = pool_.Fresh("$index", range).symbol();
  return symbol;
}

}  // namespace sorus::native
