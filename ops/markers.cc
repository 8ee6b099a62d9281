#include "ops/markers.h"

#include "ops/define.h"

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

template <auto Infer>
constexpr OpDef Marker(const char* name, const char* doc, decltype(OpDef::batch) batch = nullptr) {
  OpDef op{{Primitive::Form::kOperator, Effect::kOrdered, name, doc}};
  op.infer = [](InferContext& cx) { return signature::Apply(cx, Infer); };
  op.eval = [](Datum&, ArrayRef<Datum>) -> Status {
    return kUnsupported("running a transform before the pass 'expand'");
  };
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

ArrayRef<const OpDef*> Markers() {
  static constexpr const OpDef* kAll[] = {&kWatch,      &kSeed,   &kGradient,     &kPerturb,
                                          &kTangents,   &kLane,   &kStackLanes,   &kDetach,
                                          &kCotangents, &kAttach, &kStopGradient, &kCheckpoint};
  return kAll;
}

bool IsMarker(const Apply& apply) {
  const OpDef* op = OperatorOf(&apply);
  return op && op->effect == Effect::kOrdered && llvm::is_contained(Markers(), op);
}

bool HasTangent(Type type) {
  return type->is_numeric() ? IsInexact(type->dtype()) : llvm::any_of(type->items(), HasTangent);
}

bool HoldsReference(Type type) { return type->is_ref() || llvm::any_of(type->items(), HoldsReference); }

}  // namespace sorus
