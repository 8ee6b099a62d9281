#include "ops/elementwise.h"

#include <array>
#include <cstring>

#include "ops/markers.h"

namespace sorus {
namespace {

constexpr Diag<Type, Type> kBroadcastMismatch{"broadcast-mismatch", "cannot broadcast {0} with {1}",
                                              "ValueError"};
constexpr Diag<StringRef, Type> kWrongDType{"wrong-dtype", "{0} is not defined for {1}"};
constexpr RunTimeDiag<> kOverflow{"OverflowError", "the result does not fit in a 64-bit int"};

}  // namespace

void Accumulate(const OpDef& op, DType dtype, std::byte* total, const std::byte* term) {
  Datum out = Number({dtype}), in[] = {out, out};
  std::memcpy(in[0].data(), total, ByteSize(dtype));
  std::memcpy(in[1].data(), term, ByteSize(dtype));
  if (op.eval(out, ArrayRef(in)).ok()) std::memcpy(total, out.data(), ByteSize(dtype));
}

Status CheckCombines(InferContext& cx, const OpDef& op, Type x) {
  bool orders = op.scalar == ScalarOp::kMinimum || op.scalar == ScalarOp::kMaximum;
  return orders && IsComplex(x->dtype()) ? kWrongDType(cx.primitive.name, x) : Status(Ok());
}

Result<Shape> BroadcastOperands(InferContext& cx) {
  Shape shape;
  for (size_t i = 0; i < cx.size(); ++i) {
    SORUS_TRY(TensorType x, TensorType::Read(cx, i));
    auto error = [&] { return kBroadcastMismatch(cx.types.Tensor(cx.operand(i - 1)->dtype(), shape), x); };
    SORUS_TRY(shape, cx.BroadcastShapes(shape, x->shape(), error));
  }
  return shape;
}

Result<Type> ElementwiseRules::Infer(InferContext& cx) const {
  if (cx.size() != arity) return cx.WrongCount();
  SORUS_TRY(Shape shape, BroadcastOperands(cx));
  Type a = cx.operand(0), b = cx.operand(arity - 1);
  if (a->dtype() != b->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(a->dtype())));
  ElementFunction element = function(a->dtype());
  if (!element.call) return kWrongDType(cx.primitive.name, a);
  if (!shape.empty()) return cx.types.Tensor(element.result, shape);

  NumberType type{element.result, a->number_type().weak && b->number_type().weak};
  // NumPy's integers wrap, so only what follows from Python's ints is exact.
  bool exact = a->dtype() == DType::kI64 && (type.weak || type.dtype == DType::kBool);
  if (!symbolic || !exact || a->value().is_unknown() || b->value().is_unknown()) return cx.types.Scalar(type);
  Dim value = symbolic(a->value(), b->value());
  return value.constant() ? cx.types.TypeOf(Number(type, value.offset())) : cx.types.Scalar(type, value);
}

Status ElementwiseRules::Eval(Datum& out, ArrayRef<Datum> operands) const {
  const Datum &a = operands.front(), &b = operands.back();
  auto call = function(a.dtype()).call;
  if (out.array()) {
    ForEachElement({out, a, b}, call);
    return Ok();
  }
  if (overflows && out.number()->type() == kPyInt && overflows(IntOf(a), IntOf(b))) return kOverflow();
  auto address = [](const Datum& datum) { return static_cast<std::byte*>(const_cast<void*>(datum.data())); };
  call(std::array{address(out), address(a), address(b)}.data());
  return Ok();
}

Element GenerateElementwise(Lowering& l, const Apply& op, Index index) {
  SmallVector<Element, 3> operands;
  for (Node* operand : op.operands())
    if (operand->type->is_numeric()) operands.push_back(l.BroadcastAt(operand, op.type->shape(), index));
  return l.Compute(*OperatorOf(&op)->scalar, op.type->dtype(), operands);
}

Num Slope::Steep(Num slope) const { return g(kStrongMultiply, slope, site.b.Int(0)); }

Num ShareOfGreater(Num x, Num other) { return x.Is(other)(kSelect, x.Like(0.5), (other < x).As(x->dtype())); }

Node* ElementwiseTangent(Forward& f, SlopeRule rule) {
  Node* sum = f.Sum([&](size_t i, Num dx) { return rule({f, i, dx, false}); });
  return sum && f.type()->is_tensor() ? f.Broadcast(sum, f.type()->shape()) : sum;
}

Node* ElementwiseAdjoint(Backward& b, size_t operand, SlopeRule rule) {
  Node* term = rule({b, operand, b.dy, true});
  return term ? b.Unbroadcast(b.Fit(term, b.b.types().TensorOrScalar(term->type->dtype(), b.type()->shape())),
                              b.type(operand))
              : term;
}

Node* BatchElementwise(Batching& b) {
  SmallVector<Node*> operands;
  for (size_t i = 0; i < b.op.size(); ++i) operands.push_back(b.Aligned(i, b.type()->rank()));
  Num result = b.Call(*b.op.primitive(), operands);
  if (b.type()->is_tensor() || EffectOf(b.op) == Effect::kNone) return result;
  // Python's ints must not wrap. A sum has done so if its sign is that of neither operand.
  if (!b.op.is(kAdd)) return nullptr;
  Num signs = b.WithAxes(kReduceMin, result(kXor, operands[0])(kAnd, result(kXor, operands[1])), 0);
  Error error = kOverflow();
  b.Call(kCheck, {signs.Like(-1) < signs, b.b.Text(error->exception), b.b.Text(error->message)});
  return result;
}

}  // namespace sorus
