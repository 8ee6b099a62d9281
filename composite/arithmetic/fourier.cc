#include "composite/arithmetic/fourier.h"

#include "composite/indexing/slices.h"
#include "composite/operands.h"
#include "composite/sequences/zip.h"
#include "ops/define.h"

namespace sorus {
namespace {

constexpr Diag<StringRef, Dim> kBadLength{"fft-length", "{0} needs a signal of at least one point, not {1}",
                                          "ValueError"};
constexpr Diag<StringRef, StringRef, Type> kBadData{"wrong-operand", "the data of {0} must be {1}, not {2}"};
constexpr Diag<StringRef, int64_t, Type> kBadPackedAxis{
    "bad-axis", "axis {1} of {0} is out of bounds for {2}, whose last axis does not count", "AxisError"};
constexpr Diag<Type, Type> kProductMismatch{"complex-mul-mismatch",
                                            "complex_mul takes floats [N,C,H,W,2] and, of the same dtype, "
                                            "[N,C,H,W,2] or [N,1,H,W,2], not {0} and {1}",
                                            "ValueError"};

/// A complex tensor on its way through a transform.
struct Signal {
  GraphBuilder& b;
  Node* node;
  DType dtype;
  Shape shape;

  Node* Part(double value) const { return b.Const(Number({PartOf(dtype)}, value)); }

  /// Trims an axis, or pads it with zeros.
  void Resize(size_t axis, Dim length) {
    Dim kept = Min(shape[axis], length);
    if (kept != shape[axis]) node = SliceAxis(b, node, shape, axis, 0, kept);
    if (kept != length) {
      shape[axis] = length - kept;
      Node* zeros = CallWithSizes(b, kBroadcast, b.Const(Number({dtype})), shape);
      node = b.Call(kConcat, {node, zeros, b.Int(axis)});
    }
    shape[axis] = length;
  }

  void Transform(int sign, ArrayRef<size_t> axes) {
    Shape operands{sign};
    for (size_t axis : axes) operands.push_back(axis);
    if (!axes.empty()) node = CallWithSizes(b, kFft, node, operands);
  }

  /// A real signal's spectrum has the terms k and n - k in conjugate pairs, and the sum of a pair is twice
  /// the real part of either. So this doubles the terms that stand for a pair. The others are real.
  void DoublePairs(size_t axis, Dim length) {
    Node* k =
        Reshape(b, b.Call(kIota, b.Size(shape[axis])), Joined({shape[axis], Ones(shape.size() - axis - 1)}));
    Node* single =
        b.Call(kOr, {b.Call(kEqual, {k, b.Int(0)}), b.Call(kEqual, {b.Call(kAdd, {k, k}), b.Size(length)})});
    Node *re = b.Call(kReal, node), *im = b.Call(kImag, node);
    node = b.Call(kMakeComplex, {b.Call(kSelect, {single, re, b.Call(kAdd, {re, re})}),
                                 b.Call(kSelect, {single, Part(0), b.Call(kAdd, {im, im})})});
  }
};

Result<SmallVector<StaticInt>> ConstantAxes(StringRef name, Type axes) {
  if (axes->is_list() || (axes->is_tensor() && IsInteger(axes->dtype())))
    return kUnsupported(Str(name, " where only the run can tell the axes"));
  if (!IsSequence(axes)) return kBadArgument(name, "axes", "a tuple or a list", axes);
  SmallVector<StaticInt> constants;
  for (Type axis : axes->items()) {
    SORUS_TRY(constants.emplace_back().value, ConstantOf(axis, name, "axes"));
  }
  return constants;
}

/// If `real`, the signal is real, and the spectrum keeps only the first half of the last of the axes.
struct Transform {
  StringRef name;
  bool inverse, real;

