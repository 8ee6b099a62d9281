// The values, arrays and steps of a loop that is raised.
#include <utility>

#include "abstract/types/symbols.h"
#include "backend/native/loops/raiser.h"
#include "backend/native/plan/fusion.h"
#include "ops/ops.h"
#include "runtime/services.h"

namespace sorus::native {

using Kind = Inst::Kind;
using Form = Primitive::Form;

bool IsTable(const Node& node) {
  const auto* list = dyn_cast<Apply>(&node);
  Type item = list && list->is(kListNew) ? list->type->item(0) : nullptr;
  return item && item->is_scalar() && !IsComplex(item->dtype()) && list->size() > 0 &&
         list->size() <= kSmallArray;
}

Inst* Raiser::Scalar(Builder& b, Cell cell) {
  Type type = plan_.cell_types[cell];
  if (Inst* value = type->literal<Number>() ? nullptr : values_.lookup(cell)) return value;
  const Apply* bind = facts_.binds.lookup(cell);
  if (bind && !own_cells_.contains(cell) && !shape_.contains(bind->parent()) &&
      Encloses(bind->parent(), root_))
    return b.Index(bind->type->value());
  if (Inst* sum = own_cells_.contains(cell) ? nullptr : Expand(b, cell)) return sum;
  bool is_undefined = own_cells_.contains(cell) && !type->literal<Number>() && !type->is_symbolic();
  return is_undefined ? b.Constant(Number(type->number_type())) : Environment::Scalar(b, cell);
}

Inst* Raiser::Expand(Builder& b, Cell cell) {
  constexpr int kMaxExpansion = 3;
  const auto* sum = dyn_cast<Apply>(plan_.cell_origins[cell]);
  if (!sum || !(sum->is(kAdd) || sum->is(kSubtract)) || !sum->type->is_scalar() ||
      sum->type->dtype() != DType::kI64 || sum->type->is_symbolic() || IsTensorOperation(*sum) ||
      expanding_ == kMaxExpansion)
    return nullptr;
  ++expanding_;
  Dim first = DimOf(sum->operand(0)), second = DimOf(sum->operand(1)),
      both = sum->is(kAdd) ? first + second : first - second;
  --expanding_;
  return both.is_unknown() ? nullptr : b.Index(both);
}

Inst* Raiser::Memory(Cell cell) {
  if (Inst* memory = memories_.lookup(cell)) return memory;
  if (own_cells_.contains(cell)) Refuse("an array may be absent", plan_.cell_origins[cell]);
  return BufferOf(cell);
}

Inst* Raiser::BufferOf(Cell cell) {
  Inst* buffer = Environment::Memory(plan_.pinned.lookup_or(cell, cell));
  if (plan_.cell_types[cell]->is_tensor()) buffer->dtype = plan_.cell_types[cell]->dtype();
  buffer->may_be_absent = facts_.maybe_absent.contains(buffer->cell);
  return buffer;
}

void Raiser::Refuse(const char* text, const Node* culprit) {
  if (!refusal.text) refusal = {text, culprit};
}

Inst* Raiser::ValueOf(const Node* node) {
  const auto* number = node->type->literal<Number>();
  return number ? b_.Constant(*number) : Scalar(b_, plan_.cells(node)[0]);
}

void Raiser::Define(Cell cell, Inst* value) {
  values_[cell] = value;
  definitions_[block_].cells.push_back(cell);
}

void Raiser::Bind(const Node* binder, Dim dim, Inst* value) {
  const Atom* symbol = dim.is_unknown() ? nullptr : dim.symbol();
  if (!symbol || !llvm::is_contained(facts_.bound_symbols.lookup(binder), symbol)) return;
  symbols_[symbol] = routine_.DimOf(b_.Cast(value, DType::kI64));
  definitions_[block_].symbols.push_back(symbol);
}

Inst* Raiser::NewScratch(Type tensor, const Node* origin) {
  Inst scratch{.kind = Kind::kScratch, .dtype = tensor->dtype(), .index = CountOf(tensor), .origin = origin};
  if (scratch.index.is_unknown()) Refuse("an array's size is too intricate", origin);
  return IsSmall(tensor) ? Declare(scratch) : b_.Add(scratch);
}

void Raiser::Copy(Inst* from, Inst* to, Type tensor) {
  out_.is_heavy |= !IsSmall(tensor);
  b_.For(0, CountOf(tensor), [&](Dim i) {
      b_.Store(to, i, b_.Load(from, tensor->dtype(), i));
    })->is_independent = true;
}

void Raiser::DeclareCopies(const FuncGraph* block) {
  for (Cell cell : facts_.bodies.lookup(block).front().makes)
    if (copied_.contains(cell) && !memories_.contains(cell))
      memories_[cell] = NewScratch(plan_.cell_types[cell], plan_.cell_origins[cell]);
}

void Raiser::PassTensors(ArrayRef<std::pair<Cell, Cell>> tensors, const Step& step, bool enters) {
  SmallVector<std::pair<Inst*, Cell>, 2> copies;
  for (auto [argument, parameter] : tensors) {
    if (PassInRing(argument, parameter, enters)) continue;
    Type type = plan_.cell_types[parameter];
    Inst* source = enters ? BufferOf(parameter) : Memory(argument);
    if (enters && plan_.pinned.contains(parameter)) writable_.insert(source);
    if (copied_.contains(parameter)) {
      bool may_be_lent = source->is_global() && facts_.maybe_lent.contains(enters ? argument : source->cell);
      if (source->may_be_absent) Refuse("an array may be absent", plan_.cell_origins[parameter]);
      if (may_be_lent || type->shape() != plan_.cell_types[argument]->shape() || (enters && !IsSmall(type)))
        Refuse("it replaces an array", plan_.cell_origins[parameter]);
      if (!memories_.contains(parameter))
        memories_[parameter] = NewScratch(type, plan_.cell_origins[parameter]);
      if (source != memories_[parameter]) copies.emplace_back(source, parameter);
      continue;
    }
    bool is_shared = !enters && IsWritable(source) && llvm::is_contained(step.retains, argument);
    if (memories_.try_emplace(parameter, source).first->second != source || is_shared) {
      needs_copy.insert(parameter);
      NoteSuccessor(parameter, source);
    }
  }
  // The copies happen at once, as in `a, b = b, a`.
  for (size_t i = 0; i < copies.size(); ++i) {
    auto overwrites = [&](const auto& earlier) { return memories_[earlier.second] == copies[i].first; };
    if (llvm::none_of(ArrayRef(copies).take_front(i), overwrites)) continue;
    Type type = plan_.cell_types[copies[i].second];
    Inst* saved = NewScratch(type, plan_.cell_origins[copies[i].second]);
    Copy(std::exchange(copies[i].first, saved), saved, type);
  }
  for (auto [source, parameter] : copies) Copy(source, memories_[parameter], plan_.cell_types[parameter]);
}

bool Raiser::IsWritable(const Inst* memory) const {
  return !memory->is_global() || writable_.contains(memory);
}

void Raiser::Allocate(const Step& step) {
  Cell cell = step.makes[0];
  Type type = plan_.cell_types[cell];
  Inst* old = step.takes.empty() ? nullptr : Memory(step.takes[0]);
  if (old && old->is(Kind::kRotation) && step.kind == Step::Kind::kClaim)
    Refuse("it replaces an array", step.node);
  if (old && IsWritable(old) && step.retains.empty()) return void(memories_[cell] = old);
  if (old && step.kind != Step::Kind::kAllocate && old->is_global())
    Refuse("it may copy the caller's array", step.node);
  Inst* scratch = memories_[cell] = in_rings_.contains(cell) ? in_rings_[cell] : NewScratch(type, step.node);
  // In a ring, the last use of an array changes it in place.
  std::optional<Cell> owner = old && step.retains.empty() ? OwnerOf(old) : std::nullopt;
  if (owner || shape_.LoopOf(block_) == root_) owners_[scratch] = owner.value_or(cell);
  if (old && old->may_be_absent) Refuse("an array may be absent", step.node);
  if (old) Copy(old, scratch, type);
  if (step.kind != Step::Kind::kZeros) return;
  out_.is_heavy |= type->rank() > 1;
  b_.For(0, CountOf(type), [&](Dim i) {
      b_.Store(scratch, i, b_.Constant(Number({type->dtype()})));
    })->is_independent = true;
}

void Raiser::RaiseStep(const Step& step) {
  switch (step.kind) {
    case Step::Kind::kApply: return RaiseApply(*cast<Apply>(step.node));
    case Step::Kind::kCheckSize: return CheckSize(step.node);
    case Step::Kind::kNest: return RaiseNest(*step.nest);
    default: return Allocate(step);
  }
}

void Raiser::RaiseNest(const Nest& nest) {
  auto has_several_loops = [](const Stage& stage) {
    return stage.loops.size() + (stage.reduction() ? stage.reduction()->loops.size() : 0) > 1;
  };
  out_.is_heavy |=
      nest.Work().range().high >= 2 * kDefaultGrain && llvm::any_of(nest.stages(), has_several_loops);
  if (Inst* result = LowerNest(b_, nest, *this)) Define(nest.stages().front().target, result);
}

void Raiser::CheckSize(const Node* tensor) {
  // The count is a double, which cannot wrap and still gives 0 if any factor is 0.
  Inst* count = b_.Constant(Number::Float(1));
  for (Dim dim : tensor->type->shape())
    for (Dim factor : Factors(dim))
      count = b_.Compute(ScalarOp::kMultiply, {count, b_.Cast(b_.Index(Translate(factor)), DType::kF64)});
  Inst* limit = b_.Constant(Number::Float(kMaxElements));
  Check(b_.Compute(ScalarOp::kLessEqual, {b_.Compute(ScalarOp::kAbs, count), limit}), tensor,
        Trap::Kind::kNoMemory);
}

Inst* Raiser::Check(Inst* holds, const Node* origin, Trap::Kind trap) {
  return b_.Add({.kind = Kind::kCheck, .operands = {holds}, .origin = origin, .trap = trap});
}

void Raiser::RaiseMessage(const Apply& apply, Inst* holds, size_t first) {
  SmallVector<Inst*> values;
  for (size_t i = first; i < apply.size(); ++i)
    for (Cell cell : plan_.cells(apply.operand(i))) values.push_back(Scalar(b_, cell));
  Check(holds, &apply, Trap::Kind::kMessage)->operands.append(values);
}

void Raiser::RaiseApply(const Apply& apply) {
  auto define = [&](Inst* value) { Define(plan_.cells(&apply)[0], value); };
  switch (apply.primitive()->form) {
    case Form::kSize: return define(b_.Index(Translate(apply.type->value())));
    case Form::kCheck: return RaiseMessage(apply, ValueOf(apply.operand(0)), 3);
    case Form::kRaise: return RaiseMessage(apply, b_.Bool(false), 2);
    case Form::kBind: return RaiseBind(apply);
    case Form::kUndefined:
      return ForEachBareSymbol(apply.type,
                               [&](const Atom& symbol) { Bind(&apply, symbol.self, b_.Index(0)); });
    case Form::kListNew: return MakeTable(apply);
    case Form::kListLength: return define(LengthOf(apply.operand(0)));
    case Form::kListGet: return define(ItemOf(apply));
    default: return define(RaiseOperation(apply));
  }
}

void Raiser::RaiseBind(const Apply& bind) {
  ArrayRef<Cell> cells = plan_.cells(bind.operand(0));
  for (auto [formal, word] : llvm::zip(LayoutOf(bind.type), LayoutOf(bind.type, bind.operand(0)->type))) {
    if (word.kind == Word::Kind::kSize)
      Bind(&bind, formal.dim, b_.Index(word.dim.is_unknown() ? 0 : Translate(word.dim)));
    if (word.kind == Word::Kind::kSize || word.kind == Word::Kind::kImaginary) continue;
    if (word.absent) return Refuse("an array may be absent", &bind);
    Cell cell = cells.consume_front();
    if (word.kind == Word::Kind::kNumber) Bind(&bind, formal.dim, Scalar(b_, cell));
  }
}

void Raiser::MakeTable(const Apply& list) {
  Inst* table = Declare({.kind = Kind::kScratch,
                         .dtype = list.type->item(0)->dtype(),
                         .index = static_cast<int64_t>(list.size()),
                         .origin = &list});
  for (auto [i, item] : llvm::enumerate(list.operands()))
    b_.Store(table, static_cast<int64_t>(i), ValueOf(item));
  tables_[&list] = table;
}

Inst* Raiser::LengthOf(const Node* list) {
  if (IsTable(*list)) return b_.Index(static_cast<int64_t>(cast<Apply>(list)->size()));
  Cell cell = plan_.cells(list)[0];
  if (own_cells_.contains(cell)) Refuse("it changes a list", list);
  return routine_.Input(cell, DType::kI64, nullptr);
}

Inst* Raiser::ItemOf(const Apply& get) {
  Dim index = DimOf(get.operand(1)), length = routine_.DimOf(LengthOf(get.operand(0)));
  Check(b_.And(b_.AtMost(0, index), b_.Less(index, length)), &get, Trap::Kind::kBadIndex);
  DType dtype = get.type->dtype();
  Inst* table = tables_.lookup(get.operand(0));
  // In a list from before the loop, each item takes a word.
  Inst* item = table ? b_.Load(table, dtype, index)
                     : b_.Load(Memory(plan_.cells(get.operand(0))[0]), dtype,
                               index * static_cast<int64_t>(8 / ByteSize(dtype)));
  Bind(&get, get.type->value(), item);
  return item;
}

Inst* Raiser::RaiseOperation(const Apply& apply) {
  using enum ScalarOp;
  ScalarOp op = *OperatorOf(&apply)->scalar;
  SmallVector<Inst*, 3> operands;
  for (const Node* operand : apply.operands())
    if (operand->type->is_scalar()) operands.push_back(ValueOf(operand));
  if (op == kCast) return b_.Cast(operands[0], apply.type->dtype());
  if (apply.type->number_type() == kPyInt) {
    if (op == kPower && operands[1]->integer() == 2) op = kMultiply, operands[1] = operands[0];
    if (llvm::is_contained({kAdd, kSubtract, kMultiply, kNegative, kAbs, kFloorDivide, kPower, kLeftShift},
                           op)) {
      Inst* overflows =
          b_.Add({.kind = Kind::kOverflows, .dtype = DType::kBool, .op = op, .operands = operands});
      Check(b_.Not(overflows), &apply, Trap::Kind::kOverflow);
    }
  }
  return b_.Add({.kind = Kind::kCompute, .dtype = apply.type->dtype(), .op = op, .operands = operands});
}

}  // namespace sorus::native
