#include "frontend/model/common.h"

#include "composite/indexing/shapes.h"

namespace sorus::model {
namespace {

constexpr Diag<StringRef> kUnknownOperator{"unknown-operator", "unsupported: the operator {0}",
                                           ErrorKind::kUnsupported};

Nodes Outputs(Tracer& t, Node* tuple) {
  if (!tuple->type->is(Compound::kTuple)) Invalid("expected a tuple, not ", tuple->type);
  return t.Items(tuple);
}

/// Comes before a size is given as a number of this dtype.
void NoteSize(Tracer& t, Dim size, DType dtype) {
  t.NoteSize(size);
  if (dtype == DType::kI32 && !t.is_shape_only())
    Require(t, AtMost(size, INT32_MAX), "a size does not fit in int32");
}

Results StandIn(Operation& o) {
  if (!o.t.is_shape_only()) throw kUnknownOperator(o.Text("operator"));
  o.t.Warn(kUnknownOperator(o.Text("operator")));
  Scanner text(o.Text("types"));
  Nodes results;
  for (Type type : Must(o.t.types().ParseType(text))->items())
    results.push_back(type->is_tensor() ? o.Unknown(type->dtype(), type->shape()).node()
                                        : o.t.Const(type->literal<Opaque>() ? *type->literal() : Opaque()));
  return results;
}

constexpr Translator kCommon[] = {
    {"call",
     [](Operation& o) -> Results { return Outputs(o.t, o.t.Call(o.Input(0), Outputs(o.t, o.Input(1)))); },
     "?"},
    {"refuse", [](Operation& o) -> Tensor { Unsupported(o.Text("what")); }, "?"},
    {"unknown", StandIn, "?"},
};

}  // namespace

const Table& CommonOperators() {
  static const Table table{kCommon};
  return table;
}

Tensor Combine(const Operation& o, const OpDef& op) {
  Tensor total = o[0];
  for (size_t i = 1; i < o.size(); ++i) total = total(op, o[i]);
  return total;
}

Tensor ShapeOf(const Operation& o, size_t i, DType dtype, int64_t start, int64_t end) {
  if (!o.RankOf(i) && o.t.is_shape_only()) return o.Unknown(dtype, Dim::Unknown());
  ArrayRef<Dim> shape = o[i].shape();
  auto clamp = [rank = o[i].rank()](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  shape = shape.take_front(clamp(end)).drop_front(std::min(clamp(start), clamp(end)));
  for (Dim size : shape) NoteSize(o.t, size, dtype);
  return Vector(o.t, shape, dtype);
}

Tensor CountOf(const Operation& o, DType dtype) {
  if (!o.RankOf(0) && o.t.is_shape_only()) return o.Unknown(dtype, {});
  NoteSize(o.t, o[0].count(), dtype);
  return o[0].Int(o[0].count()).As(dtype);
}

Tensor ReshapeInput(const Operation& o, bool copy_zeros) {
  Shape sizes = o[1].OfRank(0, 1).Dims();
  const auto* opaque = o.Input(0)->literal<Opaque>();
  if (!opaque || !opaque->dtype || !o.t.is_shape_only()) return ReshapeTo(o[0], sizes, copy_zeros);
  for (Dim& size : sizes)
    if (!ProvablyAtMost(copy_zeros, size)) size = Dim::Unknown();
  return o.Unknown(*opaque->dtype, sizes);
}

Tensors OfOneRank(const Operation& o, size_t count) {
  auto inputs = llvm::seq(count);
  auto ranked = llvm::find_if(inputs, [&](size_t i) { return o.RankOf(i).has_value(); });
  Tensor model = o[ranked == inputs.end() ? 0 : *ranked];
  return Tensors(llvm::map_range(inputs, [&](size_t i) { return o.Ranked(i, model.rank(), model.dtype()); }));
}

Nodes CallGraph(const Operation& o, StringRef name, ArrayRef<Node*> arguments) {
  if (Node* given = o.Required(name); given->type->is_numeric() || given->literal<StringRef>())
    Invalid("the attribute '", name, "' must be a graph");
  return Outputs(o.t, o.t.Call(o.Required(name), arguments));
}

Tensor Random(const Operation& o, DType dtype, ArrayRef<Dim> shape) {
  if (!o.t.is_shape_only()) Unsupported("random numbers");
  return o.Unknown(dtype, Shape(llvm::map_range(shape, [&](Dim size) { return o.t.AsSize(size); })));
}

}  // namespace sorus::model
