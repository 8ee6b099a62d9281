#include "composite/tensor.h"

#include "abstract/operators/contents.h"
#include "composite/arithmetic/complex.h"

namespace sorus::traced {
namespace {

constexpr int64_t kMaxRead = 1 << 16;

/// How many elements a tensor has that are to be read one by one.
int64_t CountToRead(Tensor x) {
  if (IsInexact(x.dtype())) Invalid("expected integers, not ", x);
  Dim count = x.count();
  if (!count.constant() || count.offset() > kMaxRead) Unsupported("sizes or axes that are given as ", x);
  return count.offset();
}

}  // namespace

Ints Sequence(int64_t first, int64_t end) {
  return llvm::to_vector<4>(llvm::seq(first, std::max(first, end)));
}

Ints CheckAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints checked;
  for (int64_t axis : axes) {
    if (llvm::is_contained(checked, CheckAxis(axis, rank))) Invalid("axis ", axis, " is given twice");
    checked.push_back(CheckAxis(axis, rank));
  }
  return checked;
}

Tensor::Tensor(Tracer& tracer, Node* node) : tracer_(&tracer), node_(node) {
  if (type()->is_numeric()) return;
  if (type()->literal<Opaque>() || type()->is(Compound::kUnion)) throw kOpaque(type());
  Invalid("expected a tensor, not ", type());
}

Shape Tensor::ShapeWith(int64_t given, Dim size) const {
  Shape sizes(shape());
  sizes[axis(given)] = size;
  return sizes;
}

Tensor Tensor::OfRank(int64_t least, int64_t greatest) const {
  if (least <= rank() && rank() <= greatest) return *this;
  Invalid("expected a tensor of rank ", rank() < least ? least : greatest,
          least == greatest ? ""
          : rank() < least  ? " or more"
                            : " or less",
          ", not ", *this);
}

Tensor Tensor::Positions(int64_t given) const {
  return Iota(*tracer_, dim(given)).Insert(1, rank() - 1 - axis(given));
}

Tensor Tensor::Call(const OpDef& op, ArrayRef<Node*> operands) const {
  if (llvm::is_contained(operands, nullptr)) Invalid("an input is missing");
  bool is_composed = IsComplex(dtype()) && op.scalar && &op != &kReal && &op != &kImag;
  return With(is_composed ? ApplyToComplex(*tracer_, op, {dtype()}, operands, operands.back()->type)
                          : tracer_->Call(op, operands));
}

Tensor Tensor::Reshape(ArrayRef<Dim> sizes) const {
  return sizes == shape() ? *this : With(sorus::Reshape(*tracer_, node_, sizes));
}

Tensor Tensor::Scalar() const {
  if (type()->is_scalar()) return *this;
  Require(*tracer_, Equal(count(), 1), "expected one number, not ", *this);
  return With(ReadElement(tracer_->typed, Reshape(Ones(rank())).node_, 0));
}

Tensor Tensor::Broadcast(ArrayRef<Dim> sizes) const {
  return sizes == shape() ? *this : With(CallWithSizes(*tracer_, kBroadcast, node_, sizes));
}

Tensor Tensor::Transpose(ArrayRef<int64_t> order) const {
  if (order.equals(Sequence(0, rank()))) return *this;
  return With(CallWithSizes(*tracer_, kTranspose, node_, Shape(order.begin(), order.end())));
}

Tensor Tensor::MoveAxis(int64_t from, int64_t to) const {
  Ints order = Sequence(0, rank());
  order.erase(order.begin() + axis(from));
  order.insert(order.begin() + axis(to), axis(from));
  return Transpose(order);
}

Tensor Tensor::Insert(int64_t given, size_t count) const {
  Shape sizes(shape());
  sizes.insert(sizes.begin() + CheckAxis(given, rank() + 1), count, 1);
  return Reshape(sizes);
}

Tensor Tensor::Reduce(const OpDef& reduction, ArrayRef<int64_t> axes, bool keep_axes) const {
  if (axes.empty()) return *this;
  Tensor reduced = With(CallWithSizes(*tracer_, reduction, node_, Shape(axes.begin(), axes.end())));
  Shape kept(shape());
  for (int64_t each : axes) kept[axis(each)] = 1;
  return keep_axes ? reduced.Reshape(kept) : reduced;
}

Nodes Tensor::Ranges(int64_t given, Node* start, Node* count, Node* step) const {
  Nodes operands{node_};
  for (int64_t i = 0, own = axis(given); i < rank(); ++i)
    i == own ? operands.append({start, count, step})
             : operands.append({tracer_->Int(0), tracer_->Size(dim(i)), tracer_->Int(1)});
  return operands;
}

Tensor Tensor::Along(int64_t axis, Dim start, Dim count, Dim step) const {
  if (start == 0 && count == dim(axis) && step == 1) return *this;
  return Call(kSlice, Ranges(axis, tracer_->Size(start), tracer_->Size(count), tracer_->Size(step)));
}

Tensor Tensor::At(int64_t axis, Tensor position) const {
  return Call(kSlice, Ranges(axis, position.node_, tracer_->Const(None()), tracer_->Int(1)));
}

Tensor Tensor::Put(int64_t axis, Tensor position, Tensor value) const {
  Nodes operands = Ranges(axis, position.node_, tracer_->Const(None()), tracer_->Int(1));
  operands.insert(operands.begin() + 1, value.node_);
  return Call(kUpdate, operands);
}

