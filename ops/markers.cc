#include "ops/markers.h"

#include <cmath>

#include "ops/elementwise.h"

namespace sorus {
namespace {

constexpr Diag<Type> kNotDifferentiable{
    "not-differentiable",
    "cannot differentiate with respect to {0}; only floats and complex numbers have derivatives"};
constexpr Diag<Type, Type> kTangentMismatch{
    "tangent-mismatch", "a value of type {0} cannot have a derivative of type {1}", "ValueError"};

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

Node* BatchAll(Batching& b) {
  auto all = [&](size_t i) { return b.all(i).node(); };
  return b.Call(*b.op.primitive(), llvm::map_to_vector(llvm::seq(b.op.size()), all));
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
  static Node* Adjoint(Backward& b, size_t i) { return i == 1 ? Scaled({b, 1, b.dy, true}).node() : nullptr; }
  static Node* Batch(Batching& b) { return BatchAll(b); }
};

struct StrongMultiply {
  static Result<Type> Infer(InferContext& cx, TensorType a, TensorType b, StaticInt /*either*/) {
    if (a->dtype() != b->dtype()) return cx.WrongOperand(1, Str("of dtype ", ShortName(a->dtype())));
    SORUS_TRY(Shape shape,
              cx.BroadcastShapes(a->shape(), b->shape(), [&] { return kTangentMismatch(a, b); }));
    if (!shape.empty()) return cx.types.Tensor(a->dtype(), shape);
    return cx.types.Scalar({a->dtype(), a->number_type().weak && b->number_type().weak});
  }
  /// A zero of the derivative always gives 0. So does a zero of the other factor, if it did in the product.
  static Num Along(Slope s) {
    Num other = s.backward ? s.other().Conjugate() : s.other();
    return s.g(kStrongMultiply, other, s.operand == 0 ? s.site.x(2).node() : s.site.b.Int(1));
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
  /// Raises at order 1. At a higher order the slope is 1, with a marker of the next lower order in its twin.
  static Node* Pass(RuleSite& s, Num g) {
    int64_t order = s.type(2)->value().offset();
    if (order > 1) {
      Num again = s.x(0)(kDifferentiable, s.x(1), s.b.Int(order - 1), s.x(3));
      Num twin = g.Like(0)(kStrongMultiply, again, s.b.Int(0));
      return g(kStrongMultiply, s.Fit(g.Like(1), twin.type())(kSurrogate, twin), s.b.Int(0));
    }
    s.Call(kCheck, {s.x(1), s.b.Text(kRefusal), s.b.Text("unsupported: the derivative of {0}"), s.x(3)});
    return g;
  }
  static Node* Tangent(Forward& f) { return Pass(f, f.dx(0)); }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return Pass(b, b.dy); }
  static Node* Batch(Batching& b) {
    return b.CallWith(kDifferentiable, {b.all(0), b.WithAxes(kReduceMin, b.all(1), 0)}, 2);
  }
};

struct Seldom {
  static Result<Type> Infer(InferContext& cx, TensorType x, TensorType condition) {
    if (!condition->is_scalar() || condition->dtype() != DType::kBool) return cx.WrongOperand(1, "a bool");
    return Opaque(cx.types, x);
  }
  static Node* Tangent(Forward& f) { return f.dx(0)(kSeldom, f.x(1)); }
  static Node* Adjoint(Backward& b, size_t /*i*/) { return b.dy(kSeldom, b.x(1)); }
  static Node* Batch(Batching& b) { return b.all(0)(kSeldom, AnyOf(b.varies(1) ? b.all(1) : b.x(1))); }
};

Num Last(Num x, Dim start, Dim count) { return x.Along(x->rank() - 1, start, count); }

Num SumOfLast(Num x) { return x.Reduce(kReduceSum, x.rank() - 1, true); }

/// Checks that a type is that of some vectors, but for their length.
Status CheckVectors(InferContext& cx, Type type, Type vectors, function_ref<Dim(Dim)> length) {
  SORUS_CHECK(cx.CheckAxis(0, vectors->rank()));
  Shape shape(vectors->shape());
  shape.back() = length(shape.back());
  return CheckTangent(cx, type, cx.types.Tensor(vectors->dtype(), shape));
}

/// A side records where a kink moves: along the last axis, a count and then the sum of that many directions.
Node* SideOf(Num x) {
  Polar polar(x);
  return polar.is_nonzero.As(x->dtype())(kConcat, polar.direction, x.builder().Int(-1))(
      kSeldom, AnyOf(x(kNotEqual, 0.0)));
}
Num CountOf(Num side) { return Last(side, 0, 1); }
Num DirectionOf(Num side) { return Last(side, 1, side->shape().back() - 1); }
Num Toward(Num length, Num direction, Num side) {
  return length(kStrongMultiply, direction, side.builder().Int(1))(kSeldom,
                                                                   AnyOf(CountOf(side)(kNotEqual, 0.0)));
}

/// The length of a vector u that is 0 (optimizer/singularities/kinks.h). Its slope is the direction in which
/// u moves, which is unknown to a gradient, and known only to a derivative of that gradient. `kink` and
/// `kink_adjoint` share a `side` operand, whose derivative carries the direction from one to the other.
struct Kink {
  static Result<Type> Infer(InferContext& cx, TensorType zeros, TensorType u, TensorType side) {
    SORUS_CHECK(CheckVectors(cx, side, u, [](Dim length) { return length + 1; }));
    SORUS_CHECK(CheckVectors(cx, zeros, u, [](Dim) { return Dim(1); }));
    return zeros.type;
  }
  static Node* Tangent(Forward& f) { return Polar(f.dx(1)).length; }
  static Node* Adjoint(Backward& b, size_t i) {
    if (i != 1) return nullptr;
    Num inner = b.Zeros(b.type(1))(kKinkAdjoint, b.dy, b.x(2));
    Node* side = b.Take(2);
    if (!side) return inner;
    // Several gradients may share the marker. If they send back different directions, no one slope serves.
    constexpr double kAlmostOne = 0.99;
    Num count = CountOf(b(side)), direction = DirectionOf(b(side)) / count(kMaximum, 1.0);
    Num differ = (count.Like(1) < count)(kAnd, SumOfLast(direction * direction) < kAlmostOne);
    return inner + Toward(b.dy, differ(kSelect, direction.Like(NAN), direction), b(side));
  }
  static Node* Batch(Batching& b) { return BatchAll(b); }
};

struct KinkSide {
  static Result<Type> Infer(InferContext& cx, TensorType zeros, TensorType u) {
    SORUS_CHECK(CheckVectors(cx, zeros, u, [](Dim length) { return length + 1; }));
    return zeros.type;
  }
  static Node* Tangent(Forward& f) { return SideOf(f.dx(1)); }
  static Node* Adjoint(Backward& /*b*/, size_t /*i*/) { return nullptr; }
  static Node* Batch(Batching& b) { return BatchAll(b); }
};

struct KinkAdjoint {
  static Result<Type> Infer(InferContext& cx, TensorType zeros, TensorType length, TensorType side) {
    SORUS_CHECK(Kink::Infer(cx, length, zeros, side));
    return zeros.type;
  }
  static Node* Tangent(Forward& f) { return Toward(f.dx(1), DirectionOf(f.dx(2)), f.dx(2)); }
  static Node* Adjoint(Backward& b, size_t i) {
    return i == 0 ? nullptr : i == 1 ? Polar(b.dy).length : SideOf(b.dy);
  }
  static Node* Batch(Batching& b) { return BatchAll(b); }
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
constinit const OpDef kKink = MarkerWithRules<Kink>(
    "kink", "(zeros, u, side): zeros, whose derivative is the length of that of u, along the last axis.");
constinit const OpDef kKinkSide = MarkerWithRules<KinkSide>(
    "kink_side", "(zeros, u): zeros, whose derivative is a count and the direction of that of u.");
constinit const OpDef kKinkAdjoint = MarkerWithRules<KinkAdjoint>(
    "kink_adjoint", "(zeros, g, side): zeros, whose derivative is that of g, in the direction of a side.");
constinit const OpDef kInfinitesimal = MarkerWithRules<Surrogate>(
    "infinitesimal", "(zeros, twin[, slope]): a surrogate whose value times anything may be taken as 0.");
constinit const OpDef kSeldom = MarkerWithRules<Seldom>(
    "seldom", "(x, condition): x, which matters only if a bool holds, and may otherwise be zeros.");

ArrayRef<const OpDef*> Markers() {
  static constexpr const OpDef* kAll[] = {&kWatch,      &kSeed,           &kGradient,       &kPerturb,
                                          &kTangents,   &kLane,           &kStackLanes,     &kDetach,
                                          &kCotangents, &kAttach,         &kStopGradient,   &kCheckpoint,
                                          &kSurrogate,  &kStrongMultiply, &kDifferentiable, &kKink,
                                          &kKinkSide,   &kKinkAdjoint,    &kInfinitesimal,  &kSeldom};
  return kAll;
}

Num AnyOf(Num bools) {
  return Formulas(bools.builder()).WithAxes(kReduceMax, bools, llvm::to_vector(llvm::seq(bools->rank())));
}

Polar::Polar(Num x) {
  Formulas f(x.builder());
  size_t last = x->rank() - 1;
  Num scale = f.Insert(f.WithAxes(kReduceMax, x(kAbs), last), last);
  is_nonzero = scale(kNotEqual, 0.0);
  Num scaled = x / is_nonzero(kSelect, scale, scale.Like(1));
  Num scaled_length = is_nonzero(kSelect, SumOfLast(scaled * scaled), scale.Like(1))(kSqrt);
  length = scale * scaled_length;
  direction = scaled / scaled_length;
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
