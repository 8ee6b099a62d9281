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
concept NotBool = !std::same_as<T, bool>;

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

/// The broadcast shape of all the operands.
Result<Shape> BroadcastOperands(InferContext& cx);
Element GenerateElementwise(Lowering& l, const Apply& op, Index index);

/// F is a generic lambda of one or two numbers. The types that it accepts are the dtypes of the operator.
template <auto F>
ElementFunction Instantiate(DType dtype) {
  return VisitDType(dtype, [&]<typename T>(T) -> ElementFunction {
    if constexpr (std::invocable<decltype(F), T>) {
      return {[](std::byte* const* at) { As<T>(at[0]) = F(As<T>(at[1])); }, dtype};
    } else if constexpr (std::invocable<decltype(F), T, T>) {
      constexpr bool kCompares = std::same_as<std::invoke_result_t<decltype(F), T, T>, bool>;
      using Out = std::conditional_t<kCompares, bool, T>;
      return {[](std::byte* const* at) { As<Out>(at[0]) = F(As<T>(at[1]), As<T>(at[2])); },
              kCompares ? DType::kBool : dtype};
    } else {
      return {};
    }
  });
}

template <auto F, auto Symbolic = nullptr, auto Overflows = nullptr>
struct Elementwise {
  static constexpr bool kUnary = std::invocable<decltype(F), double> || std::invocable<decltype(F), int64_t>;
  static constexpr ElementwiseRules kRules{kUnary ? 1 : 2, Instantiate<F>, Symbolic, Overflows};

  static constexpr OpDef Define(ScalarOp scalar, const char* name, const char* doc) {
    OpDef op{{Primitive::Form::kOperator, Effect::kNone, name, doc}};
    op.infer = [](InferContext& cx) { return kRules.Infer(cx); };
    op.eval = [](Datum& out, ArrayRef<Datum> operands) { return kRules.Eval(out, operands); };
    op.generate = GenerateElementwise;
    op.scalar = scalar;
    return op;
  }
};

}  // namespace sorus
