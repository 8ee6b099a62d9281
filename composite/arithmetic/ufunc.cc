#include "composite/arithmetic/ufunc.h"

#include <algorithm>
#include <cmath>

#include "ops/complex_functions.h"
#include "ops/formula.h"

namespace sorus {
namespace {

using enum Ufunc::Domain;

// clang-format off
const Ufunc kUfuncs[] = {
    {"add", kAdd, kAny},            {"subtract", kSubtract, kAny},   {"multiply", kMultiply, kAny},
    {"divide", kDivide, kQuotient}, {"floor_divide", kFloorDivide, kNumbers},
    {"remainder", kRemainder, kNumbers}, {"fmod", kFmod, kNumbers},  {"power", kPower, kNumbers},
    {"negative", kNegative, kAny},  {"abs", kAbs, kAny},
    {"minimum", kMinimum, kAny},    {"maximum", kMaximum, kAny},
    {"invert", kInvert, kAny},      {"bitwise_and", kAnd, kAny},     {"bitwise_or", kOr, kAny},
    {"bitwise_xor", kXor, kAny},    {"left_shift", kLeftShift, kNumbers}, {"right_shift", kRightShift, kNumbers},
    {"equal", kEqual, kOrder},      {"not_equal", kNotEqual, kOrder},
    {"less", kLess, kOrder},        {"less_equal", kLessEqual, kOrder},
    {"greater", kLess, kOrder, true}, {"greater_equal", kLessEqual, kOrder, true},
    {"floor", kFloor, kFloats},     {"ceil", kCeil, kFloats},        {"trunc", kTrunc, kFloats},
    {"rint", kRint, kFloats},       {"copysign", kCopysign, kFloats}, {"sqrt", kSqrt, kFloats},
    {"hypot", kHypot, kFloats},     {"exp", kExp, kFloats},          {"expm1", kExpm1, kFloats},
    {"log", kLog, kFloats},         {"log1p", kLog1p, kFloats},      {"log2", kLog2, kFloats},
    {"log10", kLog10, kFloats},     {"erf", kErf, kFloats},
    {"sin", kSin, kFloats},         {"cos", kCos, kFloats},          {"tan", kTan, kFloats},
    {"asin", kAsin, kFloats},       {"acos", kAcos, kFloats},        {"atan", kAtan, kFloats},
    {"atan2", kAtan2, kFloats},     {"sinh", kSinh, kFloats},        {"cosh", kCosh, kFloats},
    {"tanh", kTanh, kFloats},       {"asinh", kAsinh, kFloats},      {"acosh", kAcosh, kFloats},
    {"atanh", kAtanh, kFloats},
};
// clang-format on

/// Whether a Python int certainly lies in the range of an integer dtype.
bool Fits(Type integer, DType dtype) {
  Interval range = integer->value().range();
  auto holds = [&](int64_t x) { return Number({dtype}, x).As<long double>() == static_cast<long double>(x); };
  return holds(range.low) && holds(range.high);
}

/// Compares a signed integer with a u64, which share no integer dtype. If it is negative it is the lesser,
/// and otherwise both are compared as u64.
Node* CompareMixed(GraphBuilder& b, const OpDef& op, Num left, Num right) {
  bool left_is_signed = left.dtype() != DType::kU64;
  Num is_negative = Num(b, b.Cast(left_is_signed ? left : right, {DType::kI64})) < b.Int(0);
  Num as_unsigned = left.As(DType::kU64)(op, right.As(DType::kU64));
  return is_negative.Pick(&op == &kNotEqual || (&op != &kEqual && left_is_signed), as_unsigned);
}

/// Whether a number is known to lie where floats hold every integer.
bool IsSmall(Type type) {
  const auto* number = type->literal<Number>();
  return type->dtype() == DType::kBool || (number && std::abs(number->As<double>()) < 0x1p53);
}

/// Python compares exactly, so where the int rounds to the float, the two are compared as integers.
Node* CompareIntWithFloat(GraphBuilder& b, const OpDef& op, ArrayRef<Node*> operands) {
  Num left(b, b.Cast(operands[0], kPyFloat)), right(b, b.Cast(operands[1], kPyFloat));
  bool int_is_left = operands[0]->type->number_type() == kPyInt;
  Num as_ints(b, b.Call(op, {b.Cast(operands[0], kPyInt), b.Cast(operands[1], kPyInt)}));
  Num if_tied = as_ints.Where(left < 0x1p63, &op == &kNotEqual || (&op != &kEqual && int_is_left));
  return left.Is(right).Pick(if_tied, left(op, right));
}

/// Whether a float, once truncated, lies in the range of an integer dtype. NaN does not.
Node* TruncatesInto(GraphBuilder& b, Node* x, NumberType type, DType dtype) {
  long double end = std::ldexp(1.0L, (8 * ByteSize(dtype)) - IsSigned(dtype));
  long double least = IsSigned(dtype) ? -end : 0;
  // Where floats are too sparse to hold least - 1, none lies between that and the least.
  Number below(type, least - 1);
  const OpDef& order = below.As<long double>() < least ? kLess : kLessEqual;
  return b.Call(kAnd, {b.Call(order, {b.Const(below), x}), b.Call(kLess, {x, b.Const(Number(type, end))})});
}

/// Whether an integer has the same value in another integer dtype. Null if it must.
Node* KeepsValue(GraphBuilder& b, Node* x, DType dtype) {
  NumberType type = x->type->number_type();
  bool is_widened = IsSigned(dtype) && ByteSize(type.dtype) < ByteSize(dtype);
  if (type.dtype == dtype || type.dtype == DType::kBool || is_widened) return nullptr;
  if (type == kPyInt && Fits(x->type, dtype)) return nullptr;
  if (IsUnsigned(type.dtype)) {
    uint64_t greatest = (uint64_t{1} << ((8 * ByteSize(dtype)) - 1)) - 1;
    return b.Call(kLessEqual, {x, b.Const(Number(type, greatest))});
  }
  if (dtype == DType::kU64) return b.Call(kLessEqual, {b.Const(Number(type, 0)), x});
  // A range test. Comparing with the narrowed value would give that two users, and so an array of its own.
  uint64_t count = uint64_t{1} << (8 * ByteSize(dtype));
  auto word = [&](uint64_t value) { return b.Const(Number({DType::kU64}, value)); };
  Node* above_least = b.Call(kAdd, {b.Cast(x, {DType::kU64}), word(IsSigned(dtype) ? count / 2 : 0)});
  return b.Call(kLess, {above_least, word(count)});
}

}  // namespace

ArrayRef<Ufunc> Ufuncs() { return kUfuncs; }

const Ufunc& FindUfunc(StringRef name) {
  return *llvm::find_if(kUfuncs, [&](const Ufunc& ufunc) { return name == ufunc.name; });
}

Node* Convert(GraphBuilder& b, Node* operand, NumberType type) {
  NumberType own = operand->type->number_type();
  return own == kPyInt || own == kPyComplex ? ConvertItem(b, operand, type) : b.Cast(operand, type);
}

Node* ConvertItem(GraphBuilder& b, Node* item, NumberType type, StringRef exception) {
  auto raises = [&](StringRef usual) { return b.Text(exception.empty() ? usual : exception); };
  NumberType own = item->type->number_type();
  if (own == kPyComplex && !IsComplex(type.dtype) && type.dtype != DType::kBool)
    b.Call(kRaise, {raises("TypeError"), b.Text("{0} is not a real number"), item});
  // NumPy makes a Python int a double first, and so may round it twice.
  if (own == kPyInt && PartOf(type.dtype) == DType::kF32) return b.Cast(b.Cast(item, kPyFloat), type);
  bool is_checked = item->type->is_scalar() && IsInteger(type.dtype) && (own.weak || IsSigned(type.dtype));
  if (!is_checked) return b.Cast(item, type);

  bool is_float = IsInexact(own.dtype);
  // A half cannot hold the bounds, and of a complex number only the real part counts.
  if (is_float && own.dtype != DType::kF32 && own.dtype != DType::kF64) {
    own = {DType::kF64};
    item = b.Cast(item, own);
  }
  if (is_float)
    b.Call(kCheck,
           {b.Call(kEqual, {item, item}), raises("ValueError"), b.Text("cannot convert NaN to an integer")});
  if (Node* fits = is_float ? TruncatesInto(b, item, own, type.dtype) : KeepsValue(b, item, type.dtype)) {
    std::string message = type.weak ? "{0} does not fit in a 64-bit int"
                          : own == kPyInt
                              ? Str("Python integer {0} out of bounds for ", NumPyName(type.dtype))
                              : Str("{0} is out of bounds for ", NumPyName(type.dtype));
    b.Call(kCheck, {fits, raises("OverflowError"), b.Text(message), item});
  }
  return b.Cast(item, type);
}

Node* GenerateConvertItem(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() < 2 || !arguments[0]->type->is_numeric() || !arguments[1]->type->literal<NumberType>())
    throw NoOverload("convert_item", arguments);
  const auto* exception = arguments.back()->type->literal<StringRef>();
  return ConvertItem(b, arguments[0], *arguments[1]->type->literal<NumberType>(),
                     exception ? *exception : "");
}

