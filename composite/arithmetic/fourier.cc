#include "composite/arithmetic/fourier.h"

#include "composite/operands.h"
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

/// Trims an axis, or pads it with zeros.
Num Resize(Num z, size_t axis, Dim length) {
  Dim kept = Min(z.dim(axis), length);
  z = z.Along(axis, 0, kept);
  return kept == length ? z : z(kConcat, z.Like(0).Broadcast(z.ShapeWith(axis, length - kept)), z.Int(axis));
}

Num Fft(Num z, int sign, ArrayRef<size_t> axes) {
  return axes.empty() ? z : z.WithSizes(kFft, Joined({Dim(sign), Shape(axes.begin(), axes.end())}));
}

/// A real signal's spectrum has the terms k and n - k in conjugate pairs, and the sum of a pair is twice the
/// real part of either. So this doubles the terms that stand for a pair. The others are real.
Num DoublePairs(Num z, size_t axis, Dim length) {
  Num k = z.Positions(axis), single = k.Is(k.Int(0)) | (k + k).Is(k.Int(length));
  Num re = z(kReal), im = z(kImag);
  return single.Pick(re, re + re)(kMakeComplex, single.Pick(0.0, im + im));
}

SmallVector<StaticInt> ConstantAxes(StringRef name, Type axes) {
  if (axes->is_list() || (axes->is_tensor() && IsInteger(axes->dtype())))
    throw kUnsupported(Str(name, " where only the run can tell the axes"));
  if (!IsSequence(axes)) throw kBadArgument(name, "axes", "a tuple or a list", axes);
  SmallVector<StaticInt> constants;
  for (Type axis : axes->items()) {
    constants.emplace_back().value = ConstantOf(axis, name, "axes");
  }
  return constants;
}

/// If `real`, the signal is real, and the spectrum keeps only the first half of the last of the axes.
struct Transform {
  StringRef name;
  bool inverse, real;

  Node* operator()(GraphBuilder& b, ArrayRef<Node*> arguments) const {
    Type x = arguments[0]->type, sizes = arguments[2]->type;
    if (!x->is_tensor() || (real && !inverse && IsComplex(x->dtype())))
      throw kBadData(name, real && !inverse ? "a real array" : "an array", x);
    auto given = ConstantAxes(name, arguments[1]->type);
    auto axes = Must(CheckAxes(given, x->rank()));
    if (axes.empty()) throw kBadArgument(name, "axes", "one or more", arguments[1]->type);
    if (!IsSequence(sizes) || sizes->items().size() != axes.size())
      throw kBadArgument(name, "sizes", "as many as the axes", sizes);
    Shape lengths;
    for (auto [axis, size] : llvm::zip(axes, sizes->items())) {
      Dim kept = real && inverse && axis == axes.back() ? 2 * (x->dim(axis) - 1) : x->dim(axis);
      Dim length = size->literal<None>() ? kept : SizeOf(size, name, "size");
      Require(b, AtMost(1, length), [&] { return kBadLength(name, length); });
      lengths.push_back(length);
    }
    DType part = IsInexact(x->dtype()) ? PartOf(x->dtype()) : DType::kF64, dtype = ComplexOf(part);
    Node* scale = Scale(b, arguments[3]->type, lengths);
    Num z = Apply(Num(b, arguments[0]).As(dtype), axes, lengths);
    auto scaled = [&](const OpDef& take) {
      Num value = z(take);
      return scale ? value * b.Cast(scale, {PartOf(dtype)}) : value;
    };
    if (real && inverse) return b.Call(kCast, {scaled(kReal), b.Const(NumberType{part})});
    return scale ? scaled(kReal)(kMakeComplex, scaled(kImag)) : b.Call("core.copy", z.node());
  }

  Num Apply(Num z, ArrayRef<size_t> axes, ArrayRef<Dim> lengths) const {
    size_t last = axes.back();
    Dim length = lengths.back(), half = FloorDiv(length, 2) + 1;
    for (auto [axis, each] : llvm::zip(axes, lengths))
      z = Resize(z, axis, real && inverse && axis == last ? half : each);
    if (!real) return Fft(z, inverse ? 1 : -1, axes);
    if (!inverse) return Fft(Fft(z, -1, last).Along(last, 0, half), -1, axes.drop_back());
    return Fft(Resize(DoublePairs(Fft(z, 1, axes.drop_back()), last, length), last, length), 1, last);
  }

