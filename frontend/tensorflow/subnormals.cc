// TensorFlow's CPU kernels run in the processor's flush-to-zero mode. Here a flush is part of the graph, so
// both back ends, every thread and constant folding agree on it.
#include <cfloat>

#include "frontend/tensorflow/operators.h"
#include "ops/markers.h"
#include "runtime/values/canonical.h"

namespace sorus::tensorflow {
namespace {

/// Calls `visit` with the bits of an array's real numbers, and those of the least normal number.
auto WithBits(const Array& array, auto visit) {
  auto as = [&]<typename Bits>(Bits least) {
    return visit(std::span(static_cast<Bits*>(array.data()), array.bytes() / sizeof(Bits)), least);
  };
  if (array.dtype() == DType::kBF16) return as(uint16_t{1U << 7});
  return PartOf(array.dtype()) == DType::kF32 ? as(uint32_t{1} << 23) : as(uint64_t{1} << 52);
}

template <typename Bits>
bool IsSubnormal(Bits bits, Bits least) {
  return static_cast<Bits>((bits << 1) - 2) < static_cast<Bits>((least << 1) - 2);
}

double LeastNormal(DType dtype) { return PartOf(dtype) == DType::kF64 ? DBL_MIN : FLT_MIN; }

/// Follows at most `budget` operators that only pass elements on, back to constants and earlier flushes.
bool MayBeSubnormal(Node* x, int& budget) {
  // TensorFlow computes f16 in f32, where none is subnormal.
  if (!x->type->is_numeric() || !IsInexact(x->type->dtype()) || x->type->dtype() == DType::kF16) return false;
  if (const auto* number = x->literal<Number>()) {
    return llvm::any_of(
        std::array{number->real().As<double>(), number->imag().As<double>()},
        [&](double part) { return part != 0 && std::abs(part) < LeastNormal(number->dtype()); });
  }
  if (const auto* array = x->literal<const Array*>()) {
    return WithBits(**array, [](auto all, auto least) {
      return std::ranges::count_if(all, [&](auto bits) { return IsSubnormal(bits, least); }) > 0;
    });
  }
  auto* apply = dyn_cast<Apply>(x);
  if (!apply || --budget < 0) return true;
  if (apply->is(kSurrogate) && MatchApply(apply->operand(0), kSelect))
    return !MatchApply(cast<Apply>(apply->operand(0))->operand(1), kCopysign);
  bool passes_on = llvm::is_contained<const Primitive*>(
                       {&kAbs, &kBroadcast, &kConcat, &kGather, &kImag, &kMakeComplex, &kMaximum, &kMinimum,
                        &kNegative, &kReal, &kReduceMax, &kReduceMin, &kReshape, &kSelect, &kSlice, &kStack,
                        &kTranspose, &kUpdate, &kWindows},
                       apply->primitive()) ||
                   (apply->is(kCast) && PartOf(apply->operand(0)->type->dtype()) != DType::kF64);
  return !passes_on ||
         llvm::any_of(apply->operands(), [&](Node* each) { return MayBeSubnormal(each, budget); });
}

}  // namespace

Node* Flush(Tracer& t, Node* value) {
  // Numbers are the only floats whose values a shape-only analysis follows.
  if (t.is_shape_only() && !value->literal<Number>()) return value;
  if (int budget = 32; !MayBeSubnormal(value, budget)) return value;
  if (const auto* array = value->literal<const Array*>()) {
    Array copy = CopyOf(**array);
    WithBits(copy, [](auto all, auto least) {
      for (auto& bits : all) bits -= IsSubnormal(bits, least) ? bits % least : 0;
    });
    return t.Const(t.types().Keep(std::move(copy)));
  }
  Tensor x(t, value);
  if (IsComplex(x.dtype())) return Flushed(x(kReal))(kMakeComplex, Flushed(x(kImag)));
  Tensor flushed = x.Like(0)(kCopysign, x).Where(x(kAbs) < LeastNormal(x.dtype()), x);
  // A flush is a rounding, which derivatives ignore.
  return isa<Constant>(flushed.node()) ? flushed : flushed(kSurrogate, x);
}

}  // namespace sorus::tensorflow
