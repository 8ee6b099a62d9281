#include "backend/native/llvm/arithmetic.h"

#include <bit>
#include <limits>

#include "backend/native/llvm/emit_math.h"

namespace sorus::native {
namespace {

namespace intrinsic = llvm::Intrinsic;
using enum ScalarOp;

constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();

Value* IntLike(Value* x, int64_t value) { return llvm::ConstantInt::getSigned(x->getType(), value); }
Value* RealLike(Value* x, double value) { return llvm::ConstantFP::get(x->getType(), value); }

/// Applies `f` to scalars, or to vectors lane by lane. `usual` is any value of the result's type.
Value* EachLane(Emitter& e, Value* a, Value* b, Value* usual, function_ref<Value*(Value*, Value*)> f) {
  if (!LanesOf(a)) return f(a, b);
  return e.Loop({e.Int(0), e.Int(LanesOf(a))}, {usual}, [&](Value* lane, Values done) -> Values {
    Value* result = f(e.CreateExtractElement(a, lane), e.CreateExtractElement(b, lane));
    return {e.CreateInsertElement(done[0], result, lane)};
  })[0];
}

Value* SmallPower(Emitter& e, Value* base, int64_t exponent) {
  if (exponent == 1) return base;
  Value* half = SmallPower(e, base, exponent / 2);
  Value* square = e.CreateMul(half, half);
  return exponent % 2 ? e.CreateMul(square, base) : square;
}

Value* IntegerPower(Emitter& e, Value* base, Value* exponent) {
  if (std::optional<int64_t> n = ConstantOf(exponent); n > 0) return SmallPower(e, base, *n);
  return EachLane(e, base, exponent, base, [&](Value* a, Value* b) {
    return e.CreateTrunc(e.Call("sorus_power", e.i64, {e.CreateZExt(a, e.i64), e.CreateZExt(b, e.i64)}),
                         a->getType());
  });
}

/// Python's true division. Doubles give it unless they round an operand.
Value* IntegerRatio(Emitter& e, Value* a, Value* b) {
  constexpr int64_t kExact = int64_t{1} << 53;
  auto may_round = [&](Value* x) {
    return e.CreateICmpUGT(e.CreateAdd(x, IntLike(x, kExact)), IntLike(x, 2 * kExact));
  };
  Value* dividend = Convert(e, a, DType::kI64, DType::kF64);
  Value* ratio = e.CreateFDiv(dividend, Convert(e, b, DType::kI64, DType::kF64));
  Value* rounds = may_round(a);
  rounds = e.CreateOr(rounds, may_round(b));
  return e.Unless(LanesOf(a) ? e.CreateOrReduce(rounds) : rounds, ratio, [&] {
    return EachLane(e, a, b, ratio,
                    [&](Value* x, Value* y) { return e.Call("sorus_divide_ints", e.getDoubleTy(), {x, y}); });
  });
}

/// Whether these are lanes of 64-bit integers on a processor that cannot convert them to and from floats.
bool LacksWideConversion(Emitter& e, const Value* x) { return LanesOf(x) && !e.machine.has_masks; }

/// An i64 as a double, from its halves, each of which is exact in the low bits of a large double.
Value* WideToDouble(Emitter& e, Value* x) {
  llvm::Type* doubles = x->getType()->getWithNewType(e.getDoubleTy());
  Value* low = e.CreateBitCast(e.CreateOr(e.CreateAnd(x, 0xFFFF'FFFF), 0x4330'0000'0000'0000), doubles);
  Value* high = e.CreateBitCast(e.CreateXor(e.CreateLShr(x, 32), 0x4530'0000'8000'0000), doubles);
  return e.CreateFAdd(e.CreateFSub(high, RealLike(high, 0x1p84 + 0x1p63 + 0x1p52)), low);
}

/// Floor division, its remainder, and C's remainder. None may trap on 0, or on the least integer over -1.
Value* DivideAny(Emitter& e, ScalarOp op, bool is_signed, Value* a, Value* b) {
  Value *zero = IntLike(a, 0), *one = IntLike(a, 1), *minus_one = IntLike(a, -1);
  std::optional<int64_t> known = ConstantOf(b);
  Value* by_zero = e.CreateICmpEQ(b, zero);
  Value* awkward = is_signed ? e.CreateICmpULE(e.CreateAdd(b, one), one) : by_zero;
  Value* divisor = e.Select(awkward, one, b);
  if (!is_signed)
    return op == kFloorDivide ? e.Select(by_zero, zero, e.CreateUDiv(a, divisor)) : e.CreateURem(a, divisor);
  Value* remainder = e.CreateSRem(a, divisor);
  if (op == kFmod) return remainder;
  Value* down = known > 0 ? e.CreateICmpSLT(remainder, zero)
                          : e.CreateAnd(e.CreateICmpNE(remainder, zero),
                                        e.CreateICmpSLT(e.CreateXor(remainder, b), zero));
  if (op == kRemainder) return e.CreateAdd(remainder, e.Select(down, b, zero));
  Value* quotient = e.CreateAdd(e.CreateSDiv(a, divisor), e.Select(down, minus_one, zero));
  return e.Select(awkward, e.CreateAnd(e.CreateNeg(a), b), quotient);
}

/// No processor divides a vector of integers. A quotient of doubles is off by at most 1 while it is below
/// 2^50, and the remainder then shows which way.
Value* DivideLanes(Emitter& e, ScalarOp op, bool is_signed, Value* a, Value* b) {
  constexpr int64_t kBias =
      0x4338'0000'0000'0000;  // 1.5 * 2^52. A sum with it has an integer in its low bits.
  llvm::Type* wide = a->getType()->getWithNewType(e.i64);
  Value *x = e.CreateIntCast(a, wide, is_signed), *y = e.CreateIntCast(b, wide, is_signed);
  Value* dividend = Convert(e, x, DType::kI64, DType::kF64);
  Value* ratio = e.CreateUnaryIntrinsic(intrinsic::floor,
                                        e.CreateFDiv(dividend, Convert(e, y, DType::kI64, DType::kF64)));
  Value* quotient =
      e.CreateSub(e.CreateBitCast(e.CreateFAdd(ratio, RealLike(ratio, 0x1.8p52)), wide), IntLike(x, kBias));
  Value* rest = e.CreateSub(x, e.CreateMul(quotient, y));
  Value *is_over = e.CreateSExt(e.CreateIsNeg(rest), wide),
        *is_under = e.CreateSExt(e.CreateICmpSGE(rest, y), wide);
  Value* result = op == kFloorDivide
                      ? e.CreateSub(e.CreateAdd(quotient, is_over), is_under)
                      : e.CreateSub(e.CreateAdd(rest, e.CreateAnd(is_over, y)), e.CreateAnd(is_under, y));
  result = e.CreateTrunc(result, a->getType());
  Value* is_odd =
      e.CreateOr(e.CreateFCmpUGE(e.CreateUnaryIntrinsic(intrinsic::fabs, ratio), RealLike(ratio, 0x1p50)),
                 e.CreateIsNotNull(e.CreateLShr(e.CreateSub(y, IntLike(y, 1)), 61)));
  if (!is_signed || op == kFmod) is_odd = e.CreateOr(is_odd, e.CreateIsNeg(x));
  return e.Unless(e.CreateOrReduce(is_odd), result, [&] {
    return EachLane(e, a, b, result, [&](Value* p, Value* q) { return DivideAny(e, op, is_signed, p, q); });
  });
}

/// Operands that are small and not negative need no corrections, and a quicker instruction.
Value* IntegerDivide(Emitter& e, ScalarOp op, bool is_signed, Value* a, Value* b) {
  std::optional<int64_t> known = ConstantOf(b);
  if (known > 0 && std::has_single_bit<uint64_t>(*known) && op != kFmod) {
    if (op == kRemainder) return e.CreateAnd(a, IntLike(a, *known - 1));
    int shift = std::countr_zero<uint64_t>(*known);
    return is_signed ? e.CreateAShr(a, shift) : e.CreateLShr(a, shift);
  }
  bool is_wide = a->getType()->getScalarSizeInBits() == 64;
  // LLVM multiplies by the inverse of a constant, but not in lanes of 64 bits.
  if (LanesOf(a) && (!known || is_wide)) return DivideLanes(e, op, is_signed, a, b);
  if (known || !is_wide || !is_signed) return DivideAny(e, op, is_signed, a, b);
  Value* is_large = e.CreateIsNotNull(e.CreateLShr(e.CreateOr(a, e.CreateSub(b, e.Int(1))), 31));
  return e.Either(
      is_large, [&] { return DivideAny(e, op, is_signed, a, b); },
      [&] {
        Value *x = e.CreateTrunc(a, e.getInt32Ty()), *y = e.CreateTrunc(b, e.getInt32Ty());
        return e.CreateZExt(op == kFloorDivide ? e.CreateUDiv(x, y) : e.CreateURem(x, y), e.i64);
      });
}

Value* ComputeInteger(Emitter& e, ScalarOp op, DType dtype, Value* a, Value* b) {
  bool is_signed = IsSigned(dtype), is_bool = dtype == DType::kBool;
  auto all_out = [&] { return e.CreateICmpUGE(b, IntLike(b, 8 * ByteSize(dtype))); };
  switch (op) {
    case kNegative: return e.CreateNeg(a);
    case kAbs: return is_signed ? e.CreateBinaryIntrinsic(intrinsic::abs, a, e.getFalse()) : a;
    case kInvert: return e.CreateNot(a);
    case kAdd: return is_bool ? e.CreateOr(a, b) : e.CreateAdd(a, b);
    case kSubtract: return e.CreateSub(a, b);
    case kMultiply: return is_bool ? e.CreateAnd(a, b) : e.CreateMul(a, b);
    case kDivide: return IntegerRatio(e, a, b);
    case kPower: return IntegerPower(e, a, b);
    case kMinimum:
      return is_bool ? e.CreateAnd(a, b)
                     : e.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, a, b);
    case kMaximum:
      return is_bool ? e.CreateOr(a, b)
                     : e.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, a, b);
    case kAnd: return e.CreateAnd(a, b);
    case kOr: return e.CreateOr(a, b);
    case kXor: return e.CreateXor(a, b);
    case kLeftShift: return e.Select(all_out(), IntLike(a, 0), e.CreateShl(a, b));
    case kRightShift:
      if (!is_signed) return e.Select(all_out(), IntLike(a, 0), e.CreateLShr(a, b));
      return e.CreateAShr(a, e.Select(all_out(), IntLike(b, (8 * ByteSize(dtype)) - 1), b));
    case kEqual: return e.CreateICmpEQ(a, b);
    case kNotEqual: return e.CreateICmpNE(a, b);
    case kLess: return is_signed ? e.CreateICmpSLT(a, b) : e.CreateICmpULT(a, b);
    case kLessEqual: return is_signed ? e.CreateICmpSLE(a, b) : e.CreateICmpULE(a, b);
    default: return IntegerDivide(e, op, is_signed, a, b);
  }
}

/// Follows DivMod in ops/arithmetic.cc.
Value* RealDivide(Emitter& e, ScalarOp op, Value* a, Value* b) {
  Value *zero = RealLike(a, 0), *one = RealLike(a, 1);
  Value* remainder = EmitMath(e, kFmod, {a, b});
  Value* exact = e.CreateFCmpOEQ(remainder, zero);
  Value* down = e.CreateAnd(e.CreateNot(exact),
                            e.CreateXor(e.CreateFCmpOLT(remainder, zero), e.CreateFCmpOLT(b, zero)));
  if (op == kRemainder)
    return e.Select(exact, e.CreateCopySign(zero, b), e.Select(down, e.CreateFAdd(remainder, b), remainder));
  Value* ratio = e.CreateFDiv(a, b);
  Value* quotient = e.CreateFSub(e.CreateFDiv(e.CreateFSub(a, remainder), b), e.Select(down, one, zero));
  Value* whole = e.CreateUnaryIntrinsic(intrinsic::floor, quotient);
  whole = e.Select(e.CreateFCmpOGT(e.CreateFSub(quotient, whole), RealLike(a, 0.5)), e.CreateFAdd(whole, one),
                   whole);
  whole = e.Select(e.CreateFCmpOEQ(quotient, zero), e.CreateCopySign(zero, ratio), whole);
  return e.Select(e.CreateFCmpOEQ(b, zero), ratio, whole);
}

Value* ComputeReal(Emitter& e, ScalarOp op, const Values& operands) {
  Value *a = operands.front(), *b = operands.back();
  switch (op) {
    case kNegative: return e.CreateFNeg(a);
    case kAbs: return e.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case kAdd: return e.CreateFAdd(a, b);
    case kSubtract: return e.CreateFSub(a, b);
    case kMultiply: return e.CreateFMul(a, b);
    case kDivide: return e.CreateFDiv(a, b);
    case kFloorDivide:
    case kRemainder: return RealDivide(e, op, a, b);
    case kMinimum: return e.Select(e.CreateFCmpUNO(a, a), a, e.Select(e.CreateFCmpOLT(a, b), a, b));
    case kMaximum: return e.Select(e.CreateFCmpUNO(a, a), a, e.Select(e.CreateFCmpOGT(a, b), a, b));
    case kEqual: return e.CreateFCmpOEQ(a, b);
    case kNotEqual: return e.CreateFCmpUNE(a, b);
    case kLess: return e.CreateFCmpOLT(a, b);
    case kLessEqual: return e.CreateFCmpOLE(a, b);
    case kFloor: return e.CreateUnaryIntrinsic(intrinsic::floor, a);
    case kCeil: return e.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case kTrunc: return e.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case kRint: return e.CreateUnaryIntrinsic(intrinsic::rint, a);
    case kMakeComplex: return e.Pair(a, b);
    case kCopysign: return e.CreateCopySign(a, b);
    case kSqrt: return e.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    default: return EmitMath(e, op, operands);
  }
}

Value* ComputeComplex(Emitter& e, ScalarOp op, const Values& operands) {
  if (op == kReal || op == kImag) return e.Part(operands[0], op == kImag);
  if (op != kMultiply) {
    Value* parts = e.EachPart(operands, [&](const Values& x) { return ComputeReal(e, op, x); });
    if (op != kEqual && op != kNotEqual) return parts;
    return e.CreateBinOp(op == kEqual ? llvm::Instruction::And : llvm::Instruction::Or, e.Part(parts, 0),
                         e.Part(parts, 1));
  }
  Value *a = e.Part(operands[0], 0), *b = e.Part(operands[0], 1), *c = e.Part(operands[1], 0),
        *d = e.Part(operands[1], 1);
  Value *ac = e.CreateFMul(a, c), *bd = e.CreateFMul(b, d), *ad = e.CreateFMul(a, d),
        *bc = e.CreateFMul(b, c);
  Value* re = e.CreateFSub(ac, bd);
  return e.Pair(re, e.CreateFAdd(ad, bc));
}

Value* FromHalf(Emitter& e, Value* bits, DType dtype) {
  auto like = [&](llvm::Type* element) { return bits->getType()->getWithNewType(element); };
  if (dtype == DType::kF16)
    return e.CreateFPExt(e.CreateBitCast(bits, like(e.getHalfTy())), like(e.getFloatTy()));
  return e.CreateBitCast(e.CreateShl(e.CreateZExt(bits, like(e.getInt32Ty())), 16), like(e.getFloatTy()));
}

/// Follows the constructors in runtime/values/elements.h.
Value* ToHalf(Emitter& e, Value* x, DType dtype) {
  auto like = [&](llvm::Type* element) { return x->getType()->getWithNewType(element); };
  if (dtype == DType::kF16)
    return e.CreateBitCast(e.CreateFPTrunc(x, like(e.getHalfTy())), like(e.getInt16Ty()));
  Value* wide = e.CreateBitCast(e.CreateFPCast(x, like(e.getFloatTy())), like(e.getInt32Ty()));
  Value* rounded =
      e.CreateAdd(e.CreateAdd(e.CreateAnd(e.CreateLShr(wide, 16), 1), wide), IntLike(wide, 0x7FFF));
  Value* quiet = e.CreateOr(wide, 0x400000);
  return e.CreateTrunc(e.CreateLShr(e.Select(e.CreateFCmpUNO(x, x), quiet, rounded), 16),
                       like(e.getInt16Ty()));
}

Value* Byteswap(Emitter& e, Value* x, DType dtype) {
  if (ByteSize(dtype) == 1) return x;
  return e.EachPart({x}, [&](const Values& part) {
    llvm::Type* type = part[0]->getType();
    Value* bits = e.CreateBitCast(part[0], type->getWithNewType(e.getIntNTy(type->getScalarSizeInBits())));
    return e.CreateBitCast(e.CreateUnaryIntrinsic(intrinsic::bswap, bits), type);
  });
}

}  // namespace

Value* Compute(Emitter& e, ScalarOp op, DType dtype, Values operands) {
  if (op == kSelect) return e.Select(operands[0], operands[1], operands[2]);
  if (op == kByteswap) return Byteswap(e, operands[0], dtype);
  unsigned lanes = std::max(LanesOf(operands.front()), LanesOf(operands.back()));
  for (Value*& operand : operands) operand = e.Splat(operand, lanes);
  if (IsComplex(dtype)) return ComputeComplex(e, op, operands);
  if (IsHalf(dtype)) {
    for (Value*& operand : operands) operand = FromHalf(e, operand, dtype);
    Value* result = ComputeReal(e, op, operands);
    return result->getType()->isFPOrFPVectorTy() ? ToHalf(e, result, dtype) : result;
  }
  return IsFloat(dtype) ? ComputeReal(e, op, operands)
                        : ComputeInteger(e, op, dtype, operands.front(), operands.back());
}

Value* Convert(Emitter& e, Value* x, DType from, DType to) {
  if (from == to) return x;
  if (IsComplex(from) && to == DType::kBool)
    return Compute(e, kNotEqual, from, {x, e.Constant(Number({from}))});
  if (IsComplex(from) || IsComplex(to)) {
    auto part = [&](unsigned which) { return Convert(e, e.Part(x, which), PartOf(from), PartOf(to)); };
    Value* re = part(0);
    return IsComplex(to) ? e.Pair(re, IsComplex(from) ? part(1) : RealLike(re, 0)) : re;
  }
  if (IsHalf(from)) return Convert(e, FromHalf(e, x, from), DType::kF32, to);
  if (IsHalf(to)) return ToHalf(e, IsFloat(from) ? x : Convert(e, x, from, DType::kF32), to);
  llvm::Type* type = x->getType()->getWithNewType(e.TypeOf(to));
  if (to == DType::kBool) return IsFloat(from) ? e.CreateFCmpUNE(x, RealLike(x, 0)) : e.CreateIsNotNull(x);
  if (!IsFloat(from) && !IsFloat(to)) return e.CreateIntCast(x, type, IsSigned(from));
  if (from == DType::kI64 && to == DType::kF64 && LacksWideConversion(e, x)) return WideToDouble(e, x);
  if (!IsFloat(from)) return IsSigned(from) ? e.CreateSIToFP(x, type) : e.CreateUIToFP(x, type);
  if (IsFloat(to)) return e.CreateFPCast(x, type);
  if (to == DType::kI64 && LacksWideConversion(e, x)) {
    Value* near = e.CreateSExt(e.CreateFreeze(e.CreateFPToSI(x, type->getWithNewType(e.getInt32Ty()))), type);
    Value* is_far = e.CreateFCmpUGE(e.CreateUnaryIntrinsic(intrinsic::fabs, x), RealLike(x, 0x1p31));
    return e.Unless(e.CreateOrReduce(is_far), near, [&] {
      return EachLane(e, x, x, near, [&](Value* one, Value*) { return Convert(e, one, from, to); });
    });
  }
  bool is_narrow = ByteSize(to) < 4 || to == DType::kI32;
  Value* wide = e.CreateFPToSI(x, type->getWithNewType(is_narrow ? e.getInt32Ty() : e.i64));
  Value* fits =
      e.CreateFCmpOLT(e.CreateUnaryIntrinsic(intrinsic::fabs, x), RealLike(x, is_narrow ? 0x1p31 : 0x1p63));
  wide = e.Select(fits, wide, IntLike(wide, is_narrow ? INT32_MIN : kLeast));
  if (to != DType::kU64) return e.CreateTrunc(wide, type);
  Value* high = e.Select(e.CreateFCmpOLT(x, RealLike(x, 0x1p64)), e.CreateFPToUI(x, type), IntLike(wide, 0));
  return e.Select(e.CreateFCmpOGE(x, RealLike(x, 0x1p63)), high, wide);
}

Checked ComputeChecked(Emitter& e, ScalarOp op, const Values& operands) {
  Value *a = operands.front(), *b = operands.back();
  if (op == kPower && ConstantOf(b) == 2) op = kMultiply, b = a;
  if (op == kMultiply && ConstantOf(a)) std::swap(a, b);
  if (std::optional<int64_t> factor = ConstantOf(b);
      op == kMultiply && factor > 1 && (factor < 10 || LanesOf(a))) {
    // A range test, unlike smul.with.overflow, lets the product become a shift and an add.
    int64_t least = kLeast / *factor, greatest = ~kLeast / *factor;
    return {e.CreateMul(a, b),
            e.CreateICmpUGT(e.CreateSub(a, IntLike(a, least)),
                            IntLike(a, static_cast<int64_t>(uint64_t{0} + greatest - least)))};
  }
  if (op == kMultiply && LanesOf(a)) {
    // Lanes may report an overflow that is none. Here they do if a factor needs more than 32 bits.
    Value* shifted = e.CreateOr(e.CreateAdd(a, IntLike(a, 1L << 31)), e.CreateAdd(b, IntLike(b, 1L << 31)));
    return {e.CreateMul(a, b), e.CreateIsNotNull(e.CreateLShr(shifted, 32))};
  }
  const auto* product = dyn_cast<llvm::MulOperator>(a);
  if (op == kAdd && product && ConstantOf(product->getOperand(1)) && ConstantOf(b) > 0)
    return {
        e.CreateAdd(a, b),
        e.CreateICmpSGT(a, IntLike(a, ~kLeast - *ConstantOf(b)))};  // The multiply and add fuse into a `lea`.
  if (op == kAdd || op == kSubtract || op == kMultiply) {
    intrinsic::ID id = op == kAdd        ? intrinsic::sadd_with_overflow
                       : op == kSubtract ? intrinsic::ssub_with_overflow
                                         : intrinsic::smul_with_overflow;
    Value* both = e.CreateBinaryIntrinsic(id, a, b);
    return {e.CreateExtractValue(both, 0), e.CreateExtractValue(both, 1)};
  }
  Value* value = Compute(e, op, DType::kI64, operands);
  auto is_least = [&] { return e.CreateICmpEQ(a, IntLike(a, kLeast)); };
  switch (op) {
    case kNegative:
    case kAbs: return {value, is_least()};
    case kFloorDivide: return {value, e.Select(e.CreateICmpEQ(b, IntLike(b, -1)), is_least(), e.getFalse())};
    case kPower: return {value, e.CreateIsNotNull(e.Call("sorus_power_overflows", e.i64, {a, b}))};
    case kLeftShift: return {value, e.CreateICmpNE(Compute(e, kRightShift, DType::kI64, {value, b}), a)};
    default: return {value, e.getFalse()};
  }
}

}  // namespace sorus::native
