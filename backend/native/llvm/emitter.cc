#include "backend/native/llvm/emitter.h"

#include "backend/native/llvm/arithmetic.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "runtime/services.h"

namespace sorus::native {

llvm::Type* TypeOf(llvm::LLVMContext& context, DType dtype) {
  if (IsComplex(dtype))
    return llvm::StructType::get(TypeOf(context, PartOf(dtype)), TypeOf(context, PartOf(dtype)));
  if (IsFloat(dtype) && !IsHalf(dtype))
    return dtype == DType::kF32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
  return llvm::Type::getIntNTy(context, dtype == DType::kBool ? 1 : 8 * ByteSize(dtype));
}

unsigned LanesOf(const Value* value) {
  llvm::Type* type = value->getType();
  const auto* vector = dyn_cast<llvm::FixedVectorType>(type->isStructTy() ? type->getContainedType(0) : type);
  return vector ? vector->getNumElements() : 0;
}

std::optional<int64_t> ConstantOf(const Value* value) {
  const auto* constant = value->getType()->isIntOrIntVectorTy() ? dyn_cast<llvm::Constant>(value) : nullptr;
  if (constant && LanesOf(value)) constant = constant->getSplatValue();
  const auto* integer = dyn_cast_if_present<llvm::ConstantInt>(constant);
  return integer ? std::optional(integer->getSExtValue()) : std::nullopt;
}

Emitter::Emitter(llvm::Function* function, const Machine& machine)
    : IRBuilder(function->getContext()), function(function), machine(machine) {
  function->setDoesNotThrow();
  // Functions with equal attributes share the target's tables, which are slow to make.
  function->addFnAttr("prefer-vector-width", Str(8 * machine.vector_bytes));
  SetInsertPoint(NewBlock());
}

llvm::Type* Emitter::InMemory(llvm::Type* type) {
  return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

Value* Emitter::ToMemory(Value* value) { return CreateZExt(value, InMemory(value->getType())); }

Value* Emitter::FromMemory(Value* value, llvm::Type* type) {
  return value->getType() == type ? value : CreateIsNotNull(value);
}

Value* Emitter::Load(llvm::Type* type, Value* address) {
  return FromMemory(CreateAlignedLoad(InMemory(type), address, llvm::Align()), type);
}

void Emitter::Store(Value* value, Value* address) {
  CreateAlignedStore(ToMemory(value), address, llvm::Align());
}

Value* Emitter::Constant(Number number) {
  if (IsComplex(number.dtype())) return Pair(Constant(number.real()), Constant(number.imag()));
  llvm::Type* type = TypeOf(number.dtype());
  return CreateBitCast(getIntN(type->getScalarSizeInBits(), number.bits()), type);
}

Value* Emitter::Splat(Value* value, unsigned lanes) {
  if (!lanes || LanesOf(value)) return value;
  return EachPart({value}, [&](const Values& x) { return CreateVectorSplat(lanes, x[0]); });
}

Value* Emitter::Pair(Value* re, Value* im) {
  re = Splat(re, LanesOf(im)), im = Splat(im, LanesOf(re));
  Value* pair = llvm::PoisonValue::get(llvm::StructType::get(re->getType(), im->getType()));
  return CreateInsertValue(CreateInsertValue(pair, re, 0), im, 1);
}

Value* Emitter::Part(Value* value, unsigned which) {
  if (!value->getType()->isStructTy()) return value;
  Value* known = llvm::FindInsertedValue(value, which);
  return known ? known : CreateExtractValue(value, which);
}

Value* Emitter::EachPart(const Values& values, function_ref<Value*(const Values&)> f) {
  if (!values.back()->getType()->isStructTy()) return f(values);
  auto part = [&](unsigned which) {
    return f(Values(llvm::map_range(values, [&](Value* value) { return Part(value, which); })));
  };
  Value* re = part(0);
  return Pair(re, part(1));
}

Value* Emitter::Iota(llvm::Type* element, unsigned lanes) {
  SmallVector<llvm::Constant*, 16> steps;
  for (unsigned lane = 0; lane < lanes; ++lane) steps.push_back(llvm::ConstantInt::get(element, lane));
  return llvm::ConstantVector::get(steps);
}

Value* Emitter::Add(Value* a, Value* b) {
  unsigned lanes = std::max(LanesOf(a), LanesOf(b));
  if (ConstantOf(a)) std::swap(a, b);
  return ConstantOf(b) == 0 ? Splat(a, lanes) : CreateAdd(Splat(a, lanes), Splat(b, lanes));
}

Value* Emitter::Multiply(Value* a, Value* b) {
  unsigned lanes = std::max(LanesOf(a), LanesOf(b));
  if (ConstantOf(a) && ConstantOf(b) != 1) std::swap(a, b);
  if (ConstantOf(b) == 0 || ConstantOf(b) == 1) return Splat(ConstantOf(b) == 0 ? b : a, lanes);
  return CreateMul(Splat(a, lanes), Splat(b, lanes));
}

Value* Emitter::Select(Value* condition, Value* a, Value* b) {
  unsigned lanes = std::max({LanesOf(condition), LanesOf(a), LanesOf(b)});
  if (a == b || ConstantOf(condition)) return Splat(ConstantOf(condition) == 0 ? b : a, lanes);
  if (a == getTrue() && b == getFalse()) return condition;
  if (lanes && a->getType()->isIntOrIntVectorTy(1)) {
    // Masks are combined by logic, which WidenMasks keeps in vector registers.
    condition = Splat(condition, lanes);
    return CreateOr(CreateAnd(condition, Splat(a, lanes)), CreateAnd(CreateNot(condition), Splat(b, lanes)));
  }
  return EachPart({a, b}, [&](const Values& x) {
    return CreateSelect(condition, Splat(x[0], lanes), Splat(x[1], lanes));
  });
}

Value* Emitter::Any(Value* condition) {
  return LanesOf(condition) ? CreateIsNotNull(CreateBitCast(condition, getIntNTy(LanesOf(condition))))
                            : condition;
}

Value* Emitter::Offset(llvm::Type* element, Value* address, Value* index) {
  return !LanesOf(index) && ConstantOf(index) == 0 ? address : CreateGEP(InMemory(element), address, index);
}

Value* Emitter::Evaluate(Dim dim, function_ref<Value*(const Atom&)> value_of) {
  auto evaluate = [&](const Atom& atom) -> Value* {
    using enum Atom::Kind;
    if (atom.kind == kSymbol) return value_of(atom);
    Value* left = Evaluate(atom.left, value_of);
    Value* right = Evaluate(atom.right, value_of);
    if (atom.kind == kBroadcast)
      return Select(CreateICmpEQ(left, llvm::ConstantInt::get(left->getType(), 1)), right, left);
    ScalarOp op = atom.kind == kMin   ? ScalarOp::kMinimum
                  : atom.kind == kMax ? ScalarOp::kMaximum
                  : atom.kind == kMod ? ScalarOp::kRemainder
                                      : ScalarOp::kFloorDivide;
    bool natural = atom.left.range().low >= 0 && atom.right.range().low >= 0;
    return Compute(*this, op, natural ? DType::kU64 : DType::kI64, {left, right});
  };
  Value* sum = Int(0);
  for (const Term& term : dim.terms()) {
    Value* product = Int(term.coefficient);
    for (const Atom* factor : term.factors) product = Multiply(product, evaluate(*factor));
    sum = Add(sum, product);
  }
  return Add(sum, Int(dim.offset()));
}

llvm::Function* Emitter::Declare(StringRef name, llvm::Type* result, ArrayRef<llvm::Type*> parameters) {
  auto* type = llvm::FunctionType::get(result, parameters, false);
  auto* declared = cast<llvm::Function>(function->getParent()->getOrInsertFunction(name, type).getCallee());
  declared->setDoesNotThrow();
  return declared;
}

Value* Emitter::Call(StringRef name, llvm::Type* result, ArrayRef<Value*> arguments) {
  SmallVector<llvm::Type*, 6> types(
      llvm::map_range(arguments, [](Value* value) { return value->getType(); }));
  return CreateCall(Declare(name, result, types), arguments);
}

void Emitter::CallKeepingRegisters(StringRef name, ArrayRef<Value*> arguments) {
  auto* call = cast<llvm::CallInst>(Call(name, getVoidTy(), arguments));
  if (!kInterruptKeepsRegisters) return;
  call->setCallingConv(llvm::CallingConv::PreserveAll);
  call->getCalledFunction()->setCallingConv(llvm::CallingConv::PreserveAll);
}

Value* Emitter::Nowhere() {
  if (!nowhere_) nowhere_ = Stack(llvm::ArrayType::get(TypeOf(DType::kC128), kMaxLanes));
  return nowhere_;
}

Value* Emitter::Stack(llvm::Type* type) {
  return new llvm::AllocaInst(type, 0, nullptr, llvm::Align(8), "", function->getEntryBlock().begin());
}

void Emitter::BranchRarely(Value* condition, BasicBlock* rare, BasicBlock* usual) {
  Value* opposite = nullptr;
  if (llvm::PatternMatch::match(condition, llvm::PatternMatch::m_Not(llvm::PatternMatch::m_Value(opposite))))
    return BranchUsually(opposite, usual, rare);
  CreateCondBr(condition, rare, usual, llvm::MDBuilder(getContext()).createUnlikelyBranchWeights());
}

void Emitter::BranchUsually(Value* condition, BasicBlock* usual, BasicBlock* rare) {
  Value* opposite = nullptr;
  if (llvm::PatternMatch::match(condition, llvm::PatternMatch::m_Not(llvm::PatternMatch::m_Value(opposite))))
    return BranchRarely(opposite, rare, usual);
  CreateCondBr(condition, usual, rare, llvm::MDBuilder(getContext()).createLikelyBranchWeights());
}

void Emitter::If(Value* condition, function_ref<void()> body, bool is_rare) {
  BasicBlock *then = NewBlock(), *after = NewBlock();
  is_rare ? BranchRarely(condition, then, after) : void(CreateCondBr(condition, then, after));
  SetInsertPoint(then);
  body();
  CreateBr(after);
  SetInsertPoint(after);
}

Value* Emitter::Unless(Value* condition, Value* usual, function_ref<Value*()> rare) {
  return Either(condition, rare, [&] { return usual; });
}

Value* Emitter::Either(Value* condition, function_ref<Value*()> rare, function_ref<Value*()> usual) {
  BasicBlock *aside = NewBlock(), *onward = NewBlock(), *after = NewBlock();
  BranchRarely(condition, aside, onward);
  llvm::PHINode* result = nullptr;
  for (auto [start, code] : {std::pair(onward, usual), std::pair(aside, rare)}) {
    SetInsertPoint(start);
    Value* value = code();
    if (!result) result = llvm::PHINode::Create(value->getType(), 2, "", after);
    result->addIncoming(value, CreateBr(after)->getParent());
  }
  SetInsertPoint(after);
  return result;
}

Values Emitter::Loop(Range range, const Values& carried, function_ref<Values(Value*, Values)> body,
                     function_ref<void()> prepare) {
  std::optional<int64_t> begin = ConstantOf(range.begin), end = ConstantOf(range.end);
  if (begin && end && *end - *begin <= range.step)
    return *end > *begin ? body(range.begin, carried) : carried;
  auto merge = [&](ArrayRef<Value*> values, BasicBlock* from) {
    Values phis;
    for (Value* value : values)
      cast<llvm::PHINode>(phis.emplace_back(CreatePHI(value->getType(), 2)))->addIncoming(value, from);
    return phis;
  };
  auto complete = [&](ArrayRef<Value*> phis, ArrayRef<Value*> values, BasicBlock* from) {
    for (auto [phi, value] : llvm::zip(phis, values)) cast<llvm::PHINode>(phi)->addIncoming(value, from);
  };

  BasicBlock *guard = range.never_empty || (begin && end) ? nullptr : GetInsertBlock(), *after = NewBlock();
  if (guard) {
    BasicBlock* start = NewBlock();
    BranchRarely(CreateICmpSGE(range.begin, range.end), after, start);
    SetInsertPoint(start);
  }
  if (prepare) prepare();
  BasicBlock *before = GetInsertBlock(), *header = NewBlock();
  CreateBr(header);
  SetInsertPoint(header);
  Value* index = merge(range.begin, before)[0];
  Values phis = merge(carried, before);
  Values results = body(index, phis);
  Value* next = CreateNSWAdd(index, Int(range.step));
  BasicBlock* latch = GetInsertBlock();
  CreateCondBr(CreateICmpSLT(next, range.end), header, after);
  complete(index, next, latch);
  complete(phis, results, latch);

  after->moveAfter(latch);
  SetInsertPoint(after);
  if (!guard) return results;
  results = merge(results, latch);
  complete(results, carried, guard);
  return results;
}

}  // namespace sorus::native
