// Lets graphs be written as formulas: `(x - x.Reduce(kReduceMax, 1, true))(kExp)`. Meta-graphs, translators,
// derivative rules and passes all use this one wrapper. It throws its errors, as its builder does.
#pragma once

#include <cmath>

#include "abstract/builders/builder.h"
#include "ops/ops.h"

namespace sorus {

class Tracer;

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
/// Counts an axis from the front, and requires it to be in bounds.
inline int64_t CheckAxis(int64_t axis, int64_t rank) { return Must(InferContext::CheckAxis(axis, rank)); }

/// A tensor or a number, or null in the place of an operand that is left out. A plain constant beside it
/// takes its number type. Any axis may count from the end.
class Num {
 public:
  Num() = default;
  /// Fails unless the node is a tensor or a number.
  Num(GraphBuilder& builder, Node* node);

  operator Node*() const { return node_; }
  Node* node() const { return node_; }
  Type operator->() const { return node_->type; }
  GraphBuilder& builder() const { return *builder_; }
  /// The builder, which must be that of a meta-graph or a translator.
  Tracer& tracer() const;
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
  Num OfRank(int64_t least, int64_t greatest) const;
  Num OfRank(int64_t rank) const { return OfRank(rank, rank); }

  // Other values of the same builder. `Like` and `Of` are scalars of this dtype, and `Int` is an int.
  Num With(Node* other) const { return {*builder_, other}; }
  Num Like(double value) const { return With(builder_->Const(Number(type()->number_type(), value))); }
  Num Of(Dim size) const { return Int(size).As(dtype()); }
  Num Int(Dim size) const { return With(builder_->Size(size)); }
  /// The i64 positions along an axis, in a shape that broadcasts against this one.
  Num Positions(int64_t axis) const;

  /// Applies an operator to this and some more operands.
  template <typename... More>
  Num operator()(const OpDef& op, More... more) const {
    return Call(op, {node_, NodeOf(more)...});
  }
  /// Applies an operator to this and some sizes or axes, as `reshape`, `transpose` and `reduce_sum` take
  /// them.
  Num WithSizes(const OpDef& op, ArrayRef<Dim> sizes) const;
  Num operator-() const { return (*this)(kNegative); }
  Num operator~() const { return (*this)(kInvert); }
  Num operator+(auto other) const { return (*this)(kAdd, other); }
  Num operator-(auto other) const { return (*this)(kSubtract, other); }
  Num operator*(auto other) const { return (*this)(kMultiply, other); }
  Num operator/(auto other) const { return (*this)(kDivide, other); }
  Num operator<(auto other) const { return (*this)(kLess, other); }
  Num operator<=(auto other) const { return (*this)(kLessEqual, other); }
  Num operator>(auto other) const { return With(NodeOf(other)) < *this; }
  Num operator>=(auto other) const { return With(NodeOf(other)) <= *this; }
  Num operator&(Num other) const { return (*this)(kAnd, other); }
  Num operator|(Num other) const { return (*this)(kOr, other); }
  Num Is(auto other) const { return (*this)(kEqual, other); }
  // These would otherwise act on the pointer.
  bool operator==(int) const = delete;
  friend void operator+(int, Num) = delete;
  Num IsNan() const { return (*this)(kNotEqual, *this); }
  Num IsInfinite() const { return (*this)(kAbs).Is(HUGE_VAL); }
  Num IsFinite() const { return (*this)(kAbs) < HUGE_VAL; }
  Num Clamp(auto low, auto high) const { return (*this)(kMaximum, low)(kMinimum, high); }
  Num Reciprocal() const { return Like(1) / *this; }
  Num Conjugate() const;
  /// `select`, with this as the condition.
  Num Pick(Num if_true, auto if_false) const { return (*this)(kSelect, if_true, if_true.NodeOf(if_false)); }
  Num Pick(double if_true, Num if_false) const { return Pick(if_false.Like(if_true), if_false); }
  /// This where the condition holds, and elsewhere the other.
  Num Where(Num condition, auto other) const { return condition.Pick(*this, other); }
  Num As(DType other) const { return other == dtype() ? *this : With(builder_->Cast(node_, {other})); }
  /// Halves become f32, in which formulas of several steps keep their accuracy.
  Num Widened() const { return IsHalf(dtype()) ? As(DType::kF32) : *this; }

