#include "backend/native/lanes.h"

#include <bit>

#include "llvm/Analysis/VectorUtils.h"
#include "runtime/services.h"

namespace sorus::native {

Lanes::Lanes(Emitter& e, unsigned count, Value* left) : e_(&e), count_(count) {
  if (!left) return;
  used_ = e.Select(e.CreateICmpULT(left, e.Int(count)), left, e.Int(count));
  mask_ = FirstLanes(used_, count);
}

Value* Lanes::FirstLanes(Value* used, unsigned count) const {
  Emitter& e = *e_;
  if (!e.machine.has_masks || ConstantOf(used))
    return e.CreateICmpSLT(e.Iota(e.getInt32Ty(), count),
                           e.Splat(e.CreateTrunc(used, e.getInt32Ty()), count));
  Value* bits = e.CreateTrunc(e.CreateLShr(e.Int(-1), e.CreateSub(e.Int(64), used)), e.getIntNTy(count));
  return e.CreateBitCast(bits, llvm::FixedVectorType::get(e.getInt1Ty(), count));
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
  if (step == 1) return LoadMasked(element, count_, address, mask_);
  if (step == -1) {
    address = e.Offset(element, address, e.Int(int64_t{1} - count_));
    return e.CreateVectorReverse(
        LoadMasked(element, count_, address, mask_ ? e.CreateVectorReverse(mask_) : nullptr));
  }
  if (e.machine.has_masks && step > 1 && step <= 4 && *step * count_ <= kMaxLanes) {
    // To load all that lies between and shuffle is several times as fast as a gather.
    unsigned wide = std::bit_ceil<unsigned>(*step * count_);
    Value* span = e.Add(e.Multiply(used_ ? used_ : e.Int(count_), stride), e.Int(1 - *step));
    return e.CreateShuffleVector(LoadMasked(element, wide, address, FirstLanes(span, wide)),
                                 llvm::createStrideMask(0, *step, count_));
  }
  return Gather(element, Spread(element, address, stride));
}

Value* Lanes::LoadOrSplat(llvm::Type* element, Value* address, Value* contiguous) const {
  Emitter& e = *e_;
  Value* mask = e.Splat(contiguous, count_);
  if (mask_) mask = e.CreateAnd(mask, mask_);
  Value* first = e.Splat(e.Load(e.InMemory(element), address), count_);
  Value* loaded = e.CreateMaskedLoad(first->getType(), address, llvm::Align(), mask, first);
  return e.FromMemory(loaded, first->getType()->getWithNewType(element));
}

Value* Lanes::Gather(llvm::Type* element, Value* addresses) const {
  llvm::Type *type = llvm::FixedVectorType::get(element, count_), *stored = e_->InMemory(type);
  Value* loaded = e_->CreateMaskedGather(stored, e_->Splat(addresses, count_), llvm::Align(), mask_,
                                         llvm::Constant::getNullValue(stored));
  return e_->FromMemory(loaded, type);
}

void Lanes::Store(Value* value, Value* address, Value* stride) const {
  Emitter& e = *e_;
  llvm::Type* element = value->getType()->getScalarType();
  if (ConstantOf(stride) != 1) return Scatter(value, Spread(element, address, stride));
  value = e.Splat(value, count_);
  mask_ ? void(e.CreateMaskedStore(e.ToMemory(value), address, llvm::Align(), mask_))
        : e.Store(value, address);
}

void Lanes::Scatter(Value* value, Value* addresses) const {
  e_->CreateMaskedScatter(e_->ToMemory(e_->Splat(value, count_)), e_->Splat(addresses, count_), llvm::Align(),
                          mask_);
}

Value* FoldLanes(Emitter& e, Value* vector, function_ref<Value*(Value*, Value*)> combine) {
  for (unsigned half = LanesOf(vector) / 2; half > 1; half /= 2) {
    Value* low = e.CreateShuffleVector(vector, llvm::createSequentialMask(0, half, 0));
    vector = combine(low, e.CreateShuffleVector(vector, llvm::createSequentialMask(half, half, 0)));
  }
  Value* first = e.CreateExtractElement(vector, e.Int(0));
  return combine(first, e.CreateExtractElement(vector, e.Int(1)));
}

}  // namespace sorus::native
