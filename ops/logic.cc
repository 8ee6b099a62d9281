// Elementwise comparisons, operations on bits, and selection.
#include <cstring>

#include "ops/elementwise.h"

namespace sorus {
namespace {

Dim Truth(const Comparison& comparison, bool expected = true) {
  std::optional<bool> holds = comparison.Decide();
  return holds ? Dim(*holds == expected) : Dim::Unknown();
}

template <typename T>
bool ShiftsAllOut(T count) {
  return static_cast<uint64_t>(count) >= 8 * sizeof(T);
}

bool ShiftOverflows(int64_t x, int64_t n) { return x != 0 && (ShiftsAllOut(n) || x << n >> n != x); }

template <typename T>
T ShiftRight(T x, T n) {
  return ShiftsAllOut(n) ? x >> (8 * sizeof(T) - 1) >> 1 : x >> n;
}

using Invert = Elementwise<[]<std::integral T>(T x) -> T { return x ^ static_cast<T>(-1); }>;
using And = Elementwise<[]<std::integral T>(T a, T b) -> T { return a & b; }>;
using Or = Elementwise<[]<std::integral T>(T a, T b) -> T { return a | b; }>;
using Xor = Elementwise<[]<std::integral T>(T a, T b) -> T { return a ^ b; }>;
using LeftShift = Elementwise<[]<Integer T>(T x, T n) -> T { return ShiftsAllOut(n) ? 0 : x << n; }, nullptr,
                              ShiftOverflows>;
using RightShift = Elementwise<[]<Integer T>(T x, T n) { return ShiftRight(x, n); }>;
using IsEqual =
    Elementwise<[]<typename T>(T a, T b) { return a == b; }, [](Dim a, Dim b) { return Truth(Equal(a, b)); }>;
using NotEqual = Elementwise<[]<typename T>(T a, T b) { return a != b; },
                             [](Dim a, Dim b) { return Truth(Equal(a, b), false); }>;
using Less = Elementwise<[]<Ordered T>(T a, T b) { return a < b; },
                         [](Dim a, Dim b) { return Truth(AtMost(b, a), false); }>;
using LessEqual =
    Elementwise<[]<Ordered T>(T a, T b) { return a <= b; }, [](Dim a, Dim b) { return Truth(AtMost(a, b)); }>;

struct Select {
  static constexpr ScalarOp kScalar = ScalarOp::kSelect;
  static constexpr bool kLinear = true;

  static Result<Type> Infer(InferContext& cx, TensorType condition, TensorType a, TensorType b) {
    if (condition->dtype() != DType::kBool) return cx.WrongOperand(0, "of dtype bool");
    if (a->dtype() != b->dtype()) return cx.WrongOperand(2, Str("of dtype ", ShortName(a->dtype())));
    SORUS_TRY(Shape shape, BroadcastOperands(cx));
    if (!shape.empty()) return cx.types.Tensor(a->dtype(), shape);
    return cx.types.Scalar({a->dtype(), a->number_type().weak && b->number_type().weak});
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    size_t width = ByteSize(out.dtype());
    ForEachElement({out, in[0], in[1], in[2]},
                   [&](std::byte* const* at) { std::memcpy(at[0], As<bool>(at[1]) ? at[2] : at[3], width); });
    return Ok();
  }
  static Element Generate(Lowering& l, const Apply& op, Index index) {
    return GenerateElementwise(l, op, index);
  }
  static Node* Adjoint(Backward& b, size_t i) {
    Node *dy = b.dy, *zero = b.dy.Like(0);
    return b.Unbroadcast(b.Fit(b.x(0)(kSelect, i == 1 ? dy : zero, i == 1 ? zero : dy), b.type()), b.type(i));
  }
  static Node* Batch(Batching& b) { return BatchElementwise(b); }
};

}  // namespace

constinit const OpDef kInvert =
    Invert::Define(ScalarOp::kInvert, "invert", "(x): ~x, which for a bool is not x.");
constinit const OpDef kAnd = And::Define(ScalarOp::kAnd, "and", "(a, b): a & b.");
constinit const OpDef kOr = Or::Define(ScalarOp::kOr, "or", "(a, b): a | b.");
constinit const OpDef kXor = Xor::Define(ScalarOp::kXor, "xor", "(a, b): a ^ b.");
constinit const OpDef kLeftShift = LeftShift::Define(
    ScalarOp::kLeftShift, "left_shift", "(x, n): x << n. A negative or large n shifts every bit out.");
constinit const OpDef kRightShift = RightShift::Define(
    ScalarOp::kRightShift, "right_shift", "(x, n): x >> n. A negative or large n leaves only the sign.");
constinit const OpDef kEqual = IsEqual::Define(ScalarOp::kEqual, "equal", "(a, b): a == b.");
constinit const OpDef kNotEqual = NotEqual::Define(ScalarOp::kNotEqual, "not_equal", "(a, b): a != b.");
constinit const OpDef kLess = Less::Define(ScalarOp::kLess, "less", "(a, b): a < b.");
constinit const OpDef kLessEqual = LessEqual::Define(ScalarOp::kLessEqual, "less_equal", "(a, b): a <= b.");
constinit const OpDef kSelect =
    Define<Select>("select", "(condition, a, b): a where the condition holds, else b.");

}  // namespace sorus