Node* GenerateConvert(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (!arguments[0]->type->is_numeric() || !arguments[1]->type->literal<NumberType>())
    throw NoOverload("convert", arguments);
  return Convert(b, arguments[0], *arguments[1]->type->literal<NumberType>());
}

Node* Ufunc::Apply(GraphBuilder& b, ArrayRef<Node*> operands, bool as_python) const {
  Promotion promotion;
  bool all_integers = true;
  for (Node* operand : operands) {
    if (!operand->type->is_numeric()) throw NoOverload(name, operands);
    promotion.Add(operand->type->number_type());
    all_integers &= !IsInexact(operand->type->dtype());
  }
  NumberType type{promotion.result().dtype, as_python};
  SmallVector<Node*, 2> inputs(operands);
  // Of two zeros, NumPy's extremes give the second, except for halves.
  bool prefers_first = type.dtype == DType::kF16 && (&op == &kMinimum || &op == &kMaximum);
  if (swapped || prefers_first) std::ranges::reverse(inputs);

  if (IsComplex(type.dtype)) {
    if (as_python && (&op == &kLess || &op == &kLessEqual)) throw NoOverload(name, operands);
    for (Node*& input : inputs) input = b.Cast(input, type);
    Node* value = ApplyToComplex(b, op, inputs, operands.back()->type);
    if (domain != kFloats && &op != &kPower) return value;
    return b.Call("derivatives.of_complex", {b.Text(name), value, inputs.front(), operands.back()});
  }
  if (domain == kOrder && all_integers && operands.size() == 2) {
    for (Node* operand : operands)
      if (operand->type->number_type() == kPyInt && !Fits(operand->type, type.dtype))
        type.dtype = promotion.Add({DType::kI64}).result().dtype;
    if (IsFloat(type.dtype)) return CompareMixed(b, op, {b, inputs[0]}, {b, inputs[1]});
  } else if (as_python && domain == kOrder && operands.size() == 2 && !IsSmall(inputs[0]->type) &&
             !IsSmall(inputs[1]->type) && inputs[0]->type->dtype() != inputs[1]->type->dtype()) {
    return CompareIntWithFloat(b, op, inputs);
  } else if (as_python) {
    bool on_bits = &op == &kAnd || &op == &kOr || &op == &kXor;
    if (domain == kQuotient || domain == kFloats) type = kPyFloat;
    if (type == kPyBool && !on_bits) type = kPyInt;
  } else if (domain == kQuotient && all_integers) {
    type.dtype = DType::kF64;
  } else if (domain == kFloats && all_integers) {
    type.dtype = promotion.result() == kPyInt ? DType::kF64 : promotion.Add({DType::kF16}).result().dtype;
  } else if (domain == kNumbers && type.dtype == DType::kBool) {
    type.dtype = DType::kI8;
  }
  for (Node*& input : inputs) input = Convert(b, input, type);
  return b.Call(op, inputs);
}

}  // namespace sorus