  // Each of these gives a tensor, which is this one if nothing is to be done.
  Num Reshape(ArrayRef<Dim> sizes) const { return Has(sizes) ? *this : WithSizes(kReshape, sizes); }
  Num Broadcast(ArrayRef<Dim> sizes) const { return Has(sizes) ? *this : WithSizes(kBroadcast, sizes); }
  Num Flat() const { return Reshape(count()); }
  /// Adds axes of size 1, the first of which gets this number.
  Num Insert(int64_t axis, size_t count = 1) const;
  Num Transpose(ArrayRef<int64_t> order) const;
  Num MoveAxis(int64_t from, int64_t to) const;
  /// Swaps the last two axes.
  Num Transposed() const { return MoveAxis(-1, -2); }
  Num Flip(int64_t axis) const { return Along(axis, dim(axis) - 1, dim(axis), -1); }

  Num Reduce(const OpDef& reduction, ArrayRef<int64_t> axes, bool keep_axes = false) const;
  Num ReduceAll(const OpDef& reduction) const { return Reduce(reduction, Sequence(0, rank())); }

  // Whoever calls these makes sure that the positions are in bounds.
  Num Along(int64_t axis, Dim start, Dim count, Dim step = 1) const;
  /// The slice at one position, without its axis.
  Num At(int64_t axis, Num position) const;
  Num At(int64_t axis, Dim position) const { return At(axis, Int(position)); }
  /// This with that slice replaced.
  Num Put(int64_t axis, Num position, Num value) const;
  /// This with the slices from `start` on replaced by those of the value.
  Num PutAlong(int64_t axis, Dim start, Num value) const;
  Num Take(Num positions, int64_t axis, int64_t batch_dims = 0) const;

  // The elements of a small tensor of constant shape, such as the sizes and axes that a model computes.
  /// The only element, as a number.
  Num Scalar() const;
  /// Integers that the data decides get symbols.
  Shape Dims() const;
  /// As Dims, with a check that none is negative.
  Shape Sizes() const;
  Dim Size() const { return Scalar().Sizes()[0]; }
  /// Integers that decide structure, and so must be known now.
  Ints Constants() const;
  std::optional<SmallVector<double>> ConstantFloats() const;

 private:
  friend class Formulas;
  Num Call(const OpDef& op, ArrayRef<Node*> operands) const;
  Node* NodeOf(double value) const { return Like(value); }
  static Node* NodeOf(Node* other) { return other; }
  bool Has(ArrayRef<Dim> sizes) const { return type()->is_tensor() && sizes == shape(); }
  Nodes Ranges(int64_t axis, Node* start, Node* count, Node* step) const;

  Node* node_ = nullptr;
  GraphBuilder* builder_ = nullptr;
};

inline raw_ostream& operator<<(raw_ostream& out, Num x) { return out << x.type(); }

/// 0, 1, ..., count - 1.
inline Num Iota(GraphBuilder& b, Dim count) { return {b, b.Call(kIota, b.Size(count))}; }

/// Fails now if none of the comparisons can hold, and leaves a check if only the run can tell.
void Require(GraphBuilder& b, ArrayRef<Comparison> any_of, function_ref<Error()> error,
             StringRef exception = "ValueError");
template <typename... Parts>
  requires(!(std::invocable<Parts> || ...))
void Require(GraphBuilder& b, ArrayRef<Comparison> any_of, const Parts&... message) {
  Require(b, any_of, [&] { return kInvalid(Str(message...)); });
}

/// Formulas on the nodes of a graph, with what derivatives need beside the operators of a Num.
class Formulas {
 public:
  explicit Formulas(GraphBuilder& builder) : b(builder) {}

  /// The node may be of any type, or null.
  Num operator()(Node* node) const;
  Num Call(const Primitive& primitive, ArrayRef<Node*> operands) const {
    return (*this)(b.Call(primitive, operands));
  }

  Num Reshape(Node* x, ArrayRef<Dim> shape) const { return (*this)(x).Reshape(shape); }
  Num Broadcast(Node* x, ArrayRef<Dim> shape) const { return (*this)(x).Broadcast(shape); }
  Num Insert(Node* x, size_t axis, size_t count = 1) const { return (*this)(x).Insert(axis, count); }
  Num Transposed(Node* x) const { return (*this)(x).Transposed(); }
  /// For a transpose or a reduction.
  Num WithAxes(const OpDef& op, Node* x, ArrayRef<size_t> axes) const;
  /// Moves each element one place along an axis, and fills the first place.
  Num Shift(Num x, size_t axis, double fill) const;

  Num Zeros(Type type) const { return Fit(b.Const(Number(type->number_type())), type); }
  /// `x` with just this numeric type. It is broadcast along the axes that it lacks or that have size 1, and
  /// its other sizes must be equal at run time.
  Num Fit(Node* x, Type type) const;
  /// Sums `x` along the axes on which a value of this type was broadcast to it.
  Num Unbroadcast(Node* x, Type type) const;

  GraphBuilder& b;
};

}  // namespace sorus
