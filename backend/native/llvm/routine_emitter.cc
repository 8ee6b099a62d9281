// Values and control flow. routine_memory.cc has the accesses.
#include "backend/native/llvm/routine_emitter.h"

#include <utility>

#include "backend/native/llvm/arithmetic.h"
#include "llvm/IR/MDBuilder.h"

namespace sorus::native {

namespace {

using Kind = Inst::Kind;

bool IsSize(const Inst* value) {
  return value->dtype == DType::kI64 &&
         (value->integer() >= 0 || (value->is(Kind::kIndex) && RangeOf(value->index).low >= 0));
}

}  // namespace

Value* RoutineEmitter::Before(size_t depth, function_ref<Value*()> emit) {
  if (depth >= preheaders_.size()) return emit();
  // The code may have branches of its own, so it goes in the place of the preheader's.
  llvm::IRBuilderBase::InsertPointGuard guard(e_);
  SmallVector<BasicBlock*, 4> inner(llvm::drop_begin(preheaders_, depth));
  preheaders_.truncate(depth);
  llvm::Instruction* onward = inner[0]->getTerminator();
  onward->removeFromParent();
  e_.SetInsertPoint(inner[0]);
  Value* value = emit();
  inner[0] = e_.Insert(onward)->getParent();
  preheaders_.append(inner);
  return value;
}

void RoutineEmitter::OpenLoop() {
  BasicBlock* onward = e_.NewBlock();
  preheaders_.push_back(e_.CreateBr(onward)->getParent());
  e_.SetInsertPoint(onward);
}

Value* RoutineEmitter::ValueOf(const Inst* value) {
  if (value->is(Kind::kConstant)) return e_.Constant(value->constant);
  Value* known = values_.lookup(value).value;
  return known ? known : Before(0, [&] { return Import(value); });
}

Value* RoutineEmitter::ValueOf(const Atom& symbol) {
  const Inst* definition = routine_.DefinitionOf(symbol);
  return definition ? ValueOf(definition) : Before(0, [&] { return Import(symbol); });
}

Values RoutineEmitter::OperandsOf(const Inst& inst) {
  Values operands(llvm::map_range(inst.operands, [&](const Inst* operand) { return ValueOf(operand); }));
  unsigned lanes = 0;
  for (const Value* operand : operands) lanes = std::max(lanes, native::LanesOf(operand));
  // A number that no loop changes is spread over the lanes once. A select can use its condition as it is.
  for (size_t i = inst.computes(ScalarOp::kSelect) ? 1 : 0; i < operands.size(); ++i) {
    size_t depth = std::max(values_.lookup(inst.operands[i]).depth + 1, preheaders_.size()) - 1;
    operands[i] = Before(depth, [&] { return e_.Splat(operands[i], lanes); });
  }
  return operands;
}

void RoutineEmitter::Emit(const Body& body) {
  checked_ = {};
  for (const Inst* inst : body) Emit(*inst);
  checked_ = {};
}

void RoutineEmitter::Emit(const Inst& inst) {
  auto define = [&](Value* value) { values_[&inst] = {value, preheaders_.size()}; };
  if (inst.is_value()) return define(EmitValue(inst));
  switch (inst.kind) {
    case Kind::kVariable: return define(e_.Stack(StoredTypeOf(&inst)));
    case Kind::kScratch: return EmitScratch(inst);
    case Kind::kRotation: return define(EmitRotation(inst));
    case Kind::kSet: return EmitSet(inst);
    case Kind::kStore: return EmitStore(inst);
    case Kind::kAccumulate: return EmitAccumulate(inst);
    case Kind::kCheck: return EmitCheck(inst);
    case Kind::kPoll: return EmitPoll(inst);
    case Kind::kExit: e_.CreateBr(labels_[inst.target]); return e_.SetInsertPoint(e_.NewBlock());
    case Kind::kIf: return EmitIf(inst);
    case Kind::kBlock: return EmitBlock(inst);
    case Kind::kWhile: return EmitWhile(inst);
    case Kind::kFor: return inst.is_product ? EmitProduct(inst) : EmitFor(inst);
    default: return define(EmitParallel(inst));
  }
}

Value* RoutineEmitter::EmitValue(const Inst& value) {
  switch (value.kind) {
    case Kind::kIndex: return Evaluate(value.index, true);
    case Kind::kOverflows: return EmitOverflows(value);
    case Kind::kAny: return Any(ValueOf(value.operands[0]));
    case Kind::kFold: return EmitFold(value);
    case Kind::kFirstLane: return ValueOf(vector_loop_);
    case Kind::kPart: return EmitPart(value);
    case Kind::kThreadCount:
      return e_.CreateSExt(e_.Call("sorus_thread_count", e_.getInt32Ty(), {Call()}), e_.i64);
    case Kind::kGet: return Get(value.target);
    case Kind::kLoad: return EmitLoad(value);
    default: return EmitCompute(value);
  }
}

Value* RoutineEmitter::EmitCompute(const Inst& value) {
  if (checked_.test && checked_.test->op == value.op && checked_.test->operands == value.operands)
    return checked_.result;
  // 0 <= i and i < n is one comparison without a sign.
  const Inst *low = value.operands.front(), *high = value.operands.back();
  if (value.computes(ScalarOp::kAnd) && low->computes(ScalarOp::kLessEqual) &&
      high->computes(ScalarOp::kLess) && low->operands[0]->integer() == 0 &&
      low->operands[1] == high->operands[0] && IsSize(high->operands[1]))
    return Compute(e_, ScalarOp::kLess, DType::kU64, OperandsOf(*high));
  Values operands = OperandsOf(value);
  DType from = value.operands.back()->dtype;
  if (value.is(Kind::kMultiplyAdd)) {
    if (e_.machine.has_fma) return e_.CreateFMA(operands[0], operands[1], operands[2]);
    return e_.CreateFAdd(operands[2], e_.CreateFMul(operands[0], operands[1]));
  }
  // LLVM would turn max(max(0, a), b) into max(max(a, b), 0), which is a step longer if `b` comes from the
  // trip before. It leaves a value with a second use alone.
  if ((value.op == ScalarOp::kMaximum || value.op == ScalarOp::kMinimum) && LoopAround(&value))
    for (auto [inner, emitted] : llvm::zip(value.operands, operands))
      if (inner->computes(value.op) && emitted->getType()->isIntegerTy() &&
          llvm::any_of(inner->operands, [](const Inst* each) { return each->is(Kind::kConstant); }))
        e_.CreateIntrinsic(llvm::Intrinsic::fake_use, {}, {emitted});
  if (value.op == ScalarOp::kCast) return Convert(e_, operands[0], from, value.dtype);
  return Compute(e_, value.op, from, operands);
}

Value* RoutineEmitter::EmitOverflows(const Inst& test) {
  Values operands = OperandsOf(test);
  if (test.index != 0) {
    Value* result = Compute(e_, test.op, DType::kI64, operands);
    auto like = [&](int64_t number) { return llvm::ConstantInt::get(result->getType(), number); };
    return e_.CreateICmpUGT(e_.CreateAdd(result, like(test.index.offset())), like(2 * test.index.offset()));
  }
  Checked checked = ComputeChecked(e_, test.op, operands);
  checked_ = {&test, checked.value};
  return checked.overflows;
}

Value* RoutineEmitter::Any(Value* condition) {
  if (!native::LanesOf(condition)) return condition;
  return e_.Any(lanes_.Blend(condition, e_.getFalse()));
}

Value* RoutineEmitter::EmitFold(const Inst& fold) {
  Value* vector = e_.Splat(ValueOf(fold.operands[0]), fold.lanes);
  if (fold.op != ScalarOp::kSelect)
    return FoldLanes(e_, vector,
                     [&](Value* a, Value* b) { return Compute(e_, fold.op, fold.dtype, {a, b}); });
  llvm::Type* bits = e_.getIntNTy(fold.lanes);
  Value* chosen = e_.CreateBitCast(e_.Splat(ValueOf(fold.mask), fold.lanes), bits);
  // With no lane chosen, the last one stands in.
  chosen = e_.CreateOr(chosen, llvm::ConstantInt::get(bits, llvm::APInt::getSignMask(fold.lanes)));
  Value* lane = e_.CreateZExt(e_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, chosen, e_.getTrue()), e_.i64);
  return e_.EachPart({vector}, [&](const Values& part) { return e_.CreateExtractElement(part[0], lane); });
}

