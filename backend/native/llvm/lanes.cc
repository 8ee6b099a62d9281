#include "backend/native/llvm/lanes.h"

#include <bit>

#include "llvm/Analysis/VectorUtils.h"
#include "runtime/services.h"

namespace sorus::native {

Lanes::Lanes(Emitter& e, unsigned count, Value* left) : e_(&e), count_(count) {
  if (!left) return;
  used_ = e.Select(e.CreateICmpULT(left, e.Int(count)), left, e.Int(count));
  mask_ = FirstLanes(used_, count);
}

Lanes Lanes::Where(Value* condition) const {
  Lanes chosen(*e_, count_, nullptr);
  condition = e_->Splat(condition, count_);
  chosen.mask_ = mask_ ? e_->CreateAnd(mask_, condition) : condition;
  return chosen;
}

Value* Lanes::FirstLanes(Value* used, unsigned count) const {
  Emitter& e = *e_;
  if (!e.machine.has_masks || ConstantOf(used))
    return e.CreateICmpSLT(e.Iota(e.getInt32Ty(), count),
                           e.Splat(e.CreateTrunc(used, e.getInt32Ty()), count));
  Value* bits = e.CreateTrunc(e.CreateLShr(e.Int(-1), e.CreateSub(e.Int(64), used)), e.getIntNTy(count));
  return e.CreateBitCast(bits, llvm::FixedVectorType::get(e.getInt1Ty(), count));
}

Value* Lanes::MaskOfParts() const {
  if (!mask_) return nullptr;
  if (!used_ || 2 * count_ > kMaxLanes)
    return e_->CreateShuffleVector(mask_, llvm::createReplicatedMask(2, count_));
  return FirstLanes(e_->Add(used_, used_), 2 * count_);
}

Value* Lanes::LoadMasked(llvm::Type* element, unsigned count, Value* address, Value* mask) const {
  llvm::Type *type = llvm::FixedVectorType::get(element, count), *stored = e_->InMemory(type);
  if (!mask) return e_->Load(type, address);
  return e_->FromMemory(
      e_->CreateMaskedLoad(stored, address, llvm::Align(), mask, llvm::Constant::getNullValue(stored)), type);
}

Value* Lanes::Spread(llvm::Type* element, Value* address, Value* stride) const {
  return e_->Offset(element, address, e_->Multiply(e_->Iota(e_->i64, count_), stride));
}

Value* Lanes::Load(llvm::Type* element, Value* address, Value* stride) const {
  Emitter& e = *e_;
  std::optional<int64_t> step = ConstantOf(stride);
  if (element->isStructTy()) {
    if (step != 1) return Gather(element, Spread(element, address, stride));
    Value* both = LoadMasked(element->getContainedType(0), 2 * count_, address, MaskOfParts());
    Value* re = e.CreateShuffleVector(both, llvm::createStrideMask(0, 2, count_));
    return e.Pair(re, e.CreateShuffleVector(both, llvm::createStrideMask(1, 2, count_)));
  }
  if (step == 1) return LoadMasked(element, count_, address, mask_);
  if (step == -1) {
    address = e.Offset(element, address, e.Int(int64_t{1} - count_));
    return e.CreateVectorReverse(
        LoadMasked(element, count_, address, mask_ ? e.CreateVectorReverse(mask_) : nullptr));
  }
  if (e.machine.has_masks && (used_ || !mask_) && step > 1 && step <= 4 && *step * count_ <= kMaxLanes) {
    // Loading the whole span and shuffling is several times as fast as a gather.
    unsigned wide = std::bit_ceil<unsigned>(*step * count_);
    Value* span = e.Add(e.Multiply(used_ ? used_ : e.Int(count_), stride), e.Int(1 - *step));
    return e.CreateShuffleVector(LoadMasked(element, wide, address, FirstLanes(span, wide)),
                                 llvm::createStrideMask(0, *step, count_));
  }
  if (mask_ || count_ > kMaxOneByOne) return Gather(element, Spread(element, address, stride));
  Value* vector = llvm::PoisonValue::get(llvm::FixedVectorType::get(element, count_));
  for (unsigned lane = 0; lane < count_; ++lane)
    vector = e.CreateInsertElement(
        vector, e.Load(element, e.Offset(element, address, e.Multiply(stride, e.Int(lane)))), lane);
  return vector;
}

Value* Lanes::LoadOrSplat(llvm::Type* element, Value* address, Value* contiguous) const {
  Emitter& e = *e_;
  if (element->isStructTy()) {
    Lanes first(e, count_, e.Select(contiguous, used_ ? used_ : e.Int(count_), e.Int(1)));
    Value* loaded = first.Load(element, address, e.Int(1));
    return e.Select(contiguous, loaded, e.Load(element, address));
  }
  Value* mask = e.Splat(contiguous, count_);
  if (mask_) mask = e.CreateAnd(mask, mask_);
  Value* first = e.Splat(e.Load(e.InMemory(element), address), count_);
  Value* loaded = e.CreateMaskedLoad(first->getType(), address, llvm::Align(), mask, first);
  return e.FromMemory(loaded, first->getType()->getWithNewType(element));
}

Value* Lanes::Gather(llvm::Type* element, Value* addresses) const {
  if (element->isStructTy()) {
    llvm::Type* part = element->getContainedType(0);
    Value* re = Gather(part, addresses);
    return e_->Pair(re, Gather(part, e_->Offset(part, addresses, e_->Int(1))));
  }
  llvm::Type *type = llvm::FixedVectorType::get(element, count_), *stored = e_->InMemory(type);
  // Without masks in the processor, LLVM would branch on each lane's.
  bool is_masked = mask_ && e_->machine.has_masks;
  Value* loaded = e_->CreateMaskedGather(
      stored, is_masked || !mask_ ? e_->Splat(addresses, count_) : OrNowhere(addresses), llvm::Align(),
      is_masked ? mask_ : nullptr, llvm::Constant::getNullValue(stored));
  return e_->FromMemory(loaded, type);
}

void Lanes::Store(Value* value, Value* address, Value* stride) const {
  Emitter& e = *e_;
  llvm::Type* element = e.Part(value, 0)->getType()->getScalarType();
  bool is_pair = value->getType()->isStructTy();
  if (is_pair) element = llvm::StructType::get(element, element);
  bool is_strided = ConstantOf(stride) != 1;
  if (is_strided && (mask_ || is_pair || count_ > kMaxOneByOne))
    return Scatter(value, Spread(element, address, stride));
  value = e.Splat(value, count_);
  if (is_strided) {
    for (unsigned lane = 0; lane < count_; ++lane)
      e.Store(e.CreateExtractElement(value, lane),
              e.Offset(element, address, e.Multiply(stride, e.Int(lane))));
    return;
  }
  if (is_pair)
    value = e.CreateShuffleVector(e.Part(value, 0), e.Part(value, 1), llvm::createInterleaveMask(count_, 2));
  mask_
      ? void(e.CreateMaskedStore(e.ToMemory(value), address, llvm::Align(), is_pair ? MaskOfParts() : mask_))
      : e.Store(value, address);
}

void Lanes::Scatter(Value* value, Value* addresses) const {
  if (value->getType()->isStructTy()) {
    Value* im = e_->Part(value, 1);
    Scatter(im, e_->Offset(im->getType()->getScalarType(), addresses, e_->Int(1)));
  }
  bool is_masked = mask_ && e_->machine.has_masks;
  e_->CreateMaskedScatter(e_->ToMemory(e_->Splat(e_->Part(value, 0), count_)),
                          is_masked || !mask_ ? e_->Splat(addresses, count_) : OrNowhere(addresses),
                          llvm::Align(), is_masked ? mask_ : nullptr);
}

Value* FoldLanes(Emitter& e, Value* vector, function_ref<Value*(Value*, Value*)> combine) {
  auto take = [&](unsigned first, unsigned count) {
    return e.EachPart({vector}, [&](const Values& x) {
      return count == 1 ? e.CreateExtractElement(x[0], first)
                        : e.CreateShuffleVector(x[0], llvm::createSequentialMask(first, count, 0));
    });
  };
  for (unsigned half = LanesOf(vector) / 2; half > 0; half /= 2) {
    Value* low = take(0, half);
    vector = combine(low, take(half, half));
  }
  return vector;
}

}  // namespace sorus::native