Tensor Tensor::PutAlong(int64_t axis, Dim start, Tensor value) const {
  Nodes operands = Ranges(axis, tracer_->Size(start), tracer_->Size(value.dim(axis)), tracer_->Int(1));
  operands.insert(operands.begin() + 1, value.node_);
  return Call(kUpdate, operands);
}

Tensor Tensor::Take(Tensor positions, int64_t axis, int64_t batch_dims) const {
  return Call(kGather, {node_, positions.node_, tracer_->Int(axis), tracer_->Int(batch_dims)});
}

Shape Tensor::Dims() const {
  Shape dims;
  for (int64_t i = 0, count = CountToRead(*this); i < count; ++i) {
    if (!dims.emplace_back(ElementValue(node_, i)).is_unknown()) continue;
    dims.back() = tracer_->typed.Symbolise(With(ReadElement(tracer_->typed, node_, i)).As(DType::kI64).node_);
  }
  return dims;
}

Shape Tensor::Sizes() const {
  return Shape(llvm::map_range(Dims(), [&](Dim dim) { return tracer_->AsSize(dim); }));
}

Ints Tensor::Constants() const {
  Ints values;
  for (int64_t i = 0, count = CountToRead(*this); i < count; ++i) {
    Dim value = ElementValue(node_, i);
    if (!value.constant()) Unsupported("axes, counts or options that only the run can tell");
    values.push_back(value.offset());
  }
  return values;
}

std::optional<SmallVector<double>> Tensor::ConstantFloats() const {
  if (const auto* number = node_->literal<Number>()) return SmallVector<double>{number->As<double>()};
  const auto* array = node_->literal<const Array*>();
  if (!array || !(*array)->data() || (*array)->size() > kSmallArray) return std::nullopt;
  return llvm::map_to_vector(llvm::seq((*array)->size()),
                             [&](int64_t i) { return ElementOf(**array, i).As<double>(); });
}

Tensors TensorsOf(Tracer& t, ArrayRef<Node*> nodes) {
  return Tensors(llvm::map_range(nodes, [&](Node* node) { return Tensor(t, node); }));
}

void Check(Tensor holds, StringRef exception, StringRef message) {
  Tracer& t = holds.tracer();
  t.Call(kCheck, {holds.ReduceAll(kReduceMin).Scalar().node(), t.Text(exception), t.Text(message)});
}

Tensor Iota(Tracer& t, Dim count) { return {t, t.Call(kIota, t.Size(count))}; }

Tensor Vector(Tracer& t, ArrayRef<Dim> elements, DType dtype) {
  if (llvm::is_contained(elements, Dim::Unknown())) t.Size(Dim::Unknown());
  return {t, FromContents(t.typed, dtype, Dim(elements.size()), elements)};
}

Tensor CallMeta(Tracer& t, StringRef name, ArrayRef<Node*> operands) {
  Nodes given(operands);
  llvm::replace(given, static_cast<Node*>(nullptr), static_cast<Node*>(t.Const(None())));
  return {t, t.Call(name, given)};
}

Node* TupleOf(Tracer& t, ArrayRef<Dim> sizes) {
  return t.Tuple(llvm::map_to_vector(sizes, [&](Dim size) { return t.Size(size); }));
}

Tensors For(Dim count, ArrayRef<Tensor> carried, function_ref<Tensors(Tensor, ArrayRef<Tensor>)> body) {
  Tracer& t = carried[0].tracer();
  Nodes values = NodesOf(carried);
  values.push_back(t.Int(0));
  values = t.While(
      values, [&](ArrayRef<Node*> now) { return t.Call(kLess, {now.back(), t.Size(count)}); },
      [&](ArrayRef<Node*> now) {
        Tensor index(t, now.back());
        Tensors results = body(index, TensorsOf(t, now.drop_back()));
        for (auto [result, first] : llvm::zip(results, carried)) result = result.Reshape(first.shape());
        results.push_back(index + 1);
        return NodesOf(results);
      });
  return TensorsOf(t, ArrayRef(values).drop_back());
}

Node* WithAxis(Tensor given, int64_t rank, function_ref<Node*(int64_t)> arm) {
  Tracer& t = given.tracer();
  Tensor axis = given.Scalar().As(DType::kI64);
  if (std::optional<int64_t> known = axis.node()->integer()) return arm(CheckAxis(*known, rank));
  Check((axis >= -rank) & (axis < rank), "ValueError", Str("the axis is out of bounds for rank ", rank));
  int64_t failures = 0;
  auto attempt = [&](int64_t i) {
    Result<Node*> result = t.Attempt([&] { return arm(i); });
    if (result.ok()) return *result;
    if (++failures == rank || result.fails_as(ErrorKind::kUnsupported)) throw Error(result.error());
    return t.Call(kRaise, {t.Text("ValueError"), t.Text("{0}"), t.Text(result.error()->message)});
  };
  auto from = [&](auto& self, int64_t i) -> Node* {
    if (i + 1 >= rank) return attempt(i);
    return t.If((axis.Is(i) | axis.Is(i - rank)).node(),
                [&](bool holds) { return holds ? attempt(i) : self(self, i + 1); });
  };
  return from(from, 0);
}

}  // namespace sorus::traced