  Result<Node*> operator()(GraphBuilder& b, ArrayRef<Node*> arguments) const {
    if (arguments.size() != 4) return NoOverload(name, arguments);
    Type x = arguments[0]->type, sizes = arguments[2]->type;
    if (!x->is_tensor() || (real && !inverse && IsComplex(x->dtype())))
      return kBadData(name, real && !inverse ? "a real array" : "an array", x);
    SORUS_TRY(auto given, ConstantAxes(name, arguments[1]->type));
    SORUS_TRY(auto axes, CheckAxes(given, x->rank()));
    if (axes.empty()) return kBadArgument(name, "axes", "one or more", arguments[1]->type);
    if (!IsSequence(sizes) || sizes->items().size() != axes.size())
      return kBadArgument(name, "sizes", "as many as the axes", sizes);
    Shape lengths;
    for (auto [axis, size] : llvm::zip(axes, sizes->items())) {
      Dim kept = real && inverse && axis == axes.back() ? 2 * (x->dim(axis) - 1) : x->dim(axis);
      SORUS_TRY(Dim length, size->literal<None>() ? kept : SizeOf(size, name, "size"));
      SORUS_CHECK(Require(b, AtMost(1, length), [&] { return kBadLength(name, length); }));
      lengths.push_back(length);
    }
    DType part = IsInexact(x->dtype()) ? PartOf(x->dtype()) : DType::kF64, dtype = ComplexOf(part);
    SORUS_TRY(Node * scale, Scale(b, arguments[3]->type, lengths));
    auto scaled = [&](const OpDef& take, Node* z) {
      Node* value = b.Call(take, z);
      return scale ? b.Call(kMultiply, {value, b.Cast(scale, {PartOf(dtype)})}) : value;
    };
    Node* z = Apply({b, b.Cast(arguments[0], {dtype}), dtype, Shape(x->shape())}, axes, lengths);
    if (real && inverse) return b.Cast(scaled(kReal, z), {part});
    return scale ? b.Call(kMakeComplex, {scaled(kReal, z), scaled(kImag, z)}) : b.Call("core.copy", z);
  }

  Node* Apply(Signal signal, ArrayRef<size_t> axes, ArrayRef<Dim> lengths) const {
    size_t last = axes.back();
    Dim length = lengths.back(), half = FloorDiv(length, 2) + 1;
    for (auto [axis, each] : llvm::zip(axes, lengths))
      signal.Resize(axis, real && inverse && axis == last ? half : each);
    if (!real) {
      signal.Transform(inverse ? 1 : -1, axes);
    } else if (inverse) {
      signal.Transform(1, axes.drop_back());
      signal.DoublePairs(last, length);
      signal.Resize(last, length);
      signal.Transform(1, last);
    } else {
      signal.Transform(-1, last);
      signal.node = SliceAxis(signal.b, signal.node, signal.shape, last, 0, half);
      signal.Transform(-1, axes.drop_back());
    }
    return signal.node;
  }

  /// The factor that a norm asks for, or null for 1.
  Result<Node*> Scale(GraphBuilder& b, Type norm, ArrayRef<Dim> lengths) const {
    StringRef kind = norm->literal<None>()        ? "backward"
                     : norm->literal<StringRef>() ? *norm->literal<StringRef>()
                                                  : "";
    if (!llvm::is_contained({"backward", "ortho", "forward"}, kind))
      return kBadArgument(name, "norm", "'backward', 'ortho' or 'forward'", norm);
    if (kind == (inverse ? "forward" : "backward")) return static_cast<Node*>(nullptr);
    Node *one = b.Const(Number::Float(1)), *count = one;
    for (Dim length : lengths) count = b.Call(kMultiply, {count, b.Cast(b.Size(length), kPyFloat)});
    return b.Call(kDivide, {one, kind == "ortho" ? b.Call(kSqrt, count) : count});
  }
};

/// Packed data as complex numbers. That is a free view, unless halves have to be widened.
Node* Unpack(GraphBuilder& b, Node* packed, DType part) {
  DType dtype = ComplexOf(part);
  return b.Call(kBitcast, {b.Cast(packed, {PartOf(dtype)}), b.Const(NumberType{dtype})});
}

Node* Pack(GraphBuilder& b, Node* z, DType part) {
  Node* packed = b.Call(kBitcast, {z, b.Const(NumberType{PartOf(ComplexOf(part))})});
  return IsHalf(part) ? b.Cast(packed, {part}) : packed;
}

/// The ints of a signal_size, which is None, a sequence or a vector.
Result<SmallVector<Node*>> SignalSizes(GraphBuilder& b, StringRef name, Node* given, size_t count) {
  Type type = given->type;
  auto error = [&] { return kBadArgument(name, "signal_size", "one integer for each axis", type); };
  auto is_int = [](Type item) { return item->is_scalar() && IsInteger(item->dtype()); };
  if (type->literal<None>()) return SmallVector<Node*>(count, b.Int(-1));
  if (type->is_list()) return kUnsupported("a signal_size that is a list of unknown length");
  if (IsSequence(type) && type->items().size() == count && llvm::all_of(type->items(), is_int))
    return b.Items(given);
  if (!type->is_tensor() || type->rank() != 1 || !IsInteger(type->dtype())) return error();
  SORUS_CHECK(Require(b, Equal(type->dim(0), count), error));
  SmallVector<Node*> sizes;
  for (size_t i = 0; i < count; ++i)
    sizes.push_back(b.Call(kSlice, {given, b.Int(i), b.Const(None()), b.Int(1)}));
  return sizes;
}

struct PackedTransform {
  StringRef name, over;

