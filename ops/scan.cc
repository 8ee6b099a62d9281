// Running totals along an axis: each element combines the one before it with its own operand.
#include "ops/elementwise.h"

namespace sorus {
namespace {

Status EvalScan(const OpDef& combine, Datum& out, ArrayRef<Datum> in) {
  Strided earlier = out;
  earlier.CopyFrom(in[0]);
  size_t axis = AxisOf(in[1], earlier.shape.size());
  if (earlier.shape[axis]-- == 0) return Ok();
  ForEachElement(earlier, [&](std::byte* const* at) {
    Number total({out.dtype()});
    std::byte *next = at[0] + earlier.strides[axis], *bytes = static_cast<std::byte*>(total.data());
    std::copy_n(at[0], earlier.width, bytes);
    Accumulate(combine, out.dtype(), bytes, next);
    std::copy_n(bytes, earlier.width, next);
  });
  return Ok();
}

void LowerScan(const OpDef& combine, Lowering& l, const Apply& op) {
  size_t axis = AxisOf(op.operand(1), op.type->rank());
  Shape shape(op.type->shape());
  shape[axis] = Min(op.type->dim(axis), 1);
  l.Store(shape, [&](Index index, Shape& position) {
    position.assign(index.begin(), index.end());
    return l.At(op.operand(0), index);
  });
  shape[axis] = op.type->dim(axis) - shape[axis];
  l.StoreInOrder(shape, axis, 1, [&](Index index, Shape& position) {
    position.assign(index.begin(), index.end());
    position[axis] += 1;
    return l.Compute(*combine.scalar, op.type->dtype(), {l.Stored(index), l.At(op.operand(0), position)});
  });
}

template <const OpDef& Combine>
struct Scan {
  static Result<Type> Infer(InferContext& cx, TensorType x, StaticInt axis) {
    SORUS_CHECK(cx.CheckAxis(axis, x->rank()));
    SORUS_CHECK(CheckCombines(cx, Combine, x));
    return x.type;
  }
  static Status Eval(Datum& out, ArrayRef<Datum> in) { return EvalScan(Combine, out, in); }
  static void Scatter(Lowering& l, const Apply& op) { LowerScan(Combine, l, op); }
};

}  // namespace

constinit const OpDef kScanSum = Define<Scan<kAdd>>("scan_sum", "(x, axis): the running sum.");
constinit const OpDef kScanProd = Define<Scan<kMultiply>>("scan_prod", "(x, axis): the running product.");
constinit const OpDef kScanMin = Define<Scan<kMinimum>>("scan_min", "(x, axis): the least element so far.");
constinit const OpDef kScanMax =
    Define<Scan<kMaximum>>("scan_max", "(x, axis): the greatest element so far.");

}  // namespace sorus
