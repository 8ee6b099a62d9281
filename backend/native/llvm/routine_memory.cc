// The dims and the accesses of a routine.
#include "backend/native/llvm/arithmetic.h"
#include "backend/native/llvm/routine_emitter.h"
#include "runtime/heap.h"

namespace sorus::native {

using Kind = Inst::Kind;

Value* InRing(Emitter& e, const Values& ring, Value* turns) {
  Value *place = e.CreateURem(turns, e.Int(ring.size())), *chosen = ring[0];
  for (size_t i = 1; i < ring.size(); ++i)
    chosen = e.Select(e.CreateICmpEQ(place, e.Int(i)), ring[i], chosen);
  return chosen;
}

size_t RoutineEmitter::DepthOf(Dim dim) const {
  size_t depth = 0;
  ForEachSymbol(dim, [&](const Atom& symbol) {
    depth = std::max(depth, values_.lookup(routine_.DefinitionOf(symbol)).depth);
  });
  return depth;
}

Value* RoutineEmitter::Evaluate(Dim dim) { return Evaluate(dim, false); }

Value* RoutineEmitter::Evaluate(Dim dim, bool each_lane) {
  return e_.Evaluate(dim, [&](const Atom& symbol) {
    Value* value = ValueOf(symbol);
    bool spreads = each_lane && vector_loop_ && vector_loop_->symbol == &symbol;
    return spreads ? e_.Add(value, e_.Iota(e_.i64, lanes_.count())) : value;
  });
}

Value* RoutineEmitter::StartOf(const Inst* memory) {
  Value* known = values_.lookup(memory).value;
  return known ? known : Before(0, [&] { return Import(memory, 0); });
}

/// Each part of the offset is added before the loops that do not change it, and the constant last.
Value* RoutineEmitter::AddressOf(const Inst& access, bool each_lane) {
  auto width = static_cast<int64_t>(ByteSize(access.dtype));
  llvm::Type* type = e_.TypeOf(access.dtype);
  auto [address, depth] = values_.lookup(access.target);
  int64_t bytes = 0;
  __builtin_mul_overflow(access.index.offset(), width, &bytes);
  if (!address) {
    // Nests that differ only in where they start then have the same code.
    int64_t skipped = skipped_.try_emplace(access.target, bytes).first->second;
    address = Before(0, [&] { return Import(access.target, skipped); });
    __builtin_sub_overflow(bytes, skipped, &bytes);
  }
  SmallVector<Dim, 4> parts(preheaders_.size() + 1);
  Dim in_lanes = 0;
  for (const Term& term : access.index.terms()) {
    Dim product = term.coefficient;
    for (const Atom* factor : term.factors) product *= factor->self;
    bool is_vector = false;
    ForEachSymbol(product, [&](const Atom& symbol) {
      const Inst* definition = routine_.DefinitionOf(symbol);
      Value* value = values_.lookup(definition).value;
      is_vector |= each_lane && value && (definition == vector_loop_ || native::LanesOf(value));
    });
    (is_vector ? in_lanes : parts[std::max(DepthOf(product), depth)]) += product;
  }
  for (auto [level, part] : llvm::enumerate(parts))
    if (part != 0)
      address = Before(level, [&, part = part] { return e_.Offset(type, address, Evaluate(part)); });
  address = e_.Offset(e_.getInt8Ty(), address, e_.Int(bytes));
  return in_lanes == 0 ? address : e_.Offset(type, address, Evaluate(in_lanes, true));
}

/// Nothing if the lanes' elements are not evenly spaced.
std::optional<Dim> RoutineEmitter::StrideOf(const Inst& access) {
  if (!vector_loop_) return 0;
  bool is_picked = false;
  ForEachSymbol(access.index, [&](const Atom& symbol) {
    Value* value = values_.lookup(routine_.DefinitionOf(symbol)).value;
    is_picked |= value && native::LanesOf(value);
  });
  return is_picked ? std::nullopt : Coefficient(access.index, vector_loop_->symbol);
}

Lanes RoutineEmitter::LanesOf(const Inst& access, Value*& address, bool is_dense) {
  if (!access.mask) return lanes_;
  Value* mask = ValueOf(access.mask);
  if (!is_dense || native::LanesOf(mask)) return lanes_.Where(mask);
  address = e_.Select(mask, address, e_.Nowhere());
  return lanes_;
}

Value* RoutineEmitter::EmitLoad(const Inst& load) {
  llvm::Type* type = e_.TypeOf(load.dtype);
  std::optional<Dim> stride = StrideOf(load);
  Value* address = AddressOf(load, !stride);
  if (stride == Dim(0))
    return e_.Load(type, load.mask ? e_.Select(Any(ValueOf(load.mask)), address, e_.Nowhere()) : address);
  Lanes lanes = LanesOf(load, address, stride == Dim(1));
  if (!stride) return lanes.Gather(type, address);
  Value* step = Before(DepthOf(*stride), [&] { return Evaluate(*stride); });
  bool is_zero_or_one = stride->range().low == 0 && stride->range().high == 1;
  return is_zero_or_one && !load.mask ? lanes.LoadOrSplat(type, address, e_.CreateIsNotNull(step))
                                      : lanes.Load(type, address, step);
}

void RoutineEmitter::EmitStore(const Inst& store) {
  Value* value = ValueOf(store.operands[0]);
  if (!vector_loop_) {
    Value* address = AddressOf(store, false);
    return e_.Store(value, store.mask ? e_.Select(ValueOf(store.mask), address, e_.Nowhere()) : address);
  }
  std::optional<Dim> stride = StrideOf(store);
  Value* address = AddressOf(store, !stride);
  Lanes lanes = LanesOf(store, address, stride == Dim(1));
  if (!stride) return lanes.Scatter(value, address);
  lanes.Store(value, address, Before(DepthOf(*stride), [&] { return Evaluate(*stride); }));
}

void RoutineEmitter::EmitAccumulate(const Inst& update) {
  Value* addresses = AddressOf(update, true);
  addresses = LanesOf(update, addresses, false).OrNowhere(addresses);
  Value* terms = ValueOf(update.operands[0]);
  for (unsigned lane = 0; lane < lanes_.count(); ++lane) {
    auto in_lane = [&](const Values& x) {
      return native::LanesOf(x[0]) ? e_.CreateExtractElement(x[0], lane) : x[0];
    };
    Value* address = in_lane({addresses});
    Value* old = e_.Load(e_.TypeOf(update.dtype), address);
    e_.Store(Compute(e_, update.op, update.dtype, {old, e_.EachPart({terms}, in_lane)}), address);
  }
}

Value* RoutineEmitter::EmitRotation(const Inst& rotation) {
  Values ring(llvm::map_range(llvm::drop_begin(rotation.operands),
                              [&](const Inst* buffer) { return StartOf(buffer); }));
  return InRing(e_, ring, ValueOf(rotation.operands[0]));
}

void RoutineEmitter::EmitScratch(const Inst& scratch) {
  constexpr int64_t kMaxOnStack = 4096;
  auto width = static_cast<int64_t>(ByteSize(scratch.dtype));
  Interval range = RangeOf(scratch.index);
  if (range.high <= kMaxOnStack / width) {
    auto* space = cast<llvm::AllocaInst>(
        e_.Stack(llvm::ArrayType::get(e_.getInt8Ty(), std::max<int64_t>(range.high, 1) * width)));
    space->setAlignment(llvm::Align(range.high * width >= 256 ? 64 : 16));
    values_[&scratch] = {space, 0};
    return;
  }
  // The buffer stays from one trip to the next, and only grows.
  auto slot = [&](llvm::Type* type) {
    llvm::IRBuilderBase::InsertPointGuard guard(e_);
    auto* variable = cast<llvm::Instruction>(e_.Stack(type));
    e_.SetInsertPoint(variable->getParent(), std::next(variable->getIterator()));
    e_.CreateStore(llvm::Constant::getNullValue(type), variable);
    return variable;
  };
  Value *buffer = slot(e_.ptr), *capacity = slot(e_.i64);
  heap_scratch_.append({buffer, capacity});
  Value* bytes = e_.Multiply(Evaluate(scratch.index), e_.Int(width));
  bytes = e_.CreateBinaryIntrinsic(llvm::Intrinsic::smax, bytes, e_.Int(1));
  auto grow = [&] {
    Value* larger = e_.Call("sorus_trade_scratch", e_.ptr, {Call(), e_.CreateLoad(e_.ptr, buffer), bytes});
    e_.CreateStore(larger, buffer);
    e_.CreateStore(bytes, capacity);
    BasicBlock *fails = e_.NewBlock(), *next = e_.NewBlock();
    e_.BranchRarely(e_.CreateIsNull(larger), fails, next);
    e_.SetInsertPoint(fails);
    Fail(Trap::Kind::kNoMemory, scratch.origin, {});
    e_.SetInsertPoint(next);
  };
  e_.If(e_.CreateICmpSGT(bytes, e_.CreateLoad(e_.i64, capacity)), grow, /*is_rare=*/true);
  values_[&scratch] = {e_.Load(e_.ptr, e_.Field(e_.CreateLoad(e_.ptr, buffer), offsetof(Buffer, data))),
                       preheaders_.size()};
}

void RoutineEmitter::FreeScratch() {
  for (size_t i = 0; i < heap_scratch_.size(); i += 2) {
    e_.CreateStore(
        e_.Call("sorus_trade_scratch", e_.ptr, {Call(), e_.CreateLoad(e_.ptr, heap_scratch_[i]), e_.Int(0)}),
        heap_scratch_[i]);
    e_.CreateStore(e_.Int(0), heap_scratch_[i + 1]);
  }
}

}  // namespace sorus::native
