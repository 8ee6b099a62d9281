// Tensors inside a traced function (abstract/builders/tracer.h), with operators. The namespace `traced`, here
// and in the subfolders, holds what the importers of more than one model format need. Everything in it checks
// its arguments, and throws.
#pragma once

#include "abstract/builders/tracer.h"
#include "composite/operands.h"
#include "ops/ops.h"

namespace sorus::traced {

inline constexpr Diag<std::string> kInvalid{"invalid-operation", "{0}", "ValueError"};
inline constexpr Diag<Type> kOpaque{
    "opaque-operand", "unsupported: an operand of type {0}, whose rank is unknown", ErrorKind::kUnsupported};

template <typename... Parts>
[[noreturn]] void Invalid(const Parts&... parts) {
  throw kInvalid(Str(parts...));
}
template <typename... Parts>
[[noreturn]] void Unsupported(const Parts&... parts) {
  throw kUnsupported(Str(parts...));
}

using Ints = SmallVector<int64_t, 4>;
/// first, first + 1, ..., end - 1.
Ints Sequence(int64_t first, int64_t end);
/// Counts axes from the front, and requires them to be in bounds and distinct.
Ints CheckAxes(ArrayRef<int64_t> axes, int64_t rank);
inline int64_t CheckAxis(int64_t axis, int64_t rank) { return Must(InferContext::CheckAxis(axis, rank)); }

/// A tensor or a number, or nothing in the place of an operand that is left out. A plain constant beside it
/// takes its dtype. Any axis may count from the end.
class Tensor {
 public:
  Tensor() = default;
  Tensor(Tracer& tracer, Node* node);

  explicit operator bool() const { return node_; }
  Node* node() const { return node_; }
  Tracer& tracer() const { return *tracer_; }
  Type type() const { return node_->type; }
  DType dtype() const { return type()->dtype(); }
  ArrayRef<Dim> shape() const { return type()->shape(); }
  int64_t rank() const { return std::ssize(shape()); }
  int64_t axis(int64_t given) const { return CheckAxis(given, rank()); }
  Dim dim(int64_t given) const { return shape()[axis(given)]; }
  Dim count() const { return Product(shape()); }
  /// The shape with one size replaced.
  Shape ShapeWith(int64_t axis, Dim size) const;
  /// Itself, if its rank lies in this range.
  Tensor OfRank(int64_t least, int64_t greatest) const;
  Tensor OfRank(int64_t rank) const { return OfRank(rank, rank); }

  // Scalars. `Like` and `Of` have this tensor's dtype, and `Int` is an i64.
  Tensor Like(double value) const { return With(tracer_->Const(Number({dtype()}, value))); }
  Tensor Of(Dim size) const { return Int(size).As(dtype()); }
  Tensor Int(Dim size) const { return With(tracer_->Size(size)); }
  Tensor With(Node* other) const { return {*tracer_, other}; }
  /// The i64 positions along an axis, in a shape that broadcasts against this one.
  Tensor Positions(int64_t axis) const;

  /// Applies an operator to this and some more operands.
  template <typename... More>
  Tensor operator()(const OpDef& op, More... more) const {
    return Call(op, {node_, NodeOf(more)...});
  }
  Tensor operator-() const { return (*this)(kNegative); }
  Tensor operator~() const { return (*this)(kInvert); }
  Tensor operator+(auto other) const { return (*this)(kAdd, other); }
  Tensor operator-(auto other) const { return (*this)(kSubtract, other); }
  Tensor operator*(auto other) const { return (*this)(kMultiply, other); }
  Tensor operator/(auto other) const { return (*this)(kDivide, other); }
  Tensor operator<(auto other) const { return (*this)(kLess, other); }
  Tensor operator<=(auto other) const { return (*this)(kLessEqual, other); }
  Tensor operator>(auto other) const { return With(NodeOf(other)) < *this; }
  Tensor operator>=(auto other) const { return With(NodeOf(other)) <= *this; }
  Tensor operator&(Tensor other) const { return (*this)(kAnd, other); }
  Tensor operator|(Tensor other) const { return (*this)(kOr, other); }
  Tensor Is(auto other) const { return (*this)(kEqual, other); }
  Tensor Clamp(auto low, auto high) const { return (*this)(kMaximum, low)(kMinimum, high); }
  /// This where the condition holds, and elsewhere the other.
  Tensor Where(Tensor condition, auto other) const { return condition(kSelect, *this, With(NodeOf(other))); }
  Tensor As(DType other) const { return other == dtype() ? *this : With(tracer_->Cast(node_, {other})); }
  /// Halves become f32, in which formulas of several steps keep their accuracy.
  Tensor Widened() const { return IsHalf(dtype()) ? As(DType::kF32) : *this; }

