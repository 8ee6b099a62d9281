#include "backend/native/frame.h"

namespace sorus::native {

llvm::Type* TypeOf(llvm::LLVMContext& context, const Word& word) {
  return word.kind == Word::Kind::kBuffer ? llvm::PointerType::get(context, 0) : TypeOf(context, word.dtype);
}

Frame::Frame(Unit& unit, const Plan& plan, llvm::Function* function)
    : unit(unit),
      plan(plan),
      e(function, unit.machine),
      call(function->getArg(0)),
      cells_(plan.cell_types.size()) {}

Value* Frame::Get(Cell cell) {
  Type type = plan.cell_types[cell];
  if (const auto* number = type->literal<Number>()) return e.Constant(*number);
  if (cells_[cell]) return cells_[cell];
  if (const Array* array = plan.constants.lookup(cell)) {
    Value* constants = e.Load(e.ptr, e.Field(call, offsetof(SorusCall, constants)));
    return e.Field(constants, sizeof(Buffer) * unit.ConstantIndex(*array));
  }
  if (!type->is_scalar()) return e.Field(call, offsetof(SorusCall, nothing));
  return type->is_symbolic() ? Evaluate(type->value()) : e.Constant(Number(type->number_type()));
}

Value* Frame::Evaluate(Dim dim) {
  return dim.is_unknown() ? e.Int(0) : e.Evaluate(dim, [&](const Atom& symbol) { return ValueOf(symbol); });
}

Value* Frame::ValueOf(const Atom& symbol) {
  if (Value* known = symbols_.lookup(&symbol)) return known;
  if (symbol.is_local()) return e.Int(0);
  Value* sizes = e.Load(e.ptr, e.Field(call, offsetof(SorusCall, sizes)));
  return e.Load(e.i64, e.Word(sizes, unit.SizeIndex(symbol)));
}

void Frame::Bind(Dim dim, Value* value) {
  const Atom* symbol = dim.symbol();
  if (symbol && symbol->is_local() && symbols_.try_emplace(symbol, value).second) bound_.push_back(symbol);
}

void Frame::LeaveScope() {
  for (; bound_.size() > scopes_.back(); bound_.pop_back()) symbols_.erase(bound_.back());
  scopes_.pop_back();
}

Values Frame::Send(const Node* node, Type formal) {
  Values words;
  // An item for a list is declared with the list's unknown sizes, which only its parts can tell.
  if (const auto* parts = dyn_cast<Apply>(node);
      parts && (parts->is(kPack) || parts->is(kMakeTuple)) && formal->is_aggregate()) {
    for (auto [i, item] : llvm::enumerate(formal->items())) words.append(Send(parts->operand(i), item));
    return words;
  }
  ArrayRef<Cell> cells = plan.cells(node);
  for (const Word& word : LayoutOf(formal, node->type)) {
    if (word.kind == Word::Kind::kSize) {
      words.push_back(Evaluate(word.dim));
    } else if (word.kind == Word::Kind::kImaginary && !word.absent) {
      Value* pair = words.pop_back_val();
      words.append({e.Part(pair, 0), e.Part(pair, 1)});
    } else if (!word.absent) {
      words.push_back(Get(cells.consume_front()));
    } else {
      bool number = word.kind != Word::Kind::kBuffer;
      words.push_back(number ? e.Constant(Number({word.dtype}))
                             : e.Field(call, offsetof(SorusCall, nothing)));
    }
  }
  return words;
}

void Frame::Receive(const Node* node, Type formal, ArrayRef<Value*>& words) {
  ArrayRef<Cell> cells = plan.cells(node);
  Cell cell = 0;
  for (const Word& word : LayoutOf(formal, node->type)) {
    Value* value = words.consume_front();
    Bind(word.dim, value);
    if (word.kind == Word::Kind::kSize || word.absent) continue;
    if (word.kind != Word::Kind::kImaginary) cell = cells.consume_front();
    Set(cell, word.kind == Word::Kind::kImaginary ? e.Pair(cells_[cell], value) : value);
  }
}

Values Frame::LoadWords(Value* address, ArrayRef<Word> layout) {
  Values values;
  for (auto [i, word] : llvm::enumerate(layout))
    values.push_back(e.Load(TypeOf(e.getContext(), word), e.Word(address, i)));
  return values;
}

void Frame::StoreWords(Value* address, ArrayRef<Value*> values) {
  for (auto [i, value] : llvm::enumerate(values)) e.Store(value, e.Word(address, i));
}

Value* Frame::Words(size_t count) {
  unit.interface.words = std::max(unit.interface.words, count);
  return e.Load(e.ptr, e.Field(call, offsetof(SorusCall, words)));
}

void Frame::ExitIf(Value* condition, function_ref<Value*()> status) {
  if (ConstantOf(condition) == 0) return;
  BasicBlock *exit = e.NewBlock(), *next = e.NewBlock();
  e.BranchRarely(condition, exit, next);
  e.SetInsertPoint(exit);
  e.CreateRet(status());
  e.SetInsertPoint(next);
}

void Frame::FailIf(Value* condition, Incident::Kind kind, const Node* node) {
  ExitIf(condition, [&] { return NewSite(kind, node); });
}

}  // namespace sorus::native
