#include "backend/native/llvm/emit_math.h"

#include "backend/native/llvm/real.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "runtime/math/functions.h"

namespace sorus::native {
namespace {

using enum ScalarOp;

bool IsSingle(const Value* x) { return x->getType()->getScalarType()->isFloatTy(); }

/// The name of the version for doubles.
StringRef NameOf(ScalarOp op) {
#define SORUS_CASE(Name, name) \
  case k##Name: return "sorus_" #name;
  switch (op) {
    SORUS_UNARY_MATH(SORUS_CASE)
    SORUS_BINARY_MATH(SORUS_CASE)
    case kFmod: return "fmod";
    default: llvm_unreachable("the operation is not a math function");
  }
}

StringRef SuffixFor(const Value* x) { return IsSingle(x) ? "f" : ""; }
std::string NameOf(ScalarOp op, const Value* x) { return Str(NameOf(op), SuffixFor(x)); }

/// Calls the function for scalars, once for each lane.
Value* CallScalar(Emitter& e, ScalarOp op, Values operands) {
  llvm::Type *type = operands[0]->getType(), *element = type->getScalarType();
  llvm::Function* function =
      e.Declare(NameOf(op, operands[0]), element, SmallVector<llvm::Type*>(operands.size(), element));
  function->setDoesNotAccessMemory();
  function->setWillReturn();
  unsigned lanes = LanesOf(operands[0]);
  if (!lanes) return e.CreateCall(function, operands);
  std::string map = Str("sorus_map_lanes", SuffixFor(operands[0]));
  for (Value*& operand : operands) {
    Value* slot = e.Stack(type);
    e.Store(std::exchange(operand, slot), slot);
  }
  operands.resize(2, llvm::Constant::getNullValue(e.ptr));
  e.Call(map, e.getVoidTy(), {function, operands[0], operands[1], e.Int(lanes)});
  return e.Load(type, operands[0]);
}

/// The result of a formula, or of the scalar function if any lane is `beyond` the formula's range.
template <typename T>
Value* UnlessAny(Test beyond, Real<T> result, ScalarOp op, const Values& operands) {
  Emitter& e = beyond.e;
  return e.Unless(e.CreateOrReduce(beyond.mask), result.value(), [&] { return CallScalar(e, op, operands); });
}

std::optional<double> RealConstant(Value* x) {
  auto* constant = dyn_cast<llvm::Constant>(x);
  auto* real =
      dyn_cast_if_present<llvm::ConstantFP>(constant && LanesOf(x) ? constant->getSplatValue() : constant);
  return real ? std::optional(real->getValueAPF().convertToDouble()) : std::nullopt;
}

/// Whether it is for math::VariableWholePower.
template <typename T>
Test IsSmallWhole(Real<T> y) {
  return (Trunc(y) == y) & !(math::kGreatestWholeExponent < Abs(y));
}

/// As math::IsSimpleExponent.
template <typename T>
Test IsSimple(Real<T> y) {
  Test is_half = (Trunc(y + y) == y + y) & !(math::kGreatestHalfExponent < Abs(y));
  return (is_half | IsSmallWhole(y)) & (0 < Abs(y));
}

/// Inlines the common path of a formula, and calls the runtime for rare cases. The overhead of a call matters
/// for these functions, but only a program's first few uses are worth the time to compile.
template <typename T>
Value* InlineScalar(Emitter& e, ScalarOp op, const Values& operands) {
  constexpr unsigned kMostInlined = 12;
  const llvm::Function* callee = e.function->getParent()->getFunction(NameOf(op, operands[0]));
  if (!llvm::is_contained({kExp, kLog, kLog2, kPower}, op) ||
      (callee && callee->hasNUsesOrMore(kMostInlined)))
    return CallScalar(e, op, operands);

  BasicBlock* aside = e.NewBlock();
  Real<T> x(e, operands.front(), aside), y(e, operands.back(), aside);
  if (op == kPower) {
    // The formula itself branches to `aside` for an x that is below the least normal number.
    (!(Abs(y) < math::kOrdinaryExponents)).StepAside();
    (!(x < math::kInfinity)).StepAside();
    IsSimple(y).StepAside();
  }
  Real<T> usual = op == kExp    ? math::Exp(x)
                  : op == kLog  ? math::Log(x)
                  : op == kLog2 ? math::Log2(x)
                                : math::OrdinaryPower(x, y);
  BasicBlock *end = e.GetInsertBlock(), *after = e.NewBlock();
  e.CreateBr(after);
  e.SetInsertPoint(aside);
  Value* rare = CallScalar(e, op, operands);
  e.CreateBr(after);
  e.SetInsertPoint(after);
  llvm::PHINode* result = e.CreatePHI(rare->getType(), 2);
  result->addIncoming(usual.value(), end);
  result->addIncoming(rare, aside);
  return result;
}

/// A vector to a run-time power. If no one formula serves all lanes, they go to the scalar function.
template <typename T>
Value* VariablePower(Emitter& e, Real<T> x, Real<T> y) {
  llvm::Type* type = x.value()->getType();
  Value *any = e.CreateOrReduce(IsSimple(y).mask), *slot = e.Stack(type);
  e.If(any, [&] {
    Value* all = e.CreateAndReduce(IsSmallWhole(y).mask);
    e.If(all, [&] { e.Store(math::VariableWholePower(x, y).value(), slot); });
    e.If(e.CreateNot(all), [&] { e.Store(CallScalar(e, kPower, {x.value(), y.value()}), slot); });
  });
  e.If(e.CreateNot(any), [&] { e.Store(math::GeneralPower(x, y).value(), slot); });
  return e.Load(type, slot);
}

template <typename T>
Value* Formula(Emitter& e, ScalarOp op, const Values& operands) {
  Real<T> x(e, operands.front()), y(e, operands.back());
  std::optional<double> exponent = op == kPower ? RealConstant(y.value()) : std::nullopt;
  if (exponent && math::IsSimpleExponent(*exponent)) return math::SimplePower(x, *exponent).value();
  if (!LanesOf(x.value())) return InlineScalar<T>(e, op, operands);
  switch (op) {
    case kPower: return exponent ? math::GeneralPower(x, y).value() : VariablePower(e, x, y);
    case kSin: return UnlessAny(math::IsHugeAngle(x), math::Sin(x), op, operands);
    case kCos: return UnlessAny(math::IsHugeAngle(x), math::Cos(x), op, operands);
    case kTan: return UnlessAny(math::IsHugeAngle(x), math::Tan(x), op, operands);
    case kAtan2: return math::Atan2(x, y).value();
    case kHypot: return math::Hypot(x, y).value();
    default: break;
  }
#define SORUS_FORMULA(Name, name) \
  if (op == k##Name) return math::Name(x).value();
  SORUS_UNARY_MATH(SORUS_FORMULA)
  return CallScalar(e, op, operands);
}

}  // namespace

Value* ScaleDirectly(Emitter& e, Value* x, Value* n) {
  uint64_t bits = x->getType()->getPrimitiveSizeInBits();
  if (!e.machine.has_masks || bits < 512) return nullptr;
  if (bits > 512) {
    unsigned half = LanesOf(x) / 2;
    auto scale = [&](unsigned first) {
      auto part = [&](Value* y) {
        return e.CreateShuffleVector(y, llvm::createSequentialMask(first, half, 0));
      };
      Value* factors = part(x);
      return ScaleDirectly(e, factors, part(n));
    };
    return llvm::concatenateVectors(e, {scale(0), scale(half)});
  }
  llvm::Intrinsic::ID id = IsSingle(x) ? llvm::Intrinsic::x86_avx512_mask_scalef_ps_512
                                       : llvm::Intrinsic::x86_avx512_mask_scalef_pd_512;
  Value *all = llvm::Constant::getAllOnesValue(e.getIntNTy(LanesOf(x))), *current_rounding = e.getInt32(4);
  return e.CreateIntrinsic(id, {x, n, x, all, current_rounding});
}

Value* EmitMath(Emitter& e, ScalarOp op, const Values& operands) {
  if (!e.machine.has_fma) return CallScalar(e, op, operands);
  return IsSingle(operands[0]) ? Formula<float>(e, op, operands) : Formula<double>(e, op, operands);
}

}  // namespace sorus::native