  Tensor Reshape(ArrayRef<Dim> sizes) const;
  Tensor Flat() const { return Reshape(count()); }
  /// The only element, as a number.
  Tensor Scalar() const;
  Tensor Broadcast(ArrayRef<Dim> sizes) const;
  Tensor Transpose(ArrayRef<int64_t> order) const;
  Tensor MoveAxis(int64_t from, int64_t to) const;
  /// Adds axes of size 1, the first of which gets this number.
  Tensor Insert(int64_t axis, size_t count = 1) const;
  Tensor Flip(int64_t axis) const { return Along(axis, dim(axis) - 1, dim(axis), -1); }
  Tensor Reduce(const OpDef& reduction, ArrayRef<int64_t> axes, bool keep_axes = false) const;
  Tensor ReduceAll(const OpDef& reduction) const { return Reduce(reduction, Sequence(0, rank())); }

  // Whoever calls these makes sure that the positions are in bounds.
  Tensor Along(int64_t axis, Dim start, Dim count, Dim step = 1) const;
  /// The slice at one position, without its axis.
  Tensor At(int64_t axis, Tensor position) const;
  Tensor At(int64_t axis, Dim position) const { return At(axis, Int(position)); }
  /// This with that slice replaced.
  Tensor Put(int64_t axis, Tensor position, Tensor value) const;
  /// This with the slices from `start` on replaced by those of the value.
  Tensor PutAlong(int64_t axis, Dim start, Tensor value) const;
  Tensor Take(Tensor positions, int64_t axis, int64_t batch_dims = 0) const;

  /// The elements of an integer tensor of constant shape. Those that the data decides get symbols.
  Shape Dims() const;
  /// As Dims, with a check that none is negative.
  Shape Sizes() const;
  Dim Size() const { return Scalar().Sizes()[0]; }
  /// The elements, which decide structure and so must be known now.
  Ints Constants() const;
  std::optional<SmallVector<double>> ConstantFloats() const;

 private:
  Tensor Call(const OpDef& op, ArrayRef<Node*> operands) const;
  Node* NodeOf(double value) const { return Like(value).node_; }
  static Node* NodeOf(Tensor other) { return other.node_; }
  Nodes Ranges(int64_t axis, Node* start, Node* count, Node* step) const;

  Tracer* tracer_ = nullptr;
  Node* node_ = nullptr;
};

using Tensors = SmallVector<Tensor, 4>;

inline raw_ostream& operator<<(raw_ostream& out, Tensor x) { return out << x.type(); }
inline Nodes NodesOf(ArrayRef<Tensor> tensors) {
  return Nodes(llvm::map_range(tensors, [](Tensor x) { return x.node(); }));
}
Tensors TensorsOf(Tracer& t, ArrayRef<Node*> nodes);

/// Fails now if the comparison cannot hold, and leaves a check if only the run can tell.
template <typename... Parts>
void Require(Tracer& t, ArrayRef<Comparison> any_of, const Parts&... message) {
  Must(sorus::Require(t, any_of, [&] { return kInvalid(Str(message...)); }));
}
/// Raises unless all of the bools hold.
void Check(Tensor holds, StringRef exception, StringRef message);

Tensor Iota(Tracer& t, Dim count);
Tensor Vector(Tracer& t, ArrayRef<Dim> elements, DType dtype = DType::kI64);
/// Calls a meta-graph. An operand that is left out is None.
Tensor CallMeta(Tracer& t, StringRef name, ArrayRef<Node*> operands);
Node* TupleOf(Tracer& t, ArrayRef<Dim> sizes);

/// Runs `body` on 0, 1, ..., count - 1. The tensors that it carries keep their shapes.
Tensors For(Dim count, ArrayRef<Tensor> carried, function_ref<Tensors(Tensor index, ArrayRef<Tensor>)> body);
/// Calls `arm` with the axis, counted from the front. If the axis is known only at run time, this branches
/// over all axes, and one for which `arm` fails raises when it is chosen.
Node* WithAxis(Tensor axis, int64_t rank, function_ref<Node*(int64_t)> arm);

}  // namespace sorus::traced
