// The rules that all elementwise operators share. Their operands have one dtype, and are broadcast. The
// result is a Python number if all of them are, and then an int that overflows raises; NumPy's integers wrap.
#pragma once

#include <concepts>
#include <type_traits>

#include "ops/define.h"
#include "ops/strided.h"

namespace sorus {

template <typename T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
template <typename T>
concept Signed = std::signed_integral<T>;
template <typename T>
concept Real = std::floating_point<T>;
template <typename T>
concept NotBool = Integer<T> || Real<T>;
template <typename T>
concept Ordered = std::integral<T> || Real<T>;
template <typename T>
concept Negatable = NotBool<T> || AnyComplex<T>;

/// One element's worth of an operator, for one dtype: writes at[0] from at[1], at[2].
struct ElementFunction {
  void (*call)(std::byte* const* at) = nullptr;  ///< Null if the operator does not take the dtype.
  DType result = DType::kBool;
};

/// What an operator knows of its result from its operands' symbolic values, or unknown.
using SymbolicRule = Dim (*)(Dim a, Dim b);
/// Whether the operator overflows on these Python ints. A unary one ignores `b`.
using OverflowRule = bool (*)(int64_t a, int64_t b);

struct ElementwiseRules {
  size_t arity;
  ElementFunction (*function)(DType dtype);
  SymbolicRule symbolic;
  OverflowRule overflows;

  Result<Type> Infer(InferContext& cx) const;
  Status Eval(Datum& out, ArrayRef<Datum> operands) const;
};

/// Sets `total` to `op(total, term)`, for two elements of a dtype that the elementwise operator takes.
void Accumulate(const OpDef& op, DType dtype, std::byte* total, const std::byte* term);
/// Requires a dtype that an elementwise operator of two operands takes.
Status CheckCombines(InferContext& cx, const OpDef& op, Type x);

/// The broadcast shape of all the operands.
Result<Shape> BroadcastOperands(InferContext& cx);
Element GenerateElementwise(Lowering& l, const Apply& op, Index index);

/// An elementwise derivative is its own transpose, so one rule serves both ways: `g` times the slope along
/// one operand. Going backward, a complex slope is conjugated.
struct Slope {
  Num x() const { return site.x(operand); }
  Num other() const { return site.x(1 - operand); }
  Num y() const { return site.y(); }
  /// `g` times a slope that may be infinite or NaN. Where `g` is 0 the value went unused, so the result is 0.
  Num Steep(Num slope) const;

  RuleSite& site;
  size_t operand;
  Num g;
  bool backward;
};
using SlopeRule = Num (*)(Slope s);

/// The rule of a piecewise constant function, such as `floor`.
inline Num Flat(Slope /*s*/) { return {}; }
/// The part of the slope that goes to `x` as the greater of two. A tie is shared.
Num ShareOfGreater(Num x, Num other);

Node* ElementwiseTangent(Forward& f, SlopeRule rule);
Node* ElementwiseAdjoint(Backward& b, size_t operand, SlopeRule rule);
Node* BatchElementwise(Batching& b);

/// F is a generic lambda of one or two numbers. The types that it accepts are the dtypes of the operator.
template <auto F>
ElementFunction Instantiate(DType dtype) {
  return VisitDType(dtype, [&]<typename T>(T) -> ElementFunction {
    using In = Widened<T>;
    if constexpr (std::invocable<decltype(F), In>) {
      using Out = std::conditional_t<AnyHalf<T>, T, decltype(F(In()))>;
      return {[](std::byte* const* at) { As<Out>(at[0]) = Out(F(In(As<T>(at[1])))); }, DTypeOf<Out>()};
    } else if constexpr (std::invocable<decltype(F), In, In>) {
      using Wide = decltype(F(In(), In()));
      using Out = std::conditional_t<AnyHalf<T> && Real<Wide>, T, Wide>;
      if (AnyHalf<T> && AnyComplex<Out>) return {};
      return {[](std::byte* const* at) { As<Out>(at[0]) = Out(F(In(As<T>(at[1])), In(As<T>(at[2])))); },
              DTypeOf<Out>()};
    } else {
      return {};
    }
  });
}

template <auto F, auto Symbolic = nullptr, auto Overflows = nullptr>
struct Elementwise {
  static constexpr bool kUnary = std::invocable<decltype(F), double> ||
                                 std::invocable<decltype(F), int64_t> ||
                                 std::invocable<decltype(F), Complex<double>>;
  static constexpr ElementwiseRules kRules{kUnary ? 1 : 2, Instantiate<F>, Symbolic, Overflows};

  template <auto Rule = Flat>
  static constexpr OpDef Define(ScalarOp scalar, const char* name, const char* doc) {
    OpDef op{{Primitive::Form::kOperator, Effect::kNone, name, doc}};
    op.infer = [](InferContext& cx) { return kRules.Infer(cx); };
    op.eval = [](Datum& out, ArrayRef<Datum> operands) { return kRules.Eval(out, operands); };
    op.generate = GenerateElementwise;
    op.tangent = [](Forward& f) { return ElementwiseTangent(f, Rule); };
    op.adjoint = [](Backward& b, size_t operand) { return ElementwiseAdjoint(b, operand, Rule); };
    op.batch = BatchElementwise;
    op.scalar = scalar;
    return op;
  }
};

}  // namespace sorus
