#include "ops/formula.h"

#include "abstract/builders/tracer.h"
#include "abstract/operators/contents.h"
#include "ops/complex_functions.h"

namespace sorus {
namespace {

constexpr int64_t kMaxRead = 1 << 16;

/// How many elements a tensor has that are to be read one by one.
int64_t CountToRead(Num x) {
  if (IsInexact(x.dtype())) Invalid("expected integers, not ", x);
  Dim count = x.count();
  if (!count.constant() || count.offset() > kMaxRead) Unsupported("sizes or axes that are given as ", x);
  return count.offset();
}

}  // namespace

Ints Sequence(int64_t first, int64_t end) {
  return llvm::to_vector<4>(llvm::seq(first, std::max(first, end)));
}

Num::Num(GraphBuilder& builder, Node* node) : node_(node), builder_(&builder) {
  if (!node) Invalid("an input is missing");
  if (type()->is_numeric()) return;
  if (type()->literal<Opaque>() || type()->is(Compound::kUnion)) throw kOpaque(type());
  Invalid("expected a tensor, not ", type());
}

Tracer& Num::tracer() const {
  auto* tracer = dynamic_cast<Tracer*>(builder_);
  SORUS_ASSERT(tracer, "only meta-graphs and translators need a tracer");
  return *tracer;
}

Shape Num::ShapeWith(int64_t given, Dim size) const {
  Shape sizes(shape());
  sizes[axis(given)] = size;
  return sizes;
}

Num Num::OfRank(int64_t least, int64_t greatest) const {
  if (least <= rank() && rank() <= greatest) return *this;
  Invalid("expected a tensor of rank ", rank() < least ? least : greatest,
          least == greatest ? ""
          : rank() < least  ? " or more"
                            : " or less",
          ", not ", *this);
}

Num Num::Positions(int64_t given) const {
  return Iota(*builder_, dim(given)).Insert(1, rank() - 1 - axis(given));
}

Num Num::Call(const OpDef& op, ArrayRef<Node*> operands) const {
  if (llvm::is_contained(operands, nullptr)) Invalid("an input is missing");
  bool is_complex = op.scalar && IsComplex(dtype());
  return Formulas(*builder_)(is_complex ? ApplyToComplex(*builder_, op, operands, operands.back()->type)
                                        : builder_->Call(op, operands));
}

Num Num::WithSizes(const OpDef& op, ArrayRef<Dim> sizes) const {
  Nodes operands{node_};
  for (Dim size : sizes) operands.push_back(builder_->Size(size));
  return Call(op, operands);
}

Num Num::Conjugate() const {
  if (!IsComplex(node_->type->dtype())) return *this;
  Num re = (*this)(kReal);
  return re(kMakeComplex, -(*this)(kImag));
}

Num Num::Scalar() const {
  if (type()->is_scalar()) return *this;
  Require(*builder_, Equal(count(), 1), "expected one number, not ", *this);
  return With(ReadElement(*builder_, Reshape(Shape(rank(), 1)).node(), 0));
}

Num Num::Transpose(ArrayRef<int64_t> order) const {
  if (order.equals(Sequence(0, rank()))) return *this;
  return WithSizes(kTranspose, Shape(order.begin(), order.end()));
}

Num Num::MoveAxis(int64_t from, int64_t to) const {
  Ints order = Sequence(0, rank());
  order.erase(order.begin() + axis(from));
  order.insert(order.begin() + axis(to), axis(from));
  return Transpose(order);
}

Num Num::Insert(int64_t given, size_t count) const {
  Shape sizes(shape());
  sizes.insert(sizes.begin() + CheckAxis(given, rank() + 1), count, 1);
  return Reshape(sizes);
}

Num Num::Reduce(const OpDef& reduction, ArrayRef<int64_t> axes, bool keep_axes) const {
  if (axes.empty()) return *this;
  Num reduced = WithSizes(reduction, Shape(axes.begin(), axes.end()));
  Shape kept(shape());
  for (int64_t each : axes) kept[axis(each)] = 1;
  return keep_axes ? reduced.Reshape(kept) : reduced;
}

Nodes Num::Ranges(int64_t given, Node* start, Node* count, Node* step) const {
  Nodes operands{node_};
  for (int64_t i = 0, own = axis(given); i < rank(); ++i)
    i == own ? operands.append({start, count, step})
             : operands.append({builder_->Int(0), builder_->Size(dim(i)), builder_->Int(1)});
  return operands;
}

Num Num::Along(int64_t axis, Dim start, Dim count, Dim step) const {
  if (start == 0 && count == dim(axis) && step == 1) return *this;
  return Call(kSlice, Ranges(axis, builder_->Size(start), builder_->Size(count), builder_->Size(step)));
}

Num Num::At(int64_t axis, Num position) const {
  return Call(kSlice, Ranges(axis, position.node(), builder_->Const(None()), builder_->Int(1)));
}

Num Num::Put(int64_t axis, Num position, Num value) const {
  Nodes operands = Ranges(axis, position.node(), builder_->Const(None()), builder_->Int(1));
  operands.insert(operands.begin() + 1, value.node());
  return Call(kUpdate, operands);
}

Num Num::PutAlong(int64_t axis, Dim start, Num value) const {
  Nodes operands = Ranges(axis, builder_->Size(start), builder_->Size(value.dim(axis)), builder_->Int(1));
  operands.insert(operands.begin() + 1, value.node());
  return Call(kUpdate, operands);
}

Num Num::Take(Num positions, int64_t axis, int64_t batch_dims) const {
  return Call(kGather, {node_, positions.node(), builder_->Int(axis), builder_->Int(batch_dims)});
}

Shape Num::Dims() const {
  Shape dims;
  for (int64_t i = 0, count = CountToRead(*this); i < count; ++i) {
    if (!dims.emplace_back(ElementValue(node_, i)).is_unknown()) continue;
    dims.back() = builder_->Symbolise(With(ReadElement(*builder_, node_, i)).As(DType::kI64).node());
  }
  return dims;
}

Shape Num::Sizes() const {
  return Shape(llvm::map_range(Dims(), [&](Dim dim) { return tracer().AsSize(dim); }));
}

Ints Num::Constants() const {
  Ints values;
  for (int64_t i = 0, count = CountToRead(*this); i < count; ++i) {
    Dim value = ElementValue(node_, i);
    if (!value.constant()) Unsupported("axes, counts or options that only the run can tell");
    values.push_back(value.offset());
  }
  return values;
}

std::optional<SmallVector<double>> Num::ConstantFloats() const {
  if (const auto* number = node_->literal<Number>()) return SmallVector<double>{number->As<double>()};
  const auto* array = node_->literal<const Array*>();
  if (!array || !(*array)->data() || (*array)->size() > kSmallArray) return std::nullopt;
  return llvm::map_to_vector(llvm::seq((*array)->size()),
                             [&](int64_t i) { return ElementOf(**array, i).As<double>(); });
}

void Require(GraphBuilder& b, ArrayRef<Comparison> any_of, function_ref<Error()> error, StringRef exception) {
  if (llvm::any_of(any_of, [](const Comparison& each) { return each.Decide() == true; })) return;
  Node* condition = nullptr;
  for (const auto& each : any_of) {
    if (each.Decide().has_value()) continue;
    Node* holds = b.Call(each.relation == Comparison::Relation::kEqual ? kEqual : kLessEqual,
                         {b.Size(each.left), b.Size(each.right)});
    condition = condition ? b.Call(kOr, {condition, holds}) : holds;
  }
  if (!condition) throw error();
  Error failure = error();
  if (failure->kind == ErrorKind::kUnsupported) exception = kRefusal;
  b.Call(kCheck, {condition, b.Text(exception), b.Text(failure->message)});
}

Num Formulas::operator()(Node* node) const {
  Num x;
  x.node_ = node;
  x.builder_ = &b;
  return x;
}

Num Formulas::WithAxes(const OpDef& op, Node* x, ArrayRef<size_t> axes) const {
  return (*this)(x).WithSizes(op, Shape(axes.begin(), axes.end()));
}

Num Formulas::Shift(Num x, size_t axis, double fill) const {
  Shape first(x->shape());
  first[axis] = Min(first[axis], 1);
  Node *head = Broadcast(x.Like(fill), first), *rest = x.Along(axis, 0, x->dim(axis) - first[axis]);
  return Fit(Call(kConcat, {head, rest, b.Int(axis)}), x.type());
}

Num Formulas::Fit(Node* x, Type type) const {
  if (type->is_scalar()) {
    if (x->type->is_tensor()) x = Call(kReduceSum, x);
    return x->type->number_type() == type->number_type() ? (*this)(x)
                                                         : Call(kCast, {x, b.Const(type->number_type())});
  }
  Shape shape(type->shape());
  for (auto [size, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(x->type->shape())))
    if (own != 1) size = own;
  x = Broadcast(x, shape);
  return (*this)(x->type == type ? x : b.Emit(kBind, x, type));
}

Num Formulas::Unbroadcast(Node* x, Type type) const {
  size_t added = x->type->rank() - type->rank();
  Shape split(x->type->shape().take_front(added));
  SmallVector<size_t> summed = llvm::to_vector(llvm::seq(added));
  for (auto [size, wanted] : llvm::zip(x->type->shape().drop_front(added), type->shape())) {
    // If `wanted` may be 1 at run time, split the axis into (size / wanted, wanted), and sum the first.
    bool whole = size == wanted || ProvablyDifferent(wanted, 1);
    if (!whole) summed.push_back(split.size()), split.push_back(FloorDiv(size, Max(wanted, 1)));
    if (wanted != 1) split.push_back(whole ? size : wanted);
  }
  if (summed.empty()) return Fit(x, type);
  Node* sum = WithAxes(kReduceSum, Reshape(x, split), summed);
  return Fit(type->is_scalar() ? sum : Reshape(sum, type->shape()), type);
}

}  // namespace sorus
