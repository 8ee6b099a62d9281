#include "ops/markers.h"

#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type> kNotDifferentiable{
    "not-differentiable",
    "cannot differentiate with respect to {0}; only floats and complex numbers have derivatives"};
constexpr Diag<Type, Type> kTangentMismatch{"tangent-mismatch",
                                            "a value of type {0} cannot have a derivative of type {1}"};

bool IsDifferentiable(Type type) {
  if (type->is_numeric()) return IsInexact(type->dtype());
  return !type->is(Compound::kUnion) && llvm::all_of(type->items(), IsDifferentiable);
}

/// Forgets the values of numbers, so that nothing is folded through a marker.
Type Opaque(Types& types, Type type) {
  if (type->is_scalar()) return types.Scalar(type->number_type());
  if (!type->is(Compound::kTuple)) return type;
  return types.Tuple(llvm::map_to_vector(type->items(), [&](Type item) { return Opaque(types, item); }));
}

Status CheckTangent(InferContext& cx, Type x, Type dx) {
  auto error = [&] { return kTangentMismatch(x, dx); };
  if (!x->is_numeric()) return x == dx ? Status(Ok()) : error();
  if (!dx->is_numeric() || x->dtype() != dx->dtype() || x->rank() != dx->rank()) return error();
  for (auto [a, b] : llvm::zip(x->shape(), dx->shape())) SORUS_CHECK(cx.Unify(a, b, error));
  return Ok();
}

struct Any {
  Type type;
  static Result<Any> Read(InferContext& cx, size_t i) {
    if (HoldsReference(cx.operand(i)))
      return kUnsupported("a transform whose inputs or outputs are objects that only the run can tell apart");
    return Any{Opaque(cx.types, cx.operand(i))};
  }
};

Result<Type> Same(InferContext& /*cx*/, Any x) { return x.type; }
Result<Type> Nothing(InferContext& cx) { return cx.types.TypeOf(None()); }

Result<Type> Watch(InferContext& /*cx*/, Any x) {
  if (!IsDifferentiable(x.type)) return kNotDifferentiable(x.type);
  return x.type;
}

Result<Type> Perturb(InferContext& cx, Any x, Any dx) {
  SORUS_CHECK(Watch(cx, x));
  SORUS_CHECK(CheckTangent(cx, x.type, dx.type));
  return x.type;
}

Result<Type> Seed(InferContext& cx, Any y, Any dy) {
  SORUS_CHECK(Perturb(cx, y, dy));
  return Nothing(cx);
}

Result<Type> Derivatives(InferContext& cx, const Variadic<Any>& xs) {
  for (Any x : xs) SORUS_CHECK(Watch(cx, x));
  return cx.types.Tuple(llvm::map_to_vector(xs, [](Any x) { return x.type; }));
}

Result<Type> Attach(InferContext& cx, Any ys, Any xs, Any dxs) {
  if (!Conforms(dxs.type, xs.type, [](Dim, Dim) { return true; })) return kTangentMismatch(xs.type, dxs.type);
  return Same(cx, ys);
}

Result<Type> Lane(InferContext& cx, TensorType all) {
  SORUS_CHECK(cx.CheckAxis(0, all->rank()));
  return cx.types.TensorOrScalar(all->dtype(), all->shape().drop_front());
}

Result<Type> StackLanes(InferContext& cx, SizeValue count, const Variadic<TensorType>& ys) {
  SmallVector<Type> stacked;
  for (Type y : ys) {
    Shape shape{count};
    llvm::append_range(shape, y->shape());
    stacked.push_back(cx.types.Tensor(y->dtype(), shape));
  }
  return cx.types.Tuple(stacked);
}

struct Surrogate {
  static Result<Type> Infer(InferContext& cx, TensorType value, TensorType twin,
                            const Variadic<TensorType>& slopes) {
    if (slopes.size() > 1) return cx.WrongCount();
    SORUS_CHECK(CheckTangent(cx, value, twin));
    for (Type slope : slopes) SORUS_CHECK(CheckTangent(cx, value, slope));
    return Opaque(cx.types, value);
  }
  static Num Scaled(Slope s) {
    return s.site.op.size() == 2 ? s.g : s.Steep(s.backward ? s.site.x(2).Conjugate() : s.site.x(2));
  }
  static Node* Tangent(Forward& f) { return Scaled({f, 1, f.dx(1), false}); }
  static Node* Adjoint(Backward& b, size_t i) { return i == 1 ? Scaled({b, 1, b.dy, true}).node : nullptr; }
  static Node* Batch(Batching& b) {
    auto all = [&](size_t i) { return b.all(i).node; };
    return b.Call(kSurrogate, llvm::map_to_vector(llvm::seq(b.op.size()), all));
  }
};

struct StrongMultiply {
  static Result<Type> Infer(InferContext& cx, TensorType a, TensorType b, StaticInt /*either*/) {
    if (a->dtype() != b->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(a->dtype())));
    SORUS_TRY(Shape shape,
              cx.BroadcastShapes(a->shape(), b->shape(), [&] { return kTangentMismatch(a, b); }));
    if (!shape.empty()) return cx.types.Tensor(a->dtype(), shape);
    return cx.types.Scalar({a->dtype(), a->number_type().weak && b->number_type().weak});
  }
  /// A factor whose zeros win keeps that power, and those of the derivative win in any case.
  static Num Along(Slope s) {
    Num other = s.backward ? s.other().Conjugate() : s.other();
    return s.g(kStrongMultiply, other, s.operand == 0 ? s.site.x(2).node : s.site.b.Int(1));
  }
  static Node* Tangent(Forward& f) { return ElementwiseTangent(f, Along); }
  static Node* Adjoint(Backward& b, size_t i) { return ElementwiseAdjoint(b, i, Along); }
  static Node* Batch(Batching& b) {
    return b.CallWith(kStrongMultiply, {b.Aligned(0, b.type()->rank()), b.Aligned(1, b.type()->rank())}, 2);
  }
};