// Variables. Tidy promotes them to registers.

llvm::Type* RoutineEmitter::StoredTypeOf(const Inst* variable) {
  return e_.Splat(e_.Constant(Number({variable->dtype})), variable->lanes)->getType();
}

Value* RoutineEmitter::Get(const Inst* variable) {
  return e_.CreateLoad(StoredTypeOf(variable), values_[variable].value);
}

void RoutineEmitter::EmitSet(const Inst& set) {
  Value* value = e_.Splat(ValueOf(set.operands[0]), set.target->lanes);
  if (set.mask && ConstantOf(value) == -1 && set.dtype == DType::kBool) {
    value = Compute(e_, ScalarOp::kOr, DType::kBool, {ValueOf(set.mask), Get(set.target)});
  } else if (set.mask) {
    value = e_.Select(ValueOf(set.mask), value, Get(set.target));
    if (auto* select = dyn_cast<llvm::SelectInst>(value))
      select->setMetadata(llvm::LLVMContext::MD_unpredictable, llvm::MDNode::get(e_.getContext(), {}));
  }
  if (vector_loop_ && set.target->lanes && !vector_loop_->Contains(set.target))
    value = lanes_.Blend(value, Get(set.target));
  e_.CreateStore(value, values_[set.target].value);
}

// Control flow.

