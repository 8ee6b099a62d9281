#include "backend/native/llvm/function_context.h"

namespace sorus::native {

llvm::Type* TypeOf(llvm::LLVMContext& context, const Word& word) {
  return word.is_counted() ? llvm::PointerType::get(context, 0) : TypeOf(context, word.dtype);
}

FunctionContext::FunctionContext(Unit& unit, const Plan& plan, llvm::Function* function)
    : unit(unit),
      plan(plan),
      e(function, unit.machine),
      call(function->getArg(0)),
      cells_(plan.cell_types.size()) {}

Value* FunctionContext::Get(Cell cell) {
  cell = plan.pinned.lookup_or(cell, cell);
  Type type = plan.cell_types[cell];
  if (const auto* number = type->literal<Number>()) return e.Constant(*number);
  if (cells_[cell]) return cells_[cell];
  if (const Array* array = plan.constants.lookup(cell)) {
    return e.Field(Fixed(e.ptr, call, offsetof(SorusCall, constants)),
                   sizeof(Buffer) * unit.ConstantIndex(*array));
  }
  if (!type->is_scalar()) return Nothing();
  return type->is_symbolic() ? Evaluate(type->value()) : e.Constant(Number(type->number_type()));
}

Value* FunctionContext::Undefined(const Word& word) {
  if (word.is_counted()) return Nothing();
  return e.Constant(Number({word.dtype}));
}

void FunctionContext::Release(Cell cell) {
  // An undefined value needs no count.
  if (!cells_[plan.pinned.lookup_or(cell, cell)]) return;
  Release(Get(cell), plan.cell_types[cell]->is_ref() ? Word::Kind::kObject : Word::Kind::kBuffer);
}

void FunctionContext::Release(Value* counted, Word::Kind kind) {
  kind == Word::Kind::kObject ? ReleaseInline(counted, kind) : CallRelease(counted, kind);
}

void FunctionContext::CallRelease(Value* counted, Word::Kind kind) {
  e.Call(kind == Word::Kind::kObject ? "sorus_release_object" : "sorus_release", e.getVoidTy(),
         {call, counted});
}

void FunctionContext::ReleaseInline(Value* counted, Word::Kind kind) {
  if (is_entry() && !plan.has_tight_loop) return CallRelease(counted, kind);
  Value* owners = e.Load(e.i64, counted);
  BasicBlock *last = e.NewBlock(), *shared = e.NewBlock(), *after = e.NewBlock();
  e.BranchRarely(e.CreateICmpEQ(owners, e.Int(1)), last, shared);
  e.SetInsertPoint(last);
  CallRelease(counted, kind);
  e.CreateBr(after);
  e.SetInsertPoint(shared);
  e.Store(e.Add(owners, e.Int(-1)), counted);
  e.CreateBr(after);
  e.SetInsertPoint(after);
}

void FunctionContext::EnterBlock(const FuncGraph& block) {
  taken_fields = 0;
  quiet_loop_ = plan.quiet_loops.lookup(&block).get();
  // The back edges are not emitted yet, so a header's only predecessor is its preheader.
  if (quiet_loop_ && quiet_loop_->header == &block)
    preheaders_[quiet_loop_] = e.GetInsertBlock()->getSinglePredecessor();
}

Value* FunctionContext::MovableData(Cell cell) {
  BasicBlock* preheader = preheaders_.lookup(quiet_loop_);
  Value* buffer = Get(cell);
  llvm::IRBuilderBase::InsertPointGuard guard(e);
  if (preheader && cells_[cell] && !quiet_loop_->made.contains(cell))
    e.SetInsertPoint(preheader->getTerminator());
  return e.Load(e.ptr, e.Field(buffer, offsetof(Buffer, data)));
}

Value* FunctionContext::Data(Cell cell) {
  cell = plan.pinned.lookup_or(cell, cell);
  if (plan.movable.contains(cell)) return MovableData(cell);
  const Array* array = plan.constants.lookup(cell);
  if (!array) return Data(Get(cell));
  size_t offset = (sizeof(Buffer) * unit.ConstantIndex(*array)) + offsetof(Buffer, data);
  return Fixed(e.ptr, Fixed(e.ptr, call, offsetof(SorusCall, constants)), offset);
}

Value* FunctionContext::Evaluate(Dim dim) {
  return dim.is_unknown() ? e.Int(0) : e.Evaluate(dim, [&](const Atom& symbol) { return ValueOf(symbol); });
}

Value* FunctionContext::ValueOf(const Atom& symbol) {
  if (Value* known = symbols_.lookup(&symbol)) return known;
  if (symbol.is_local()) return e.Int(0);
  return Fixed(e.i64, Fixed(e.ptr, call, offsetof(SorusCall, sizes)), 8 * unit.SizeIndex(symbol));
}

Value* FunctionContext::Fixed(llvm::Type* type, Value* address, size_t offset) {
  // Without a tight loop, reloading costs less than keeping the value live.
  if (!plan.has_tight_loop) return e.Load(type, e.Field(address, offset));
  Value*& known = fixed_[{address, offset}];
  if (known) return known;
  llvm::IRBuilderBase::InsertPointGuard guard(e);
  auto* maker = dyn_cast<llvm::Instruction>(address);
  BasicBlock* block = maker ? maker->getParent() : &e.function->getEntryBlock();
  e.SetInsertPoint(block, !maker || isa<llvm::PHINode>(maker) ? block->getFirstNonPHIIt()
                                                              : std::next(maker->getIterator()));
  return known = e.Load(type, e.Field(address, offset));
}

void FunctionContext::Bind(Dim dim, Value* value) {
  const Atom* symbol = dim.symbol();
  if (symbol && symbol->is_local() && symbols_.try_emplace(symbol, value).second) bound_.push_back(symbol);
}

void FunctionContext::Rebind(const Atom& symbol, Value* value) {
  Bind(symbol.self, value);
  symbols_[&symbol] = value;
}

void FunctionContext::LeaveScope() {
  for (; bound_.size() > scopes_.back(); bound_.pop_back()) symbols_.erase(bound_.back());
  scopes_.pop_back();
}

Values FunctionContext::Send(const Node* node, Type formal) {
  Values words;
  // A list's item type has unknown sizes, so an aggregate is sent by its operands, whose types know them.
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
      words.push_back(Undefined(word));
    }
  }
  return words;
}

