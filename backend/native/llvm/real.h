// Vectors of floats with the operators and functions that runtime/math/formulas.h uses. Each emits its code.
#pragma once

#include "backend/native/llvm/emitter.h"
#include "runtime/math/formulas.h"

namespace sorus::native {

/// A mask of lanes.
struct Test {
  friend Test operator&(Test a, Test b) { return {a.e, a.e.CreateAnd(a.mask, b.mask), a.aside}; }
  friend Test operator|(Test a, Test b) { return {a.e, a.e.CreateOr(a.mask, b.mask), a.aside}; }
  /// Branches to `aside` if this holds, and goes on emitting the other path.
  void StepAside() const {
    BasicBlock* usual = e.NewBlock();
    e.BranchRarely(mask, aside, usual);
    e.SetInsertPoint(usual);
  }
  Test operator!() const { return {e, e.CreateNot(mask), aside}; }

  Emitter& e;
  Value* mask;
  BasicBlock* aside = nullptr;  ///< The block for rare cases, from the Reals that were compared.
};

/// The bits of floats, as unsigned integers.
struct Bits {
  Bits Like(uint64_t constant) const { return {e, llvm::ConstantInt::get(value->getType(), constant)}; }

  Bits operator+(uint64_t constant) const { return {e, e.CreateAdd(value, Like(constant).value)}; }
  Bits operator&(uint64_t constant) const { return {e, e.CreateAnd(value, constant)}; }
  Bits operator<<(int count) const { return {e, e.CreateShl(value, count)}; }
  Bits operator>>(int count) const { return {e, e.CreateLShr(value, count)}; }
  Bits operator^(Bits other) const { return {e, e.CreateXor(value, other.value)}; }
  Bits operator-(Bits other) const { return {e, e.CreateSub(value, other.value)}; }
  friend Bits operator-(uint64_t constant, Bits bits) { return bits.Like(constant) - bits; }

  Emitter& e;
  Value* value;
};

/// x 2^n in one instruction for each register, or null if the target has none for this type.
Value* ScaleDirectly(Emitter& e, Value* x, Value* n);

/// A vector or a scalar of T, or a constant, which takes the type of the other operand when it is used.
template <typename T>
class Real {
 public:
  using Element = T;

  Real(double constant) : constant_(constant) {}
  /// A scalar may have a block to which all rare cases jump, which leaves only the usual path of a formula.
  Real(Emitter& e, Value* value, BasicBlock* aside = nullptr) : e_(&e), value_(value), aside_(aside) {}

  Value* value() const { return value_; }
  Bits bits() const {
    return {*e_, e_->CreateBitCast(value_, value_->getType()->getWithNewType(e_->getIntNTy(8 * sizeof(T))))};
  }
  Real FromBits(Bits bits) const { return With(e_->CreateBitCast(bits.value, value_->getType())); }

  friend Real operator+(Real a, Real b) { return Binary(llvm::Instruction::FAdd, a, b); }
  friend Real operator-(Real a, Real b) { return Binary(llvm::Instruction::FSub, a, b); }
  friend Real operator*(Real a, Real b) { return Binary(llvm::Instruction::FMul, a, b); }
  friend Real operator/(Real a, Real b) { return Binary(llvm::Instruction::FDiv, a, b); }
  friend Real operator-(Real x) { return x.With(x.e_->CreateFNeg(x.value_)); }
  friend Test operator<(Real a, Real b) { return Compare(llvm::CmpInst::FCMP_OLT, a, b); }
  friend Test operator==(Real a, Real b) { return Compare(llvm::CmpInst::FCMP_OEQ, a, b); }

  friend Real Where(Test test, Real a, Real b) {
    llvm::Type* type = test.mask->getType()->getWithNewType(llvm::Type::getScalarTy<T>(test.e.getContext()));
    return {test.e, test.e.CreateSelect(test.mask, a.As(type), b.As(type)), test.aside};
  }
  /// As Where, for a test that seldom holds. A scalar with an `aside` block branches there instead.
  friend Real Rarely(Test test, Real a, Real b) {
    if (!test.aside) return Where(test, a, b);
    test.StepAside();
    return b;
  }
  /// Unlike x < 0, this holds for -0.0.
  friend Test HasSign(Real x) { return {*x.e_, x.e_->CreateIsNeg(x.bits().value), x.aside_}; }
  friend Real Abs(Real x) { return x.Unary(llvm::Intrinsic::fabs); }
  friend Real Sqrt(Real x) { return x.Unary(llvm::Intrinsic::sqrt); }
  friend Real Trunc(Real x) { return x.Unary(llvm::Intrinsic::trunc); }
  friend Real CopySign(Real x, Real sign) { return x.With(x.e_->CreateCopySign(x.value_, sign.value_)); }
  /// a b + c, rounded once.
  friend Real Fma(Real a, Real b, Real c) {
    Real x = a.Or(b);
    return x.With(x.e_->CreateFMA(a.Like(x), b.Like(x), c.Like(x)));
  }
  /// x 2^n for a whole n, rounded once.
  friend Real Scale(Real x, Real n) {
    if (x.aside_) return math::ScaleScalar(x, n);
    Value* scaled = ScaleDirectly(*x.e_, x.value_, n.value_);
    return scaled ? x.With(scaled) : math::ScaleInTwoSteps(x, n);
  }

 private:
  Real With(Value* value) const { return {*e_, value, aside_}; }
  /// This or the other, whichever is not a constant.
  Real Or(Real other) const { return value_ ? *this : other; }
  Value* As(llvm::Type* type) const { return value_ ? value_ : llvm::ConstantFP::get(type, constant_); }
  Value* Like(Real other) const { return As(other.value_->getType()); }

  Real Unary(llvm::Intrinsic::ID id) const { return With(e_->CreateUnaryIntrinsic(id, value_)); }
  static Real Binary(llvm::Instruction::BinaryOps op, Real a, Real b) {
    Real x = a.Or(b);
    return x.With(x.e_->CreateBinOp(op, a.Like(x), b.Like(x)));
  }
  static Test Compare(llvm::CmpInst::Predicate predicate, Real a, Real b) {
    Real x = a.Or(b);
    return {*x.e_, x.e_->CreateFCmp(predicate, a.Like(x), b.Like(x)), x.aside_};
  }

  Emitter* e_ = nullptr;
  Value* value_ = nullptr;
  BasicBlock* aside_ = nullptr;
  double constant_ = 0;
};

}  // namespace sorus::native