  Result<Node*> operator()(GraphBuilder& b, ArrayRef<Node*> arguments) const {
    if (arguments.size() != 2 && arguments.size() != 3) return NoOverload(name, arguments);
    Type data = arguments[0]->type;
    auto error = [&] {
      return kBadArgument(name, "data", "floats of rank 2 or more with a last dim of 2", data);
    };
    if (!data->is_tensor() || !IsFloat(data->dtype()) || data->rank() < 2) return error();
    SORUS_CHECK(Require(b, Equal(data->shape().back(), 2), error));
    SORUS_TRY(auto given, ConstantAxes(name, arguments[1]->type));
    SORUS_TRY(auto sizes,
              SignalSizes(b, name, arguments.size() == 3 ? arguments[2] : b.Const(None()), given.size()));
    for (auto [axis, size] : llvm::zip(given, sizes)) {
      Result<size_t> place = InferContext::CheckAxis(axis, data->rank() - 1);
      if (!place.ok()) return kBadPackedAxis(name, axis, data);
      Dim value = size->type ? size->type->value() : Dim::Unknown();
      Node *whole = b.Size(data->dim(*place)), *own = b.Cast(size, kPyInt);
      if (!value.is_unknown() && ProvablyDifferent(value, -1)) {
        size = own;
      } else {
        size = value == -1
                   ? whole
                   : b.Call("core.size", b.Call(kSelect, {b.Call(kEqual, {own, b.Int(-1)}), whole, own}));
      }
    }
    Node* z =
        b.Call(over, {Unpack(b, arguments[0], data->dtype()), arguments[1], b.Tuple(sizes), b.Const(None())});
    return Pack(b, z, data->dtype());
  }
};

Result<Node*> GenerateComplexMul(GraphBuilder& b, ArrayRef<Node*> arguments) {
  if (arguments.size() != 2) return NoOverload("complex_mul", arguments);
  Type x = arguments[0]->type, y = arguments[1]->type;
  auto error = [&] { return kProductMismatch(x, y); };
  if (x->rank() != 5 || y->rank() != 5 || x->dtype() != y->dtype() || !IsFloat(x->dtype())) return error();
  SORUS_CHECK(Require(b, Equal(x->dim(4), 2), error));
  SORUS_CHECK(Require(b, Equal(y->dim(4), 2), error));
  SORUS_CHECK(Require(b, {Equal(y->dim(1), x->dim(1)), Equal(y->dim(1), 1)}, error));
  for (size_t axis : {0, 2, 3}) SORUS_CHECK(Require(b, Equal(y->dim(axis), x->dim(axis)), error));
  // The slice takes all of y, and only gives it the dims that the checks have shown it to have.
  Shape shape(x->shape().drop_back()), own = shape;
  own[1] = y->dim(1);
  Node* factor = CallWithSizes(b, kBroadcast,
                               SliceAxis(b, Unpack(b, arguments[1], y->dtype()), own, 1, 0, own[1]), shape);
  return Pack(b, b.Call(kMultiply, {Unpack(b, arguments[0], x->dtype()), factor}), x->dtype());
}

}  // namespace

void AddFourier(Composites& composites) {
  for (Transform each : {Transform{"fftn", false, false},
                         {"ifftn", true, false},
                         {"rfftn", false, true},
                         {"irfftn", true, true}})
    composites.Add(each.name, each);
  for (PackedTransform each : {PackedTransform{"dft", "fftn"}, {"idft", "ifftn"}})
    composites.Add(each.name, each);
  composites.Add("complex_mul", GenerateComplexMul);
}

}  // namespace sorus