void FunctionContext::Receive(const Node* node, Type formal, ArrayRef<Value*>& words) {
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

Values FunctionContext::LoadWords(Value* address, ArrayRef<Word> layout) {
  Values values;
  for (auto [i, word] : llvm::enumerate(layout))
    values.push_back(e.Load(TypeOf(e.getContext(), word), e.Word(address, i)));
  return values;
}

void FunctionContext::StoreWords(Value* address, ArrayRef<Value*> values) {
  for (auto [i, value] : llvm::enumerate(values)) e.Store(value, e.Word(address, i));
}

Value* FunctionContext::Words(size_t count) {
  unit.interface.words = std::max(unit.interface.words, count);
  return e.Load(e.ptr, e.Field(call, offsetof(SorusCall, words)));
}

void FunctionContext::Poll(const Node* node) {
  Value* flag =
      e.CreateLoad(e.getInt8Ty(), Fixed(e.ptr, call, offsetof(SorusCall, interrupt)), /*isVolatile=*/true);
  auto ask = [&] {
    e.CallKeepingRegisters("sorus_interrupted", {call, NewTrap(Trap::Kind::kInterrupt, node)});
  };
  e.If(e.CreateIsNotNull(flag), ask, /*is_rare=*/true);
}

void FunctionContext::ExitIf(Value* condition, function_ref<Value*()> status) {
  if (ConstantOf(condition) == 0) return;
  BasicBlock *exit = e.NewBlock(), *next = e.NewBlock();
  e.BranchRarely(condition, exit, next);
  e.SetInsertPoint(exit);
  e.CreateRet(status());
  e.SetInsertPoint(next);
}

void FunctionContext::FailIf(Value* condition, Trap::Kind kind, const Node* node) {
  ExitIf(condition, [&] { return NewTrap(kind, node); });
}

}  // namespace sorus::native