struct Differentiable {
  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType holds, StaticInt /*order*/, Any what) {
    if (!holds->is_scalar() || holds->dtype() != DType::kBool) return cx.WrongOperand(1, "a bool");
    if (!what.type->literal<StringRef>()) return cx.WrongOperand(3, "a string");
    return Opaque(cx.types, x);
  }
  /// Below its order, the marker's slope is a 1 whose own derivative meets the marker again.
  static Node* Pass(RuleSite& s, Num g) {
    int64_t order = s.type(2)->value().offset();
    if (order > 1) {
      Num again = s.x(0)(kDifferentiable, s.x(1), s.b.Int(order - 1), s.x(3));
      Num twin = g.Like(0)(kStrongMultiply, again, s.b.Int(0));
      return g(kStrongMultiply, s.Fit(g.Like(1), twin.node->type)(kSurrogate, twin), s.b.Int(0));
    }
    s.Call(kCheck, {s.x(1), s.b.Const(StringRef("NotImplementedError")),
                    s.b.Const(StringRef("unsupported: the derivative of {0}")), s.x(3)});
    return g;
  }
  static Node* Tangent(Forward& f) { return Pass(f, f.dx(0)); }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return Pass(b, b.dy); }
  static Node* Batch(Batching& b) {
    return b.CallWith(kDifferentiable, {b.all(0), b.WithAxes(kReduceMin, b.all(1), 0)}, 2);
  }
};

Status RefuseToRun(Datum& /*out*/, ArrayRef<Datum> /*operands*/) {
  return kUnsupported("running a transform before the pass 'expand'");
}

template <typename Op>
constexpr OpDef MarkerWithRules(const char* name, const char* doc) {
  OpDef op = Define<Op>(name, doc);
  op.eval = RefuseToRun;
  return op;
}

template <auto Infer>
constexpr OpDef Marker(const char* name, const char* doc, decltype(OpDef::batch) batch = nullptr) {
  OpDef op{{Primitive::Form::kOperator, Effect::kOrdered, name, doc}};
  op.infer = [](InferContext& cx) { return signature::Apply(cx, Infer); };
  op.eval = RefuseToRun;
  op.batch = batch;
  return op;
}

}  // namespace

constinit const OpDef kWatch = Marker<Watch>("watch", "(x): x, as an input of a gradient.");
constinit const OpDef kSeed = Marker<Seed>("seed", "(y, dy): gives an output its cotangent.");
constinit const OpDef kGradient =
    Marker<Derivatives>("gradient", "(xs...): the cotangents of watched inputs.");
constinit const OpDef kPerturb = Marker<Perturb>("perturb", "(x, dx): x, with a tangent.");
constinit const OpDef kTangents = Marker<Derivatives>("tangents", "(ys...): the tangents of outputs.");
constinit const OpDef kLane = Marker<Lane>("lane", "(all): each element along the first axis in turn.");
constinit const OpDef kStackLanes =
    Marker<StackLanes>("stack_lanes", "(count, ys...): the outputs of all the lanes.");
constinit const OpDef kDetach = Marker<Same>("detach", "(xs): xs, whose cotangents an attach will give.");
constinit const OpDef kCotangents = Marker<Same>(
    "cotangents",
    "(ys): their cotangents. The code from here to the next attach runs only in the backward pass.");
constinit const OpDef kAttach =
    Marker<Attach>("attach", "(ys, xs, dxs): ys, whose backward pass adds dxs to the cotangents of xs.");
constinit const OpDef kStopGradient =
    Marker<Same>("stop_gradient", "(x): x, as a constant to every derivative.",
                 [](Batching& b) -> Node* { return b.all(0)(kStopGradient); });
constinit const OpDef kCheckpoint =
    Marker<Nothing>("checkpoint", "(): a backward pass runs this function again, and saves nothing of it.");
constinit const OpDef kSurrogate = MarkerWithRules<Surrogate>(
    "surrogate", "(value, twin[, slope]): the value, whose derivative is that of its twin, times a slope.");
constinit const OpDef kStrongMultiply = MarkerWithRules<StrongMultiply>(
    "strong_multiply", "(a, b, either): a * b, but 0 where a is 0, and with `either` also where b is.");
constinit const OpDef kDifferentiable = MarkerWithRules<Differentiable>(
    "differentiable",
    "(x, holds, order, what): x, whose derivative of this order raises unless a bool holds.");

ArrayRef<const OpDef*> Markers() {
  static constexpr const OpDef* kAll[] = {&kWatch,      &kSeed,           &kGradient,      &kPerturb,
                                          &kTangents,   &kLane,           &kStackLanes,    &kDetach,
                                          &kCotangents, &kAttach,         &kStopGradient,  &kCheckpoint,
                                          &kSurrogate,  &kStrongMultiply, &kDifferentiable};
  return kAll;
}

bool IsMarker(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && op->eval == RefuseToRun;
}

bool HasTangent(Type type) {
  return type->is_numeric() ? IsInexact(type->dtype()) : llvm::any_of(type->items(), HasTangent);
}

bool HoldsReference(Type type) { return type->is_ref() || llvm::any_of(type->items(), HoldsReference); }

}  // namespace sorus
