// Rules for elementwise operators. Each keeps NaN, infinity, the sign of zero and the overflow of Python's
// ints, so some familiar ones are missing: x + 0.0 is not x for -0.0, and x * 0.0 is not 0.0 for NaN.
#include <bit>
#include <cmath>

#include "ops/ops.h"
#include "optimizer/rule.h"

namespace sorus {
namespace {

using namespace patterns;
using Nodes = ArrayRef<Node*>;

bool MayBeNaN(const Node* x) { return IsInexact(x->type->dtype()); }
bool IsBool(const Node* x) { return x->type->dtype() == DType::kBool; }
bool IsOneOf(const Apply* apply, ArrayRef<const Primitive*> ops) {
  return llvm::is_contained(ops, apply->primitive());
}

/// False if the root has a symbolic value, which its type would lose if `//` became `>>`, or `%` became `&`.
bool IsPlainPowerOfTwo(const Rewriter& r, int64_t divisor) {
  return divisor > 0 && std::has_single_bit<uint64_t>(divisor) && r.root->type->value().is_unknown();
}

Node* MultiplyByReciprocal(Rewriter& r, Node* x, Number divisor) {
  if (!IsFloat(divisor.dtype())) return nullptr;
  int exponent = 0;
  double mantissa = std::frexp(divisor.As<double>(), &exponent);
  // Within this range the reciprocal is exact.
  int max_exponent = IsHalf(divisor.dtype()) ? 12 : 120;
  if (std::abs(mantissa) != 0.5 || std::abs(exponent) > max_exponent) return nullptr;
  return r.Same(kMultiply, {x, r.Const(Number(divisor.type(), 1 / divisor.As<double>()))});
}

/// Floats are left alone: NaN is not equal to itself, and neither less than nor at least anything.
Node* CompareWithItself(Rewriter& r, Nodes operands) {
  if (!IsOneOf(r.root, {&kEqual, &kNotEqual, &kLess, &kLessEqual}) || operands[0] != operands[1] ||
      MayBeNaN(operands[0]))
    return nullptr;
  return r.Fit(r.Scalar(IsOneOf(r.root, {&kEqual, &kLessEqual})));
}

Node* InvertComparison(Rewriter& r, Node* x) {
  auto* test = dyn_cast<Apply>(x);
  if (!test || !test->has_one_use() || !IsOneOf(test, {&kEqual, &kNotEqual, &kLess, &kLessEqual}))
    return nullptr;
  Node *a = test->operand(0), *b = test->operand(1);
  if (IsOneOf(test, {&kEqual, &kNotEqual})) return r.Same(test->is(kEqual) ? kNotEqual : kEqual, {a, b});
  return MayBeNaN(a) ? nullptr : r.Same(test->is(kLess) ? kLessEqual : kLess, {b, a});
}

Node* SelectExtreme(Rewriter& r, Node* condition, Node* a, Node* b) {
  auto plain = [](Node* x) {
    Apply* cast = MatchApply(x, kCast);
    return cast && cast->operand(0)->type->dtype() == x->type->dtype() ? cast->operand(0) : x;
  };
  auto same = [&](Node* x, Node* y) {
    return plain(x) == plain(y) || (x->integer() && x->integer() == y->integer());
  };
  auto* test = dyn_cast<Apply>(plain(condition));
  if (!test || !IsOneOf(test, {&kLess, &kLessEqual}) || !r.root->type->is_scalar() ||
      !IsInteger(r.root->type->dtype()) || test->operand(0)->type->dtype() != r.root->type->dtype())
    return nullptr;
  for (auto [op, low, high] : {std::tuple(&kMinimum, a, b), std::tuple(&kMaximum, b, a)})
    if (same(test->operand(0), low) && same(test->operand(1), high)) return r.Fit(r.Unchecked(*op, {a, b}));
  return nullptr;
}

/// Whether every value of one dtype is a value of another.
bool Holds(DType wide, DType narrow) {
  bool rounds = IsInexact(wide) && IsInteger(narrow) && ByteSize(narrow) == sizeof(int64_t);
  return !rounds && Promotion().Add({wide}).Add({narrow}).result().dtype == wide;
}

constexpr Rule kRules[] = {
    {"constant-last", "2 * x => x * 2, so that other rules look on one side", kAnyElementwise,
     [](Rewriter& r, Nodes xs) -> Node* {
       if (!isa<Constant>(xs[0]) || isa<Constant>(xs.back())) return nullptr;
       bool commutes = IsOneOf(r.root, {&kAdd, &kMultiply, &kAnd, &kOr, &kXor, &kEqual, &kNotEqual});
       return commutes ? r.Same(*r.root->primitive(), {xs[1], xs[0]}) : nullptr;
     }},
    {"add-zero", "x + 0 => x, and x + -0.0 => x", Call(kAdd, kAny, Is(-0.0)),
     [](Rewriter& r, Node* x) { return r.Fit(x); }},
    {"subtract-zero", "x - 0 => x", Call(kSubtract, kAny, Is(0)),
     [](Rewriter& r, Node* x) { return r.Fit(x); }},
    {"multiply-one", "x * 1 => x", Call(kMultiply, kAny, Is(1)),
     [](Rewriter& r, Node* x) { return r.Fit(x); }},
    {"multiply-zero", "x * 0 => 0, for integers", Call(kMultiply, kAny, Is(0)),
     [](Rewriter& r, Node* x) { return MayBeNaN(x) ? nullptr : r.Fit(r.Scalar(0)); }},
    {"divide-by-power-of-two", "x / 4 => x * 0.25, for floats", Call(kDivide, kAny, kNumber),
     [](Rewriter& r, Node* x, Number divisor) { return MultiplyByReciprocal(r, x, divisor); }},
    {"floor-divide-by-power-of-two", "x // 4 => x >> 2, for integers", Call(kFloorDivide, kAny, kInt),
     [](Rewriter& r, Node* x, int64_t divisor) -> Node* {
       if (!IsPlainPowerOfTwo(r, divisor)) return nullptr;
       return divisor == 1 ? r.Fit(x)
                           : r.Same(kRightShift, {x, r.Scalar(std::countr_zero<uint64_t>(divisor))});
     }},
    {"remainder-by-power-of-two", "x % 4 => x & 3, for integers", Call(kRemainder, kAny, kInt),
     [](Rewriter& r, Node* x, int64_t divisor) -> Node* {
       if (!IsPlainPowerOfTwo(r, divisor)) return nullptr;
       return r.Same(kAnd, {x, r.Const(Number(r.root->type->number_type(), divisor - 1))});
     }},
    {"double-negative", "--x => x, but for Python's ints", Call(kNegative, Call(kNegative, kAny)),
     [](Rewriter& r, Node* x) { return x->type->number_type() == kPyInt ? nullptr : r.Fit(x); }},

    {"power-one", "x ** 1 => x", Call(kPower, kAny, Is(1)), [](Rewriter& r, Node* x) { return r.Fit(x); }},
    {"power-two", "x ** 2 => x * x", Call(kPower, kAny, Is(2)),
     [](Rewriter& r, Node* x) {
       return x->type->number_type() == r.root->type->number_type() ? r.Same(kMultiply, {x, x}) : nullptr;
     }},
    {"power-half", "x ** 0.5 => sqrt(x), for arrays, where NumPy does so too", Call(kPower, kAny, Is(0.5)),
     [](Rewriter& r, Node* x) { return r.root->type->is_tensor() ? r.Same(kSqrt, x) : nullptr; }},
    {"power-minus-one", "x ** -1 => 1 / x, for floats", Call(kPower, kAny, Is(-1)),
     [](Rewriter& r, Node* x) { return MayBeNaN(x) ? r.Same(kDivide, {r.Scalar(1), x}) : nullptr; }},
    {"hypot-zero", "hypot(0, x) => abs(x)", Call(kHypot, Is(0), kAny),
     [](Rewriter& r, Node* x) { return r.Same(kAbs, x); }},

    {"and-constant", "x & True => x, and x & False => False", Call(kAnd, kAny, kInt),
     [](Rewriter& r, Node* x, int64_t y) { return IsBool(x) ? r.Fit(y ? x : r.Scalar(0)) : nullptr; }},
    {"or-constant", "x | False => x, and x | True => True", Call(kOr, kAny, kInt),
     [](Rewriter& r, Node* x, int64_t y) { return IsBool(x) ? r.Fit(y ? r.Scalar(1) : x) : nullptr; }},
    {"double-invert", "~~x => x", Call(kInvert, Call(kInvert, kAny)),
     [](Rewriter& r, Node* x) { return r.Fit(x); }},
    {"invert-comparison", "~(a == b) => a != b, and ~(a < b) => b <= a for integers", Call(kInvert, kAny),
     [](Rewriter& r, Node* x) { return InvertComparison(r, x); }},
    {"compare-with-itself", "x == x => True, for integers", kAnyElementwise,
     [](Rewriter& r, Nodes operands) { return CompareWithItself(r, operands); }},

    {"select-constant", "select(True, a, b) => a", Call(kSelect, kInt, kAny, kAny),
     [](Rewriter& r, int64_t condition, Node* a, Node* b) { return r.Fit(condition ? a : b); }},
    {"select-same", "select(c, a, a) => a", Call(kSelect, kAny, kAny, kAny),
     [](Rewriter& r, Node*, Node* a, Node* b) { return a == b ? r.Fit(a) : nullptr; }},
    {"select-extreme", "select(a < b, a, b) => minimum(a, b), for integers", Call(kSelect, kAny, kAny, kAny),
     [](Rewriter& r, Node* c, Node* a, Node* b) { return SelectExtreme(r, c, a, b); }},
    {"select-truth", "select(c, True, False) => c", Call(kSelect, kAny, Is(1), Is(0)),
     [](Rewriter& r, Node* c) { return IsBool(r.root) ? r.Fit(c) : nullptr; }},

    {"idle-cast", "cast(x, t) => x, if x has type t", Call(kCast, kAny, kAny),
     [](Rewriter&, Node* x, Node*) { return x; }},
    {"cast-of-cast", "cast(cast(x, s), t) => cast(x, t), if s holds every x",
     Call(kCast, Call(kCast, kAny, kAny), kAny),
     [](Rewriter& r, Node* x, Node*, Node* to) {
       DType from = x->type->dtype(), middle = r.root->operand(0)->type->dtype(),
             last = r.root->type->dtype();
       // A float beyond the range of an i32 does not wrap as an integer does.
       bool may_wrap = IsInteger(from) && IsInexact(middle) && IsInteger(last) && !Holds(last, from) &&
                       !Holds(DType::kI32, from);
       return Holds(middle, from) && !may_wrap ? r.Call(kCast, {x, to}) : nullptr;
     }},
};

}  // namespace

ArrayRef<Rule> AlgebraRules() { return kRules; }

}  // namespace sorus