  /// The factor that a norm asks for, or null for 1.
  Node* Scale(GraphBuilder& b, Type norm, ArrayRef<Dim> lengths) const {
    StringRef kind = norm->literal<None>()        ? "backward"
                     : norm->literal<StringRef>() ? *norm->literal<StringRef>()
                                                  : "";
    if (!llvm::is_contained({"backward", "ortho", "forward"}, kind))
      throw kBadArgument(name, "norm", "'backward', 'ortho' or 'forward'", norm);
    if (kind == (inverse ? "forward" : "backward")) return nullptr;
    Num count(b, b.Const(Number::Float(1)));
    for (Dim length : lengths) count = count * b.Cast(b.Size(length), kPyFloat);
    return (kind == "ortho" ? count(kSqrt) : count).Reciprocal();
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
SmallVector<Node*> SignalSizes(GraphBuilder& b, StringRef name, Node* given, size_t count) {
  Type type = given->type;
  auto error = [&] { return kBadArgument(name, "signal_size", "one integer for each axis", type); };
  auto is_int = [](Type item) { return item->is_scalar() && IsInteger(item->dtype()); };
  if (type->literal<None>()) return SmallVector<Node*>(count, b.Int(-1));
  if (type->is_list()) throw kUnsupported("a signal_size that is a list of unknown length");
  if (IsSequence(type) && type->items().size() == count && llvm::all_of(type->items(), is_int))
    return b.Items(given);
  if (!type->is_tensor() || type->rank() != 1 || !IsInteger(type->dtype())) throw error();
  Require(b, Equal(type->dim(0), count), error);
  SmallVector<Node*> sizes;
  for (size_t i = 0; i < count; ++i)
    sizes.push_back(b.Call(kSlice, {given, b.Int(i), b.Const(None()), b.Int(1)}));
  return sizes;
}

struct PackedTransform {
  StringRef name, over;

  Node* operator()(GraphBuilder& b, ArrayRef<Node*> arguments) const {
    if (arguments.size() != 2 && arguments.size() != 3) throw NoOverload(name, arguments);
    Type data = arguments[0]->type;
    auto error = [&] {
      return kBadArgument(name, "data", "floats of rank 2 or more with a last dim of 2", data);
    };
    if (!data->is_tensor() || !IsFloat(data->dtype()) || data->rank() < 2) throw error();
    Require(b, Equal(data->shape().back(), 2), error);
    auto given = ConstantAxes(name, arguments[1]->type);
    auto sizes = SignalSizes(b, name, arguments.size() == 3 ? arguments[2] : b.Const(None()), given.size());
    for (auto [axis, size] : llvm::zip(given, sizes)) {
      Result<size_t> place = InferContext::CheckAxis(axis, data->rank() - 1);
      if (!place.ok()) throw kBadPackedAxis(name, axis, data);
      Dim value = size->type->value();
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

Node* GenerateComplexMul(GraphBuilder& b, ArrayRef<Node*> arguments) {
  Type x = arguments[0]->type, y = arguments[1]->type;
  auto error = [&] { return kProductMismatch(x, y); };
  if (x->rank() != 5 || y->rank() != 5 || x->dtype() != y->dtype() || !IsFloat(x->dtype())) throw error();
  Require(b, Equal(x->dim(4), 2), error);
  Require(b, Equal(y->dim(4), 2), error);
  Require(b, {Equal(y->dim(1), x->dim(1)), Equal(y->dim(1), 1)}, error);
  for (size_t axis : {0, 2, 3}) Require(b, Equal(y->dim(axis), x->dim(axis)), error);
  // The slice takes all of y, and only gives it the dims that the checks have shown it to have.
  Shape shape(x->shape().drop_back());
  Nodes slice{Unpack(b, arguments[1], y->dtype())};
  for (auto [axis, size] : llvm::enumerate(shape))
    slice.append({b.Int(0), b.Size(axis == 1 ? y->dim(1) : size), b.Int(1)});
  Node* factor = Num(b, b.Call(kSlice, slice)).Broadcast(shape);
  return Pack(b, b.Call(kMultiply, {Unpack(b, arguments[0], x->dtype()), factor}), x->dtype());
}

}  // namespace

void AddFourier(Composites& composites) {
  for (Transform each : {Transform{"fftn", false, false},
                         {"ifftn", true, false},
                         {"rfftn", false, true},
                         {"irfftn", true, true}})
    composites.Add(each.name, 4, each);
  for (PackedTransform each : {PackedTransform{"dft", "fftn"}, {"idft", "ifftn"}})
    composites.Add(each.name, each);
  composites.Add("complex_mul", 2, GenerateComplexMul);
}

}  // namespace sorus
