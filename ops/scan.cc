// Running totals along an axis: each element combines the one before it with its own operands.
#include <cmath>

#include "ops/elementwise.h"
#include "ops/markers.h"

namespace sorus {
namespace {

/// Starts from the last tensor operand. `step` updates a total from each operand's next element.
Status EvalScan(Datum& out, ArrayRef<Datum> in,
                function_ref<void(std::byte* total, std::byte* const* next)> step) {
  SmallVector<Strided> windows{out};
  windows.append(in.begin(), in.end() - 1);
  windows[0].CopyFrom(windows.back());
  size_t axis = AxisOf(in.back(), out.shape().size());
  if (out.shape()[axis] == 0) return Ok();
  for (Strided& window : windows) window.data += window.strides[axis], --window.shape[axis];
  ForEachElement(windows, [&](std::byte* const* at) {
    std::copy_n(at[0] - windows[0].strides[axis], windows[0].width, at[0]);
    step(at[0], at + 1);
  });
  return Ok();
}

void LowerScan(Lowering& l, const Apply& op, function_ref<Element(Element total, Index next)> step) {
  size_t axis = AxisOf(op.operand(op.size() - 1), op.type->rank());
  Shape shape(op.type->shape());
  shape[axis] = Min(op.type->dim(axis), 1);
  l.Store(shape, [&](Index index, Shape& position) {
    position.assign(index.begin(), index.end());
    return l.At(op.operand(op.size() - 2), index);
  });
  shape[axis] = op.type->dim(axis) - shape[axis];
  l.StoreInOrder(shape, axis, 1, [&](Index index, Shape& position) {
    position.assign(index.begin(), index.end());
    position[axis] += 1;
    return step(l.Stored(index), position);
  });
}

/// A scan's derivative is a `scan_affine`, whose factors are the slopes with respect to the previous total.
struct Slopes {
  explicit Slopes(RuleSite& s) : s(s), axis(s.axis(s.op.size() - 1)) {}

  Num AlongOperand(size_t i) const {
    if (s.op.is(kScanMax) || s.op.is(kScanMin)) return ShareOfExtreme();
    return i == 1 ? s.x(0).Like(1) : s.Shift(s.y(), axis, s.op.is(kScanProd));
  }
  /// The `either` of `strong_multiply`: set for an affine scan, whose totals are derivatives too.
  Node* ZerosWin() const { return s.b.Int(s.op.is(kScanAffine)); }
  Num AlongTotal() const { return s.op.is(kScanMax) || s.op.is(kScanMin) ? -AlongOperand(0) + 1.0 : s.x(0); }
  /// The nth element that equals an extreme takes 1 / n of it, which leaves equal shares to the others.
  Num ShareOfExtreme() const {
    DType dtype = s.type()->dtype();
    Num wins = s.x(0).Is(s.y()).As(dtype), stays = s.y().Is(s.Shift(s.y(), axis, NAN)).As(dtype);
    return wins / stays(kScanAffine, wins, s.b.Int(axis))(kMaximum, 1.0);
  }

  RuleSite& s;
  size_t axis;
};

struct ScanRules {
  static Node* Tangent(Forward& f) {
    if (f.op.is(kScanSum)) return Forward::Linear(f);
    Slopes slopes(f);
    Num terms = f.Sum(
        [&](size_t i, Num dx) { return dx(kStrongMultiply, slopes.AlongOperand(i), slopes.ZerosWin()); });
    return slopes.AlongTotal()(kScanAffine, terms, f.b.Int(slopes.axis));
  }
  static Node* Adjoint(Backward& b, size_t i) {
    Slopes slopes(b);
    size_t axis = slopes.axis;
    if (b.op.is(kScanSum)) return b.dy.Flip(axis)(kScanSum, b.b.Int(axis)).Flip(axis);
    Num factors = b.Shift(slopes.AlongTotal().Conjugate().Flip(axis), axis, 0);
    Num terms = b.dy.Flip(axis);
    // The totals after the last one that was used add nothing, even if their factors are not finite.
    Num is_used = b.Shift(terms(kNotEqual, 0.0)(kScanMax, b.b.Int(axis)), axis, 0);
    factors = is_used(kOr, (factors - factors).Is(0.0))(kSelect, factors, factors.Like(0));
    Num totals = factors(kScanAffine, terms, b.b.Int(axis)).Flip(axis);
    return totals(kStrongMultiply, slopes.AlongOperand(i).Conjugate(), slopes.ZerosWin());
  }
  static Node* Batch(Batching& b) { return b.ShiftAxes(b.op.size() - 1); }
};

template <const OpDef& Combine>
struct Scan : ScanRules {
  static Result<Type> Infer(InferContext& cx, TensorType x, StaticInt axis) {
    SORUS_CHECK(cx.CheckAxis(axis, x->rank()));
    SORUS_CHECK(CheckCombines(cx, Combine, x));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    return EvalScan(out, in, [&](std::byte* total, std::byte* const* next) {
      Accumulate(Combine, out.dtype(), total, next[0]);
    });
  }
  static void Scatter(Lowering& l, const Apply& op) {
    LowerScan(l, op, [&](Element total, Index next) {
      return l.Compute(*Combine.scalar, op.type->dtype(), {total, l.At(op.operand(0), next)});
    });
  }
};

struct ScanAffine : ScanRules {
  static Result<Type> Infer(InferContext& cx, TensorType factors, TensorType terms, StaticInt axis) {
    auto error = [&] { return cx.WrongOperand(0, Str("of type ", terms.type)); };
    SORUS_CHECK(cx.CheckAxis(axis, terms->rank()));
    if (factors->dtype() != terms->dtype() || factors->rank() != terms->rank()) return error();
    for (auto [a, b] : llvm::zip(factors->shape(), terms->shape())) SORUS_CHECK(cx.Unify(a, b, error));
    return terms.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) {
    return EvalScan(out, in, [&](std::byte* total, std::byte* const* next) {
      Accumulate(kMultiply, out.dtype(), total, next[0]);
      Accumulate(kAdd, out.dtype(), total, next[1]);
    });
  }
  static void Scatter(Lowering& l, const Apply& op) {
    LowerScan(l, op, [&](Element total, Index next) {
      Element product = l.Compute(ScalarOp::kMultiply, op.type->dtype(), {total, l.At(op.operand(0), next)});
      return l.Compute(ScalarOp::kAdd, op.type->dtype(), {product, l.At(op.operand(1), next)});
    });
  }
};

}  // namespace

constinit const OpDef kScanSum = Define<Scan<kAdd>>("scan_sum", "(x, axis): the running sum.");
constinit const OpDef kScanProd = Define<Scan<kMultiply>>("scan_prod", "(x, axis): the running product.");
constinit const OpDef kScanMin = Define<Scan<kMinimum>>("scan_min", "(x, axis): the least element so far.");
constinit const OpDef kScanMax =
    Define<Scan<kMaximum>>("scan_max", "(x, axis): the greatest element so far.");
constinit const OpDef kScanAffine = Define<ScanAffine>(
    "scan_affine", "(a, b, axis): the recurrence y[k] = y[k - 1] * a[k] + b[k], where y[0] = b[0].");

}  // namespace sorus