void RoutineEmitter::EmitCheck(const Inst& check) {
  Value* holds = ValueOf(check.operands[0]);
  BasicBlock *suspect = e_.NewBlock(), *next = e_.NewBlock();
  e_.BranchUsually(holds, next, suspect);
  e_.SetInsertPoint(suspect);
  // The mask comes second, so that the usual path has one branch, which is predictable.
  if (check.mask) {
    BasicBlock* fails = e_.NewBlock();
    e_.CreateCondBr(ValueOf(check.mask), fails, next);
    e_.SetInsertPoint(fails);
  }
  Values message;
  for (const Inst* operand : llvm::drop_begin(check.operands)) {
    message.push_back(e_.Part(ValueOf(operand), 0));
    if (IsComplex(operand->dtype)) message.push_back(e_.Part(ValueOf(operand), 1));
  }
  Fail(check.trap, check.origin, message);
  e_.SetInsertPoint(next);
}

void RoutineEmitter::EmitIf(const Inst& branch) {
  BasicBlock *then = e_.NewBlock(), *after = e_.NewBlock();
  BasicBlock* otherwise = branch.otherwise.empty() ? after : e_.NewBlock();
  Value* condition = ValueOf(branch.operands[0]);
  bool leaves_loop = !branch.body.empty() && branch.body.back()->is(Kind::kExit) && LoopAround(&branch) &&
                     branch.body.back()->target->Contains(LoopAround(&branch));
  leaves_loop || branch.is_cold ? e_.BranchRarely(condition, then, otherwise)
                                : void(e_.CreateCondBr(condition, then, otherwise));
  for (auto [start, body] : {std::pair(then, &branch.body), std::pair(otherwise, &branch.otherwise)}) {
    if (start == after) continue;
    e_.SetInsertPoint(start);
    Emit(*body);
    e_.CreateBr(after);
  }
  e_.SetInsertPoint(after);
}

void RoutineEmitter::EmitBlock(const Inst& block) {
  BasicBlock* end = labels_[&block] = e_.NewBlock();
  Emit(block.body);
  e_.CreateBr(end);
  e_.SetInsertPoint(end);
}

void RoutineEmitter::EmitWhile(const Inst& loop) {
  BasicBlock* header = e_.NewBlock();
  OpenLoop();
  e_.CreateBr(header);
  e_.SetInsertPoint(header);
  Emit(loop.body);
  e_.CreateBr(header);
  preheaders_.pop_back();
  e_.SetInsertPoint(e_.NewBlock());
}

void RoutineEmitter::EmitFor(const Inst& loop) {
  Value *begin = Evaluate(loop.begin), *end = Evaluate(loop.index);
  if (loop.tail != Inst::Tail::kMaskedCopy)
    return EmitTrips(loop, begin, end, loop.tail == Inst::Tail::kMaskEveryTrip);
  Value* left = e_.CreateAnd(e_.CreateSub(end, begin), loop.lanes - 1);
  Value* tail = e_.CreateSub(end, left);
  e_.If(e_.CreateICmpSLT(begin, end), [&] {
    EmitTrips(loop, begin, tail, false);
    e_.If(e_.CreateIsNotNull(left), [&] { EmitOnce(loop, tail, left); });
  });
}

void RoutineEmitter::EmitTrips(const Inst& loop, Value* begin, Value* end, bool is_masked) {
  Range range{begin, end, std::max(loop.lanes, 1U),
              RangeOf(loop.begin).high < RangeOf(loop.index).low && loop.tail != Inst::Tail::kMaskedCopy};
  size_t depth = preheaders_.size();
  auto trip = [&](Value* counter, const Values&) {
    EmitOnce(loop, counter, is_masked ? e_.CreateSub(end, counter) : nullptr);
    return Values();
  };
  e_.Loop(range, {}, trip, [&] { OpenLoop(); });
  preheaders_.truncate(depth);
}

/// `left` is as for Lanes.
void RoutineEmitter::EmitOnce(const Inst& loop, Value* counter, Value* left) {
  values_[&loop] = {counter, preheaders_.size()};
  if (!loop.lanes) return Emit(loop.body);
  vector_loop_ = &loop;
  lanes_ = Lanes(e_, loop.lanes, left);
  Emit(loop.body);
  vector_loop_ = nullptr;
  lanes_ = Lanes();
}

}  // namespace sorus::native
