// Vectors of floats with C++'s operators, so that the vector math reads as its formulas do.
#pragma once

#include "backend/native/emitter.h"

namespace sorus::native {

/// A vector of floats, or a constant that becomes one, so that formulas read as formulas.
class Real {
 public:
  Real(double constant) : constant_(constant) {}
  Real(Emitter& e, Value* value) : e_(&e), value_(value) {}

  Emitter& e() const { return *e_; }
  Value* value() const { return value_; }
  Real With(Value* value) const { return {*e_, value}; }
  /// This as a vector of the other's type.
  Value* Like(Real other) const {
    return value_ ? value_ : llvm::ConstantFP::get(other.value_->getType(), constant_);
  }
  /// This or the other, whichever is not a constant.
  Real Or(Real other) const { return value_ ? *this : other; }

  bool single() const { return value_->getType()->getScalarType()->isFloatTy(); }
  /// The bits after the point.
  int precision() const { return single() ? 23 : 52; }
  double Round(long double x) const { return single() ? static_cast<float>(x) : static_cast<double>(x); }
  Value* bits() const {
    return e_->CreateBitCast(value_, value_->getType()->getWithNewType(e_->getIntNTy(single() ? 32 : 64)));
  }
  Real FromBits(Value* bits) const { return With(e_->CreateBitCast(bits, value_->getType())); }

 private:
  Emitter* e_ = nullptr;
  Value* value_ = nullptr;
  double constant_ = 0;
};

inline Real Binary(llvm::Instruction::BinaryOps op, Real a, Real b) {
  Real x = a.Or(b);
  return x.With(x.e().CreateBinOp(op, a.Like(x), b.Like(x)));
}
inline Real operator+(Real a, Real b) { return Binary(llvm::Instruction::FAdd, a, b); }
inline Real operator-(Real a, Real b) { return Binary(llvm::Instruction::FSub, a, b); }
inline Real operator*(Real a, Real b) { return Binary(llvm::Instruction::FMul, a, b); }
inline Real operator/(Real a, Real b) { return Binary(llvm::Instruction::FDiv, a, b); }
inline Real operator-(Real x) { return x.With(x.e().CreateFNeg(x.value())); }

/// A mask of lanes.
struct Test {
  Emitter& e;
  Value* mask;
};
inline Test operator<(Real a, Real b) {
  return {a.Or(b).e(), a.Or(b).e().CreateFCmpOLT(a.Like(b), b.Like(a))};
}
inline Test operator==(Real a, Real b) { return {a.e(), a.e().CreateFCmpOEQ(a.value(), b.Like(a))}; }
inline Test operator&(Test a, Test b) { return {a.e, a.e.CreateAnd(a.mask, b.mask)}; }
inline Test operator|(Test a, Test b) { return {a.e, a.e.CreateOr(a.mask, b.mask)}; }
inline Test operator!(Test a) { return {a.e, a.e.CreateNot(a.mask)}; }

inline Real Where(Test test, Real a, Real b) {
  return {test.e, test.e.CreateSelect(test.mask, a.Like(b), b.Like(a))};
}
inline Real Unary(llvm::Intrinsic::ID id, Real x) {
  return x.With(x.e().CreateUnaryIntrinsic(id, x.value()));
}
inline Real Abs(Real x) { return Unary(llvm::Intrinsic::fabs, x); }
inline Real CopySign(Real x, Real sign) { return x.With(x.e().CreateCopySign(x.value(), sign.value())); }
inline Real Sqrt(Real x) { return Unary(llvm::Intrinsic::sqrt, x); }
/// Unlike x < 0, this holds for -0.0.
inline Test HasSign(Real x) { return {x.e(), x.e().CreateIsNeg(x.bits())}; }
/// These keep a NaN.
inline Real AtMost(Real x, double limit) { return Where(limit < x, limit, x); }
inline Real AtLeast(Real x, double limit) { return Where(x < limit, limit, x); }

/// a b + c, rounded once.
inline Real Fma(Real a, Real b, Real c) {
  Real x = a.Or(b);
  return x.With(x.e().CreateFMA(a.Like(x), b.Like(x), c.Like(x)));
}

}  // namespace sorus::native
